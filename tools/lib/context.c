// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdlib.h>

#include "cq.h"
#include "next.h"
#include "qp.h"

struct table contexts;

static bool is_adopted(struct ibv_context *ibctx)
{
	return __atomic_load_n(&ibctx->ops.poll_cq, __ATOMIC_ACQUIRE) == cq_poll;
}

bool rxe_like_is_supported(struct ibv_context *context)
{
	struct ibv_device_attr attr;

	return !ibv_query_device(context, &attr) && attr.vendor_id == RXE_LIKE_VENDOR_ID &&
	       attr.vendor_part_id == RXE_LIKE_PART_ID;
}

static void context_free(struct context *ctx)
{
	if (!ctx)
		return;
	table_destroy(&ctx->qps, free);
	table_destroy(&ctx->cqs, cq_free);
	free(ctx);
}

static int take_over(struct ibv_context *ibctx)
{
	struct verbs_context *vctx = verbs_get_ctx(ibctx);
	/* Behind libibverbs we never saw the fd's last context close. */
	struct context *ctx, *stale = ahead_of_libibverbs() ? NULL : to_context(ibctx);

	if (!rxe_like_is_supported(ibctx))
		return EOPNOTSUPP;
	ctx = calloc(1, sizeof(*ctx));
	if (!ctx)
		return ENOMEM;
	ctx->provider.context.ops = ibctx->ops;
	ctx->provider.create_cq_ex = vctx->create_cq_ex;
	ctx->provider.create_qp_ex = vctx->create_qp_ex;
	if (table_set(&contexts, ibctx->cmd_fd, ctx)) {
		free(ctx);
		return ENOMEM;
	}
	context_free(stale);

	/* Other threads may be calling through these. */
	__atomic_store_n(&vctx->create_qp_ex, qp_create_ex, __ATOMIC_RELEASE);
	__atomic_store_n(&ibctx->ops.post_send, qp_post_send, __ATOMIC_RELEASE);
	__atomic_store_n(&ibctx->ops.bind_mw, qp_bind_mw, __ATOMIC_RELEASE);
	__atomic_store_n(&ibctx->ops.poll_cq, cq_poll, __ATOMIC_RELEASE);
	return 0;
}

/* Returns 0, at once if it has been done before; EOPNOTSUPP for another vendor's device. */
int adopt_context(struct ibv_context *ibctx)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	int err;

	if (is_adopted(ibctx))
		return 0;
	pthread_mutex_lock(&lock);
	err = is_adopted(ibctx) ? 0 : take_over(ibctx);
	pthread_mutex_unlock(&lock);
	return err;
}

int ibv_close_device(struct ibv_context *context)
{
	struct context *ctx = to_context(context);

	if (ctx)
		table_remove(&contexts, context->cmd_fd, ctx);
	context_free(ctx);
	return next()->close_device(context);
}
