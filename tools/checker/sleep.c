// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Threads that sleep: for an event that will not come, or for an acknowledgment.
 * Another thread might be about to end the sleep, so where one could, it is given time.
 */
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "state.h"

#define ALONE_MS		20
#define OTHER_POLLER_MS		2000
#define OTHER_ACKNOWLEDGER_MS	5000
#define MAX_FDS			65536

struct destruction {
	LIST_ENTRY(destruction) link;
	const char *what;
	struct site *created, *site;
	pid_t thread;
	uint64_t since;
	bool is_reported;
};

static LIST_HEAD(, destruction) destructions;
/* The descriptors that have been completion channels. This keeps most reads from the lock. */
static uint8_t channels[MAX_FDS / NBBY];
/* How many CQs may have been armed over a backlog. The clock counts them anew. */
static unsigned int suspects;

/* Whether the program has one thread. The directory has a link for each, and ours is one. */
bool is_alone(void)
{
	struct stat tasks;

	return !stat("/proc/self/task", &tasks) && tasks.st_nlink == 2 + 2;
}

/* The system call in which a thread sleeps. Waiting on the checker's behalf does not count. */
long sleeping_in(pid_t thread)
{
	uintptr_t argument;
	long number = NOT_ASLEEP;
	char path[64];
	FILE *file;

	if (load_relaxed(&checker.unwinding))
		return NOT_ASLEEP;
	snprintf(path, sizeof(path), "/proc/self/task/%d/syscall", thread);
	file = fopen(path, "re");
	if (!file)
		return NOT_ASLEEP;
	if (fscanf(file, "%ld %" SCNxPTR, &number, &argument) != 2 || is_our_lock(argument))
		number = NOT_ASLEEP;
	fclose(file);
	return number;
}

void note_channel(const struct ibv_comp_channel *channel)
{
	if (channel)
		setbit(channels, channel->fd % MAX_FDS);
}

/* Returns how many entries wait, and leaves the index at which they @end. */
static uint32_t count_waiting(struct cq *cq, uint32_t *end)
{
	uint32_t waiting;

	lock(&cq->lock);
	waiting = ring_waiting(&cq->ring);
	*end = waiting ? ring_index(&cq->ring) + waiting : 0;
	unlock(&cq->lock);
	return waiting;
}

/* Entries that wait when a CQ is armed raise no event. */
static int arm(struct ibv_cq *ibcq, int solicited_only)
{
	int err = unwatched(checker.real.req_notify_cq(ibcq, solicited_only));
	struct cq *cq = to_cq(ibcq);
	struct site *site;
	uint32_t end;

	if (err || solicited_only || !ibcq->channel || has_raw_readers(ibcq->context))
		return err;
	if (!unwatched(count_waiting(cq, &end)))
		return 0;
	site = site_here();
	enter();
	cq->check->armed = site;
	cq->check->backlog_end = end;
	suspects++;
	leave();
	return 0;
}

void sleeps_wrap(struct provider_ops *ops)
{
	ops->req_notify_cq = arm;
}

/* How many entries from before the arming still wait, if the event has not been raised. */
static uint32_t backlog(struct cq_state *state)
{
	struct ring *ring = &state->cq->ring;
	int32_t left = 0;

	if (!state->armed)
		return 0;
	lock(&state->cq->lock);
	if (!ring_is_lost(ring) &&
	    be32toh(load_relaxed(&ring->mem.db->arm_command)) & RXE_LIKE_DB_ANY)
		left = state->backlog_end - ring_index(ring);
	unlock(&state->cq->lock);
	if (left > 0)
		return left;
	state->armed = NULL;
	state->sleeper = 0;
	return 0;
}

static bool epoll_has(int epoll, int fd)
{
	char path[64], line[256];
	bool found = false;
	FILE *file;
	int member;

	snprintf(path, sizeof(path), "/proc/thread-self/fdinfo/%d", epoll);
	file = fopen(path, "re");
	if (!file)
		return false;
	while (!found && fgets(line, sizeof(line), file))
		found = sscanf(line, "tfd: %d", &member) == 1 && member == fd;
	fclose(file);
	return found;
}

static bool waits_for(const struct pollfd *fds, size_t count, enum waiting how, int fd)
{
	for (size_t i = 0; i < count; i++)
		if (fds[i].fd == fd)
			return true;
	return how == IN_EPOLL && epoll_has(fds->fd, fd);
}

/* The thread is about to sleep until one of @fds is ready. */
bool on_wait(const struct pollfd *fds, size_t count, enum waiting how)
{
	struct site *site;
	bool watched = false;

	if ((how == IN_READ && isclr(channels, (unsigned int)fds->fd % MAX_FDS)) ||
	    (!suspects && TAILQ_EMPTY(&checker.holding)) || is_inside())
		return false;
	site = suspects ? site_here() : NULL;
	enter();
	release_on(NULL, true);
	for_each_object(struct cq_state, state, &checker.cqs) {
		if (!site)
			break;
		if (!backlog(state) || !waits_for(fds, count, how, state->cq->ibcq.channel->fd))
			continue;
		state->slept = site;
		state->sleeper = this_thread();
		state->asleep_since = 0;
		state->polls_itself = state->poller == this_thread();
		watched = true;
	}
	leave();
	return watched;
}

void on_wake(void)
{
	enter();
	for_each_object(struct cq_state, state, &checker.cqs)
		if (state->sleeper == this_thread())
			state->sleeper = 0;
	leave();
}

static void find_lost_wakeup(struct cq_state *state, uint32_t waiting, uint64_t now)
{
	bool polls_alone = state->polls_itself || is_alone();

	if (!has_lasted(&state->asleep_since, now, polls_alone ? ALONE_MS : OTHER_POLLER_MS) ||
	    sleeping_in(state->sleeper) == NOT_ASLEEP)
		return;
	report(CHECK_LOST_WAKEUP, NULL, CALLS({ "armed", state->armed }, { "slept", state->slept }),
	       "The program sleeps on a CQ that held %u completion%s already when it was armed.",
	       waiting, waiting == 1 ? "" : "s");
	state->armed = NULL;
	state->sleeper = 0;
}

/* @object may be NULL. */
struct destruction *destruction_begin(const char *what, const struct object *object,
				      struct site *site)
{
	struct destruction *destruction = allocate(sizeof(*destruction));

	destruction->what = what;
	destruction->created = object ? object->created : NULL;
	destruction->site = site;
	destruction->thread = this_thread();
	LIST_INSERT_HEAD(&destructions, destruction, link);
	clock_start();
	return destruction;
}

void destruction_end(struct destruction *destruction)
{
	LIST_REMOVE(destruction, link);
	free(destruction);
}

/* libibverbs waits on a condition variable until the object's events are acknowledged. */
static void find_unacknowledged(struct destruction *destruction, uint64_t now)
{
	bool alone;

	if (!has_lasted(&destruction->since, now, ALONE_MS))
		return;
	alone = is_alone();
	if ((!alone && !has_lasted(&destruction->since, now, OTHER_ACKNOWLEDGER_MS)) ||
	    sleeping_in(destruction->thread) != SYS_futex)
		return;
	if (first_time(&destruction->is_reported))
		report(CHECK_UNACKED_EVENT, NULL,
		       CALLS({ "destroyed", destruction->site },
			     { "created", destruction->created }),
		       "Destroying the %s hangs, because one of its events is not acknowledged.%s",
		       destruction->what, alone ? " No thread can do that, so it is ended." : "");
	if (alone)
		_exit(CHECK_STATUS);
}

void find_hangs(uint64_t now)
{
	struct destruction *destruction;
	unsigned int count = 0;

	LIST_FOREACH(destruction, &destructions, link)
		find_unacknowledged(destruction, now);
	if (!suspects)
		return;
	for_each_object(struct cq_state, state, &checker.cqs) {
		uint32_t waiting = backlog(state);

		count += !!waiting;
		if (waiting && state->sleeper)
			find_lost_wakeup(state, waiting, now);
	}
	suspects = count;
}
