// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Looks for qdiscs and captures on a netdev and below it. The caller holds RCU throughout. */
#include <net/sch_generic.h>

#include "net/egress.h"

bool rl_netdev_has_qdisc(const struct net_device *netdev)
{
	__auto_type qdisc = rcu_dereference(netdev->qdisc);

	return qdisc->enqueue || qdisc->flags & TCQ_F_MQROOT;
}

static void note_qdisc(struct rl_egress *egress, struct net_device *netdev)
{
	__auto_type qdisc = rcu_dereference(netdev->qdisc);

	if (!rl_netdev_has_qdisc(netdev))
		return;
	/* A default qdisc has no handle. Of several, the configured one is likely the slowest. */
	if (!egress->queue || (qdisc->handle && !egress->configured))
		egress->queue = netdev;
	egress->configured |= !!qdisc->handle;
}

static int note_lower_qdisc(struct net_device *lower, struct netdev_nested_priv *priv)
{
	note_qdisc(priv->data, lower);
	return 0;
}

/* Fills in @egress for packets that are routed to @netdev. */
void rl_egress_find(struct rl_egress *egress, struct net_device *netdev)
{
	struct netdev_nested_priv priv = { .data = egress };

	*egress = (struct rl_egress){};
	note_qdisc(egress, netdev);
	/* Even an empty walk costs a twentieth of sending a packet. */
	if (!list_empty(&netdev->adj_list.lower))
		netdev_walk_all_lower_dev_rcu(netdev, note_lower_qdisc, &priv);
}

/* veth hands a batch over whole, so captures on its other end and that end's bridge count. */
bool rl_egress_is_captured(struct net_device *netdev)
{
	const struct net_device_ops *ops = netdev->netdev_ops;
	struct net_device *far = ops->ndo_get_peer_dev ? ops->ndo_get_peer_dev(netdev) : NULL;

	for (; far; far = netdev_master_upper_dev_get_rcu(far))
		if (dev_nit_active(far))
			return true;
	return dev_nit_active(netdev);
}

/* Returns whether packets wait in the qdisc, so that it will have more room later. */
bool rl_egress_is_backed_up(const struct rl_egress *egress)
{
	return egress->queue && !qdisc_all_tx_empty(egress->queue);
}
