/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Call sites: the program's stacks, and what the checker has learnt of each. */
#ifndef CHECKER_SITE_H
#define CHECKER_SITE_H

#include "stack.h"
#include "stall.h"

struct site {
	uint32_t id;			/* by which the command knows the stack */
	/* Under Python, one native stack serves many lines, each of which is a site. */
	struct site *next_line;
	uint64_t line_hash;

	struct {			/* hold.c, for a site that posts */
		uint64_t timeout_ns;
		bool is_overdue;
		unsigned int slow_polls;
		const void *slow_cq;	/* only ever compared */
		const void *awaited_cq;	/* the only one that it polled for its last request */
	} hold;
	struct stall_budget stalls;
	struct {			/* object.c, for a site that creates */
		unsigned int live, peak, rises;
		uint64_t last_rise;
		bool has_destroyed;
		struct place *leak;
	} objects;
	struct rxe_like_tally *races;	/* inspect.c, for a site that registers */
	unsigned int searches;		/* channel.c, for a site that destroys one */
	bool has_connected;		/* listener.c */
	bool polls_after_arming;	/* wakeup.c, for a site that arms */
};

void sites_init(void);
/* These may take the dynamic linker's lock, so they are not called under the checker's. */
struct site *site_here(void);
/* The same, from within free() or a signal handler. */
struct site *site_interrupting(void);
struct site *site_of(struct call_stack *stack);

#endif
