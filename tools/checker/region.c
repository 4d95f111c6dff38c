// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Regions and their keys. The device gives a region one key, which serves as its
 * rkey. The program gets an lkey from a range that the device never uses, so any
 * checked process can tell that from an rkey. Requests are translated back.
 */
#include "ah.h"
#include "state.h"

/* Consecutive lkeys lie far apart, so that a key that is off by one names nothing. */
#define STRIDE		0x9e377

static struct region **by_lkey;

static uint32_t index_of(uint32_t lkey)
{
	return lkey % CHECK_MAX_LKEYS;
}

/* The table is shared, since processes that share a PD may pass lkeys to each other. */
uint32_t device_key(uint32_t lkey)
{
	return (rxe_like_is_check_lkey(lkey) ? checker.head->keys[index_of(lkey)] : 0) ?: lkey;
}

static struct region *region_of(uint32_t lkey)
{
	return by_lkey && rxe_like_is_check_lkey(lkey) ? by_lkey[index_of(lkey)] : NULL;
}

/* Returns 0 if all are taken. */
static uint32_t take_lkey(uint32_t key)
{
	struct check_head *head = checker.head;

	for (int tries = 0; tries < CHECK_MAX_LKEYS; tries++) {
		uint32_t index = index_of(__sync_add_and_fetch(&head->lkeys, STRIDE));

		if (__sync_bool_compare_and_swap(&head->keys[index], 0, key))
			return RXE_LIKE_CHECK_LKEY | index;
	}
	return 0;
}

/* Follows the region that the device has just made, as @shape describes it. @mr may be NULL. */
static struct ibv_mr *adopt(struct ibv_mr *mr, struct ibv_pd *pd, const struct region *shape)
{
	struct site *site = site_here();
	uint32_t lkey = mr ? take_lkey(mr->lkey) : 0;
	struct region *region;

	if (!lkey)
		return mr;
	region = memcpy(allocate(sizeof(*region)), shape, sizeof(*region));
	region->users = 1;
	region->key = mr->lkey;
	region->lkey = lkey;
	region->handle = mr->handle;
	region->pd_handle = pd->handle;
	mr->lkey = lkey;

	enter();
	by_lkey = by_lkey ?: allocate(CHECK_MAX_LKEYS * sizeof(*by_lkey));
	by_lkey[index_of(lkey)] = region;
	object_add(&checker.regions, &region->object, pd->context, site);
	loosen_atomics(region);
	leave();
	return mr;
}

void region_put(struct region *region)
{
	if (!--region->users)
		free(region);
}

void region_forget(struct region *region)
{
	region->is_forgotten = true;
	by_lkey[index_of(region->lkey)] = NULL;
	if (region->object.pid == getpid())
		store_relaxed(&checker.head->keys[index_of(region->lkey)], 0);
	TAILQ_REMOVE(&checker.regions, &region->object, link);
	region_put(region);
}

static bool is_rkey(struct request *request, uint32_t key)
{
	for_each_object(struct region, region, &checker.regions) {
		if (region->key != key)
			continue;
		report(CHECK_WRONG_KEY, request,
		       CALLS({ "posted", request->site }, { "registered", region->object.created }),
		       "The request gives a region's rkey, %#x, where its lkey, %#x, belongs.", key,
		       region->lkey);
		return true;
	}
	return false;
}

static bool covers(const struct region *region, uint64_t addr, uint32_t length)
{
	return addr >= region->iova && length <= region->length &&
	       addr - region->iova <= region->length - length;
}

static uint8_t *host_of(const struct region *region, uint64_t addr)
{
	return (uint8_t *)((uintptr_t)region->host + (uintptr_t)(addr - region->iova));
}

/* Whether the device would let @request use @piece now, and find the same address there. */
bool piece_is_allowed(const struct request *request, const struct piece *piece)
{
	const struct region *region = piece->region;

	return !region->gone && covers(region, piece->addr, piece->length) &&
	       host_of(region, piece->addr) == piece->host &&
	       region->pd_handle == request->queue->pd->handle &&
	       (request->direction != TO_MEMORY || region->access & IBV_ACCESS_LOCAL_WRITE);
}

/* Adds an SGE to @request, and returns the key that the device is to be given for it. */
uint32_t add_piece(struct request *request, uint64_t addr, uint32_t length, uint32_t lkey)
{
	struct region *region = region_of(lkey);

	if (!length)
		return device_key(lkey);
	if (region && covers(region, addr, length)) {
		region->users++;
		request->pieces[request->count++] =
			(struct piece){ region, addr, host_of(region, addr), length, .to = length };
		return region->key;
	}
	request->is_partial = true;
	return !rxe_like_is_check_lkey(lkey) && is_rkey(request, lkey) ? NO_KEY : device_key(lkey);
}

static struct ibv_mr *register_region(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				      int access)
{
	struct region shape = {
		.access = access,
		.iova = access & IBV_ACCESS_ZERO_BASED ? 0 : iova,
		.length = length,
		.host = addr,
		.is_mapped = true,
	};

	return adopt(checker.real.reg_mr(pd, addr, length, iova, access), pd, &shape);
}

static struct ibv_mr *register_dmabuf(struct ibv_pd *pd, uint64_t offset, size_t length,
				      uint64_t iova, int fd, int access)
{
	struct region shape = {
		.access = access,
		.iova = access & IBV_ACCESS_ZERO_BASED ? 0 : iova,
		.length = length,
	};

	return adopt(checker.real.reg_dmabuf_mr(pd, offset, length, iova, fd, access), pd, &shape);
}

static struct ibv_mr *register_dm(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				  size_t length, unsigned int access)
{
	return adopt(checker.real.reg_dm_mr(pd, dm, offset, length, access), pd,
		     &(struct region){ .access = access, .length = length });
}

static struct ibv_mr *alloc_null(struct ibv_pd *pd)
{
	struct region shape = {
		.access = IBV_ACCESS_LOCAL_WRITE, .length = UINT64_MAX, .is_null = true,
	};

	return adopt(checker.real.alloc_null_mr(pd), pd, &shape);
}

/* The importer is told neither the range nor the rights. The device checks those. */
static struct ibv_mr *import_region(struct ibv_pd *pd, uint32_t handle)
{
	struct region shape = { .access = IBV_ACCESS_LOCAL_WRITE, .length = UINT64_MAX };

	return adopt(checker.real.import_mr(pd, handle), pd, &shape);
}

/* Reports the held requests that @region would not allow as @after. Then its users start. */
static void find_users(struct region *region, struct region after, const char *verb,
		       struct site *site)
{
	struct region before = *region;
	struct queue *queue;
	bool is_used = false;

	*region = after;
	TAILQ_FOREACH(queue, &checker.holding, holding) {
		for_each_held(request, queue) {
			bool fails = false;

			for_each_piece(piece, request) {
				if (piece->region != region)
					continue;
				is_used = true;
				fails |= !piece_is_allowed(request, piece);
			}
			if (fails)
				report(CHECK_REGION_GONE, request,
				       CALLS({ "posted", request->site }, { verb, site }),
				       "The request's region was %s before it had started.", verb);
		}
	}
	*region = before;
	if (is_used)
		release_all();
	receives_settle();
	inspect_races(region);
}

static void tell_receives(const struct region *region)
{
	if (region->users > 1)
		for_each_object(struct queue, queue, &checker.queues)
			receives_follow_regions(queue);
}

static int deregister_region(struct ibv_mr *mr)
{
	struct site *site = site_here();
	struct region *region;
	int err;

	enter();
	region = region_of(mr->lkey);
	if (region)
		find_users(region, (struct region){ .gone = site }, "deregistered", site);
	err = checker.real.dereg_mr(mr);
	if (!err && region) {
		region->gone = site;
		tell_receives(region);
		region_forget(region);
	}
	leave();
	return err;
}

/* The region lives on, so its requests are not wrong. They are only no longer inspected. */
static void unimport_region(struct ibv_mr *mr)
{
	struct region *region;

	enter();
	region = region_of(mr->lkey);
	if (region)
		region_forget(region);
	leave();
	checker.real.unimport_mr(mr);
}

static struct region reshaped(struct region region, int flags, struct ibv_pd *pd, void *addr,
			      size_t length, int access)
{
	if (flags & IBV_REREG_MR_CHANGE_ACCESS)
		region.access = access;
	if (flags & IBV_REREG_MR_CHANGE_PD)
		region.pd_handle = pd->handle;
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		region.iova = region.access & IBV_ACCESS_ZERO_BASED ? 0 : (uintptr_t)addr;
		region.length = length;
		region.host = addr;
		region.is_mapped = true;
		region.unmapped = NULL;
	}
	return region;
}

/* The keys stay the same, so a request that both shapes allow is right. */
static int reregister(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		      int access)
{
	struct site *site = site_here();
	struct region *region;
	int err;

	enter();
	region = region_of(mr->lkey);
	if (region)
		find_users(region, reshaped(*region, flags, pd, addr, length, access),
			   "re-registered", site);
	err = checker.real.rereg_mr(mr, flags, pd, addr, length, access);
	if (!err && region) {
		*region = reshaped(*region, flags, pd, addr, length, access);
		region->changed = site;
		region->races = 0;
		tell_receives(region);
		mr->lkey = region->lkey;
		loosen_atomics(region);
	}
	leave();
	return err;
}

static int advise(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags,
		  struct ibv_sge *sges, uint32_t count)
{
	struct ibv_sge *translated = calloc(count ?: 1, sizeof(*sges));
	int err;

	if (!translated)
		return ENOMEM;
	for (uint32_t i = 0; i < count; i++) {
		translated[i] = sges[i];
		translated[i].lkey = device_key(sges[i].lkey);
	}
	err = checker.real.advise_mr(pd, advice, flags, translated, count);
	free(translated);
	return err;
}

/* A held request may bind the window. */
static int dealloc_window(struct ibv_mw *mw)
{
	enter();
	release_all();
	leave();
	return checker.real.dealloc_mw(mw);
}

static int destroy_ah(struct ibv_ah *ah)
{
	struct site *site = site_here();
	struct queue *queue;
	bool found = false;

	enter();
	TAILQ_FOREACH(queue, &checker.holding, holding) {
		for_each_held(request, queue) {
			if (request->ah != to_ah(ah)->number || queue->object.ibctx != ah->context)
				continue;
			report(CHECK_REGION_GONE, request,
			       CALLS({ "posted", request->site }, { "destroyed", site }),
			       "The request's AH was destroyed before the request started.");
			found = true;
		}
	}
	if (found)
		release_all();
	leave();
	return checker.real.destroy_ah(ah);
}

void regions_wrap(struct provider_ops *ops)
{
	ops->advise_mr = advise;
	ops->alloc_null_mr = alloc_null;
	ops->dealloc_mw = dealloc_window;
	ops->dereg_mr = deregister_region;
	ops->destroy_ah = destroy_ah;
	ops->import_mr = import_region;
	ops->reg_dm_mr = register_dm;
	ops->reg_dmabuf_mr = register_dmabuf;
	ops->reg_mr = register_region;
	ops->rereg_mr = reregister;
	ops->unimport_mr = unimport_region;
}
