// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/igmp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>

#include "net/multicast.h"

/* IP counts the joins, programs the Ethernet address and tells the switches. */
static int set_ip_membership(struct net_device *netdev, const struct in6_addr *group, bool join)
{
	struct in_device *in_dev;
	int err = 0;

	rtnl_lock();
	in_dev = __in_dev_get_rtnl(netdev);
	if (netdev->reg_state != NETREG_REGISTERED || !in_dev)
		err = -ENODEV;
	else if (ipv6_addr_v4mapped(group))
		(join ? ip_mc_inc_group : ip_mc_dec_group)(in_dev, group->s6_addr32[3]);
	else if (IS_ENABLED(CONFIG_IPV6))
		err = join ? ipv6_dev_mc_inc(netdev, group) : ipv6_dev_mc_dec(netdev, group);
	else
		err = -EAFNOSUPPORT;
	rtnl_unlock();
	return err;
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
	err = set_ip_membership(dev->netdev, group, true);
	if (err) {
		kfree(member);
		return err;
	}
	*member = (struct rl_member){ .group = *group, .qpn = qpn, .attaches = 1 };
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
		set_ip_membership(dev->netdev, group, false);
		kfree_rcu(member, rcu);
	}
	mutex_unlock(&dev->groups_lock);
	return member ? 0 : -EINVAL;
}
