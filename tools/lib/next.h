/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * libibverbs reaches a provider in two ways. Posting and polling go through
 * public pointers, which context.c replaces. Creating and destroying go through
 * private ones, so this library defines those verbs itself, ahead of libibverbs,
 * and passes each call on through this table.
 */
#ifndef NEXT_H
#define NEXT_H

#include <infiniband/rxe_like.h>

struct next_verbs {
	struct ibv_context *(*open_device)(struct ibv_device *device);
	int (*close_device)(struct ibv_context *context);
	struct ibv_cq *(*create_cq)(struct ibv_context *context, int cqe, void *cq_context,
				    struct ibv_comp_channel *channel, int comp_vector);
	int (*resize_cq)(struct ibv_cq *cq, int cqe);
	int (*destroy_cq)(struct ibv_cq *cq);
	struct ibv_qp *(*create_qp)(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
	int (*modify_qp)(struct ibv_qp *qp, struct ibv_qp_attr *attr, int attr_mask);
	int (*destroy_qp)(struct ibv_qp *qp);
};

const struct next_verbs *next(void);
bool ahead_of_libibverbs(void);

#endif /* NEXT_H */
