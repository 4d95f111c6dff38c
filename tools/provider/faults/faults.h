/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Failures that the device cannot bring about by itself: those of calls that never reach a driver,
 * and those that "rxe-like explore" chooses by call stack. Other programs are left alone.
 */
#ifndef FAULTS_FAULTS_H
#define FAULTS_FAULTS_H

#include "private.h"

void faults_meet_device(const char *sysfs_path);
int faults_refuse_open(void);
void faults_attach(struct ibv_context *ibctx, struct provider_ops *ops);

#endif /* FAULTS_FAULTS_H */
