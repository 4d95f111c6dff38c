// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A QP's changes of state, and what it tells the world. */
#include <linux/rcupdate_wait.h>

#include "compat.h"
#include "core/trace.h"
#include "transport/qp.h"

#define WATCHED		XA_MARK_1
#define WATCH_NS	(4 * NSEC_PER_MSEC)
#define WATCH_REST	4	/* times as long as a pass took, if that is longer */
#define PAUSE_NS	(100 * NSEC_PER_USEC)

void rl_qp_explain(struct rl_qp *qp, const struct rl_why *why, bool inbound)
{
	struct rl_subject subject = qp->subject;

	subject.inbound = inbound;
	rl_log_add(qp->dev, &subject, why);
}

/* The worker delivers it, with no lock held. */
void rl_qp_raise(struct rl_qp *qp, enum ib_event_type event)
{
	set_bit(event, &qp->events);
	rl_qp_kick(qp);
}

void rl_qp_pause_until(struct rl_qp *qp, u64 when)
{
	qp->resume_at = min_not_zero(qp->resume_at, when);
}

/* For a shortage that nothing will tell us the end of. */
void rl_qp_pause(struct rl_qp *qp)
{
	rl_qp_pause_until(qp, ktime_get_ns() + PAUSE_NS);
}

/* Asks the rules for @action about a work request or a completion. */
bool rl_qp_fault(struct rl_qp *qp, enum rxe_like_action action, u8 direction, u8 op,
		 struct rl_fault *fault)
{
	struct rl_occasion occasion = {
		.subject = &qp->subject,
		.actions = BIT(action),
		.direction = direction,
		.op = op,
	};

	return rl_fault_fires(qp->dev, &occasion, fault);
}

static void watch_in(struct rl_dev *dev, u64 ns)
{
	if (!hrtimer_is_queued(&dev->watch_timer))
		hrtimer_start(&dev->watch_timer, ns, HRTIMER_MODE_REL);
}

static enum hrtimer_restart watch_due(struct hrtimer *timer)
{
	queue_work(rl_bulk_wq, &container_of(timer, struct rl_dev, watch_timer)->watch_work);
	return HRTIMER_NORESTART;
}

/* One pass for the whole device, so that many QPs in error cost no more timers. */
static void watch(struct work_struct *work)
{
	struct rl_dev *dev = container_of(work, struct rl_dev, watch_work);
	u64 start = ktime_get_ns();
	unsigned long qpn;
	struct rl_qp *qp;

	rcu_read_lock();
	xa_for_each_marked(&dev->qps, qpn, qp, WATCHED) {
		spin_lock_bh(&qp->lock);
		if (qp->state == IB_QPS_ERR && rl_ring_count(&qp->rq.ring))
			rl_qp_kick(qp);
		spin_unlock_bh(&qp->lock);
		cond_resched_rcu();
	}
	rcu_read_unlock();
	if (xa_marked(&dev->qps, WATCHED))
		watch_in(dev, max_t(u64, WATCH_NS, WATCH_REST * (ktime_get_ns() - start)));
}

void rl_watch_init(struct rl_dev *dev)
{
	hrtimer_setup(&dev->watch_timer, watch_due, CLOCK_MONOTONIC, HRTIMER_MODE_REL);
	INIT_WORK(&dev->watch_work, watch);
}

/* The QPs are gone, so only a pass that began earlier can set the timer again. */
void rl_watch_destroy(struct rl_dev *dev)
{
	flush_work(&dev->watch_work);
	hrtimer_cancel(&dev->watch_timer);
	cancel_work_sync(&dev->watch_work);
}

/* The flushing is left to the engine, which runs before the lock is dropped. */
static void enter_error(struct rl_qp *qp)
{
	__skb_queue_purge(&qp->parked);
	if (qp->srq) {
		rl_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
	} else if (!rl_qp_is_kernel(qp)) {
		xa_set_mark(&qp->dev->qps, qp->qpn, WATCHED);
		watch_in(qp->dev, WATCH_NS);
	}
}

static void enter_reset(struct rl_qp *qp)
{
	struct rl_wqe *wqe, *next;

	list_for_each_entry_safe(wqe, next, &qp->req.wqes, link)
		kfree(wqe);
	kfree(qp->req.spare);
	memset(&qp->req, 0, sizeof(qp->req));
	INIT_LIST_HEAD(&qp->req.wqes);
	rl_ring_discard(&qp->sq.ring);
	qp->sq.done = 0;

	kfree(qp->resp.answers);
	qp->resp = (struct rl_responder){ .recv = qp->resp.recv };
	if (!qp->srq)
		rl_ring_discard(&qp->rq.ring);
	__skb_queue_purge(&qp->parked);
	xa_clear_mark(&qp->dev->qps, qp->qpn, WATCHED);

	rl_route_drop(&qp->route);
	qp->route.local = false;
	qp->congestion = (struct rl_congestion){};
	qp->paging = (struct rl_paging){};
	qp->attr = (struct rl_qp_attr){};
	qp->resume_at = 0;
	qp->subject.peer = (struct in6_addr){};
	qp->subject.peer_qpn = 0;
}

/* Under RCU. */
void rl_qp_set_state(struct rl_qp *qp, enum ib_qp_state state)
{
	enum ib_qp_state previous = qp->state;

	lockdep_assert_held(&qp->lock);

	if (state != previous)
		trace_rxe_like_qp_state(&qp->dev->ibdev, qp->qpn, previous, state);
	/* Pairs with a kernel consumer's post: it sees ERR, or the flush sees its request. */
	smp_store_mb(qp->state, state);
	if (state == IB_QPS_RESET)
		enter_reset(qp);
	else if (state == IB_QPS_ERR && previous != IB_QPS_ERR)
		enter_error(qp);
}
