/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The way out for every packet: to the network, or straight to a QP of the same device. */
#ifndef RL_TRANSPORT_EMIT_H
#define RL_TRANSPORT_EMIT_H

#include "transport/engine.h"

static inline void rl_emit_begin(struct rl_burst *burst, struct rl_qp *qp)
{
	burst->paging = &qp->paging;
	burst->routed = false;
	burst->tx.skb = NULL;
}

static inline void rl_emit_end(struct rl_burst *burst)
{
	if (burst->tx.skb)
		rl_tx_flush(&burst->tx);
}

void rl_emit_set_path(struct rl_burst *burst, struct rl_qp *qp, const struct rl_path *path);
bool rl_emit_allowed(struct rl_burst *burst, struct rl_qp *qp);
u32 rl_emit_span(struct rl_burst *burst, struct rl_qp *qp, u32 left);
int rl_emit(struct rl_burst *burst, struct rl_qp *qp, struct rl_packet *pkt,
	    struct rl_cursor *payload);

#endif /* RL_TRANSPORT_EMIT_H */
