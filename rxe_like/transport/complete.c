// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/trace.h"
#include "transport/complete.h"
#include "wire/psn.h"

static void count_error(struct rl_qp *qp, const struct rl_completion *c)
{
	rl_count(qp->stats, c->is_send ? RL_CNT_REQ_CQE_ERROR : RL_CNT_RESP_CQE_ERROR);
	if (c->status == IB_WC_WR_FLUSH_ERR)
		rl_count(qp->stats, c->is_send ? RL_CNT_REQ_CQE_FLUSH : RL_CNT_RESP_CQE_FLUSH);
}

static void push_completion(struct rl_qp *qp, struct rl_completion *c, u8 op)
{
	struct rl_cq *cq = c->is_send ? qp->send_cq : qp->recv_cq;
	struct rl_fault hold;
	struct rl_why why;
	bool held;

	lockdep_assert_held(&qp->lock);

	c->ibqp = qp->ibqp;
	c->qpn = qp->qpn;
	trace_rxe_like_completion(&qp->dev->ibdev, qp->qpn, c->wr_id, c->is_send, c->status,
				  c->reason);
	if (unlikely(c->status))
		count_error(qp, c);
	held = rl_faults_set(qp->dev) &&
	       rl_qp_fault(qp, RXE_LIKE_ACTION_HOLD, c->is_send ? RXE_LIKE_TX : RXE_LIKE_RX, op,
			   &hold);
	if (likely(rl_cq_push(cq, c, held ? &hold : NULL, &why)))
		return;

	if (why.reason)
		rl_qp_explain(qp, &why, false);
	if (qp->state != IB_QPS_ERR) {
		rl_qp_set_state(qp, IB_QPS_ERR);
		rl_qp_raise(qp, IB_EVENT_QP_FATAL);
	}
}

/* Frees the oldest slot first, so that whoever sees the completion can post again. */
static void end_oldest_send(struct rl_qp *qp, struct rl_completion *c, u8 op, bool signal)
{
	struct rl_sq *sq = &qp->sq;

	c->is_send = true;
	c->wqe_offset = rl_ring_offset(&sq->ring, sq->ring.consumer);
	c->sends_done = ++sq->done;
	rl_ring_consume(&sq->ring, 1);
	if (signal)
		push_completion(qp, c, op);
}

static void retire(struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_requester *req = &qp->req;
	struct rl_completion c = {
		.wr_id = wqe->wr_id,
		.opcode = wqe->type->cqe_opcode,
		.byte_len = wqe->length,
		.status = wqe->status,
		.reason = wqe->reason,
	};

	if (req->sending == wqe)
		req->sending = rl_wqe_after(req, wqe);
	if (wqe->started && wqe->type->flags & RL_WR_ANSWERED)
		req->answers_due--;
	list_del(&wqe->link);
	req->fetched--;
	end_oldest_send(qp, &c, wqe->type->kind,
			wqe->status || wqe->send_flags & IB_SEND_SIGNALED || qp->sq.signal_all);
	if (req->spare)
		kfree(wqe);
	else
		req->spare = wqe;
}

/* Completes, in order, the requests that are acknowledged or have failed. */
void rl_complete_sends(struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;
	struct rl_wqe *wqe;

	while (rl_qp_sends(qp) && (wqe = rl_wqe_oldest(req))) {
		/* The state comes first: whoever sees the completion may query it. */
		if (unlikely(wqe->status))
			rl_qp_set_state(qp, qp->type == IB_QPT_RC ? IB_QPS_ERR : IB_QPS_SQE);
		else if (!wqe->started || rl_psn_sub(req->unacked, wqe->first_psn) < wqe->psns)
			break;
		retire(qp, wqe);
	}

	if (unlikely(req->announce_drained) && qp->state == IB_QPS_SQD && !rl_req_busy(req)) {
		req->announce_drained = false;
		rl_qp_raise(qp, IB_EVENT_SQ_DRAINED);
	}
}

/* Nothing after @wqe is sent any more. It completes when those before it have. */
void rl_wqe_fail(struct rl_qp *qp, struct rl_wqe *wqe, enum ib_wc_status status,
		 const struct rl_why *why)
{
	wqe->status = status;
	wqe->reason = why->reason;
	rl_qp_explain(qp, why, false);
}

void rl_fail_oldest(struct rl_qp *qp, enum ib_wc_status status, const struct rl_why *why)
{
	rl_wqe_fail(qp, rl_wqe_oldest(&qp->req), status, why);
	rl_complete_sends(qp);
}

/* Completes the receive that the responder holds. */
void rl_complete_recv(struct rl_qp *qp, struct rl_completion *c, u8 op)
{
	c->wr_id = qp->resp.recv->wr_id;
	c->wqe_offset = qp->resp.recv->wqe_offset;
	qp->resp.has_recv = false;
	push_completion(qp, c, op);
}

void rl_fail_recv(struct rl_qp *qp, enum ib_wc_status status, enum rxe_like_reason reason)
{
	rl_complete_recv(qp, &(struct rl_completion){ .status = status, .reason = reason },
			 RXE_LIKE_OP_UNSPEC);
}

static bool flush_one_send(struct rl_qp *qp)
{
	struct rl_wqe *wqe = rl_wqe_oldest(&qp->req);
	struct rl_ring *ring = &qp->sq.ring;
	const struct rxe_send_wqe *slot;
	struct rl_completion c = {
		.status = IB_WC_WR_FLUSH_ERR,
		.reason = RXE_LIKE_REASON_FLUSHED,
	};

	if (wqe) {
		wqe->status = c.status;
		wqe->reason = c.reason;
		retire(qp, wqe);
		return true;
	}
	if (!rl_ring_count(ring))
		return false;
	slot = rl_ring_slot(ring, ring->consumer);
	c.wr_id = READ_ONCE(slot->wr.wr_id);
	end_oldest_send(qp, &c, RXE_LIKE_OP_UNSPEC, true);
	return true;
}

static bool flush_one_recv(struct rl_qp *qp)
{
	struct rl_why why;

	if (qp->state != IB_QPS_ERR)
		return false;
	if (!qp->resp.has_recv && (qp->srq || rl_rq_take(&qp->rq, qp->resp.recv, &why) == -ENOBUFS))
		return false;
	rl_fail_recv(qp, IB_WC_WR_FLUSH_ERR, RXE_LIKE_REASON_FLUSHED);
	return true;
}

static bool needs_flush(struct rl_qp *qp)
{
	if (qp->req.fetched || rl_ring_count(&qp->sq.ring))
		return true;
	return qp->state == IB_QPS_ERR &&
	       (qp->resp.has_recv || (!qp->srq && rl_ring_count(&qp->rq.ring)));
}

/* In SQE only the send queue is flushed, and the QP can go on from the same PSN. */
void rl_flush(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;

	while (needs_flush(qp) && rl_burst_continues(burst, qp) &&
	       (flush_one_recv(qp) || flush_one_send(qp)))
		rl_burst_spend(burst, 0);
	req->unacked = req->unsent;
	req->next = req->unsent;
	req->unassigned = req->unsent;
}
