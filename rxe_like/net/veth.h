/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Virtual links between two devices of this kernel. The caller holds RCU. */
#ifndef RL_NET_VETH_H
#define RL_NET_VETH_H

#include "net/path.h"

bool rl_is_veth(const struct net_device *netdev);
bool rl_veth_is_bare(const struct rl_route *route, struct dst_entry *dst, struct net_device *from,
		     struct net_device *to, u32 ip_len);
void rl_veth_count(struct net_device *from, struct net_device *to, u32 packets, u32 ip_len);

#endif /* RL_NET_VETH_H */
