/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The requester's clocks. The QP's one timer serves them all:
 * - The ACK timeout goes back and spends a retry, as `timeout` says.
 * - The tail probe comes well before that, and spends none.
 * - The RNR wait is as long as the NAK asked, or longer if it keeps coming.
 */
#ifndef RL_TRANSPORT_RETRY_H
#define RL_TRANSPORT_RETRY_H

#include "transport/engine.h"

void rl_retry_refill(struct rl_qp *qp);
void rl_retry_progress(struct rl_qp *qp);
void rl_retry_nak(struct rl_qp *qp);
void rl_retry_rnr(struct rl_qp *qp, u8 timer);
u64 rl_retry_deadline(struct rl_qp *qp);
void rl_retry_expire(struct rl_qp *qp);

#endif /* RL_TRANSPORT_RETRY_H */
