// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>
#include <stdlib.h>

#include "cq.h"
#include "entry.h"
#include "next.h"
#include "qp.h"

/* Whether a ring can be made. Sets errno too. */
int cq_prepare(struct ibv_context *ibctx, int cqe)
{
	int err = adopt_context(ibctx);

	if (!err && cqe < 1)
		err = EINVAL;
	if (!err && !ahead_of_libibverbs()) {
		fputs("librxe_like: to use the completion ring, link -lrxe_like before -libverbs\n",
		      stderr);
		err = ELIBACC;
	}
	errno = err;
	return err;
}

void cq_free(void *data)
{
	struct cq *cq = data;

	if (cq)
		ring_unmap(&cq->ring);
	free(cq);
}

/* Puts a CQ that the provider has just made on a ring, or destroys it and sets errno. */
struct ibv_cq *cq_convert(struct ibv_cq *ibcq, int cqe)
{
	struct cq *cq;
	int err = ENOMEM;

	if (!ibcq)
		return NULL;
	cq = calloc(1, sizeof(*cq));
	if (cq) {
		pthread_spin_init(&cq->lock, PTHREAD_PROCESS_PRIVATE);
		cq->ctx = to_context(ibcq->context);
		err = ring_map(&cq->ring, ibcq, cqe) ?: table_set(&cq->ctx->cqs, ibcq->handle, cq);
	}
	if (!err)
		return ibcq;

	cq_free(cq);
	next()->destroy_cq(ibcq);
	errno = err;
	return NULL;
}

struct ibv_cq *rxe_like_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				  struct ibv_comp_channel *channel, int comp_vector)
{
	if (cq_prepare(context, cqe))
		return NULL;
	return cq_convert(next()->create_cq(context, 1, cq_context, channel, comp_vector), cqe);
}

int rxe_like_query_ring(struct ibv_cq *ibcq, struct rxe_like_ring *ring)
{
	struct cq *cq = to_cq(ibcq);
	int err;

	if (!cq)
		return EINVAL;
	pthread_spin_lock(&cq->lock);
	*ring = cq->ring.mem;
	err = cq->ring.map ? 0 : EINVAL;
	pthread_spin_unlock(&cq->lock);
	return err;
}

int ibv_resize_cq(struct ibv_cq *ibcq, int cqe)
{
	struct cq *cq = to_cq(ibcq);
	int err;

	if (!cq)
		return next()->resize_cq(ibcq, cqe);
	if (cqe < 1)
		return EINVAL;
	pthread_spin_lock(&cq->lock);
	err = ring_map(&cq->ring, ibcq, cqe);
	pthread_spin_unlock(&cq->lock);
	return err;
}

int ibv_destroy_cq(struct ibv_cq *ibcq)
{
	uint32_t handle = ibcq->handle;
	struct cq *cq = to_cq(ibcq);
	int err;

	if (!cq)
		return next()->destroy_cq(ibcq);

	/* The moment that the handle is free, it may name another thread's new CQ. */
	table_remove(&cq->ctx->cqs, handle, cq);
	err = next()->destroy_cq(ibcq);
	if (err)
		table_set(&cq->ctx->cqs, handle, cq);
	else
		cq_free(cq);
	return err;
}

/* Consumes one entry, under the lock. The caller publishes the index. */
bool cq_take(struct cq *cq, struct ibv_wc *wc)
{
	const struct rxe_like_cqe *cqe = ring_peek(&cq->ring, 0);
	const struct rxe_like_cqe_aux *aux;

	if (!cqe)
		return false;
	aux = ring_aux(&cq->ring, cqe);
	entry_decode(cqe, aux->wr_id, wc);
	if (entry_is_send(cqe))
		qp_retire(table_get(&cq->ctx->qps, wc->qp_num), aux->sends_done);
	ring_consume(&cq->ring);
	return true;
}

int cq_poll(struct ibv_cq *ibcq, int num_entries, struct ibv_wc *wc)
{
	struct context *ctx = to_context(ibcq->context);
	struct cq *cq = table_get(&ctx->cqs, ibcq->handle);
	int polled = 0;

	if (!cq)
		return ctx->provider.context.ops.poll_cq(ibcq, num_entries, wc);

	pthread_spin_lock(&cq->lock);
	if (!ring_resume(&cq->ring))
		polled = -EIO;
	while (polled >= 0 && polled < num_entries && cq_take(cq, &wc[polled]))
		polled++;
	if (polled > 0)
		ring_publish(&cq->ring);
	pthread_spin_unlock(&cq->lock);
	return polled;
}

/* Once this returns, no poller holds a pointer to the QP. @cq may be NULL. */
void cq_clean(struct cq *cq, uint32_t qpn)
{
	if (!cq)
		return;
	pthread_spin_lock(&cq->lock);
	if (ring_resume(&cq->ring))
		ring_clean(&cq->ring, qpn);
	pthread_spin_unlock(&cq->lock);
}
