// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Asynchronous events raised on demand, with all that would follow them on a NIC. */
#include <linux/rcupdate_wait.h>
#include <rdma/restrack.h>

#include "admin/link.h"
#include "admin/netlink.h"
#include "core/port.h"
#include "transport/engine.h"

static void record_event(struct rl_dev *dev, const struct rl_subject *subject,
			 enum rxe_like_event event)
{
	rl_log_add(dev, subject, &RL_WHY(INJECTED, 0, RXE_LIKE_ACTION_EVENT, event));
}

/*
 * ib_dispatch_event() does not pass a driver's GID event on to clients, because the core raises
 * its own when its table changes. The function that would is not exported. To announce a change
 * while the table stays as it is, we therefore have to walk the core's list of handlers.
 */
static void announce_gid_change(struct ib_device *ibdev)
{
	struct ib_event event = {
		.device = ibdev,
		.element.port_num = RL_PORT,
		.event = IB_EVENT_GID_CHANGE,
	};
	struct ib_event_handler *handler;

	down_read(&ibdev->event_handler_rwsem);
	list_for_each_entry(handler, &ibdev->event_handler_list, list)
		handler->handler(handler, &event);
	up_read(&ibdev->event_handler_rwsem);
}

/* The QP, CQ or SRQ that fails. The pointer is only compared, so the object may go meanwhile. */
struct victim {
	enum rxe_like_event event;
	const void *object;
};

/* Returns the QP's SRQ, or for XRC the one that it last used. */
static struct rl_srq *srq_of(const struct rl_qp *qp)
{
	return qp->receiver.srq ?: READ_ONCE(qp->resp.xrc_srq);
}

static bool depends_on(const struct rl_qp *qp, const struct victim *victim)
{
	if (victim->event == RXE_LIKE_EVENT_DEVICE_FATAL)
		return !qp->is.management;
	return victim->object == qp || victim->object == srq_of(qp) ||
	       victim->object == qp->send_cq || victim->object == qp->receiver.cq;
}

static void fail_qp(struct rl_qp *qp, const struct victim *victim)
{
	struct rl_burst burst;

	rl_burst_begin_in_task(&burst, qp, RL_BY_VERB);
	if (!qp->dead) {
		record_event(qp->dev, &qp->subject, victim->event);
		rl_qp_set_state(qp, IB_QPS_ERR);
		if (victim->event != RXE_LIKE_EVENT_DEVICE_FATAL)
			rl_qp_raise(qp, IB_EVENT_QP_FATAL);
	}
	rl_burst_end_in_task(&burst);
}

static void fail_dependants(struct rl_dev *dev, const struct victim *victim)
{
	unsigned long qpn;
	struct rl_qp *qp;

	rcu_read_lock();
	xa_for_each(&dev->qps, qpn, qp) {
		if (depends_on(qp, victim))
			fail_qp(qp, victim);
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

/* While the QP is locked and not dead, its CQs and its SRQ are there too. */
static int fail_through_qp(struct rl_dev *dev, u32 qpn, struct victim *victim)
{
	struct rl_qp *qp = xa_load(&dev->qps, qpn);

	if (!qp)
		return -ENOENT;
	if (qp->is.management)
		return -EPERM;
	spin_lock_bh(&qp->lock);
	if (qp->dead) {
		victim->object = NULL;
	} else if (victim->event == RXE_LIKE_EVENT_QP_FATAL) {
		victim->object = qp;
	} else if (victim->event == RXE_LIKE_EVENT_CQ_FATAL) {
		victim->object = qp->send_cq;
		if (qp->send_cq)
			rl_cq_fail(qp->send_cq);
	} else if (srq_of(qp)) {
		victim->object = srq_of(qp);
		rl_srq_fail(srq_of(qp));
	}
	spin_unlock_bh(&qp->lock);
	return victim->object ? 0 : -ENOENT;
}

static bool is_cq_of_qp1(struct rl_dev *dev, const struct rl_cq *cq)
{
	const struct rl_qp *qp;
	bool found;

	rcu_read_lock();
	qp = xa_load(&dev->qps, RL_GSI_QPN);
	found = qp && (qp->send_cq == cq || qp->receiver.cq == cq);
	rcu_read_unlock();
	return found;
}

static int fail_cq(struct rl_dev *dev, u32 cqn, struct victim *victim)
{
	struct rdma_restrack_entry *res;
	struct rl_cq *cq;

	res = rdma_restrack_get_byid(&dev->ibdev, RDMA_RESTRACK_CQ, cqn);
	if (IS_ERR(res))
		return -ENOENT;
	cq = to_rl_cq(container_of(res, struct ib_cq, res));
	if (is_cq_of_qp1(dev, cq)) {
		rdma_restrack_put(res);
		return -EPERM;
	}
	victim->object = cq;
	rl_cq_fail(cq);
	rdma_restrack_put(res);
	record_event(dev, &(struct rl_subject){}, victim->event);
	return 0;
}

static int fail_object(struct rl_dev *dev, struct genl_info *info, enum rxe_like_event event)
{
	struct nlattr *qpn = info->attrs[RXE_LIKE_A_QPN], *cqn = info->attrs[RXE_LIKE_A_CQN];
	struct victim victim = { .event = event };
	int err;

	if (cqn && event == RXE_LIKE_EVENT_CQ_FATAL) {
		err = fail_cq(dev, nla_get_u32(cqn), &victim);
	} else if (qpn) {
		rcu_read_lock();
		err = fail_through_qp(dev, nla_get_u32(qpn), &victim);
		rcu_read_unlock();
	} else {
		return rl_nl_refuse(info, -EINVAL, "this event needs a QP or a CQ");
	}
	if (err == -EPERM)
		return rl_nl_refuse(info, -EINVAL,
				    "QP 1 and its CQ cannot fail, as rdma_cm would never recover; to cut it off, add the rule 'drop --qp 1'");
	if (err)
		return rl_nl_refuse(info, err, "no such QP, CQ or SRQ");
	fail_dependants(dev, &victim);
	return 0;
}

int rl_nl_raise_event(struct sk_buff *skb, struct genl_info *info)
{
	struct rl_dev *dev = rl_nl_dev(info);
	enum rxe_like_event event;

	if (!info->attrs[RXE_LIKE_A_EVENT])
		return rl_nl_refuse(info, -EINVAL, "the event is missing");
	event = nla_get_u8(info->attrs[RXE_LIKE_A_EVENT]);

	switch (event) {
	case RXE_LIKE_EVENT_PORT_DOWN:
	case RXE_LIKE_EVENT_PORT_UP:
		rl_port_force_down(dev, event == RXE_LIKE_EVENT_PORT_DOWN);
		break;
	case RXE_LIKE_EVENT_GID_CHANGE:
		announce_gid_change(&dev->ibdev);
		break;
	case RXE_LIKE_EVENT_DEVICE_FATAL:
		rl_port_event(dev, IB_EVENT_DEVICE_FATAL);
		fail_dependants(dev, &(struct victim){ .event = event });
		break;
	case RXE_LIKE_EVENT_DEVICE_REMOVAL:
		rl_link_remove(dev);
		break;
	default:
		return fail_object(dev, info, event);
	}
	record_event(dev, &(struct rl_subject){}, event);
	return 0;
}
