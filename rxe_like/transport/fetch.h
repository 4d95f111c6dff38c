/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Takes requests out of the send queue, and carries out those that need no packet. */
#ifndef RL_TRANSPORT_FETCH_H
#define RL_TRANSPORT_FETCH_H

#include "transport/engine.h"

struct rl_wqe *rl_fetch(struct rl_qp *qp);
bool rl_run_local(struct rl_qp *qp, struct rl_wqe *wqe);

#endif /* RL_TRANSPORT_FETCH_H */
