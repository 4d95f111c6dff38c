/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Handing an arriving packet to its QP, and counting it. */
#ifndef RL_TRANSPORT_DELIVER_H
#define RL_TRANSPORT_DELIVER_H

#include "net/reader.h"
#include "transport/burst.h"

static inline bool rl_has_parked(const struct rl_qp *qp)
{
	return unlikely(!skb_queue_empty(&qp->parked));
}

int rl_deliver(struct rl_qp *qp, struct rl_rx *rx);
void rl_deliver_or_park(struct rl_qp *qp, struct rl_rx_reader *in);
enum rl_stop rl_deliver_parked(struct rl_burst *burst, struct rl_qp *qp);
void rl_discard(struct rl_dev *dev, struct rl_qp *qp, const struct rl_rx *rx,
		const struct rl_why *why);
void rl_count_arrival(struct rl_stats *stats, const struct rl_rx *rx);
void rl_trace_arrival(struct rl_qp *qp, const struct rl_rx *rx);

#endif /* RL_TRANSPORT_DELIVER_H */
