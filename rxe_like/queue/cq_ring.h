/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The memory behind a CQ, in one of two formats: mthca's, or the stock
 * provider's. Indices are free-running, and the caller holds the CQ's lock.
 */
#ifndef RL_QUEUE_CQ_RING_H
#define RL_QUEUE_CQ_RING_H

#include "compat.h"
#include "queue/buffer.h"
#include "queue/cqe.h"

enum rl_cq_format {
	RL_CQ_STOCK,
	RL_CQ_MTHCA,
};

struct rl_cq_ring {
	struct rl_buffer *buffer;
	enum rl_cq_format format;
	u32 mask;			/* also the capacity */
	u32 flags;			/* enum rxe_like_cq_flags; 0 in the stock format */
	union {
		struct {
			struct rxe_queue_buf *shared;
			u32 most_unpolled;	/* as of the last entry that was added */
		};
		struct {
			struct rxe_like_cq_db *db;
			struct rxe_like_cqe *entries;
			struct rxe_like_cqe_aux *aux;
			struct rxe_like_cqe_time *times;	/* NULL without timestamps */
			struct ib_qp **qps;	/* for a kernel consumer only */
		};
	};
};

rl_err_t rl_cq_ring_create(struct rl_cq_ring *ring, const struct rl_buffer_spec *spec, u32 capacity,
			   u32 flags);
u32 rl_cq_ring_unpolled(const struct rl_cq_ring *ring, u32 produced);
bool rl_cq_ring_has_room(struct rl_cq_ring *ring, u32 produced, u32 published);
bool rl_cq_ring_overshot(const struct rl_cq_ring *ring);
void rl_cq_ring_write(struct rl_cq_ring *ring, u32 index, const struct rl_completion *c);
void rl_cq_ring_publish(struct rl_cq_ring *ring, u32 from, u32 to);
void rl_cq_ring_retire(struct rl_cq_ring *ring, u32 from, u32 to);
void rl_cq_ring_copy(struct rl_cq_ring *to, u32 to_index, const struct rl_cq_ring *from, u32 index);
void rl_cq_ring_swap(struct rl_cq_ring *ring, u32 a, u32 b);
u8 rl_cq_ring_armed(const struct rl_cq_ring *ring);
void rl_cq_ring_set_armed(struct rl_cq_ring *ring, u8 armed);
bool rl_cq_ring_is_from(const struct rl_cq_ring *ring, u32 index, u32 qpn, u32 srqn);
int rl_cq_ring_poll(struct rl_cq_ring *ring, struct ib_wc *wc, int max);

#endif /* RL_QUEUE_CQ_RING_H */
