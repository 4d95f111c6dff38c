/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Noticing that a program no longer has a pinned region's pages. tracker.c has the overview. */
#ifndef RL_MEM_TRACKER_H
#define RL_MEM_TRACKER_H

#include "mem/region.h"

#ifdef CONFIG_MMU_NOTIFIER

bool rl_mr_track(struct rl_mr *mr);
void rl_mr_untrack(struct rl_mr *mr);
bool rl_mr_is_intact(const struct rl_mr *mr);

#else

static inline bool rl_mr_track(struct rl_mr *mr)
{
	return false;
}

static inline void rl_mr_untrack(struct rl_mr *mr)
{
}

static inline bool rl_mr_is_intact(const struct rl_mr *mr)
{
	return false;
}

#endif

#endif /* RL_MEM_TRACKER_H */
