/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Polling a CQ to which nothing can come. */
#ifndef CHECKER_VAIN_H
#define CHECKER_VAIN_H

#include "queue.h"

/* Not under the checker's lock. */
void vain_on_poll(struct cq_state *state, int polled);
/* Under it. A send was posted for the CQ, at @unsignalled if it will give no completion. */
void vain_on_send(struct cq_state *state, struct site *unsignalled);

#endif
