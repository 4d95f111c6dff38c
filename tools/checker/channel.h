/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The lives of completion channels and of rdma_cm's. These are the interceptors' hooks. */
#ifndef CHECKER_CHANNEL_H
#define CHECKER_CHANNEL_H

#include "interceptors.h"

void channel_created(struct ibv_comp_channel *channel);
bool channel_before_wait(const struct channel_call *call);
bool channel_before_destroy(const struct channel_call *call);
void channel_after_destroy(const struct channel_call *call, int err);

#endif
