// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Allocates the ring of a send queue, a receive queue or an SRQ. */
#include "queue/ring.h"
#include "uapi/rxe_like_abi.h"

rl_err_t rl_ring_create(struct rl_ring *ring, const struct rl_buffer_spec *spec, u32 capacity,
			size_t slot_size)
{
	size_t slots = rxe_like_ring_slots(capacity);
	rl_err_t err;

	*ring = (struct rl_ring){ .mask = slots - 1, .slot_shift = order_base_2(slot_size) };
	err = rl_buffer_create(spec, sizeof(*ring->shared) + (slots << ring->slot_shift),
			       &ring->buffer);
	if (err)
		return err;
	ring->shared = ring->buffer->data;
	ring->shared->log2_elem_size = ring->slot_shift;
	ring->shared->index_mask = ring->mask;
	return 0;
}

/* Stands for a queue that a QP does not have. It is always both empty and full. */
void rl_ring_init_absent(struct rl_ring *ring)
{
	static struct rxe_queue_buf nothing;

	*ring = (struct rl_ring){ .shared = &nothing };
}
