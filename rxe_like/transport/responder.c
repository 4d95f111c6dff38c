// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/execute.h"
#include "transport/reply.h"
#include "transport/responder.h"
#include "wire/psn.h"

static bool fits_message(const struct rl_qp *qp, const struct rl_packet *pkt, struct rl_why *why)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	u32 full = rl_packet_span(pkt) * rl_qp_mtu(qp);

	if (qp->resp.kind != (op->flags & RL_FIRST ? 0 : op->kind))
		return rl_refuse(why, OPCODE_SEQUENCE, pkt->opcode, !!qp->resp.kind);
	if (pkt->payload_len > full || (pkt->payload_len < full && !(op->flags & RL_LAST)))
		return rl_refuse(why, MTU_MISMATCH, pkt->payload_len, rl_qp_mtu(qp));
	return true;
}

static u32 psns_taken(const struct rl_qp *qp, const struct rl_packet *pkt)
{
	if (rl_packet_op(pkt)->kind == RXE_LIKE_OP_READ)
		return rl_psn_count(pkt->dma_len, qp->attr.mtu_shift);
	return rl_packet_span(pkt);
}

static void accept(struct rl_qp *qp, const struct rl_packet *pkt)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	struct rl_responder *resp = &qp->resp;
	u32 psns = psns_taken(qp, pkt);

	resp->psn = rl_psn_add(pkt->psn, psns);
	resp->executed = min(resp->executed + psns, RL_PSN_HALF);
	resp->kind = op->flags & RL_LAST ? 0 : op->kind;
	if (op->flags & RL_LAST)
		resp->msn = rl_psn_add(resp->msn, 1);
	if (qp->type != IB_QPT_RC)
		return;

	/* An answer acknowledges what went before, and a NAK not yet sent is out of date. */
	if (op->kind > RXE_LIKE_OP_WRITE)
		resp->ack_due = false;
	else if (pkt->ack_req || resp->ack_due)
		rl_owe_ack(resp, rl_psn_add(pkt->psn, pkt->merged), RL_ACK_NO_CREDITS);
	resp->silent = false;
	resp->not_ready = false;
}

static void not_ready(struct rl_qp *qp, const struct rl_packet *pkt)
{
	struct rl_responder *resp = &qp->resp;

	if (qp->type != IB_QPT_RC) {
		resp->kind = 0;
		return;
	}
	rl_owe_ack(resp, pkt->psn, RL_AETH_RNR | qp->attr.min_rnr_timer);
	resp->silent = true;
	resp->not_ready = true;
}

static int execute(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_why why;
	int err;

	if (unlikely(!fits_message(qp, rx->pkt, &why))) {
		rl_reject(qp, rx->pkt->psn, &why, false);
		return 0;
	}
	err = rl_execute(burst, qp, rx);
	if (likely(!err))
		accept(qp, rx->pkt);
	else if (err == -ENOBUFS)
		not_ready(qp, rx->pkt);
	return rl_is_retry(err) ? err : 0;
}

static void ahead(struct rl_qp *qp, const struct rl_packet *pkt)
{
	struct rl_responder *resp = &qp->resp;

	/* Nothing was lost: these were on their way when we sent the RNR NAK. */
	if (resp->not_ready)
		return;
	rl_count(qp->stats, RL_CNT_OUT_OF_SEQUENCE);
	if (resp->silent)
		return;
	rl_qp_explain(qp, &RL_WHY(PSN_AHEAD, pkt->psn, resp->psn), true);
	resp->silent = true;
	if (qp->type == IB_QPT_RC)
		rl_owe_ack(resp, resp->psn, RL_NAK_SEQUENCE);
}

/* A read is carried out again, perhaps in part. An atomic's saved result is sent again. */
static bool answer_again(struct rl_qp *qp, const struct rl_packet *pkt)
{
	u8 kind = rl_packet_op(pkt)->kind;
	u32 psns = psns_taken(qp, pkt);
	struct rl_responder *resp = &qp->resp;
	u32 age;

	for (age = 1; age <= resp->num_answers; age++) {
		struct rl_answer *answer = rl_answer_at(resp, resp->accepted - age);

		if (answer->kind != kind ||
		    rl_psn_sub(pkt->psn, answer->first_psn) + psns > answer->psns)
			continue;
		if (kind == RXE_LIKE_OP_READ) {
			answer->va = pkt->va;
			answer->rkey = pkt->rkey;
			answer->length = pkt->dma_len;
		}
		answer->psn = pkt->psn;
		answer->unsent = psns;
		resp->answering = resp->accepted - max(age, resp->accepted - resp->answering);
		return true;
	}
	return false;
}

static void duplicate(struct rl_qp *qp, const struct rl_packet *pkt)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	struct rl_responder *resp = &qp->resp;

	rl_count(qp->stats, RL_CNT_DUPLICATE_REQUEST);
	if (unlikely(rl_psn_sub(resp->psn, pkt->psn) > resp->executed)) {
		/* An ACK could make the peer believe that it had been. */
		rl_qp_explain(qp, &RL_WHY(PSN_BEHIND, pkt->psn, resp->psn), true);
	} else if (op->kind == RXE_LIKE_OP_READ && !(qp->attr.access & IB_ACCESS_REMOTE_READ)) {
		rl_qp_explain(qp, &RL_WHY(QP_ACCESS, IB_ACCESS_REMOTE_READ, qp->attr.access), true);
	} else if (op->kind > RXE_LIKE_OP_WRITE) {
		if (!answer_again(qp, pkt))
			rl_qp_explain(qp, &RL_WHY(RESULT_FORGOTTEN, pkt->psn), true);
	} else if (!resp->ack_due && (pkt->ack_req || op->flags & RL_LAST)) {
		rl_owe_ack(resp, rl_psn_add(resp->psn, -1), RL_ACK_NO_CREDITS);
	}
}

/* UC gives up the message that has lost a packet, and starts afresh with the next. */
static bool resynchronise(struct rl_qp *qp, const struct rl_packet *pkt)
{
	bool first = rl_packet_op(pkt)->flags & RL_FIRST;

	if (pkt->psn != qp->resp.psn) {
		ahead(qp, pkt);
		qp->resp.kind = 0;
	}
	if (first) {
		qp->resp.kind = 0;
		qp->resp.silent = false;
	}
	return first || pkt->psn == qp->resp.psn;
}

static int respond_unreliably(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_responder *resp = &qp->resp;
	int err = 0;

	/* The rest of a message that was dropped needs no explanation of its own. */
	if (resynchronise(qp, rx->pkt) && !resp->silent) {
		resp->psn = rx->pkt->psn;
		err = execute(burst, qp, rx);
		resp->silent = !err && resp->psn == rx->pkt->psn;
	}
	if (!err)
		resp->psn = rl_psn_add(rx->pkt->psn, 1);
	return err;
}

/* Returns 0, or the error of a copy that the packet has to be offered again for. */
int rl_respond(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;

	if (qp->type != IB_QPT_RC)
		return respond_unreliably(burst, qp, rx);
	if (unlikely(qp->resp.doom.reason))
		return 0;
	if (likely(pkt->psn == qp->resp.psn))
		return execute(burst, qp, rx);
	if (rl_psn_before(pkt->psn, qp->resp.psn))
		duplicate(qp, pkt);
	else
		ahead(qp, pkt);
	return 0;
}
