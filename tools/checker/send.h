/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Send requests, as the provider has built them, however they were posted. */
#ifndef CHECKER_SEND_H
#define CHECKER_SEND_H

#include "request.h"

/* Takes the place of sq_submit(). */
int checked_submit(struct qp *qp);
void sends_wrap(struct provider_ops *ops);
void builders_wrap(struct ibv_qp_ex *ex);

#endif
