// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posting receives, to a QP's own queue or to a shared one. */
#include "slot.h"
#include "srq.h"

/* @ibqp is NULL for an SRQ. */
static int check_sge_count(struct ibv_context *ibctx, struct ibv_qp *ibqp, const struct wq *rq,
			   const struct ibv_recv_wr *wr)
{
	if (unlikely((uint32_t)wr->num_sge > rq->max_sge))
		return send_report(ibctx, ibqp, EINVAL,
				   REPORT(WR_SGE_COUNT, (uint32_t)wr->num_sge, rq->max_sge));
	return 0;
}

/* @wqe matters only in an SRQ. */
static void fill_slot(struct wq *rq, uint32_t index, const struct ibv_recv_wr *wr, uint32_t wqe)
{
	struct rxe_recv_wqe *slot = wq_slot(rq, index);

	slot->wr_id = wr->wr_id;
	copy_sges(&slot->dma, wr->sg_list, wr->num_sge);
	slot->RXE_LIKE_SRQ_WQE = wqe;
	if (unlikely(rq->check))
		checker_receive(rq, index);
}

/* A raw reader consumes entries unseen, so then a slot is free once the device has taken it. */
static int make_room(struct qp *qp, uint32_t index)
{
	struct cq *cq = to_cq(qp->verbs.qp.recv_cq);

	if (has_raw_readers(cq->ibcq.context)) {
		lock(&cq->lock);
		store_release(&qp->rq.tail, wq_consumed(&qp->rq));
		unlock(&cq->lock);
	}
	if (!wq_is_full(&qp->rq, index))
		return 0;
	if (first_time(&qp->told_rq_full))
		qp_refuse(&qp->verbs.qp, ENOMEM, QUEUE_FULL, RXE_LIKE_QUEUE_RECV, qp->rq.depth);
	return ENOMEM;
}

static int fail(int err, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	if (bad_wr)
		*bad_wr = wr;
	return err;
}

int qp_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct qp *qp = to_qp(ibqp);
	struct wq *rq = &qp->rq;
	uint32_t head;
	int err = 0;

	if (unlikely(!rq->ring))
		return fail(qp_refuse(ibqp, EINVAL, RECV_NEEDS_SRQ), wr, bad_wr);
	if (unlikely(ibqp->state == IBV_QPS_RESET))
		return fail(qp_refuse(ibqp, EINVAL, RECV_TOO_EARLY), wr, bad_wr);

	lock(&rq->lock);
	for (head = rq->head; wr; wr = wr->next) {
		err = injected_error(ibqp->context, RXE_LIKE_VERB_POST_RECV, ibqp->handle) ?:
		      check_sge_count(ibqp->context, ibqp, rq, wr);
		if (unlikely(!err && wq_is_full(rq, head)))
			err = make_room(qp, head);
		if (unlikely(err))
			break;
		fill_slot(rq, head++, wr, 0);
	}
	wq_publish(rq, head);
	unlock(&rq->lock);

	/* Either we see that the QP has failed, or the device's flush sees these receives. */
	full_barrier();
	if (unlikely(load_relaxed(&qp_status(qp)->flushing)))
		qp_ring_doorbell(qp);
	return unlikely(err) ? fail(err, wr, bad_wr) : 0;
}

int srq_post_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct srq *srq = to_srq(ibsrq);
	struct wq *rq = &srq->rq;
	uint32_t wqe;
	int err = 0;

	lock(&rq->lock);
	for (; wr; wr = wr->next) {
		err = injected_error(ibsrq->context, RXE_LIKE_VERB_POST_SRQ_RECV, ibsrq->handle) ?:
		      check_sge_count(ibsrq->context, NULL, rq, wr) ?:
		      srq_take_wqe(srq, wr->wr_id, &wqe);
		if (unlikely(err))
			break;
		fill_slot(rq, rq->head, wr, wqe);
		wq_publish(rq, rq->head + 1);
	}
	unlock(&rq->lock);
	return unlikely(err) ? fail(err, wr, bad_wr) : 0;
}
