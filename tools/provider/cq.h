/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Completion queues. Each is a ring of mthca entries. */
#ifndef CQ_H
#define CQ_H

#include "ring.h"

struct wq;
struct srq;

/* A work queue that completes on a CQ, as a poller finds it from an entry. */
struct source {
	struct source *next;		/* in its hash chain */
	uint32_t key;
	struct wq *wq;
	struct srq *srq;		/* in place of wq */
};

struct cq {
	union {
		struct ibv_cq ibcq;
		struct ibv_cq_ex ex;
	};
	struct ibv_pd *parent;		/* its parent domain, or NULL */
	struct lock lock;		/* the ring and the sources; never held between calls */
	struct ring ring;
	struct source **buckets;
	uint32_t bucket_mask;
	uint32_t sources;
	struct lock batch_lock;		/* held from ibv_start_poll() to ibv_end_poll() */
	struct ibv_wc current;		/* what ibv_wc_read_*() report meanwhile */
	struct rxe_like_cqe_time current_time;
	struct cq_state *check;		/* under "rxe-like check" */
};

static inline struct cq *to_cq(struct ibv_cq *ibcq)
{
	return container_of(ibcq, struct cq, ibcq);
}

static inline uint32_t source_key(uint32_t qpn, bool is_send)
{
	return qpn << 1 | is_send;
}

/* An XRC SRQ is a source of its own. Its number must not be taken for a QP's. */
static inline uint32_t xrc_source_key(uint32_t srq_num)
{
	return source_key(1 << 24 | srq_num, false);
}

/* Under the CQ's lock. */
static inline struct source *cq_find_source(const struct cq *cq, uint32_t key)
{
	struct source *source = cq->buckets[key & cq->bucket_mask];

	while (source && source->key != key)
		source = source->next;
	return source;
}

/* cq.c */
struct ibv_cq *cq_create(struct ibv_context *ibctx, int cqe, struct ibv_comp_channel *channel,
			 int comp_vector);
struct ibv_cq_ex *cq_create_ex(struct ibv_context *ibctx, struct ibv_cq_init_attr_ex *attr);
int cq_resize(struct ibv_cq *ibcq, int cqe);
int cq_modify(struct ibv_cq *ibcq, struct ibv_modify_cq_attr *attr);
int cq_destroy(struct ibv_cq *ibcq);
int cq_arm(struct ibv_cq *ibcq, int solicited_only);
void cq_attach(struct cq *cq, struct source *source);
void cq_detach(struct cq *cq, struct source *source);

/* poll.c */
struct source *cq_source_at(struct cq *cq, uint32_t index);
int cq_take_entries(struct cq *cq, int max, struct ibv_wc *wc);
int cq_poll(struct ibv_cq *ibcq, int max, struct ibv_wc *wc);
void cq_set_pollers(struct ibv_cq_ex *ex);
void cq_clean(struct cq *cq, struct source *source);

#endif /* CQ_H */
