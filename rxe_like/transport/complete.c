// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Ends work requests. Every completion of the device passes through push_completion(). */
#include "core/trace.h"
#include "transport/complete.h"
#include "transport/inject.h"
#include "wire/psn.h"

static void count_error_completion(struct rl_qp *qp, const struct rl_completion *c)
{
	rl_count(qp->stats, c->is_send ? RL_CNT_REQ_CQE_ERROR : RL_CNT_RESP_CQE_ERROR);
	if (c->status == IB_WC_WR_FLUSH_ERR)
		rl_count(qp->stats, c->is_send ? RL_CNT_REQ_CQE_FLUSH : RL_CNT_RESP_CQE_FLUSH);
}

/* A QP whose CQ has overrun or failed goes to the error state, as the specification says. */
static void push_completion(struct rl_qp *qp, struct rl_cq *cq, struct rl_completion *c,
			    const struct rl_wqe *wqe)
{
	struct rl_fault hold __uninitialized;
	struct rl_why why __uninitialized;
	bool held, cq_works;

	lockdep_assert_held(&qp->lock);

	c->ibqp = qp->ibqp;
	c->qpn = qp->qpn;
	trace_rxe_like_completion(&qp->dev->ibdev, qp->qpn, c->wr_id, c->is_send, c->status,
				  c->reason);
	if (unlikely(c->status))
		count_error_completion(qp, c);
	held = rl_faults_set(qp->dev) && rl_rule_holds(qp, c, wqe, &hold);
	cq_works = rl_cq_push(cq, c, held ? &hold : NULL, &qp->cq_calls, &why);
	if (unlikely(why.reason))
		rl_qp_explain(qp, &why, false);
	if (unlikely(!cq_works) && qp->state != IB_QPS_ERR) {
		rl_qp_set_state(qp, IB_QPS_ERR);
		rl_qp_raise(qp, IB_EVENT_QP_FATAL);
	}
}

/* The slot is freed first, so that a consumer who sees the completion can post again. */
static void end_oldest_send(struct rl_qp *qp, struct rl_completion *c, const struct rl_wqe *wqe,
			    bool signal)
{
	struct rl_sq *sq = &qp->sq;

	c->is_send = true;
	c->wqe_offset = rl_ring_offset(&sq->ring, sq->ring.consumer);
	c->sends_done = ++sq->done;
	rl_ring_consume(&sq->ring, 1);
	if (signal)
		push_completion(qp, qp->send_cq, c, wqe);
}

static void retire_wqe(struct rl_qp *qp, struct rl_wqe *wqe)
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
	if (wqe->started && wqe->type->flags & RL_WR_NEEDS_RESPONSE)
		req->responses_due--;
	list_del(&wqe->link);
	req->fetched--;
	end_oldest_send(qp, &c, wqe,
			wqe->status || wqe->send_flags & IB_SEND_SIGNALED || qp->sq.signal_all);
	if (req->spare)
		kfree(wqe);
	else
		req->spare = wqe;
}

static void stop_send_queue(struct rl_qp *qp, enum ib_wc_status status)
{
	/* A rule can inject this status, and ib_mad would never bring QP 1 back from it. */
	if (!qp->is.management || status != IB_WC_WR_FLUSH_ERR)
		rl_qp_set_state(qp, qp->is.after_send_error);
}

/* Completes, in order, the oldest requests that have been acknowledged or have failed. */
void rl_complete_sends(struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;
	struct rl_wqe *wqe;

	lockdep_assert_held(&qp->lock);

	while (rl_qp_sends(qp) && (wqe = rl_wqe_oldest(req))) {
		if (likely(!wqe->status)) {
			if (!wqe->started || rl_psn_sub(req->unacked, wqe->first_psn) < wqe->psns)
				break;
			wqe->status = wqe->late_status;
		}
		/* The state changes first, since a consumer who sees the error may query it. */
		if (unlikely(wqe->status))
			stop_send_queue(qp, wqe->status);
		retire_wqe(qp, wqe);
	}

	if (unlikely(req->announce_drained) && qp->state == IB_QPS_SQD && !rl_requester_busy(req)) {
		req->announce_drained = false;
		rl_qp_raise(qp, IB_EVENT_SQ_DRAINED);
	}
}

/* Marks @wqe as failed. Nothing after it is sent, and it completes after those before it. */
void rl_wqe_fail(struct rl_qp *qp, struct rl_wqe *wqe, enum ib_wc_status status,
		 const struct rl_why *why)
{
	wqe->status = status;
	wqe->reason = why->reason;
	rl_qp_explain(qp, why, false);
}

/* Fails the oldest request, which therefore completes at once. */
void rl_fail_oldest(struct rl_qp *qp, enum ib_wc_status status, const struct rl_why *why)
{
	rl_wqe_fail(qp, rl_wqe_oldest(&qp->req), status, why);
	rl_complete_sends(qp);
}

/* Flushes the oldest request of the send queue, whether it has been fetched or not. */
static void flush_oldest_send(struct rl_qp *qp)
{
	struct rl_wqe *wqe = rl_wqe_oldest(&qp->req);
	struct rl_ring *ring = &qp->sq.ring;
	const struct rxe_send_wqe *slot = rl_ring_slot(ring, ring->consumer);
	struct rl_completion c = {
		.status = IB_WC_WR_FLUSH_ERR,
		.reason = RXE_LIKE_REASON_FLUSHED,
	};

	if (wqe) {
		wqe->status = c.status;
		wqe->reason = c.reason;
		retire_wqe(qp, wqe);
	} else {
		c.wr_id = READ_ONCE(slot->wr.wr_id);
		end_oldest_send(qp, &c, NULL, true);
	}
}

/* Completes the receive that the responder holds. */
void rl_complete_recv(struct rl_qp *qp, struct rl_completion *c)
{
	struct rl_responder *resp = &qp->resp;
	struct rl_cq *cq = resp->receiver->cq;

	c->wr_id = resp->recv->wr_id;
	c->wqe_offset = resp->recv->wqe_offset;
	c->srqn = resp->receiver->srqn;
	resp->receiver = NULL;
	push_completion(qp, cq, c, NULL);
}

/* Completes the receive that the responder holds with an error. */
void rl_fail_recv(struct rl_qp *qp, enum ib_wc_status status, enum rxe_like_reason reason)
{
	rl_complete_recv(qp, &(struct rl_completion){ .status = status, .reason = reason });
}

static bool has_recv_to_flush(struct rl_qp *qp)
{
	return qp->state == IB_QPS_ERR && (qp->resp.receiver || rl_ring_count(&qp->rq.ring));
}

static bool has_send_to_flush(struct rl_qp *qp)
{
	return qp->req.fetched || rl_ring_count(&qp->sq.ring);
}

static void flush_oldest_recv(struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;
	struct rl_why why;

	if (!resp->receiver) {
		/* A program can take a receive back by moving the ring's index. */
		if (rl_rq_take(&qp->rq, resp->recv, 0, &why) == -ENOBUFS)
			return;
		resp->receiver = &qp->receiver;
	}
	rl_fail_recv(qp, IB_WC_WR_FLUSH_ERR, RXE_LIKE_REASON_FLUSHED);
}

/*
 * The specification has a QP in ERR complete all of its requests with a flush error, and one in
 * SQE those of its send queue. This flushes as many as the budget allows. After SQE, sending
 * resumes with the next unused PSN.
 */
enum rl_stop rl_flush(struct rl_burst *burst, struct rl_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	rl_requester_set_psn(&qp->req, qp->req.unsent);
	for (;;) {
		bool recv = has_recv_to_flush(qp);

		if (!recv && !has_send_to_flush(qp))
			return RL_STOP_NONE;
		if (rl_burst_spent(burst))
			return RL_STOP_BUDGET;
		if (recv)
			flush_oldest_recv(qp);
		else
			flush_oldest_send(qp);
		rl_burst_spend(burst, 0);
	}
}
