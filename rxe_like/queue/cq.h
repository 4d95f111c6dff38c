/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues: the one path that completions take, and their events. */
#ifndef RL_QUEUE_CQ_H
#define RL_QUEUE_CQ_H

#include "core/device.h"
#include "queue/cq_ring.h"

struct rl_cq {
	struct ib_cq ibcq;
	struct mutex rearrange_mutex;	/* for resizing, cleaning, and ending a hold */
	spinlock_t lock;		/* guards all below; a leaf, taken with interrupts off */
	struct rl_cq_ring ring;
	u32 produced;
	u32 published;			/* behind produced only while held */
	u8 armed;			/* IB_CQ_SOLICITED, IB_CQ_NEXT_COMP, both or neither */
	bool dead;			/* older cores can still find it by its number */
	bool rearranging;		/* entries are being moved, so a poll finds none */
	bool poll_refused;		/* a poll has found none for that reason */
	bool failed;			/* it takes no more completions */
	bool report_due;		/* IB_EVENT_CQ_ERR has yet to be delivered */

	/* Whoever sets notifying must call the handler until no call is due. */
	bool notifying;
	bool notify_due;
	struct rl_cq *next_to_notify;

	/* Moderation: an event waits for this many completions, or for the period. */
	u16 moderation_count;		/* 0 if it is off */
	u16 moderation_us;
	u16 gathered;			/* completions that wait for their event */
	struct hrtimer moderation_timer;

	/* An injected fault keeps entries from the consumer. */
	bool held;
	bool held_solicited;
	u32 held_clears;		/* rl_faults.clears when the hold began */
	u64 held_until;			/* 0 for no limit */

	struct delayed_work work;	/* reports a failure, and ends a hold */
};

/* The CQs whose handlers are to be called when the locks have been dropped. */
struct rl_cq_calls {
	struct rl_cq *first;
};

static inline struct rl_cq *to_rl_cq(struct ib_cq *ibcq)
{
	return container_of(ibcq, struct rl_cq, ibcq);
}

/* A CQ is armed by a call, or through its doorbell record. The caller holds its lock. */
static inline u8 rl_cq_armed(const struct rl_cq *cq)
{
	return cq->armed | rl_cq_ring_armed(&cq->ring);
}

/* @cq may be NULL. */
static inline bool rl_cq_report_due(const struct rl_cq *cq)
{
	return cq && READ_ONCE(cq->report_due);
}

void rl_cq_init(struct rl_cq *cq);
void rl_cq_quiesce(struct rl_cq *cq);
bool rl_cq_push(struct rl_cq *cq, const struct rl_completion *c, const struct rl_fault *hold,
		struct rl_cq_calls *calls, struct rl_why *why);
u32 rl_cq_backlog(struct rl_cq *cq);
int rl_cq_poll(struct ib_cq *ibcq, int max, struct ib_wc *wc);
int rl_cq_swap_ring(struct rl_cq *cq, struct rl_cq_ring *ring);
void rl_cq_clean(struct rl_cq *cq, u32 qpn, u32 srqn);
void rl_cq_fail(struct rl_cq *cq);

/* notify.c */
void rl_cq_notify_init(struct rl_cq *cq);
int rl_cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags flags);
void rl_cq_moderate(struct rl_cq *cq, u16 count, u16 period_us);
void rl_cq_trigger(struct rl_cq *cq, bool solicited, struct rl_cq_calls *calls);
void rl_cq_trigger_in_task(struct rl_cq *cq, bool solicited);
void rl_cq_notify(struct rl_cq_calls calls);
void rl_cq_wait_for_handler(struct rl_cq *cq);

#endif /* RL_QUEUE_CQ_H */
