// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What librxe_like_preload.so adds to the library: every CQ of an rxe_like device is a ring. */
#include "context.h"
#include "next.h"

struct ibv_context *ibv_open_device(struct ibv_device *device)
{
	struct ibv_context *context = next()->open_device(device);
	int err = context ? adopt_context(context) : EOPNOTSUPP;

	if (err == EOPNOTSUPP)
		return context;
	if (err) {
		next()->close_device(context);
		errno = err;
		return NULL;
	}
	verbs_get_ctx(context)->create_cq_ex = rxe_like_create_cq_ex;
	return context;
}

struct ibv_cq *ibv_create_cq(struct ibv_context *context, int cqe, void *cq_context,
			     struct ibv_comp_channel *channel, int comp_vector)
{
	return (to_context(context) ? rxe_like_create_cq :
				      next()->create_cq)(context, cqe, cq_context, channel,
							 comp_vector);
}
