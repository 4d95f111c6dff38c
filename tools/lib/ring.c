// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <endian.h>
#include <infiniband/verbs.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <sys/ioctl.h>
#include <sys/mman.h>

#include "entry.h"
#include "ring.h"

#define SET_RING_ATTRS 3

static int set_ring(struct ibv_cq *cq, uint32_t capacity, struct rxe_like_ring_info *info)
{
	struct ib_uverbs_attr attrs[SET_RING_ATTRS] = {
		{ .attr_id = RXE_LIKE_ATTR_SET_RING_HANDLE, .data = cq->handle },
		{ .attr_id = RXE_LIKE_ATTR_SET_RING_CQE, .len = sizeof(capacity) },
		{ .attr_id = RXE_LIKE_ATTR_SET_RING_INFO, .len = sizeof(*info),
		  .data = (uintptr_t)info },
	};
	union {
		struct ib_uverbs_ioctl_hdr hdr;
		char room[sizeof(struct ib_uverbs_ioctl_hdr) + sizeof(attrs)];
	} cmd = { .hdr = {
		.length = sizeof(cmd),
		.object_id = UVERBS_OBJECT_CQ,
		.method_id = RXE_LIKE_METHOD_CQ_SET_RING,
		.num_attrs = SET_RING_ATTRS,
		.driver_id = RDMA_DRIVER_RXE,
	} };

	/* A short input travels in the first bytes of the field, whatever the byte order. */
	memcpy(&attrs[1].data, &capacity, sizeof(capacity));
	memcpy(cmd.hdr.attrs, attrs, sizeof(attrs));
	return ioctl(cq->context->cmd_fd, RDMA_VERBS_IOCTL, &cmd) ? errno : 0;
}

/* Gives @cq its first ring, or replaces the one it has. */
int ring_map(struct ring *ring, struct ibv_cq *cq, uint32_t capacity)
{
	struct rxe_like_ring_info info = {};
	int err = set_ring(cq, capacity, &info);
	char *map;

	if (err)
		return err;
	ring_unmap(ring);
	map = mmap(NULL, info.size, PROT_READ | PROT_WRITE, MAP_SHARED, cq->context->cmd_fd,
		   info.offset);
	if (map == MAP_FAILED)
		return errno;

	ring->map = map;
	ring->map_size = info.size;
	ring->mem = (struct rxe_like_ring){
		.cqe = (void *)(map + info.cqe_offset),
		.aux = (void *)(map + info.aux_offset),
		.db = (void *)(map + info.db_offset),
		.entries = info.entries,
		.cqn = info.cqn,
	};
	cq->cqe = info.entries - 1;
	return 0;
}

void ring_unmap(struct ring *ring)
{
	if (ring->map)
		munmap(ring->map, ring->map_size);
	ring->map = NULL;
}

/* Starts from where the record points. False if there is no ring to read. */
bool ring_resume(struct ring *ring)
{
	uint32_t recorded;

	if (!ring->map)
		return false;
	recorded = be32toh(__atomic_load_n(&ring->mem.db->consumer_index, __ATOMIC_ACQUIRE));
	if (recorded != ring->index) {
		ring->index = recorded;
		ring->read_raw = true;
	}
	return true;
}

void ring_publish(struct ring *ring)
{
	__atomic_store_n(&ring->mem.db->consumer_index, htobe32(ring->index), __ATOMIC_RELEASE);
}

static uint32_t count_waiting(const struct ring *ring)
{
	uint32_t count = 0;

	while (count < ring->mem.entries && ring_peek(ring, count))
		count++;
	return count;
}

/*
 * Drops the entries of a QP that will produce no more. The survivors slide
 * towards the producer, so the slots that the device may be filling meanwhile
 * are never touched.
 */
void ring_clean(struct ring *ring, uint32_t qpn)
{
	uint32_t mask = ring->mem.entries - 1, dropped = 0;

	for (uint32_t ahead = count_waiting(ring); ahead--;) {
		uint32_t from = (ring->index + ahead) & mask, to = (from + dropped) & mask;

		if (be32toh(ring->mem.cqe[from].my_qpn) == qpn) {
			dropped++;
		} else if (dropped) {
			ring->mem.cqe[to] = ring->mem.cqe[from];
			ring->mem.aux[to] = ring->mem.aux[from];
		}
	}
	while (dropped--)
		ring_consume(ring);
	ring_publish(ring);
}

/* The oldest unpolled entry of a QP's send queue, if there is one. */
const struct rxe_like_cqe_aux *ring_find_send(const struct ring *ring, uint32_t qpn)
{
	const struct rxe_like_cqe *cqe;

	for (uint32_t ahead = 0; ahead < ring->mem.entries; ahead++) {
		cqe = ring_peek(ring, ahead);
		if (!cqe)
			break;
		if (be32toh(cqe->my_qpn) == qpn && entry_is_send(cqe))
			return ring_aux(ring, cqe);
	}
	return NULL;
}
