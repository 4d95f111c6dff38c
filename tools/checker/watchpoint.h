/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Watching a thread's accesses to a few words with the CPU's debug registers. */
#ifndef CHECKER_WATCHPOINT_H
#define CHECKER_WATCHPOINT_H

#include <stdint.h>
#include <sys/types.h>

#define WATCHED_WORDS 4

/* All zero while nothing is watched. */
struct watchpoint {
	pid_t pid;
	struct perf_event_mmap_page *events[WATCHED_WORDS];
};

/* Watches the first words from @start up to @end, as far as the machine and its policy allow. */
void watchpoint_begin(struct watchpoint *watchpoint, uintptr_t start, uintptr_t end);
/* Returns where the first access was made, or NULL. */
struct call_stack *watchpoint_end(struct watchpoint *watchpoint);

#endif
