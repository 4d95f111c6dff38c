// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "net/multicast.h"

/*
 * IP counts the joins, programs the Ethernet address and tells the switches. It
 * forgets them when it sets the netdev up anew, as after a move or with an MTU
 * too small for it. So a member leaves only the IP device that it has joined.
 */
static int join_ipv4(struct rl_member *member, struct net_device *netdev)
{
	member->ipv4 = in_dev_get(netdev);
	if (!member->ipv4)
		return -ENODEV;
	ip_mc_inc_group(member->ipv4, member->group.s6_addr32[3]);
	return 0;
}

static void leave_ipv4(struct rl_member *member)
{
	if (!member->ipv4->dead)
		ip_mc_dec_group(member->ipv4, member->group.s6_addr32[3]);
	in_dev_put(member->ipv4);
}

static int join_ipv6(struct rl_member *member, struct net_device *netdev)
{
	int err;

	member->ipv6 = in6_dev_get(netdev);
	if (!member->ipv6)
		return -ENODEV;
	err = ipv6_dev_mc_inc(netdev, &member->group);
	if (err)
		in6_dev_put(member->ipv6);
	return err;
}

static void leave_ipv6(struct rl_member *member)
{
	if (!member->ipv6->dead)
		ipv6_dev_mc_dec(member->ipv6->dev, &member->group);
	in6_dev_put(member->ipv6);
}

static int join(struct rl_member *member, struct net_device *netdev)
{
	int err = -EAFNOSUPPORT;

	rtnl_lock();
	if (ipv6_addr_v4mapped(&member->group))
		err = join_ipv4(member, netdev);
	else if (IS_ENABLED(CONFIG_IPV6))
		err = join_ipv6(member, netdev);
	rtnl_unlock();
	return err;
}

static void leave(struct rl_member *member)
{
	rtnl_lock();
	if (ipv6_addr_v4mapped(&member->group))
		leave_ipv4(member);
	else if (IS_ENABLED(CONFIG_IPV6))
		leave_ipv6(member);
	rtnl_unlock();
}

/* The member of @group that follows @after, or the first if that is NULL. Under RCU. */
struct rl_member *rl_group_next(struct rl_dev *dev, const struct in6_addr *group,
				struct rl_member *after)
{
	struct rl_member *member = list_prepare_entry(after, &dev->groups, link);

	list_for_each_entry_continue_rcu(member, &dev->groups, link)
		if (ipv6_addr_equal(&member->group, group))
			return member;
	return NULL;
}

static struct rl_member *find_member(struct rl_dev *dev, const struct in6_addr *group, u32 qpn)
{
	struct rl_member *member;

	lockdep_assert_held(&dev->groups_lock);

	list_for_each_entry(member, &dev->groups, link)
		if (member->qpn == qpn && ipv6_addr_equal(&member->group, group))
			return member;
	return NULL;
}

static int add_member(struct rl_dev *dev, const struct in6_addr *group, u32 qpn)
{
	struct rl_member *member;
	int err;

	if (dev->num_groups == RL_MAX_ATTACHMENTS)
		return -ENOMEM;
	member = kmalloc(sizeof(*member), GFP_KERNEL_ACCOUNT);
	if (!member)
		return -ENOMEM;
	*member = (struct rl_member){ .group = *group, .qpn = qpn, .attaches = 1 };
	err = join(member, dev->netdev);
	if (err) {
		kfree(member);
		return err;
	}
	list_add_tail_rcu(&member->link, &dev->groups);
	dev->num_groups++;
	return 0;
}

int rl_group_attach(struct rl_dev *dev, const struct in6_addr *group, u32 qpn)
{
	struct rl_member *member;
	int err = 0;

	mutex_lock(&dev->groups_lock);
	member = find_member(dev, group, qpn);
	if (member)
		member->attaches++;
	else
		err = add_member(dev, group, qpn);
	mutex_unlock(&dev->groups_lock);
	return err;
}

int rl_group_detach(struct rl_dev *dev, const struct in6_addr *group, u32 qpn)
{
	struct rl_member *member;

	mutex_lock(&dev->groups_lock);
	member = find_member(dev, group, qpn);
	if (member && !--member->attaches) {
		list_del_rcu(&member->link);
		dev->num_groups--;
		leave(member);
		kfree_rcu(member, rcu);
	}
	mutex_unlock(&dev->groups_lock);
	return member ? 0 : -EINVAL;
}
