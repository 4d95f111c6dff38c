// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The checker's thread, which keeps deadlines and looks for hangs. Nothing wakes
 * it, and only it reads the time, so posting a request costs no system call.
 */
#include <signal.h>
#include <stdio.h>
#include <time.h>

#include "state.h"

#define BUSY_TICK_MS	1
#define IDLE_TICK_MS	10
#define BUSY_TICKS	20	/* after the last held request */
#define RACES_MS	100
#define OUTLIVED_MS	100

static bool is_running;

uint64_t now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000 * NSEC_PER_MSEC + time.tv_nsec;
}

/* Starts to count if @since is 0. */
bool has_lasted(uint64_t *since, uint64_t now, uint32_t ms)
{
	*since = *since ?: now;
	return now - *since >= ms * NSEC_PER_MSEC;
}

static void tick(uint64_t now)
{
	static uint64_t races_seen;

	release_due(now);
	receives_place_due(now);
	find_hangs(now);
	if (!has_lasted(&races_seen, now, RACES_MS))
		return;
	races_seen = 0;
	for_each_object(struct region, region, &checker.regions) {
		/* The loose ones come first. */
		if (!region->is_loose)
			break;
		inspect_races(region);
	}
}

/* A main thread that has called pthread_exit() still counts as a thread, but has no program. */
static bool has_outlived_program(uint64_t now)
{
	static uint64_t looked;
	char unused;

	if (!has_lasted(&looked, now, OUTLIVED_MS))
		return false;
	looked = 0;
	return is_alone() && readlink("/proc/self/exe", &unused, 1) < 0 && errno == ENOENT;
}

/* The process exits when its last thread ends, so this one must not be the last for long. */
static void *run(void *unused)
{
	uint64_t now = now_ns();

	for (unsigned int busy = 0; !has_outlived_program(now); busy -= !!busy) {
		struct timespec pause = { 0, (busy ? BUSY_TICK_MS : IDLE_TICK_MS) * NSEC_PER_MSEC };

		nanosleep(&pause, NULL);
		enter();
		if (!TAILQ_EMPTY(&checker.holding))
			busy = BUSY_TICKS;
		now = now_ns();
		tick(now);
		leave();
	}
	return NULL;
}

/* The thread takes none of the program's signals. */
void clock_start(void)
{
	sigset_t all, before;
	pthread_t thread;
	int err;

	if (likely(is_running))
		return;
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	err = pthread_create(&thread, NULL, run, NULL);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	if (err) {
		fprintf(stderr, "rxe-like check: cannot start a thread: %s\n", strerror(err));
		abort();
	}
	pthread_setname_np(thread, "rxe-like check");
	pthread_detach(thread);
	is_running = true;
}

/* A child of fork() has no such thread until it uses the device. */
void clock_forget(void)
{
	is_running = false;
}
