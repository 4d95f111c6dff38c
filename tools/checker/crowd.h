/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* CQs in which too many completions could wait. */
#ifndef CHECKER_CROWD_H
#define CHECKER_CROWD_H

#include "request.h"

/* Under the checker's lock. The request has just been linked, or its QP connected. */
void check_cq_size(struct request *request);
/* The same, for a receive that is about to be linked. */
void check_shared_buffer(struct request *receive);
/* Under it too. Stalls until @goal entries wait, and for longer while they keep coming. */
void let_cq_fill(struct stall_budget *budget, const struct cq_state *state, uint32_t goal);
/* Under no lock. The thread polls, and if @has_released it has just been seen to wait. */
void crowd(struct cq_state *state, bool has_released);

#endif
