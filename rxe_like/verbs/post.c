// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The verbs that post work requests. A program fills its rings itself and calls
 * only to ring the doorbell. A kernel consumer may post with interrupts off and must
 * not be called back from the post. Its requests are therefore written into the
 * same kind of ring, and the QP's worker carries them out.
 */
#include "compat.h"
#include "transport/engine.h"
#include "verbs/verbs.h"

static u64 wr_length(const struct ib_send_wr *wr)
{
	u64 length = 0;
	int i;

	for (i = 0; i < wr->num_sge; i++)
		length += wr->sg_list[i].length;
	return length;
}

/* The caller has checked that the data fits. */
static void copy_inline(struct rxe_send_wqe *slot, const struct ib_send_wr *wr)
{
	int i;

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		memcpy(slot->dma.inline_data + slot->dma.length, (void *)(uintptr_t)sge->addr,
		       sge->length);
		slot->dma.length += sge->length;
	}
}

static rl_err_t put_payload(struct rxe_send_wqe *slot, const struct ib_send_wr *wr,
			    struct rl_qp *qp)
{
	u32 max_inline = qp->sq.rules.max_inline;

	if (!(wr->send_flags & IB_SEND_INLINE))
		rl_sges_to_slot(&slot->dma, wr->sg_list, wr->num_sge);
	else if (wr_length(wr) <= max_inline)
		copy_inline(slot, wr);
	else
		return rl_qp_verb_fail(qp, -EINVAL, WR_INLINE, wr_length(wr), max_inline);
	return 0;
}

static void put_remote(struct rxe_send_wqe *slot, const struct ib_send_wr *wr)
{
	slot->wr.wr.rdma.remote_addr = rdma_wr(wr)->remote_addr;
	slot->wr.wr.rdma.rkey = rdma_wr(wr)->rkey;
}

static rl_err_t put_send(struct rxe_send_wqe *slot, const struct ib_send_wr *wr, struct rl_qp *qp)
{
	if (qp->is.datagram) {
		if (!ud_wr(wr)->ah)
			return rl_qp_verb_fail(qp, -EINVAL, WR_AH, 0);
		rl_slot_ah_num(slot) = rl_ah_number(ud_wr(wr)->ah);
		slot->wr.wr.ud.remote_qpn = ud_wr(wr)->remote_qpn;
		slot->wr.wr.ud.remote_qkey = ud_wr(wr)->remote_qkey;
	}
	return put_payload(slot, wr, qp);
}

static rl_err_t put_rdma(struct rxe_send_wqe *slot, const struct ib_send_wr *wr, struct rl_qp *qp)
{
	put_remote(slot, wr);
	return put_payload(slot, wr, qp);
}

static rl_err_t put_masked(struct rxe_send_wqe *slot, const struct ib_atomic_wr *wr,
			   struct rl_qp *qp)
{
	struct rxe_like_masked_operands *op = (void *)slot->dma.inline_data;

	if (wr->wr.num_sge > 1)
		return rl_qp_verb_fail(qp, -EINVAL, WR_SGE_COUNT, wr->wr.num_sge, 1);
	if (wr_length(&wr->wr) < sizeof(u64))
		return rl_qp_verb_fail(qp, -EINVAL, WR_LENGTH, wr_length(&wr->wr), sizeof(u64),
				       sizeof(u64));
	*op = (struct rxe_like_masked_operands){
		.compare_add = wr->compare_add,
		.compare_add_mask = wr->compare_add_mask,
		.swap = wr->swap,
		.swap_mask = wr->swap_mask,
		.result_addr = wr->wr.sg_list->addr,
		.result_lkey = wr->wr.sg_list->lkey,
		.rkey = wr->rkey,
	};
	slot->iova = wr->remote_addr;
	slot->dma.length = sizeof(*op);
	slot->wr.send_flags |= IB_SEND_INLINE;
	return 0;
}

static rl_err_t put_atomic(struct rxe_send_wqe *slot, const struct ib_send_wr *wr, struct rl_qp *qp)
{
	const struct ib_atomic_wr *atomic = atomic_wr(wr);

	if (wr->opcode >= IB_WR_MASKED_ATOMIC_CMP_AND_SWP)
		return put_masked(slot, atomic, qp);
	slot->wr.wr.atomic.remote_addr = atomic->remote_addr;
	slot->wr.wr.atomic.rkey = atomic->rkey;
	slot->wr.wr.atomic.compare_add = atomic->compare_add;
	slot->wr.wr.atomic.swap = atomic->swap;
	return put_payload(slot, wr, qp);
}

/* The core defines no flush request, so the SGEs give the length and imm_data the FETH. */
static rl_err_t put_flush(struct rxe_send_wqe *slot, const struct ib_send_wr *wr, struct rl_qp *qp)
{
	u32 feth = be32_to_cpu(wr->ex.imm_data);

	*(struct rxe_like_flush_wr *)&slot->wr.wr = (struct rxe_like_flush_wr){
		.remote_addr = rdma_wr(wr)->remote_addr,
		.rkey = rdma_wr(wr)->rkey,
		.type = feth & RL_FETH_TYPE,
		.level = (feth & RL_FETH_LEVEL) / RL_FETH_WHOLE_REGION,
	};
	if (rl_sges_to_slot(&slot->dma, wr->sg_list, wr->num_sge) > U32_MAX)
		return rl_qp_verb_fail(qp, -EINVAL, WR_LENGTH, wr_length(wr), 0, U32_MAX);
	return 0;
}

static rl_err_t put_atomic_write(struct rxe_send_wqe *slot, const struct ib_send_wr *wr,
				 struct rl_qp *qp)
{
	if (wr_length(wr) > sizeof(u64))
		return rl_qp_verb_fail(qp, -EINVAL, WR_LENGTH, wr_length(wr), sizeof(u64),
				       sizeof(u64));
	put_remote(slot, wr);
	copy_inline(slot, wr);
	return 0;
}

/* Takes the region's iova and length now, because consumers change them after mapping. */
static rl_err_t put_local(struct rxe_send_wqe *slot, const struct ib_send_wr *wr, struct rl_qp *qp)
{
	if (wr->opcode == IB_WR_BIND_MW)
		return rl_qp_verb_fail(qp, -EINVAL, WR_OPCODE, wr->opcode, qp->type);
	if (wr->opcode == IB_WR_REG_MR) {
		rl_slot_mw(slot)->addr = reg_wr(wr)->mr->iova;
		rl_slot_mw(slot)->length = reg_wr(wr)->mr->length;
		rl_slot_mw(slot)->rkey = reg_wr(wr)->key;
		rl_slot_mw(slot)->access = reg_wr(wr)->access;
	}
	return 0;
}

static rl_err_t (*const writers[])(struct rxe_send_wqe *, const struct ib_send_wr *,
				   struct rl_qp *) = {
	[RXE_LIKE_OP_SEND]		= put_send,
	[RXE_LIKE_OP_WRITE]		= put_rdma,
	[RXE_LIKE_OP_READ]		= put_rdma,
	[RXE_LIKE_OP_ATOMIC]		= put_atomic,
	[RXE_LIKE_OP_FLUSH]		= put_flush,
	[RXE_LIKE_OP_ATOMIC_WRITE]	= put_atomic_write,
	[RXE_LIKE_OP_LOCAL]		= put_local,
};

static rl_err_t post_one_send(struct rl_qp *qp, const struct ib_send_wr *wr)
{
	struct rl_sq *sq = &qp->sq;
	const struct rl_wr_type *type = rl_wr_type(wr->opcode, &sq->rules);
	struct rxe_send_wqe *slot = rl_ring_vacant_slot(&sq->ring);
	rl_err_t err;

	if (!type)
		return rl_qp_verb_fail(qp, -EINVAL, WR_OPCODE, wr->opcode, qp->type);
	if (type->kind != RXE_LIKE_OP_LOCAL && (u32)wr->num_sge > sq->rules.max_sge)
		return rl_qp_verb_fail(qp, -EINVAL, WR_SGE_COUNT, wr->num_sge, sq->rules.max_sge);
	if (!slot)
		return rl_qp_verb_fail(qp, -ENOMEM, QUEUE_FULL, RXE_LIKE_QUEUE_SEND, sq->ring.mask);

	memset(slot, 0, sizeof(*slot));
	slot->wr.wr_id = wr->wr_id;
	slot->wr.opcode = wr->opcode;
	slot->wr.send_flags = wr->send_flags;
	slot->wr.ex.imm_data = wr->ex.imm_data;
	err = writers[type->kind](slot, wr, qp);
	if (!err)
		rl_ring_produce(&sq->ring);
	return err;
}

static rl_err_t rl_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
			     const struct ib_send_wr **bad_wr)
{
	struct rl_qp *qp = to_rl_qp(ibqp);
	enum ib_qp_state state;
	unsigned long flags;
	rl_err_t err = 0;

	if (!rl_qp_is_kernel(qp) && !wr && !qp->is.only_responds)
		return rl_recorded(rl_doorbell(qp->sq.ibuc, qp->qpn));

	state = READ_ONCE(qp->state);
	if (!rl_qp_is_kernel(qp))
		err = rl_qp_verb_fail(qp, -EINVAL, UNSUPPORTED, RXE_LIKE_ARG_WR_LIST, 1);
	else if (state < IB_QPS_RTS)
		err = rl_qp_verb_fail(qp, -EINVAL, WR_TOO_EARLY, state);
	if (err) {
		*bad_wr = wr;
		return err;
	}

	spin_lock_irqsave(&qp->sq.post_lock, flags);
	for (; wr; wr = wr->next) {
		if (qp->is.management && rl_faults_set(qp->dev))
			rl_spoil_cm_message(qp->dev, wr);
		err = post_one_send(qp, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&qp->sq.post_lock, flags);
	rl_schedule_worker(qp);
	return err;
}

/* Returns the reason for an error from rl_rq_post(). */
static struct rl_why rq_post_failure(const struct rl_rq *rq, enum rxe_like_queue queue, int ret,
				     const struct ib_recv_wr *wr)
{
	return ret == -ENOMEM ? RL_WHY(QUEUE_FULL, queue, READ_ONCE(rq->ring.mask)) :
				RL_WHY(WR_SGE_COUNT, wr->num_sge, rq->max_sge);
}

static rl_err_t rl_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
			     const struct ib_recv_wr **bad_wr)
{
	struct rl_qp *qp = to_rl_qp(ibqp);
	struct rl_why why;
	rl_err_t err = 0;
	int ret;

	if (!rl_qp_is_kernel(qp))
		err = rl_qp_verb_fail(qp, -EINVAL, UNSUPPORTED, RXE_LIKE_ARG_WR_LIST, 1);
	else if (qp->receiver.srq)
		err = rl_qp_verb_fail(qp, -EINVAL, RECV_NEEDS_SRQ);
	else if (READ_ONCE(qp->state) == IB_QPS_RESET)
		err = rl_qp_verb_fail(qp, -EINVAL, RECV_TOO_EARLY);
	if (err) {
		*bad_wr = wr;
		return err;
	}

	ret = rl_rq_post(&qp->rq, wr, bad_wr);
	/* Pairs with rl_qp_set_state(): either it sees the receive, or we see the error state. */
	smp_mb();
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		rl_schedule_worker(qp);
	if (!ret)
		return 0;
	why = rq_post_failure(&qp->rq, RXE_LIKE_QUEUE_RECV, ret, *bad_wr);
	return rl_qp_verb_error(qp, ret, &why);
}

static rl_err_t rl_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
				 const struct ib_recv_wr **bad_wr)
{
	struct rl_dev *dev = to_rl_dev(ibsrq->device);
	struct rl_rq *rq = &to_rl_srq(ibsrq)->rq;
	struct rl_why why;
	int ret;

	if (ibsrq->uobject) {
		*bad_wr = wr;
		return rl_unsupported(dev, -EINVAL, WR_LIST, 1);
	}
	ret = rl_rq_post(rq, wr, bad_wr);
	if (!ret)
		return 0;
	why = rq_post_failure(rq, RXE_LIKE_QUEUE_SRQ, ret, *bad_wr);
	return rl_verb_error(dev, ret, &why);
}

const struct ib_device_ops rl_post_ops = {
	.post_recv = RL_VERB(rl_post_recv),
	.post_send = RL_VERB(rl_post_send),
	.post_srq_recv = RL_VERB(rl_post_srq_recv),
};
