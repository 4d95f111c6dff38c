// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs that create and destroy queue pairs. */
#include "transport/engine.h"
#include "transport/xrc.h"
#include "verbs/verbs.h"

#define FIRST_QPN	16
#define QPN_COUNT	(RL_MULTICAST_QPN - FIRST_QPN)
/* How a NIC lays out a send WQE, for the profiles. */
#define INLINE_HEADER	4
#define WQE_BLOCK	64

/*
 * All devices draw QP numbers from one sequence. The two ends of a connection then
 * differ, which exposes programs that confuse them, and two devices that share a
 * GID do not both have the QP that a packet names.
 */
static atomic_t qpns_drawn;

/* Records why a verb fails on @qp, and returns @err. Any context. */
rl_err_t rl_qp_verb_error(struct rl_qp *qp, int err, const struct rl_why *why)
{
	rl_log_add(qp->dev, &qp->subject, why);
	return rl_recorded(err);
}

static rl_err_t check_wqe_budget(struct rl_dev *dev, const struct ib_qp_cap *cap)
{
	u64 size = rl_limit(dev, WQE_OVERHEAD) +
		   max_t(u64, cap->max_send_sge * sizeof(struct rxe_sge),
			 cap->max_inline_data ? cap->max_inline_data + INLINE_HEADER : 0);

	return rl_limit_check(dev, RXE_LIKE_LIMIT_WQE_SIZE, size) ?:
	       rl_limit_check(dev, RXE_LIKE_LIMIT_SQ_SIZE,
			      ALIGN(size, WQE_BLOCK) * cap->max_send_wr);
}

static rl_err_t check_qp_kind(struct rl_dev *dev, const struct ib_qp_init_attr *init, bool user)
{
	const struct rl_properties *is = rl_properties_of(init->qp_type);
	u32 flags = init->qp_type == IB_QPT_UD ? IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK : 0;

	/* A kernel consumer's requests have no field for the number of an XRC SRQ. */
	if (!is || (user ? is->management : is->xrc && !is->only_responds) ||
	    (is->xrc && !rl_limit(dev, XRCD)))
		return rl_unsupported(dev, -EOPNOTSUPP, QP_TYPE, init->qp_type);
	if (init->create_flags & ~flags)
		return rl_unsupported(dev, -EOPNOTSUPP, CREATE_FLAGS, init->create_flags);
	if (init->rwq_ind_tbl)
		return rl_unsupported(dev, -EOPNOTSUPP, RWQ_IND_TBL, 1);
	if (init->srq && (is->xrc || init->srq->srq_type != IB_SRQT_BASIC))
		return rl_unsupported(dev, -EINVAL, SRQ, 1);
	return is->only_responds && !init->xrcd ? rl_unsupported(dev, -EINVAL, XRCD, 0) : 0;
}

static rl_err_t check_qp_queues(struct rl_dev *dev, const struct ib_qp_init_attr *init)
{
	const struct rl_properties *is = rl_properties_of(init->qp_type);
	const struct ib_qp_cap *cap = &init->cap;
	rl_err_t err = 0;

	if (is->only_responds)
		return 0;
	if (!init->send_cq)
		return rl_unsupported(dev, -EINVAL, SEND_CQ, 0);
	if (!init->recv_cq && !is->xrc)
		return rl_unsupported(dev, -EINVAL, RECV_CQ, 0);
	if (!init->srq && !is->xrc)
		err = rl_limit_check(dev, RXE_LIKE_LIMIT_QP_WR, cap->max_recv_wr) ?:
		      rl_limit_check(dev, RXE_LIKE_LIMIT_RECV_SGE, cap->max_recv_sge);
	return err ?: rl_limit_check(dev, RXE_LIKE_LIMIT_QP_WR, cap->max_send_wr) ?:
	       rl_limit_check(dev, RXE_LIKE_LIMIT_SEND_SGE, cap->max_send_sge) ?:
	       rl_limit_check(dev, RXE_LIKE_LIMIT_INLINE, cap->max_inline_data) ?:
	       check_wqe_budget(dev, cap);
}

/* On entry @cap holds what was asked for, and on return what is granted. */
static rl_err_t qp_create_sq(struct rl_qp *qp, struct ib_qp_cap *cap,
			     const struct rl_buffer_spec *spec)
{
	size_t room = rl_wqe_room(cap->max_send_sge, cap->max_inline_data);
	struct rl_dev *dev = qp->dev;
	struct rl_sq *sq = &qp->sq;
	rl_err_t err;

	err = rl_ring_create(&sq->ring, spec, cap->max_send_wr, sizeof(struct rxe_send_wqe) + room);
	if (err)
		return err;
	cap->max_send_wr = min(sq->ring.mask, rl_limit(dev, QP_WR));
	cap->max_send_sge = min_t(u32, room / sizeof(struct rxe_sge), rl_limit(dev, SEND_SGE));
	cap->max_inline_data = min_t(u32, room, rl_limit(dev, INLINE));

	spin_lock_init(&sq->post_lock);
	sq->ibuc = spec->ibuc;
	sq->status = rl_has_own_provider(spec->ibuc) ? sq->ring.buffer->data : NULL;
	sq->watch_for_empty = spec->ibuc && !sq->status;
	sq->rules.max_sge = cap->max_send_sge;
	sq->rules.max_inline = cap->max_inline_data;
	sq->rules.kernel = !spec->ibuc;
	return 0;
}

/* Returns the most SGEs that a receive can have when it reaches this QP. */
static u32 most_recv_sges(const struct rl_qp *qp, const struct ib_qp_cap *cap)
{
	if (qp->is.xrc)
		return qp->is.only_responds ? rl_native_limits[RXE_LIKE_LIMIT_SRQ_SGE] : 0;
	return qp->receiver.srq ? qp->receiver.srq->rq.max_sge : max(cap->max_recv_sge, 1U);
}

static rl_err_t qp_create_rq(struct rl_qp *qp, struct ib_qp_cap *cap,
			     const struct rl_buffer_spec *spec)
{
	u32 max_sge = most_recv_sges(qp, cap);
	rl_err_t err = 0;

	qp->resp.recv = kzalloc(struct_size(qp->resp.recv, sge, max_sge), GFP_KERNEL_ACCOUNT);
	if (!qp->resp.recv)
		return rl_no_memory(qp->dev, 0);
	if (!qp->receiver.srq && !qp->is.xrc)
		err = rl_rq_create(&qp->rq, spec, cap->max_recv_wr, max_sge);
	cap->max_recv_wr = min(qp->rq.ring.mask, rl_limit(qp->dev, QP_WR));
	cap->max_recv_sge = qp->rq.max_sge;
	return err;
}

static rl_err_t qp_create_queues(struct rl_qp *qp, struct ib_qp_cap *cap, struct ib_udata *udata)
{
	struct rl_buffer_spec sq_spec = rl_buffer_spec_of(&qp->dev->ibdev, udata);
	struct rl_buffer_spec rq_spec = sq_spec;
	struct rxe_like_qp_cmd cmd;
	rl_err_t err = rl_read_from_provider(qp->dev, udata, &cmd, sizeof(cmd));

	sq_spec.user = cmd.sq;
	rq_spec.user = cmd.rq;
	if (qp->is.only_responds)
		*cap = (struct ib_qp_cap){};
	else
		err = err ?: qp_create_sq(qp, cap, &sq_spec);
	return err ?: qp_create_rq(qp, cap, &rq_spec);
}

static void qp_free_rcu(struct rcu_head *rcu)
{
	struct rl_qp *qp = container_of(rcu, struct rl_qp, rcu);

	if (qp->credit)
		rl_credit_put(qp->credit);
	rl_owner_put(&qp->subject.owner);
	kfree(qp);
}

/* The QP must be stopped, or never have been published. */
static void qp_free(struct rl_qp *qp)
{
	rl_limit_uncharge(qp->dev, RXE_LIKE_LIMIT_QP);
	rl_ring_destroy(&qp->rq.ring);
	rl_ring_destroy(&qp->sq.ring);
	kfree(qp->resp.recv);
	call_rcu(&qp->rcu, qp_free_rcu);
}

static void qp_init(struct rl_qp *qp, struct ib_qp *ibqp, const struct ib_qp_init_attr *init)
{
	qp->ibqp = ibqp;
	qp->dev = to_rl_dev(ibqp->device);
	qp->stats = &qp->dev->stats;
	qp->type = init->qp_type;
	qp->is = *rl_properties_of(init->qp_type);
	qp->blocks_loopback = init->create_flags & IB_QP_CREATE_BLOCK_MULTICAST_LOOPBACK;
	qp->xrcd = init->xrcd;
	qp->keys = (struct rl_key_user){ .dev = qp->dev, .pd = ibqp->pd, .hint = &qp->key_hint };
	qp->sq.signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->sq.rules.qp_type = qp->type;
	qp->sq.rules.max_length = rl_limit(qp->dev, MSG_SIZE);
	qp->sq.rules.atomics = rl_limit(qp->dev, ATOMICS);
	rl_ring_init_absent(&qp->sq.ring);
	rl_ring_init_absent(&qp->rq.ring);

	if (!qp->is.only_responds)
		qp->send_cq = to_rl_cq(init->send_cq);
	if (!qp->is.xrc)
		qp->receiver = (struct rl_receiver){ NULL, to_rl_cq(init->recv_cq), qp->keys };
	if (init->srq) {
		qp->receiver.srq = to_rl_srq(init->srq);
		qp->receiver.keys.pd = init->srq->pd;
	}
}

static int reserve_qpn(struct rl_qp *qp)
{
	int err;

	do {
		qp->qpn = qp->is.management ? RL_GSI_QPN :
			  FIRST_QPN + (u32)atomic_fetch_inc(&qpns_drawn) % QPN_COUNT;
		err = xa_insert_bh(&qp->dev->qps, qp->qpn, NULL, GFP_KERNEL);
	} while (err == -EBUSY && !qp->is.management);
	return err;
}

/* Reserves a number first, so that packets find the QP only after it has its number. */
static rl_err_t qp_publish(struct rl_qp *qp)
{
	int ret = reserve_qpn(qp);

	/* The limit on QPs keeps numbers free, so only a second GSI QP finds none. */
	if (ret == -EBUSY)
		return rl_unsupported(qp->dev, ret, QP_TYPE, qp->type);
	if (ret < 0)
		return rl_no_memory(qp->dev, 0);
	/* With XRC one QP binds a window and another serves it, so the window is tied to none. */
	qp->keys.qpn = qp->is.xrc ? 0 : qp->qpn;
	qp->subject.qpn = qp->qpn;
	qp->ibqp->qp_num = qp->qpn;
	/* Storing into a reserved slot cannot fail. */
	xa_store_bh(&qp->dev->qps, qp->qpn, qp, GFP_KERNEL);
	if (!qp->is.datagram)
		xa_store_bh(&rl_all_qps, qp->qpn, qp, GFP_KERNEL | __GFP_NOWARN);
	if (qp->is.only_responds)
		rl_xrc_add_target(qp);
	return 0;
}

static rl_err_t qp_tell_provider(struct rl_qp *qp, struct ib_udata *udata)
{
	struct rxe_create_qp_resp resp = {
		.sq_mi = rl_buffer_mminfo(qp->sq.ring.buffer),
		.rq_mi = rl_buffer_mminfo(qp->rq.ring.buffer),
	};

	return rl_respond_to_user(qp->dev, udata, &resp, sizeof(resp));
}

static rl_err_t rl_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
			     struct ib_udata *udata)
{
	struct rl_dev *dev = to_rl_dev(ibqp->device);
	struct ib_qp_cap cap = init->cap;
	struct rl_qp *qp;
	rl_err_t err;

	err = check_qp_kind(dev, init, udata) ?: check_qp_queues(dev, init) ?:
	      rl_injected_error(dev, RXE_LIKE_VERB_CREATE_QP, 0) ?:
	      rl_limit_charge(dev, RXE_LIKE_LIMIT_QP);
	if (err)
		return err;
	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp) {
		rl_limit_uncharge(dev, RXE_LIKE_LIMIT_QP);
		return rl_no_memory(dev, sizeof(*qp));
	}
	qp_init(qp, ibqp, init);
	/* A target QP can outlive its creator, so the core creates it as if for the kernel. */
	if (udata || qp->is.only_responds)
		rl_owner_get_caller(&qp->subject.owner);

	err = qp_create_queues(qp, &cap, udata);
	if (!err && rl_engine_init(qp))
		err = rl_no_memory(dev, 0);
	err = err ?: qp_tell_provider(qp, udata) ?: qp_publish(qp);
	if (err) {
		qp_free(qp);
		return err;
	}
	init->cap = cap;
	to_rl_ibqp(ibqp)->cap = cap;
	to_rl_ibqp(ibqp)->qp = qp;
	return 0;
}

/* Removes the entries of a kernel consumer's QP, which is in RESET, from its CQs. May sleep. */
void rl_qp_clean_cqs(struct rl_qp *qp)
{
	if (qp->send_cq)
		rl_cq_clean(qp->send_cq, qp->qpn, 0);
	if (qp->receiver.cq && qp->receiver.cq != qp->send_cq)
		rl_cq_clean(qp->receiver.cq, qp->qpn, 0);
}

static rl_err_t rl_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct rl_qp *qp = to_rl_qp(ibqp);

	rl_engine_stop(qp);
	rl_qp_clean_cqs(qp);
	/* A handler that is still running could queue work after ib_free_cq() has cancelled it. */
	if (rl_qp_is_kernel(qp)) {
		rl_cq_wait_for_handler(qp->send_cq);
		rl_cq_wait_for_handler(qp->receiver.cq);
	}
	xa_erase_bh(&qp->dev->qps, qp->qpn);
	xa_cmpxchg_bh(&rl_all_qps, qp->qpn, qp, NULL, 0);
	WRITE_ONCE(to_rl_ibqp(ibqp)->qp, NULL);
	qp_free(qp);
	return 0;
}

RL_DEFINE_QP_OPS(rl_create_qp, rl_destroy_qp, rl_ibqp)

const struct ib_device_ops rl_qp_ops = {
	RL_QP_OPS(rl_create_qp, rl_destroy_qp, rl_ibqp)
};
