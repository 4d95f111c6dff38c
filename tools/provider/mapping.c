// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A ring gets its memory in two steps, around the command that creates it. Before, the
 * program's allocator may supply it. Afterwards, if none has, the device's is mapped.
 */
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "mapping.h"

/* No ring within the device's limits is as large. The device says what is wrong with it. */
#define ABSURD_SIZE (1U << 30)

static uint64_t resource_type(enum rxe_like_resource resource)
{
	return (uint64_t)RDMA_DRIVER_RXE << 32 | resource;
}

/* @ibpd may be NULL. Fills in @offer for the device. Returns 0 or ENOMEM. */
int mapping_reserve(struct mapping *mapping, struct ibv_pd *ibpd, enum rxe_like_resource resource,
		    uint64_t size, struct rxe_like_user_buffer *offer)
{
	struct pd *pd = ibpd ? to_pd(ibpd) : NULL;
	size_t page = getpagesize();
	void *start;

	*mapping = (struct mapping){};
	*offer = (struct rxe_like_user_buffer){};
	if (!pd || !pd->parent.alloc || size >= ABSURD_SIZE)
		return 0;
	size = roundup(size, page);
	start = pd->parent.alloc(ibpd, pd->parent.pd_context, size, page, resource_type(resource));
	if (start == IBV_ALLOCATOR_USE_DEFAULT)
		return 0;
	if (!start)
		return ENOMEM;
	*mapping = (struct mapping){ start, size, pd, resource };
	*offer = (struct rxe_like_user_buffer){ (uintptr_t)start, size };
	return 0;
}

int mapping_complete(struct mapping *mapping, struct ibv_context *ibctx, uint64_t offset,
		     size_t size)
{
	void *start;

	if (mapping->allocator)
		return 0;
	start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ibctx->cmd_fd, offset);
	if (start == MAP_FAILED)
		return errno;
	*mapping = (struct mapping){ .start = start, .size = size };
	return 0;
}

/* The device must be done with the ring. Destroying a mapping twice does no harm. */
void mapping_destroy(struct mapping *mapping)
{
	struct pd *pd = mapping->allocator;

	if (pd)
		pd->parent.free(&pd->ibpd, pd->parent.pd_context, mapping->start,
				resource_type(mapping->resource));
	else if (mapping->start)
		munmap(mapping->start, mapping->size);
	*mapping = (struct mapping){};
}
