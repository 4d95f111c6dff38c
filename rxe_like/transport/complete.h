/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How work requests complete. Every function here needs the QP's lock. */
#ifndef RL_TRANSPORT_COMPLETE_H
#define RL_TRANSPORT_COMPLETE_H

#include "transport/burst.h"

void rl_complete_sends(struct rl_qp *qp);
void rl_wqe_fail(struct rl_qp *qp, struct rl_wqe *wqe, enum ib_wc_status status,
		 const struct rl_why *why);
void rl_fail_oldest(struct rl_qp *qp, enum ib_wc_status status, const struct rl_why *why);
enum rl_stop rl_flush(struct rl_burst *burst, struct rl_qp *qp);
void rl_complete_recv(struct rl_qp *qp, struct rl_completion *c);
void rl_fail_recv(struct rl_qp *qp, enum ib_wc_status status, enum rxe_like_reason reason);

#endif /* RL_TRANSPORT_COMPLETE_H */
