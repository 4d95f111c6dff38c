/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which libibverbs provider a program would get on a device, if it ran in our place. */
#ifndef PROVIDER_H
#define PROVIDER_H

#include <infiniband/verbs.h>

const char *provider_why_stock(struct ibv_device *device);
const char *provider_name(const char *device);
unsigned int provider_stock_release(void);

#endif
