/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The consumer's side of a mapped completion ring. The consumer index is kept
 * only in the doorbell record, where raw readers move it too. The caller holds
 * the CQ's lock.
 */
#ifndef RING_H
#define RING_H

#include <endian.h>

#include "mapping.h"

struct ring {
	struct rxe_like_ring mem;
	struct rxe_like_cqe_time *times;	/* beside the entries, or NULL */
	struct mapping mapping;
};

/* The device has resized the ring, and the new one could not be mapped. */
static inline bool ring_is_lost(const struct ring *ring)
{
	return !ring->mapping.start;
}

static inline uint32_t ring_index(const struct ring *ring)
{
	return be32toh(load_relaxed(&ring->mem.db->consumer_index));
}

static inline void ring_set_index(struct ring *ring, uint32_t index)
{
	store_release(&ring->mem.db->consumer_index, htobe32(index));
}

static inline struct rxe_like_cqe *ring_entry(const struct ring *ring, uint32_t index)
{
	return &ring->mem.cqe[index & (ring->mem.entries - 1)];
}

static inline struct rxe_like_cqe_aux *ring_aux(const struct ring *ring, uint32_t index)
{
	return &ring->mem.aux[index & (ring->mem.entries - 1)];
}

static inline struct rxe_like_cqe_time *ring_time(const struct ring *ring, uint32_t index)
{
	return &ring->times[index & (ring->mem.entries - 1)];
}

/* NULL if the device owns the entry. */
static inline struct rxe_like_cqe *ring_peek(const struct ring *ring, uint32_t index)
{
	struct rxe_like_cqe *cqe = ring_entry(ring, index);

	return load_acquire(&cqe->owner) & RXE_LIKE_CQE_OWNER_HW ? NULL : cqe;
}

static inline void ring_return(struct rxe_like_cqe *cqe)
{
	store_release(&cqe->owner, RXE_LIKE_CQE_OWNER_HW);
}

int ring_reserve(struct mapping *mapping, struct ibv_pd *pd, uint32_t cqe,
		 struct rxe_like_user_buffer *offer);
int ring_map(struct ring *ring, struct ibv_context *ibctx, const struct mapping *reserved,
	     const struct rxe_like_ring_info *info);
void ring_move(struct ring *ring, uint32_t to, uint32_t from);
int ring_arm(struct ring *ring, bool solicited_only);
void ring_swap(struct ring *ring, uint32_t a, uint32_t b);
bool ring_is_armed(const struct ring *ring);
uint32_t ring_waiting(const struct ring *ring);

#endif /* RING_H */
