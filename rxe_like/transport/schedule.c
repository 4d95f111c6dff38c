// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The scheduler is the one place that decides when a QP runs.
 *
 * Work normally runs where it arrives: in the doorbell's system call, in the receive
 * softirq, or in the QP's timer. Each QP also has a worker, for what is too much to do
 * there. The engine consults the scheduler twice in each burst:
 *
 * - At the start, rl_schedule_burst() says whether to send now, to leave the sending to
 *   the worker, or to wait for more doorbells.
 * - At the end, the senders have returned why they stopped, and rl_schedule_after()
 *   turns that into "in the worker", "at a deadline" or "when woken".
 *
 * One timer serves every deadline: those in enum rl_deadline, and the requester's ACK
 * timeout, tail probe and RNR wait, whose lengths retry.c decides. The timer is only ever
 * moved earlier. If it fires with nothing due, it is simply started again.
 *
 * The QP's lock guards all of this, except that rl_schedule_worker() needs no lock.
 */
#include "compat.h"
#include "transport/fetch.h"
#include "transport/retry.h"
#include "transport/schedule.h"

/* Requests up to this length are gathered by moderation. Longer ones fill a batch alone. */
#define SMALL_REQUEST		1024
/* With so many completions unpolled, a program is filling a deep queue and expects no wait. */
#define POSTING_BACKLOG		32

#define MIN_STREAK	4	/* doorbells that go through before any is held */
#define MAX_GAP_NS	(100 * NSEC_PER_USEC)

#define SHORT_BACKOFF_NS	(100 * NSEC_PER_USEC)
#define LONG_BACKOFF_NS		(1 * NSEC_PER_MSEC)
#define TURN_TICK_NS		(50 * NSEC_PER_USEC)

/* What follows each reason to stop. */
static const struct resumption {
	u8 when;		/* enum rl_when */
	u8 deadline;		/* enum rl_deadline */
	u32 backoff_ns;
} resumptions[RL_NUM_STOPS] = {
	[RL_STOP_NONE]		= { RL_WHEN_WOKEN },
	[RL_STOP_PEER]		= { RL_WHEN_WOKEN },	/* by a packet or the retry clocks */
	[RL_STOP_FAILED]	= { RL_WHEN_WOKEN },	/* by the ACK for earlier requests */
	[RL_STOP_CREDIT]	= { RL_WHEN_WOKEN },	/* by net/credit.c */
	[RL_STOP_PAGE]		= { RL_WHEN_WOKEN },	/* by mem/paging.c */
	[RL_STOP_BUDGET]	= { RL_IN_WORKER },
	[RL_STOP_CPU]		= { RL_IN_WORKER, RL_DEADLINE_BACKOFF, SHORT_BACKOFF_NS },
	[RL_STOP_RATE]		= { RL_AT_DEADLINE, RL_DEADLINE_RATE },
	[RL_STOP_MEMORY]	= { RL_AT_DEADLINE, RL_DEADLINE_BACKOFF, SHORT_BACKOFF_NS },
	[RL_STOP_BUSY]		= { RL_AT_DEADLINE, RL_DEADLINE_BACKOFF, SHORT_BACKOFF_NS },
	[RL_STOP_QDISC]		= { RL_AT_DEADLINE, RL_DEADLINE_BACKOFF, LONG_BACKOFF_NS },
	[RL_STOP_HELD]		= { RL_AT_DEADLINE, RL_DEADLINE_HOLD },
	[RL_STOP_PAUSED]	= { RL_AT_DEADLINE, RL_DEADLINE_PAUSE },
};

/* Queues the QP's worker, on the CPU that its packets are leaving from. Any context will do. */
void rl_schedule_worker(struct rl_qp *qp)
{
	queue_work_on(rl_credit_cpu(qp->credit), qp->schedule.wq, &qp->schedule.work);
}

static void set_deadline(struct rl_schedule *schedule, enum rl_deadline which, u64 at)
{
	if (!__test_and_set_bit(which, &schedule->deadlines_set) || at < schedule->deadline[which])
		schedule->deadline[which] = at;
}

/* The flag is only a hint, so it does not matter that the program can change it. */
static bool newest_is_signalled(const struct rl_sq *sq)
{
	const struct rl_ring *ring = &sq->ring;
	const struct rxe_send_wqe *slot;

	slot = rl_ring_slot(ring, ring->consumer + rl_ring_count(ring) - 1);
	return sq->signal_all || READ_ONCE(slot->wr.send_flags) & IB_SEND_SIGNALED;
}

/* Returns whether nobody seems to be waiting for the small request that was just posted. */
static bool may_moderate(struct rl_qp *qp)
{
	/* If the peer has sent a message meanwhile, this may be the reply that it waits for. */
	bool one_way = qp->moderation.last_msn == qp->resp.msn;

	qp->moderation.last_msn = qp->resp.msn;
	return one_way && qp->is.reliable && qp->state == IB_QPS_RTS && !qp->route.local &&
	       READ_ONCE(qp->dev->batch) &&
	       (!newest_is_signalled(&qp->sq) ||
		rl_cq_backlog(qp->send_cq) >= RXE_LIKE_GATHER_BACKLOG);
}

/*
 * Doorbell moderation. When a program streams small requests without waiting for them, its
 * doorbells gather, so that the requests cross the network stack as one batch and draw one ACK.
 * @posted requests have ever been posted, of which @gathered have not been fetched. Returns the
 * time by which they must be sent, or 0 to send them now.
 */
static u64 hold_until(struct rl_moderation *moderation, u32 posted, u32 gathered)
{
	u64 now = ktime_get_ns();
	u64 gap = now - moderation->last_doorbell;

	/* After a doorbell that was held, the provider has left out those of the next requests. */
	if (moderation->held)
		gap = div_u64(gap, clamp(posted - moderation->posted, 1U, RXE_LIKE_MAX_GATHERED));
	moderation->last_doorbell = now;
	moderation->posted = posted;
	moderation->streak = gap > MAX_GAP_NS ? 0 : min(moderation->streak + 1, MIN_STREAK);
	moderation->held = moderation->streak == MIN_STREAK && gathered < RXE_LIKE_MAX_GATHERED;
	/* Measured in gaps, the wait scales with the speed of the machine. */
	return moderation->held ? now + RXE_LIKE_MAX_GATHERED * gap : 0;
}

static enum rl_when schedule_doorbell(struct rl_qp *qp)
{
	bool small = qp->req.last_length <= SMALL_REQUEST;
	u64 until;

	if (small && may_moderate(qp)) {
		until = hold_until(&qp->moderation, qp->sq.done + rl_ring_count(&qp->sq.ring),
				   rl_unfetched(qp));
		if (!until)
			return RL_NOW;
		set_deadline(&qp->schedule, RL_DEADLINE_MODERATION, until);
		return RL_AT_DEADLINE;
	}
	/* The program may be waiting for this request, so a stream has to start afresh. */
	qp->moderation.last_doorbell = 0;

	/*
	 * If every post moved its own data, a program that fills a deep queue before it polls
	 * would not reach its first poll until all of the queue had been transferred.
	 */
	return !small && rl_cq_backlog(qp->send_cq) >= POSTING_BACKLOG ? RL_IN_WORKER : RL_NOW;
}

static enum rl_when schedule_trigger(struct rl_qp *qp, enum rl_trigger trigger)
{
	switch (trigger) {
	case RL_BY_DOORBELL:
		/* A dead QP may have outlived its CQ. */
		return unlikely(qp->dead) ? RL_NOW : schedule_doorbell(qp);
	case RL_BY_PACKET:
		/* A backlog stays with the worker. Driven by ACKs, it would never leave softirq. */
		return work_pending(&qp->schedule.work) ? RL_IN_WORKER : RL_NOW;
	case RL_BY_VERB:
		/* A kernel consumer may hold a lock that its completion handler takes. */
		return rl_qp_is_kernel(qp) ? RL_IN_WORKER : RL_NOW;
	case RL_BY_TIMER:
		qp->schedule.timer_at = 0;
		if (unlikely(qp->schedule.look_at) && qp->schedule.look_at <= ktime_get_ns())
			qp->schedule.look_at = 0;
		/* All due timers run before the CPU receives again. Between workers it can. */
		return rl_cpu_backlog() >= NAPI_POLL_WEIGHT ? RL_IN_WORKER : RL_NOW;
	default:
		return RL_NOW;
	}
}

static void set_gathering(struct rl_qp *qp, bool gathering)
{
	qp->moderation.gathering = gathering;
	/* Pairs with the provider: either it sees the flag cleared, or we see its request. */
	smp_store_mb(qp->sq.ring.shared->RXE_LIKE_SQ_GATHERING, gathering);
}

/* A burst of its peer runs @qp too. That ends its deadlines, so doorbells must not wait for one. */
void rl_schedule_join(struct rl_qp *qp)
{
	if (unlikely(qp->moderation.gathering) && !qp->dead)
		set_gathering(qp, false);
}

/**
 * rl_schedule_burst() - decide where the work that a burst finds is done
 * @qp: the QP
 * @trigger: what has started the burst
 *
 * Context: the QP's lock.
 * Return: RL_NOW. Or RL_IN_WORKER, and the burst sends only ACKs. Or RL_AT_DEADLINE, and the
 * burst sends nothing.
 */
enum rl_when rl_schedule_burst(struct rl_qp *qp, enum rl_trigger trigger)
{
	enum rl_when when = schedule_trigger(qp, trigger);
	bool gathering = when == RL_AT_DEADLINE;

	lockdep_assert_held(&qp->lock);

	if (unlikely(qp->moderation.gathering != gathering) && !qp->dead)
		set_gathering(qp, gathering);
	return when;
}

static u64 resumption_time(const struct rl_qp *qp, const struct resumption *next)
{
	switch (next->deadline) {
	case RL_DEADLINE_RATE:
		return qp->congestion.next_send;
	case RL_DEADLINE_HOLD:
		return qp->req.held_until;
	case RL_DEADLINE_PAUSE:
		return qp->resp.paused_until;
	default:
		return ktime_get_ns() + next->backoff_ns;
	}
}

static void schedule_resumption(struct rl_qp *qp, enum rl_stop stop)
{
	const struct resumption *next = &resumptions[stop];
	enum rl_when when = next->when;

	/* A work item that queues itself stays on its CPU, so only the timer can move it. */
	if (stop == RL_STOP_CPU && current_work() == &qp->schedule.work)
		when = RL_AT_DEADLINE;

	if (when == RL_IN_WORKER)
		rl_schedule_worker(qp);
	else if (when == RL_AT_DEADLINE)
		set_deadline(&qp->schedule, next->deadline, resumption_time(qp, next));
}

/* Runs @qp after @delay_ns, for requests that come without a doorbell. Within a burst. */
void rl_schedule_look(struct rl_qp *qp, u32 delay_ns)
{
	lockdep_assert_held(&qp->lock);

	qp->schedule.look_at = ktime_get_ns() + delay_ns;
}

/* Starts the timer, unless it already runs until the earliest deadline or sooner. */
void rl_schedule_timer(struct rl_qp *qp)
{
	struct rl_schedule *schedule = &qp->schedule;
	unsigned int which;
	u64 at;

	lockdep_assert_held(&qp->lock);

	if (schedule->timer_deferrals || unlikely(qp->dead))
		return;
	at = rl_retry_deadline(qp);
	if (unlikely(schedule->deadlines_set))
		for_each_set_bit(which, &schedule->deadlines_set, RL_NUM_DEADLINES)
			at = min_not_zero(at, schedule->deadline[which]);
	at = min_not_zero(at, schedule->look_at);
	if (unlikely(qp->turn.ticks))
		at = min_not_zero(at, (u64)ktime_get_ns() + TURN_TICK_NS);
	if (at && (!schedule->timer_at || at < schedule->timer_at)) {
		schedule->timer_at = at;
		hrtimer_start(&schedule->timer, at, HRTIMER_MODE_ABS_SOFT);
	}
}

/**
 * rl_schedule_after() - decide when a QP runs again, now that its senders have stopped
 * @qp: the QP
 * @stops: a bit for each enum rl_stop that they returned
 *
 * Context: the QP's lock.
 */
void rl_schedule_after(struct rl_qp *qp, unsigned long stops)
{
	unsigned int stop;

	lockdep_assert_held(&qp->lock);

	/* Every sender has just had its turn, so the earlier deadlines are out of date. */
	qp->schedule.deadlines_set = 0;
	if (unlikely(stops & ~(BIT(RL_STOP_NONE) | BIT(RL_STOP_PEER))))
		for_each_set_bit(stop, &stops, RL_NUM_STOPS)
			schedule_resumption(qp, stop);
	/* Event handlers may sleep, so the worker calls them. */
	if (unlikely(qp->events) && !qp->dead)
		rl_schedule_worker(qp);
	rl_schedule_timer(qp);
}

/* Ends rl_schedule_defer_timer(). The caller is a task that holds no lock. */
void rl_schedule_resume_timer(struct rl_qp *qp)
{
	spin_lock_bh(&qp->lock);
	qp->schedule.timer_deferrals--;
	/* The time that a doorbell has spent sending does not count towards the gap to the next. */
	if (qp->moderation.last_doorbell)
		qp->moderation.last_doorbell = ktime_get_ns();
	rl_schedule_timer(qp);
	spin_unlock_bh(&qp->lock);
}

/* @worker and @timer are the engine's functions that start a burst. */
void rl_schedule_init(struct rl_qp *qp, work_func_t worker,
		      enum hrtimer_restart (*timer)(struct hrtimer *))
{
	hrtimer_setup(&qp->schedule.timer, timer, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->schedule.work, worker);
	qp->schedule.wq = rl_qp_is_kernel(qp) ? rl_urgent_wq : rl_bulk_wq;
}

/*
 * Waits until neither the timer nor the worker runs. The QP is dead and in RESET, so no
 * sender stops for any reason, and no page fault is attached: nothing starts them again.
 */
void rl_schedule_cancel(struct rl_qp *qp)
{
	rl_credit_detach(qp->credit);
	hrtimer_cancel(&qp->schedule.timer);
	cancel_work_sync(&qp->schedule.work);
}
