/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The experimental verbs of MLNX_OFED 4, for C and C++. Each translates its arguments and calls
 * an ordinary verb, so a program links to libibverbs alone, and runs on any provider.
 *
 * Names and meanings are those of MLNX_OFED. Layouts and numbers are not promised: a program
 * has to be compiled against these headers.
 */
#pragma GCC system_header

/* This comes before the guard, because it includes this file again. */
#ifndef INFINIBAND_VERBS_H
#include <infiniband/verbs.h>
#endif

#ifndef INFINIBAND_VERBS_EXP_H
#define INFINIBAND_VERBS_EXP_H

/* Programs rely on getting these from here. */
#include <stdio.h>
#include <stdlib.h>

#include "../../infiniband/rxe_like_request.h"

/* Flags that the ordinary verbs lack start here. */
#define IBV_EXP_START_FLAG	(1ULL << 32)

/* Once a provider has proved to drive an rxe_like device, later calls need no system call. */
static inline int rxe_like_exp_is_ours(struct ibv_context *context)
{
	static int (*known)(struct ibv_qp *qp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
	struct ibv_device_attr attr;

	if (context->ops.post_send == __atomic_load_n(&known, __ATOMIC_RELAXED))
		return 1;
	if (ibv_query_device(context, &attr) || !rxe_like_has_our_ids(&attr))
		return 0;
	__atomic_store_n(&known, context->ops.post_send, __ATOMIC_RELAXED);
	return 1;
}

/* Leaves a reason for "rxe-like why", sets errno, and returns @err. @qp may be NULL. */
static inline int rxe_like_exp_refuse(struct ibv_context *context, struct ibv_qp *qp, int err,
				      enum rxe_like_argument argument, uint64_t value)
{
	struct rxe_like_report report = { { argument, value }, RXE_LIKE_REASON_UNSUPPORTED, 0 };

	if (rxe_like_exp_is_ours(context))
		rxe_like_send_report(context, qp, &report);
	errno = err;
	return err;
}

/* Returns 0 if @bits is 0, and otherwise refuses them as something that the device lacks. */
static inline int rxe_like_exp_lacks(struct ibv_context *context, enum rxe_like_argument argument,
				     uint64_t bits)
{
	return bits ? rxe_like_exp_refuse(context, NULL, EOPNOTSUPP, argument, bits) : 0;
}

/* "rxe-like check" takes a frame in any verbs*.h for part of the library. */
#include "verbs_exp_device.h"
#include "verbs_exp_memory.h"
#include "verbs_exp_cq.h"
#include "verbs_exp_qp.h"
#include "verbs_exp_send.h"

#endif /* INFINIBAND_VERBS_EXP_H */
