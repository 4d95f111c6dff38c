/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A process's part in a trial of "rxe-like explore". Outside a trial these do nothing. */
#ifndef FAULTS_TRIAL_H
#define FAULTS_TRIAL_H

#include <infiniband/verbs.h>
#include <stdbool.h>

bool trial_join(void);
int trial_reach(const char *call, struct ibv_context *ibctx, uint32_t qpn);
void trial_note_created(const char *call, const void *object);
void trial_note_destroyed(const void *object);
void trial_note_timeout(uint64_t ns);

#endif /* FAULTS_TRIAL_H */
