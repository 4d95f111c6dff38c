// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The library's calls for masked atomics. rxe_like_pack() makes a work request of each. */
#include "qp.h"

/* The flags above these say how wide the request is. */
#define PROGRAMS_FLAGS (RXE_LIKE_SEND_BIG_ENDIAN - 1)

/* Returns a report with reason 0 if the request is valid, with one of the set of @widths. */
static struct rxe_like_report check(struct ibv_qp *ibqp, const struct rxe_like_atomic *op,
				    uint32_t widths)
{
	uint32_t width = op->result.length;

	if ((op->opcode != RXE_LIKE_WR_MASKED_CMP_SWP &&
	     op->opcode != RXE_LIKE_WR_MASKED_FETCH_ADD) ||
	    (ibqp->qp_type != IBV_QPT_RC && ibqp->qp_type != IBV_QPT_XRC_SEND))
		return *REPORT(WR_OPCODE, op->opcode, ibqp->qp_type);
	if (!rxe_like_is_width(width) || !(width & widths))
		return *REPORT(WR_LENGTH, width, widths & -widths,
			       1U << (31 - __builtin_clz(widths)));
	return *REPORT(NONE);
}

static bool in_batch(struct ibv_qp *ibqp)
{
	return is_our_context(ibqp->context) &&
	       pthread_equal(load_relaxed(&to_qp(ibqp)->builder), pthread_self());
}

/* The stock provider passes on an opcode that it does not know. */
static int post_through_stock(struct ibv_qp *ibqp, struct ibv_send_wr *wr)
{
	struct ibv_send_wr *bad;

	/* Inside a batch its post would wait for ever, and nothing shows whether one is open. */
	if (ibv_qp_to_qp_ex(ibqp))
		return EOPNOTSUPP;
	/* Some versions of it negate their errors. */
	return abs(ibv_post_send(ibqp, wr, &bad));
}

static int check_and_post(struct ibv_qp *ibqp, struct ibv_send_wr wr,
			  const struct rxe_like_atomic *op, uint32_t widths)
{
	struct rxe_like_report fault = check(ibqp, op, widths);
	struct rxe_like_packed packed;

	if (fault.reason)
		return send_report(ibqp->context, ibqp, EINVAL, &fault);
	rxe_like_pack(op, &packed, &wr);
	if (!is_our_context(ibqp->context))
		return post_through_stock(ibqp, &wr);
	/* On an XRC QP, ibv_wr_set_xrc_srqn() follows. */
	if (in_batch(ibqp))
		return qp_build_send(to_qp(ibqp), &wr);
	if (ibqp->qp_type == IBV_QPT_XRC_SEND)
		return qp_refuse(ibqp, EINVAL, UNSUPPORTED, RXE_LIKE_ARG_REMOTE_SRQN, 0);
	return qp_post_send(ibqp, &wr, NULL);
}

static int post(struct ibv_qp *ibqp, uint64_t wr_id, unsigned int flags,
		const struct rxe_like_atomic *op, uint32_t widths)
{
	struct ibv_send_wr wr = { .wr_id = wr_id, .send_flags = flags & PROGRAMS_FLAGS };
	struct qp *qp = to_qp(ibqp);

	if (!is_our_context(ibqp->context) && !rxe_like_is_supported(ibqp->context))
		return EOPNOTSUPP;
	if (!in_batch(ibqp))
		return check_and_post(ibqp, wr, op, widths);
	qp->batch_err = qp->batch_err ?: check_and_post(ibqp, wr, op, widths);
	return qp->batch_err;
}

static int add_to_batch(struct ibv_qp_ex *ex, const struct rxe_like_atomic *op, uint32_t widths)
{
	if (!is_our_context(ex->qp_base.context))
		return EOPNOTSUPP;
	if (!in_batch(&ex->qp_base))
		return EINVAL;
	return post(&ex->qp_base, ex->wr_id, ex->wr_flags, op, widths);
}

int rxe_like_post_atomic(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
			 const struct rxe_like_atomic *op)
{
	return post(qp, wr_id, send_flags, op, RXE_LIKE_WIDTHS);
}

int rxe_like_wr_atomic(struct ibv_qp_ex *qp, const struct rxe_like_atomic *op)
{
	return add_to_batch(qp, op, RXE_LIKE_WIDTHS);
}

static const struct rxe_like_atomic *of_one_word(struct rxe_like_atomic *op,
						 enum rxe_like_wr_opcode opcode,
						 const struct rxe_like_masked_atomic *given)
{
	op->opcode = opcode;
	op->rkey = given->rkey;
	op->remote_addr = given->remote_addr;
	op->result = given->result;
	op->compare_add[0] = given->compare_add;
	op->compare_add_mask[0] = given->compare_add_mask;
	op->swap[0] = given->swap;
	op->swap_mask[0] = given->swap_mask;
	return op;
}

int rxe_like_post_masked_cmp_swp(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				 const struct rxe_like_masked_atomic *given)
{
	struct rxe_like_atomic op;

	return post(qp, wr_id, send_flags, of_one_word(&op, RXE_LIKE_WR_MASKED_CMP_SWP, given),
		    sizeof(uint64_t));
}

int rxe_like_post_masked_fetch_add(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				   const struct rxe_like_masked_atomic *given)
{
	struct rxe_like_atomic op;

	return post(qp, wr_id, send_flags, of_one_word(&op, RXE_LIKE_WR_MASKED_FETCH_ADD, given),
		    sizeof(uint64_t));
}

int rxe_like_wr_masked_cmp_swp(struct ibv_qp_ex *qp, const struct rxe_like_masked_atomic *given)
{
	struct rxe_like_atomic op;

	return add_to_batch(qp, of_one_word(&op, RXE_LIKE_WR_MASKED_CMP_SWP, given),
			    sizeof(uint64_t));
}

int rxe_like_wr_masked_fetch_add(struct ibv_qp_ex *qp, const struct rxe_like_masked_atomic *given)
{
	struct rxe_like_atomic op;

	return add_to_batch(qp, of_one_word(&op, RXE_LIKE_WR_MASKED_FETCH_ADD, given),
			    sizeof(uint64_t));
}
