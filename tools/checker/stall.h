/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Widening a race, by stopping a thread where the scheduler could have stopped it too. */
#ifndef CHECKER_STALL_H
#define CHECKER_STALL_H

#include "site.h"

/* Whether the budget has room for a stall at @site now. */
bool may_stall(const struct site *site);
/*
 * Sleeps briefly, or until @is_over, which may be NULL. Returns what that last said. It is called
 * under the checker's lock and none of the provider's, and drops that lock meanwhile.
 */
bool stall(struct site *site, bool (*is_over)(const void *data), const void *data);
/* For @is_over, if what it waits for has come nearer. That stretches the stall. */
void stall_note_progress(void);
/* Whether a thread of the command is stalled, or has just been. */
bool is_any_thread_behind(void);

#endif
