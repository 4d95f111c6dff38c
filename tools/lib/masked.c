// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "context.h"

static int post_masked(struct ibv_qp *qp, enum rxe_like_wr_opcode opcode, uint64_t wr_id,
		       unsigned int send_flags, const struct rxe_like_masked_atomic *op)
{
	struct rxe_like_masked_operands operands = {
		.compare_add = op->compare_add,
		.compare_add_mask = op->compare_add_mask,
		.swap = op->swap,
		.swap_mask = op->swap_mask,
		.result_addr = op->result.addr,
		.result_lkey = op->result.lkey,
		.rkey = op->rkey,
	};
	struct ibv_sge sge = { .addr = (uintptr_t)&operands, .length = sizeof(operands) };
	struct ibv_send_wr *bad, wr = {
		.wr_id = wr_id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = (enum ibv_wr_opcode)opcode,
		.send_flags = send_flags | IBV_SEND_INLINE,
		.wr.rdma.remote_addr = op->remote_addr,
	};
	int err = adopt_context(qp->context);

	if (err)
		return err;
	if (qp->qp_type != IBV_QPT_RC || op->result.length != sizeof(uint64_t) ||
	    op->remote_addr % sizeof(uint64_t))
		return EINVAL;
	/* Some versions of the provider negate their errors. */
	return abs(ibv_post_send(qp, &wr, &bad));
}

int rxe_like_post_masked_cmp_swp(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				 const struct rxe_like_masked_atomic *op)
{
	return post_masked(qp, RXE_LIKE_WR_MASKED_CMP_SWP, wr_id, send_flags, op);
}

int rxe_like_post_masked_fetch_add(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				   const struct rxe_like_masked_atomic *op)
{
	return post_masked(qp, RXE_LIKE_WR_MASKED_FETCH_ADD, wr_id, send_flags, op);
}
