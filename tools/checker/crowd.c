// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A CQ may be too small for what is posted, or two receives may share a buffer. Whether that is
 * wrong depends on what the peer sends before the program polls. So the poller of such a CQ is
 * stalled a few times, which lets the peer show how far it goes.
 */
#include "crowd.h"
#include "hold.h"
#include "pointers.h"
#include "stall.h"

#define MAX_CROWDINGS 3

static bool may_crowd(const struct cq_state *state)
{
	return state && state->object.created->stall.count < MAX_CROWDINGS;
}

/* The SRQ whose receives may complete in the CQ of @queue, if any. */
static const struct queue *srq_beside(const struct queue *queue)
{
	const struct qp_state *owner = queue->qp;

	if (!owner)
		return queue;
	if (owner->receives == &owner->rq || owner->qp->verbs.qp.recv_cq != &queue->cq->cq->ibcq)
		return NULL;
	return owner->receives;
}

/* Signalled sends complete whatever the peer does. Receives need messages, or a flush. */
void check_cq_size(struct request *request)
{
	const struct queue *queue = request->queue, *srq;
	struct cq_state *state = queue->cq;
	uint32_t size, possible;

	if (!state || state->may_overrun ||
	    (queue->qp && queue->qp->qp->verbs.qp.state < IBV_QPS_RTR))
		return;
	srq = srq_beside(queue);
	size = state->cq->ibcq.cqe;
	possible = state->sends + state->receives + (srq ? srq->count : 0);
	if (possible <= size)
		return;
	store_relaxed(&state->is_at_risk, may_crowd(state) && state->sends <= size);
	/* An SRQ that has several CQs need not fill this one. */
	if (srq && srq->cq != state)
		possible -= srq->count;
	if (possible > size)
		report(FINDING_IF(state->sends > size, CQ_TOO_SMALL, work_of(request),
				  { "posted", request->site },
				  { "created", state->object.created }),
		       "%u completions can now be outstanding, but the CQ was made to hold %u.",
		       possible, size);
}

void check_shared_buffer(struct request *receive)
{
	struct cq_state *state = receive->queue->cq;
	const struct buffer *last = receive->buffers + receive->count - 1;

	/* Datagrams may share their headers, which come first. */
	if (!receive->count || !may_crowd(state) || state->is_at_risk)
		return;
	for_each_overlap(range, pointers[POINTER_BUFFER], (uintptr_t)last->host + last->to - 1, 1)
		if (is_receive(container_of(range, struct buffer, memory)->request))
			store_relaxed(&state->is_at_risk, true);
}

static bool is_overfull(const void *data)
{
	struct cq_state *state = (struct cq_state *)data;

	for (; !state->object.is_changing && entry_at(state, state->crowded); state->crowded++)
		stall_note_progress();
	return state->object.is_changing || state->crowded > (uint32_t)state->cq->ibcq.cqe;
}

void crowd(struct cq_state *state, bool has_released)
{
	if (likely(!load_relaxed(&state->is_at_risk)))
		return;
	check_lock();
	state->crowded = 0;
	if (!is_overfull(state) && (has_released || (state->crowded && !thread_holds_any()))) {
		store_relaxed(&state->is_at_risk, false);
		if (may_stall(state->object.created)) {
			release_on_sleep();
			stall(state->object.created, is_overfull, state);
		}
	}
	check_unlock();
}
