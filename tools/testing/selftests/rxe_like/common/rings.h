/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The rings that this process has mapped, found behind the provider's back. */
#ifndef COMMON_RINGS_H
#define COMMON_RINGS_H

#include "provider_ring.h"

#define MAX_RINGS 32

struct mapped_ring {
	union {
		uint8_t *start;
		struct rxe_queue_buf *queue;
	};
	size_t size;
	uint32_t slot_size, slots;	/* 0 in an mthca ring */
};

struct mapped_rings {
	struct mapped_ring ring[MAX_RINGS];
	int count;
};

/* Appends those that are not there yet. */
void find_rings(struct mapped_rings *rings);

#endif /* COMMON_RINGS_H */
