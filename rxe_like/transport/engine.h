/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Work runs where it arrives: in a doorbell, the receive handler, the timer or
 * the worker. Each of those is one burst. Receiving a packet never sends one; it
 * notes what is owed, and the end of the burst sends that. So handing a packet
 * straight to another QP of the device cannot recurse.
 */
#ifndef RL_TRANSPORT_ENGINE_H
#define RL_TRANSPORT_ENGINE_H

#include "net/tx.h"
#include "transport/qp.h"

#define RL_BURST_BYTES		SZ_64K
#define RL_MIN_PACKET_COST	256

struct rl_burst {
	struct rl_qp *qp;
	struct rl_qp *peer;		/* locked too, if it is within the device */
	int budget;
	bool held;			/* it sends nothing: see moderation.h */
	bool delivered;			/* a packet went from one of them to the other */

	/* Of the QP that is sending just now. */
	struct rl_paging *paging;
	struct rl_qp *direct;		/* takes its packets without an skb */
	bool routed;
	int route_error;
	struct rl_tx tx;
};

static inline void rl_burst_spend(struct rl_burst *burst, u32 bytes)
{
	burst->budget -= max_t(u32, bytes, RL_MIN_PACKET_COST);
}

/* When the budget is spent, the rest of @qp's work goes to its worker. */
static inline bool rl_burst_continues(struct rl_burst *burst, struct rl_qp *qp)
{
	if (likely(burst->budget > 0))
		return true;
	rl_qp_kick(qp);
	return false;
}

static inline struct rl_wqe *rl_wqe_oldest(struct rl_requester *req)
{
	return list_first_entry_or_null(&req->wqes, struct rl_wqe, link);
}

static inline struct rl_wqe *rl_wqe_after(struct rl_requester *req, struct rl_wqe *wqe)
{
	return list_is_last(&wqe->link, &req->wqes) ? NULL : list_next_entry(wqe, link);
}

/* Has a request been started and not completed? */
static inline bool rl_req_busy(struct rl_requester *req)
{
	return req->fetched && rl_wqe_oldest(req)->started;
}

void rl_engine_init(struct rl_qp *qp);
void rl_engine_stop(struct rl_qp *qp);
void rl_burst_begin(struct rl_burst *burst, struct rl_qp *qp);
void rl_burst_end(struct rl_burst *burst);
void rl_burst_begin_in_task(struct rl_burst *burst, struct rl_qp *qp);
void rl_burst_end_in_task(struct rl_burst *burst);
int rl_doorbell(struct rl_qp *qp);

#endif /* RL_TRANSPORT_ENGINE_H */
