// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completions: noticing them in a CQ, and giving them to the program. */
#include "entry.h"
#include "state.h"

/* The request that an entry completes, if it is followed. Under the CQ's lock. */
static struct request *request_at(struct cq *cq, uint32_t index)
{
	const struct rxe_like_cqe *cqe = ring_entry(&cq->ring, index);
	struct source *source = cq_source_at(cq, index);
	struct queue *queue;

	if (!source)
		return NULL;
	queue = (source->srq ? &source->srq->rq : source->wq)->check;
	return queue ? queue->by_index[be32toh(cqe->wqe) >> queue->wq->slot_shift & queue->mask] :
		       NULL;
}

/* Under the CQ's lock. Returns how many entries wait. */
static uint32_t notice_entries(struct cq_state *state)
{
	struct ring *ring = &state->cq->ring;
	const struct rxe_like_cqe *cqe;
	struct request *request;
	struct ibv_wc wc;
	uint32_t first;

	if (ring_is_lost(ring))
		return 0;
	first = ring_index(ring);
	if (state->seen - first > ring->mem.entries)
		state->seen = first;
	for (; state->seen - first < ring->mem.entries && (cqe = ring_peek(ring, state->seen));
	     state->seen++) {
		request = request_at(state->cq, state->seen);
		if (!request || !first_time(&request->has_landed))
			continue;
		request->work.completed = checker.head->tracing ? now_ns() : 0;
		if (request->work.opcode != CHECK_OP_RECV)
			continue;
		entry_decode(cqe, &wc);
		receive_landed(request, &wc, wc.wc_flags & IBV_WC_GRH);
	}
	return state->seen - first;
}

void cq_notice(struct cq_state *state)
{
	if (load_relaxed(&state->poller) == INHERITED)
		return;
	lock(&state->cq->lock);
	notice_entries(state);
	unlock(&state->cq->lock);
}

/* A receive that still has its cell could not be placed, and fails as it would have without. */
static void check_regions(struct request *request, struct ibv_wc *wc)
{
	bool lost = request->cell && request->direction == TO_MEMORY && !wc->status;

	if (wc->status != IBV_WC_LOC_PROT_ERR && !lost)
		return;
	for_each_piece(piece, request) {
		const struct site *site = piece->region->gone ?: piece->region->changed;
		const char *verb = piece->region->gone ? "deregistered" : "re-registered";

		if (!site || piece_is_allowed(request, piece))
			continue;
		report(CHECK_REGION_GONE, request,
		       CALLS({ "posted", request->site }, { verb, site }),
		       "The request failed, because its region had been %s.", verb);
		wc->status = IBV_WC_LOC_PROT_ERR;
		wc->vendor_err = wc->vendor_err ?: RXE_LIKE_REASON_KEY_UNKNOWN;
		return;
	}
}

static void finish(struct request *request, bool succeeded)
{
	if (checker.head->tracing && succeeded && request->work.flags & CHECK_ATOMIC)
		inspect_result(request);
	request_finish(request);
}

/* A send queue's completion also tells of the unsignalled requests before it. */
static void hand_over(struct request *request, struct ibv_wc *wc)
{
	struct queue *queue = request->queue;
	struct request *earlier;

	if (request->work.opcode == CHECK_OP_RECV)
		receive_place(request);
	while (!queue->srq && (earlier = TAILQ_FIRST(&queue->requests)) != request) {
		earlier->work.completed = request->work.completed;
		finish(earlier, !wc->status);
	}
	check_regions(request, wc);
	if (request->rival && !wc->status)
		report(CHECK_OVERLAP, request,
		       CALLS({ "posted", request->site },
			     { "the other was posted", request->rival }),
		       "Two %ss landed on the same bytes before either was polled.",
		       request->work.opcode == CHECK_OP_RECV ? "receive" : "read");
	request->work.status = wc->status;
	finish(request, !wc->status);
}

/* Completions of different work queues have no order, unless timestamps give them one. */
static void swap_entries(struct cq *cq, uint32_t index)
{
	struct rxe_like_cqe *cqe = ring_entry(&cq->ring, index), first = *cqe;
	struct rxe_like_cqe_aux *aux = ring_aux(&cq->ring, index), first_aux = *aux;
	struct rxe_like_cqe *next = ring_entry(&cq->ring, index + 1);

	if ((cqe->my_qpn == next->my_qpn && entry_is_send(cqe) == entry_is_send(next)) ||
	    cq->ring.times)
		return;
	*cqe = *next;
	*next = first;
	*aux = *ring_aux(&cq->ring, index + 1);
	*ring_aux(&cq->ring, index + 1) = first_aux;
}

static int take_completions(struct cq_state *state, int max, struct ibv_wc *wc)
{
	struct cq *cq = state->cq;
	struct request *request;
	int polled = 0, waiting;

	lock(&cq->lock);
	waiting = notice_entries(state);
	while (polled < MIN(max, waiting) && !(polled && one_in(3))) {
		if (waiting - polled > 1 && one_in(2))
			swap_entries(cq, ring_index(&cq->ring));
		request = request_at(cq, ring_index(&cq->ring));
		cq_take_entries(cq, 1, &wc[polled]);
		if (request)
			hand_over(request, &wc[polled]);
		polled++;
	}
	if (ring_is_lost(&cq->ring))
		polled = -EIO;
	unlock(&cq->lock);
	return polled;
}

static bool is_empty(struct cq *cq)
{
	bool empty;

	lock(&cq->lock);
	empty = !ring_is_lost(&cq->ring) && !ring_peek(&cq->ring, ring_index(&cq->ring));
	unlock(&cq->lock);
	return empty;
}

static int poll_cq(struct ibv_cq *ibcq, int max, struct ibv_wc *wc)
{
	int polled, err = injected_error(ibcq->context, RXE_LIKE_VERB_POLL_CQ, ibcq->handle);
	struct cq_state *state = to_cq(ibcq)->check;

	if (err)
		return -err;
	store_relaxed(&state->poller, this_thread());
	/* A thread that spins must not keep the others from the lock. */
	if (TAILQ_EMPTY(&checker.holding) && unwatched(is_empty(state->cq)))
		return 0;
	enter();
	polled = take_completions(state, max, wc);
	if (polled < max && !TAILQ_EMPTY(&checker.holding)) {
		release_on(state, !polled);
		polled = polled ?: take_completions(state, max, wc);
	}
	leave();
	return polled;
}

void completions_wrap(struct provider_ops *ops)
{
	ops->poll_cq = poll_cq;
}

/* @request has been posted to @queue, or can now complete. */
void check_cq_size(struct queue *queue, struct request *request)
{
	struct cq_state *state = queue->cq;
	uint32_t possible;

	if (!state || state->may_overrun || (queue->qp && queue->qp->verbs.qp.state < IBV_QPS_RTR))
		return;
	possible = state->expected + (queue->srq ? queue->srq->posted : 0);
	if (possible > (uint32_t)state->cq->ibcq.cqe)
		report(CHECK_CQ_TOO_SMALL, request,
		       CALLS({ "posted", request->site }, { "created", state->object.created }),
		       "%u completions can now be outstanding, but the CQ was made to hold %d.",
		       possible, state->cq->ibcq.cqe);
}
