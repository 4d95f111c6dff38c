// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completions: noticing them in a CQ, reordering them, and giving them to the program. */
#include "completion.h"
#include "crowd.h"
#include "entry.h"
#include "hazard.h"
#include "heap.h"
#include "hold.h"
#include "inspect.h"
#include "late.h"
#include "peer.h"
#include "sanitizer.h"
#include "spin.h"
#include "stall.h"
#include "vain.h"
#include "wakeup.h"

#define GRH_SIZE	sizeof(struct ibv_grh)
#define UNDEFINED_BYTE	0x5a

void request_finish(struct request *request)
{
	hold_end(request);
	hazards_end(request);
	request_unlink(request);
	request_destroy(request);
}

void queue_finish_all(struct queue *queue)
{
	while (queue && !TAILQ_EMPTY(&queue->requests))
		request_finish(TAILQ_FIRST(&queue->requests));
}

/* The queue's QP has been destroyed or reset at @site, which has removed its completions. */
void queue_note_purge(const struct queue *queue, struct site *site)
{
	const struct request *request;

	TAILQ_FOREACH(request, &queue->requests, in_queue)
		if (request->context.serial && is_signalled(request))
			store_relaxed(&queue->cq->purged, site);
}

/* The request that an entry completes, if it is followed. Under both locks. */
static struct request *request_at(struct cq_state *state, uint32_t offset)
{
	const struct rxe_like_cqe *cqe = entry_at(state, offset);
	struct source *source;
	struct queue *queue;

	source = cqe ? cq_source_at(state->cq, ring_index(&state->cq->ring) + offset) : NULL;
	queue = !source ? NULL : source->srq ? source->srq->rq.check : source->wq->check;
	return queue ? queue->by_index[be32toh(cqe->wqe) >> queue->wq->slot_shift & queue->mask] :
		       NULL;
}

/* Programs let the headers of all their datagrams land in one place, so those do not count. */
static void receive_landed(struct request *request, const struct rxe_like_cqe *cqe)
{
	uint32_t length, header;
	struct ibv_wc wc;

	entry_decode(cqe, &wc);
	/* The SGEs that have no buffer would shift the others. */
	length = wc.status || wc.opcode != IBV_WC_RECV || request->is_partial ? 0 : wc.byte_len;
	header = wc.wc_flags & IBV_WC_GRH ? GRH_SIZE : 0;
	if (!wc.status)
		request->work.length = wc.byte_len;
	for_each_buffer(buffer, request) {
		buffer->from = MIN(header, buffer->length);
		buffer->to = MIN(length, buffer->length);
		header -= buffer->from;
		length -= buffer->to;
	}
	hazards_of_landing(request);
}

/* Returns how many entries wait. */
static uint32_t notice_entries(struct cq_state *state)
{
	uint32_t first = ring_index(&state->cq->ring), waiting = state->seen - first;
	const struct rxe_like_cqe *cqe;
	struct request *request;

	if (waiting && !entry_at(state, waiting - 1))
		waiting = 0;
	for (; (cqe = entry_at(state, waiting)); waiting++) {
		request = request_at(state, waiting);
		if (!request || !first_time(&request->has_landed))
			continue;
		request->work.completed = runtime.log->tracing ? now_ns() : 0;
		if (is_receive(request))
			receive_landed(request, cqe);
		if (waiting == (uint32_t)state->cq->ibcq.cqe && !state->may_overrun)
			report(FINDING(CQ_TOO_SMALL, work_of(request), { "posted", request->site },
				       { "created", state->object.created }),
			       "More completions wait in the CQ than the %u that it was made to hold.",
			       waiting);
	}
	state->seen = first + waiting;
	return waiting;
}

static bool explain_lost_region(struct request *request)
{
	for_each_buffer(buffer, request) {
		const struct region *region = buffer->region;
		const char *verb = region->object.destroyed ? "deregistered" : "re-registered";

		if (!region->object.destroyed &&
		    (!region->changed || buffer_fits(buffer, &region->extent)))
			continue;
		report(FINDING(REGION_GONE, work_of(request), { "posted", request->site },
			       { verb, region->object.destroyed ?: region->changed }),
		       "The request failed, because its region had been %s.", verb);
		return true;
	}
	return false;
}

static void explain_failure(struct request *request, const struct ibv_wc *wc)
{
	report(NOTE(UNDEFINED_FIELDS, work_of(request), { "posted", request->site }),
	       "The request failed, so its completion's opcode, byte_len and wc_flags were made nonsense.");
	if (!is_signalled(request))
		report(NOTE(UNSIGNALLED_FAILED, work_of(request), { "posted", request->site }),
		       "The request was unsignalled, and gave a completion with \"%s\".",
		       ibv_wc_status_str(wc->status));
	if (wc->status == IBV_WC_WR_FLUSH_ERR || request->is_reported ||
	    (wc->status == IBV_WC_LOC_PROT_ERR && explain_lost_region(request)))
		return;
	if (wc->status == IBV_WC_RNR_RETRY_EXC_ERR && request->found_no_receive)
		report(FINDING(NO_RECEIVE, work_of(request), { "posted", request->site }),
		       "The request failed, because the peer had not yet posted a receive for it.");
	else
		report(NOTE(FAILED_REQUEST, work_of(request), { "posted", request->site }),
		       "The request failed with \"%s\", for the reason %s.",
		       ibv_wc_status_str(wc->status), rxe_like_reason_str(wc->vendor_err));
}

static void finish_polled(struct request *request, bool succeeded)
{
	if (runtime.log->tracing && succeeded && request->work.flags & CHECK_ATOMIC)
		inspect_result(request);
	request_finish(request);
}

/* A send queue's completion also tells of the unsignalled requests before it. */
static void hand_over(struct request *request, const struct rxe_like_cqe *cqe)
{
	struct queue *queue = request->queue;
	struct request *earlier;
	struct ibv_wc wc;

	entry_decode(cqe, &wc);
	while (queue->qp && (earlier = TAILQ_FIRST(&queue->requests)) != request) {
		earlier->work.completed = request->work.completed;
		finish_polled(earlier, !wc.status);
	}
	request->work.status = wc.status;
	heap_check_completion(request, !wc.status);
	if (wc.status)
		explain_failure(request, &wc);
	else
		hazards_of_completion(request);
	if (!wc.status && is_receive(request)) {
		inspect_pages(request);
		queue->last_polled = request->count ? request->buffers->addr : 0;
	}
	finish_polled(request, !wc.status);
}

/* Whether the two are still in the order that a program is likely to assume. */
static bool in_usual_order(const struct request *first, const struct request *second)
{
	const struct check_peer *sender;

	if (first->queue == second->queue || first->is_reordered || second->is_reordered)
		return false;
	if (!is_receive(first))
		return is_receive(second) || first->work.serial < second->work.serial;
	sender = first->queue->qp ? peer_other(first->queue->qp) : NULL;
	return is_receive(second) && !(sender && load_relaxed(&sender->has_overtaken));
}

static bool has_failed(const struct cq_state *state, uint32_t offset)
{
	struct ibv_wc wc;

	entry_decode(entry_at(state, offset), &wc);
	return wc.status;
}

/*
 * Completions of different work queues have no order, unless timestamps give them one. But a flush
 * comes after the error that has caused it, and after what its QP had finished by then.
 */
static struct request *reorder(struct cq_state *state, uint32_t offset, struct request *first)
{
	struct request *second = request_at(state, offset + 1);
	struct ring *ring = &state->cq->ring;

	if (!first || !second || ring->times || !in_usual_order(first, second) ||
	    has_failed(state, offset) || has_failed(state, offset + 1) || one_in(3))
		return first;
	first->is_reordered = true;
	second->is_reordered = true;
	ring_swap(ring, ring_index(ring) + offset, ring_index(ring) + offset + 1);
	report(NOTE(QUEUES_REORDERED, work_of(second), { "posted", second->site },
		    { "the other was posted", first->site }),
	       "The %s's completion was given before that of a %s of another queue.",
	       is_receive(second) ? "receive" : "request",
	       is_receive(first) ? "receive" : "request");
	return second;
}

/*
 * A message that the peer may answer, if only its completion waits. It is the last of its burst,
 * or its queue is full, so that a program which takes the answer for room will overfill that.
 */
static struct request *lone_message(struct cq_state *state, uint32_t waiting)
{
	struct request *request = waiting == 1 ? request_at(state, 0) : NULL;
	const struct queue *sends, *receives;

	if (!request || !request->is_message || request->has_waited || state->cq->ring.times)
		return NULL;
	sends = request->queue;
	receives = sends->qp->receives;
	if (!receives || (sends->held && sends->count < sends->wq->depth))
		return NULL;
	/* An event promises a completion, so a CQ with a channel cannot pretend to be empty. */
	return receives->cq == state || !state->cq->ibcq.channel ? request : NULL;
}

struct exchange {
	const struct queue *receives;
	uint32_t taken;
};

static bool has_reply(void *data)
{
	const struct exchange *exchange = data;

	return receives_taken(exchange->receives) != exchange->taken;
}

/*
 * The acknowledgment of a message can arrive after the peer's reply. Waits for that reply, with
 * both locks dropped. Returns whether it is in another CQ, so that this one is to seem empty.
 */
static bool let_reply_overtake(struct cq_state *state, struct request *message)
{
	struct exchange exchange = { message->queue->qp->receives, message->receives_taken };
	struct check_work work;
	struct site *site = message->site;
	bool hides;

	message->has_waited = true;
	if ((!exchange.receives->count && !has_reply(&exchange)) || !may_stall(&site->stalls))
		return false;
	work = *work_of(message);
	exchange.receives->object->references++;
	unlock(&state->cq->lock);
	hides = stall(&site->stalls, has_reply, &exchange) && exchange.receives->cq != state;
	object_put(exchange.receives->object);
	if (hides)
		report(NOTE(QUEUES_REORDERED, &work, { "posted", site }),
		       "The request's completion was held back until the reply had arrived.");
	check_unlock();
	lock(&state->cq->lock);
	check_lock();
	return hides;
}

/* Under both locks. Finishes the requests of the entries that the program is to get. */
static int choose_completions(struct cq_state *state, int max)
{
	struct request *request = lone_message(state, notice_entries(state));
	int chosen, waiting;

	if (request && let_reply_overtake(state, request))
		return 0;
	waiting = notice_entries(state);
	for (chosen = 0; chosen < MIN(max, waiting); chosen++) {
		/* Entries that are left must seem not to have arrived, and would raise no event. */
		if (chosen && !state->cq->ibcq.channel && one_in(3))
			break;
		request = request_at(state, chosen);
		if (chosen + 1 < waiting)
			request = reorder(state, chosen, request);
		if (request)
			hand_over(request, entry_at(state, chosen));
	}
	return chosen;
}

/* The opcode is none that exists, and has the wrong IBV_WC_RECV bit. */
static void undefine_fields(struct ibv_wc *wc)
{
	struct ibv_wc defined = *wc;

	memset(wc, UNDEFINED_BYTE, sizeof(*wc));
	wc->opcode = UNDEFINED_BYTE | (defined.opcode & IBV_WC_RECV ? 0 : IBV_WC_RECV);
	sanitizer_undefine(wc, sizeof(*wc));
	wc->wr_id = defined.wr_id;
	wc->status = defined.status;
	wc->vendor_err = defined.vendor_err;
	wc->qp_num = defined.qp_num;
}

static int take_completions(struct cq_state *state, int max, struct ibv_wc *wc)
{
	struct cq *cq = state->cq;
	int polled = 0;

	lock(&cq->lock);
	if (entry_at(state, 0)) {
		check_lock();
		polled = choose_completions(state, max);
		check_unlock();
	}
	polled = cq_take_entries(cq, polled, wc);
	store_relaxed(&state->is_drained, !entry_at(state, 0));
	unlock(&cq->lock);
	for (int i = 0; i < polled; i++)
		if (unlikely(wc[i].status))
			undefine_fields(&wc[i]);
	return polled;
}

static void note_purge(struct cq_state *state)
{
	struct site *site = site_here();

	check_lock();
	if (state->purged)
		report(NOTE(LATE_COMPLETION, NULL, { "stopped", state->purged },
			    { "polled", site }),
		       "A QP was destroyed or reset with unpolled requests, and its CQ is still in use.");
	state->purged = NULL;
	check_unlock();
}

static int poll_cq(struct ibv_cq *ibcq, int max, struct ibv_wc *wc)
{
	struct cq_state *state = to_cq(ibcq)->check;
	enum holding holding = HOLDS_NOTHING;
	int polled;

	if (unlikely(load_relaxed(&state->flusher)))
		late_before_poll(state);
	if (unlikely(state->object.destroyed) && is_destroyed(ibcq, "ibv_poll_cq"))
		return -EINVAL;
	polled = -injected_error(ibcq->context, RXE_LIKE_VERB_POLL_CQ, ibcq->handle);
	if (polled)
		return polled;
	if (unlikely(load_relaxed(&state->purged)))
		note_purge(state);
	heap_before_poll();
	wakeup_on_poll(state);
	crowd(state, false);
	polled = take_completions(state, max, wc);
	if (!polled && anything_is_held() && load_relaxed(&state->is_drained)) {
		check_lock();
		holding = release_on_poll(state);
		check_unlock();
	}
	if (holding == HAS_RELEASED) {
		crowd(state, true);
		polled = take_completions(state, max, wc);
	}
	if (polled > 0)
		heap_after_poll();
	vain_on_poll(state, polled);
	/* No peer can answer a request that is held, so giving way would be in vain. */
	if (holding != STILL_HOLDS)
		spin_after_poll(polled);
	return polled;
}

void completions_wrap(struct provider_ops *ops)
{
	ops->poll_cq = poll_cq;
}
