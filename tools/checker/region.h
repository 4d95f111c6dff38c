/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Regions and their keys. The device gives a region one key, which serves as its rkey. The program
 * gets an lkey from a range that the device never uses, so any checked process can tell that from
 * an rkey. Requests are translated back. All of this is under the checker's lock.
 */
#ifndef CHECKER_REGION_H
#define CHECKER_REGION_H

#include "object.h"

/* What a region allows. Registering it again changes this. */
struct extent {
	uint64_t iova, length;
	uint8_t *host;			/* where iova is mapped */
	bool is_mapped;			/* host is valid: it is not the device's memory, say */
	bool is_null;
	unsigned int access;
	uint32_t pd_handle;
};

struct region {
	struct object object;
	struct region *next;		/* in its chain of lkeys */
	uint32_t lkey, key;		/* as the program and as the device know it */
	uint32_t handle;
	bool is_tracked;		/* the device says when it may have lost pages */
	struct extent extent;
	struct range memory;		/* in pointers[] */
	struct site *unmapped, *changed;
	/* Where the last message that was polled has landed, and the serial of its time. */
	uint64_t landed_start, landed_end, landed_after;
};

struct region *region_create(struct ibv_mr *mr, struct ibv_pd *pd, const struct extent *extent,
			     struct site *site);
/* The region may be destroyed. */
struct region *region_of(uint32_t lkey);
struct region *region_with_rkey(uint32_t rkey);
void region_revoke_lkey(const struct region *region);
/* Gives any other number back unchanged. This needs no lock. */
uint32_t device_key(uint32_t lkey);

static inline bool extent_covers(const struct extent *extent, uint64_t addr, uint32_t length)
{
	return addr >= extent->iova && length <= extent->length &&
	       addr - extent->iova <= extent->length - length;
}

static inline uint8_t *extent_host(const struct extent *extent, uint64_t addr)
{
	return (uint8_t *)((uintptr_t)extent->host + (uintptr_t)(addr - extent->iova));
}

#endif
