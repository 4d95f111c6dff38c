// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Builds masked atomics of any width for both interfaces. */
#include "wide.h"

#define OPERANDS ext_op.masked_atomics.wr_data.inline_data.op

struct rxe_like_atomic own_request(const struct endpoint *ep, const struct atomic_case *c,
				   size_t offset)
{
	struct rxe_like_atomic op = {
		.opcode = c->adds ? RXE_LIKE_WR_MASKED_FETCH_ADD : RXE_LIKE_WR_MASKED_CMP_SWP,
		.rkey = ep->peer->mr->rkey,
		.remote_addr = (uintptr_t)ep->peer->buf + offset,
		.result = ep_sge(ep, offset, c->width),
	};

	memcpy(op.compare_add, c->compare_add, sizeof(op.compare_add));
	memcpy(op.compare_add_mask, c->compare_add_mask, sizeof(op.compare_add_mask));
	memcpy(op.swap, c->swap, sizeof(op.swap));
	memcpy(op.swap_mask, c->swap_mask, sizeof(op.swap_mask));
	return op;
}

int post_own(const struct endpoint *ep, const struct atomic_case *c, size_t offset)
{
	struct rxe_like_atomic op = own_request(ep, c, offset);
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(ep->qp);

	if (!ep_is_xrc(ep))
		return rxe_like_post_atomic(ep->qp, offset, IBV_SEND_SIGNALED, &op);
	ibv_wr_start(qp);
	qp->wr_id = offset;
	qp->wr_flags = IBV_SEND_SIGNALED;
	rxe_like_wr_atomic(qp, &op);
	ibv_wr_set_xrc_srqn(qp, ep->peer->srqn);
	return ibv_wr_complete(qp);
}

static uint64_t operand(const struct atomic_case *c, const uint64_t *words)
{
	return c->width > 8 ? (uintptr_t)words : *words;
}

struct ibv_exp_send_wr exp_request(const struct endpoint *ep, const struct atomic_case *c,
				   size_t offset, struct ibv_sge *sge)
{
	struct ibv_exp_send_wr wr = {
		.wr_id = offset,
		.sg_list = sge,
		.num_sge = 1,
		.exp_opcode = c->adds ? IBV_EXP_WR_EXT_MASKED_ATOMIC_FETCH_AND_ADD :
					IBV_EXP_WR_EXT_MASKED_ATOMIC_CMP_AND_SWP,
		.exp_send_flags = IBV_EXP_SEND_SIGNALED | IBV_EXP_SEND_EXT_ATOMIC_INLINE,
		.qp_type.xrc.remote_srqn = ep->peer->srqn,
		.ext_op.masked_atomics = {
			.log_arg_sz = __builtin_ctz(c->width),
			.remote_addr = (uintptr_t)ep->peer->buf + offset,
			.rkey = ep->peer->mr->rkey,
		},
	};

	*sge = ep_sge(ep, offset, c->width);
	if (c->adds)
		wr.OPERANDS.fetch_add = (struct ibv_exp_fetch_add){
			.add_val = operand(c, c->compare_add),
			.field_boundary = operand(c, c->compare_add_mask),
		};
	else
		wr.OPERANDS.cmp_swap = (struct ibv_exp_cmp_swap){
			.compare_val = operand(c, c->compare_add),
			.compare_mask = operand(c, c->compare_add_mask),
			.swap_val = operand(c, c->swap),
			.swap_mask = operand(c, c->swap_mask),
		};
	return wr;
}

int post_exp(const struct endpoint *ep, const struct atomic_case *c, size_t offset)
{
	struct ibv_sge sge;
	struct ibv_exp_send_wr wr = exp_request(ep, c, offset, &sge), *bad = NULL;
	int err = ibv_exp_post_send(ep->qp, &wr, &bad);

	check(bad == (err ? &wr : NULL));
	return err;
}
