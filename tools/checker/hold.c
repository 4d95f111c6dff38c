// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Holding send requests back, and deciding when the device gets them. */
#include "state.h"

/* The deadline is this much longer for a thread that runs, which may only have been preempted. */
#define RUNNING_FACTOR 10

void hold(struct request *request)
{
	struct queue *queue = request->queue;

	request->is_held = true;
	request->poster = this_thread();
	if (queue->held)
		return;
	queue->held = request;
	if (one_in(2))
		TAILQ_INSERT_HEAD(&checker.holding, queue, holding);
	else
		TAILQ_INSERT_TAIL(&checker.holding, queue, holding);
}

/* @request is the oldest that its queue holds. */
void unhold(struct request *request)
{
	struct queue *queue = request->queue;

	request->is_held = false;
	queue->held = TAILQ_NEXT(request, in_queue);
	if (!queue->held)
		TAILQ_REMOVE(&checker.holding, queue, holding);
}

/* Starts the held requests up to @last, which may be NULL. */
static void release(struct request *last)
{
	uint64_t now = checker.head->tracing ? now_ns() : 0;
	struct queue *queue;

	if (!last)
		return;
	queue = last->queue;
	while (last->is_held) {
		inspect_again(queue->held);
		queue->held->work.started = now;
		unhold(queue->held);
	}
	store_release(&queue->wq->ring->producer_index, (last->index + 1) & queue->mask);
	qp_ring_doorbell(queue->qp);
}

void release_queue(struct queue *queue)
{
	if (queue->held)
		release(TAILQ_LAST(&queue->requests, requests));
}

void release_all(void)
{
	while (!TAILQ_EMPTY(&checker.holding))
		release_queue(TAILQ_FIRST(&checker.holding));
}

/* Whether polling @polled will yield a completion of the queue, with nothing more released. */
static bool owes_completion(struct queue *queue, const struct cq_state *polled)
{
	const struct request *last = TAILQ_PREV(queue->held, requests, in_queue);

	return queue->cq == polled && last && last->work.flags & CHECK_SIGNALLED;
}

/*
 * A young request waits until its own thread has nothing else to do, since another
 * thread's poll would release it before its poster had done anything wrong. Polling
 * starts no more than one completion needs, which exposes a count that is off by one.
 */
static struct request *last_to_release(struct queue *queue, const struct cq_state *polled,
				       bool is_idle)
{
	struct request *last = NULL;

	is_idle = is_idle && !owes_completion(queue, polled);
	for_each_held(request, queue) {
		bool young = is_young(request->site);

		if (young && (!is_idle || request->poster != this_thread()))
			continue;
		last = request;
		if (young && polled && request->work.flags & CHECK_SIGNALLED && !one_in(2))
			break;
	}
	return last;
}

/* The thread has polled a CQ, and @is_idle if that was empty. Without a CQ it is about to sleep. */
void release_on(const struct cq_state *polled, bool is_idle)
{
	struct queue *queue, *next;

	for (queue = TAILQ_FIRST(&checker.holding); queue; queue = next) {
		struct request *last = last_to_release(queue, polled, is_idle);

		next = TAILQ_NEXT(queue, holding);
		if (!last || (polled && one_in(4)))
			continue;
		if (last->poster == this_thread() && last->site->patience_ms < PATIENCE_MS)
			last->site->patience_ms++;
		release(last);
	}
}

static struct request *last_due(struct queue *queue, uint64_t now)
{
	struct request *last = NULL, *overdue = NULL;

	for_each_held(request, queue) {
		uint32_t patience_ms = request->site->patience_ms;

		if (has_lasted(&request->since, now, patience_ms))
			last = request;
		if (has_lasted(&request->since, now, patience_ms * RUNNING_FACTOR))
			overdue = request;
	}
	return last == overdue || sleeping_in(last->poster) != NOT_ASLEEP ? last : overdue;
}

/* A program that leaves a site's requests to the deadline waits in a way that we cannot see. */
void release_due(uint64_t now)
{
	struct queue *queue, *next;

	for (queue = TAILQ_FIRST(&checker.holding); queue; queue = next) {
		struct request *last = last_due(queue, now);

		next = TAILQ_NEXT(queue, holding);
		if (last)
			last->site->patience_ms /= 4;
		release(last);
	}
}

/* The queue is about to stop, at @site or with its process. */
void release_abandoned(struct queue *queue, const struct site *site)
{
	if (queue->held)
		report(CHECK_ABANDONED, queue->held,
		       CALLS({ "posted", queue->held->site }, { "stopped", site }),
		       "The request had not started when its QP was stopped.");
	release_queue(queue);
}
