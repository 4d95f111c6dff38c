// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Finds out whether a link is bare: a veth pair, or two pairs on one bridge, with nothing on the
 * way that could see, delay, change or drop a packet. Nobody can tell whether packets have crossed
 * such a link, so the transport may hand them over without it. transport/emit.c has the rest.
 */
#include <net/neighbour.h>
#include <net/rtnetlink.h>

#include "compat.h"
#include "net/batches.h"
#include "net/egress.h"
#include "net/veth.h"

bool rl_is_veth(const struct net_device *netdev)
{
	return netdev->netdev_ops->ndo_get_peer_dev && netdev->rtnl_link_ops &&
	       !strcmp(netdev->rtnl_link_ops->kind, "veth");
}

static struct net_device *other_end(struct net_device *veth)
{
	return veth->netdev_ops->ndo_get_peer_dev(veth);
}

/* A capture needs a packet socket, whichever netdev and protocol it is for. */
static bool netdev_is_bare(struct net_device *netdev, u32 ip_len)
{
	return netif_running(netdev) && netif_carrier_ok(netdev) &&
	       READ_ONCE(netdev->mtu) >= ip_len && !rl_netdev_has_qdisc(netdev) &&
	       !rl_netdev_has_tc(netdev) && !rl_netdev_has_nf_hooks(netdev) &&
	       !rcu_access_pointer(netdev->xdp_prog) && !netdev->xdp_state[XDP_MODE_DRV].prog &&
	       !netdev->xdp_state[XDP_MODE_DRV].link &&
	       hlist_empty(&dev_net(netdev)->packet.sklist);
}

static bool host_is_bare(struct net_device *netdev, bool ipv6, u32 ip_len)
{
	return netdev_is_bare(netdev, ip_len) && !rcu_access_pointer(netdev->rx_handler) &&
	       !rl_has_firewall(dev_net(netdev), ipv6 ? NFPROTO_IPV6 : NFPROTO_IPV4) &&
	       !rl_net_has_ipsec(dev_net(netdev));
}

static bool bridge_is_bare(struct net_device *in, struct net_device *out, u32 ip_len)
{
	struct net_device *bridge = netdev_master_upper_dev_get_rcu(in);

	return bridge && netif_is_bridge_master(bridge) && out &&
	       netdev_master_upper_dev_get_rcu(out) == bridge && netdev_is_bare(in, ip_len) &&
	       netdev_is_bare(out, ip_len) && netdev_is_bare(bridge, 0) &&
	       !rl_has_firewall(dev_net(bridge), NFPROTO_BRIDGE);
}

/* On a bridge, packets could also go by way of a router, which has its own firewall. */
static bool next_hop_is(const struct rl_route *route, struct dst_entry *dst,
			const struct net_device *to)
{
	const struct in6_addr *daddr = &route->path.daddr;
	struct neighbour *next;
	bool is;

	next = dst_neigh_lookup(dst, route->ipv6 ? (void *)daddr : &daddr->s6_addr32[3]);
	if (!next)
		return false;
	is = READ_ONCE(next->nud_state) & NUD_VALID && ether_addr_equal(next->ha, to->dev_addr);
	neigh_release(next);
	return is;
}

/* Would a packet of up to @ip_len bytes on this route go from @from to @to over a bare link? */
bool rl_veth_is_bare(const struct rl_route *route, struct dst_entry *dst, struct net_device *from,
		     struct net_device *to, u32 ip_len)
{
	struct net_device *far;

	if (!rl_is_veth(from) || dst_xfrm(dst) || dst->lwtstate || dst_mtu(dst) < ip_len ||
	    !host_is_bare(from, route->ipv6, ip_len) || !host_is_bare(to, route->ipv6, ip_len))
		return false;
	far = other_end(from);
	return far == to || (far && rl_is_veth(to) && bridge_is_bare(far, other_end(to), ip_len) &&
			     next_hop_is(route, dst, to));
}

/* Adds packets to the statistics of a bare link. A veth receives what its other end has sent. */
void rl_veth_count(struct net_device *from, struct net_device *to, u32 packets, u32 ip_len)
{
	struct net_device *last = other_end(to);

	rl_veth_stats_add(from, packets, ip_len + packets * ETH_HLEN);
	if (last && last != from)
		rl_veth_stats_add(last, packets, ip_len + packets * ETH_HLEN);
}
