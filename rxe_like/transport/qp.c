// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The types of QP, a QP's changes of state, and its link to the record of failures. */
#include "core/trace.h"
#include "transport/qp.h"

/*
 * QP 1 carries the connection manager's messages. Its consumer, ib_mad, sets it
 * up once for the life of the device, so no packet, fault rule or injected event
 * may break the following:
 *
 * - No receive completes with an error, because ib_mad does not post it again.
 *   A message that cannot be received is dropped, and the receive is kept.
 * - Every message is one whole MAD, because ib_mad does not check the length.
 * - Neither the QP nor its CQ fails, because ib_mad never resets them.
 * - A failed send leaves the QP in SQE, and the move back to RTS succeeds. The
 *   exception is a flush error, after which ib_mad makes no such move.
 */
static const struct rl_properties properties[] = {
	[IB_QPT_RC]	 = { RL_RC, RL_RC, IB_QPS_ERR, .reliable = true },
	[IB_QPT_UC]	 = { RL_UC, RL_UC, IB_QPS_SQE },
	[IB_QPT_UD]	 = { RL_UD, RL_UD, IB_QPS_SQE, .datagram = true },
	[IB_QPT_GSI]	 = { RL_UD, RL_UD, IB_QPS_SQE, .datagram = true, .management = true },
	[IB_QPT_XRC_INI] = { RL_XRC, RL_XRC_RESPONSES, IB_QPS_ERR, .reliable = true, .xrc = true },
	[IB_QPT_XRC_TGT] = { RL_XRC, RL_XRC, IB_QPS_ERR, .reliable = true, .xrc = true,
			     .only_responds = true },
};

DEFINE_XARRAY_FLAGS(rl_all_qps, XA_FLAGS_LOCK_BH);

/* Returns NULL if the device has no QPs of this @type. */
const struct rl_properties *rl_properties_of(enum ib_qp_type type)
{
	if (type >= ARRAY_SIZE(properties) || !properties[type].after_send_error)
		return NULL;
	return &properties[type];
}

/* Records a failure of @qp. @inbound says that a packet caused it, and not a local request. */
void rl_qp_explain(struct rl_qp *qp, const struct rl_why *why, bool inbound)
{
	struct rl_subject subject = qp->subject;

	lockdep_assert_held(&qp->lock);

	subject.inbound = inbound;
	rl_log_add(qp->dev, &subject, why);
}

static void drop_parked_packets(struct rl_qp *qp)
{
	atomic_sub(skb_queue_len(&qp->parked), &qp->dev->parked);
	__skb_queue_purge(&qp->parked);
}

/* The queues are flushed at the end of the burst. */
static void set_flushing(struct rl_qp *qp, bool flushing)
{
	if (!qp->sq.status)
		return;
	/* Pairs with the provider's barrier: it sees the flag, or the flush sees its receives. */
	smp_store_mb(qp->sq.status->flushing, flushing);
}

static void enter_error_state(struct rl_qp *qp)
{
	set_flushing(qp, true);
	drop_parked_packets(qp);
	if (qp->receiver.srq)
		rl_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
}

static void reset_requester(struct rl_qp *qp)
{
	struct rl_wqe *wqe, *next;

	list_for_each_entry_safe(wqe, next, &qp->req.wqes, link)
		kfree(wqe);
	kfree(qp->req.spare);
	memset(&qp->req, 0, sizeof(qp->req));
	INIT_LIST_HEAD(&qp->req.wqes);
	rl_ring_discard(&qp->sq.ring);
	qp->sq.done = 0;
}

static void reset_responder(struct rl_qp *qp)
{
	/* No completion will return this receive to the provider's free list. */
	if (qp->sq.status && qp->resp.receiver && qp->resp.receiver->srq)
		WRITE_ONCE(qp->sq.status->abandoned, qp->resp.recv->wqe_offset + 1);
	kfree(qp->resp.resources);
	kfree(qp->resp.reorder);
	qp->resp = (struct rl_responder){ .recv = qp->resp.recv };
	rl_ring_discard(&qp->rq.ring);
	drop_parked_packets(qp);
}

/* As the specification requires, requests are discarded without completions. */
static void enter_reset_state(struct rl_qp *qp)
{
	set_flushing(qp, false);
	reset_requester(qp);
	reset_responder(qp);
	rl_paging_cancel(&qp->paging);
	rl_route_drop(&qp->route);
	qp->route.local = false;
	qp->route.veth = false;
	WRITE_ONCE(qp->crossing.arrived, 0);
	qp->crossing.sent = 0;
	qp->congestion = (struct rl_congestion){};
	qp->attr = (struct rl_qp_attr){};
	qp->subject.peer = (struct in6_addr){};
	qp->subject.peer_qpn = 0;
}

/**
 * rl_qp_set_state() - move a QP to a state
 * @qp: the QP
 * @state: its next state; the caller knows that the transition is legal
 *
 * Context: RCU and the QP's lock. Unless the QP is dead, this is within a burst, whose
 * end flushes the queues and has the events delivered.
 */
void rl_qp_set_state(struct rl_qp *qp, enum ib_qp_state state)
{
	enum ib_qp_state previous = qp->state;

	lockdep_assert_held(&qp->lock);

	if (state != previous)
		trace_rxe_like_qp_state(&qp->dev->ibdev, qp->qpn, previous, state);
	/* Pairs with post_recv(): either it sees ERR, or the flush sees its receive. */
	smp_store_mb(qp->state, state);
	if (state == IB_QPS_RESET)
		enter_reset_state(qp);
	else if (state == IB_QPS_ERR && previous != IB_QPS_ERR)
		enter_error_state(qp);
}
