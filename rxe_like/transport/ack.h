/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The requester's side of what comes back: ACKs, NAKs, and read and atomic responses. */
#ifndef RL_TRANSPORT_ACK_H
#define RL_TRANSPORT_ACK_H

#include "net/rx.h"
#include "transport/engine.h"

int rl_ack_receive(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx);

#endif /* RL_TRANSPORT_ACK_H */
