// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Regions and their keys. */
#include "region.h"

/* Consecutive lkeys lie far apart, so that a key that is off by one names nothing. */
#define STRIDE	0x9e377
#define BUCKETS	4096

static struct region *buckets[BUCKETS];

/* The table is shared, since processes that share a PD may pass lkeys to each other. */
static uint32_t *key_behind(uint32_t lkey)
{
	return &runtime.log->keys[lkey % CHECK_MAX_LKEYS];
}

uint32_t device_key(uint32_t lkey)
{
	return (rxe_like_is_check_lkey(lkey) ? load_relaxed(key_behind(lkey)) : 0) ?: lkey;
}

/* Returns 0 if all are taken. */
static uint32_t take_lkey(uint32_t key)
{
	for (int tries = 0; tries < CHECK_MAX_LKEYS; tries++) {
		uint32_t next = __sync_add_and_fetch(&runtime.log->lkeys, STRIDE);

		if (__sync_bool_compare_and_swap(key_behind(next), 0, key))
			return RXE_LIKE_CHECK_LKEY | next % CHECK_MAX_LKEYS;
	}
	return 0;
}

void region_revoke_lkey(const struct region *region)
{
	if (!is_inherited(&region->object))
		store_relaxed(key_behind(region->lkey), 0);
}

static void forget_region(struct object *object)
{
	struct region *region = (struct region *)object, **link = &buckets[region->lkey % BUCKETS];

	while (*link != region)
		link = &(*link)->next;
	*link = region->next;
}

/* Gives @mr its lkey. Returns NULL if there is none left, and the region then goes unchecked. */
struct region *region_create(struct ibv_mr *mr, struct ibv_pd *pd, const struct extent *extent,
			     struct site *site)
{
	uint32_t lkey = take_lkey(mr->lkey);
	struct region *region;

	if (!lkey)
		return NULL;
	region = object_create(OBJECT_REGION, sizeof(*region), mr, pd->context, site);
	object_use(&region->object, 0, pd);
	region->object.forget = forget_region;
	region->lkey = lkey;
	region->key = mr->lkey;
	region->handle = mr->handle;
	region->extent = *extent;
	region->extent.pd_handle = pd->handle;
	region->next = buckets[lkey % BUCKETS];
	buckets[lkey % BUCKETS] = region;
	mr->lkey = lkey;
	return region;
}

struct region *region_of(uint32_t lkey)
{
	struct region *region = buckets[lkey % BUCKETS];

	assert_locked();
	while (region && region->lkey != lkey)
		region = region->next;
	/* Another process may have been given a destroyed region's lkey. */
	return region && region->object.destroyed && device_key(lkey) != lkey &&
	       device_key(lkey) != region->key ? NULL : region;
}

struct region *region_with_rkey(uint32_t rkey)
{
	for_each_object(object)
		if (object->type == OBJECT_REGION && ((struct region *)object)->key == rkey)
			return (struct region *)object;
	return NULL;
}
