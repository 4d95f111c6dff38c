/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The lives of completion channels. These are the interceptors' hooks. */
#ifndef CHECKER_CHANNEL_H
#define CHECKER_CHANNEL_H

#include <infiniband/verbs.h>

void channel_created(struct ibv_comp_channel *channel);
/* ibv_destroy_comp_channel() has returned @err. */
void channel_destroyed(void *channel, int err);

#endif
