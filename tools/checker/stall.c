// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stalls take at most a quarter of a process's time, and ever less of each site's. */
#include "stall.h"

#define FIRST_STALL_NS	(30 * NSEC_PER_MSEC)
#define LATER_STALL_NS	(3 * NSEC_PER_MSEC)
#define STEP_NS		(100 * NSEC_PER_USEC)
#define ALLOWANCE_NS	(210 * NSEC_PER_MSEC)
#define SHARE		4
#define MAX_BACKOFF	5
#define MAX_STRETCH	4
#define MAX_GATHERINGS	4

/* Each stall moves this on by SHARE times its length, less any stretching of a first one. */
static uint64_t paid_until;
static uint32_t progress;

bool may_stall(const struct stall_budget *budget)
{
	uint64_t now = now_ns();

	return now >= budget->not_before && paid_until <= now + SHARE * ALLOWANCE_NS;
}

/* A thread that reaches a new call site is slow, and may be on its way to what is awaited. */
static uint32_t news(void)
{
	return load_relaxed(&runtime.log->stacks) + progress;
}

void stall_note_progress(void)
{
	progress++;
}

bool stall(struct stall_budget *budget, bool (*is_over)(void *data), void *data)
{
	uint64_t limit = budget->count ? LATER_STALL_NS : FIRST_STALL_NS;
	uint64_t start = now_ns(), now = start, end = start + limit;
	uint32_t seen = news();
	bool over;

	assert_locked();
	while (!(over = is_over && is_over(data))) {
		if (is_over && seen != news())
			end = MIN(now + limit, start + MAX_STRETCH * limit);
		seen = news();
		if (now >= end)
			break;
		store_relaxed(&runtime.log->stalled_at, now);
		check_unlock();
		sleep_ns(is_over ? STEP_NS + (now - start) / 4 : limit);
		check_lock();
		now = now_ns();
	}
	store_relaxed(&budget->count, MIN(budget->count + 1, MAX_BACKOFF));
	budget->not_before = now + (MAX(now - start, STEP_NS) << budget->count);
	paid_until = MAX(paid_until, start) + SHARE * MIN(now - start, FIRST_STALL_NS);
	return over;
}

bool is_any_thread_behind(void)
{
	return now_ns() < load_relaxed(&runtime.log->stalled_at) + 2 * FIRST_STALL_NS;
}

/* The time limit is for a thread that dies meanwhile. */
void announce_lull(void)
{
	store_relaxed(&runtime.log->lull_until, now_ns() + MAX_STRETCH * FIRST_STALL_NS);
}

void lull(struct stall_budget *budget)
{
	stall(budget, NULL, NULL);
	store_relaxed(&runtime.log->lull_until, 0);
}

bool is_lull(void)
{
	return now_ns() < load_relaxed(&runtime.log->lull_until);
}

/* This needs no lock. */
bool has_gatherings(const struct stall_budget *budget)
{
	return load_relaxed(&budget->count) < MAX_GATHERINGS;
}

/* Nothing would pile up in a lull, and the consumer would miss what that is to show. */
bool may_gather(const struct stall_budget *budget)
{
	return has_gatherings(budget) && may_stall(budget) && !is_lull();
}
