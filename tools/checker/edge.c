// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * With EPOLLET, epoll tells of a descriptor only when another event arrives. A thread that has got
 * an event, and sleeps again while more wait, is suspected until it wakes or one is got. That is
 * only a note, since the program may have left them for later.
 */
#include <poll.h>
#include <sys/epoll.h>
#include <sys/syscall.h>

#include "edge.h"
#include "stall.h"

static const char *const names[] = {
	[EDGE_ASYNC] = "asynchronous", [EDGE_CM] = "rdma_cm", [EDGE_CQS] = "completion",
};

/* The descriptors that have given an event, and have not been found empty since. */
static struct source {
	pthread_t reader;		/* 0 if this is unused */
	int fd;
	enum edge_source kind;
	uint64_t too_long;		/* when its reader's sleep will be */
	struct place *suspicion;
} sources[16];
static unsigned int used;

/* The thread's first source from @source on, or NULL. */
static struct source *own_from(struct source *source)
{
	while (source < (&sources)[1] && source->reader != pthread_self())
		source++;
	return source < (&sources)[1] ? source : NULL;
}

uint32_t epoll_events_of(int epoll, int fd)
{
	static char text[4096];
	char wanted[32], *row = NULL, *unread = text;
	size_t kept = 0;
	ssize_t size;
	int file;

	snprintf(text, sizeof(text), "/proc/thread-self/fdinfo/%d", epoll);
	snprintf(wanted, sizeof(wanted), "tfd: %8d events: ", fd);
	file = syscall(SYS_openat, AT_FDCWD, text, O_RDONLY | O_CLOEXEC);
	if (file < 0)
		return 0;
	while (!row && (size = syscall(SYS_read, file, text + kept, sizeof(text) - 1 - kept)) > 0) {
		text[kept + size] = '\0';
		unread = strrchr(text, '\n') ?: text;
		row = memmem(text, unread - text, wanted, strlen(wanted));
		kept = strlen(unread);
		if (!row)
			memmove(text, unread, kept);
	}
	syscall(SYS_close, file);
	return row ? strtoul(row + strlen(wanted), NULL, 16) : 0;
}

void edge_on_event(int fd, enum edge_source kind)
{
	struct source *source = &sources[(unsigned int)fd % ARRAY_SIZE(sources)];

	withdraw(&source->suspicion);
	store_relaxed(&used, used + !source->reader);
	*source = (struct source){ .reader = pthread_self(), .fd = fd, .kind = kind };
}

bool edge_is_watching(void)
{
	return load_relaxed(&used);
}

/* The descriptor may have been closed since, and its number be a socket's. */
static bool has_unread_event(int fd)
{
	struct pollfd ask = { .fd = fd, .events = POLLIN };
	char path[48], target[48] = "";

	if (syscall(SYS_ppoll, &ask, 1, &(struct timespec){}, NULL, 0) != 1)
		return false;
	snprintf(path, sizeof(path), "/proc/thread-self/fd/%d", fd);
	return readlink(path, target, sizeof(target) - 1) > 0 && strstr(target, "infiniband");
}

static bool is_edge_triggered(const struct source *source, int epoll)
{
	return !(~epoll_events_of(epoll, source->fd) & (EPOLLIN | EPOLLET));
}

/* The first few times, gives further events time to arrive behind one edge. */
static void gather_events(const struct source *source, int epoll)
{
	static struct stall_budget budgets[ARRAY_SIZE(names)];
	struct stall_budget *budget = &budgets[source->kind];

	if (!may_gather(budget))
		return;
	/* Finding out is slow, so it spends a gathering too. */
	if (is_edge_triggered(source, epoll))
		stall(budget, NULL, NULL);
	else
		budget->count++;
}

bool edge_find_risks(int epoll, struct site *site)
{
	struct source *source;
	bool found = false;

	for (source = own_from(sources); source; source = own_from(source + 1))
		gather_events(source, epoll);
	for (source = own_from(sources); source; source = own_from(source + 1)) {
		withdraw(&source->suspicion);
		if (!has_unread_event(source->fd) || !is_edge_triggered(source, epoll)) {
			source->reader = 0;
			store_relaxed(&used, used - 1);
			continue;
		}
		found = true;
		if (!site)
			continue;
		source->too_long = now_ns() + MIN_SLEEP_MS * NSEC_PER_MSEC;
		source->suspicion =
			suspect(NOTE(LOST_WAKEUP, NULL, { "slept", site }), HANG_MS,
				"The program sleeps with EPOLLET, and has left %s events unread. Read until EAGAIN.",
				names[source->kind]);
	}
	return found;
}

void edge_on_wake(bool timed_out)
{
	struct source *source;

	for (source = own_from(sources); source; source = own_from(source + 1)) {
		if (timed_out && now_ns() >= source->too_long)
			confirm(&source->suspicion);
		withdraw(&source->suspicion);
	}
}
