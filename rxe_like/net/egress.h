/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What lies between a route and the wire. */
#ifndef RL_NET_EGRESS_H
#define RL_NET_EGRESS_H

#include <linux/netdevice.h>

struct rl_egress {
	struct net_device *queue;	/* the first netdev on the way that has a qdisc, or NULL */
	bool configured;		/* somebody has set up a qdisc on one of them */
};

bool rl_netdev_has_qdisc(const struct net_device *netdev);
void rl_egress_find(struct rl_egress *egress, struct net_device *netdev);
bool rl_egress_is_captured(struct net_device *netdev);
bool rl_egress_is_backed_up(const struct rl_egress *egress);

#endif /* RL_NET_EGRESS_H */
