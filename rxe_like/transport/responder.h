/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The responder of a connected QP: which requests it takes, and in what order. */
#ifndef RL_TRANSPORT_RESPONDER_H
#define RL_TRANSPORT_RESPONDER_H

#include "net/rx.h"
#include "transport/engine.h"

int rl_respond(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx);

#endif /* RL_TRANSPORT_RESPONDER_H */
