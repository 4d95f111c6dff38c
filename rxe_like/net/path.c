// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns an address vector into a route and a template for the IP and UDP headers. */
#include <linux/if_vlan.h>
#include <net/inet_ecn.h>
#include <net/ip6_route.h>
#include <net/route.h>
#include <rdma/ib_cache.h>

#include "compat.h"
#include "core/port.h"
#include "net/path.h"
#include "net/veth.h"

/* A dying GID's routes are revoked this many at a time, because bottom halves are off. */
#define REVOKED_AT_ONCE 256

/*
 * The low bits of a traffic class are the ECN field. A program may use them to ask for ECN,
 * but only a congested router may set both, which would make the peer slow us down.
 */
static u8 without_congestion_mark(u8 traffic_class)
{
	return INET_ECN_is_ce(traffic_class) ? traffic_class & ~INET_ECN_ECT_1 : traffic_class;
}

/* Fills in all of @path but the source port, which the caller chooses. Any context will do. */
int rl_path_init(struct rl_path *path, const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);
	struct net_device *netdev;
	struct net *net;

	memset(path, 0, sizeof(*path));
	memcpy(&path->saddr, &grh->sgid_attr->gid, sizeof(path->saddr));
	memcpy(&path->daddr, &grh->dgid, sizeof(path->daddr));
	if (ipv6_addr_v4mapped(&path->saddr) != ipv6_addr_v4mapped(&path->daddr))
		return -EINVAL;
	path->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
	path->traffic_class = without_congestion_mark(grh->traffic_class);
	path->priority = rdma_ah_get_sl(attr) & (VLAN_PRIO_MASK >> VLAN_PRIO_SHIFT);
	path->hop_limit = grh->hop_limit ?: IPV6_DEFAULT_HOPLIMIT;

	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(grh->sgid_attr);
	net = IS_ERR(netdev) ? NULL : rl_netdev_get_net(netdev);
	if (net) {
		path->scope.net = rl_net_cookie(net);
		path->scope.ifindex = netdev->ifindex;
		put_net(net);
	}
	rcu_read_unlock();
	return net ? 0 : -ENODEV;
}

static struct flowi4 ipv4_flow(const struct rl_path *path, int oif)
{
	struct flowi4 flow = {
		.flowi4_oif = oif,
		.flowi4_proto = IPPROTO_UDP,
		.saddr = path->saddr.s6_addr32[3],
		.daddr = path->daddr.s6_addr32[3],
		.fl4_sport = htons(path->sport),
		.fl4_dport = htons(ROCE_V2_UDP_DPORT),
	};

	rl_flowi4_set_tos(&flow, path->traffic_class);
	return flow;
}

/*
 * When it is given an interface, IPv4 takes any address without a route to be on that link.
 * Asking again without the interface tells a neighbour from an address that is unreachable.
 */
static int check_reachable_ipv4(const struct rl_path *path, const struct rl_gid *gid)
{
	struct flowi4 flow = ipv4_flow(path, READ_ONCE(gid->scope.vrf));
	struct rtable *rt = __ip_route_output_key(gid->net, &flow);

	if (IS_ERR(rt))
		return PTR_ERR(rt);
	ip_rt_put(rt);
	return 0;
}

static struct dst_entry *lookup_ipv4(const struct rl_path *path, const struct rl_gid *gid)
{
	struct flowi4 flow = ipv4_flow(path, gid->scope.ifindex);
	struct rtable *rt = __ip_route_output_key(gid->net, &flow);
	int err;

	if (IS_ERR(rt))
		return ERR_CAST(rt);
	err = rt->rt_uses_gateway || rt->rt_type != RTN_UNICAST ? 0 :
								  check_reachable_ipv4(path, gid);
	if (!err)
		return xfrm_lookup(gid->net, &rt->dst, flowi4_to_flowi(&flow), NULL, 0);
	ip_rt_put(rt);
	return ERR_PTR(err);
}

static struct dst_entry *lookup_ipv6(const struct rl_path *path, const struct rl_gid *gid)
{
	struct flowi6 flow = {
		.flowi6_oif = gid->scope.ifindex,
		.flowi6_proto = IPPROTO_UDP,
		.saddr = path->saddr,
		.daddr = path->daddr,
		.flowlabel = ip6_make_flowinfo(path->traffic_class, htonl(path->flow_label)),
		.fl6_sport = htons(path->sport),
		.fl6_dport = htons(ROCE_V2_UDP_DPORT),
	};
	struct dst_entry *dst;
	int err;

	if (!IS_ENABLED(CONFIG_IPV6) || !ipv6_mod_enabled())
		return ERR_PTR(-EAFNOSUPPORT);
	/* Insist on this interface, or a peer on the same host would be reached over lo. */
	dst = ip6_route_output_flags(gid->net, NULL, &flow, RT6_LOOKUP_F_IFACE);
	err = dst->error;
	if (!err)
		return xfrm_lookup(gid->net, dst, flowi6_to_flowi(&flow), NULL, 0);
	dst_release(dst);
	return ERR_PTR(err);
}

/*
 * Returns a route out of @gid's netdev, with a reference. It obeys IPsec's policies, and a
 * change of policy makes it fail dst_check(). The caller holds RCU.
 */
struct dst_entry *rl_path_lookup(const struct rl_path *path, const struct rl_gid *gid)
{
	return ipv6_addr_v4mapped(&path->daddr) ? lookup_ipv4(path, gid) : lookup_ipv6(path, gid);
}

static void unlist_route(struct rl_route *route)
{
	list_del(&route->link);
	dst_release(rcu_replace_pointer(route->dst, NULL, true));
	/* This comes last, because an owner that sees it may free the route without the lock. */
	smp_store_release(&route->gid, NULL);
}

/* Takes away every route that leaves from @gid, and lets no new one be listed. It may sleep. */
void rl_routes_revoke(struct rl_gid *gid)
{
	unsigned int left;

	do {
		cond_resched();
		spin_lock_bh(&gid->lock);
		gid->dead = true;
		for (left = REVOKED_AT_ONCE; left && !list_empty(&gid->routes); left--)
			unlist_route(list_first_entry(&gid->routes, struct rl_route, link));
		spin_unlock_bh(&gid->lock);
	} while (!left);
}

/* Empties the cache. The caller holds RCU and the QP's lock. */
void rl_route_drop(struct rl_route *route)
{
	/* Pairs with unlist_route(). */
	struct rl_gid *gid = (__force struct rl_gid *)smp_load_acquire(&route->gid);

	if (!gid)
		return;
	spin_lock(&gid->lock);
	if (rcu_access_pointer(route->gid))
		unlist_route(route);
	spin_unlock(&gid->lock);
}

static void build_headers(struct rl_route *route)
{
	const struct rl_path *path = &route->path;
	struct udphdr udp = { .source = htons(path->sport), .dest = htons(ROCE_V2_UDP_DPORT) };
	union rl_headers *h = &route->headers;

	memset(h, 0, sizeof(*h));
	if (route->ipv6) {
		ip6_flow_hdr(&h->v6.ip, path->traffic_class, htonl(path->flow_label));
		h->v6.ip.nexthdr = IPPROTO_UDP;
		h->v6.ip.hop_limit = path->hop_limit;
		h->v6.ip.saddr = path->saddr;
		h->v6.ip.daddr = path->daddr;
		h->v6.udp = udp;
		return;
	}
	h->v4.ip.version = 4;
	h->v4.ip.ihl = sizeof(h->v4.ip) / 4;
	h->v4.ip.tos = path->traffic_class;
	h->v4.ip.frag_off = htons(IP_DF);
	h->v4.ip.ttl = path->hop_limit;
	h->v4.ip.protocol = IPPROTO_UDP;
	h->v4.ip.saddr = path->saddr.s6_addr32[3];
	h->v4.ip.daddr = path->daddr.s6_addr32[3];
	h->v4.udp = udp;
}

void rl_route_set_path(struct rl_route *route, const struct rl_path *path)
{
	rl_route_drop(route);
	route->path = *path;
	route->ipv6 = !ipv6_addr_v4mapped(&path->daddr);
	route->multicast = rl_addr_is_multicast(&path->daddr);
	route->local = false;
	build_headers(route);
}

static int list_route(struct rl_route *route, struct rl_gid *gid, struct dst_entry *dst)
{
	bool dead;

	spin_lock(&gid->lock);
	dead = gid->dead;
	if (dead) {
		dst_release(dst);
	} else {
		list_add(&route->link, &gid->routes);
		rcu_assign_pointer(route->dst, dst);
		rcu_assign_pointer(route->gid, gid);
	}
	spin_unlock(&gid->lock);
	return dead ? -EADDRNOTAVAIL : 0;
}

static int resolve_route(struct rl_route *route, struct rl_dev *dev, struct rl_gid **gid,
			 struct dst_entry **dst)
{
	const struct rl_path *path = &route->path;

	rl_route_drop(route);
	/* Pairs with gid_table_changed(). */
	route->generation = smp_load_acquire(&rl_gid_generation);
	route->wire = READ_ONCE(dev->loopback_wire);
	*gid = rl_gid_source(dev, &path->scope, &path->saddr);
	if (!*gid)
		return -EADDRNOTAVAIL;

	route->local = !route->wire && rl_gid_is_own(dev, &(*gid)->scope, &path->daddr);
	*dst = route->local ? NULL : rl_path_lookup(path, *gid);
	if (IS_ERR(*dst))
		return PTR_ERR(*dst);
	route->veth = *dst && rl_is_veth(READ_ONCE((*dst)->dev));
	route->cookie = IS_ENABLED(CONFIG_IPV6) && *dst && route->ipv6 ?
			rt6_get_cookie(container_of(*dst, struct rt6_info, dst)) : 0;
	return list_route(route, *gid, *dst);
}

/* Brings the cache up to date, under the QP's lock. @gid and @dst are valid while RCU is held. */
int rl_route_update(struct rl_route *route, struct rl_dev *dev, struct rl_gid **gid,
		    struct dst_entry **dst)
{
	*gid = rcu_dereference(route->gid);
	*dst = rcu_dereference(route->dst);
	if (likely(*gid && route->generation == READ_ONCE(rl_gid_generation) &&
		   route->wire == READ_ONCE(dev->loopback_wire) &&
		   (route->local || (*dst && dst_check(*dst, route->cookie)))))
		return 0;
	return resolve_route(route, dev, gid, dst);
}
