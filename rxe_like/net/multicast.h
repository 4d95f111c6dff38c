/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Which QPs are attached to which multicast groups. */
#ifndef RL_NET_MULTICAST_H
#define RL_NET_MULTICAST_H

#include <net/ipv6.h>

#include "core/device.h"

#define RL_MAX_ATTACHMENTS 4096

struct rl_member {
	struct list_head link;
	struct in6_addr group;
	union {				/* where it has joined, with a reference */
		struct in_device *ipv4;
		struct inet6_dev *ipv6;
	};
	u32 qpn;
	unsigned int attaches;
	struct rcu_head rcu;
};

static inline bool rl_addr_is_multicast(const struct in6_addr *addr)
{
	return ipv6_addr_v4mapped(addr) ? ipv4_is_multicast(addr->s6_addr32[3]) :
					  ipv6_addr_is_multicast(addr);
}

int rl_group_attach(struct rl_dev *dev, const struct in6_addr *group, u32 qpn);
int rl_group_detach(struct rl_dev *dev, const struct in6_addr *group, u32 qpn);
struct rl_member *rl_group_next(struct rl_dev *dev, const struct in6_addr *group,
				struct rl_member *after);

#endif /* RL_NET_MULTICAST_H */
