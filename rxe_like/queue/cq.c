// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Completion queues: adding entries, failing, and the operations that move entries about.
 * cq_ring.c knows the formats, and notify.c calls the completion handler.
 */
#include "queue/cq.h"

#define HOLD_POLL_NS	(4 * NSEC_PER_MSEC)
/* Interrupts are off under a CQ's lock, so long loops drop it after this many entries. */
#define ENTRIES_AT_ONCE	1024

static void publish_entries(struct rl_cq *cq, u32 end)
{
	rl_cq_ring_publish(&cq->ring, cq->published, end);
	cq->published = end;
}

static void report_cq_error(struct rl_cq *cq)
{
	WRITE_ONCE(cq->report_due, true);
	mod_delayed_work(rl_urgent_wq, &cq->work, 0);
}

/*
 * Injects a fatal error. The caller then fails the QPs that use the CQ. A program's CQ takes no
 * more completions. A kernel consumer's keeps working: ib_drain_qp() would wait for ever for its
 * last completion, and the core's pool hands the same CQ to the next connection.
 */
void rl_cq_fail(struct rl_cq *cq)
{
	unsigned long flags;

	spin_lock_irqsave(&cq->lock, flags);
	if (!cq->dead && !cq->failed) {
		cq->failed = cq->ibcq.uobject;
		report_cq_error(cq);
	}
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

static noinline void overrun(struct rl_cq *cq, struct rl_why *why)
{
	bool ignored = cq->ring.flags & RXE_LIKE_CQ_IGNORE_OVERRUN;

	*why = rl_cq_ring_overshot(&cq->ring) ? RL_WHY(STOCK_POLL_BUG, cq->ibcq.res.id) :
						RL_WHY(CQ_OVERRUN, cq->ibcq.res.id, cq->ring.mask);
	if (ignored)
		return;
	cq->failed = true;
	report_cq_error(cq);
}

/**
 * rl_cq_push() - add a completion
 * @cq: the CQ
 * @c: the completion
 * @hold: if not NULL, a fault that keeps this entry and later ones from the consumer
 * @calls: gets the CQ if its handler is now due
 * @why: gets a reason if this completion overruns the CQ, and none otherwise
 *
 * Context: bottom halves off. The caller must pass @calls to rl_cq_notify() afterwards.
 * Return: false if the CQ has failed, now or earlier. A completion that overruns the CQ is
 * lost, even if the CQ ignores overruns and so does not fail.
 */
bool rl_cq_push(struct rl_cq *cq, const struct rl_completion *c, const struct rl_fault *hold,
		struct rl_cq_calls *calls, struct rl_why *why)
{
	bool solicited = c->solicited || c->status;
	unsigned long flags;
	bool failed;

	spin_lock_irqsave(&cq->lock, flags);
	why->reason = RXE_LIKE_REASON_NONE;
	if (unlikely(!cq->failed && !rl_cq_ring_has_room(&cq->ring, cq->produced, cq->published)))
		overrun(cq, why);
	failed = cq->failed;
	if (likely(!failed && !why->reason)) {
		rl_cq_ring_write(&cq->ring, cq->produced++, c);
		if (unlikely(hold && !cq->held))
			begin_hold(cq, hold);
		if (unlikely(cq->held)) {
			cq->held_solicited |= solicited;
		} else {
			publish_entries(cq, cq->produced);
			rl_cq_trigger(cq, solicited, calls);
		}
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return !failed;
}

/* Lets interrupts and other tasks run. Producers may add entries meanwhile. */
static void relax_cq_lock(struct rl_cq *cq) __must_hold(&cq->lock)
{
	lockdep_assert_held(&cq->rearrange_mutex);

	spin_unlock_irq(&cq->lock);
	cond_resched();
	spin_lock_irq(&cq->lock);
}

static bool hold_is_over(struct rl_cq *cq)
{
	struct rl_dev *dev = to_rl_dev(cq->ibcq.device);

	return cq->held_clears != READ_ONCE(dev->faults.clears) ||
	       (cq->held_until && ktime_get_ns() >= cq->held_until);
}

static void review_hold(struct rl_cq *cq)
{
	bool released = false, solicited;

	mutex_lock(&cq->rearrange_mutex);
	spin_lock_irq(&cq->lock);
	if (cq->held && hold_is_over(cq)) {
		released = cq->published != cq->produced;
		while (cq->produced - cq->published > ENTRIES_AT_ONCE) {
			publish_entries(cq, cq->published + ENTRIES_AT_ONCE);
			relax_cq_lock(cq);
		}
		publish_entries(cq, cq->produced);
		cq->held = false;
	} else if (cq->held) {
		queue_delayed_work(rl_urgent_wq, &cq->work, nsecs_to_jiffies(HOLD_POLL_NS) ?: 1);
	}
	solicited = cq->held_solicited;
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->rearrange_mutex);
	if (released)
		rl_cq_trigger_in_task(cq, solicited);
}

static void cq_work(struct work_struct *work)
{
	struct rl_cq *cq = container_of(to_delayed_work(work), struct rl_cq, work);
	struct ib_event event = {
		.device = cq->ibcq.device,
		.element.cq = &cq->ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	review_hold(cq);
	if (!rl_cq_report_due(cq))
		return;
	if (cq->ibcq.event_handler)
		cq->ibcq.event_handler(&event, cq->ibcq.cq_context);
	WRITE_ONCE(cq->report_due, false);
}

void rl_cq_init(struct rl_cq *cq)
{
	mutex_init(&cq->rearrange_mutex);
	spin_lock_init(&cq->lock);
	INIT_DELAYED_WORK(&cq->work, cq_work);
	rl_cq_notify_init(cq);
}

/* Waits until no handler runs or will run. No QP may use the CQ any more. */
void rl_cq_quiesce(struct rl_cq *cq)
{
	spin_lock_irq(&cq->lock);
	cq->dead = true;
	spin_unlock_irq(&cq->lock);
	cancel_delayed_work_sync(&cq->work);
	hrtimer_cancel(&cq->moderation_timer);
	/* A kernel consumer has stopped its polling by now, and must not be called again. */
	cq->gathered = 0;
	rl_cq_wait_for_handler(cq);
}

/* Returns how many completions the consumer has yet to poll, or 0 if it waits for an event. */
u32 rl_cq_backlog(struct rl_cq *cq)
{
	unsigned long flags;
	u32 backlog;

	spin_lock_irqsave(&cq->lock, flags);
	backlog = rl_cq_armed(cq) ? 0 : rl_cq_ring_unpolled(&cq->ring, cq->published);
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
	cq->poll_refused = cq->rearranging;
	polled = cq->rearranging ? 0 : rl_cq_ring_poll(&cq->ring, wc, max);
	spin_unlock_irqrestore(&cq->lock, flags);
	return polled;
}

/* Keeps a kernel consumer from polling. A program's provider does the same with its own lock. */
static void begin_rearranging(struct rl_cq *cq) __acquires(&cq->lock)
{
	mutex_lock(&cq->rearrange_mutex);
	spin_lock_irq(&cq->lock);
	cq->rearranging = true;
}

static void end_rearranging(struct rl_cq *cq) __releases(&cq->lock)
{
	bool missed = cq->poll_refused && rl_cq_ring_unpolled(&cq->ring, cq->published);

	cq->rearranging = false;
	cq->poll_refused = false;
	spin_unlock_irq(&cq->lock);
	mutex_unlock(&cq->rearrange_mutex);
	/* A consumer whose poll was refused may now be waiting for an event. */
	if (missed)
		rl_cq_trigger_in_task(cq, true);
}

/* The entries keep their free-running indices. Returns false if they do not fit. */
static bool copy_unpolled(struct rl_cq *cq, struct rl_cq_ring *ring) __must_hold(&cq->lock)
{
	u32 first = cq->produced - rl_cq_ring_unpolled(&cq->ring, cq->produced);
	u32 copied;

	for (copied = 0; first + copied != cq->produced; copied++) {
		if (cq->produced - first > ring->mask)
			return false;
		rl_cq_ring_copy(ring, first + copied, &cq->ring, first + copied);
		if (copied % ENTRIES_AT_ONCE == ENTRIES_AT_ONCE - 1)
			relax_cq_lock(cq);
	}
	rl_cq_ring_retire(ring, first, first);
	rl_cq_ring_publish(ring, cq->published, cq->published);
	rl_cq_ring_set_armed(ring, rl_cq_ring_armed(&cq->ring));
	if (ring->format == RL_CQ_STOCK)
		ring->most_unpolled = copied;
	return true;
}

/**
 * rl_cq_swap_ring() - resize a CQ while completions keep arriving
 * @cq: the CQ
 * @ring: a new, empty ring of the same kind. After success it holds the old one, to be freed.
 *
 * Context: may sleep.
 * Return: 0, or -EINVAL if the unpolled entries do not fit.
 */
int rl_cq_swap_ring(struct rl_cq *cq, struct rl_cq_ring *ring)
{
	bool moved;

	begin_rearranging(cq);
	moved = copy_unpolled(cq, ring);
	if (moved) {
		swap(cq->ring, *ring);
		cq->ibcq.cqe = cq->ring.mask;
	}
	end_rearranging(cq);
	return moved ? 0 : -EINVAL;
}

/* Gathers a QP's or an SRQ's entries at the start of the @count before @end, and counts them. */
static u32 squeeze_out(struct rl_cq *cq, u32 qpn, u32 srqn, u32 end, u32 count)
	__must_hold(&cq->lock)
{
	u32 held = end - cq->published, dropped = 0, age;

	for (age = 1; age <= count; age++) {
		u32 index = end - age;

		if (rl_cq_ring_is_from(&cq->ring, index, qpn, srqn)) {
			dropped++;
			cq->published += age <= held;
		} else if (dropped) {
			rl_cq_ring_swap(&cq->ring, index + dropped, index);
		}
		if (age % ENTRIES_AT_ONCE == 0)
			relax_cq_lock(cq);
	}
	return dropped;
}

/* A provider can clean only what it sees, so it gets those entries that a rule holds back. */
static void release_held(struct rl_cq *cq, u32 qpn, u32 srqn)
{
	u32 first, end;

	begin_rearranging(cq);
	first = cq->published;
	end = first + squeeze_out(cq, qpn, srqn, cq->produced, cq->produced - first);
	while (first != end) {
		u32 step = min_t(u32, end - first, ENTRIES_AT_ONCE);

		rl_cq_ring_publish(&cq->ring, first, first + step);
		first += step;
		relax_cq_lock(cq);
	}
	end_rearranging(cq);
}

/**
 * rl_cq_clean() - remove a QP's entries from a kernel consumer's CQ
 * @cq: the CQ
 * @qpn: a QP that is in RESET, and so adds no more entries
 * @srqn: if not 0, an XRC SRQ that has been removed, in place of the QP
 *
 * A program's CQ is left alone, because the device cannot know which of its entries the
 * program is reading. Its provider does the cleaning, under the lock that polling takes.
 *
 * Context: may sleep.
 */
void rl_cq_clean(struct rl_cq *cq, u32 qpn, u32 srqn)
{
	u32 unpolled, first, dropped;

	if (cq->ibcq.uobject) {
		if (READ_ONCE(cq->held) && cq->ring.format == RL_CQ_MTHCA)
			release_held(cq, qpn, srqn);
		return;
	}
	begin_rearranging(cq);
	unpolled = rl_cq_ring_unpolled(&cq->ring, cq->produced);
	first = cq->produced - unpolled;
	for (dropped = squeeze_out(cq, qpn, srqn, cq->produced, unpolled); dropped;) {
		u32 step = min_t(u32, dropped, ENTRIES_AT_ONCE);

		rl_cq_ring_retire(&cq->ring, first, first + step);
		first += step;
		dropped -= step;
		relax_cq_lock(cq);
	}
	end_rearranging(cq);
}
