// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* ibv_post_send() and ibv_bind_mw(). */
#include "slot.h"

static uint64_t total_length(const struct ibv_send_wr *wr)
{
	uint64_t length = 0;

	for (int i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

static int set_inline(struct qp *qp, struct rxe_send_wqe *slot, const struct ibv_send_wr *wr)
{
	uint64_t length = total_length(wr);
	uint8_t *end = slot->dma.inline_data;
	/* Every slot has room for the word of an atomic write. */
	int err = slot->wr.opcode == WR_ATOMIC_WRITE && length == sizeof(uint64_t) ? 0 :
		  slot_check_inline(qp, length);

	if (unlikely(err))
		return err;
	for (int i = 0; i < wr->num_sge; i++)
		end = append_inline(end, (void *)(uintptr_t)wr->sg_list[i].addr,
				    wr->sg_list[i].length);
	slot->dma.length = length;
	return 0;
}

static int set_payload(struct qp *qp, struct rxe_send_wqe *slot, const struct ibv_send_wr *wr)
{
	if (wr->send_flags & IBV_SEND_INLINE)
		return set_inline(qp, slot, wr);
	copy_sges(&slot->dma, wr->sg_list, wr->num_sge);
	return 0;
}

static int set_atomic(struct qp *qp, struct rxe_send_wqe *slot, const struct ibv_send_wr *wr)
{
	uint64_t length = total_length(wr);

	if (unlikely(length < sizeof(uint64_t)))
		return qp_refuse(&qp->verbs.qp, EINVAL, WR_LENGTH, length, sizeof(uint64_t),
				 sizeof(uint64_t));
	slot_set_atomic(slot, wr->wr.atomic.rkey, wr->wr.atomic.remote_addr,
			wr->wr.atomic.compare_add, wr->wr.atomic.swap);
	return 0;
}

/* @wr comes from rxe_like_pack(). Every slot has room for the operands of 8 bytes. */
static int set_masked(struct qp *qp, struct rxe_send_wqe *slot, const struct ibv_send_wr *wr)
{
	slot->iova = wr->wr.rdma.remote_addr;
	if (wr->num_sge != 1 || !(wr->send_flags & IBV_SEND_INLINE) ||
	    wr->sg_list->length != sizeof(struct rxe_like_masked_operands))
		return set_payload(qp, slot, wr);
	memcpy(slot->dma.inline_data, (void *)(uintptr_t)wr->sg_list->addr, wr->sg_list->length);
	slot->dma.length = wr->sg_list->length;
	return 0;
}

static int set_address(struct qp *qp, struct rxe_send_wqe *slot, const struct ibv_send_wr *wr)
{
	if (unlikely(wr->opcode == IBV_WR_BIND_MW))
		return qp_refuse(&qp->verbs.qp, EINVAL, WR_OPCODE, wr->opcode, IBV_QPT_UD);
	/* In any other request these bytes are no address, and the device fails it. */
	if (unlikely(wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM))
		return 0;
	return slot_set_address(qp, slot, wr->wr.ud.ah, wr->wr.ud.remote_qpn,
				wr->wr.ud.remote_qkey);
}

/* The device answers an opcode that does not suit the QP with a failed completion. */
static int fill_slot(struct qp *qp, struct rxe_send_wqe *slot, const struct ibv_send_wr *wr)
{
	int err = slot_check_sge_count(qp, (uint32_t)wr->num_sge);

	if (unlikely(err))
		return err;
	slot->wr.ex.imm_data = wr->imm_data;

	if (qp->verbs.qp.qp_type == IBV_QPT_UD)
		return set_address(qp, slot, wr) ?: set_payload(qp, slot, wr);
	if (qp->verbs.qp.qp_type == IBV_QPT_XRC_SEND)
		slot->RXE_LIKE_XRC_SRQN = wr->qp_type.xrc.remote_srqn;

	switch ((uint32_t)wr->opcode) {
	case IBV_WR_ATOMIC_CMP_AND_SWP:
	case IBV_WR_ATOMIC_FETCH_AND_ADD:
		return set_atomic(qp, slot, wr) ?: set_payload(qp, slot, wr);
	case RXE_LIKE_WR_MASKED_CMP_SWP:
	case RXE_LIKE_WR_MASKED_FETCH_ADD:
		return set_masked(qp, slot, wr);
	case IBV_WR_BIND_MW:
		if (wr->num_sge)
			return qp_refuse(&qp->verbs.qp, EINVAL, WR_SGE_COUNT, wr->num_sge, 0);
		slot_set_bind(slot, wr->bind_mw.mw, wr->bind_mw.rkey, &wr->bind_mw.bind_info);
		return 0;
	case WR_FLUSH:
		/* struct ibv_send_wr has no fields for it. */
		return qp_refuse(&qp->verbs.qp, EINVAL, UNSUPPORTED, RXE_LIKE_ARG_OPCODE, WR_FLUSH);
	case WR_ATOMIC_WRITE:
		slot_set_remote(slot, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		return set_inline(qp, slot, wr);
	default:
		slot_set_remote(slot, wr->wr.rdma.rkey, wr->wr.rdma.remote_addr);
		return set_payload(qp, slot, wr);
	}
}

/* Adds @wr to the requests that are being built, under the send queue's lock. */
int qp_build_send(struct qp *qp, const struct ibv_send_wr *wr)
{
	int err = sq_next_slot(qp, wr->wr_id, wr->opcode, wr->send_flags, &qp->current) ?:
		  fill_slot(qp, qp->current, wr);

	qp->built += !err;
	return err;
}

int qp_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *first, struct ibv_send_wr **bad_wr)
{
	struct qp *qp = to_qp(ibqp);
	int err = 0, submit_err;
	struct ibv_send_wr *wr;

	sq_begin(qp);
	for (wr = first; wr; wr = wr->next) {
		err = qp_build_send(qp, wr);
		if (unlikely(err))
			break;
	}
	submit_err = sq_end(qp);
	if (likely(!err && !submit_err))
		return 0;
	if (bad_wr)
		*bad_wr = submit_err ? first : wr;
	return submit_err ?: err;
}

/* Binds a window of type 1, whose new key the provider chooses. */
int qp_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct ibv_send_wr *bad, wr = {
		.wr_id = bind->wr_id,
		.opcode = IBV_WR_BIND_MW,
		.send_flags = bind->send_flags,
		.bind_mw = { mw, ibv_inc_rkey(mw->rkey), bind->bind_info },
	};
	int err;

	if (bind->bind_info.mw_access_flags & IBV_ACCESS_ZERO_BASED)
		return qp_refuse(ibqp, EINVAL, WR_BIND, mw->rkey, wr.bind_mw.rkey,
				 bind->bind_info.mw_access_flags);
	err = qp_post_send(ibqp, &wr, &bad);
	if (!err)
		mw->rkey = wr.bind_mw.rkey;
	return err;
}
