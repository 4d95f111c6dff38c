/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Looking at a region on behalf of "rxe-like check". */
#ifndef RL_MEM_INSPECT_H
#define RL_MEM_INSPECT_H

#include "mem/region.h"
#include "uapi/rxe_like_check.h"

int rl_mr_inspect(struct rl_mr *mr, const struct rxe_like_inspect *ask,
		  struct rxe_like_inspection *answer);

#endif
