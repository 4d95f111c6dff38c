/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory regions, and the kinds of memory behind them. */
#ifndef RL_MEM_REGION_H
#define RL_MEM_REGION_H

#include "mem/key.h"

#define RL_MAX_FAST_PAGES 8192

struct rl_dmabuf;
struct rl_odp;
struct rl_tracker;

enum rl_backing {
	RL_MR_PINNED,
	RL_MR_ON_DEMAND,
	RL_MR_DMABUF,
	RL_MR_DEVICE_MEMORY,
	RL_MR_NULL,		/* it reads as zeros, and discards what is written */
	RL_MR_KERNEL,		/* all of the kernel's memory; these two are for kernel consumers */
	RL_MR_FAST,
};

struct rl_mr {
	struct ib_mr ibmr;
	struct rl_key key;
	struct rcu_head rcu;

	enum rl_backing backing;
	u64 start;			/* the address of a program's own memory */
	void **pages;			/* kernel addresses, each of 1 << page_shift bytes */
	unsigned int page_shift;
	struct ib_umem *umem;		/* if pinned */
	struct rl_odp *odp;		/* if on demand; there are no pages then */
	struct rl_dmabuf *dmabuf;
	bool memory_passed_on;		/* another region frees all of the above */

	/* For fast registration: what map_mr_sg has prepared for the next request. */
	void **staged;
	u32 max_pages;
	u32 staged_pages;
	u32 staged_offset;
	u32 staged_page_size;

	/* These belong to inspect.c. */
	struct rxe_like_tally *tallies;	/* if it is loosened */
	bool is_loose;			/* its atomics exclude only each other */
	bool is_relaxed;

	struct rl_tracker *tracker;	/* if "rxe-like check" has asked for one */
};

/* What a key is to grant: the arguments of a registration or a bind. */
struct rl_binding {
	u64 addr;
	u64 length;
	u32 key;			/* the consumer chooses only its low byte */
	u32 access;
};

static inline struct rl_mr *to_rl_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct rl_mr, ibmr);
}

/* Returns the address of the byte that lies @offset into the region's pages. */
static inline void *rl_mr_address(const struct rl_mr *mr, u64 offset)
{
	return mr->pages[offset >> mr->page_shift] + (offset & (BIT_ULL(mr->page_shift) - 1));
}

bool rl_mr_is_callers(const struct rl_mr *mr);
rl_err_t rl_mr_create_user(struct ib_pd *pd, u64 start, struct rl_binding *binding,
			   struct rl_mr **result);
rl_err_t rl_mr_create_dmabuf(struct ib_pd *pd, int fd, u64 offset, struct rl_binding *binding,
			     struct rl_mr **result);
rl_err_t rl_mr_create_on_device(struct ib_pd *pd, void *data, struct rl_binding *binding,
				struct rl_mr **result);
rl_err_t rl_mr_create_null(struct ib_pd *pd, struct rl_mr **result);
rl_err_t rl_mr_replace(struct rl_mr *old, struct ib_pd *pd, const u64 *start,
		       struct rl_binding *binding, struct rl_mr **result);
rl_err_t rl_mr_create_dma(struct ib_pd *pd, u32 access, struct rl_mr **result);
rl_err_t rl_mr_create_fast(struct ib_pd *pd, u32 max_pages, struct rl_mr **result);
rl_err_t rl_mr_destroy(struct rl_mr *mr);
void rl_key_grant(struct rl_key *key, const struct rl_binding *binding, struct rl_mr *mr,
		  u64 offset);

#endif /* RL_MEM_REGION_H */
