/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reads and writes of regions that "rxe-like check" has loosened. Under the QP's lock. */
#ifndef RL_TRANSPORT_REORDER_H
#define RL_TRANSPORT_REORDER_H

#include "mem/inspect.h"
#include "transport/qp.h"

struct rl_early_read;

void rl_reorder_read(struct rl_qp *qp, const struct rl_resource *resource);
u32 rl_reorder_write(struct rl_qp *qp, const struct rl_packet *pkt, struct rl_cursor *to,
		     struct rl_cursor *from);

/* These need qp->resp.reorder. */
void rl_reorder_settle(struct rl_qp *qp);
bool rl_reorder_pauses(struct rl_qp *qp);
struct rl_early_read *rl_reorder_find(const struct rl_qp *qp, const struct rl_resource *resource);
int rl_reorder_payload(struct rl_qp *qp, struct rl_early_read *early,
		       struct rl_cursor *payload, u32 offset, u32 len);

#endif
