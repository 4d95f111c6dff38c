// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/complete.h"
#include "transport/datagram.h"
#include "transport/emit.h"
#include "transport/fetch.h"
#include "transport/requester.h"
#include "transport/retry.h"
#include "wire/psn.h"

#define MAX_UNASKED 64

static const enum rl_counter issue_counters[] = {
	[RXE_LIKE_OP_SEND]	= RL_CNT_OUT_SENDS,
	[RXE_LIKE_OP_WRITE]	= RL_CNT_OUT_WRITES,
	[RXE_LIKE_OP_READ]	= RL_CNT_OUT_READS,
};

void rl_request_start(struct rl_qp *qp, u32 psn)
{
	struct rl_requester *req = &qp->req;

	req->unacked = psn;
	req->next = psn;
	req->unsent = psn;
	req->unassigned = psn;
	req->window = RL_MAX_WINDOW;
}

/* Go back N: the next packet is the oldest that is not acknowledged. */
void rl_request_rewind(struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;

	req->sending = rl_wqe_oldest(req);
	req->next = req->unacked;
	req->unasked = 0;
}

/* A read that is sent again asks only for what is missing. */
static void describe(const struct rl_qp *qp, const struct rl_wqe *wqe, u32 index, u32 span,
		     struct rl_packet *pkt)
{
	const struct rl_wr_type *type = wqe->type;
	u32 offset = index << qp->attr.mtu_shift;
	unsigned int position = RL_ONLY;

	pkt->psn = rl_psn_add(wqe->first_psn, index);
	pkt->merged = span - 1;
	pkt->va = wqe->remote_addr + offset;
	pkt->rkey = wqe->rkey;
	pkt->dma_len = wqe->length - offset;
	pkt->imm = wqe->imm;
	pkt->flush = wqe->flush;
	pkt->payload_len = type->kind == RXE_LIKE_OP_ATOMIC_WRITE ? sizeof(u64) : 0;
	if (!(type->flags & RL_WR_ANSWERED)) {
		position = (index ? 0 : RL_FIRST) | (index + span == wqe->psns ? RL_LAST : 0);
		pkt->payload_len = position & RL_LAST ? pkt->dma_len : span * rl_qp_mtu(qp);
	}
	pkt->solicited = position & RL_LAST && type->flags & RL_WR_SOLICITS &&
			 wqe->send_flags & IB_SEND_SOLICITED;

	pkt->opcode = type->bth_opcode[position] | rl_qp_transport(qp);
	if (type->kind == RXE_LIKE_OP_ATOMIC) {
		pkt->atomic = wqe->atomic;
		pkt->opcode = rl_atomic_opcode(pkt->opcode, &wqe->atomic);
	}
}

/* Returns false if the packet has to wait, or @wqe has failed. */
static bool send_packet(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe, u32 index,
			u32 span, bool ack_req)
{
	u32 offset = index << qp->attr.mtu_shift;
	struct rl_cursor payload __uninitialized;
	struct rl_packet pkt __uninitialized;
	int err;

	describe(qp, wqe, index, span, &pkt);
	pkt.ack_req = ack_req;
	if (rl_qp_is_datagram(qp) && !rl_datagram_address(burst, qp, wqe, &pkt))
		return false;

	if (wqe->num_sge)
		rl_cursor_open(&payload, &qp->keys, &qp->paging, wqe->sge, offset, 0);
	else
		rl_cursor_flat(&payload, wqe->data + offset, pkt.payload_len);
	err = rl_emit(burst, qp, &pkt, &payload);
	if (unlikely(err == -EACCES))
		rl_wqe_fail(qp, wqe, IB_WC_LOC_PROT_ERR, &payload.why);
	return !err;
}

/* A bad entry must stop a request before the peer acts on any of it. */
static bool check_sges(struct rl_qp *qp, struct rl_wqe *wqe)
{
	bool scatters = wqe->type->flags & RL_WR_SCATTERS;
	struct rl_why why;

	if ((wqe->num_sge <= 1 && !scatters) ||
	    rl_sges_check(&qp->keys, wqe->sge, wqe->num_sge, scatters ? IB_ACCESS_LOCAL_WRITE : 0,
			  &why))
		return true;
	rl_wqe_fail(qp, wqe, IB_WC_LOC_PROT_ERR, &why);
	return false;
}

static bool may_start(struct rl_qp *qp, struct rl_wqe *wqe)
{
	const struct rl_requester *req = &qp->req;

	if (qp->state == IB_QPS_SQD || (wqe->send_flags & IB_SEND_FENCE && req->answers_due))
		return false;
	if (wqe->type->flags & RL_WR_ANSWERED && unlikely(!qp->attr.max_rd_atomic)) {
		rl_wqe_fail(qp, wqe, IB_WC_LOC_QP_OP_ERR, &RL_WHY(WR_NO_READS, wqe->opcode));
		return false;
	}
	/* The responder can tell old PSNs from new ones within half their range only. */
	if (wqe->type->flags & RL_WR_ANSWERED &&
	    (req->answers_due >= qp->attr.max_rd_atomic ||
	     rl_psn_sub(req->unsent, req->unacked) + wqe->psns > RL_PSN_HALF))
		return false;
	return check_sges(qp, wqe);
}

static void mark_started(struct rl_qp *qp, struct rl_wqe *wqe)
{
	const struct rl_wr_type *type = wqe->type;

	wqe->started = true;
	if (type->flags & RL_WR_ANSWERED)
		qp->req.answers_due++;
	if (type->kind < ARRAY_SIZE(issue_counters))
		rl_count(qp->stats, issue_counters[type->kind]);
	else if (wqe->opcode == IB_WR_MASKED_ATOMIC_CMP_AND_SWP)
		rl_count(qp->stats, RL_CNT_TX_MASKED_CMP_SWP);
	else if (wqe->opcode == IB_WR_MASKED_ATOMIC_FETCH_AND_ADD)
		rl_count(qp->stats, RL_CNT_TX_MASKED_FETCH_ADD);
}

/* Will a send or write follow @wqe at once, so that its ACK can cover both? */
static bool is_followed(struct rl_qp *qp, struct rl_wqe *wqe)
{
	const struct rl_wqe *next = rl_wqe_after(&qp->req, wqe) ?: rl_fetch(qp);

	return next && !next->status && next->type->kind <= RXE_LIKE_OP_WRITE &&
	       !(next->send_flags & IB_SEND_FENCE);
}

static bool asks_for_ack(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe, u32 index)
{
	const struct rl_requester *req = &qp->req;

	if (qp->type != IB_QPT_RC)
		return false;
	if (wqe->type->flags & RL_WR_ANSWERED || qp->congestion.rate ||
	    req->unasked + 1 >= min(req->window / 2, MAX_UNASKED) ||
	    rl_psn_sub(req->next, req->unacked) + 1 >= req->window ||
	    burst->budget <= (int)rl_qp_mtu(qp))
		return true;
	return index + 1 == wqe->psns && (req->next != req->unsent || !is_followed(qp, wqe));
}

/* Sends the packet at req->next. Returns false if the requester has to stop. */
static bool send_next(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_requester *req = &qp->req;
	u32 index = rl_psn_sub(req->next, wqe->first_psn);
	bool answered = wqe->type->flags & RL_WR_ANSWERED;
	bool fresh = req->next == req->unsent;
	bool ack_req;
	u32 span;

	if (rl_psn_sub(req->next, req->unacked) >= req->window || !rl_emit_allowed(burst, qp))
		return false;
	span = fresh && !answered ? rl_emit_span(burst, qp, wqe->psns - index) : 1;
	ack_req = span > 1 || asks_for_ack(burst, qp, wqe, index);
	if (!send_packet(burst, qp, wqe, index, span, ack_req))
		return false;

	if (!wqe->started)
		mark_started(qp, wqe);
	req->unasked = ack_req ? 0 : req->unasked + 1;
	req->next = rl_psn_add(req->next, answered ? wqe->psns - index : span);
	if (fresh)
		req->unsent = req->next;
	if (qp->type != IB_QPT_RC)
		req->unacked = req->next;
	return true;
}

/* Returns true once all of @wqe is out. */
static bool send_wqe(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe)
{
	if (wqe->status || (!wqe->started && !may_start(qp, wqe)))
		return false;
	if (!wqe->psns) {
		rl_burst_spend(burst, 0);
		return rl_burst_continues(burst, qp) && rl_run_local(qp, wqe);
	}
	while (rl_psn_sub(qp->req.next, wqe->first_psn) < wqe->psns)
		if (!send_next(burst, qp, wqe))
			return false;
	return true;
}

/* Repeats the oldest packet. Lost or not, it draws an ACK that says how far the peer is. */
static void send_probe(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;
	struct rl_wqe *wqe = rl_wqe_oldest(req);

	req->retry.probe_due = false;
	if (rl_req_busy(req) && req->unacked != req->unsent)
		send_packet(burst, qp, wqe, rl_psn_sub(req->unacked, wqe->first_psn), 1, true);
}

/* The packet that was to ask for the ACK is not going to be sent. */
static bool is_stranded(struct rl_qp *qp)
{
	const struct rl_requester *req = &qp->req;

	return qp->type == IB_QPT_RC && rl_qp_sends(qp) && req->unasked && req->sending &&
	       (req->sending->status || (qp->state == IB_QPS_SQD && !req->sending->started));
}

static void send_all(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;

	while (rl_qp_sends(qp)) {
		struct rl_wqe *wqe = req->sending ?: rl_fetch(qp);

		req->sending = wqe;
		if (!wqe || !send_wqe(burst, qp, wqe))
			break;
		req->sending = rl_wqe_after(req, wqe);
		/* Unreliable and local requests are complete as soon as they are out. */
		if (qp->type != IB_QPT_RC || !wqe->psns)
			rl_complete_sends(qp);
	}
}

void rl_request(struct rl_burst *burst, struct rl_qp *qp)
{
	if (unlikely(qp->req.retry.probe_due))
		send_probe(burst, qp);
	send_all(burst, qp);
	if (unlikely(is_stranded(qp))) {
		rl_request_rewind(qp);
		send_all(burst, qp);
	}
	rl_complete_sends(qp);
}
