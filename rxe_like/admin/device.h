/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A device's life, from allocation to the core's last call, and finding one. */
#ifndef RL_ADMIN_DEVICE_H
#define RL_ADMIN_DEVICE_H

#include "core/device.h"

struct rl_dev *rl_dev_create(struct net_device *netdev);
struct rl_dev *rl_dev_get_next(struct net *net, const char *name, u64 first_index);

#endif /* RL_ADMIN_DEVICE_H */
