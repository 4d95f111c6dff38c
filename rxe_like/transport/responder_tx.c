// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Sends what the responder owes its peer. The specification requires PSN order, so the
 * responses to reads and atomics go first, and the ACK or NAK follows them.
 */
#include "compat.h"
#include "transport/emit.h"
#include "transport/refuse.h"
#include "transport/reorder.h"
#include "transport/responder_tx.h"
#include "transport/xrc.h"
#include "wire/psn.h"

static const u8 response_opcodes[] = {
	[0]		= RL_RESPONSE_MIDDLE,
	[RL_FIRST]	= RL_RESPONSE_FIRST,
	[RL_LAST]	= RL_RESPONSE_LAST,
	[RL_ONLY]	= RL_RESPONSE_ONLY,
};

/* The memory behind a read has become unreadable since the request was accepted. */
static void abandon_response(struct rl_qp *qp, struct rl_resource *resource, u32 psn,
			     const struct rl_why *why)
{
	resource->unsent = 0;
	/* The first response may well have arrived, so failing to repeat it is no error. */
	if (resource->responded) {
		rl_qp_explain(qp, why, true);
		return;
	}
	qp->resp.responding = qp->resp.accepted;
	rl_refuse_request(qp, psn, why);
	/* A receive in use belongs to a later message, so it is only flushed. */
	qp->resp.error.status = IB_WC_SUCCESS;
}

/* A flush or an atomic write gets the same response as an empty read. */
static enum rl_stop send_response_packet(struct rl_burst *burst, struct rl_qp *qp,
					 struct rl_resource *resource)
{
	struct rxe_sge source = { resource->va, resource->length, resource->rkey };
	u32 index = rl_psn_count(resource->length, qp->attr.mtu_shift) - resource->unsent;
	struct rl_early_read *early = qp->resp.reorder ? rl_reorder_find(qp, resource) : NULL;
	u32 span = resource->responded || early ? 1 : rl_emit_span(burst, qp, resource->unsent);
	u32 position = (index ? 0 : RL_FIRST) | (resource->unsent == span ? RL_LAST : 0);
	u32 offset = index << qp->attr.mtu_shift;
	struct rl_cursor payload __uninitialized;
	struct rl_packet pkt __uninitialized;
	enum rl_stop stop;

	pkt.opcode = response_opcodes[position];
	if (resource->kind == RXE_LIKE_OP_ATOMIC) {
		pkt.opcode = rl_atomic_ack_opcode(resource->width);
		memcpy(pkt.original, resource->original, sizeof(pkt.original));
	}
	pkt.opcode |= qp->is.service;
	pkt.merged = span - 1;
	pkt.solicited = false;
	pkt.ack_req = false;
	pkt.psn = rl_psn_add(resource->psn, index);
	pkt.payload_len = min(resource->length - offset, span * rl_qp_mtu(qp));
	pkt.syndrome = RL_ACK_NO_CREDITS;
	pkt.msn = resource->msn;

	/* The key is looked up for each packet, because it may be revoked half way. */
	rl_cursor_open(&payload, &qp->keys, &qp->paging, &source, offset, IB_ACCESS_REMOTE_READ);
	payload.line = &qp->resp.line;
	if (!index)
		payload.line->next = NULL;
	if (qp->is.xrc && pkt.payload_len && !rl_xrc_select(qp, resource->srqn, &payload.why))
		stop = RL_STOP_FAILED;
	else if (unlikely(early) &&
		 rl_reorder_payload(qp, early, &payload, offset, pkt.payload_len))
		stop = payload.err == -EACCES ? RL_STOP_FAILED : rl_stop_for(payload.err);
	else
		stop = rl_emit(burst, qp, &pkt, &payload);
	if (likely(!stop))
		resource->unsent -= span;
	else if (stop == RL_STOP_FAILED)
		abandon_response(qp, resource, pkt.psn, &payload.why);
	return stop;
}

static enum rl_stop send_responses(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;

	while (rl_responses_unsent(resp)) {
		struct rl_resource *resource = rl_resource_at(resp, resp->responding);
		enum rl_stop stop;

		if (!resource->unsent) {
			resource->responded = true;
			resp->responding++;
			continue;
		}
		stop = rl_emit_check(burst, qp, false) ?: send_response_packet(burst, qp, resource);
		if (stop && stop != RL_STOP_FAILED)
			return stop;
	}
	return RL_STOP_NONE;
}

static enum rl_stop send_ack(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;
	struct rl_packet pkt __uninitialized;
	enum rl_stop stop;

	pkt.opcode = qp->is.service | RL_ACK;
	pkt.merged = 0;
	pkt.solicited = false;
	pkt.ack_req = false;
	pkt.psn = resp->ack_psn;
	pkt.payload_len = 0;
	pkt.syndrome = resp->ack_syndrome;
	pkt.msn = resp->msn;
	stop = rl_emit(burst, qp, &pkt, NULL);
	if (unlikely(stop))
		return stop;
	resp->ack_due = false;
	if (unlikely(resp->error.reason))
		rl_responder_fail(qp);
	return RL_STOP_NONE;
}

/* A CNP that cannot be sent now is skipped. If the congestion lasts, more marks will come. */
static noinline void send_cnp(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_packet cnp = { .opcode = RL_CNP };

	qp->congestion.cnp_due = false;
	if (!rl_emit(burst, qp, &cnp, NULL))
		rl_count(qp->stats, RL_CNT_CNP_SENT);
}

/**
 * rl_responder_send() - send the CNP, the responses and the ACK that are due
 * @burst: the burst
 * @qp: the QP
 *
 * Context: RCU and the QP's lock.
 * Return: why the responder stopped.
 */
enum rl_stop rl_responder_send(struct rl_burst *burst, struct rl_qp *qp)
{
	enum rl_stop stop;

	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->congestion.cnp_due))
		send_cnp(burst, qp);
	if (unlikely(qp->state == IB_QPS_ERR))
		return RL_STOP_NONE;
	if (unlikely(qp->resp.paused_until) && rl_reorder_pauses(qp))
		return RL_STOP_PAUSED;
	stop = send_responses(burst, qp);
	return !stop && qp->resp.ack_due ? send_ack(burst, qp) : stop;
}
