// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/moderation.h"

#define MIN_BACKLOG	8	/* completions that have not been polled */
#define MAX_LENGTH	1024
#define MIN_STREAK	4	/* doorbells that go through before any is held */
#define MAX_GAP_NS	(100 * NSEC_PER_USEC)
/* The wait is this many gaps at most, so it scales with the machine. */
#define MAX_GATHERED	16

/* Only a hint, so the slot need not be believed. */
static bool newest_is_signalled(const struct rl_sq *sq)
{
	const struct rl_ring *ring = &sq->ring;
	const struct rxe_send_wqe *slot;

	slot = rl_ring_slot(ring, ring->consumer + rl_ring_count(ring) - 1);
	return sq->signal_all || READ_ONCE(slot->wr.send_flags) & IB_SEND_SIGNALED;
}

static bool may_gather(struct rl_qp *qp)
{
	return qp->type == IB_QPT_RC && qp->state == IB_QPS_RTS && !qp->route.local &&
	       qp->moderation.last_length <= MAX_LENGTH && READ_ONCE(qp->dev->batch) &&
	       (!newest_is_signalled(&qp->sq) || rl_cq_backlog(qp->send_cq) >= MIN_BACKLOG);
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
	moderation->streak = gap > MAX_GAP_NS ? 0 : min(moderation->streak + 1, MIN_STREAK);
	if (moderation->streak < MIN_STREAK ||
	    rl_ring_count(&qp->sq.ring) - qp->req.fetched >= MAX_GATHERED)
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
