/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Widening a race, by stopping a thread where the scheduler could have stopped it too. */
#ifndef CHECKER_STALL_H
#define CHECKER_STALL_H

#include "runtime.h"

/* What a call site, or a detector, has spent. Its first stall is long, and later ones are rarer. */
struct stall_budget {
	uint64_t not_before;
	unsigned int count;
};

/* Whether there is room for a stall now, in @budget and in the process's share of the time. */
bool may_stall(const struct stall_budget *budget);
/*
 * Sleeps briefly, or until @is_over, which may be NULL. Returns what that last said. It is called
 * under the checker's lock and none of the provider's, and drops that lock meanwhile.
 */
bool stall(struct stall_budget *budget, bool (*is_over)(void *data), void *data);
/* For @is_over, if what it waits for has come nearer. That stretches the stall. */
void stall_note_progress(void);
/* Whether a thread of the command is stalled, or has just been. */
bool is_any_thread_behind(void);

/* In a lull, a poster is stalled so that its peer sees one request alone. Announce it first. */
void announce_lull(void);
void lull(struct stall_budget *budget);
bool is_lull(void);

/* A gathering stalls a consumer so that events pile up. A detector has only a few. */
bool has_gatherings(const struct stall_budget *budget);
bool may_gather(const struct stall_budget *budget);

#endif
