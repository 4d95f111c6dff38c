// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/complete.h"
#include "transport/emit.h"
#include "transport/reply.h"
#include "wire/psn.h"

/* The specification's error classes: who hears of a refused request, and how. */
static const struct refusal {
	u8 nak;
	u8 status;	/* of the receive, if one is in use */
	u8 event;	/* otherwise */
	u8 counter;	/* 0 for none */
} bad_request = {
	RL_NAK_INVALID, IB_WC_REM_INV_REQ_ERR, IB_EVENT_QP_REQ_ERR,
}, bad_use = {
	RL_NAK_INVALID, IB_WC_LOC_ACCESS_ERR, IB_EVENT_QP_ACCESS_ERR,
}, bad_key = {
	RL_NAK_ACCESS, IB_WC_LOC_ACCESS_ERR, IB_EVENT_QP_ACCESS_ERR, RL_CNT_RESP_REMOTE_ACCESS,
}, too_long = {
	RL_NAK_INVALID, IB_WC_LOC_LEN_ERR, IB_EVENT_QP_REQ_ERR, RL_CNT_RESP_LOCAL_LENGTH,
}, bad_receive = {
	RL_NAK_OPERATION, IB_WC_LOC_QP_OP_ERR, IB_EVENT_QP_FATAL,
}, bad_receive_key = {
	RL_NAK_OPERATION, IB_WC_LOC_PROT_ERR, IB_EVENT_QP_FATAL,
};

/* What is not listed is about a key. */
static const struct refusal *const refusals[RXE_LIKE_REASON_END] = {
	[RXE_LIKE_REASON_OPCODE_SEQUENCE]	= &bad_request,
	[RXE_LIKE_REASON_MTU_MISMATCH]		= &bad_request,
	[RXE_LIKE_REASON_WRITE_LENGTH]		= &bad_request,
	[RXE_LIKE_REASON_UNSUPPORTED_REQUEST]	= &bad_request,
	[RXE_LIKE_REASON_QP_ACCESS]		= &bad_use,
	[RXE_LIKE_REASON_TOO_MANY_READS]	= &bad_use,
	[RXE_LIKE_REASON_MISALIGNED]		= &bad_use,
	[RXE_LIKE_REASON_RECEIVE_TOO_SMALL]	= &too_long,
	[RXE_LIKE_REASON_WR_SGE_COUNT]		= &bad_receive,
	[RXE_LIKE_REASON_INJECTED]		= &bad_receive,
};

static void fail_responder(struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;

	rl_qp_set_state(qp, IB_QPS_ERR);
	if (resp->has_recv && resp->doom.status)
		rl_fail_recv(qp, resp->doom.status, resp->doom.reason);
	else
		rl_qp_raise(qp, resp->doom.event);
}

/*
 * Refuses the request at @psn. @by_receive says that the fault lies in the
 * receive, not in the request. RC fails, once the peer has its NAK. UC and UD
 * drop the message, and fail only for their own faults.
 */
void rl_reject(struct rl_qp *qp, u32 psn, const struct rl_why *why, bool by_receive)
{
	const struct refusal *refusal = refusals[why->reason] ?:
					by_receive ? &bad_receive_key : &bad_key;
	bool injected = why->reason == RXE_LIKE_REASON_INJECTED;
	struct rl_responder *resp = &qp->resp;
	struct rl_doom doom = {
		.reason = why->reason,
		.status = injected ? why->value[2] : refusal->status,
		.event = refusal->event,
	};

	if (!injected)
		rl_qp_explain(qp, why, !by_receive);
	if (refusal->counter)
		rl_count(qp->stats, refusal->counter);
	resp->kind = 0;

	if (qp->type == IB_QPT_RC) {
		resp->doom = doom;
		rl_owe_ack(resp, psn, refusal->nak);
	} else if (refusal == &too_long) {
		rl_fail_recv(qp, doom.status, doom.reason);
	} else if (by_receive) {
		resp->doom = doom;
		fail_responder(qp);
	}
}

static const u8 response_opcodes[] = {
	[0]		= RL_RESPONSE_MIDDLE,
	[RL_FIRST]	= RL_RESPONSE_FIRST,
	[RL_LAST]	= RL_RESPONSE_LAST,
	[RL_ONLY]	= RL_RESPONSE_ONLY,
};

static void abandon_answers(struct rl_qp *qp, struct rl_answer *answer, u32 psn,
			    const struct rl_why *why)
{
	/* The first response may well have arrived, so a repeat is no reason to fail. */
	if (answer->given) {
		answer->unsent = 0;
		rl_qp_explain(qp, why, true);
		rl_qp_kick(qp);
		return;
	}
	qp->resp.answering = qp->resp.accepted;
	rl_reject(qp, psn, why, false);
	/* A receive in use belongs to a later message, and is only flushed. */
	qp->resp.doom.status = IB_WC_SUCCESS;
}

/* A flush or an atomic write is answered like an empty read. */
static int send_answer_packet(struct rl_burst *burst, struct rl_qp *qp, struct rl_answer *answer)
{
	struct rxe_sge source = { answer->va, answer->length, answer->rkey };
	u32 index = rl_psn_count(answer->length, qp->attr.mtu_shift) - answer->unsent;
	u32 span = answer->given ? 1 : rl_emit_span(burst, qp, answer->unsent);
	u32 position = (index ? 0 : RL_FIRST) | (answer->unsent == span ? RL_LAST : 0);
	u32 offset = index << qp->attr.mtu_shift;
	struct rl_cursor payload __uninitialized;
	struct rl_packet pkt __uninitialized;
	int err;

	pkt.opcode = answer->kind == RXE_LIKE_OP_ATOMIC ? RL_ATOMIC_ACK :
							  response_opcodes[position];
	pkt.merged = span - 1;
	pkt.solicited = false;
	pkt.ack_req = false;
	pkt.psn = rl_psn_add(answer->psn, index);
	pkt.payload_len = min(answer->length - offset, span * rl_qp_mtu(qp));
	pkt.syndrome = RL_ACK_NO_CREDITS;
	pkt.msn = answer->msn;
	pkt.original = answer->original;

	/* The key is looked up for each packet: it may be revoked half way. */
	rl_cursor_open(&payload, &qp->keys, &qp->paging, &source, offset, IB_ACCESS_REMOTE_READ);
	err = rl_emit(burst, qp, &pkt, &payload);
	if (likely(!err))
		answer->unsent -= span;
	else if (err == -EACCES)
		abandon_answers(qp, answer, pkt.psn, &payload.why);
	return err;
}

/* Returns false if some have to wait. */
static bool send_answers(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;

	for (; resp->answering != resp->accepted; resp->answering++) {
		struct rl_answer *answer = rl_answer_at(resp, resp->answering);

		while (answer->unsent) {
			int err = rl_emit_allowed(burst, qp) ?
				  send_answer_packet(burst, qp, answer) : -EAGAIN;

			/* A refusal ends all answers, and its NAK is next. */
			if (err)
				return err == -EACCES && !answer->given;
		}
		answer->given = true;
	}
	return true;
}

static void send_ack(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;
	struct rl_packet pkt __uninitialized;

	pkt.opcode = RL_ACK;
	pkt.merged = 0;
	pkt.solicited = false;
	pkt.ack_req = false;
	pkt.psn = resp->ack_psn;
	pkt.payload_len = 0;
	pkt.syndrome = resp->ack_syndrome;
	pkt.msn = resp->msn;
	if (rl_emit(burst, qp, &pkt, NULL))
		return;
	resp->ack_due = false;
	if (unlikely(resp->doom.reason))
		fail_responder(qp);
}

void rl_reply(struct rl_burst *burst, struct rl_qp *qp)
{
	if (qp->state != IB_QPS_ERR && send_answers(burst, qp) && qp->resp.ack_due)
		send_ack(burst, qp);
}
