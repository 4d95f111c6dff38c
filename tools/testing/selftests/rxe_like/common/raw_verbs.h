/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Verbs that the stock provider cannot call, or not in this way. */
#ifndef COMMON_RAW_VERBS_H
#define COMMON_RAW_VERBS_H

#include <rdma/ib_user_ioctl_cmds.h>

#include "endpoint.h"
#include "rxe_like_check.h"

/* ibv_advise_mr(), which the provider offers only from rdma-core 59. Returns 0 or an errno. */
int advise(struct endpoint *ep, uint64_t advice, uint64_t flags, struct ibv_sge sge);
/* Rings the doorbell of any QP number. Returns 0 or an errno. */
int raw_doorbell(struct ibv_context *ctx, uint32_t qpn);
/* Leaves @room bytes for the driver's response. Returns 0 or an errno. */
int raw_create_cq(struct ibv_context *ctx, size_t room);
/* Resizes a CQ as the stock provider would, without telling its own. Returns 0 or an errno. */
int raw_resize_cq(struct ibv_cq *cq, uint32_t cqe);
/* Has the kernel consumer in kmod/refusals.c make its bad calls on DEV_A. */
void make_bad_kernel_calls(void);
/* The checker's method of UVERBS_OBJECT_MR or UVERBS_OBJECT_QP. */
int raw_check_method(struct ibv_context *ctx, uint16_t object, uint32_t handle, void *in,
		     uint16_t size);

#endif /* COMMON_RAW_VERBS_H */
