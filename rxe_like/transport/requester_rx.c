// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes what the peer sends back to the RC requester: ACKs, NAKs and responses. */
#include "compat.h"
#include "transport/complete.h"
#include "transport/requester_rx.h"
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
	[RL_NAK_XRC & RL_AETH_VALUE] = {
		IB_WC_REM_INV_RD_REQ_ERR, RXE_LIKE_REASON_PEER_XRC_SRQ, RL_CNT_REQ_REMOTE_INVALID,
	},
};

/* All before @psn is acknowledged. @psn lies within the oldest request, or just past it. */
static void advance_unacked(struct rl_qp *qp, u32 psn)
{
	struct rl_requester *req = &qp->req;
	bool overtakes = rl_psn_sub(psn, req->unacked) > rl_psn_sub(req->next, req->unacked);

	req->unacked = psn;
	if (unlikely(overtakes))
		req->next = psn;
	rl_complete_sends(qp);
}

/*
 * The specification lets any response acknowledge the sends and writes before @psn.
 * A read or an atomic before @psn needs its own response, so that one has been lost
 * (an "implied NAK"). Returns false then, or if the QP has failed meanwhile.
 */
static bool acknowledge_before(struct rl_qp *qp, u32 psn)
{
	struct rl_requester *req = &qp->req;
	u32 before = req->unacked;

	while (req->unacked != psn && rl_qp_sends(qp)) {
		const struct rl_wqe *wqe = rl_wqe_oldest(req);
		u32 left = wqe->psns - rl_psn_sub(req->unacked, wqe->first_psn);

		if (wqe->type->flags & RL_WR_NEEDS_RESPONSE)
			break;
		advance_unacked(qp, rl_psn_add(req->unacked,
					       min(left, rl_psn_sub(psn, req->unacked))));
	}
	if (req->unacked != before)
		rl_retry_progress(qp);
	if (likely(req->unacked == psn || !rl_qp_sends(qp)))
		return rl_qp_sends(qp);

	/* Later responses reveal the same loss, so retransmit only once. */
	if (!req->retry.recovering) {
		rl_count(qp->stats, RL_CNT_IMPLIED_NAKS);
		rl_retry_nak(qp);
	}
	return false;
}

static void fail_for_bad_response(struct rl_qp *qp, const struct rl_packet *pkt)
{
	rl_fail_oldest(qp, IB_WC_BAD_RESP_ERR,
		       &RL_WHY(BAD_RESPONSE, pkt->opcode, pkt->psn, pkt->payload_len,
			       rl_qp_mtu(qp)));
}

static void fail_for_nak(struct rl_qp *qp, const struct rl_packet *pkt, const struct fatal_nak *nak)
{
	const struct rl_wqe *wqe = rl_wqe_oldest(&qp->req);
	u32 refused = pkt->syndrome == RL_NAK_XRC ? wqe->srqn :
		      wqe->opcode == IB_WR_SEND_WITH_INV ? wqe->imm : wqe->rkey;
	struct rl_why why = {
		nak->reason, { pkt->psn, wqe->opcode, refused, wqe->remote_addr, wqe->length },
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
	} else if (class != RL_AETH_NAK || value >= ARRAY_SIZE(fatal_naks) ||
		   ((class | value) == RL_NAK_XRC && !qp->is.xrc)) {
		fail_for_bad_response(qp, pkt);
	} else if (value) {
		fail_for_nak(qp, pkt, &fatal_naks[value]);
	} else {
		rl_count(qp->stats, RL_CNT_SEQUENCE_NAKS);
		rl_retry_nak(qp);
	}
}

static void receive_ack(struct rl_qp *qp, const struct rl_packet *pkt)
{
	struct rl_retry *retry = &qp->req.retry;

	/* Packets that a probe's ACK does not cover were sent before it, so they are lost. */
	if (acknowledge_before(qp, rl_psn_add(pkt->psn, 1)) && unlikely(retry->probed)) {
		retry->probed = false;
		rl_requester_rewind(&qp->req);
	}
}

/*
 * Returns whether @pkt is the right packet number @index of the response to @wqe. After a
 * repeated read, some peers resume with a first packet and others with a middle one.
 */
static bool response_matches(const struct rl_qp *qp, const struct rl_wqe *wqe, u32 index,
			     const struct rl_packet *pkt)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	bool last = index + rl_packet_span(pkt) == wqe->psns;
	u32 len = 0;

	if (wqe->type->kind == RXE_LIKE_OP_READ)
		len = min(wqe->length - (index << qp->attr.mtu_shift),
			  rl_packet_span(pkt) << qp->attr.mtu_shift);
	return wqe->type->flags & RL_WR_NEEDS_RESPONSE &&
	       rl_packet_width(pkt) == (wqe->type->kind == RXE_LIKE_OP_ATOMIC ? wqe->length : 0) &&
	       pkt->payload_len == len && !!(op->flags & RL_LAST) == last &&
	       (index || op->flags & RL_FIRST);
}

static int store_original(struct rl_cursor *to, const struct rl_wqe *wqe,
			  const struct rl_packet *pkt)
{
	u8 bytes[RXE_LIKE_MAX_WIDTH] __aligned(sizeof(u64)) __uninitialized;

	rxe_like_words_to_bytes(wqe->length, pkt->original,
				wqe->send_flags & RXE_LIKE_SEND_BIG_ENDIAN, bytes);
	return rl_copy_in(to, bytes, wqe->length);
}

static int receive_response(struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_wqe *wqe = rl_wqe_oldest(&qp->req);
	const struct rl_packet *pkt = rx->pkt;
	u32 index = rl_psn_sub(pkt->psn, wqe->first_psn);
	struct rl_cursor to __uninitialized;
	int err;

	if (unlikely(!response_matches(qp, wqe, index, pkt))) {
		fail_for_bad_response(qp, pkt);
		return 0;
	}

	rl_cursor_open(&to, &qp->keys, rx->paging, wqe->sge, index << qp->attr.mtu_shift,
		       IB_ACCESS_LOCAL_WRITE);
	/* A request that is going to fail as unconfirmed must not deliver its result. */
	if (unlikely(wqe->late_status))
		err = 0;
	else if (rl_packet_op(pkt)->operation == RL_ATOMIC_ACK)
		err = store_original(&to, wqe, pkt);
	else
		err = rl_copy(&to, rx->payload, pkt->payload_len);
	rl_cursor_close(&to);
	if (unlikely(to.err == -EACCES)) {
		rl_fail_oldest(qp, IB_WC_LOC_PROT_ERR, &to.why);
		return 0;
	}
	if (unlikely(err))
		return err;

	advance_unacked(qp, rl_psn_add(pkt->psn, rl_packet_span(pkt)));
	rl_retry_progress(qp);
	qp->req.retry.probed = false;
	return 0;
}

/**
 * rl_requester_receive() - take an ACK, a NAK or a response
 * @qp: the QP
 * @rx: the packet
 *
 * Context: RCU and the QP's lock.
 * Return: 0, or the error of a copy, after which the packet has to be offered again.
 */
int rl_requester_receive(struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_requester *req = &qp->req;
	const struct rl_packet *pkt = rx->pkt;
	bool is_ack = rl_packet_op(pkt)->operation == RL_ACK;
	bool nak = rl_packet_op(pkt)->flags & RL_AETH &&
		   (pkt->syndrome & RL_AETH_CLASS) != RL_AETH_ACK;

	lockdep_assert_held(&qp->lock);

	if (unlikely(!rl_qp_sends(qp)))
		return 0;
	if (unlikely(rl_psn_sub(pkt->psn, req->unacked) >= rl_psn_sub(req->unsent, req->unacked))) {
		/* Late duplicates are normal. Record only a PSN that was never sent. */
		if (!rl_psn_before(pkt->psn, req->unacked) || (!qp->sq.done && nak))
			rl_qp_explain(qp, &RL_WHY(STRAY_RESPONSE, pkt->psn, req->unsent), true);
		return 0;
	}

	if (is_ack && !nak)
		receive_ack(qp, pkt);
	else if (!acknowledge_before(qp, pkt->psn))
		return 0;
	else if (!nak)
		return receive_response(qp, rx);
	else if (is_ack)
		receive_nak(qp, pkt);
	else
		fail_for_bad_response(qp, pkt);
	return 0;
}
