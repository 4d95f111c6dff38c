// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The polling interface of extended CQs. */
#include "cq.h"

static struct cq *ex_to_cq(struct ibv_cq_ex *ex)
{
	return to_cq(ibv_cq_ex_to_cq(ex));
}

static int advance(struct ibv_cq_ex *ex, struct cq *cq)
{
	if (!cq_take(cq, &cq->current))
		return ENOENT;
	ring_publish(&cq->ring);
	ex->status = cq->current.status;
	ex->wr_id = cq->current.wr_id;
	return 0;
}

static int start_poll(struct ibv_cq_ex *ex, struct ibv_poll_cq_attr *attr)
{
	struct cq *cq = ex_to_cq(ex);
	int err;

	pthread_spin_lock(&cq->lock);
	err = ring_resume(&cq->ring) ? advance(ex, cq) : EIO;
	if (err)
		pthread_spin_unlock(&cq->lock);
	return err;
}

static int next_poll(struct ibv_cq_ex *ex)
{
	return advance(ex, ex_to_cq(ex));
}

static void end_poll(struct ibv_cq_ex *ex)
{
	pthread_spin_unlock(&ex_to_cq(ex)->lock);
}

static enum ibv_wc_opcode read_opcode(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.opcode;
}

static uint32_t read_vendor_err(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.vendor_err;
}

static uint32_t read_byte_len(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.byte_len;
}

static __be32 read_imm_data(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.imm_data;
}

static uint32_t read_qp_num(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.qp_num;
}

static uint32_t read_src_qp(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.src_qp;
}

static unsigned int read_wc_flags(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.wc_flags;
}

static uint32_t read_slid(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.slid;
}

static uint8_t read_sl(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.sl;
}

static uint8_t read_dlid_path_bits(struct ibv_cq_ex *ex)
{
	return ex_to_cq(ex)->current.dlid_path_bits;
}

struct ibv_cq_ex *rxe_like_create_cq_ex(struct ibv_context *context,
					struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_init_attr_ex smallest = *attr;
	struct ibv_cq_ex *ex;

	if (cq_prepare(context, attr->cqe))
		return NULL;
	smallest.cqe = 1;
	ex = to_context(context)->provider.create_cq_ex(context, &smallest);
	if (!cq_convert(ibv_cq_ex_to_cq(ex), attr->cqe))
		return NULL;

	ex->start_poll = start_poll;
	ex->next_poll = next_poll;
	ex->end_poll = end_poll;
	ex->read_opcode = read_opcode;
	ex->read_vendor_err = read_vendor_err;
	ex->read_byte_len = read_byte_len;
	ex->read_imm_data = read_imm_data;
	ex->read_qp_num = read_qp_num;
	ex->read_src_qp = read_src_qp;
	ex->read_wc_flags = read_wc_flags;
	ex->read_slid = read_slid;
	ex->read_sl = read_sl;
	ex->read_dlid_path_bits = read_dlid_path_bits;
	return ex;
}
