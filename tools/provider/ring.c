// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Mapping a completion ring, arming it, and measuring its backlog. */
#include "ring.h"

static __be32 record_word(const struct ring *ring, uint8_t low_byte)
{
	return htobe32(ring->mem.cqn << RXE_LIKE_DB_CQN_SHIFT | low_byte);
}

/* Lets @pd's allocator supply a ring that the device will find large enough. */
int ring_reserve(struct mapping *mapping, struct ibv_pd *pd, uint32_t cqe,
		 struct rxe_like_user_buffer *offer)
{
	size_t each = sizeof(struct rxe_like_cqe) + sizeof(struct rxe_like_cqe_aux) +
		      sizeof(struct rxe_like_cqe_time);

	return mapping_reserve(mapping, pd, RXE_LIKE_RESOURCE_CQ,
			       RXE_LIKE_CQ_HEADER + rxe_like_ring_slots(cqe) * each, offer);
}

/* Replaces the ring, if there is one. The CQN must be set. */
int ring_map(struct ring *ring, struct ibv_context *ibctx, const struct mapping *reserved,
	     const struct rxe_like_ring_info *info)
{
	char *start;
	int err;

	mapping_destroy(&ring->mapping);
	ring->mapping = *reserved;
	err = mapping_complete(&ring->mapping, ibctx, info->offset, info->size);
	if (err)
		return err;
	start = ring->mapping.start;
	ring->mem = (struct rxe_like_ring){
		.cqe = (void *)(start + info->cqe_offset),
		.aux = (void *)(start + info->aux_offset),
		.db = (void *)(start + info->db_offset),
		.entries = info->entries,
		.cqn = ring->mem.cqn,
	};
	ring->times = info->time_offset ? (void *)(start + info->time_offset) : NULL;
	ring->mem.db->cqn_type = record_word(ring, RXE_LIKE_DB_SET_CI);
	/* After a resize the record may hold a command, which the device can remove at any time. */
	__atomic_fetch_or(&ring->mem.db->arm_command, record_word(ring, RXE_LIKE_DB_ARM),
			  __ATOMIC_RELAXED);
	return 0;
}

int ring_arm(struct ring *ring, bool solicited_only)
{
	uint32_t command = solicited_only ? RXE_LIKE_DB_SOLICITED : RXE_LIKE_DB_ANY;
	struct rxe_like_cq_db *db = ring->mem.db;

	if (unlikely(ring_is_lost(ring)))
		return EIO;
	/* A wider request that is still open stays. */
	if (be32toh(load_relaxed(&db->arm_command)) & RXE_LIKE_DB_ANY)
		command = RXE_LIKE_DB_ANY;
	db->arm_index = htobe32(ring_index(ring));
	store_relaxed(&db->arm_command, record_word(ring, RXE_LIKE_DB_ARM | command));
	/* Either the device sees the command, or the program's next poll sees the entry. */
	full_barrier();
	return 0;
}

/* Copies an entry, with all that lies beside it. */
void ring_move(struct ring *ring, uint32_t to, uint32_t from)
{
	*ring_entry(ring, to) = *ring_entry(ring, from);
	*ring_aux(ring, to) = *ring_aux(ring, from);
	if (ring->times)
		*ring_time(ring, to) = *ring_time(ring, from);
}

/* Exchanges two entries that wait, in a ring without timestamps. */
void ring_swap(struct ring *ring, uint32_t a, uint32_t b)
{
	struct rxe_like_cqe entry = *ring_entry(ring, a);
	struct rxe_like_cqe_aux aux = *ring_aux(ring, a);

	ring_move(ring, a, b);
	*ring_entry(ring, b) = entry;
	*ring_aux(ring, b) = aux;
}

/* Whether an event has been asked for, and not yet raised. */
bool ring_is_armed(const struct ring *ring)
{
	return !ring_is_lost(ring) && be32toh(load_relaxed(&ring->mem.db->arm_command)) &
				      (RXE_LIKE_DB_ANY | RXE_LIKE_DB_SOLICITED);
}

/* How many entries wait to be polled. */
uint32_t ring_waiting(const struct ring *ring)
{
	uint32_t index, count = 0;

	if (ring_is_lost(ring))
		return 0;
	index = ring_index(ring);
	while (count < ring->mem.entries && ring_peek(ring, index + count))
		count++;
	return count;
}
