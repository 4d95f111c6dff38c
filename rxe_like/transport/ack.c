// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/ack.h"
#include "transport/complete.h"
#include "transport/requester.h"
#include "transport/retry.h"
#include "wire/psn.h"

static const struct fatal_nak {
	u8 status;
	u8 reason;
	u8 counter;	/* 0 for none */
} fatal_naks[] = {
	[RL_NAK_INVALID & RL_AETH_VALUE] = {
		IB_WC_REM_INV_REQ_ERR, RXE_LIKE_REASON_PEER_INVALID_REQUEST,
		RL_CNT_REQ_REMOTE_INVALID,
	},
	[RL_NAK_ACCESS & RL_AETH_VALUE] = {
		IB_WC_REM_ACCESS_ERR, RXE_LIKE_REASON_PEER_ACCESS, RL_CNT_REQ_REMOTE_ACCESS,
	},
	[RL_NAK_OPERATION & RL_AETH_VALUE] = {
		IB_WC_REM_OP_ERR, RXE_LIKE_REASON_PEER_OPERATION,
	},
};

/* Everything before @psn is done with. It lies within the oldest request, or at its end. */
static void advance(struct rl_qp *qp, u32 psn)
{
	struct rl_requester *req = &qp->req;
	bool overtakes = rl_psn_sub(psn, req->unacked) > rl_psn_sub(req->next, req->unacked);

	req->unacked = psn;
	if (unlikely(overtakes))
		req->next = psn;
	rl_complete_sends(qp);
}

/*
 * Any response acknowledges the sends and writes before @psn. Returns false if
 * a request that needs its own response is in the way: that one has been lost.
 */
static bool acknowledge_before(struct rl_qp *qp, u32 psn)
{
	struct rl_requester *req = &qp->req;
	u32 before = req->unacked;

	while (req->unacked != psn && rl_qp_sends(qp)) {
		const struct rl_wqe *wqe = rl_wqe_oldest(req);
		u32 left = wqe->psns - rl_psn_sub(req->unacked, wqe->first_psn);

		if (wqe->type->flags & RL_WR_ANSWERED)
			break;
		advance(qp, rl_psn_add(req->unacked, min(left, rl_psn_sub(psn, req->unacked))));
	}
	if (req->unacked != before)
		rl_retry_progress(qp);
	if (likely(req->unacked == psn || !rl_qp_sends(qp)))
		return rl_qp_sends(qp);

	/* All that follows the gap shows it again. Once is enough. */
	if (!req->retry.recovering) {
		rl_count(qp->stats, RL_CNT_IMPLIED_NAKS);
		rl_retry_nak(qp);
	}
	return false;
}

static void bad_response(struct rl_qp *qp, const struct rl_packet *pkt)
{
	rl_fail_oldest(qp, IB_WC_BAD_RESP_ERR,
		       &RL_WHY(BAD_RESPONSE, pkt->opcode, pkt->psn, pkt->payload_len,
			       rl_qp_mtu(qp)));
}

static void refused(struct rl_qp *qp, const struct rl_packet *pkt, const struct fatal_nak *nak)
{
	const struct rl_wqe *wqe = rl_wqe_oldest(&qp->req);
	u32 rkey = wqe->opcode == IB_WR_SEND_WITH_INV ? wqe->imm : wqe->rkey;
	struct rl_why why = {
		nak->reason, { pkt->psn, wqe->opcode, rkey, wqe->remote_addr, wqe->length },
	};

	if (nak->counter)
		rl_count(qp->stats, nak->counter);
	rl_fail_oldest(qp, nak->status, &why);
}

static void receive_nak(struct rl_qp *qp, const struct rl_packet *pkt)
{
	u8 class = pkt->syndrome & RL_AETH_CLASS;
	u8 value = pkt->syndrome & RL_AETH_VALUE;

	if (class == RL_AETH_RNR) {
		rl_count(qp->stats, RL_CNT_RNR_NAKS);
		rl_retry_rnr(qp, value);
	} else if (class != RL_AETH_NAK || value >= ARRAY_SIZE(fatal_naks)) {
		bad_response(qp, pkt);
	} else if (value) {
		refused(qp, pkt, &fatal_naks[value]);
	} else {
		rl_count(qp->stats, RL_CNT_SEQUENCE_NAKS);
		rl_retry_nak(qp);
	}
}

static void receive_ack(struct rl_qp *qp, const struct rl_packet *pkt)
{
	struct rl_retry *retry = &qp->req.retry;

	/* What the probe's ACK leaves out was sent before the probe, and so was lost. */
	if (acknowledge_before(qp, rl_psn_add(pkt->psn, 1)) && unlikely(retry->probed)) {
		retry->probed = false;
		rl_request_rewind(qp);
	}
}

/* A read that was asked for again resumes with FIRST from some peers, MIDDLE from others. */
static bool answers(const struct rl_qp *qp, const struct rl_wqe *wqe, u32 index,
		    const struct rl_packet *pkt)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	bool last = index + rl_packet_span(pkt) == wqe->psns;
	u32 len = 0;

	if (wqe->type->kind == RXE_LIKE_OP_READ)
		len = min(wqe->length - (index << qp->attr.mtu_shift),
			  rl_packet_span(pkt) << qp->attr.mtu_shift);
	return wqe->type->flags & RL_WR_ANSWERED &&
	       (wqe->type->kind == RXE_LIKE_OP_ATOMIC) == (op->kind == RXE_LIKE_OP_ATOMIC_ACK) &&
	       pkt->payload_len == len && !!(op->flags & RL_LAST) == last &&
	       (index || op->flags & RL_FIRST);
}

static int receive_answer(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_wqe *wqe = rl_wqe_oldest(&qp->req);
	const struct rl_packet *pkt = rx->pkt;
	u32 index = rl_psn_sub(pkt->psn, wqe->first_psn);
	struct rl_cursor to __uninitialized;
	int err;

	if (unlikely(!answers(qp, wqe, index, pkt))) {
		bad_response(qp, pkt);
		return 0;
	}

	rl_cursor_open(&to, &qp->keys, burst->paging, wqe->sge, index << qp->attr.mtu_shift,
		       IB_ACCESS_LOCAL_WRITE);
	if (pkt->opcode == RL_ATOMIC_ACK)
		err = rl_copy_in(&to, &pkt->original, sizeof(pkt->original));
	else
		err = rl_copy(&to, rx->payload, pkt->payload_len);
	rl_cursor_close(&to);
	if (unlikely(to.err == -EACCES)) {
		rl_fail_oldest(qp, IB_WC_LOC_PROT_ERR, &to.why);
		return 0;
	}
	if (unlikely(err))
		return err;

	advance(qp, rl_psn_add(pkt->psn, rl_packet_span(pkt)));
	rl_retry_progress(qp);
	qp->req.retry.probed = false;
	return 0;
}

/* Returns 0, or the error of a copy that the packet has to be offered again for. */
int rl_ack_receive(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_requester *req = &qp->req;
	const struct rl_packet *pkt = rx->pkt;
	bool nak = rl_packet_op(pkt)->flags & RL_AETH &&
		   (pkt->syndrome & RL_AETH_CLASS) != RL_AETH_ACK;

	if (unlikely(!rl_qp_sends(qp)))
		return 0;
	if (unlikely(rl_psn_sub(pkt->psn, req->unacked) >= rl_psn_sub(req->unsent, req->unacked))) {
		/* A late duplicate is ordinary. An answer to what was never sent is not. */
		if (!rl_psn_before(pkt->psn, req->unacked) || (!qp->sq.done && nak))
			rl_qp_explain(qp, &RL_WHY(STRAY_RESPONSE, pkt->psn, req->unsent), true);
		return 0;
	}

	if (pkt->opcode == RL_ACK && !nak)
		receive_ack(qp, pkt);
	else if (!acknowledge_before(qp, pkt->psn))
		return 0;
	else if (!nak)
		return receive_answer(burst, qp, rx);
	else if (pkt->opcode == RL_ACK)
		receive_nak(qp, pkt);
	else
		bad_response(qp, pkt);
	return 0;
}
