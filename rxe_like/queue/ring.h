/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A work queue's ring, in the stock provider's layout. A program can write to
 * all of it, so the geometry and our own index are kept here, and the producer's
 * index is masked whenever it is read.
 */
#ifndef RL_QUEUE_RING_H
#define RL_QUEUE_RING_H

#include "compat.h"
#include "queue/buffer.h"

struct rl_ring {
	struct rxe_queue_buf *shared;
	u32 mask;		/* also the capacity */
	u32 slot_shift;
	u32 consumer;
	struct rl_buffer *buffer;
};

rl_err_t rl_ring_create(struct rl_ring *ring, const struct rl_buffer_spec *spec, u32 capacity,
			size_t slot_size);
void rl_ring_init_absent(struct rl_ring *ring);

static inline void rl_ring_destroy(struct rl_ring *ring)
{
	rl_buffer_destroy(ring->buffer);
}

static inline u32 rl_ring_offset(const struct rl_ring *ring, u32 index)
{
	return (index & ring->mask) << ring->slot_shift;
}

static inline void *rl_ring_slot(const struct rl_ring *ring, u32 index)
{
	return ring->shared->data + rl_ring_offset(ring, index);
}

/* How many slots the producer says it has filled. */
static inline u32 rl_ring_count(const struct rl_ring *ring)
{
	/* Pairs with the producer's release, which follows its writes to the slot. */
	return (smp_load_acquire(&ring->shared->producer_index) - ring->consumer) & ring->mask;
}

static inline void rl_ring_consume(struct rl_ring *ring, u32 count)
{
	ring->consumer = (ring->consumer + count) & ring->mask;
	/* The producer may reuse the slots, so our reads of them come first. */
	smp_store_release(&ring->shared->consumer_index, ring->consumer);
}

static inline void rl_ring_discard(struct rl_ring *ring)
{
	rl_ring_consume(ring, rl_ring_count(ring));
}

/* For kernel consumers, under their queue's producer lock. NULL if it is full. */
static inline void *rl_ring_vacant_slot(const struct rl_ring *ring)
{
	u32 producer = ring->shared->producer_index;

	/* Pairs with rl_ring_consume(). */
	if (((producer + 1) & ring->mask) == smp_load_acquire(&ring->shared->consumer_index))
		return NULL;
	return rl_ring_slot(ring, producer);
}

static inline void rl_ring_produce(struct rl_ring *ring)
{
	/* Pairs with rl_ring_count(). */
	smp_store_release(&ring->shared->producer_index,
			  (ring->shared->producer_index + 1) & ring->mask);
}

#endif /* RL_QUEUE_RING_H */
