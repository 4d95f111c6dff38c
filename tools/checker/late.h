/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Makes a thread that handles events late, as a connection begins or ends. */
#ifndef CHECKER_LATE_H
#define CHECKER_LATE_H

#include <rdma/rdma_cma.h>

#include "queue.h"

/* Under the checker's lock. The thread is about to flush a queue of this CQ, which may be NULL. */
void late_on_flush(struct cq_state *state);
/* These two are under it too, but may drop it for a while. */
void late_on_cm_event(const struct rdma_cm_event *event, const struct site *site);
void late_before_destroy(struct cq_state *state);

/* Not under it. The first is needed only if the CQ has a flusher. */
void late_before_poll(struct cq_state *state);
void late_before_wait(const struct ibv_comp_channel *channel);

#endif
