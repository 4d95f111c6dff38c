/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Requests that "rxe-like check" holds back in a program's send queue. */
#ifndef RL_TRANSPORT_HOLD_H
#define RL_TRANSPORT_HOLD_H

#include "transport/burst.h"
#include "uapi/rxe_like_check.h"

int rl_hold_slots(struct rl_qp *qp, const struct rxe_like_hold_cmd *cmd);
bool rl_hold_lasts(struct rl_qp *qp, struct rxe_like_hold *hold);
enum rl_stop rl_hold_compare(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe);

#endif
