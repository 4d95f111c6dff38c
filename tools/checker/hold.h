/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Holding send requests back, and deciding when the device starts them. Under the lock. */
#ifndef CHECKER_HOLD_H
#define CHECKER_HOLD_H

#include "request.h"

/* The send queues that hold requests. The one that began to do so last comes first. */
extern TAILQ_HEAD(queues, queue) holding_queues;

#define for_each_held(request, queue)					\
	for (struct request *request = (queue)->held; request;		\
	     request = TAILQ_NEXT(request, in_queue))

/* What a thread that polls has done about its own requests. */
enum holding { HOLDS_NOTHING, STILL_HOLDS, HAS_RELEASED };

/* This one needs no lock. */
static inline bool anything_is_held(void)
{
	return load_relaxed(&TAILQ_FIRST(&holding_queues));
}

void hold_catch_up(struct queue *queue);
void hold_prepare(struct request *request);
bool hold_waive(struct request *first);
int hold_posted(struct request *first);
void hold_end(struct request *request);
void hold_check_source(struct request *request);

void release_queue(struct queue *queue);
void release_early_messages(void);
void release_all(void);
void release_abandoned(struct queue *queue, const struct site *site, uint32_t most);
/* These three may drop the lock for a while. */
enum holding release_on_poll(const struct cq_state *polled);
void release_to_poller(struct queue *queue);
bool thread_holds_any(void);
struct site *release_on_sleep(void);

#endif
