// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Tells "rxe-like check" what a region holds, and whether its pages are still the program's. */
#include <linux/mm.h>
#include <rdma/ib_umem.h>

#include "compat.h"
#include "mem/inspect.h"
#include "mem/odp.h"
#include "mem/tracker.h"
#include "uapi/rxe_like_sum.h"

#define TALLIES_SIZE	(RXE_LIKE_RACES * sizeof(struct rxe_like_tally))
#define INSPECT_FLAGS	(RXE_LIKE_INSPECT_READ | RXE_LIKE_INSPECT_LOOSEN | \
			 RXE_LIKE_INSPECT_RELAXED | RXE_LIKE_INSPECT_TRACK)

atomic_t rl_loose_regions;

struct walk {
	struct rl_inspector *inspector;
	enum rxe_like_pages pages;	/* the worst so far */
	bool compares;			/* the pages of the range that is being walked */
	bool sums;
	bool is_incomplete;		/* some bytes could not be read */
	u64 sum;
	u8 *copy;			/* takes the first bytes */
	u32 room;
};

/* Compares @len bytes at @offset with the caller's, and takes a reference to the caller's @page. */
static enum rxe_like_pages compare_page(struct rl_inspector *inspector, struct rl_mr *mr,
					u64 offset, u32 len, struct page **page)
{
	u64 addr = mr->odp ? offset : (mr->umem->address & PAGE_MASK) + offset;
	bool own = rl_mr_is_callers(mr);
	const void *data = mr->odp ? NULL : rl_mr_address(mr, offset) - offset_in_page(offset);
	const void *callers;

	if (mr->odp && !own)
		return RXE_LIKE_PAGES_UNKNOWN;
	if (data && data == inspector->fresh_data && (addr & PAGE_MASK) == inspector->fresh_addr)
		return RXE_LIKE_PAGES_FRESH;
	if (get_user_pages_fast(addr & PAGE_MASK, 1, 0, page) != 1)
		return own ? RXE_LIKE_PAGES_ABSENT : RXE_LIKE_PAGES_FOREIGN;
	if (mr->odp || page_address(*page) == data) {
		inspector->fresh_addr = addr & PAGE_MASK;
		inspector->fresh_data = data;
		return RXE_LIKE_PAGES_FRESH;
	}
	if (own)
		return RXE_LIKE_PAGES_REPLACED;
	callers = page_address(*page) + offset_in_page(offset);
	return memcmp(callers, rl_mr_address(mr, offset), len) ? RXE_LIKE_PAGES_FOREIGN :
								 RXE_LIKE_PAGES_COPIED;
}

static void walk_page(struct walk *walk, struct rl_mr *mr, u64 offset, u32 len)
{
	struct page *page = NULL;
	u32 copied = min(len, walk->room);
	const u8 *data;

	if (walk->compares)
		walk->pages = max(walk->pages,
				  compare_page(walk->inspector, mr, offset, len, &page));
	data = mr->pages ? rl_mr_address(mr, offset) :
	       page ? page_address(page) + offset_in_page(offset) : NULL;
	walk->is_incomplete |= !data;
	if (data && walk->sums)
		walk->sum = rxe_like_sum(walk->sum, data, len);
	if (data && copied) {
		memcpy(walk->copy, data, copied);
		walk->copy += copied;
		walk->room -= copied;
	}
	if (page)
		put_page(page);
}

static int walk_range(struct walk *walk, const struct rl_key *key, u64 addr, u32 length)
{
	u64 offset = key->offset + (addr - key->iova);
	u32 len;

	walk->compares = key->mr->odp || (key->mr->umem && !rl_mr_is_intact(key->mr));
	if (!walk->compares && !walk->sums && !walk->room && key->mr->pages)
		return 0;
	for (; length && !walk->is_incomplete; offset += len, length -= len) {
		/* Memory that is in one piece need not start at a page, or even at a word. */
		u64 place = key->mr->pages ? (uintptr_t)rl_mr_address(key->mr, offset) : offset;

		len = min_t(u32, length, PAGE_SIZE - offset_in_page(place));
		walk_page(walk, key->mr, offset, len);
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}

/* Walks an SGE of a program's send queue. One that the device will refuse is left out. */
static int walk_sge(struct walk *walk, const struct rxe_sge *sge)
{
	u64 addr = READ_ONCE(sge->addr);
	u32 length = READ_ONCE(sge->length);
	struct rl_why why __uninitialized;
	struct rl_key *key;
	int err;

	if (!length)
		return 0;
	rcu_read_lock();
	key = rl_key_use(&walk->inspector->user, READ_ONCE(sge->lkey), addr, length, 0, &why);
	rcu_read_unlock();
	/* Revoking a window's key must not wait for a page fault. A region's waits in a verb. */
	walk->is_incomplete |= !key || key->type != RL_KEY_USER;
	if (!key)
		return 0;
	err = walk_range(walk, key, addr, length);
	rl_key_put(key);
	return err;
}

/**
 * rl_inspect_slot() - fill in the struct rxe_like_hold of a held request, as its flags ask
 * @inspector: kept for the requests of one call
 * @slot: the slot, which the program may change at any time
 * @max_sge: how many SGEs it has room for
 * @is_new: the request has just been posted, so its sum is taken
 *
 * Context: the program's task. May sleep.
 * Return: 0, or -EINTR if the program is being killed.
 */
int rl_inspect_slot(struct rl_inspector *inspector, struct rxe_send_wqe *slot, u32 max_sge,
		    bool is_new)
{
	struct rxe_like_hold *hold = RXE_LIKE_HOLD_OF(slot);
	u8 flags = READ_ONCE(hold->flags);
	struct walk walk = { .inspector = inspector, .sums = is_new && flags & RXE_LIKE_HOLD_SUM };
	u32 i, count = flags & RXE_LIKE_HOLD_PAGES ? min(READ_ONCE(slot->dma.num_sge), max_sge) : 0;
	int err = 0;

	for (i = 0; i < count && !err; i++)
		err = walk_sge(&walk, &slot->dma.sge[i]);
	WRITE_ONCE(hold->pages, walk.pages);
	if (walk.sums && walk.is_incomplete)
		WRITE_ONCE(hold->flags, flags & ~RXE_LIKE_HOLD_SUM);
	else if (walk.sums)
		WRITE_ONCE(hold->sum, rxe_like_sum_fold(walk.sum));
	return err;
}

/* A region keeps its first tallies. They take one page, which is not counted as locked. */
static int loosen(struct rl_mr *mr, const struct rxe_like_inspect *ask)
{
	struct page *page;

	if (!IS_ALIGNED(ask->tallies, TALLIES_SIZE) || ask->tallies > ULONG_MAX)
		return -EINVAL;
	if (pin_user_pages_fast(ask->tallies & PAGE_MASK, 1, FOLL_WRITE | FOLL_LONGTERM,
				&page) != 1)
		return -EFAULT;
	atomic_inc(&rl_loose_regions);
	if (cmpxchg(&mr->tallies, NULL, page_address(page) + offset_in_page(ask->tallies))) {
		atomic_dec(&rl_loose_regions);
		unpin_user_page(page);
	}
	WRITE_ONCE(mr->is_relaxed, ask->flags & RXE_LIKE_INSPECT_RELAXED);
	/* Pairs with rl_apply_atomic(). */
	smp_store_release(&mr->is_loose, !rl_limit(to_rl_dev(mr->ibmr.device), GLOBAL_ATOMICS));
	return 0;
}

/* Nothing uses the region any more. */
void rl_mr_drop_tallies(struct rl_mr *mr)
{
	struct page *page;

	if (!mr->tallies)
		return;
	page = virt_to_page(mr->tallies);
	unpin_user_pages_dirty_lock(&page, 1, true);
	atomic_dec(&rl_loose_regions);
}

/* The caller holds a use of the region's key, or of a window's that is bound to it. */
void rl_mr_count_race(const struct rl_mr *mr, enum rxe_like_race race, u64 iova)
{
	struct rxe_like_tally *tallies = READ_ONCE(mr->tallies);

	if (!tallies)
		return;
	WRITE_ONCE(tallies[race].addr, iova);
	atomic64_inc((atomic64_t *)&tallies[race].count);
}

/* Answers for a program's region, which the caller keeps alive. May sleep. */
int rl_mr_inspect(struct rl_mr *mr, const struct rxe_like_inspect *ask,
		  struct rxe_like_inspection *answer)
{
	struct rl_inspector inspector = {};
	struct walk walk = {
		.inspector = &inspector,
		.copy = (u8 *)answer->first_words,
		.room = ask->flags & RXE_LIKE_INSPECT_READ ? sizeof(answer->first_words) : 0,
	};
	int err;

	if (ask->flags & ~INSPECT_FLAGS ||
	    (ask->length && !rl_key_covers(&mr->key, ask->addr, ask->length)))
		return -EINVAL;
	*answer = (struct rxe_like_inspection){
		.is_tracked = ask->flags & RXE_LIKE_INSPECT_TRACK && rl_mr_track(mr),
	};
	err = ask->flags & RXE_LIKE_INSPECT_LOOSEN ? loosen(mr, ask) : 0;
	err = err ?: walk_range(&walk, &mr->key, ask->addr, ask->length);
	answer->pages = walk.is_incomplete ? max_t(u32, walk.pages, RXE_LIKE_PAGES_UNKNOWN) :
					     walk.pages;
	return err;
}
