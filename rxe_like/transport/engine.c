// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The engine runs QPs in bursts. A doorbell, an arriving packet, the timer, the worker
 * and a verb each make one burst, which
 *
 * 1. locks the QP, and its peer too if packets may go straight to that,
 * 2. does what it came for, such as delivering a packet or changing the state,
 * 3. lets the responder and the requester send what is then due,
 * 4. tells the scheduler why they stopped,
 * 5. unlocks, and calls the completion handlers.
 *
 * rl_burst_begin() is step 1, and rl_burst_end() is steps 3 to 5.
 */
#include "compat.h"
#include "transport/complete.h"
#include "transport/deliver.h"
#include "transport/emit.h"
#include "transport/engine.h"
#include "transport/error_poll.h"
#include "transport/requester_tx.h"
#include "transport/responder_tx.h"
#include "transport/retry.h"
#include "transport/turn.h"
#include "transport/xrc.h"

/* Two QPs are locked in address order. @qp may be unlocked meanwhile: nothing relies on it yet. */
static void lock_peer(struct rl_qp *qp, struct rl_qp *peer)
{
	if (qp < peer) {
		spin_lock_nested(&peer->lock, SINGLE_DEPTH_NESTING);
	} else if (!spin_trylock(&peer->lock)) {
		spin_unlock(&qp->lock);
		spin_lock(&peer->lock);
		spin_lock_nested(&qp->lock, SINGLE_DEPTH_NESTING);
	}
	/* sparse cannot follow a lock that only some bursts hold. */
	__release(&peer->lock);
}

/**
 * rl_burst_begin() - lock a QP for a burst
 * @burst: needs no initialisation
 * @qp: the QP, which may be dead
 * @trigger: what has brought the caller here
 *
 * Context: RCU, with bottom halves off. Takes the QP's lock.
 */
void rl_burst_begin(struct rl_burst *burst, struct rl_qp *qp, enum rl_trigger trigger)
	__acquires(&qp->lock)
{
	struct rl_qp *peer;
	enum rl_when when;

	spin_lock(&qp->lock);
	peer = rl_emit_peer(qp);
	if (peer) {
		lock_peer(qp, peer);
		rl_schedule_join(peer);
	}
	when = rl_schedule_burst(qp, trigger);
	burst->qp = qp;
	burst->peer = peer;
	burst->budget = when == RL_NOW ? RL_BURST_BYTES : 0;
	burst->postponed = when == RL_AT_DEADLINE;
}

/* Gives each part of @qp its turn. Returns a bit for each enum rl_stop that they returned. */
static unsigned long run_qp(struct rl_burst *burst, struct rl_qp *qp)
{
	unsigned long stops = 0;

	if (qp->state < IB_QPS_RTR)
		return 0;
	if (rl_has_parked(qp))
		stops |= BIT(rl_deliver_parked(burst, qp));

	rl_emit_begin(burst);
	if (rl_responder_due(qp))
		stops |= BIT(rl_responder_send(burst, qp));
	/* Requests may use more credit than responses, so they would starve those of it. */
	if (rl_requester_due(qp) && !(stops & BIT(RL_STOP_CREDIT)))
		stops |= BIT(rl_requester_send(burst, qp));
	rl_emit_end(burst);

	if (unlikely(qp->state >= IB_QPS_SQE)) {
		stops |= BIT(rl_flush(burst, qp));
		if (qp->state == IB_QPS_ERR)
			rl_error_poll_add(qp);
	}
	return stops;
}

/* The two QPs take turns for as long as each gives the other something to do. */
static void run_pair(struct rl_burst *burst)
{
	unsigned long stops = run_qp(burst, burst->qp), other_stops;
	struct rl_qp *qp = burst->qp, *other = burst->peer;

	do {
		swap(qp, other);
		other_stops = stops;
		burst->delivered = false;
		stops = run_qp(burst, qp);
	} while (burst->delivered);
	rl_schedule_after(qp, stops);
	rl_schedule_after(other, other_stops);
}

/* Returns the calls that the QP's completions have made due. */
static struct rl_cq_calls unlock_qp(struct rl_qp *qp) __releases(&qp->lock)
{
	struct rl_cq_calls calls = qp->cq_calls;

	qp->cq_calls.first = NULL;
	spin_unlock(&qp->lock);
	return calls;
}

/**
 * rl_burst_end() - send what is due, unlock, and call the completion handlers
 * @burst: from rl_burst_begin()
 *
 * Context: as rl_burst_begin() left it. Releases the QP's lock.
 */
void rl_burst_end(struct rl_burst *burst) __releases(&burst->qp->lock)
{
	struct rl_cq_calls calls, peer_calls = {};
	struct rl_qp *qp = burst->qp;

	if (unlikely(burst->postponed))
		rl_schedule_timer(qp);
	else if (burst->peer)
		run_pair(burst);
	else
		rl_schedule_after(qp, run_qp(burst, qp));
	rl_paging_forget_failure(&qp->paging);

	if (burst->peer) {
		__acquire(&burst->peer->lock);
		peer_calls = unlock_qp(burst->peer);
	}
	calls = unlock_qp(qp);
	if (calls.first)
		rl_cq_notify(calls);
	if (peer_calls.first)
		rl_cq_notify(peer_calls);
}

/* Like rl_burst_begin(), for a task. The caller keeps @qp from being freed until the end. */
void rl_burst_begin_in_task(struct rl_burst *burst, struct rl_qp *qp, enum rl_trigger trigger)
	__acquires(RCU) __acquires(&qp->lock)
{
	local_bh_disable();
	rcu_read_lock();
	rl_burst_begin(burst, qp, trigger);
}

void rl_burst_end_in_task(struct rl_burst *burst) __releases(&burst->qp->lock) __releases(RCU)
{
	bool expects_ack = !burst->peer && !burst->postponed;
	struct rl_qp *qp = burst->qp;

	if (expects_ack)
		rl_schedule_defer_timer(qp);
	rl_burst_end(burst);
	rcu_read_unlock();
	local_bh_enable();
	if (expects_ack)
		rl_schedule_resume_timer(qp);
}

static int run_doorbell(struct rl_qp *qp, enum rl_hand_over *hand_over)
{
	struct rl_burst burst __uninitialized;
	int err = 0;

	rl_burst_begin_in_task(&burst, qp, RL_BY_DOORBELL);
	if (unlikely(qp->state < IB_QPS_RTS) && !qp->dead) {
		rl_qp_explain(qp, &RL_WHY(WR_TOO_EARLY, qp->state), false);
		rl_ring_discard(&qp->sq.ring);
		err = -EINVAL;
	}
	*hand_over = rl_turn_rung(qp);
	rl_burst_end_in_task(&burst);
	return err;
}

/**
 * rl_doorbell() - start on what a program has added to its send queue
 * @ibuc: the program's context
 * @qpn: one of its QPs, which another thread may be destroying
 *
 * It finds the QP as a packet does, which is much cheaper than the core's lookup of a handle.
 *
 * Context: the program's task. It may sleep for a moment: see turn.c.
 * Return: 0, -ENOENT, or -EINVAL if the QP has not reached RTS. The requests are then discarded.
 */
int rl_doorbell(const struct ib_ucontext *ibuc, u32 qpn)
{
	struct rl_dev *dev = to_rl_dev(ibuc->device);
	enum rl_hand_over hand_over = RL_KEEP_CPU;
	struct rl_qp *qp;
	int err;

	rcu_read_lock();
	qp = xa_load(&dev->qps, qpn);
	err = likely(qp && qp->sq.ibuc == ibuc) ? run_doorbell(qp, &hand_over) : -ENOENT;
	rcu_read_unlock();
	if (hand_over == RL_RELAX_CPU)
		cpu_relax();
	else if (hand_over == RL_AWAIT_WRITE)
		rl_turn_await(dev, qpn, qp);
	return err;
}

/*
 * Finishes the flush of a program's QP in SQE, because a return to RTS would send whatever
 * was left. A burst flushes a limited number, so this takes as many as a full queue needs.
 */
void rl_finish_flushing_sends(struct rl_qp *qp)
{
	u32 bursts = qp->sq.ring.mask / (RL_BURST_BYTES / RL_MIN_COST) + 2;
	struct rl_burst burst;

	while (bursts-- && READ_ONCE(qp->state) == IB_QPS_SQE) {
		rl_burst_begin_in_task(&burst, qp, RL_BY_VERB);
		if (!rl_ring_count(&qp->sq.ring))
			bursts = 0;
		rl_burst_end_in_task(&burst);
		cond_resched();
	}
}

static enum hrtimer_restart qp_timer_fired(struct hrtimer *timer)
{
	struct rl_qp *qp = container_of(timer, struct rl_qp, schedule.timer);
	struct rl_burst burst;

	rcu_read_lock();
	rl_burst_begin(&burst, qp, RL_BY_TIMER);
	rl_retry_expire(qp);
	rl_turn_ticked(qp);
	rl_burst_end(&burst);
	if (unlikely(READ_ONCE(qp->turn.ticks)))
		cpu_relax();
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* The events wait while a failed CQ or SRQ, which caused them, has yet to report its own. */
static unsigned long take_qp_events(struct rl_qp *qp)
{
	const struct rl_receiver *receiver = qp->resp.xrc_srq ? &qp->resp.xrc_srq->xrc :
								 &qp->receiver;
	unsigned long events = qp->events;

	if (!events || rl_cq_report_due(qp->send_cq) || rl_cq_report_due(receiver->cq) ||
	    rl_srq_report_due(receiver->srq))
		return 0;
	qp->events = 0;
	return events;
}

static void deliver_qp_events(struct rl_qp *qp, unsigned long events)
{
	struct ib_qp *ibqp = qp->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };
	unsigned int type;

	if (!ibqp->event_handler)
		return;
	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		ibqp->event_handler(&event, ibqp->qp_context);
	}
}

static void qp_worker(struct work_struct *work)
{
	struct rl_qp *qp = container_of(work, struct rl_qp, schedule.work);
	struct rl_burst burst __uninitialized;
	unsigned long events;

	rl_burst_begin_in_task(&burst, qp, RL_BY_WORKER);
	rl_paging_collect(&qp->paging);
	/* Events are delivered after the burst, so that the flush completions come first. */
	events = take_qp_events(qp);
	rl_burst_end_in_task(&burst);
	deliver_qp_events(qp, events);
}

/* Prepares a QP whose queues exist. If it succeeds, the QP owns a reference to qp->credit. */
int rl_engine_init(struct rl_qp *qp)
{
	struct rl_schedule *schedule = &qp->schedule;

	spin_lock_init(&qp->lock);
	INIT_LIST_HEAD(&qp->req.wqes);
	__skb_queue_head_init(&qp->parked);
	rl_schedule_init(qp, qp_worker, qp_timer_fired);
	rl_paging_init(&qp->paging, schedule->wq, &schedule->work);
	qp->credit = rl_credit_create(schedule->wq, &schedule->work);
	return qp->credit ? 0 : -ENOMEM;
}

/* Kills a QP. Afterwards it completes nothing, and neither its timer nor its worker runs. */
void rl_engine_stop(struct rl_qp *qp)
{
	local_bh_disable();
	rcu_read_lock();
	spin_lock(&qp->lock);
	rl_xrc_return_recv(qp);
	qp->dead = true;
	qp->stats = &qp->dev->stats;
	rl_qp_set_state(qp, IB_QPS_RESET);
	rl_cq_notify(unlock_qp(qp));
	rcu_read_unlock();
	local_bh_enable();

	rl_schedule_cancel(qp);
}
