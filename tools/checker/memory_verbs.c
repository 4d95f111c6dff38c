// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The lives of PDs, regions, windows and AHs. */
#include "ah.h"
#include "hold.h"
#include "inspect.h"
#include "memory_verbs.h"
#include "peer.h"
#include "pointers.h"

/* For an object with nothing of its own to follow. @handle may be NULL. */
static void *follow(const char *verb, enum object_type type, void *handle,
		    struct ibv_context *ibctx, void *user_of)
{
	struct object *object;
	struct site *site;

	if (!handle)
		return note_failure(verb, errno);
	site = site_here();
	check_lock();
	object = object_create(type, sizeof(*object), handle, ibctx, site);
	object_use(object, 0, user_of);
	check_unlock();
	return handle;
}

/* The steps of a verb that destroys an object, which may be one that is not followed. */
struct destruction {
	struct object *object;
	struct site *site;
};

/* Unless this refuses, it returns with the checker's lock held. */
static bool begin_destroy(struct destruction *destruction, void *handle, const char *verb)
{
	if (is_destroyed(handle, verb))
		return false;
	destruction->site = site_here();
	check_lock();
	destruction->object = object_find(handle);
	return true;
}

static void leave_for_provider(const struct destruction *destruction)
{
	if (destruction->object)
		destruction->object->is_changing = true;
	check_unlock();
}

static int end_destroy(const struct destruction *destruction, int err)
{
	struct object *object = destruction->object;

	if (!object)
		return err;
	check_lock();
	if (!err && object->type == OBJECT_REGION)
		region_unmap((struct region *)object);
	if (!err && object->type == OBJECT_AH)
		to_ah(object->handle)->number = DESTROYED_AH | (uint32_t)object->by_handle.serial;
	object_end_destroy(object, destruction->site, err);
	check_unlock();
	return err;
}

static struct ibv_pd *alloc_pd(struct ibv_context *ibctx)
{
	return follow("ibv_alloc_pd", OBJECT_PD, runtime.real.alloc_pd(ibctx), ibctx, NULL);
}

static struct ibv_pd *alloc_parent(struct ibv_context *ibctx,
				   struct ibv_parent_domain_init_attr *attr)
{
	return follow("ibv_alloc_parent_domain", OBJECT_PD,
		      runtime.real.alloc_parent_domain(ibctx, attr), ibctx, attr->pd);
}

static int dealloc_pd(struct ibv_pd *pd)
{
	struct destruction destruction;

	if (!begin_destroy(&destruction, pd, "ibv_dealloc_pd"))
		return EINVAL;
	leave_for_provider(&destruction);
	return end_destroy(&destruction, runtime.real.dealloc_pd(pd));
}

/* The object lives on in the kernel, so its requests are not wrong. They are only not inspected. */
static void let_go(void *handle)
{
	struct object *object;

	check_lock();
	object = object_find(handle);
	if (object && !object->destroyed && object->type == OBJECT_REGION)
		region_unmap((struct region *)object);
	if (object && !object->destroyed)
		object_drop(object);
	check_unlock();
}

static void unimport_pd(struct ibv_pd *pd)
{
	let_go(pd);
	runtime.real.unimport_pd(pd);
}

static void unimport_region(struct ibv_mr *mr)
{
	let_go(mr);
	runtime.real.unimport_mr(mr);
}

static void region_map(struct region *region, bool is_new)
{
	const struct extent *extent = &region->extent;

	if (extent->is_mapped && extent->length && !(extent->access & IBV_ACCESS_ON_DEMAND))
		pointer_add(POINTER_REGION, &region->memory, extent->host, extent->length);
	inspect_registered(region, is_new);
}

void region_unmap(struct region *region)
{
	pointer_remove(POINTER_REGION, &region->memory);
	region_revoke_lkey(region);
}

/* @mr may be NULL. */
static struct ibv_mr *follow_region(struct ibv_mr *mr, struct ibv_pd *pd, struct extent extent)
{
	struct region *region;
	struct site *site;

	if (!mr)
		return note_failure("ibv_reg_mr", errno);
	site = site_here();
	if (extent.access & IBV_ACCESS_ZERO_BASED)
		extent.iova = 0;
	check_lock();
	region = region_create(mr, pd, &extent, site);
	if (region)
		region_map(region, true);
	check_unlock();
	return mr;
}

static struct ibv_mr *register_region(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova,
				      int access)
{
	if (is_destroyed(pd, "ibv_reg_mr"))
		return NULL;
	return follow_region(runtime.real.reg_mr(pd, addr, length, iova, access), pd,
			     (struct extent){ iova, length, addr, true, .access = access });
}

static struct ibv_mr *register_dmabuf(struct ibv_pd *pd, uint64_t offset, size_t length,
				      uint64_t iova, int fd, int access)
{
	return follow_region(runtime.real.reg_dmabuf_mr(pd, offset, length, iova, fd, access), pd,
			     (struct extent){ iova, length, .access = access });
}

static struct ibv_mr *register_dm(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset,
				  size_t length, unsigned int access)
{
	return follow_region(runtime.real.reg_dm_mr(pd, dm, offset, length, access), pd,
			     (struct extent){ .length = length, .access = access });
}

static const struct extent everything = { .length = UINT64_MAX, .access = IBV_ACCESS_LOCAL_WRITE };

static struct ibv_mr *alloc_null(struct ibv_pd *pd)
{
	struct extent extent = everything;

	extent.is_null = true;
	return follow_region(runtime.real.alloc_null_mr(pd), pd, extent);
}

/* The importer is told neither the range nor the rights. The device checks those. */
static struct ibv_mr *import_region(struct ibv_pd *pd, uint32_t handle)
{
	return follow_region(runtime.real.import_mr(pd, handle), pd, everything);
}

/* Reports the held requests that a change of @region to @extent breaks, then releases its users. */
static void check_users(struct region *region, const struct extent *extent, const char *verb,
			const struct site *site)
{
	bool is_used = false;
	struct queue *queue;

	TAILQ_FOREACH(queue, &holding_queues, holding) {
		for_each_held(request, queue) {
			for_each_buffer(buffer, request) {
				if (buffer->region != region)
					continue;
				is_used = true;
				if (buffer_fits(buffer, extent) || !request_is_unstarted(request) ||
				    !first_time(&request->is_reported))
					continue;
				report(FINDING(REGION_GONE, work_of(request),
					       { "posted", request->site }, { verb, site }),
				       "The request's region was %s before it had started.", verb);
			}
		}
	}
	if (is_used)
		release_all();
}

static int deregister_region(struct ibv_mr *mr)
{
	struct destruction destruction;

	if (!begin_destroy(&destruction, mr, "ibv_dereg_mr"))
		return EINVAL;
	if (destruction.object)
		check_users((struct region *)destruction.object, &(struct extent){}, "deregistered",
			    destruction.site);
	leave_for_provider(&destruction);
	return end_destroy(&destruction, runtime.real.dereg_mr(mr));
}

static struct extent changed(struct extent extent, int flags, struct ibv_pd *pd, void *addr,
			     size_t length, int access)
{
	if (flags & IBV_REREG_MR_CHANGE_ACCESS)
		extent.access = access;
	if (flags & IBV_REREG_MR_CHANGE_PD)
		extent.pd_handle = pd->handle;
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION) {
		extent.iova = extent.access & IBV_ACCESS_ZERO_BASED ? 0 : (uintptr_t)addr;
		extent.length = length;
		extent.host = addr;
		extent.is_mapped = true;
	}
	return extent;
}

/* The keys stay the same, so a request that the region allows before and after is right. */
static int reregister(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length,
		      int access)
{
	struct site *site = site_here();
	struct region *region;
	struct extent extent;
	int err;

	if (is_destroyed(mr, "ibv_rereg_mr"))
		return EINVAL;
	check_lock();
	region = (struct region *)object_find(mr);
	if (region) {
		extent = changed(region->extent, flags, pd, addr, length, access);
		check_users(region, &extent, "re-registered", site);
		/* The device's tracker goes with the old registration. */
		region->is_tracked = false;
	}
	check_unlock();
	err = runtime.real.rereg_mr(mr, flags, pd, addr, length, access);
	if (err || !region)
		return err;
	check_lock();
	mr->lkey = region->lkey;
	if (flags & IBV_REREG_MR_CHANGE_PD)
		object_use(&region->object, 0, pd);
	if (flags & IBV_REREG_MR_CHANGE_TRANSLATION)
		region->unmapped = NULL;
	region->extent = extent;
	region->changed = site;
	pointer_remove(POINTER_REGION, &region->memory);
	region_map(region, false);
	check_unlock();
	return 0;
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
	err = runtime.real.advise_mr(pd, advice, flags, translated, count);
	free(translated);
	return err;
}

static struct ibv_mw *alloc_window(struct ibv_pd *pd, enum ibv_mw_type type)
{
	return follow("ibv_alloc_mw", OBJECT_WINDOW, runtime.real.alloc_mw(pd, type), pd->context,
		      pd);
}

static int dealloc_window(struct ibv_mw *mw)
{
	struct destruction destruction;

	if (!begin_destroy(&destruction, mw, "ibv_dealloc_mw"))
		return EINVAL;
	/* A held request may bind it. */
	release_all();
	leave_for_provider(&destruction);
	return end_destroy(&destruction, runtime.real.dealloc_mw(mw));
}

static struct ibv_ah *create_ah(struct ibv_pd *pd, struct ibv_ah_attr *attr)
{
	struct ibv_ah *ibah;

	if (is_destroyed(pd, "ibv_create_ah"))
		return NULL;
	ibah = follow("ibv_create_ah", OBJECT_AH, runtime.real.create_ah(pd, attr), pd->context,
		      pd);
	if (ibah) {
		check_lock();
		peer_note_address(pd->context, to_ah(ibah)->number, &attr->grh.dgid);
		check_unlock();
	}
	return ibah;
}

static int destroy_ah(struct ibv_ah *ah)
{
	struct destruction destruction;
	struct queue *queue;
	bool is_used = false;

	if (!begin_destroy(&destruction, ah, "ibv_destroy_ah"))
		return EINVAL;
	TAILQ_FOREACH(queue, &holding_queues, holding) {
		for_each_held(request, queue) {
			if (request->ah != to_ah(ah)->number ||
			    queue->object->ibctx != ah->context || !request_is_unstarted(request))
				continue;
			report(FINDING(REGION_GONE, work_of(request), { "posted", request->site },
				       { "destroyed", destruction.site }),
			       "The request's AH was destroyed before the request started.");
			is_used = true;
		}
	}
	if (is_used)
		release_all();
	leave_for_provider(&destruction);
	return end_destroy(&destruction, runtime.real.destroy_ah(ah));
}

void memory_verbs_wrap(struct provider_ops *ops)
{
	ops->advise_mr = advise;
	ops->alloc_mw = alloc_window;
	ops->alloc_null_mr = alloc_null;
	ops->alloc_parent_domain = alloc_parent;
	ops->alloc_pd = alloc_pd;
	ops->create_ah = create_ah;
	ops->dealloc_mw = dealloc_window;
	ops->dealloc_pd = dealloc_pd;
	ops->dereg_mr = deregister_region;
	ops->destroy_ah = destroy_ah;
	ops->import_mr = import_region;
	ops->reg_dm_mr = register_dm;
	ops->reg_dmabuf_mr = register_dmabuf;
	ops->reg_mr = register_region;
	ops->rereg_mr = reregister;
	ops->unimport_mr = unimport_region;
	ops->unimport_pd = unimport_pd;
}
