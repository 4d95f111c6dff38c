// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Creates, replaces and destroys memory regions. */
#include <linux/slab.h>

#include "compat.h"
#include "mem/dmabuf.h"
#include "mem/inspect.h"
#include "mem/odp.h"
#include "mem/pin.h"
#include "mem/region.h"
#include "mem/tracker.h"

/* If a user asks for too much, fail the request instead of waking the OOM killer. */
#define GFP_PAGE_LIST (GFP_KERNEL_ACCOUNT | __GFP_NOWARN | __GFP_RETRY_MAYFAIL)

/* Memory that is contiguous in the kernel counts as one page of this order. */
#define ONE_PIECE_SHIFT (BITS_PER_LONG - 1)

/* Makes a FREE key VALID, for the part of @mr that starts @offset into its pages. */
void rl_key_grant(struct rl_key *key, const struct rl_binding *binding, struct rl_mr *mr,
		  u64 offset)
{
	lockdep_assert_held(&key->lock);

	key->value = key->index << RL_KEY_INDEX_SHIFT | (binding->key & RL_KEY_VARIANT);
	key->access = binding->access;
	key->iova = binding->access & IB_ZERO_BASED ? 0 : binding->addr;
	key->length = binding->length;
	key->mr = mr;
	key->offset = offset;
	rl_key_validate(key);
}

static void mr_free(struct rl_mr *mr)
{
	rl_mr_untrack(mr);
	if (!mr->memory_passed_on) {
		if (mr->odp)
			rl_odp_destroy(mr->odp);
		if (mr->dmabuf)
			rl_dmabuf_close(mr->dmabuf);
		ib_umem_release(mr->umem);
		kvfree(mr->pages);
	}
	rl_owner_put(&mr->key.owner);
	rl_mr_drop_tallies(mr);
	kfree_rcu(mr, rcu);
}

static rl_err_t mr_alloc(struct ib_pd *pd, enum rl_backing backing, struct rl_mr **mr)
{
	*mr = kzalloc(sizeof(**mr), backing < RL_MR_KERNEL ? GFP_KERNEL_ACCOUNT : GFP_KERNEL);
	if (!*mr)
		return rl_no_memory(to_rl_dev(pd->device), sizeof(**mr));
	(*mr)->backing = backing;
	return 0;
}

/* The region's key has its value. It stays FREE if there is no @binding. */
static void mr_grant(struct rl_mr *mr, struct rl_binding *binding, u64 offset)
{
	mr->ibmr.lkey = mr->key.value;
	mr->ibmr.rkey = mr->key.value;
	if (!binding)
		return;
	mr->ibmr.iova = binding->addr;
	mr->ibmr.length = binding->length;
	binding->key = mr->key.value;
	spin_lock_bh(&mr->key.lock);
	rl_key_grant(&mr->key, binding, mr, offset);
	spin_unlock_bh(&mr->key.lock);
}

static rl_err_t mr_add_key(struct rl_mr *mr, struct ib_pd *pd, enum rl_key_type type,
			   struct rl_binding *binding, u64 offset)
{
	rl_err_t err = rl_key_add(&mr->key, pd, type);

	if (!err)
		mr_grant(mr, binding, offset);
	return err;
}

/* Ends the creation of a region: hands it out, or frees it if a step has failed. */
static rl_err_t mr_finish(struct rl_mr *mr, rl_err_t err, struct rl_mr **result)
{
	if (err)
		mr_free(mr);
	else
		*result = mr;
	return err;
}

static rl_err_t mr_alloc_pages(struct rl_mr *mr, struct rl_dev *dev, size_t count, gfp_t gfp)
{
	mr->pages = kvmalloc_array(count, sizeof(*mr->pages), gfp);
	return mr->pages ? 0 : rl_no_memory(dev, count * sizeof(*mr->pages));
}

static rl_err_t mr_pin(struct rl_mr *mr, struct rl_dev *dev, u64 start, u64 length, u32 access)
{
	struct sg_page_iter iter;
	size_t i = 0;
	rl_err_t err;

	err = rl_pin(dev, start, length, access, &mr->umem) ?:
	      mr_alloc_pages(mr, dev, ib_umem_num_pages(mr->umem), GFP_PAGE_LIST);
	if (err)
		return err;
	mr->page_shift = PAGE_SHIFT;
	for_each_sgtable_page(rl_umem_sgt(mr->umem), &iter, 0)
		mr->pages[i++] = page_address(sg_page_iter_page(&iter));
	return 0;
}

static rl_err_t mr_mirror(struct rl_mr *mr, struct rl_dev *dev, u64 start, u64 length, u32 access)
{
	int err = rl_odp_create(&mr->odp, start, length);

	if (err == -EOPNOTSUPP)
		return rl_unsupported(dev, err, ACCESS, IB_ACCESS_ON_DEMAND);
	if (err == -EINVAL)
		return rl_verb_fail(dev, err, BAD_MEMORY, start, RXE_LIKE_MEMORY_TOO_LONG, access);
	return err ? rl_verb_fail(dev, err, NO_MEMORY) : 0;
}

static rl_err_t mr_use_one_piece(struct rl_mr *mr, struct rl_dev *dev, void *data)
{
	rl_err_t err = mr_alloc_pages(mr, dev, 1, GFP_KERNEL_ACCOUNT);

	if (!err)
		mr->pages[0] = data;
	mr->page_shift = ONE_PIECE_SHIFT;
	return err;
}

/* The range must have at least @least bytes, and must not wrap around. */
static rl_err_t check_binding(struct ib_pd *pd, const struct rl_binding *binding, u64 least)
{
	return rl_check_range(to_rl_dev(pd->device), RXE_LIKE_ARG_LENGTH, binding->length, least,
			      binding->addr ? -binding->addr : U64_MAX);
}

static rl_err_t mr_alloc_user(struct ib_pd *pd, u64 start, const struct rl_binding *binding,
			      struct rl_mr **mr)
{
	bool on_demand = binding->access & IB_ACCESS_ON_DEMAND;
	rl_err_t err;

	err = check_binding(pd, binding, 0) ?:
	      mr_alloc(pd, on_demand ? RL_MR_ON_DEMAND : RL_MR_PINNED, mr);
	if (!err)
		(*mr)->start = start;
	return err;
}

static rl_err_t mr_get_user_memory(struct rl_mr *mr, struct rl_dev *dev,
				   const struct rl_binding *binding)
{
	/* An empty region has no memory, and serves only requests of 0 bytes. */
	if (!binding->length)
		return 0;
	return (mr->backing == RL_MR_ON_DEMAND ? mr_mirror : mr_pin)(mr, dev, mr->start,
								     binding->length,
								     binding->access);
}

/* An on-demand region looks its pages up by address, from the start of the process. */
static u64 user_offset(const struct rl_mr *mr)
{
	return mr->backing == RL_MR_ON_DEMAND ? mr->start : offset_in_page(mr->start);
}

/* Registers memory of the calling process, pinned or on demand. */
rl_err_t rl_mr_create_user(struct ib_pd *pd, u64 start, struct rl_binding *binding,
			   struct rl_mr **result)
{
	struct rl_mr *mr;
	rl_err_t err = mr_alloc_user(pd, start, binding, &mr);

	if (err)
		return err;
	err = mr_get_user_memory(mr, to_rl_dev(pd->device), binding) ?:
	      mr_add_key(mr, pd, RL_KEY_USER, binding, user_offset(mr));
	return mr_finish(mr, err, result);
}

/* Processes can share a context, so a pinned or on-demand region may be of another's memory. */
bool rl_mr_is_callers(const struct rl_mr *mr)
{
	if (mr->odp)
		return rl_odp_mm(mr->odp) == current->mm;
	return !mr->umem || mr->umem->owning_mm == current->mm;
}

/* Pages that were pinned for reading may be shared with other processes, or be the zero page. */
static bool memory_still_serves(const struct rl_mr *old, const struct rl_mr *mr, u32 access)
{
	return mr->backing == old->backing &&
	       (!old->umem || old->umem->writable || !ib_access_writable(access));
}

/**
 * rl_mr_replace() - make a region that takes over the keys of another
 * @old: the region, which afterwards only needs destroying; on failure it is unchanged
 * @pd: the PD of the new one
 * @start: the address of its memory, or NULL if that and its length stay as they are
 * @binding: its range and rights
 * @result: receives the new region
 *
 * Context: Process context. Sleeps until no copy uses @old.
 * Return: 0 or an error.
 */
rl_err_t rl_mr_replace(struct rl_mr *old, struct ib_pd *pd, const u64 *start,
		       struct rl_binding *binding, struct rl_mr **result)
{
	struct rl_dev *dev = to_rl_dev(pd->device);
	struct rl_mr *mr;
	rl_err_t err;

	if (old->backing > RL_MR_ON_DEMAND || old->key.replaced)
		return rl_unsupported(dev, -EINVAL, MR_TYPE, old->ibmr.type);
	err = mr_alloc_user(pd, start ? *start : old->start, binding, &mr);
	if (err)
		return err;

	if (start || !memory_still_serves(old, mr, binding->access)) {
		err = start || rl_mr_is_callers(old) ?
		      mr_get_user_memory(mr, dev, binding) :
		      rl_verb_fail(dev, -EPERM, BAD_MEMORY, old->start, RXE_LIKE_MEMORY_FOREIGN,
				   binding->access);
	} else {
		mr->umem = old->umem;
		mr->pages = old->pages;
		mr->page_shift = old->page_shift;
		mr->odp = old->odp;
		/* Only one of the two frees the memory: the one that stays. */
		mr->memory_passed_on = true;
	}
	if (!err) {
		rl_key_init(&mr->key, pd, RL_KEY_USER);
		mr->key.value = old->key.value;
		mr->key.index = old->key.index;
		mr_grant(mr, binding, user_offset(mr));
		err = rl_key_replace(dev, &old->key, &mr->key);
	}
	if (!err)
		swap(old->memory_passed_on, mr->memory_passed_on);
	return mr_finish(mr, err, result);
}

/* Registers the part of a dma-buf that starts at @offset. The region holds its own reference. */
rl_err_t rl_mr_create_dmabuf(struct ib_pd *pd, int fd, u64 offset, struct rl_binding *binding,
			     struct rl_mr **result)
{
	struct rl_dev *dev = to_rl_dev(pd->device);
	void *data = NULL;
	struct rl_mr *mr;
	rl_err_t err;

	err = check_binding(pd, binding, 1) ?: mr_alloc(pd, RL_MR_DMABUF, &mr);
	if (err)
		return err;
	err = rl_dmabuf_open(dev, fd, ib_access_writable(binding->access), &mr->dmabuf) ?:
	      rl_dmabuf_range(mr->dmabuf, offset, binding->length, &data) ?:
	      mr_use_one_piece(mr, dev, data) ?: mr_add_key(mr, pd, RL_KEY_USER, binding, 0);
	return mr_finish(mr, err, result);
}

/* Registers device memory at @data, which outlives the region. As on mlx5, it may be empty. */
rl_err_t rl_mr_create_on_device(struct ib_pd *pd, void *data, struct rl_binding *binding,
				struct rl_mr **result)
{
	struct rl_mr *mr;
	rl_err_t err = mr_alloc(pd, RL_MR_DEVICE_MEMORY, &mr);

	if (err)
		return err;
	err = mr_use_one_piece(mr, to_rl_dev(pd->device), data) ?:
	      mr_add_key(mr, pd, RL_KEY_USER, binding, 0);
	return mr_finish(mr, err, result);
}

/* Creates a region that covers every address and has no memory. No peer may use it. */
rl_err_t rl_mr_create_null(struct ib_pd *pd, struct rl_mr **result)
{
	struct rl_binding binding = { .length = U64_MAX, .access = IB_ACCESS_LOCAL_WRITE };
	struct rl_mr *mr;

	return mr_alloc(pd, RL_MR_NULL, &mr) ?:
	       mr_finish(mr, mr_add_key(mr, pd, RL_KEY_USER, &binding, 0), result);
}

/* Creates a region that covers all kernel memory, for kernel consumers. */
rl_err_t rl_mr_create_dma(struct ib_pd *pd, u32 access, struct rl_mr **result)
{
	struct rl_binding binding = { .length = U64_MAX, .access = access };
	struct rl_mr *mr;

	return mr_alloc(pd, RL_MR_KERNEL, &mr) ?:
	       mr_finish(mr, mr_add_key(mr, pd, RL_KEY_DMA, &binding, 0), result);
}

/* Creates an empty region, which IB_WR_REG_MR fills later. */
rl_err_t rl_mr_create_fast(struct ib_pd *pd, u32 max_pages, struct rl_mr **result)
{
	struct rl_mr *mr;
	rl_err_t err = mr_alloc(pd, RL_MR_FAST, &mr);

	if (err)
		return err;
	/* Consumers map the next buffer while the last is still registered, so keep two lists. */
	err = mr_alloc_pages(mr, to_rl_dev(pd->device), 2 * max_pages, GFP_KERNEL | __GFP_ZERO);
	if (!err) {
		mr->staged = mr->pages + max_pages;
		mr->max_pages = max_pages;
		err = mr_add_key(mr, pd, RL_KEY_FAST, NULL, 0);
	}
	return mr_finish(mr, err, result);
}

/* Sleeps until no copy uses the region. Fails while windows are bound to it. */
rl_err_t rl_mr_destroy(struct rl_mr *mr)
{
	rl_err_t err = rl_key_remove(to_rl_dev(mr->ibmr.device), &mr->key);

	if (!err)
		mr_free(mr);
	return err;
}
