/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A CQ on an mthca ring. The provider's CQ is its handle; the provider's ring lies unused. */
#ifndef CQ_H
#define CQ_H

#include "context.h"
#include "ring.h"

struct cq {
	pthread_spinlock_t lock;	/* covers ring and current; taken after a QP's */
	struct ring ring;
	struct ibv_wc current;		/* what an extended CQ's readers report */
	struct context *ctx;
};

/* NULL for a CQ in any other format. */
static inline struct cq *to_cq(struct ibv_cq *ibcq)
{
	struct context *ctx = ibcq ? to_context(ibcq->context) : NULL;

	return ctx ? table_get(&ctx->cqs, ibcq->handle) : NULL;
}

int cq_prepare(struct ibv_context *ibctx, int cqe);
struct ibv_cq *cq_convert(struct ibv_cq *ibcq, int cqe);
void cq_free(void *cq);
bool cq_take(struct cq *cq, struct ibv_wc *wc);
int cq_poll(struct ibv_cq *ibcq, int num_entries, struct ibv_wc *wc);
void cq_clean(struct cq *cq, uint32_t qpn);

#endif /* CQ_H */
