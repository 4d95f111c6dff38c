// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* libibverbs and librdmacm make and free channels by themselves, so only interceptors see that. */
#include <dirent.h>
#include <sys/syscall.h>

#include "channel.h"
#include "hold.h"
#include "late.h"

/* A channel in quarantine is filled with FREED_BYTE. */
#define FREED_FD	((int)(FREED_BYTE * 0x01010101U))
/* Looking at every thread is slow, so a site that destroys does it only so often. */
#define MAX_SEARCHES	4

void channel_created(struct ibv_comp_channel *channel)
{
	struct site *site;

	if (!is_our_context(channel->context))
		return;
	site = site_here();
	check_lock();
	object_create(OBJECT_CHANNEL, sizeof(struct object), channel, channel->context, site);
	check_unlock();
}

static int fd_of(const struct channel_call *call)
{
	return call->is_cm ? ((struct rdma_event_channel *)call->channel)->fd :
			     ((struct ibv_comp_channel *)call->channel)->fd;
}

static bool refuses(const struct channel_call *call)
{
	return unlikely(fd_of(call) == FREED_FD) && is_destroyed(call->channel, call->function);
}

bool channel_before_wait(const struct channel_call *call)
{
	if (!call->is_cm) {
		late_before_wait(call->channel);
	} else if (anything_is_held()) {
		/* librdmacm sleeps in write(), which no interceptor sees. */
		check_lock();
		release_on_sleep();
		check_unlock();
	}
	return !refuses(call);
}

/* The file begins with the number of the thread's system call, and its first argument. */
static bool thread_waits_on(const char *thread, int fd)
{
	char path[64], *rest, text[64] = "";
	FILE *file;
	long call;

	snprintf(path, sizeof(path), "/proc/self/task/%.16s/syscall", thread);
	file = fopen(path, "re");
	if (!file)
		return false;
	call = strtol(fgets(text, sizeof(text), file) ?: "", &rest, 10);
	fclose(file);
	return *rest == ' ' && (call == SYS_read || call == SYS_write) &&
	       strtol(rest, NULL, 16) == fd;
}

/* librdmacm destroys a channel on its error paths, so errno must survive this. */
static bool is_waited_on(int fd)
{
	int saved_errno = errno;
	DIR *threads = opendir("/proc/self/task");
	struct dirent *entry = NULL;

	if (threads) {
		while ((entry = readdir(threads)) && !thread_waits_on(entry->d_name, fd))
			;
		closedir(threads);
	}
	errno = saved_errno;
	return entry;
}

/* A program may leave a thread asleep for good, or cancel it, so that is only a note. */
bool channel_before_destroy(const struct channel_call *call)
{
	struct site *site = site_here();

	if (refuses(call))
		return false;
	if (__atomic_fetch_add(&site->searches, 1, __ATOMIC_RELAXED) >= MAX_SEARCHES ||
	    is_only_thread() || !is_waited_on(fd_of(call)))
		return true;
	check_lock();
	report(NOTE(USE_AFTER_DESTROY, NULL, { "destroyed", site }),
	       "%s() was called while another thread waited for an event of that channel. That does not wake it.",
	       call->function);
	check_unlock();
	return true;
}

static void quarantine_channel(const struct channel_call *call, struct site *site)
{
	enum object_type type = call->is_cm ? OBJECT_CM_CHANNEL : OBJECT_CHANNEL;
	void *channel = call->channel;

	memset(channel, FREED_BYTE,
	       call->is_cm ? sizeof(struct rdma_event_channel) : sizeof(struct ibv_comp_channel));
	object_end_destroy(object_find(channel) ?: object_create_unseen(type, channel), site, 0);
}

/* Under another allocator, such as Valgrind's, the channel is freed and cannot be kept. */
void channel_after_destroy(const struct channel_call *call, int err)
{
	struct site *site = site_here();
	struct object *object;
	bool is_followed;

	check_lock();
	object = object_find(call->channel);
	is_followed = object && object->type == OBJECT_CHANNEL && !object->destroyed;
	if (call->is_spared)
		quarantine_channel(call, site);
	else if (is_followed && err)
		object_end_destroy(object, site, err);
	else if (is_followed)
		object_drop_destroyed(object);
	check_unlock();
}
