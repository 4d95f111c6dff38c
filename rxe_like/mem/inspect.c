// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Tells "rxe-like check" what a region holds, and whether its pages are still the program's. */
#include <linux/jhash.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>

#include "compat.h"
#include "mem/atomic.h"
#include "mem/inspect.h"
#include "mem/odp.h"

/* Finds the @page that the caller has @offset into the region's pages. Returns the state. */
static enum rxe_like_pages find_page(struct rl_mr *mr, u64 offset, struct page **page)
{
	bool own = rl_mr_is_callers(mr);
	u64 addr = mr->odp ? offset : (mr->umem->address & PAGE_MASK) + offset;

	if (mr->odp && !own)
		return RXE_LIKE_PAGES_UNKNOWN;
	if (get_user_pages_fast(addr & PAGE_MASK, 1, 0, page) != 1)
		return own ? RXE_LIKE_PAGES_ABSENT : RXE_LIKE_PAGES_FOREIGN;
	if (mr->odp || page_address(*page) == mr->pages[offset >> PAGE_SHIFT])
		return RXE_LIKE_PAGES_FRESH;
	return own ? RXE_LIKE_PAGES_REPLACED : RXE_LIKE_PAGES_FOREIGN;
}

static bool is_readable(enum rxe_like_pages state)
{
	return state == RXE_LIKE_PAGES_FRESH || state == RXE_LIKE_PAGES_FOREIGN;
}

/* Inspects @len bytes within one page, which lie @done bytes into the range. */
static void inspect_part(struct rl_mr *mr, u64 offset, u32 len, u32 done, bool sum,
			 struct rxe_like_inspection *answer)
{
	enum rxe_like_pages state = mr->pages ? RXE_LIKE_PAGES_FRESH : RXE_LIKE_PAGES_UNKNOWN;
	struct page *page = NULL;
	const u8 *data;

	if (mr->odp || mr->umem)
		state = find_page(mr, offset, &page);
	if (state != RXE_LIKE_PAGES_FRESH)
		answer->state = state;
	if (sum && is_readable(state)) {
		data = mr->odp ? page_address(page) + offset_in_page(offset) :
				 rl_mr_address(mr, offset);
		answer->sum = jhash(data, len, answer->sum);
		if (done < sizeof(u64))
			memcpy((u8 *)&answer->first_word + done, data,
			       min_t(u32, len, sizeof(u64) - done));
	}
	if (page)
		put_page(page);
}

/* Answers for a program's region, which the caller keeps alive. May sleep. */
int rl_mr_inspect(struct rl_mr *mr, const struct rxe_like_inspect *ask,
		  struct rxe_like_inspection *answer)
{
	u64 offset = mr->key.offset + (ask->addr - mr->key.iova);
	bool sum = ask->flags & RXE_LIKE_INSPECT_SUM;
	u32 done, len;

	if (ask->flags & ~(RXE_LIKE_INSPECT_SUM | RXE_LIKE_INSPECT_LOOSEN) ||
	    (ask->length && !rl_key_covers(&mr->key, ask->addr, ask->length)))
		return -EINVAL;
	if (ask->flags & RXE_LIKE_INSPECT_LOOSEN)
		WRITE_ONCE(mr->is_loose, !rl_limit(to_rl_dev(mr->ibmr.device), GLOBAL_ATOMICS));
	*answer = (struct rxe_like_inspection){
		.state = RXE_LIKE_PAGES_FRESH,
		.is_loose = READ_ONCE(mr->is_loose),
	};
	if (answer->is_loose)
		answer->races = rl_atomic_races(mr, &answer->race_addr);

	for (done = 0; done < ask->length; done += len) {
		len = min_t(u32, ask->length - done, PAGE_SIZE - offset_in_page(offset + done));
		inspect_part(mr, offset + done, len, done, sum, answer);
		if (!is_readable(answer->state))
			break;
		if (fatal_signal_pending(current))
			return -EINTR;
		cond_resched();
	}
	return 0;
}
