/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The port's state, which follows the netdev's. */
#ifndef RL_CORE_PORT_H
#define RL_CORE_PORT_H

#include "core/device.h"

struct net *rl_netdev_get_net(const struct net_device *netdev);
bool rl_port_active(const struct rl_dev *dev);
enum ib_mtu rl_port_mtu(const struct rl_dev *dev);
void rl_port_update(struct rl_dev *dev);
void rl_port_force_down(struct rl_dev *dev, bool down);
void rl_port_event(struct rl_dev *dev, enum ib_event_type type);

#endif /* RL_CORE_PORT_H */
