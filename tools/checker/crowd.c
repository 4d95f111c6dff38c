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

struct filling {
	const struct cq_state *state;
	uint32_t count, goal;
};

static bool may_crowd(const struct cq_state *state)
{
	return state && has_gatherings(&state->object.created->stalls);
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

static bool is_filled(void *data)
{
	struct filling *filling = data;

	for (; has_entry_at(filling->state, filling->count); filling->count++)
		stall_note_progress();
	if (is_lull())
		stall_note_progress();
	return filling->state->object.is_changing || filling->count >= filling->goal;
}

void let_cq_fill(struct stall_budget *budget, const struct cq_state *state, uint32_t goal)
{
	stall(budget, is_filled, &(struct filling){ state, 0, goal });
}

void crowd(struct cq_state *state, bool has_released)
{
	struct stall_budget *budget = &state->object.created->stalls;
	uint32_t size = state->cq->ibcq.cqe;

	if (likely(!load_relaxed(&state->is_at_risk)))
		return;
	check_lock();
	if (!has_entry_at(state, size) &&
	    (has_released || (has_entry_at(state, 0) && !thread_holds_any()))) {
		store_relaxed(&state->is_at_risk, false);
		if (may_stall(budget)) {
			release_on_sleep();
			let_cq_fill(budget, state, size + 1);
		}
	}
	check_unlock();
}
