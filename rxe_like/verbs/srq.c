// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs for shared receive queues. */
#include "transport/xrc.h"
#include "verbs/verbs.h"

static rl_err_t srq_create_queue(const struct rl_buffer_spec *spec, struct rl_rq *rq, u32 max_wr,
				 u32 max_sge)
{
	struct rl_dev *dev = spec->dev;

	return rl_limit_check(dev, RXE_LIKE_LIMIT_SRQ_WR, max_wr) ?:
	       rl_check_range(dev, RXE_LIKE_ARG_MAX_WR, max_wr, 1, rl_limit(dev, SRQ_WR)) ?:
	       rl_rq_create(rq, spec, max_wr, max_sge);
}

static u32 srq_depth(struct rl_srq *srq, const struct rl_ring *ring)
{
	return min(ring->mask, rl_limit(to_rl_dev(srq->ibsrq.device), SRQ_WR));
}

/* A completion on an XRC SRQ has no QP to name to a kernel consumer, so those get none. */
static rl_err_t check_srq_type(struct rl_dev *dev, const struct ib_srq_init_attr *init, bool user)
{
	if (init->srq_type == IB_SRQT_BASIC || (init->srq_type == IB_SRQT_XRC && user))
		return 0;
	return rl_unsupported(dev, -EOPNOTSUPP, SRQ_TYPE, init->srq_type);
}

static rl_err_t srq_publish_for_xrc(struct rl_srq *srq)
{
	struct rl_dev *dev = to_rl_dev(srq->ibsrq.device);
	struct ib_srq *ibsrq = &srq->ibsrq;

	srq->xrc = (struct rl_receiver){ srq, to_rl_cq(ibsrq->ext.cq), { dev, ibsrq->pd } };
	if (rl_xrc_add_srq(srq))
		return rl_no_memory(dev, 0);
	ibsrq->ext.xrc.srq_num = srq->xrc.srqn;
	return 0;
}

static rl_err_t rl_create_srq(struct ib_srq *ibsrq, struct ib_srq_init_attr *init,
			      struct ib_udata *udata)
{
	struct rl_buffer_spec spec = rl_buffer_spec_of(ibsrq->device, udata);
	struct rl_srq *srq = to_rl_srq(ibsrq);
	struct rxe_create_srq_resp resp = {};
	struct rl_dev *dev = spec.dev;
	rl_err_t err;

	err = check_srq_type(dev, init, udata) ?:
	      rl_injected_error(dev, RXE_LIKE_VERB_CREATE_SRQ, 0) ?:
	      rl_read_from_provider(dev, udata, &spec.user, sizeof(spec.user)) ?:
	      rl_limit_check(dev, RXE_LIKE_LIMIT_SRQ_SGE, init->attr.max_sge) ?:
	      rl_limit_charge(dev, RXE_LIKE_LIMIT_SRQ);
	if (err)
		return err;
	err = srq_create_queue(&spec, &srq->rq, init->attr.max_wr, max(init->attr.max_sge, 1U));
	if (err)
		goto uncharge;
	rl_srq_init(srq);
	srq->rq.slots_name_wqe = rl_has_own_provider(spec.ibuc);
	resp.mi = rl_buffer_mminfo(srq->rq.ring.buffer);
	err = rl_respond_to_user(dev, udata, &resp, sizeof(resp));
	if (!err && init->srq_type == IB_SRQT_XRC)
		err = srq_publish_for_xrc(srq);
	if (err)
		goto destroy_ring;

	init->attr.max_wr = srq_depth(srq, &srq->rq.ring);
	init->attr.max_sge = srq->rq.max_sge;
	return 0;

destroy_ring:
	rl_ring_destroy(&srq->rq.ring);
uncharge:
	rl_limit_uncharge(dev, RXE_LIKE_LIMIT_SRQ);
	return err;
}

/* The modify command has no response, so the provider passes an address to write one to. */
static rl_err_t srq_tell_provider(struct rl_dev *dev, struct ib_udata *udata,
				  struct rl_buffer *buffer)
{
	struct mminfo mi = rl_buffer_mminfo(buffer);
	struct rxe_modify_srq_cmd cmd;

	if (!udata)
		return 0;
	if (udata->inlen < sizeof(cmd))
		return rl_verb_fail(dev, -EINVAL, PROVIDER_ABI, sizeof(cmd), udata->inlen, EINVAL);
	if (ib_copy_from_udata(&cmd, udata, sizeof(cmd)) ||
	    copy_to_user(u64_to_user_ptr(cmd.mmap_info_addr), &mi, sizeof(mi)))
		return rl_verb_fail(dev, -EFAULT, PROVIDER_ABI, sizeof(cmd), udata->inlen, EFAULT);
	return 0;
}

static rl_err_t srq_adopt_ring(struct rl_srq *srq, struct rl_ring *ring, u32 max_wr)
{
	int ret = rl_srq_swap_ring(srq, ring);
	u32 posted;

	if (!ret)
		return 0;
	spin_lock_bh(&srq->lock);
	posted = rl_ring_count(&srq->rq.ring);
	spin_unlock_bh(&srq->lock);
	return rl_verb_fail(to_rl_dev(srq->ibsrq.device), ret, RESIZE_TOO_SMALL, max_wr, posted);
}

static rl_err_t srq_resize(struct rl_srq *srq, u32 max_wr, struct ib_udata *udata)
{
	struct rl_buffer_spec spec = rl_buffer_spec_of(srq->ibsrq.device, udata);
	struct rl_rq rq;
	rl_err_t err = srq_create_queue(&spec, &rq, max_wr, srq->rq.max_sge);

	if (err)
		return err;
	err = srq_tell_provider(spec.dev, udata, rq.ring.buffer) ?:
	      srq_adopt_ring(srq, &rq.ring, max_wr);
	rl_ring_destroy(&rq.ring);
	return err;
}

static rl_err_t query_srq_state(struct rl_srq *srq, struct ib_srq_attr *attr)
{
	bool failed;

	spin_lock_bh(&srq->lock);
	attr->max_wr = srq_depth(srq, &srq->rq.ring);
	attr->max_sge = srq->rq.max_sge;
	attr->srq_limit = srq->limit;
	failed = srq->failed;
	spin_unlock_bh(&srq->lock);
	return failed ? rl_verb_fail(to_rl_dev(srq->ibsrq.device), -EIO, SRQ_FAILED) : 0;
}

static rl_err_t rl_modify_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr,
			      enum ib_srq_attr_mask mask, struct ib_udata *udata)
{
	struct rl_dev *dev = to_rl_dev(ibsrq->device);
	struct rl_srq *srq = to_rl_srq(ibsrq);
	struct ib_srq_attr now;
	rl_err_t err;

	err = rl_injected_error(dev, RXE_LIKE_VERB_MODIFY_SRQ, 0) ?: query_srq_state(srq, &now);
	if (err)
		return err;
	if (mask & ~(IB_SRQ_MAX_WR | IB_SRQ_LIMIT))
		return rl_unsupported(dev, -EINVAL, SRQ_ATTR_MASK, mask);

	err = rl_check_range(dev, RXE_LIKE_ARG_SRQ_LIMIT,
			     mask & IB_SRQ_LIMIT ? attr->srq_limit : now.srq_limit,
			     0, mask & IB_SRQ_MAX_WR ? attr->max_wr : now.max_wr);
	if (!err && mask & IB_SRQ_MAX_WR)
		err = srq_resize(srq, attr->max_wr, udata);
	if (!err && mask & IB_SRQ_LIMIT) {
		spin_lock_bh(&srq->lock);
		srq->limit = attr->srq_limit;
		spin_unlock_bh(&srq->lock);
	}
	return err;
}

static rl_err_t rl_query_srq(struct ib_srq *ibsrq, struct ib_srq_attr *attr)
{
	return rl_injected_error(to_rl_dev(ibsrq->device), RXE_LIKE_VERB_QUERY_SRQ, 0) ?:
	       query_srq_state(to_rl_srq(ibsrq), attr);
}

static rl_err_t rl_destroy_srq(struct ib_srq *ibsrq, struct ib_udata *udata)
{
	struct rl_srq *srq = to_rl_srq(ibsrq);

	if (ibsrq->srq_type == IB_SRQT_XRC) {
		rl_xrc_remove_srq(srq);
		rl_cq_clean(srq->xrc.cq, 0, srq->xrc.srqn);
	}
	cancel_work_sync(&srq->event_work);
	rl_ring_destroy(&srq->rq.ring);
	rl_limit_uncharge(to_rl_dev(ibsrq->device), RXE_LIKE_LIMIT_SRQ);
	return 0;
}

const struct ib_device_ops rl_srq_ops = {
	.create_srq = RL_VERB(rl_create_srq),
	.destroy_srq = RL_VERB(rl_destroy_srq),
	.modify_srq = RL_VERB(rl_modify_srq),
	.query_srq = RL_VERB(rl_query_srq),

	INIT_RDMA_OBJ_SIZE(ib_srq, rl_srq, ibsrq),
};
