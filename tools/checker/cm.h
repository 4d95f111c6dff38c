/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The program's use of librdmacm, as the interceptors tell of it. */
#ifndef CHECKER_CM_H
#define CHECKER_CM_H

#include "interceptors.h"
#include "site.h"

struct rdma_cm_event *cm_on_event(struct rdma_cm_event *event);
struct rdma_cm_event *cm_on_ack(struct rdma_cm_event *event);
void *cm_before_drain(struct rdma_cm_id *id, bool destroys);
void cm_after_drain(void *suspicion);
void cm_on_message(const struct cm_call *call, int err);

/* Under the checker's lock. */
void cm_note_leaks(void);
/* A thread has faulted at @address. Returns whether that is explained, and the thread may go on. */
bool cm_blame_fault(const void *address, const struct site *site);

#endif
