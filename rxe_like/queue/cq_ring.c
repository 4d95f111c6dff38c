// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Lays out a CQ's memory in either format, and reads and writes its entries and indices. */
#include "queue/cq_ring.h"

#define STOCK_SLOT_SHIFT	6

static_assert(sizeof(struct ib_uverbs_wc) <= 1 << STOCK_SLOT_SHIFT);
static_assert(RXE_LIKE_DB_SOLICITED == IB_CQ_SOLICITED && RXE_LIKE_DB_ANY == IB_CQ_NEXT_COMP);

static struct ib_uverbs_wc *stock_slot(const struct rl_cq_ring *ring, u32 index)
{
	return (void *)ring->shared->data + ((size_t)(index & ring->mask) << STOCK_SLOT_SHIFT);
}

static rl_err_t create_stock(struct rl_cq_ring *ring, const struct rl_buffer_spec *spec,
			     size_t slots)
{
	rl_err_t err = rl_buffer_create(spec, sizeof(*ring->shared) + (slots << STOCK_SLOT_SHIFT),
					&ring->buffer);

	if (err)
		return err;
	ring->shared = ring->buffer->data;
	ring->shared->log2_elem_size = STOCK_SLOT_SHIFT;
	ring->shared->index_mask = ring->mask;
	return 0;
}

/* The doorbell record has the header to itself, because the consumer writes it. */
static rl_err_t create_mthca(struct rl_cq_ring *ring, const struct rl_buffer_spec *spec,
			     size_t slots)
{
	bool timed = ring->flags & RXE_LIKE_CQ_TIMESTAMPS;
	size_t i, each = sizeof(*ring->entries) + sizeof(*ring->aux);
	rl_err_t err;

	/* A kernel consumer never has timestamps. */
	each += timed ? sizeof(*ring->times) : spec->ibuc ? 0 : sizeof(*ring->qps);
	err = rl_buffer_create(spec, RXE_LIKE_CQ_HEADER + slots * each, &ring->buffer);
	if (err)
		return err;
	ring->db = ring->buffer->data;
	ring->entries = ring->buffer->data + RXE_LIKE_CQ_HEADER;
	ring->aux = (void *)(ring->entries + slots);
	ring->times = timed ? (void *)(ring->aux + slots) : NULL;
	ring->qps = spec->ibuc ? NULL : (void *)(ring->aux + slots);
	for (i = 0; i < slots; i++)
		ring->entries[i].owner = RXE_LIKE_CQE_OWNER_HW;
	return 0;
}

/* The ring gets the format that its consumer reads. */
rl_err_t rl_cq_ring_create(struct rl_cq_ring *ring, const struct rl_buffer_spec *spec, u32 capacity,
			   u32 flags)
{
	bool stock = spec->ibuc && !rl_has_own_provider(spec->ibuc);
	size_t slots = roundup_pow_of_two(capacity + 1);

	*ring = (struct rl_cq_ring){
		.format = stock ? RL_CQ_STOCK : RL_CQ_MTHCA,
		.mask = slots - 1,
		.flags = flags,
	};
	return (stock ? create_stock : create_mthca)(ring, spec, slots);
}

/* How many entries the consumer has yet to poll. A senseless index reads as "full". */
u32 rl_cq_ring_unpolled(const struct rl_cq_ring *ring, u32 produced)
{
	u32 consumer;

	if (ring->format == RL_CQ_STOCK) {
		/* Pairs with the consumer's release, which follows its reads of the entries. */
		consumer = smp_load_acquire(&ring->shared->consumer_index);
		return (produced - consumer) & ring->mask;
	}
	/* As above. */
	consumer = be32_to_cpu(smp_load_acquire(&ring->db->consumer_index));
	return min(produced - consumer, ring->mask);
}

/*
 * A consumer that ignores overruns need not report its index, so the owner bits say where it
 * is. As usual one slot stays empty. Entries that a rule holds back still look empty.
 */
static bool next_slots_are_empty(const struct rl_cq_ring *ring, u32 produced, u32 published)
{
	/* Pairs with the consumer's release of an entry that it has read. */
	u8 owner = smp_load_acquire(&ring->entries[(produced + 1) & ring->mask].owner);

	return owner & RXE_LIKE_CQE_OWNER_HW && produced - published < ring->mask;
}

/* Whether one more entry fits. If so, the caller adds it. */
bool rl_cq_ring_has_room(struct rl_cq_ring *ring, u32 produced, u32 published)
{
	u32 unpolled = rl_cq_ring_unpolled(ring, produced);

	if (unlikely(unpolled == ring->mask))
		return ring->flags & RXE_LIKE_CQ_IGNORE_OVERRUN &&
		       next_slots_are_empty(ring, produced, published);
	if (ring->format == RL_CQ_STOCK)
		ring->most_unpolled = unpolled + 1;
	return true;
}

/*
 * For a ring without room: whether it only looks full. Before rdma-core 55, the stock
 * provider can leave its index one past the producer's.
 */
bool rl_cq_ring_overshot(const struct rl_cq_ring *ring)
{
	return ring->format == RL_CQ_STOCK && ring->most_unpolled < ring->mask;
}

/* The consumer does not see the entry until it is published. */
void rl_cq_ring_write(struct rl_cq_ring *ring, u32 index, const struct rl_completion *c)
{
	if (ring->format == RL_CQ_STOCK) {
		rl_cqe_encode_stock(stock_slot(ring, index), c);
		return;
	}
	index &= ring->mask;
	rl_cqe_encode(&ring->entries[index], c);
	ring->aux[index] = (struct rxe_like_cqe_aux){ c->wr_id, { c->sends_done }, c->status };
	if (unlikely(ring->times))
		ring->times[index] = (struct rxe_like_cqe_time){ ktime_get_raw_ns(),
								 ktime_get_real_ns() };
	if (ring->qps)
		ring->qps[index] = c->ibqp;
}

void rl_cq_ring_publish(struct rl_cq_ring *ring, u32 from, u32 to)
{
	if (ring->format == RL_CQ_STOCK) {
		/* Pairs with the provider's acquire of the index. */
		smp_store_release(&ring->shared->producer_index, to & ring->mask);
		return;
	}
	for (; from != to; from++)
		/* Pairs with the poller's acquire of the owner byte. */
		smp_store_release(&ring->entries[from & ring->mask].owner, 0);
}

/* Does the consumer's part for entries that it is not to see, or has seen. */
void rl_cq_ring_retire(struct rl_cq_ring *ring, u32 from, u32 to)
{
	if (ring->format == RL_CQ_STOCK) {
		WRITE_ONCE(ring->shared->consumer_index, to & ring->mask);
		return;
	}
	for (; from != to; from++)
		ring->entries[from & ring->mask].owner = RXE_LIKE_CQE_OWNER_HW;
	WRITE_ONCE(ring->db->consumer_index, cpu_to_be32(to));
}

/* Within one ring or between two of one format. The entry keeps its owner. */
void rl_cq_ring_copy(struct rl_cq_ring *to, u32 to_index, const struct rl_cq_ring *from, u32 index)
{
	if (to->format == RL_CQ_STOCK) {
		*stock_slot(to, to_index) = *stock_slot(from, index);
		return;
	}
	to_index &= to->mask;
	index &= from->mask;
	to->entries[to_index] = from->entries[index];
	to->aux[to_index] = from->aux[index];
	if (to->times)
		to->times[to_index] = from->times[index];
	if (to->qps)
		to->qps[to_index] = from->qps[index];
}

/* Exchanges two entries of an mthca ring. */
void rl_cq_ring_swap(struct rl_cq_ring *ring, u32 a, u32 b)
{
	a &= ring->mask;
	b &= ring->mask;
	swap(ring->entries[a], ring->entries[b]);
	swap(ring->aux[a], ring->aux[b]);
	if (ring->times)
		swap(ring->times[a], ring->times[b]);
	if (ring->qps)
		swap(ring->qps[a], ring->qps[b]);
}

/* What a program has armed through the doorbell record: IB_CQ_SOLICITED, IB_CQ_NEXT_COMP or 0. */
u8 rl_cq_ring_armed(const struct rl_cq_ring *ring)
{
	if (ring->format == RL_CQ_STOCK || ring->qps)
		return 0;
	/* Pairs with the program's barrier: we see its command, or it sees our entries. */
	smp_mb();
	return be32_to_cpu(READ_ONCE(ring->db->arm_command)) & IB_CQ_SOLICITED_MASK;
}

/* A command that this overwrites is served by the event that the caller is about to raise. */
void rl_cq_ring_set_armed(struct rl_cq_ring *ring, u8 armed)
{
	if (ring->format == RL_CQ_STOCK)
		return;
	/* The other bytes hold the CQN. */
	WRITE_ONCE(((u8 *)&ring->db->arm_command)[3], RXE_LIKE_DB_ARM | armed);
}

/* Whether an entry is of the XRC SRQ @srqn, or if that is 0, of the QP @qpn. */
bool rl_cq_ring_is_from(const struct rl_cq_ring *ring, u32 index, u32 qpn, u32 srqn)
{
	const struct rxe_like_cqe *cqe;

	if (ring->format == RL_CQ_STOCK)
		return READ_ONCE(stock_slot(ring, index)->qp_num) == qpn;
	cqe = &ring->entries[index & ring->mask];
	if (!srqn)
		return be32_to_cpu(cqe->my_qpn) == qpn;
	return !(cqe->is_send & RXE_LIKE_CQE_IS_SEND) && cqe->opcode != RXE_LIKE_CQE_SEND_ERROR &&
	       ring->aux[index & ring->mask].srq_num == srqn;
}

/* A kernel consumer's poll. The lock orders it against the writer. */
int rl_cq_ring_poll(struct rl_cq_ring *ring, struct ib_wc *wc, int max)
{
	u32 consumer = be32_to_cpu(ring->db->consumer_index);
	int polled;

	for (polled = 0; polled < max; polled++, wc++) {
		u32 index = consumer++ & ring->mask;
		struct rxe_like_cqe *cqe = &ring->entries[index];

		if (cqe->owner & RXE_LIKE_CQE_OWNER_HW)
			break;
		rl_cqe_decode(wc, cqe);
		wc->wr_id = ring->aux[index].wr_id;
		wc->qp = ring->qps[index];
		cqe->owner = RXE_LIKE_CQE_OWNER_HW;
	}
	be32_add_cpu(&ring->db->consumer_index, polled);
	return polled;
}
