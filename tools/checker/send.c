// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reads the slots that the provider has built, and holds their requests. */
#include "checker.h"
#include "completion.h"
#include "crowd.h"
#include "hazard.h"
#include "hold.h"
#include "peer.h"
#include "rxe_like_opcode.h"
#include "send.h"
#include "slot.h"
#include "spin.h"
#include "vain.h"

static const struct operation {
	enum direction direction;
	uint16_t flags;
} operations[RXE_LIKE_OP_END] = {
	[RXE_LIKE_OP_SEND]		= { FROM_MEMORY, 0 },
	[RXE_LIKE_OP_WRITE]		= { FROM_MEMORY, CHECK_REMOTE },
	[RXE_LIKE_OP_READ]		= { TO_MEMORY, CHECK_REMOTE },
	[RXE_LIKE_OP_ATOMIC]		= { TO_MEMORY, CHECK_REMOTE | CHECK_ATOMIC },
	[RXE_LIKE_OP_FLUSH]		= { NO_DATA, CHECK_REMOTE },
	[RXE_LIKE_OP_ATOMIC_WRITE]	= { FROM_MEMORY, CHECK_REMOTE },
};

static struct {
	void (*start)(struct ibv_qp_ex *ex);
	void (*set_inline)(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *bufs);
} real_builders;

static bool is_masked(uint32_t opcode)
{
	return opcode == RXE_LIKE_WR_MASKED_CMP_SWP || opcode == RXE_LIKE_WR_MASKED_FETCH_ADD;
}

/* The device refuses one that has no valid width, or lacks its operands. */
static void read_masked(struct request *request, struct rxe_send_wqe *slot)
{
	struct rxe_like_masked_operands *packed = (void *)slot->dma.inline_data;
	uint32_t flags = slot->wr.send_flags, width = rxe_like_masked_width(flags);
	struct check_work *work = &request->work;

	if (!(flags & IBV_SEND_INLINE) || !rxe_like_is_width(width) ||
	    slot->dma.length < rxe_like_masked_size(width)) {
		work->flags &= CHECK_SIGNALLED;
		return;
	}
	work->length = width;
	work->remote_addr = slot->iova;
	work->rkey = packed->rkey;
	if (flags & RXE_LIKE_SEND_BIG_ENDIAN)
		work->flags |= CHECK_BIG_ENDIAN;
	rxe_like_masked_unpack(packed, width, work->operands);
	packed->result_lkey = request_add_sge(request, packed->result_addr, width,
					      packed->result_lkey);
}

/* A plain atomic is described as the masked one that does the same. */
static void read_atomic(struct check_work *work, const struct rxe_send_wr *wr)
{
	work->remote_addr = wr->wr.atomic.remote_addr;
	work->rkey = wr->wr.atomic.rkey;
	work->operands->compare_add = wr->wr.atomic.compare_add;
	if (wr->opcode == IBV_WR_ATOMIC_FETCH_AND_ADD)
		return;
	work->operands->swap = wr->wr.atomic.swap;
	work->operands->compare_add_mask = UINT64_MAX;
	work->operands->swap_mask = UINT64_MAX;
}

static bool is_ah(const struct object *object, uint32_t number)
{
	return object->type == OBJECT_AH && to_ah(object->handle)->number == number;
}

static void read_address(struct request *request, const struct rxe_send_wr *wr)
{
	const struct slot_datagram *datagram = (const void *)&wr->wr;
	const struct object *ah;

	request->work.flags &= CHECK_SIGNALLED;
	request->ah = datagram->ah_number;
	peer_address(request, datagram->remote_qpn);
	ah = request->ah & DESTROYED_AH ? object_find_destroyed(is_ah, request->ah) : NULL;
	if (ah && first_time(&request->is_reported))
		object_report_use(ah, request->site, "ibv_post_send");
}

static void read_destination(struct request *request, struct rxe_send_wr *wr)
{
	struct check_work *work = &request->work;

	if (request->queue->qp->qp->verbs.qp.qp_type == IBV_QPT_UD) {
		read_address(request, wr);
	} else if (wr->opcode == IBV_WR_BIND_MW) {
		wr->wr.mw.mr_lkey = request_add_sge(request, wr->wr.mw.addr, !!wr->wr.mw.length,
						    wr->wr.mw.mr_lkey);
	} else if (wr->opcode == IBV_WR_LOCAL_INV) {
		wr->ex.invalidate_rkey = device_key(wr->ex.invalidate_rkey);
	} else if (work->flags & CHECK_ATOMIC) {
		read_atomic(work, wr);
	} else if (work->flags & CHECK_REMOTE) {
		work->remote_addr = wr->wr.rdma.remote_addr;
		work->rkey = wr->opcode == WR_FLUSH ?
			     ((struct rxe_like_flush_wr *)&wr->wr)->rkey :
						      wr->wr.rdma.rkey;
	}
}

static void check_rkey(struct request *request, const struct rxe_send_wr *wr)
{
	uint32_t rkey = wr->opcode == IBV_WR_SEND_WITH_INV ? wr->ex.invalidate_rkey :
			request->work.length ? request->work.rkey : 0;

	if (rxe_like_is_check_lkey(rkey) && first_time(&request->is_reported))
		report(FINDING(WRONG_KEY, work_of(request), { "posted", request->site }),
		       "The request gives a region's lkey, %#x, where its rkey belongs.", rkey);
}

/* Also puts the device's keys in the slot. */
static struct request *read_slot(struct qp *qp, uint32_t position, struct site *site)
{
	struct rxe_send_wqe *slot = wq_slot(&qp->sq, position);
	uint32_t opcode = slot->wr.opcode, flags = slot->wr.send_flags;
	enum rxe_like_op kind = RXE_LIKE_WR_KIND(opcode);
	struct request *request = request_create(qp->sq.check, site, position,
						 MAX(slot->dma.num_sge, 1));
	struct check_work *work = &request->work;

	request->direction = operations[kind].direction;
	request->is_message = kind == RXE_LIKE_OP_SEND || opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
	work->flags = operations[kind].flags;
	work->opcode = MIN(opcode, CHECK_OP_RECV - 1);
	work->wr_id = slot->wr.wr_id;
	if (qp->signal_all || flags & IBV_SEND_SIGNALED)
		work->flags |= CHECK_SIGNALLED;

	if (is_masked(opcode)) {
		read_masked(request, slot);
	} else {
		read_destination(request, &slot->wr);
		if (flags & IBV_SEND_INLINE || !slot->dma.num_sge)
			work->length = slot->dma.length;
		else
			request_add_sges(request, &slot->dma);
		if (work->flags & CHECK_ATOMIC)
			work->length = sizeof(uint64_t);
	}
	check_rkey(request, &slot->wr);
	return request;
}

/* Returns whether the request must not be held. */
static bool follow(struct request *request)
{
	const struct rxe_send_wqe *slot = wq_slot(request->queue->wq, request->position);
	struct queue *receives = request->queue->qp->receives;

	if (slot->wr.send_flags & IBV_SEND_FENCE)
		hazards_of_fence(request);
	hazards_of_send(request);
	request_link(request, request->position);
	hold_prepare(request);
	vain_on_send(request->queue->cq, is_signalled(request) ? NULL : request->site);
	if (is_signalled(request))
		check_cq_size(request);
	if (request->is_message && receives)
		request->receives_taken = receives_taken(receives);
	return request->is_message && peer_count_message(request);
}

/* Returns the first of the new requests. Sets @starts if they must not be held. */
static struct request *follow_built(struct qp *qp, struct site *site, bool *starts)
{
	struct request *first = NULL;

	*starts = one_in(16);
	hold_catch_up(qp->sq.check);
	peer_tell_posted(qp->sq.check->qp);
	for (uint32_t position = qp->sq.head; position != qp->built; position++) {
		struct request *request = read_slot(qp, position, site);

		*starts |= follow(request);
		first = first ?: request;
	}
	return first;
}

/* Like sq_submit(), for requests that are held. */
static int submit_held(struct qp *qp, struct request *first, bool starts)
{
	struct queue *queue = qp->sq.check;
	int err;

	wq_publish(&qp->sq, qp->built);
	err = hold_posted(first);
	if (err || starts)
		release_queue(queue);
	if (starts)
		peer_tell_started(queue);
	sq_abort(qp);
	release_to_poller(queue);
	return err;
}

static void translate_built(struct qp *qp, struct site *site)
{
	for (uint32_t position = qp->sq.head; position != qp->built; position++) {
		struct request *request = read_slot(qp, position, site);

		*hold_of(request) = (struct rxe_like_hold){};
		request_destroy(request);
	}
}

int checked_submit(struct qp *qp)
{
	/* Before RTS the device refuses requests, and the program must hear that at once. */
	bool holds = qp->verbs.qp.state >= IBV_QPS_RTS && !has_raw_readers(qp->verbs.qp.context);
	struct site *site = site_here();
	struct request *first = NULL;
	bool starts = false;
	int err;

	check_lock();
	if (holds)
		first = follow_built(qp, site, &starts);
	else
		translate_built(qp, site);
	if (!holds || (!starts && hold_waive(first))) {
		check_unlock();
		return sq_submit(qp);
	}
	err = submit_held(qp, first, starts);
	check_unlock();
	spin_after_work();
	return err;
}

/* A slot does not say where its inline data came from, so this looks before it is copied. */
static int post_send(struct ibv_qp *ibqp, struct ibv_send_wr *first, struct ibv_send_wr **bad_wr)
{
	struct qp *qp = to_qp(ibqp);

	if (qp->sq.check && unlikely(qp->sq.check->object->destroyed) &&
	    is_destroyed(ibqp, "ibv_post_send")) {
		if (bad_wr)
			*bad_wr = first;
		return EINVAL;
	}
	for (struct ibv_send_wr *wr = first; wr; wr = wr->next)
		if (wr->send_flags & IBV_SEND_INLINE && wr->num_sge <= (int)qp->sq.max_sge)
			for (int i = 0; i < wr->num_sge; i++)
				hazard_of_inline((void *)(uintptr_t)wr->sg_list[i].addr,
						 wr->sg_list[i].length);
	return runtime.real.post_send(ibqp, first, bad_wr);
}

/* The builders have no way to fail, so on a destroyed QP they crash after the finding. */
static void start_building(struct ibv_qp_ex *ex)
{
	if (unlikely(to_qp(&ex->qp_base)->sq.check->object->destroyed))
		is_destroyed(ex, "ibv_wr_start");
	real_builders.start(ex);
}

static void set_inline_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_data_buf *bufs)
{
	for (size_t i = 0; i < count; i++)
		hazard_of_inline(bufs[i].addr, bufs[i].length);
	real_builders.set_inline(ex, count, bufs);
}

static void set_inline(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	set_inline_list(ex, 1, &(struct ibv_data_buf){ addr, length });
}

void builders_wrap(struct ibv_qp_ex *ex)
{
	real_builders.start = ex->wr_start;
	real_builders.set_inline = ex->wr_set_inline_data_list;
	ex->wr_start = start_building;
	ex->wr_set_inline_data_list = set_inline_list;
	ex->wr_set_inline_data = set_inline;
}

void sends_wrap(struct provider_ops *ops)
{
	ops->post_send = post_send;
}
