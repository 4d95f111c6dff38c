// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The send queue: handing requests to the device, and what happens when it is full. */
#include <sys/ioctl.h>

#include "entry.h"
#include "qp.h"
#include "spin.h"

/* Makes the device look at a QP's work queues. Another thread may have destroyed the QP. */
int ring_doorbell(struct ibv_context *ibctx, uint32_t qpn)
{
	struct {
		struct ib_uverbs_ioctl_hdr hdr;
		struct ib_uverbs_attr qpn;
	} call = {
		.hdr = {
			.length = sizeof(call),
			.object_id = UVERBS_OBJECT_DEVICE,
			.method_id = RXE_LIKE_METHOD_DOORBELL,
			.num_attrs = 1,
			.driver_id = RDMA_DRIVER_RXE,
		},
		.qpn = { .attr_id = RXE_LIKE_ATTR_QPN, .len = sizeof(uint32_t) },
	};

	memcpy(&call.qpn.data, &qpn, sizeof(qpn));
	return ioctl(ibctx->cmd_fd, RDMA_VERBS_IOCTL, &call) ? errno : 0;
}

static bool is_signalled(const struct qp *qp, uint32_t index)
{
	const struct rxe_send_wqe *slot = wq_slot(&qp->sq, index);

	return qp->signal_all || slot->wr.send_flags & IBV_SEND_SIGNALED;
}

static bool has_backlog(struct cq *cq)
{
	struct ring *ring = &cq->ring;
	bool has;

	lock(&cq->lock);
	has = !ring_is_lost(ring) && ring->mem.entries >= RXE_LIKE_GATHER_BACKLOG &&
	      ring_peek(ring, ring_index(ring) + RXE_LIKE_GATHER_BACKLOG - 1);
	unlock(&cq->lock);
	return has;
}

/* Returns whether a doorbell would only make the device go on gathering requests. */
static bool will_be_gathered(struct qp *qp)
{
	const uint32_t *gathering = &qp->sq.ring->RXE_LIKE_SQ_GATHERING;

	if (!load_relaxed(gathering) || qp->sq.head - qp->rung >= RXE_LIKE_MAX_GATHERED - 1 ||
	    (is_signalled(qp, qp->sq.head - 1) && !has_backlog(to_cq(qp->verbs.qp.send_cq))))
		return false;
	/* Pairs with the device: either it sees the request, or we see the flag cleared. */
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return load_relaxed(gathering);
}

/* Gives the device the requests that were built, and unlocks the send queue. */
int sq_submit(struct qp *qp)
{
	bool quiet;
	int err;

	wq_publish(&qp->sq, qp->built);
	quiet = will_be_gathered(qp);
	if (!quiet)
		qp->rung = qp->sq.head;
	unlock(&qp->sq.lock);
	if (quiet)
		return 0;
	err = qp_ring_doorbell(qp);
	spin_after_work();
	if (likely(err != EINVAL))
		return err;

	/* The QP is not yet in RTS, so the device has discarded them. */
	lock(&qp->sq.lock);
	store_release(&qp->sq.tail, wq_consumed(&qp->sq));
	unlock(&qp->sq.lock);
	return err;
}

/* The oldest entry of this send queue that waits to be polled. Under the CQ's lock. */
static const struct rxe_like_cqe *oldest_entry(const struct qp *qp, const struct ring *ring)
{
	uint32_t waiting = ring_waiting(ring);

	for (uint32_t i = 0; i < waiting; i++) {
		const struct rxe_like_cqe *cqe = ring_entry(ring, ring_index(ring) + i);

		if (be32toh(cqe->my_qpn) == qp->verbs.qp.qp_num && entry_is_send(cqe))
			return cqe;
	}
	return NULL;
}

/*
 * A raw reader does not say which entries it has consumed. Assume that it has
 * seen every signalled request that is finished and has no entry waiting.
 */
static void retire_read_raw(struct qp *qp)
{
	struct cq *cq = to_cq(qp->verbs.qp.send_cq);
	const struct rxe_like_cqe *waiting;
	struct wq *sq = &qp->sq;
	uint32_t consumed;

	lock(&cq->lock);
	consumed = wq_consumed(sq);
	waiting = oldest_entry(qp, &cq->ring);
	for (uint32_t index = sq->tail; (int32_t)(consumed - index) > 0; index++) {
		if (waiting && be32toh(waiting->wqe) == wq_offset(sq, index))
			break;
		if (is_signalled(qp, index))
			store_release(&sq->tail, index + 1);
	}
	unlock(&cq->lock);
}

/* Whether polling can free a slot. A request that fails has an entry, signalled or not. */
static bool expects_entry(struct qp *qp)
{
	struct cq *cq = to_cq(qp->verbs.qp.send_cq);
	bool waiting;

	for (uint32_t index = load_relaxed(&qp->sq.tail); index != qp->built; index++)
		if (is_signalled(qp, index))
			return true;
	lock(&cq->lock);
	waiting = oldest_entry(qp, &cq->ring);
	unlock(&cq->lock);
	return waiting;
}

/* The queue looks full. Returns 0 if there is room after all, or else ENOMEM. */
int sq_make_room(struct qp *qp)
{
	struct ibv_qp *ibqp = &qp->verbs.qp;
	bool unpolled;

	if (!qp->sq.ring)
		return qp_refuse(ibqp, EINVAL, UNSUPPORTED, RXE_LIKE_ARG_QP_TYPE, ibqp->qp_type);
	if (has_raw_readers(ibqp->context))
		retire_read_raw(qp);
	if (qp->built - qp->sq.head == qp->sq.depth)
		return qp_refuse(ibqp, ENOMEM, QUEUE_FULL, RXE_LIKE_QUEUE_SEND, qp->sq.depth);
	unpolled = expects_entry(qp);
	/* Another thread may have polled meanwhile. */
	if (!wq_is_full(&qp->sq, qp->built))
		return 0;
	if (unpolled && first_time(&qp->told_unpolled))
		return qp_refuse(ibqp, ENOMEM, SQ_UNPOLLED, qp->sq.depth);
	if (!unpolled && first_time(&qp->told_unsignaled))
		return qp_refuse(ibqp, ENOMEM, SQ_UNSIGNALED, qp->sq.depth);
	return ENOMEM;
}
