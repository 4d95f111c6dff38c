/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The way in for every packet: counted, checked against its QP, and handed on. */
#ifndef RL_TRANSPORT_RECEIVE_H
#define RL_TRANSPORT_RECEIVE_H

#include "net/rx.h"
#include "transport/engine.h"

extern const struct rl_rx_ops rl_receive_ops;

int rl_receive_direct(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx);
void rl_receive_parked(struct rl_burst *burst, struct rl_qp *qp);

#endif /* RL_TRANSPORT_RECEIVE_H */
