/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The consumer's side of one mapped ring. The caller serialises all of it. */
#ifndef RING_H
#define RING_H

#include <infiniband/rxe_like.h>

struct ring {
	struct rxe_like_ring mem;
	void *map;			/* NULL: the ring is lost */
	size_t map_size;
	uint32_t index;			/* free-running; ahead of the record until published */
	bool read_raw;			/* the program has moved the record itself */
};

/* The entry @ahead places after the consumer's, or NULL if the device owns it. */
static inline struct rxe_like_cqe *ring_peek(const struct ring *ring, uint32_t ahead)
{
	struct rxe_like_cqe *cqe = &ring->mem.cqe[(ring->index + ahead) & (ring->mem.entries - 1)];

	return __atomic_load_n(&cqe->owner, __ATOMIC_ACQUIRE) & RXE_LIKE_CQE_OWNER_HW ? NULL : cqe;
}

static inline struct rxe_like_cqe_aux *ring_aux(const struct ring *ring,
						const struct rxe_like_cqe *cqe)
{
	return &ring->mem.aux[cqe - ring->mem.cqe];
}

static inline void ring_consume(struct ring *ring)
{
	struct rxe_like_cqe *cqe = &ring->mem.cqe[ring->index++ & (ring->mem.entries - 1)];

	__atomic_store_n(&cqe->owner, RXE_LIKE_CQE_OWNER_HW, __ATOMIC_RELEASE);
}

int ring_map(struct ring *ring, struct ibv_cq *cq, uint32_t capacity);
void ring_unmap(struct ring *ring);
bool ring_resume(struct ring *ring);
void ring_publish(struct ring *ring);
void ring_clean(struct ring *ring, uint32_t qpn);
const struct rxe_like_cqe_aux *ring_find_send(const struct ring *ring, uint32_t qpn);

#endif /* RING_H */
