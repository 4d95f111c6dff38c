/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* rdma_cm's events, as the interceptors tell of them. */
#ifndef CHECKER_CM_H
#define CHECKER_CM_H

#include "finding.h"
#include "interceptors.h"

struct rdma_cm_event *cm_on_event(struct rdma_cm_event *event, int fd);
struct rdma_cm_event *cm_on_ack(struct rdma_cm_event *event);

/* Under the checker's lock. */
void cm_note_leaks(void);
/* Returns a suspicion of a hang, to withdraw after the call, or NULL. */
struct place *cm_before_drain(const struct rdma_cm_id *id, const struct site *site);
/* A thread has faulted at @address. Returns whether that is explained, and the thread may go on. */
bool cm_blame_fault(const void *address, const struct site *site);

#endif
