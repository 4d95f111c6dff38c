// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Describes a QP's requests, messages and completions to the fault rules. */
#include "transport/inject.h"

static bool ask_rules(struct rl_qp *qp, enum rxe_like_action action, u8 direction,
		      const struct rl_candidate *candidate, struct rl_fault *fault)
{
	struct rl_fault_event event = {
		.subject = &qp->subject,
		.candidate = *candidate,
		.actions = BIT(action),
		.direction = direction,
		/* A rule about a program's requests must not hit the connection manager's. */
		.must_be_named = qp->is.management,
	};

	lockdep_assert_held(&qp->lock);

	return rl_fault_fires(qp->dev, &event, fault);
}

/* @wqe has its first PSN already. */
bool rl_rule_hits_request(struct rl_qp *qp, enum rxe_like_action action, const struct rl_wqe *wqe,
			  struct rl_fault *fault)
{
	bool local = wqe->type->flags & RL_WR_LOCAL;
	struct rl_candidate candidate = {
		.wr_id = wqe->wr_id,
		.psn = wqe->first_psn,
		.op = wqe->type->kind,
		.wr_opcode = wqe->opcode,
		.has_wr_id = true,
		.has_psn = !local,
		.has_wr_opcode = true,
	};

	if (!local && candidate.op != RXE_LIKE_OP_SEND)
		candidate.range = (struct rl_range){ wqe->remote_addr, wqe->length };
	return ask_rules(qp, action, RXE_LIKE_TX, &candidate, fault);
}

/* @pkt needs a receive, which the responder may have taken already. */
bool rl_rule_hits_message(struct rl_qp *qp, enum rxe_like_action action,
			  const struct rl_packet *pkt, struct rl_fault *fault)
{
	struct rl_candidate candidate = rl_packet_candidate(pkt);

	candidate.has_wr_id = !!qp->resp.receiver;
	candidate.wr_id = candidate.has_wr_id ? qp->resp.recv->wr_id : 0;
	return ask_rules(qp, action, RXE_LIKE_RX, &candidate, fault);
}

/* @wqe is NULL for a receive, and for a request that was flushed before it was fetched. */
bool rl_rule_holds(struct rl_qp *qp, const struct rl_completion *c, const struct rl_wqe *wqe,
		   struct rl_fault *fault)
{
	struct rl_candidate candidate = { .wr_id = c->wr_id, .has_wr_id = true };

	if (wqe)
		return rl_rule_hits_request(qp, RXE_LIKE_ACTION_HOLD, wqe, fault);
	/* A receive that succeeds has the operation of its message's last packet. */
	if (!c->status) {
		candidate.bth_opcode = c->opcode | qp->is.service;
		candidate.has_bth_opcode = true;
		candidate.op = rl_opcodes[candidate.bth_opcode].kind;
	}
	return ask_rules(qp, RXE_LIKE_ACTION_HOLD, c->is_send ? RXE_LIKE_TX : RXE_LIKE_RX,
			 &candidate, fault);
}
