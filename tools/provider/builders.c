// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The ibv_wr_*() style of posting. A builder starts a request in the next slot,
 * and setters add to it. The first error is kept for ibv_wr_complete(), which
 * then posts nothing.
 */
#include <sys/param.h>

#include "slot.h"

/* IBV_QP_EX_WITH_*, for the builders that older headers lack. */
#define WITH_FLUSH		(1 << 11)
#define WITH_ATOMIC_WRITE	(1 << 12)

#define UD_BUILDERS	(IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM)
#define UC_BUILDERS	(UD_BUILDERS | IBV_QP_EX_WITH_RDMA_WRITE |				\
			 IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM | IBV_QP_EX_WITH_BIND_MW |		\
			 IBV_QP_EX_WITH_LOCAL_INV | IBV_QP_EX_WITH_SEND_WITH_INV)
#define RC_BUILDERS	(UC_BUILDERS | IBV_QP_EX_WITH_RDMA_READ |				\
			 IBV_QP_EX_WITH_ATOMIC_CMP_AND_SWP |					\
			 IBV_QP_EX_WITH_ATOMIC_FETCH_AND_ADD | WITH_FLUSH | WITH_ATOMIC_WRITE)

static struct qp *ex_to_qp(struct ibv_qp_ex *ex)
{
	return to_qp(&ex->qp_base);
}

static void wr_start(struct ibv_qp_ex *ex)
{
	struct qp *qp = ex_to_qp(ex);

	sq_begin(qp);
	store_relaxed(&qp->builder, pthread_self());
	qp->current = NULL;
	qp->batch_err = 0;
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	store_relaxed(&ex_to_qp(ex)->builder, 0);
	sq_abort(ex_to_qp(ex));
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct qp *qp = ex_to_qp(ex);
	int err = qp->batch_err;

	if (unlikely(err)) {
		wr_abort(ex);
		return err;
	}
	store_relaxed(&qp->builder, 0);
	return sq_end(qp);
}

/* Returns the new request's slot, or NULL if the batch has failed. */
static struct rxe_send_wqe *build(struct ibv_qp_ex *ex, uint32_t opcode)
{
	struct qp *qp = ex_to_qp(ex);

	/* Here the setter decides whether data is inline. */
	qp->batch_err = qp->batch_err ?: sq_next_slot(qp, ex->wr_id, opcode,
						      ex->wr_flags & ~IBV_SEND_INLINE,
						      &qp->current);
	if (unlikely(qp->batch_err))
		return NULL;
	qp->built++;
	return qp->current;
}

static struct rxe_send_wqe *build_rdma(struct ibv_qp_ex *ex, uint32_t opcode, uint32_t rkey,
				       uint64_t addr)
{
	struct rxe_send_wqe *slot = build(ex, opcode);

	if (slot)
		slot_set_remote(slot, rkey, addr);
	return slot;
}

static struct rxe_send_wqe *build_send(struct ibv_qp_ex *ex, uint32_t opcode)
{
	struct rxe_send_wqe *slot = build(ex, opcode);

	/* A datagram that is given no address must not take the slot's last one. */
	if (slot)
		*(struct slot_datagram *)&slot->wr.wr = (struct slot_datagram){};
	return slot;
}

static void build_invalidation(struct ibv_qp_ex *ex, uint32_t opcode, uint32_t rkey)
{
	struct rxe_send_wqe *slot = build(ex, opcode);

	if (slot)
		slot->wr.ex.invalidate_rkey = rkey;
}

static void build_atomic(struct ibv_qp_ex *ex, uint32_t opcode, uint32_t rkey, uint64_t addr,
			 uint64_t compare_add, uint64_t swap)
{
	struct rxe_send_wqe *slot = build(ex, opcode);

	if (slot)
		slot_set_atomic(slot, rkey, addr, compare_add, swap);
}

static void wr_send(struct ibv_qp_ex *ex)
{
	build_send(ex, IBV_WR_SEND);
}

static void wr_send_imm(struct ibv_qp_ex *ex, __be32 imm)
{
	struct rxe_send_wqe *slot = build_send(ex, IBV_WR_SEND_WITH_IMM);

	if (slot)
		slot->wr.ex.imm_data = imm;
}

static void wr_send_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	build_invalidation(ex, IBV_WR_SEND_WITH_INV, rkey);
}

static void wr_local_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	build_invalidation(ex, IBV_WR_LOCAL_INV, rkey);
}

static void wr_rdma_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	build_rdma(ex, IBV_WR_RDMA_READ, rkey, addr);
}

static void wr_rdma_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	build_rdma(ex, IBV_WR_RDMA_WRITE, rkey, addr);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, __be32 imm)
{
	struct rxe_send_wqe *slot = build_rdma(ex, IBV_WR_RDMA_WRITE_WITH_IMM, rkey, addr);

	if (slot)
		slot->wr.ex.imm_data = imm;
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, uint64_t compare,
			      uint64_t swap)
{
	build_atomic(ex, IBV_WR_ATOMIC_CMP_AND_SWP, rkey, addr, compare, swap);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, uint64_t add)
{
	build_atomic(ex, IBV_WR_ATOMIC_FETCH_AND_ADD, rkey, addr, add, 0);
}

/* Every slot has room for the value, even if the QP takes no inline data. */
static void wr_atomic_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, const void *value)
{
	struct rxe_send_wqe *slot = build_rdma(ex, WR_ATOMIC_WRITE, rkey, addr);

	if (!slot)
		return;
	memcpy(slot->dma.inline_data, value, sizeof(uint64_t));
	slot->dma.length = sizeof(uint64_t);
}

static void wr_flush(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, size_t length,
		     uint8_t type, uint8_t level)
{
	struct rxe_send_wqe *slot = build(ex, WR_FLUSH);

	if (!slot)
		return;
	*(struct rxe_like_flush_wr *)&slot->wr.wr =
		(struct rxe_like_flush_wr){ addr, 0, rkey, type, level };
	slot->dma.length = length;
	if (slot->dma.length != length)
		ex_to_qp(ex)->batch_err = qp_refuse(&ex->qp_base, EINVAL, WR_LENGTH, length, 0,
						    UINT32_MAX);
}

static void wr_bind_mw(struct ibv_qp_ex *ex, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	struct rxe_send_wqe *slot = build(ex, IBV_WR_BIND_MW);

	if (slot)
		slot_set_bind(slot, mw, rkey, info);
}

/* Whether there is a request for a setter to add to. */
static bool can_set(struct qp *qp)
{
	if (unlikely(!qp->current && !qp->batch_err))
		qp->batch_err = EINVAL;
	return !qp->batch_err;
}

static void wr_set_ud_addr(struct ibv_qp_ex *ex, struct ibv_ah *ah, uint32_t qpn, uint32_t qkey)
{
	struct qp *qp = ex_to_qp(ex);

	if (can_set(qp))
		qp->batch_err = slot_set_address(qp, qp->current, ah, qpn, qkey);
}

static void wr_set_xrc_srqn(struct ibv_qp_ex *ex, uint32_t srq_num)
{
	struct qp *qp = ex_to_qp(ex);

	if (can_set(qp))
		qp->current->RXE_LIKE_XRC_SRQN = srq_num;
}

static void wr_set_inline_data_list(struct ibv_qp_ex *ex, size_t count,
				    const struct ibv_data_buf *bufs)
{
	struct qp *qp = ex_to_qp(ex);
	uint64_t length = 0;
	uint8_t *end;

	for (size_t i = 0; i < count; i++)
		length += MIN(bufs[i].length, UINT32_MAX);
	if (can_set(qp))
		qp->batch_err = slot_check_inline(qp, length);
	if (qp->batch_err)
		return;
	end = qp->current->dma.inline_data;
	for (size_t i = 0; i < count; i++)
		end = append_inline(end, bufs[i].addr, bufs[i].length);
	qp->current->wr.send_flags |= IBV_SEND_INLINE;
	qp->current->dma.length = length;
}

static void wr_set_inline_data(struct ibv_qp_ex *ex, void *addr, size_t length)
{
	wr_set_inline_data_list(ex, 1, &(struct ibv_data_buf){ addr, length });
}

static void wr_set_sge_list(struct ibv_qp_ex *ex, size_t count, const struct ibv_sge *sges)
{
	struct qp *qp = ex_to_qp(ex);

	if (!can_set(qp))
		return;
	qp->batch_err = slot_check_sge_count(qp, count);
	if (!qp->batch_err)
		copy_sges(&qp->current->dma, sges, count);
}

static void wr_set_sge(struct ibv_qp_ex *ex, uint32_t lkey, uint64_t addr, uint32_t length)
{
	wr_set_sge_list(ex, !!length, &(struct ibv_sge){ addr, length, lkey });
}

/* Whether a QP of @type can have all of @send_ops. */
bool qp_has_builders(enum ibv_qp_type type, uint64_t send_ops)
{
	static const uint16_t builders[IBV_QPT_XRC_RECV + 1] = {
		[IBV_QPT_RC] = RC_BUILDERS,
		[IBV_QPT_UC] = UC_BUILDERS,
		[IBV_QPT_UD] = UD_BUILDERS,
		[IBV_QPT_XRC_SEND] = RC_BUILDERS,
	};
	uint64_t known = builders[type];

	if (!private_has_builder(LATE_ATOMIC_WRITE))
		known &= ~WITH_ATOMIC_WRITE;
	if (!private_has_builder(LATE_FLUSH))
		known &= ~WITH_FLUSH;
	return !(send_ops & ~known);
}

void qp_set_builders(struct qp *qp)
{
	struct ibv_qp_ex *ex = &qp->verbs.ex;

	ex->wr_start = wr_start;
	ex->wr_complete = wr_complete;
	ex->wr_abort = wr_abort;
	ex->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ex->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ex->wr_bind_mw = wr_bind_mw;
	ex->wr_local_inv = wr_local_inv;
	ex->wr_rdma_read = wr_rdma_read;
	ex->wr_rdma_write = wr_rdma_write;
	ex->wr_rdma_write_imm = wr_rdma_write_imm;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_imm;
	ex->wr_send_inv = wr_send_inv;
	ex->wr_set_inline_data = wr_set_inline_data;
	ex->wr_set_inline_data_list = wr_set_inline_data_list;
	ex->wr_set_sge = wr_set_sge;
	ex->wr_set_sge_list = wr_set_sge_list;
	ex->wr_set_ud_addr = wr_set_ud_addr;
	ex->wr_set_xrc_srqn = wr_set_xrc_srqn;
	private_set_builder(&qp->verbs, LATE_ATOMIC_WRITE, wr_atomic_write);
	private_set_builder(&qp->verbs, LATE_FLUSH, wr_flush);
	private_mark_extended(&qp->verbs);
}
