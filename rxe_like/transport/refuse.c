// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Decides who hears of a refused request, and how, following the specification's
 * classes of responder errors. On RC the peer gets a NAK, and the QP fails once that
 * has been sent. UC and UD drop the message, and fail only if their own receive is bad.
 */
#include "transport/complete.h"
#include "transport/refuse.h"
#include "wire/psn.h"

static const struct error_class {
	u8 nak;
	u8 status;	/* for the receive, if one is in use */
	u8 event;	/* raised otherwise */
	u8 counter;	/* 0 for none */
} bad_request = {
	RL_NAK_INVALID, IB_WC_REM_INV_REQ_ERR, IB_EVENT_QP_REQ_ERR,
}, bad_use = {
	RL_NAK_INVALID, IB_WC_LOC_ACCESS_ERR, IB_EVENT_QP_ACCESS_ERR,
}, bad_rkey = {
	RL_NAK_ACCESS, IB_WC_LOC_ACCESS_ERR, IB_EVENT_QP_ACCESS_ERR, RL_CNT_RESP_REMOTE_ACCESS,
}, too_long = {
	RL_NAK_INVALID, IB_WC_LOC_LEN_ERR, IB_EVENT_QP_REQ_ERR, RL_CNT_RESP_LOCAL_LENGTH,
}, bad_receive = {
	RL_NAK_OPERATION, IB_WC_LOC_QP_OP_ERR, IB_EVENT_QP_FATAL,
}, bad_srq = {
	RL_NAK_XRC, IB_WC_REM_INV_REQ_ERR, IB_EVENT_QP_REQ_ERR, RL_CNT_XRC_VIOLATIONS,
}, bad_lkey = {
	RL_NAK_OPERATION, IB_WC_LOC_PROT_ERR, IB_EVENT_QP_FATAL,
};

/* A reason that is not listed is a violation of the request's rkey or the receive's lkey. */
static const struct error_class *const error_classes[RXE_LIKE_REASON_END] = {
	[RXE_LIKE_REASON_OPCODE_SEQUENCE]	= &bad_request,
	[RXE_LIKE_REASON_MTU_MISMATCH]		= &bad_request,
	[RXE_LIKE_REASON_WRITE_LENGTH]		= &bad_request,
	[RXE_LIKE_REASON_UNSUPPORTED_REQUEST]	= &bad_request,
	[RXE_LIKE_REASON_QP_ACCESS]		= &bad_use,
	[RXE_LIKE_REASON_TOO_MANY_READS]	= &bad_use,
	[RXE_LIKE_REASON_MISALIGNED]		= &bad_use,
	[RXE_LIKE_REASON_XRC_SRQ]		= &bad_srq,
	[RXE_LIKE_REASON_RECEIVE_TOO_SMALL]	= &too_long,
	[RXE_LIKE_REASON_WR_SGE_COUNT]		= &bad_receive,
	[RXE_LIKE_REASON_INJECTED]		= &bad_receive,
};

/* Acts on the pending error: the QP fails, and a receive or an event reports it. */
void rl_responder_fail(struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;

	rl_qp_set_state(qp, IB_QPS_ERR);
	if (resp->receiver && resp->error.status)
		rl_fail_recv(qp, resp->error.status, resp->error.reason);
	else
		rl_qp_raise(qp, resp->error.event);
}

static void refuse_message(struct rl_qp *qp, u32 psn, const struct rl_why *why, bool bad_recv)
{
	const struct error_class *class = error_classes[why->reason] ?:
					  bad_recv ? &bad_lkey : &bad_rkey;
	bool injected = why->reason == RXE_LIKE_REASON_INJECTED;
	struct rl_responder *resp = &qp->resp;
	struct rl_pending_error error = {
		.reason = why->reason,
		.status = injected ? why->value[2] : class->status,
		.event = class->event,
	};

	lockdep_assert_held(&qp->lock);

	/* A rule records its own firing. */
	if (!injected)
		rl_qp_explain(qp, why, !bad_recv);
	if (class->counter)
		rl_count(qp->stats, class->counter);
	resp->kind = 0;

	/* QP 1 keeps the receive for the next message. */
	if (qp->is.management)
		return;
	if (qp->is.reliable) {
		resp->error = error;
		rl_owe_ack(resp, psn, class->nak);
	} else if (class == &too_long && !qp->is.datagram) {
		rl_fail_recv(qp, error.status, error.reason);
	} else if (bad_recv && class != &too_long) {
		resp->error = error;
		rl_responder_fail(qp);
	}
}

/* Refuses the request at @psn for a fault in the request itself. */
void rl_refuse_request(struct rl_qp *qp, u32 psn, const struct rl_why *why)
{
	refuse_message(qp, psn, why, false);
}

/* Refuses the request at @psn for a fault in the receive that the responder holds. */
void rl_refuse_for_recv(struct rl_qp *qp, u32 psn, const struct rl_why *why)
{
	refuse_message(qp, psn, why, true);
}

/*
 * Refuses a send for the key that it invalidates. That is the specification's class J, which has
 * no NAK: the peer gets only the ACK for what came before, and then runs out of retries.
 */
void rl_refuse_invalidation(struct rl_qp *qp, u32 psn, const struct rl_why *why)
{
	refuse_message(qp, psn, why, false);
	rl_owe_ack(&qp->resp, rl_psn_add(psn, -1), RL_ACK_NO_CREDITS);
}
