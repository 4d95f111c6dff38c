// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counting the send slots that ibv_wr_*() fill. Each request has exactly one builder. */
#include "qp.h"

#define QP_EX_WITH_FLUSH (1 << 11)	/* IBV_QP_EX_WITH_FLUSH, from rdma-core 45 */

static void wr_start(struct ibv_qp_ex *ex)
{
	struct qp *qp = to_qp(&ex->qp_base);

	pthread_mutex_lock(&qp->lock);
	batch_start(qp);
	qp->provider.wr_start(ex);
}

static void wr_abort(struct ibv_qp_ex *ex)
{
	struct qp *qp = to_qp(&ex->qp_base);

	qp->provider.wr_abort(ex);
	pthread_mutex_unlock(&qp->lock);
}

static int wr_complete(struct ibv_qp_ex *ex)
{
	struct qp *qp = to_qp(&ex->qp_base);
	int err;

	if (!batch_fits(qp, &ex->qp_base)) {
		wr_abort(ex);
		return ENOMEM;
	}
	err = qp->provider.wr_complete(ex);
	if (!err)
		batch_commit(qp);
	pthread_mutex_unlock(&qp->lock);
	return err;
}

/* Counts a request, and returns the builders that do the work. */
static struct ibv_qp_ex *count(struct ibv_qp_ex *ex)
{
	struct qp *qp = to_qp(&ex->qp_base);

	batch_add(qp, ex->wr_flags);
	return &qp->provider;
}

static void wr_atomic_cmp_swp(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, uint64_t compare,
			      uint64_t swap)
{
	count(ex)->wr_atomic_cmp_swp(ex, rkey, addr, compare, swap);
}

static void wr_atomic_fetch_add(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, uint64_t add)
{
	count(ex)->wr_atomic_fetch_add(ex, rkey, addr, add);
}

static void wr_atomic_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, const void *value)
{
	count(ex)->wr_atomic_write(ex, rkey, addr, value);
}

static void wr_bind_mw(struct ibv_qp_ex *ex, struct ibv_mw *mw, uint32_t rkey,
		       const struct ibv_mw_bind_info *info)
{
	count(ex)->wr_bind_mw(ex, mw, rkey, info);
}

static void wr_local_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	count(ex)->wr_local_inv(ex, rkey);
}

static void wr_rdma_read(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	count(ex)->wr_rdma_read(ex, rkey, addr);
}

static void wr_rdma_write(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr)
{
	count(ex)->wr_rdma_write(ex, rkey, addr);
}

static void wr_rdma_write_imm(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, __be32 imm)
{
	count(ex)->wr_rdma_write_imm(ex, rkey, addr, imm);
}

static void wr_send(struct ibv_qp_ex *ex)
{
	count(ex)->wr_send(ex);
}

static void wr_send_imm(struct ibv_qp_ex *ex, __be32 imm)
{
	count(ex)->wr_send_imm(ex, imm);
}

static void wr_send_inv(struct ibv_qp_ex *ex, uint32_t rkey)
{
	count(ex)->wr_send_inv(ex, rkey);
}

/* wr_flush follows wr_atomic_write, even where the header at hand ends before it. */
static flush_builder **flush_slot(struct ibv_qp_ex *ex)
{
	return (flush_builder **)((char *)ex + offsetof(struct ibv_qp_ex, wr_atomic_write) +
				  sizeof(ex->wr_atomic_write));
}

static void wr_flush(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, size_t len, uint8_t type,
		     uint8_t level)
{
	count(ex);
	to_qp(&ex->qp_base)->provider_flush(ex, rkey, addr, len, type, level);
}

void qp_wrap_builders(struct qp *qp, struct ibv_qp_ex *ex, uint64_t send_ops)
{
	qp->provider = *ex;
	ex->wr_start = wr_start;
	ex->wr_abort = wr_abort;
	ex->wr_complete = wr_complete;
	ex->wr_atomic_cmp_swp = wr_atomic_cmp_swp;
	ex->wr_atomic_fetch_add = wr_atomic_fetch_add;
	ex->wr_atomic_write = wr_atomic_write;
	ex->wr_bind_mw = wr_bind_mw;
	ex->wr_local_inv = wr_local_inv;
	ex->wr_rdma_read = wr_rdma_read;
	ex->wr_rdma_write = wr_rdma_write;
	ex->wr_rdma_write_imm = wr_rdma_write_imm;
	ex->wr_send = wr_send;
	ex->wr_send_imm = wr_send_imm;
	ex->wr_send_inv = wr_send_inv;
	if (send_ops & QP_EX_WITH_FLUSH) {
		qp->provider_flush = *flush_slot(ex);
		*flush_slot(ex) = wr_flush;
	}
}
