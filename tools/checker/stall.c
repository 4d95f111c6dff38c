// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Stalls take at most a quarter of a process's time, and ever less of each site's. */
#include "stall.h"

#define FIRST_STALL_NS	(30 * NSEC_PER_MSEC)
#define LATER_STALL_NS	(3 * NSEC_PER_MSEC)
#define STEP_NS		(100 * NSEC_PER_USEC)
#define ALLOWANCE_NS	(150 * NSEC_PER_MSEC)
#define SHARE		4
#define MAX_BACKOFF	5

/* Each stall moves this on by SHARE times its length. */
static uint64_t paid_until;

bool may_stall(const struct site *site)
{
	uint64_t now = now_ns();

	return now >= site->stall.not_before && paid_until <= now + SHARE * ALLOWANCE_NS;
}

bool stall(struct site *site, bool (*is_over)(const void *data), const void *data)
{
	uint64_t limit = site->stall.count ? LATER_STALL_NS : FIRST_STALL_NS;
	uint64_t start = now_ns(), now = start;
	bool over;

	assert_locked();
	while (!(over = is_over && is_over(data)) && now - start < limit) {
		store_relaxed(&runtime.log->stalled_at, now);
		check_unlock();
		sleep_ns(is_over ? STEP_NS + (now - start) / 4 : limit);
		check_lock();
		now = now_ns();
	}
	site->stall.count += site->stall.count < MAX_BACKOFF;
	site->stall.not_before = now + (MAX(now - start, STEP_NS) << site->stall.count);
	paid_until = MAX(paid_until, start) + SHARE * (now - start);
	return over;
}

bool is_any_thread_behind(void)
{
	return now_ns() < load_relaxed(&runtime.log->stalled_at) + 2 * FIRST_STALL_NS;
}
