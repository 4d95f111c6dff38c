/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * What the provider knows of "rxe-like check". The checker replaces some of a
 * context's operations when the context is opened, so without it no request
 * comes near this folder. state.h has the overview.
 */
#ifndef CHECK_CHECK_H
#define CHECK_CHECK_H

#include "qp.h"

void check_attach(struct ibv_context *ibctx, struct provider_ops *ops);
void check_never_drained(struct qp *qp);
void check_raw_reader(struct ibv_context *ibctx);

#endif
