/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the responder refuses a request. Every function here needs the QP's lock. */
#ifndef RL_TRANSPORT_REFUSE_H
#define RL_TRANSPORT_REFUSE_H

#include "transport/qp.h"

void rl_refuse_request(struct rl_qp *qp, u32 psn, const struct rl_why *why);
void rl_refuse_for_recv(struct rl_qp *qp, u32 psn, const struct rl_why *why);
void rl_refuse_invalidation(struct rl_qp *qp, u32 psn, const struct rl_why *why);
void rl_responder_fail(struct rl_qp *qp);

#endif /* RL_TRANSPORT_REFUSE_H */
