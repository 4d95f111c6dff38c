/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* ECN: a marked packet is answered with a CNP, and a CNP slows its QP for a while. */
#ifndef RL_TRANSPORT_CONGESTION_H
#define RL_TRANSPORT_CONGESTION_H

#include "transport/engine.h"

void rl_congestion_marked(struct rl_qp *qp);
void rl_congestion_notify(struct rl_burst *burst, struct rl_qp *qp);
void rl_congestion_react(struct rl_qp *qp);
bool rl_congestion_allows(struct rl_qp *qp);
void rl_congestion_spend(struct rl_qp *qp, u32 bytes);

#endif /* RL_TRANSPORT_CONGESTION_H */
