// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "queue/cq.h"

#define HOLD_POLL_NS	(4 * NSEC_PER_MSEC)
/* A program can make any number of entries look unpolled, and interrupts are off. */
#define MAX_CLEANED	16384

/* The CQs whose handlers this CPU is to call once it has dropped its locks. */
static DEFINE_PER_CPU(struct rl_cq *, to_notify);

static void publish(struct rl_cq *cq, bool solicited)
{
	lockdep_assert_held(&cq->lock);

	rl_cq_ring_publish(&cq->ring, cq->published, cq->produced);
	cq->published = cq->produced;
	if (!(cq->armed & IB_CQ_NEXT_COMP) && !(cq->armed && solicited))
		return;

	cq->armed = 0;
	cq->notify_due = true;
	if (!cq->notifying) {
		cq->notifying = true;
		cq->next_to_notify = __this_cpu_read(to_notify);
		__this_cpu_write(to_notify, cq);
	}
}

static void notify(struct rl_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	while (cq->notify_due) {
		cq->notify_due = false;
		spin_unlock_irqrestore(&cq->lock, flags);
		if (cq->ibcq.comp_handler)
			cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
		spin_lock_irqsave(&cq->lock, flags);
	}
	cq->notifying = false;
	spin_unlock_irqrestore(&cq->lock, flags);
}

/* Follows every rl_cq_push(): after all locks are dropped, before bottom halves are on. */
void rl_cq_notify_pending(void)
{
	struct rl_cq *cq;

	while ((cq = __this_cpu_read(to_notify))) {
		__this_cpu_write(to_notify, cq->next_to_notify);
		notify(cq);
	}
}

static void fail(struct rl_cq *cq)
{
	WRITE_ONCE(cq->failed, true);
	mod_delayed_work(rl_urgent_wq, &cq->work, 0);
}

void rl_cq_fail(struct rl_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (!cq->dead)
		fail(cq);
	spin_unlock_irqrestore(&cq->lock, flags);
}

static void begin_hold(struct rl_cq *cq, const struct rl_fault *hold)
{
	cq->held = true;
	cq->held_solicited = false;
	cq->held_clears = hold->clears;
	cq->held_until = hold->delay_us ? ktime_get_ns() + (u64)hold->delay_us * NSEC_PER_USEC : 0;
	queue_delayed_work(rl_urgent_wq, &cq->work, 1);
}

/*
 * Adds a completion, unless the CQ has failed or does so now by overrunning: only
 * then is there a reason in @why. With a @hold the consumer does not see it yet.
 */
bool rl_cq_push(struct rl_cq *cq, const struct rl_completion *c, const struct rl_fault *hold,
		struct rl_why *why)
{
	bool solicited = c->solicited || c->status;
	unsigned long flags;
	bool failed;

	spin_lock_irqsave(&cq->lock, flags);
	why->reason = RXE_LIKE_REASON_NONE;
	if (unlikely(!cq->failed &&
		     rl_cq_ring_unpolled(&cq->ring, cq->produced) == cq->ring.mask)) {
		*why = RL_WHY(CQ_OVERRUN, cq->ibcq.res.id, cq->ring.mask);
		fail(cq);
	}
	failed = cq->failed;
	if (likely(!failed)) {
		rl_cq_ring_write(&cq->ring, cq->produced++, c);
		if (unlikely(hold && !cq->held))
			begin_hold(cq, hold);
		if (unlikely(cq->held))
			cq->held_solicited |= solicited;
		else
			publish(cq, solicited);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return !failed;
}

static void review_hold(struct rl_cq *cq)
{
	struct rl_dev *dev = to_rl_dev(cq->ibcq.device);

	cq->held = cq->held_clears == READ_ONCE(dev->faults.clears) &&
		   (!cq->held_until || ktime_get_ns() < cq->held_until);
	if (cq->held)
		queue_delayed_work(rl_urgent_wq, &cq->work, nsecs_to_jiffies(HOLD_POLL_NS) ?: 1);
	else if (cq->published != cq->produced)
		publish(cq, cq->held_solicited);
}

static void cq_work(struct work_struct *work)
{
	struct rl_cq *cq = container_of(to_delayed_work(work), struct rl_cq, work);
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};
	bool report;

	local_bh_disable();
	spin_lock_irq(&cq->lock);
	if (cq->held)
		review_hold(cq);
	report = cq->failed && !cq->failure_reported;
	spin_unlock_irq(&cq->lock);
	rl_cq_notify_pending();
	local_bh_enable();

	if (!report)
		return;
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
	WRITE_ONCE(cq->failure_reported, true);
}

void rl_cq_init(struct rl_cq *cq)
{
	spin_lock_init(&cq->lock);
	INIT_DELAYED_WORK(&cq->work, cq_work);
}

/* Waits until the handler has been called for the completions so far. */
void rl_cq_wait_for_handler(struct rl_cq *cq)
{
	bool notifying;

	spin_lock_irq(&cq->lock);
	notifying = cq->notifying;
	spin_unlock_irq(&cq->lock);
	/* A duty is taken and done with bottom halves off, so a grace period outlasts it. */
	if (notifying)
		synchronize_rcu();
}

/* No QP uses the CQ any more. Waits until no handler runs or will. */
void rl_cq_quiesce(struct rl_cq *cq)
{
	spin_lock_irq(&cq->lock);
	cq->dead = true;
	spin_unlock_irq(&cq->lock);
	cancel_delayed_work_sync(&cq->work);
	rl_cq_wait_for_handler(cq);
}

int rl_cq_arm(struct ib_cq *ibcq, enum ib_cq_notify_flags flags)
{
	struct rl_cq *cq = to_rl_cq(ibcq);
	unsigned long irq_flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, irq_flags);
	cq->armed |= flags & IB_CQ_SOLICITED_MASK;
	missed = (flags & IB_CQ_REPORT_MISSED_EVENTS) &&
		 rl_cq_ring_unpolled(&cq->ring, cq->published);
	spin_unlock_irqrestore(&cq->lock, irq_flags);
	return missed;
}

/* The completions that the consumer has yet to poll, unless it is waiting for an event. */
u32 rl_cq_backlog(struct rl_cq *cq)
{
	unsigned long flags;
	u32 backlog;

	spin_lock_irqsave(&cq->lock, flags);
	backlog = cq->armed ? 0 : rl_cq_ring_unpolled(&cq->ring, cq->published);
	spin_unlock_irqrestore(&cq->lock, flags);
	return backlog;
}

int rl_cq_poll(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct rl_cq *cq = to_rl_cq(ibcq);
	unsigned long flags;
	int polled;

	if (ibcq->uobject)
		return -EINVAL;
	spin_lock_irqsave(&cq->lock, flags);
	polled = rl_cq_ring_poll(&cq->ring, wc, max);
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

/*
 * Moves the unpolled entries to the new @ring, and leaves the old one in its
 * place. The format can change only before the first completion.
 */
int rl_cq_swap_ring(struct rl_cq *cq, struct rl_cq_ring *ring)
{
	u32 unpolled, consumer, i;
	int err = 0;

	spin_lock_irq(&cq->lock);
	unpolled = rl_cq_ring_unpolled(&cq->ring, cq->produced);
	consumer = cq->produced - unpolled;
	if (unpolled > ring->mask ||
	    (ring->format != cq->ring.format && (cq->produced || unpolled))) {
		err = -EINVAL;
	} else {
		for (i = consumer; i != cq->produced; i++)
			rl_cq_ring_copy(ring, i, &cq->ring, i);
		rl_cq_ring_retire(ring, consumer, consumer);
		rl_cq_ring_publish(ring, cq->published, cq->published);
		swap(cq->ring, *ring);
		cq->ibcq.cqe = cq->ring.mask;
	}
	spin_unlock_irq(&cq->lock);
	return err;
}

/* The library cleans the mthca rings of programs itself. */
static u32 entries_to_clean(const struct rl_cq *cq)
{
	u32 unpolled = rl_cq_ring_unpolled(&cq->ring, cq->produced);

	if (cq->ibcq.uobject && (cq->ring.format != RL_CQ_STOCK || unpolled > MAX_CLEANED))
		return 0;
	return unpolled;
}

/* Drops a silent QP's entries. Older ones slide towards the producer, in order. */
void rl_cq_clean(struct rl_cq *cq, u32 qpn)
{
	u32 held, unpolled, dropped = 0, i;
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	held = cq->produced - cq->published;
	unpolled = entries_to_clean(cq);
	for (i = 1; i <= unpolled; i++) {
		u32 index = cq->produced - i;

		if (rl_cq_ring_qpn(&cq->ring, index) == qpn) {
			dropped++;
			cq->published += i <= held;
		} else if (dropped) {
			rl_cq_ring_copy(&cq->ring, index + dropped, &cq->ring, index);
		}
	}
	if (dropped) {
		rl_cq_ring_retire(&cq->ring, cq->produced - unpolled,
				  cq->produced - unpolled + dropped);
		rl_cq_ring_publish(&cq->ring, cq->published, cq->published);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
}
