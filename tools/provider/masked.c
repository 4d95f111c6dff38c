// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Masked atomics. Their operands travel as a request's inline data. */
#include "qp.h"

static struct rxe_like_masked_operands operands_of(const struct rxe_like_masked_atomic *op)
{
	return (struct rxe_like_masked_operands){
		.compare_add = op->compare_add,
		.compare_add_mask = op->compare_add_mask,
		.swap = op->swap,
		.swap_mask = op->swap_mask,
		.result_addr = op->result.addr,
		.result_lkey = op->result.lkey,
		.rkey = op->rkey,
	};
}

/* Returns a report with reason 0 if the request is valid. */
static struct rxe_like_report check(struct ibv_qp *ibqp, enum rxe_like_wr_opcode opcode,
				    const struct rxe_like_masked_atomic *op)
{
	if (ibqp->qp_type != IBV_QPT_RC && ibqp->qp_type != IBV_QPT_XRC_SEND)
		return *REPORT(WR_OPCODE, opcode, ibqp->qp_type);
	if (op->result.length != sizeof(uint64_t))
		return *REPORT(WR_LENGTH, op->result.length, sizeof(uint64_t), sizeof(uint64_t));
	return op->remote_addr % sizeof(uint64_t) ? *REPORT(MISALIGNED, op->remote_addr) :
						    *REPORT(NONE);
}

/* The stock provider passes on an opcode that it does not know. */
static int post_through_stock(struct ibv_qp *ibqp, enum rxe_like_wr_opcode opcode, uint64_t wr_id,
			      unsigned int flags, const struct rxe_like_masked_atomic *op)
{
	struct rxe_like_masked_operands operands = operands_of(op);
	struct rxe_like_report fault = check(ibqp, opcode, op);
	struct ibv_sge sge = { .addr = (uintptr_t)&operands, .length = sizeof(operands) };
	struct ibv_send_wr *bad, wr = {
		.wr_id = wr_id,
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = (enum ibv_wr_opcode)opcode,
		.send_flags = flags | IBV_SEND_INLINE,
		.wr.rdma.remote_addr = op->remote_addr,
	};

	if (!rxe_like_is_supported(ibqp->context))
		return EOPNOTSUPP;
	if (fault.reason)
		return send_report(ibqp->context, ibqp, EINVAL, &fault);
	/* Inside a batch its post would wait for ever, and nothing shows whether one is open. */
	if (ibv_qp_to_qp_ex(ibqp))
		return EOPNOTSUPP;
	/* Some versions of it negate their errors. */
	return abs(ibv_post_send(ibqp, &wr, &bad));
}

/* Under the send queue's lock. Every slot has room for the operands. */
static int build(struct qp *qp, enum rxe_like_wr_opcode opcode, uint64_t wr_id, unsigned int flags,
		 const struct rxe_like_masked_atomic *op)
{
	struct rxe_like_masked_operands operands = operands_of(op);
	struct rxe_like_report fault = check(&qp->verbs.qp, opcode, op);
	struct rxe_send_wqe *slot;
	int err;

	if (fault.reason)
		return send_report(qp->verbs.qp.context, &qp->verbs.qp, EINVAL, &fault);
	err = sq_next_slot(qp, wr_id, opcode, flags | IBV_SEND_INLINE, &slot);
	if (err)
		return err;
	slot->iova = op->remote_addr;
	slot->dma.length = sizeof(operands);
	memcpy(slot->dma.inline_data, &operands, sizeof(operands));
	/* On an XRC QP, ibv_wr_set_xrc_srqn() follows. */
	qp->current = slot;
	qp->built++;
	return 0;
}

static bool in_batch(struct qp *qp)
{
	return pthread_equal(load_relaxed(&qp->builder), pthread_self());
}

static int post(struct ibv_qp *ibqp, enum rxe_like_wr_opcode opcode, uint64_t wr_id,
		unsigned int flags, const struct rxe_like_masked_atomic *op)
{
	struct qp *qp = to_qp(ibqp);
	int err;

	if (!is_our_context(ibqp->context))
		return post_through_stock(ibqp, opcode, wr_id, flags, op);
	if (in_batch(qp)) {
		qp->batch_err = qp->batch_err ?: build(qp, opcode, wr_id, flags, op);
		return qp->batch_err;
	}
	if (ibqp->qp_type == IBV_QPT_XRC_SEND)
		return qp_refuse(ibqp, EINVAL, UNSUPPORTED, RXE_LIKE_ARG_REMOTE_SRQN, 0);
	sq_begin(qp);
	err = build(qp, opcode, wr_id, flags, op);
	return sq_end(qp) ?: err;
}

static int add_to_batch(struct ibv_qp_ex *ex, enum rxe_like_wr_opcode opcode,
			const struct rxe_like_masked_atomic *op)
{
	if (!is_our_context(ex->qp_base.context))
		return EOPNOTSUPP;
	if (!in_batch(to_qp(&ex->qp_base)))
		return EINVAL;
	return post(&ex->qp_base, opcode, ex->wr_id, ex->wr_flags, op);
}

int rxe_like_post_masked_cmp_swp(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				 const struct rxe_like_masked_atomic *op)
{
	return post(qp, RXE_LIKE_WR_MASKED_CMP_SWP, wr_id, send_flags, op);
}

int rxe_like_post_masked_fetch_add(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				   const struct rxe_like_masked_atomic *op)
{
	return post(qp, RXE_LIKE_WR_MASKED_FETCH_ADD, wr_id, send_flags, op);
}

int rxe_like_wr_masked_cmp_swp(struct ibv_qp_ex *qp, const struct rxe_like_masked_atomic *op)
{
	return add_to_batch(qp, RXE_LIKE_WR_MASKED_CMP_SWP, op);
}

int rxe_like_wr_masked_fetch_add(struct ibv_qp_ex *qp, const struct rxe_like_masked_atomic *op)
{
	return add_to_batch(qp, RXE_LIKE_WR_MASKED_FETCH_ADD, op);
}
