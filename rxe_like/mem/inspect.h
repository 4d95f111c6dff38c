/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Looking at regions on behalf of "rxe-like check". */
#ifndef RL_MEM_INSPECT_H
#define RL_MEM_INSPECT_H

#include <rdma/rdma_user_rxe.h>

#include "mem/region.h"
#include "uapi/rxe_like_check.h"

/* Requests that are inspected together often share a page, which is then looked up once. */
struct rl_inspector {
	struct rl_key_user user;	/* their QP, without a hint */
	u64 fresh_addr;			/* the last page that was fresh, as the program has it */
	const void *fresh_data;		/* and as its region has it */
};

/* How many regions are loosened. */
extern atomic_t rl_loose_regions;

static inline bool rl_loose_regions_exist(void)
{
	return unlikely(atomic_read(&rl_loose_regions));
}

int rl_mr_inspect(struct rl_mr *mr, const struct rxe_like_inspect *ask,
		  struct rxe_like_inspection *answer);
int rl_inspect_slot(struct rl_inspector *inspector, struct rxe_send_wqe *slot, u32 max_sge,
		    bool is_new);
void rl_mr_count_race(const struct rl_mr *mr, enum rxe_like_race race, u64 iova);
void rl_mr_drop_tallies(struct rl_mr *mr);

#endif
