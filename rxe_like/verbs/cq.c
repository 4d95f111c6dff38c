// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The verbs for completion queues. */
#include "compat.h"
#include "verbs/verbs.h"

#define CQ_FLAGS_KNOWN (RXE_LIKE_CQ_TIMESTAMPS | RXE_LIKE_CQ_IGNORE_OVERRUN)

/* Tells a program where to map @ring. */
static rl_err_t cq_describe_ring(struct rl_dev *dev, struct rl_cq_ring *ring,
				 struct ib_udata *udata)
{
	struct rxe_create_cq_resp stock = { .mi = rl_buffer_mminfo(ring->buffer) };
	void *base = ring->buffer->data;
	struct rxe_like_ring_info info;

	if (ring->format == RL_CQ_STOCK)
		return rl_respond_to_user(dev, udata, &stock, sizeof(stock));
	info = (struct rxe_like_ring_info){
		.offset = stock.mi.offset,
		.size = stock.mi.size,
		.entries = ring->mask + 1,
		.db_offset = (void *)ring->db - base,
		.cqe_offset = (void *)ring->entries - base,
		.aux_offset = (void *)ring->aux - base,
		.time_offset = ring->times ? (void *)ring->times - base : 0,
	};
	return rl_respond_to_user(dev, udata, &info, sizeof(info));
}

static rl_err_t check_cq_size(struct rl_dev *dev, u32 cqe, bool kernel)
{
	/*
	 * When a consumer needs more entries than a profile allows, ib_cq_pool_get()
	 * asks for exactly the limit, finds that CQ too small, and repeats for ever.
	 * Refuse that size to kernel consumers, so that the loop ends.
	 */
	bool cut_down = kernel && cqe == rl_limit(dev, CQE) &&
			cqe < rl_native_limits[RXE_LIKE_LIMIT_CQE];

	return rl_limit_check(dev, RXE_LIKE_LIMIT_CQE, cqe + cut_down) ?:
	       rl_check_range(dev, RXE_LIKE_ARG_CQE, cqe, 1, rl_limit(dev, CQE));
}

static rl_err_t check_cq_flags(struct rl_dev *dev, u32 flags)
{
	if (flags & ~CQ_FLAGS_KNOWN)
		return rl_unsupported(dev, -EOPNOTSUPP, CQ_FLAGS, flags);
	if (flags & RXE_LIKE_CQ_TIMESTAMPS && !rl_limit(dev, TIMESTAMPS))
		return rl_verb_fail(dev, -EOPNOTSUPP, LIMIT, RXE_LIKE_LIMIT_TIMESTAMPS, 1, 0);
	return 0;
}

/* Creates @cq's first ring, or another one with the same flags. */
static rl_err_t cq_create_ring(struct rl_cq *cq, struct rl_cq_ring *ring, u32 cqe,
			       struct ib_udata *udata)
{
	struct rl_buffer_spec spec = rl_buffer_spec_of(cq->ibcq.device, udata);
	struct rl_dev *dev = spec.dev;
	bool first = ring == &cq->ring;
	struct rxe_like_cq_cmd cmd;
	rl_err_t err;

	err = check_cq_size(dev, cqe, !udata) ?:
	      rl_read_from_provider(dev, udata, &cmd, sizeof(cmd)) ?:
	      check_cq_flags(dev, cmd.flags);
	if (err)
		return err;
	spec.user = cmd.ring;
	err = rl_cq_ring_create(ring, &spec, cqe, first ? cmd.flags : cq->ring.flags);
	if (err)
		return err;
	err = cq_describe_ring(dev, ring, udata);
	if (err)
		rl_buffer_destroy(ring->buffer);
	return err;
}

static rl_err_t rl_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
			     RL_CREATE_CQ_ARG)
{
	struct rl_dev *dev = to_rl_dev(ibcq->device);
	struct rl_cq *cq = to_rl_cq(ibcq);
	rl_err_t err;

	if (attr->flags)
		return rl_unsupported(dev, -EOPNOTSUPP, CQ_FLAGS, attr->flags);
	err = rl_check_range(dev, RXE_LIKE_ARG_COMP_VECTOR, attr->comp_vector, 0,
			     dev->ibdev.num_comp_vectors - 1) ?:
	      rl_injected_error(dev, RXE_LIKE_VERB_CREATE_CQ, 0) ?:
	      rl_limit_charge(dev, RXE_LIKE_LIMIT_CQ);
	if (err)
		return err;
	err = cq_create_ring(cq, &cq->ring, attr->cqe, RL_CREATE_CQ_UDATA);
	if (err) {
		rl_limit_uncharge(dev, RXE_LIKE_LIMIT_CQ);
		return err;
	}
	rl_cq_init(cq);
	ibcq->cqe = cq->ring.mask;
	return 0;
}

static rl_err_t rl_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct rl_cq *cq = to_rl_cq(ibcq);

	rl_cq_quiesce(cq);
	rl_buffer_destroy(cq->ring.buffer);
	rl_limit_uncharge(to_rl_dev(ibcq->device), RXE_LIKE_LIMIT_CQ);
	return 0;
}

static rl_err_t cq_swap_error(struct rl_cq *cq, int ret, u32 cqe)
{
	struct rl_dev *dev = to_rl_dev(cq->ibcq.device);
	u32 unpolled;

	spin_lock_irq(&cq->lock);
	unpolled = rl_cq_ring_unpolled(&cq->ring, cq->produced);
	spin_unlock_irq(&cq->lock);
	return rl_verb_fail(dev, ret, RESIZE_TOO_SMALL, cqe, unpolled);
}

/* Switches the CQ to @ring and frees the old one. On failure, frees @ring. */
static rl_err_t cq_adopt_ring(struct rl_cq *cq, struct rl_cq_ring *ring, u32 cqe)
{
	int ret = rl_cq_swap_ring(cq, ring);
	rl_err_t err = ret ? cq_swap_error(cq, ret, cqe) : 0;

	rl_buffer_destroy(ring->buffer);
	return err;
}

static rl_err_t rl_resize_cq(struct ib_cq *ibcq, RL_CQ_SIZE cqe, struct ib_udata *udata)
{
	struct rl_dev *dev = to_rl_dev(ibcq->device);
	struct rl_cq *cq = to_rl_cq(ibcq);
	struct rl_cq_ring ring;

	return rl_injected_error(dev, RXE_LIKE_VERB_RESIZE_CQ, 0) ?:
	       cq_create_ring(cq, &ring, cqe, udata) ?: cq_adopt_ring(cq, &ring, cqe);
}

static rl_err_t rl_modify_cq(struct ib_cq *ibcq, u16 count, u16 period_us)
{
	struct rl_dev *dev = to_rl_dev(ibcq->device);
	rl_err_t err;

	err = rl_injected_error(dev, RXE_LIKE_VERB_MODIFY_CQ, 0) ?:
	      rl_limit_check(dev, RXE_LIKE_LIMIT_CQ_COUNT, count) ?:
	      rl_limit_check(dev, RXE_LIKE_LIMIT_CQ_PERIOD, period_us);
	if (!err)
		rl_cq_moderate(to_rl_cq(ibcq), count, period_us);
	return err;
}

const struct ib_device_ops rl_cq_ops = {
	.create_cq = RL_VERB(rl_create_cq),
	.destroy_cq = RL_VERB(rl_destroy_cq),
	.modify_cq = RL_VERB(rl_modify_cq),
	.poll_cq = rl_cq_poll,
	.req_notify_cq = rl_cq_arm,
	.RL_RESIZE_CQ_OP = RL_VERB(rl_resize_cq),

	INIT_RDMA_OBJ_SIZE(ib_cq, rl_cq, ibcq),
};
