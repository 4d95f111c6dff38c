// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reading the send requests that the provider has built, however they were posted. */
#include "slot.h"
#include "state.h"

static const struct operation {
	enum direction direction;
	uint16_t flags;
} operations[] = {
	[IBV_WR_RDMA_WRITE]		= { FROM_MEMORY, CHECK_REMOTE },
	[IBV_WR_RDMA_WRITE_WITH_IMM]	= { FROM_MEMORY, CHECK_REMOTE },
	[IBV_WR_SEND]			= { FROM_MEMORY },
	[IBV_WR_SEND_WITH_IMM]		= { FROM_MEMORY },
	[IBV_WR_SEND_WITH_INV]		= { FROM_MEMORY },
	[IBV_WR_RDMA_READ]		= { TO_MEMORY, CHECK_REMOTE },
	[IBV_WR_ATOMIC_CMP_AND_SWP]	= { TO_MEMORY, CHECK_REMOTE | CHECK_ATOMIC },
	[IBV_WR_ATOMIC_FETCH_AND_ADD]	= { TO_MEMORY, CHECK_REMOTE | CHECK_ATOMIC | CHECK_ADDS },
	[RXE_LIKE_WR_MASKED_CMP_SWP]	= { TO_MEMORY, CHECK_REMOTE | CHECK_ATOMIC },
	[RXE_LIKE_WR_MASKED_FETCH_ADD]	= { TO_MEMORY, CHECK_REMOTE | CHECK_ATOMIC | CHECK_ADDS },
	[WR_FLUSH]			= { NO_DATA, CHECK_REMOTE },
	[WR_ATOMIC_WRITE]		= { FROM_MEMORY, CHECK_REMOTE },
};

static void (*real_set_inline)(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *bufs);

static void read_sges(struct request *request, struct rxe_dma_info *dma)
{
	for (uint32_t i = 0; i < dma->num_sge; i++)
		request->work.length += dma->sge[i].length;
	for (struct rxe_sge *sge = dma->sge; sge < dma->sge + dma->num_sge; sge++)
		sge->lkey = add_piece(request, sge->addr, sge->length, sge->lkey);
}

static void read_masked(struct request *request, struct rxe_send_wqe *slot)
{
	struct rxe_like_masked_operands *operands = (void *)slot->dma.inline_data;
	struct check_work *work = &request->work;

	work->length = sizeof(uint64_t);
	work->remote_addr = slot->iova;
	work->rkey = operands->rkey;
	work->compare_add = operands->compare_add;
	work->compare_add_mask = operands->compare_add_mask;
	work->swap = operands->swap;
	work->swap_mask = operands->swap_mask;
	operands->result_lkey = add_piece(request, operands->result_addr, work->length,
					  operands->result_lkey);
}

/* A plain atomic is described as the masked one that does the same. */
static void read_atomic(struct check_work *work, const struct rxe_send_wr *wr)
{
	work->remote_addr = wr->wr.atomic.remote_addr;
	work->rkey = wr->wr.atomic.rkey;
	work->compare_add = wr->wr.atomic.compare_add;
	if (work->flags & CHECK_ADDS)
		return;
	work->swap = wr->wr.atomic.swap;
	work->compare_add_mask = UINT64_MAX;
	work->swap_mask = UINT64_MAX;
}

static void read_target(struct request *request, struct rxe_send_wr *wr)
{
	struct check_work *work = &request->work;

	if (request->queue->qp->verbs.qp.qp_type == IBV_QPT_UD) {
		work->flags &= CHECK_SIGNALLED;
		request->ah = ((struct slot_datagram *)&wr->wr)->ah_number;
	} else if (wr->opcode == IBV_WR_BIND_MW) {
		wr->wr.mw.mr_lkey = add_piece(request, wr->wr.mw.addr, !!wr->wr.mw.length,
					      wr->wr.mw.mr_lkey);
	} else if (wr->opcode == IBV_WR_LOCAL_INV) {
		wr->ex.invalidate_rkey = device_key(wr->ex.invalidate_rkey);
	} else if (work->flags & CHECK_ATOMIC) {
		read_atomic(work, wr);
	} else if (work->flags & CHECK_REMOTE) {
		work->remote_addr = wr->wr.rdma.remote_addr;
		work->rkey = wr->opcode == WR_FLUSH ? ((struct slot_flush *)&wr->wr)->rkey :
						      wr->wr.rdma.rkey;
	}
}

/* Also puts the device's keys in the slot. */
static struct request *read_slot(struct qp *qp, struct rxe_send_wqe *slot, struct site *site)
{
	struct request *request = request_create(qp->sq.check, site, slot->dma.num_sge + 1);
	uint32_t opcode = slot->wr.opcode, flags = slot->wr.send_flags;
	struct check_work *work = &request->work;

	if (opcode < ARRAY_SIZE(operations)) {
		request->direction = operations[opcode].direction;
		work->flags = operations[opcode].flags;
	}
	work->opcode = MIN(opcode, CHECK_OP_RECV - 1);
	work->wr_id = slot->wr.wr_id;
	if (qp->signal_all || flags & IBV_SEND_SIGNALED)
		work->flags |= CHECK_SIGNALLED;
	if (flags & IBV_SEND_FENCE)
		request->queue->last_fence = work->serial;

	if (opcode == RXE_LIKE_WR_MASKED_CMP_SWP || opcode == RXE_LIKE_WR_MASKED_FETCH_ADD) {
		read_masked(request, slot);
	} else {
		read_target(request, &slot->wr);
		if (flags & IBV_SEND_INLINE || !slot->dma.num_sge)
			work->length = slot->dma.length;
		else
			read_sges(request, &slot->dma);
	}
	return request;
}

static void check_rkey(struct request *request, const struct rxe_send_wr *wr)
{
	uint32_t rkey = wr->opcode == IBV_WR_SEND_WITH_INV ? wr->ex.invalidate_rkey :
			request->work.length ? request->work.rkey : 0;

	if (rxe_like_is_check_lkey(rkey))
		report(CHECK_WRONG_KEY, request, CALLS({ "posted", request->site }),
		       "The request gives a region's lkey, %#x, where its rkey belongs.", rkey);
}

/* The request takes its data now, before that of an earlier read arrives. */
static void overtake(struct request *request, struct rxe_dma_info *dma)
{
	struct request *earlier;

	if (!inspect_fresh(request) || !cell_take(request))
		return;
	TAILQ_FOREACH(earlier, &checker.fetching, link)
		if (requests_overlap(earlier, request))
			unpoison(earlier);
	cell_copy(request);
	dma->num_sge = 1;
	dma->sge[0] = (struct rxe_sge){ (uintptr_t)request->cell, request->work.length,
					request->queue->pool.mr->lkey };
}

/* Takes the place of sq_submit(). */
int checked_submit(struct qp *qp)
{
	/* Before RTS the device refuses requests, and the program must hear that at once. */
	bool follows = qp->verbs.qp.state >= IBV_QPS_RTS && !has_raw_readers(qp->verbs.qp.context);
	struct site *site = site_here();

	enter();
	for (uint32_t index = qp->sq.head; index != qp->built; index++) {
		struct rxe_send_wqe *slot = wq_slot(&qp->sq, index);
		struct request *request = read_slot(qp, slot, site);

		check_rkey(request, &slot->wr);
		if (!follows) {
			request_destroy(request);
			continue;
		}
		if (find_hazards(request))
			overtake(request, &slot->dma);
		inspect_posted(request);
		request_track(request, index);
		hold(request);
	}
	if (!follows || one_in(16))
		release_queue(qp->sq.check);
	leave();
	if (!follows)
		return sq_submit(qp);
	qp->sq.head = qp->built;
	sq_abort(qp);
	return 0;
}

/* The provider refuses a request because none in the queue is signalled. */
void check_never_drained(struct qp *qp)
{
	struct queue *queue = qp->sq.check;
	struct site *site;

	if (!queue)
		return;
	site = site_here();
	enter();
	report(CHECK_NEVER_DRAINED, NULL,
	       CALLS({ "posted", site }, { "created", queue->object.created }),
	       "All %u requests in the send queue of QP %u are unsignalled, so it is full for good.",
	       qp->sq.depth, queue->number);
	leave();
}

/* A slot does not say where its inline data came from, so these three look before it is copied. */
static int post_send(struct ibv_qp *ibqp, struct ibv_send_wr *first, struct ibv_send_wr **bad_wr)
{
	for (struct ibv_send_wr *wr = first; wr; wr = wr->next)
		if (wr->send_flags & IBV_SEND_INLINE && wr->num_sge <= (int)to_qp(ibqp)->sq.max_sge)
			for (int i = 0; i < wr->num_sge; i++)
				find_inline_hazard((void *)(uintptr_t)wr->sg_list[i].addr,
						   wr->sg_list[i].length);
	return checker.real.post_send(ibqp, first, bad_wr);
}

static void set_inline_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *bufs)
{
	for (size_t i = 0; i < count; i++)
		find_inline_hazard(bufs[i].addr, bufs[i].length);
	real_set_inline(ex, count, bufs);
}

static void set_inline(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	set_inline_list(ex, 1, &(struct ibv_data_buf){ addr, length });
}

void builders_wrap(struct ibv_qp_ex *ex)
{
	real_set_inline = ex->wr_set_inline_data_list;
	ex->wr_set_inline_data_list = set_inline_list;
	ex->wr_set_inline_data = set_inline;
}

void sends_wrap(struct provider_ops *ops)
{
	ops->post_send = post_send;
}
