/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the responder owes its peer, sent in PSN order, and how it refuses. */
#ifndef RL_TRANSPORT_REPLY_H
#define RL_TRANSPORT_REPLY_H

#include "transport/engine.h"

static inline bool rl_reply_due(const struct rl_qp *qp)
{
	return qp->resp.ack_due || qp->resp.answering != qp->resp.accepted;
}

static inline struct rl_answer *rl_answer_at(const struct rl_responder *resp, u32 position)
{
	return &resp->answers[position & resp->answer_mask];
}

static inline void rl_owe_ack(struct rl_responder *resp, u32 psn, u8 syndrome)
{
	resp->ack_psn = psn;
	resp->ack_syndrome = syndrome;
	resp->ack_due = true;
}

void rl_reply(struct rl_burst *burst, struct rl_qp *qp);
void rl_reject(struct rl_qp *qp, u32 psn, const struct rl_why *why, bool by_receive);

#endif /* RL_TRANSPORT_REPLY_H */
