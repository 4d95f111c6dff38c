/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The memory of a ring: the device's, a parent domain's, or the heap's. */
#ifndef MAPPING_H
#define MAPPING_H

#include "domain.h"

struct mapping {
	void *start;
	size_t size;
	struct pd *allocator;		/* NULL unless a parent domain has supplied the memory */
	enum rxe_like_resource resource;
	bool pinned;			/* the memory is the process's own, not the device's */
};

int mapping_reserve(struct mapping *mapping, struct ibv_pd *ibpd, enum rxe_like_resource resource,
		    uint64_t size, struct rxe_like_user_buffer *offer);
int mapping_complete(struct mapping *mapping, struct ibv_context *ibctx, uint64_t offset,
		     size_t size);
void mapping_destroy(struct mapping *mapping);

#endif
