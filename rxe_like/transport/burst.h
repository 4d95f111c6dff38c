/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A burst is one stretch of work on a QP under its lock. engine.c starts and ends
 * bursts. The parts that send get this struct for its budget and its open batch.
 */
#ifndef RL_TRANSPORT_BURST_H
#define RL_TRANSPORT_BURST_H

#include "net/tx.h"
#include "transport/qp.h"

/* A burst runs with bottom halves off, so it may move only this many bytes. */
#define RL_BURST_BYTES		SZ_64K
/* Anything that a burst does costs at least this much of its budget. */
#define RL_MIN_COST		256

struct rl_burst {
	struct rl_qp *qp;
	struct rl_qp *peer;		/* if a shortcut may lead to it; it is locked too */
	int budget;
	bool postponed;			/* the scheduler wants nothing sent in this burst */
	bool delivered;			/* a packet went from one of the two QPs to the other */

	/* These describe whichever of the two QPs is sending. */
	bool routed;			/* the rest is valid */
	int route_error;
	struct rl_qp *direct;		/* takes the packets without an skb, if not NULL */
	struct rl_gid *direct_gid;	/* where they arrive */
	struct net_device *veth;	/* and which they go round, between two devices */
	struct rl_tx tx;
};

static inline void rl_burst_spend(struct rl_burst *burst, u32 bytes)
{
	burst->budget -= max_t(u32, bytes, RL_MIN_COST);
}

static inline bool rl_burst_spent(const struct rl_burst *burst)
{
	return unlikely(burst->budget <= 0);
}

#endif /* RL_TRANSPORT_BURST_H */
