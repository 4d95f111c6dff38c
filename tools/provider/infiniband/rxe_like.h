/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What an rxe_like device offers beyond libibverbs. Link with -lrxe_like. */
#ifndef INFINIBAND_RXE_LIKE_H
#define INFINIBAND_RXE_LIKE_H

#include <stdbool.h>
#include <stdint.h>

#include <infiniband/verbs.h>

#include "rxe_like_abi.h"
#include "rxe_like_reason.h"
#include "rxe_like_request.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Whether @context belongs to an rxe_like device. */
bool rxe_like_is_supported(struct ibv_context *context);

/* The name of a failed completion's vendor_err, or NULL if it has none. */
const char *rxe_like_reason_str(uint32_t vendor_err);

/* The operands are named as in the kernel's struct ib_atomic_wr. */
struct rxe_like_masked_atomic {
	uint64_t remote_addr;
	uint32_t rkey;
	uint64_t compare_add, compare_add_mask, swap, swap_mask;
	struct ibv_sge result;		/* 8 bytes: receives the old value */
};

/*
 * Both calls queue a request on an RC QP, in order with its other work. They
 * return 0 or an errno value, like ibv_post_send(); EOPNOTSUPP on any other
 * kind of device. Between ibv_wr_start() and ibv_wr_complete() the request
 * joins the batch. The stock provider cannot do that, so with it they return
 * EOPNOTSUPP for a QP that was created with send_ops_flags.
 *
 *	if (!((old ^ compare_add) & compare_add_mask))
 *		*remote_addr = (old & ~swap_mask) | (swap & swap_mask);
 */
int rxe_like_post_masked_cmp_swp(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				 const struct rxe_like_masked_atomic *op);

/*
 * compare_add_mask marks the top bit of each field. No carry leaves a field.
 *
 *	*remote_addr = ((old & ~compare_add_mask) + (compare_add & ~compare_add_mask)) ^
 *		       ((old ^ compare_add) & compare_add_mask);
 */
int rxe_like_post_masked_fetch_add(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
				   const struct rxe_like_masked_atomic *op);

/*
 * The same as builders of a batch, with the QP's wr_id and wr_flags. No setter
 * follows them, except ibv_wr_set_xrc_srqn() on an XRC QP. They return 0, or the
 * error that ibv_wr_complete() will return.
 * With any provider but rxe_like's own they add nothing, and return EOPNOTSUPP.
 */
int rxe_like_wr_masked_cmp_swp(struct ibv_qp_ex *qp, const struct rxe_like_masked_atomic *op);
int rxe_like_wr_masked_fetch_add(struct ibv_qp_ex *qp, const struct rxe_like_masked_atomic *op);

/*
 * Both operations at any width, as a call and as a builder. Above 8 bytes the QP needs a
 * max_inline_data of rxe_like_masked_size(width).
 */
int rxe_like_post_atomic(struct ibv_qp *qp, uint64_t wr_id, unsigned int send_flags,
			 const struct rxe_like_atomic *op);
int rxe_like_wr_atomic(struct ibv_qp_ex *qp, const struct rxe_like_atomic *op);

/*
 * ibv_create_cq() and ibv_create_cq_ex() for a program that needs a ring of
 * mthca entries. Every CQ of rxe_like's own provider is one. With any other
 * provider they fail with EOPNOTSUPP.
 */
struct ibv_cq *rxe_like_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				  struct ibv_comp_channel *channel, int comp_vector);
struct ibv_cq_ex *rxe_like_create_cq_ex(struct ibv_context *context,
					struct ibv_cq_init_attr_ex *attr);

/* A ring's memory, until its CQ is resized or destroyed. */
struct rxe_like_ring {
	struct rxe_like_cqe *cqe;
	struct rxe_like_cqe_aux *aux;	/* aux[i] belongs to cqe[i] */
	struct rxe_like_cq_db *db;
	uint32_t entries;		/* a power of two */
	uint32_t cqn;
};

/* Returns 0, or EINVAL if @cq is not such a ring. */
int rxe_like_query_ring(struct ibv_cq *cq, struct rxe_like_ring *ring);

#ifdef __cplusplus
}
#endif

#endif /* INFINIBAND_RXE_LIKE_H */
