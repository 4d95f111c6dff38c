/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The way out for every packet. Every function here needs RCU and the QP's lock. */
#ifndef RL_TRANSPORT_EMIT_H
#define RL_TRANSPORT_EMIT_H

#include "transport/burst.h"

/* Precedes the packets that one QP sends in a burst. */
static inline void rl_emit_begin(struct rl_burst *burst)
{
	burst->routed = false;
	burst->tx.skb = NULL;
}

/* Follows them, and sends the batch that is still open. */
static inline void rl_emit_end(struct rl_burst *burst)
{
	if (burst->tx.skb)
		rl_tx_flush(&burst->tx);
}

struct rl_qp *rl_emit_peer(const struct rl_qp *qp);
void rl_emit_set_path(struct rl_burst *burst, struct rl_qp *qp, const struct rl_path *path);
enum rl_stop rl_emit_check(struct rl_burst *burst, struct rl_qp *qp, bool windowed);
u32 rl_emit_span(struct rl_burst *burst, struct rl_qp *qp, u32 left);
enum rl_stop rl_emit(struct rl_burst *burst, struct rl_qp *qp, struct rl_packet *pkt,
		     struct rl_cursor *payload);

#endif /* RL_TRANSPORT_EMIT_H */
