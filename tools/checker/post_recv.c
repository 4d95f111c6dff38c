// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Receives: posting them into cells, and placing their messages late. */
#include "state.h"

#define MAX_SGES	64
#define GRH_SIZE	sizeof(struct ibv_grh)
/* Nothing tells whether the program is waiting for a receive, so its deadline is longer. */
#define RECEIVE_FACTOR	4

/* Makes @wr, whose SGEs are ours to change, into what the device is to be given. */
static struct request *read_receive(struct queue *queue, struct site *site, struct ibv_recv_wr *wr)
{
	struct request *request = request_create(queue, site, wr->num_sge);
	struct ibv_sge *sge, *end = wr->sg_list + wr->num_sge;
	struct check_work *work = &request->work;

	request->direction = TO_MEMORY;
	work->opcode = CHECK_OP_RECV;
	work->wr_id = wr->wr_id;
	work->flags = CHECK_SIGNALLED | (queue->srq ? CHECK_ON_SRQ : 0);
	for (sge = wr->sg_list; sge < end; sge++)
		work->length = MIN((uint64_t)work->length + sge->length, UINT32_MAX);
	for (sge = wr->sg_list; sge < end; sge++)
		sge->lkey = add_piece(request, sge->addr, sge->length, sge->lkey);
	if (is_young(site) && !has_raw_readers(queue->object.ibctx) && cell_take(request)) {
		wr->num_sge = 1;
		*wr->sg_list = (struct ibv_sge){ (uintptr_t)request->cell, work->length,
						 queue->pool.mr->lkey };
	}
	return request;
}

/* What the completion of the receive in slot @position will name. */
static uint32_t index_at(const struct queue *queue, uint32_t position)
{
	const struct rxe_recv_wqe *slot = wq_slot(queue->wq, position);

	return queue->srq ? slot->RXE_LIKE_SRQ_WQE >> queue->wq->slot_shift : position;
}

static int post_to_device(struct queue *queue, struct ibv_recv_wr *wr)
{
	return queue->srq ? checker.real.post_srq_recv(&queue->srq->ibsrq, wr, NULL) :
			    checker.real.post_recv(&queue->qp->verbs.qp, wr, NULL);
}

static int post_one(struct queue *queue, struct site *site, struct ibv_recv_wr wr)
{
	struct ibv_sge sges[MAX_SGES];
	struct request *request, *dropped;
	uint32_t index;
	int err;

	wr.next = NULL;
	if ((uint32_t)wr.num_sge > MIN(queue->wq->max_sge, MAX_SGES))
		return post_to_device(queue, &wr);
	for (int i = 0; i < wr.num_sge; i++)
		sges[i] = wr.sg_list[i];
	wr.sg_list = sges;
	request = read_receive(queue, site, &wr);
	err = post_to_device(queue, &wr);
	if (err || has_raw_readers(queue->object.ibctx)) {
		request_destroy(request);
		return err;
	}
	index = index_at(queue, queue->wq->head - 1);
	dropped = queue->by_index[index & queue->mask];
	if (dropped)
		request_finish(dropped);
	request_track(request, index);
	return 0;
}

static int post_list(struct queue *queue, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct site *site = site_here();
	int err = 0;

	enter();
	for (; wr; wr = wr->next) {
		err = post_one(queue, site, *wr);
		if (err)
			break;
	}
	leave();
	if (err && bad_wr)
		*bad_wr = wr;
	return err;
}

static int post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct queue *queue = to_qp(ibqp)->rq.check;

	return queue ? post_list(queue, wr, bad_wr) : checker.real.post_recv(ibqp, wr, bad_wr);
}

static int post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return post_list(to_srq(ibsrq)->rq.check, wr, bad_wr);
}

void receives_wrap(struct provider_ops *ops)
{
	ops->post_recv = post_recv;
	ops->post_srq_recv = post_srq_recv;
}

/* Programs let the headers of all their datagrams land in one place, so those do not count. */
void receive_landed(struct request *request, const struct ibv_wc *wc, bool has_grh)
{
	uint32_t length = wc->status || wc->opcode != IBV_WC_RECV ? 0 : wc->byte_len;
	uint32_t header = has_grh ? GRH_SIZE : 0;

	if (!wc->status)
		request->work.length = wc->byte_len;
	/* The SGEs that have no piece would shift the others. */
	if (request->is_partial)
		length = 0;
	for_each_piece(piece, request) {
		piece->from = MIN(header, piece->length);
		piece->to = MIN(length, piece->length);
		header -= piece->from;
		length -= piece->to;
	}
	find_overlap(request);
	request_list(request, &checker.landed);
	if (!request->cell)
		inspect_posted(request);
}

/* A message for a stale region is lost, as it is when the device writes to the old pages. */
void receive_place(struct request *request)
{
	if (!request->cell)
		return;
	for_each_piece(piece, request)
		if (piece->to && !piece_is_allowed(request, piece))
			return;
	unpoison(request);
	if (inspect_fresh(request))
		cell_copy(request);
	cell_return(request);
}

static void notice_all(void)
{
	if (checker.cells)
		for_each_object(struct cq_state, state, &checker.cqs)
			cq_notice(state);
}

/* Places all that has landed, because a region or a completion is about to go. */
void receives_settle(void)
{
	struct request *request;

	notice_all();
	while ((request = TAILQ_FIRST(&checker.landed))) {
		receive_place(request);
		request_list(request, NULL);
	}
}

/* For a program that spins on its buffer. If that goes on, the site gets no more cells. */
void receives_place_due(uint64_t now)
{
	struct request *request, *last = NULL;

	notice_all();
	if (!checker.cells)
		return;
	TAILQ_FOREACH(request, &checker.landed, link) {
		if (!request->cell ||
		    !has_lasted(&request->since, now, request->site->patience_ms * RECEIVE_FACTOR))
			continue;
		receive_place(request);
		if (!request->is_poisoned)
			poison(request);
		last = request;
	}
	if (last)
		last->site->patience_ms /= 4;
}

static bool is_allowed(struct request *request)
{
	for_each_piece(piece, request)
		if (!piece_is_allowed(request, piece))
			return false;
	return true;
}

/* A region has changed. A receive that it no longer allows must fail at the sender too. */
void receives_follow_regions(struct queue *queue)
{
	struct wq *wq = queue->wq;

	if (!queue->pool.mr || queue->is_closing)
		return;
	for (uint32_t position = wq_consumed(wq); position != wq->head; position++) {
		struct request *request = queue->by_index[index_at(queue, position) & queue->mask];
		struct rxe_recv_wqe *slot = wq_slot(wq, position);

		if (request && request->cell && request->work.opcode == CHECK_OP_RECV)
			store_relaxed(&slot->dma.sge[0].lkey,
				      is_allowed(request) ? queue->pool.mr->lkey : NO_KEY);
	}
}

/* Gives waiting receives their own memory back, and stops following the queue's requests. */
void receives_restore(struct queue *queue)
{
	struct wq *wq = queue->wq;

	for (uint32_t position = wq_consumed(wq); queue->pool.mr && position != wq->head;
	     position++) {
		struct request *request = queue->by_index[index_at(queue, position) & queue->mask];
		struct rxe_recv_wqe *slot = wq_slot(wq, position);

		if (!request || !request->cell || request->direction != TO_MEMORY)
			continue;
		slot->dma.num_sge = 0;
		for_each_piece(piece, request)
			slot->dma.sge[slot->dma.num_sge++] =
				(struct rxe_sge){ piece->addr, piece->length, piece->region->key };
	}
	while (!TAILQ_EMPTY(&queue->requests))
		request_finish(TAILQ_FIRST(&queue->requests));
}
