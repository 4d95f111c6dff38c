/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Conversations by RDMA write. turn.c has the overview. */
#ifndef RL_TRANSPORT_TURN_H
#define RL_TRANSPORT_TURN_H

#include "transport/qp.h"

enum rl_hand_over {
	RL_KEEP_CPU,
	RL_RELAX_CPU,
	RL_AWAIT_WRITE,
};

void rl_turn_written(struct rl_qp *qp);
enum rl_hand_over rl_turn_rung(struct rl_qp *qp);
void rl_turn_overdue(struct rl_qp *qp);
void rl_turn_ticked(struct rl_qp *qp);
void rl_turn_await(struct rl_dev *dev, u32 qpn, void *qp);

#endif /* RL_TRANSPORT_TURN_H */
