/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Turns work requests into packets. Each is derived from a request and a PSN alone. */
#ifndef RL_TRANSPORT_REQUESTER_H
#define RL_TRANSPORT_REQUESTER_H

#include "transport/engine.h"

static inline bool rl_request_due(struct rl_qp *qp)
{
	return rl_qp_sends(qp) && !qp->req.retry.rnr_until &&
	       (qp->req.sending || qp->req.retry.probe_due ||
		rl_ring_count(&qp->sq.ring) > qp->req.fetched);
}

void rl_request_start(struct rl_qp *qp, u32 psn);
void rl_request(struct rl_burst *burst, struct rl_qp *qp);
void rl_request_rewind(struct rl_qp *qp);

#endif /* RL_TRANSPORT_REQUESTER_H */
