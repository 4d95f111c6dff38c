// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * XRC is RC with one difference at the responder: each request names an SRQ, which must be
 * in the target QP's domain. A message takes that SRQ's receive and completes on its CQ, and
 * a key must belong to its PD.
 *
 * The SRQ may be another process's, and can be destroyed at any time. Nothing counts
 * references to it. A QP looks it up and uses it only under its own lock, so removal
 * takes the SRQ out of the table and then passes through the lock of every target QP.
 */
#include <linux/rcupdate_wait.h>

#include "transport/complete.h"
#include "transport/xrc.h"

#define TARGET		XA_MARK_2

/* Gives @srq its number, after which packets can name it. Returns 0 or -ENOMEM. May sleep. */
int rl_xrc_add_srq(struct rl_srq *srq)
{
	struct rl_dev *dev = to_rl_dev(srq->ibsrq.device);

	return min(xa_alloc_cyclic(&dev->xrc_srqs, &srq->xrc.srqn, srq, XA_LIMIT(1, RL_SRQN_MASK),
				   &dev->next_srqn, GFP_KERNEL), 0);
}

/* Afterwards no QP uses @srq. The rest of a message that was arriving is refused. May sleep. */
void rl_xrc_remove_srq(struct rl_srq *srq)
{
	struct rl_dev *dev = to_rl_dev(srq->ibsrq.device);
	unsigned long qpn;
	struct rl_qp *qp;

	xa_erase(&dev->xrc_srqs, srq->xrc.srqn);
	rcu_read_lock();
	xa_for_each_marked(&dev->qps, qpn, qp, TARGET) {
		spin_lock_bh(&qp->lock);
		if (qp->resp.xrc_srq == srq)
			qp->resp.xrc_srq = NULL;
		if (qp->resp.receiver == &srq->xrc)
			qp->resp.receiver = NULL;
		spin_unlock_bh(&qp->lock);
		cond_resched_rcu();
	}
	rcu_read_unlock();
}

/* Makes a new target QP known to rl_xrc_remove_srq(), before it can receive. */
void rl_xrc_add_target(struct rl_qp *qp)
{
	local_bh_disable();
	xa_set_mark(&qp->dev->qps, qp->qpn, TARGET);
	local_bh_enable();
}

/**
 * rl_xrc_select() - have a target QP use an SRQ's receives and PD
 * @qp: the QP
 * @srqn: the number from a request's XRCETH
 * @why: receives the reason on failure
 *
 * Context: RCU and the QP's lock. The choice must be made again after unlocking.
 * Return: false if the QP's domain has no such SRQ.
 */
bool rl_xrc_select(struct rl_qp *qp, u32 srqn, struct rl_why *why)
{
	struct rl_srq *srq = xa_load(&qp->dev->xrc_srqs, srqn);

	lockdep_assert_held(&qp->lock);

	if (unlikely(!srq))
		return rl_refuse(why, XRC_SRQ, srqn, RXE_LIKE_XRC_NO_SRQ);
	if (unlikely(srq->ibsrq.ext.xrc.xrcd != qp->xrcd))
		return rl_refuse(why, XRC_SRQ, srqn, RXE_LIKE_XRC_OTHER_DOMAIN);
	qp->resp.xrc_srq = srq;
	qp->keys.pd = srq->xrc.keys.pd;
	return true;
}

/*
 * Flushes a half-filled receive before its QP is reset or destroyed. The SRQ's owner
 * has no other way to get it back. The caller holds the QP's lock, within a burst.
 */
void rl_xrc_return_recv(struct rl_qp *qp)
{
	if (qp->is.xrc && qp->resp.receiver)
		rl_fail_recv(qp, IB_WC_WR_FLUSH_ERR, RXE_LIKE_REASON_FLUSHED);
}
