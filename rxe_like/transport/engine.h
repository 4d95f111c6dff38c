/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Bursts, and the ways into the transport for the verbs. engine.c has the overview. */
#ifndef RL_TRANSPORT_ENGINE_H
#define RL_TRANSPORT_ENGINE_H

#include "transport/burst.h"
#include "transport/schedule.h"

int rl_engine_init(struct rl_qp *qp);
void rl_engine_stop(struct rl_qp *qp);
void rl_burst_begin(struct rl_burst *burst, struct rl_qp *qp, enum rl_trigger trigger);
void rl_burst_end(struct rl_burst *burst);
void rl_burst_begin_in_task(struct rl_burst *burst, struct rl_qp *qp, enum rl_trigger trigger);
void rl_burst_end_in_task(struct rl_burst *burst);
int rl_doorbell(const struct ib_ucontext *ibuc, u32 qpn);
void rl_finish_flushing_sends(struct rl_qp *qp);

#endif /* RL_TRANSPORT_ENGINE_H */
