// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/congestion.h"
#include "transport/emit.h"

/* Rates are in bytes per millisecond. */
#define FULL_RATE	2500000		/* 20 Gb/s: above this the limit is lifted */
#define MIN_RATE	1000

#define NOTIFY_NS	(50 * NSEC_PER_USEC)	/* between two CNPs that we send */
#define DECREASE_NS	(200 * NSEC_PER_USEC)	/* between two halvings */
#define INCREASE_NS	(4 * NSEC_PER_MSEC)	/* without a CNP, for each step of 1/8 */
#define SLACK_NS	(100 * NSEC_PER_USEC)	/* how far sending may run ahead or behind */

void rl_congestion_marked(struct rl_qp *qp)
{
	struct rl_congestion *cc = &qp->congestion;
	u64 now = ktime_get_ns();

	if (now - cc->notified_at < NOTIFY_NS)
		return;
	cc->notified_at = now;
	cc->notify_due = true;
}

void rl_congestion_notify(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_packet cnp = { .opcode = RL_CNP };

	qp->congestion.notify_due = false;
	if (!rl_emit(burst, qp, &cnp, NULL))
		rl_count(qp->stats, RL_CNT_CNP_SENT);
}

static void recover(struct rl_congestion *cc, u64 now)
{
	while (cc->rate && now - cc->changed_at >= INCREASE_NS) {
		cc->changed_at += INCREASE_NS;
		cc->rate += cc->rate / 8;
		if (cc->rate > FULL_RATE)
			cc->rate = 0;
	}
}

/* A CNP has arrived. */
void rl_congestion_react(struct rl_qp *qp)
{
	struct rl_congestion *cc = &qp->congestion;
	u64 now = ktime_get_ns();

	if (rl_qp_is_datagram(qp) || (cc->rate && now - cc->changed_at < DECREASE_NS)) {
		rl_count(qp->stats, RL_CNT_CNP_IGNORED);
		return;
	}
	recover(cc, now);
	cc->rate = max_t(u32, (cc->rate ?: FULL_RATE) / 2, MIN_RATE);
	cc->changed_at = now;
	rl_count(qp->stats, RL_CNT_CNP_HANDLED);
}

bool rl_congestion_allows(struct rl_qp *qp)
{
	struct rl_congestion *cc = &qp->congestion;
	u64 now = ktime_get_ns();

	recover(cc, now);
	cc->next_send = max(cc->next_send, now - SLACK_NS);
	if (!cc->rate || cc->next_send <= now + SLACK_NS)
		return true;
	rl_qp_pause_until(qp, cc->next_send);
	return false;
}

void rl_congestion_spend(struct rl_qp *qp, u32 bytes)
{
	qp->congestion.next_send += div_u64((u64)bytes * NSEC_PER_MSEC, qp->congestion.rate);
}
