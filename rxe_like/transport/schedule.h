/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* When a QP runs. schedule.c has the overview. */
#ifndef RL_TRANSPORT_SCHEDULE_H
#define RL_TRANSPORT_SCHEDULE_H

#include "transport/qp.h"

/* What starts a burst. */
enum rl_trigger {
	RL_BY_DOORBELL,
	RL_BY_PACKET,
	RL_BY_TIMER,
	RL_BY_WORKER,
	RL_BY_VERB,		/* or by an injected event */
	RL_BY_REMOVAL,		/* of the netdev; the caller holds no lock of a consumer's */
};

enum rl_when {
	RL_NOW,			/* in this burst */
	RL_IN_WORKER,
	RL_AT_DEADLINE,
	RL_WHEN_WOKEN,		/* whatever ends the wait will start a burst */
};

void rl_schedule_init(struct rl_qp *qp, work_func_t worker,
		      enum hrtimer_restart (*timer)(struct hrtimer *));
void rl_schedule_cancel(struct rl_qp *qp);
enum rl_when rl_schedule_burst(struct rl_qp *qp, enum rl_trigger trigger);
void rl_schedule_join(struct rl_qp *qp);
void rl_schedule_after(struct rl_qp *qp, unsigned long stops);
void rl_schedule_look(struct rl_qp *qp, u32 delay_ns);
void rl_schedule_timer(struct rl_qp *qp);
void rl_schedule_worker(struct rl_qp *qp);
void rl_schedule_resume_timer(struct rl_qp *qp);

/*
 * Keeps the timer from being started until rl_schedule_resume_timer(). Over a virtual
 * netdev the ACK arrives as soon as bottom halves are on, and the timer is then not needed.
 */
static inline void rl_schedule_defer_timer(struct rl_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	qp->schedule.timer_deferrals++;
}

#endif /* RL_TRANSPORT_SCHEDULE_H */
