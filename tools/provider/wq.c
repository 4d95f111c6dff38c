// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Gives a work queue its memory. */
#include <sys/param.h>

#include "wq.h"

/* Lets @pd's allocator supply a ring that the device will find large enough. */
int wq_reserve(struct wq *wq, struct ibv_pd *pd, enum rxe_like_resource resource, uint32_t depth,
	       uint32_t max_sge, uint32_t max_inline, struct rxe_like_user_buffer *offer)
{
	uint64_t slot = (uint64_t)MAX(max_sge, 1) * sizeof(struct rxe_sge);

	if (resource == RXE_LIKE_RESOURCE_SQ)
		slot = sizeof(struct rxe_send_wqe) + rxe_like_send_room(slot, max_inline);
	else
		slot += sizeof(struct rxe_recv_wqe);
	return mapping_reserve(&wq->mapping, pd, resource,
			       sizeof(*wq->ring) + rxe_like_ring_slots(depth) *
						   rxe_like_round_up(MIN(slot, INT32_MAX)), offer);
}

/* After a failure there is no ring. */
int wq_map(struct wq *wq, struct ibv_context *ibctx, const struct mminfo *where)
{
	int err = mapping_complete(&wq->mapping, ibctx, where->offset, where->size);

	wq->ring = wq->mapping.start;
	if (err)
		return err;
	wq->mask = wq->ring->index_mask;
	wq->slot_shift = wq->ring->log2_elem_size;
	wq->head = wq->ring->producer_index;
	return 0;
}

/* Lowers the queue's limits. No NIC has a queue without a slot, or a slot without an SGE. */
void wq_grant_only(struct wq *wq, uint32_t depth, uint32_t max_sge)
{
	wq->depth = MIN(wq->depth, MAX(depth, 1));
	wq->max_sge = MIN(wq->max_sge, MAX(max_sge, 1));
}
