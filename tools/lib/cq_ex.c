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

#define READERS(X)							\
	X(enum ibv_wc_opcode, opcode)					\
	X(uint32_t, vendor_err)						\
	X(uint32_t, byte_len)						\
	X(__be32, imm_data)						\
	X(uint32_t, qp_num)						\
	X(uint32_t, src_qp)						\
	X(unsigned int, wc_flags)					\
	X(uint32_t, slid)						\
	X(uint8_t, sl)							\
	X(uint8_t, dlid_path_bits)

#define DEFINE_READER(type, field)					\
	static type read_##field(struct ibv_cq_ex *ex)			\
	{								\
		return ex_to_cq(ex)->current.field;			\
	}

#define SET_READER(type, field) ex->read_##field = read_##field;

READERS(DEFINE_READER)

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
	READERS(SET_READER)
	return ex;
}
