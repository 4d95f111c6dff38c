/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The program's calls on rdma_cm ids. These are the interceptors' hooks. */
#ifndef CHECKER_CM_CALL_H
#define CHECKER_CM_CALL_H

#include "interceptors.h"

bool cm_call_begin(struct cm_call *call);
void cm_call_end(struct cm_call *call, int err);

#endif
