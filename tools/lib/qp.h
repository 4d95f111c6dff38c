/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The send queue of a QP that completes to a ring. The device frees a slot when
 * it has carried out the request. Hardware's is free only once that completion,
 * or a later one, has been polled, and these counts make it so.
 */
#ifndef QP_H
#define QP_H

#include "context.h"

typedef void flush_builder(struct ibv_qp_ex *ex, uint32_t rkey, uint64_t addr, size_t len,
			   uint8_t type, uint8_t level);

struct qp {
	pthread_mutex_t lock;		/* held while posting */
	uint32_t depth;
	bool signal_all;
	/* Requests since the last reset; free-running. */
	uint32_t posted;
	uint32_t signalled;		/* up to the last signalled one */
	uint32_t retired;		/* written by pollers */
	/* The same two, with the requests since ibv_wr_start(). */
	uint32_t built, built_signalled;
	struct ibv_qp_ex provider;	/* the builders as they were */
	flush_builder *provider_flush;
};

/* NULL unless the QP's send CQ is a ring. */
static inline struct qp *to_qp(struct ibv_qp *ibqp)
{
	struct context *ctx = to_context(ibqp->context);

	return ctx ? table_get(&ctx->qps, ibqp->qp_num) : NULL;
}

static inline void qp_retire(struct qp *qp, uint32_t sends_done)
{
	if (qp)
		__atomic_store_n(&qp->retired, sends_done, __ATOMIC_RELAXED);
}

/* qp.c */
struct ibv_qp *qp_create_ex(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr);

/* post.c */
void batch_start(struct qp *qp);
void batch_add(struct qp *qp, unsigned int send_flags);
bool batch_fits(struct qp *qp, struct ibv_qp *ibqp);
void batch_commit(struct qp *qp);
int qp_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int qp_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind);

/* post_ex.c */
void qp_wrap_builders(struct qp *qp, struct ibv_qp_ex *ex, uint64_t send_ops);

#endif /* QP_H */
