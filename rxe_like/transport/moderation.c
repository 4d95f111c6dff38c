// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/moderation.h"

#define MIN_BACKLOG	8	/* completions that have not been polled */
#define MAX_LENGTH	1024
#define MAX_GAP_NS	(50 * NSEC_PER_USEC)
/* The wait is this many gaps at most, so it scales with the machine. */
#define MAX_GATHERED	16

static bool may_gather(struct rl_qp *qp)
{
	return qp->type == IB_QPT_RC && qp->state == IB_QPS_RTS && !qp->route.local &&
	       qp->moderation.last_length <= MAX_LENGTH && READ_ONCE(qp->dev->batch) &&
	       rl_cq_backlog(qp->send_cq) >= MIN_BACKLOG;
}

/* Can this doorbell wait? If so, the timer takes over unless a later one does. */
bool rl_moderation_holds(struct rl_qp *qp)
{
	struct rl_moderation *moderation = &qp->moderation;
	/* If the peer has sent a message since, this may be the reply that it waits for. */
	bool one_way = moderation->last_msn == qp->resp.msn;
	u64 now, gap;

	moderation->last_msn = qp->resp.msn;
	if (!one_way || !may_gather(qp)) {
		moderation->last_doorbell = 0;
		return false;
	}
	now = ktime_get_ns();
	gap = now - moderation->last_doorbell;
	moderation->last_doorbell = now;
	if (gap > MAX_GAP_NS || rl_ring_count(&qp->sq.ring) - qp->req.fetched >= MAX_GATHERED)
		return false;
	if (!qp->resume_at)
		rl_qp_pause_until(qp, now + MAX_GATHERED * gap);
	return true;
}

/* The time that a doorbell has spent sending is no part of the gap to the next. */
void rl_moderation_note(struct rl_qp *qp)
{
	if (qp->moderation.last_doorbell)
		qp->moderation.last_doorbell = ktime_get_ns();
}
