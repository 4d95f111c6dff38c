// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A ring gets its memory in two steps, around the command that creates it. Before, the
 * program's allocator may supply it. Afterwards, if none has, the device's is mapped.
 *
 * Linux allows a process 65,530 mappings, which is fewer than the device has queues. When most of
 * them are used, rings come from the heap and the device pins them, as a NIC does with all rings.
 */
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "mapping.h"

/* No ring within the device's limits is as large. The device says what is wrong with it. */
#define ABSURD_SIZE (1U << 30)
#define MAX_MAPPINGS 56000

static unsigned int mappings;

static uint64_t resource_type(enum rxe_like_resource resource)
{
	return (uint64_t)RDMA_DRIVER_RXE << 32 | resource;
}

/* @ibpd may be NULL. Fills in @offer for the device. Returns 0 or ENOMEM. */
int mapping_reserve(struct mapping *mapping, struct ibv_pd *ibpd, enum rxe_like_resource resource,
		    uint64_t size, struct rxe_like_user_buffer *offer)
{
	struct pd *pd = ibpd ? to_pd(ibpd) : NULL;
	void *start = IBV_ALLOCATOR_USE_DEFAULT;
	size_t page = getpagesize();

	*mapping = (struct mapping){};
	*offer = (struct rxe_like_user_buffer){};
	if (size >= ABSURD_SIZE)
		return 0;
	size = roundup(size, page);
	if (pd && pd->parent.alloc)
		start = pd->parent.alloc(ibpd, pd->parent.pd_context, size, page,
					 resource_type(resource));
	if (start == IBV_ALLOCATOR_USE_DEFAULT) {
		if (load_relaxed(&mappings) < MAX_MAPPINGS)
			return 0;
		start = aligned_alloc(page, size);
		pd = NULL;
	}
	if (!start)
		return ENOMEM;
	*mapping = (struct mapping){ start, size, pd, resource, .pinned = true };
	*offer = (struct rxe_like_user_buffer){ (uintptr_t)start, size };
	return 0;
}

int mapping_complete(struct mapping *mapping, struct ibv_context *ibctx, uint64_t offset,
		     size_t size)
{
	void *start;

	if (mapping->pinned)
		return 0;
	start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ibctx->cmd_fd, offset);
	if (start == MAP_FAILED)
		return errno;
	*mapping = (struct mapping){ .start = start, .size = size };
	__atomic_add_fetch(&mappings, 1, __ATOMIC_RELAXED);
	return 0;
}

/* The device must be done with the ring. Destroying a mapping twice does no harm. */
void mapping_destroy(struct mapping *mapping)
{
	struct pd *pd = mapping->allocator;

	if (pd)
		pd->parent.free(&pd->ibpd, pd->parent.pd_context, mapping->start,
				resource_type(mapping->resource));
	else if (mapping->pinned)
		free(mapping->start);
	else if (mapping->start && !munmap(mapping->start, mapping->size))
		__atomic_sub_fetch(&mappings, 1, __ATOMIC_RELAXED);
	*mapping = (struct mapping){};
}
