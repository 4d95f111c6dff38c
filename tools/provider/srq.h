/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Shared receive queues.
 *
 * The device takes receives in order, but they are polled in any order, so the
 * ring's slots cannot keep their wr_id. As on mthca, each receive has a WQE from
 * a free list, which it holds until it is polled.
 */
#ifndef SRQ_H
#define SRQ_H

#include "cq.h"
#include "wq.h"

struct srq_wqe {
	uint64_t wr_id;
	uint32_t next_free;
	bool posted;
};

struct srq {
	union {
		struct ibv_srq ibsrq;
		struct private_srq verbs;
	};
	struct source xrc_source;	/* an XRC SRQ has its own CQ, and its QPs have none */
	struct wq rq;			/* its lock covers all below, and is taken after a CQ's */
	struct srq_wqe *wqes;
	uint32_t wqe_count;		/* more than the depth, so the list is never empty */
	uint32_t first_free, last_free;
	uint32_t posted;
	bool told_full;
};

static inline struct srq *to_srq(struct ibv_srq *ibsrq)
{
	return container_of(ibsrq, struct srq, ibsrq);
}

/* srq.c */
struct ibv_srq *srq_create(struct ibv_pd *pd, struct ibv_srq_init_attr *attr);
struct ibv_srq *srq_create_ex(struct ibv_context *ibctx, struct ibv_srq_init_attr_ex *attr);
int srq_get_number(struct ibv_srq *ibsrq, uint32_t *number);
int srq_modify(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask);
int srq_query(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr);
int srq_destroy(struct ibv_srq *ibsrq);
int srq_take_wqe(struct srq *srq, uint64_t wr_id, uint32_t *wqe);
bool srq_retire(struct srq *srq, uint32_t wqe, uint64_t *wr_id);

/* recv.c */
int srq_post_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

#endif /* SRQ_H */
