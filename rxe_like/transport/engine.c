// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "compat.h"
#include "transport/complete.h"
#include "transport/congestion.h"
#include "transport/emit.h"
#include "transport/moderation.h"
#include "transport/receive.h"
#include "transport/reply.h"
#include "transport/requester.h"
#include "transport/retry.h"

/* Two QPs are locked in address order. Nothing has been read from @qp yet. */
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

/* Under RCU, with bottom halves off. Locks @qp. */
void rl_burst_begin(struct rl_burst *burst, struct rl_qp *qp) __acquires(&qp->lock)
{
	struct rl_qp *peer = NULL;

	spin_lock(&qp->lock);
	if (qp->route.local && !rl_qp_is_datagram(qp) && qp->attr.dest_qpn != qp->qpn)
		peer = xa_load(&qp->dev->qps, qp->attr.dest_qpn);
	if (peer)
		lock_peer(qp, peer);
	burst->qp = qp;
	burst->peer = peer;
	burst->budget = RL_BURST_BYTES;
	burst->held = false;
	burst->paging = &qp->paging;
}

/* Sends what @qp owes and what it has been asked to. */
static void step(struct rl_burst *burst, struct rl_qp *qp)
{
	if (qp->state < IB_QPS_RTR)
		return;

	rl_emit_begin(burst, qp);
	if (unlikely(qp->congestion.notify_due))
		rl_congestion_notify(burst, qp);
	if (rl_reply_due(qp))
		rl_reply(burst, qp);
	if (rl_request_due(qp))
		rl_request(burst, qp);
	rl_emit_end(burst);

	if (unlikely(qp->state >= IB_QPS_SQE))
		rl_flush(burst, qp);
}

static void run(struct rl_burst *burst)
{
	struct rl_qp *qp = burst->qp, *other = burst->peer;
	bool first = true;

	/* Take turns for as long as each gives the other something to do. */
	for (;; first = false) {
		burst->delivered = false;
		step(burst, qp);
		if (!other || (!burst->delivered && !first))
			break;
		swap(qp, other);
	}
}

static void set_timer(struct rl_qp *qp)
{
	u64 when;

	if (qp->arming_later)
		return;
	when = min_not_zero(rl_retry_deadline(qp), qp->resume_at);
	/* A timer that is early or needless just looks and is set again. */
	if (when && (!qp->timer_at || when < qp->timer_at)) {
		qp->timer_at = when;
		hrtimer_start(&qp->timer, when, HRTIMER_MODE_ABS_SOFT);
	}
}

static void unlock(struct rl_qp *qp) __releases(&qp->lock)
{
	set_timer(qp);
	spin_unlock(&qp->lock);
}

/* Sends what is due, unlocks, and calls the completion handlers. */
void rl_burst_end(struct rl_burst *burst) __releases(&burst->qp->lock)
{
	if (likely(!burst->held))
		run(burst);
	if (burst->peer) {
		__acquire(&burst->peer->lock);
		unlock(burst->peer);
	}
	unlock(burst->qp);
	rl_cq_notify_pending();
}

void rl_burst_begin_in_task(struct rl_burst *burst, struct rl_qp *qp)
	__acquires(RCU) __acquires(&qp->lock)
{
	local_bh_disable();
	rcu_read_lock();
	rl_burst_begin(burst, qp);
}

/*
 * Over a virtual netdev the acknowledgment arrives while bottom halves are
 * turned back on. Setting the timer only after that usually spares it.
 */
void rl_burst_end_in_task(struct rl_burst *burst) __releases(&burst->qp->lock) __releases(RCU)
{
	struct rl_qp *qp = burst->qp;
	bool arm_later = !burst->peer && !burst->held;

	qp->arming_later += arm_later;
	rl_burst_end(burst);
	rcu_read_unlock();
	local_bh_enable();

	if (arm_later) {
		spin_lock_bh(&qp->lock);
		qp->arming_later--;
		rl_moderation_note(qp);
		set_timer(qp);
		spin_unlock_bh(&qp->lock);
	}
}

/* A program has added to its send queue. */
int rl_doorbell(struct rl_qp *qp)
{
	struct rl_burst burst __uninitialized;
	int err = 0;

	rl_burst_begin_in_task(&burst, qp);
	if (unlikely(qp->state < IB_QPS_RTS)) {
		rl_qp_explain(qp, &RL_WHY(WR_TOO_EARLY, qp->state), false);
		rl_ring_discard(&qp->sq.ring);
		err = -EINVAL;
	}
	burst.held = rl_moderation_holds(qp);
	rl_burst_end_in_task(&burst);
	return err;
}

static enum hrtimer_restart timer_due(struct hrtimer *timer)
{
	struct rl_qp *qp = container_of(timer, struct rl_qp, timer);
	struct rl_burst burst;

	rcu_read_lock();
	rl_burst_begin(&burst, qp);
	qp->timer_at = 0;
	qp->resume_at = 0;
	rl_retry_expire(qp);
	rl_burst_end(&burst);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* A failed CQ or SRQ is reported before the QPs that it takes along. */
static unsigned long take_events(struct rl_qp *qp)
{
	if (likely(!READ_ONCE(qp->events)) ||
	    !(rl_cq_report_due(qp->send_cq) || rl_cq_report_due(qp->recv_cq) ||
	      (qp->srq && rl_srq_report_due(qp->srq))))
		return xchg(&qp->events, 0);
	rl_qp_kick(qp);
	return 0;
}

static void deliver_events(struct rl_qp *qp, unsigned long events)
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

/* Fetches the page that an access missed. Returns the request if it cannot be met. */
static struct rl_page_request fetch_page(struct rl_qp *qp)
{
	struct rl_page_request request = {};

	if (!READ_ONCE(qp->paging.wanted.length))
		return request;
	spin_lock_bh(&qp->lock);
	request = qp->paging.wanted;
	spin_unlock_bh(&qp->lock);

	if (request.length && rl_paging_resolve(qp->dev, &request))
		request.length = 0;

	spin_lock_bh(&qp->lock);
	qp->paging.wanted.length = 0;
	spin_unlock_bh(&qp->lock);
	return request;
}

static void worker(struct work_struct *work)
{
	struct rl_qp *qp = container_of(work, struct rl_qp, work);
	struct rl_page_request failed = fetch_page(qp);
	struct rl_burst burst;
	unsigned long events;

	rl_burst_begin_in_task(&burst, qp);
	/* The verdict holds for this burst only: the address may be mapped later. */
	qp->paging.failed = failed;
	rl_receive_parked(&burst, qp);
	if (unlikely(failed.length)) {
		run(&burst);
		qp->paging.failed.length = 0;
	}
	/* Taken now and delivered last, so that the completions they speak of come first. */
	events = take_events(qp);
	rl_burst_end_in_task(&burst);
	deliver_events(qp, events);
}

void rl_engine_init(struct rl_qp *qp)
{
	spin_lock_init(&qp->lock);
	INIT_LIST_HEAD(&qp->req.wqes);
	__skb_queue_head_init(&qp->parked);
	hrtimer_setup(&qp->timer, timer_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
	INIT_WORK(&qp->work, worker);
}

/* After this the QP completes nothing, and neither its timer nor its worker runs. */
void rl_engine_stop(struct rl_qp *qp)
{
	rcu_read_lock();
	spin_lock_bh(&qp->lock);
	qp->dead = true;
	qp->stats = &qp->dev->stats;
	rl_qp_set_state(qp, IB_QPS_RESET);
	spin_unlock_bh(&qp->lock);
	rcu_read_unlock();

	/* In RESET it starts nothing anew. */
	rl_token_detach(qp->token);
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->work);
}
