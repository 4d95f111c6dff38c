/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From an address vector to a cached route and the headers to send on it. */
#ifndef RL_NET_PATH_H
#define RL_NET_PATH_H

#include <linux/ip.h>
#include <linux/ipv6.h>
#include <linux/udp.h>

#include "net/gid.h"

/* An address vector, as plain values. IPv4 addresses are mapped. */
struct rl_path {
	struct in6_addr saddr;
	struct in6_addr daddr;
	struct rl_scope scope;		/* the source's; its VRF is not used */
	u32 flow_label;
	u16 sport;
	u8 traffic_class;
	u8 hop_limit;
	u8 priority;			/* from the service level: see priority.c */
};

union rl_headers {
	struct {
		struct iphdr ip;
		struct udphdr udp;
	} v4;
	struct {
		struct ipv6hdr ip;
		struct udphdr udp;
	} v6;
};

/*
 * A QP's cache, guarded by its lock. A route belongs to a namespace, which the
 * QP may outlive. So it is also listed at its GID, whose death takes it away.
 */
struct rl_route {
	struct rl_path path;
	struct rl_gid __rcu *gid;
	struct dst_entry __rcu *dst;	/* NULL if it stays within the device */
	struct list_head link;
	unsigned int generation;	/* of the GID table, when the route was resolved */
	u32 cookie;			/* for dst_check() */
	bool ipv6;
	bool multicast;
	bool local;			/* the destination is this same device */
	bool veth;			/* it leaves by a veth, and so may stay in this kernel */
	bool wire;			/* the device's loopback setting, when resolved */
	union rl_headers headers;	/* all but the lengths and the checksums */
};

static inline unsigned int rl_headers_len(bool ipv6)
{
	return (ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr)) + sizeof(struct udphdr);
}

static inline void rl_headers_set_lengths(union rl_headers *h, bool ipv6, u32 payload_len)
{
	__be16 udp_len = htons(sizeof(struct udphdr) + payload_len);

	if (ipv6) {
		h->v6.ip.payload_len = udp_len;
		h->v6.udp.len = udp_len;
	} else {
		h->v4.ip.tot_len = htons(rl_headers_len(false) + payload_len);
		h->v4.udp.len = udp_len;
	}
}

int rl_path_init(struct rl_path *path, const struct rdma_ah_attr *attr);
struct dst_entry *rl_path_lookup(const struct rl_path *path, const struct rl_gid *gid);
void rl_route_set_path(struct rl_route *route, const struct rl_path *path);
int rl_route_update(struct rl_route *route, struct rl_dev *dev, struct rl_gid **gid,
		    struct dst_entry **dst);
void rl_route_drop(struct rl_route *route);
void rl_routes_revoke(struct rl_gid *gid);

#endif /* RL_NET_PATH_H */
