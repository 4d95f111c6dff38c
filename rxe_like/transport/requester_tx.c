// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns WQEs into packets: what each holds, when it may go, and whether it asks for an ACK. */
#include "compat.h"
#include "core/port.h"
#include "mem/fast.h"
#include "mem/window.h"
#include "transport/ah.h"
#include "transport/complete.h"
#include "transport/emit.h"
#include "transport/hold.h"
#include "transport/requester_tx.h"
#include "wire/psn.h"

/* However wide the window is, at least every so many packets ask for an ACK. */
#define ACK_REQ_INTERVAL 64
/* The specification has a request with this bit in its Q_Key send the QP's own Q_Key. */
#define CONTROLLED_QKEY	BIT(31)

/* A read that is repeated from the middle asks only for what is missing. */
static void fill_request_headers(const struct rl_qp *qp, const struct rl_wqe *wqe, u32 index,
				 u32 span, struct rl_packet *pkt)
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
	pkt->srqn = wqe->srqn;
	pkt->flush = wqe->flush;
	pkt->payload_len = type->kind == RXE_LIKE_OP_ATOMIC_WRITE ? sizeof(u64) : 0;
	if (!(type->flags & RL_WR_NEEDS_RESPONSE)) {
		position = (index ? 0 : RL_FIRST) | (index + span == wqe->psns ? RL_LAST : 0);
		pkt->payload_len = position & RL_LAST ? pkt->dma_len : span * rl_qp_mtu(qp);
	}
	pkt->solicited = position & RL_LAST && type->flags & RL_WR_SOLICITS &&
			 wqe->send_flags & IB_SEND_SOLICITED;

	pkt->opcode = type->bth_opcode[position];
	if (type->kind == RXE_LIKE_OP_ATOMIC) {
		const struct rxe_like_operands *operands = rl_wqe_operands(wqe);
		u32 i;

		for (i = 0; i < rxe_like_words(wqe->length); i++)
			pkt->atomic[i] = operands[i];
		pkt->opcode = rl_atomic_opcode(pkt->opcode, wqe->length, operands);
	}
	pkt->opcode |= qp->is.service;
}

/* Fills in the DETH and sets the route. Returns false if @wqe has failed instead. */
static bool address_datagram(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe,
			     struct rl_packet *pkt)
{
	const struct rl_ah *ah = rl_ah_find(&qp->keys, wqe->ud.ah);
	u32 mtu = ib_mtu_enum_to_int(rl_port_mtu(qp->dev));
	struct rl_path path __uninitialized;

	if (unlikely(!ah)) {
		rl_wqe_fail(qp, wqe, IB_WC_LOC_QP_OP_ERR, &RL_WHY(WR_AH, wqe->ud.ah));
		return false;
	}
	if (unlikely(wqe->length > mtu)) {
		rl_wqe_fail(qp, wqe, IB_WC_LOC_LEN_ERR, &RL_WHY(WR_LENGTH, wqe->length, 0, mtu));
		return false;
	}

	pkt->dest_qpn = wqe->ud.qpn;
	pkt->src_qpn = qp->qpn;
	pkt->qkey = wqe->ud.qkey & CONTROLLED_QKEY || qp->is.management ? qp->attr.qkey :
									  wqe->ud.qkey;
	memcpy(&path, &ah->path, sizeof(path));
	path.sport = rdma_get_udp_sport(path.flow_label, qp->qpn, pkt->dest_qpn);
	rl_emit_set_path(burst, qp, &path);
	return true;
}

/*
 * Sends packet number @index of @wqe, with @span packets merged into it: see rl_emit_span().
 * It changes no PSN, so it serves first transmissions, repeats and probes alike.
 */
static enum rl_stop send_packet(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe,
				u32 index, u32 span, bool ack_req)
{
	u32 offset = index << qp->attr.mtu_shift;
	struct rl_cursor payload __uninitialized;
	struct rl_packet pkt __uninitialized;
	enum rl_stop stop;

	fill_request_headers(qp, wqe, index, span, &pkt);
	pkt.ack_req = ack_req;
	if (qp->is.datagram && !address_datagram(burst, qp, wqe, &pkt))
		return RL_STOP_FAILED;

	if (wqe->num_sge)
		rl_cursor_open(&payload, &qp->keys, &qp->paging, wqe->sge, offset, 0);
	else
		rl_cursor_flat(&payload, wqe->data + offset, pkt.payload_len);
	stop = rl_emit(burst, qp, &pkt, &payload);
	if (unlikely(stop == RL_STOP_FAILED))
		rl_wqe_fail(qp, wqe, IB_WC_LOC_PROT_ERR, &payload.why);
	return stop;
}

/* Binds, fast registrations and invalidations send no packet. */
static int execute_local(struct rl_qp *qp, const struct rl_wqe *wqe, struct rl_why *why)
{
	struct rl_binding binding = {
		.addr = wqe->remote_addr,
		.length = wqe->bind.length,
		.key = wqe->rkey,
		.access = wqe->bind.access,
	};
	int err;

	if (wqe->opcode == IB_WR_REG_MR)
		return rl_mr_register_fast(&qp->keys, &binding, why);

	if (wqe->opcode == IB_WR_BIND_MW)
		err = rl_window_bind(&qp->keys, wqe->bind.window, wqe->bind.lkey, &binding, why);
	else
		err = rl_key_invalidate(&qp->keys, wqe->imm, why);
	if (!err)
		rl_count(qp->stats,
			 wqe->opcode == IB_WR_BIND_MW ? RL_CNT_BINDS : RL_CNT_INVALIDATIONS);
	return err;
}

/* Executes @wqe once, however often the requester goes back over it. */
static enum rl_stop run_local(struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_why why;
	int err;

	if (wqe->started)
		return RL_STOP_NONE;
	/* An earlier request may still need the key, if it has to be sent again. */
	if (wqe->opcode == IB_WR_LOCAL_INV && wqe != rl_wqe_oldest(&qp->req))
		return RL_STOP_PEER;

	err = execute_local(qp, wqe, &why);
	if (err == -EBUSY)
		return RL_STOP_BUSY;
	if (err) {
		rl_wqe_fail(qp, wqe, IB_WC_MW_BIND_ERR, &why);
		return RL_STOP_FAILED;
	}
	wqe->started = true;
	return RL_STOP_NONE;
}

/*
 * A bad entry must stop a message before the peer acts on any of it. The list of a read or an
 * atomic is checked only when the response arrives, as on a NIC, so the peer has executed it.
 */
static enum rl_stop check_sges(struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_why why __uninitialized;

	/* Sending the first packet checks the first entry. */
	if (wqe->num_sge <= 1 || rl_sges_check(&qp->keys, wqe->sge, wqe->num_sge, &why))
		return RL_STOP_NONE;
	rl_wqe_fail(qp, wqe, IB_WC_LOC_PROT_ERR, &why);
	return RL_STOP_FAILED;
}

/* Applies the specification's conditions for starting a request. */
static enum rl_stop check_start(struct rl_qp *qp, struct rl_wqe *wqe)
{
	const struct rl_requester *req = &qp->req;

	if (qp->state == IB_QPS_SQD || (wqe->send_flags & IB_SEND_FENCE && req->responses_due))
		return RL_STOP_PEER;
	if (!(wqe->type->flags & RL_WR_NEEDS_RESPONSE))
		return check_sges(qp, wqe);

	if (unlikely(!qp->attr.max_rd_atomic)) {
		rl_wqe_fail(qp, wqe, IB_WC_LOC_QP_OP_ERR, &RL_WHY(WR_NO_READS, wqe->opcode));
		return RL_STOP_FAILED;
	}
	/* The responder can tell old PSNs from new ones only within half of their range. */
	if (req->responses_due >= qp->attr.max_rd_atomic ||
	    rl_psn_sub(req->unsent, req->unacked) + wqe->psns > RL_PSN_HALF)
		return RL_STOP_PEER;
	return RL_STOP_NONE;
}

static void mark_started(struct rl_qp *qp, struct rl_wqe *wqe)
{
	wqe->started = true;
	if (wqe->type->flags & RL_WR_NEEDS_RESPONSE)
		qp->req.responses_due++;
	if (wqe->type->counter)
		rl_count(qp->stats, wqe->type->counter);
}

/* Returns whether a send or write follows @wqe at once, so that its ACK can cover both. */
static bool is_followed(struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_wqe *next = rl_wqe_after(&qp->req, wqe);

	if (!next && rl_fetch(qp, &next))
		return false;
	return !next->status && !(next->type->flags & (RL_WR_NEEDS_RESPONSE | RL_WR_LOCAL)) &&
	       !(next->send_flags & IB_SEND_FENCE);
}

/* A packet asks for an ACK if it may be the last for a while, or if one is overdue. */
static bool asks_for_ack(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe, u32 index)
{
	const struct rl_requester *req = &qp->req;

	if (!qp->is.reliable)
		return false;
	if (wqe->type->flags & RL_WR_NEEDS_RESPONSE || qp->congestion.rate ||
	    req->since_ack_req + 1 >= min(req->window / 2, ACK_REQ_INTERVAL) ||
	    rl_psn_sub(req->next, req->unacked) + 1 >= req->window ||
	    burst->budget <= (int)rl_qp_mtu(qp))
		return true;
	return index + 1 == wqe->psns && (req->next != req->unsent || !is_followed(qp, wqe));
}

/* Sends the packet whose PSN is req->next, and advances that. */
static enum rl_stop send_next_packet(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe)
{
	bool needs_response = wqe->type->flags & RL_WR_NEEDS_RESPONSE;
	struct rl_requester *req = &qp->req;
	u32 index = rl_psn_sub(req->next, wqe->first_psn);
	bool first_time = req->next == req->unsent;
	enum rl_stop stop;
	bool ack_req;
	u32 span;

	if (rl_psn_sub(req->next, req->unacked) >= req->window)
		return RL_STOP_PEER;
	stop = rl_emit_check(burst, qp, qp->is.reliable);
	if (stop)
		return stop;
	span = first_time && !needs_response ? rl_emit_span(burst, qp, wqe->psns - index) : 1;
	ack_req = span > 1 || asks_for_ack(burst, qp, wqe, index);
	stop = send_packet(burst, qp, wqe, index, span, ack_req);
	if (stop)
		return stop;

	if (!wqe->started)
		mark_started(qp, wqe);
	req->since_ack_req = ack_req ? 0 : req->since_ack_req + 1;
	req->next = rl_psn_add(req->next, needs_response ? wqe->psns - index : span);
	if (first_time)
		req->unsent = req->next;
	if (!qp->is.reliable)
		req->unacked = req->next;
	return RL_STOP_NONE;
}

/* Returns RL_STOP_NONE once all of @wqe has been sent. */
static enum rl_stop send_wqe(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe)
{
	enum rl_stop stop;

	if (unlikely(wqe->status))
		return RL_STOP_FAILED;
	stop = wqe->started ? RL_STOP_NONE : check_start(qp, wqe);
	if (unlikely(wqe->hold) && !stop)
		stop = rl_hold_compare(burst, qp, wqe);
	if (!stop && wqe->type->flags & RL_WR_LOCAL) {
		rl_burst_spend(burst, 0);
		return rl_burst_spent(burst) ? RL_STOP_BUDGET : run_local(qp, wqe);
	}
	while (!stop && rl_psn_sub(qp->req.next, wqe->first_psn) < wqe->psns)
		stop = send_next_packet(burst, qp, wqe);
	return stop;
}

static enum rl_stop send_wqes(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;

	while (rl_qp_sends(qp)) {
		enum rl_stop stop = req->sending ? RL_STOP_NONE : rl_fetch(qp, &req->sending);
		struct rl_wqe *wqe = req->sending;

		stop = stop ?: send_wqe(burst, qp, wqe);
		/* QP 1 can stay in RTS after a failed request, and then goes on with the next. */
		if (unlikely(stop == RL_STOP_FAILED) && qp->is.management)
			rl_burst_spend(burst, 0);
		else if (stop)
			return stop;
		req->sending = rl_wqe_after(req, wqe);
		/* Unreliable and local requests need no ACK to complete. */
		if (!qp->is.reliable || wqe->type->flags & RL_WR_LOCAL)
			rl_complete_sends(qp);
	}
	return RL_STOP_NONE;
}

/*
 * Repeats the oldest packet, which draws an ACK that says how far the peer has come. If
 * the probe cannot be sent now, the next one or the ACK timeout takes its place.
 */
static void send_probe(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;
	struct rl_wqe *wqe = rl_wqe_oldest(req);

	req->retry.probe_due = false;
	if (rl_requester_busy(req) && req->unacked != req->unsent)
		send_packet(burst, qp, wqe, rl_psn_sub(req->unacked, wqe->first_psn), 1, true);
}

/* Returns whether earlier packets left AckReq to a request that is not going to be sent. */
static bool lacks_ack_req(struct rl_qp *qp)
{
	const struct rl_requester *req = &qp->req;

	return qp->is.reliable && rl_qp_sends(qp) && req->since_ack_req && req->sending &&
	       (req->sending->status || (qp->state == IB_QPS_SQD && !req->sending->started));
}

/**
 * rl_requester_send() - send what the send queue holds, and what has to be repeated
 * @burst: the burst
 * @qp: the QP
 *
 * Context: RCU and the QP's lock.
 * Return: why the requester stopped.
 */
enum rl_stop rl_requester_send(struct rl_burst *burst, struct rl_qp *qp)
{
	enum rl_stop stop;

	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->req.retry.probe_due))
		send_probe(burst, qp);
	stop = send_wqes(burst, qp);
	if (unlikely(lacks_ack_req(qp))) {
		rl_requester_rewind(&qp->req);
		stop = send_wqes(burst, qp);
	}
	rl_complete_sends(qp);
	return stop;
}
