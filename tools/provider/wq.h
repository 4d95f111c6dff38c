/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A work queue: a ring of slots that the program fills and the device reads.
 *
 * The device is done with a slot when it has carried out the request. As on
 * hardware, the slot is free only once its completion, or a later one, has been
 * polled. So a slot still holds its wr_id when its entry is polled.
 */
#ifndef WQ_H
#define WQ_H

#include "mapping.h"

struct wq {
	struct lock lock;		/* held while posting; taken before a CQ's */
	struct rxe_queue_buf *ring;	/* NULL for a queue that the QP does not have */
	uint32_t mask;
	uint32_t slot_shift;
	uint32_t depth;			/* as reported to the program; at most mask */
	uint32_t max_sge;
	/* Free-running counts of requests. */
	uint32_t head;			/* posted */
	uint32_t tail;			/* retired; written under the CQ's lock */
	struct mapping mapping;
	struct queue *check;		/* under "rxe-like check" */
};

static inline uint32_t wq_offset(const struct wq *wq, uint32_t index)
{
	return (index & wq->mask) << wq->slot_shift;
}

static inline void *wq_slot(const struct wq *wq, uint32_t index)
{
	return wq->ring->data + wq_offset(wq, index);
}

/* Whether request number @index would find no free slot. */
static inline bool wq_is_full(const struct wq *wq, uint32_t index)
{
	return index - load_acquire(&wq->tail) >= wq->depth;
}

/* How many of the published requests the device is done with, counted like head. */
static inline uint32_t wq_consumed(const struct wq *wq)
{
	return wq->head - ((wq->head - load_acquire(&wq->ring->consumer_index)) & wq->mask);
}

/* Lets the device see the requests before @head. */
static inline void wq_publish(struct wq *wq, uint32_t head)
{
	wq->head = head;
	store_release(&wq->ring->producer_index, head & wq->mask);
}

/* Frees the slot at byte @offset and all older ones, and returns its wr_id. */
static inline uint64_t wq_retire(struct wq *wq, uint32_t offset)
{
	uint32_t tail = wq->tail, older = ((offset >> wq->slot_shift) - tail) & wq->mask;
	/* Both kinds of slot start with it. */
	uint64_t wr_id = *(uint64_t *)wq_slot(wq, tail + older);

	/* Whatever the entry says, a slot that the device has yet to read stays taken. */
	if (likely(older < ((load_acquire(&wq->ring->consumer_index) - tail) & wq->mask)))
		store_release(&wq->tail, tail + older + 1);
	return wr_id;
}

int wq_reserve(struct wq *wq, struct ibv_pd *pd, enum rxe_like_resource resource, uint32_t depth,
	       uint32_t max_sge, uint32_t max_inline, struct rxe_like_user_buffer *offer);
void wq_grant_only(struct wq *wq, uint32_t depth, uint32_t max_sge);
int wq_map(struct wq *wq, struct ibv_context *ibctx, const struct mminfo *where);

#endif /* WQ_H */
