// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Netlink changes to a device's settings and limits. */
#include "admin/netlink.h"
#include "compat.h"
#include "verbs/verbs.h"

static int parse_limits(struct genl_info *info, u32 *max)
{
	struct nlattr *attr;
	int left;

	nla_for_each_nested(attr, info->attrs[RXE_LIKE_A_LIMITS], left) {
		int id = nla_type(attr);

		if (!id || id >= RXE_LIKE_LIMIT_END || nla_len(attr) != sizeof(u32))
			return rl_nl_refuse(info, -EINVAL, "unknown or malformed limit");
		if (nla_get_u32(attr) > rl_native_limits[id])
			return rl_nl_refuse(info, -ERANGE, "a limit can only be lowered");
		/* Kernel consumers divide by it. */
		if (id == RXE_LIKE_LIMIT_SEND_SGE && !nla_get_u32(attr))
			return rl_nl_refuse(info, -ERANGE, "max_send_sge cannot be 0");
		max[id] = nla_get_u32(attr);
	}
	return left ? rl_nl_refuse(info, -EINVAL, "stray bytes after the limits") : 0;
}

int rl_nl_set_device(struct sk_buff *skb, struct genl_info *info)
{
	struct nlattr **attrs = info->attrs, *profile = attrs[RXE_LIKE_A_PROFILE];
	struct rl_dev *dev = rl_nl_dev(info);
	u32 max[RXE_LIKE_LIMIT_END];
	int id, err;

	memcpy(max, profile ? rl_native_limits : dev->limits.max, sizeof(max));
	err = attrs[RXE_LIKE_A_LIMITS] ? parse_limits(info, max) : 0;
	if (err)
		return err;

	for (id = 1; id < RXE_LIKE_LIMIT_END; id++)
		WRITE_ONCE(dev->limits.max[id], max[id]);
	if (profile)
		nla_strscpy(dev->limits.profile, profile, sizeof(dev->limits.profile));
	/* The core answers kernel consumers, and some commands, from its own copy. */
	rl_describe_device(dev, &dev->ibdev.attrs);

	if (attrs[RXE_LIKE_A_LOOPBACK_WIRE])
		WRITE_ONCE(dev->loopback_wire, nla_get_u8(attrs[RXE_LIKE_A_LOOPBACK_WIRE]));
	if (attrs[RXE_LIKE_A_BATCH])
		WRITE_ONCE(dev->batch, nla_get_u8(attrs[RXE_LIKE_A_BATCH]));
	if (attrs[RXE_LIKE_A_SHORTCUT])
		WRITE_ONCE(dev->shortcut, nla_get_u8(attrs[RXE_LIKE_A_SHORTCUT]));
	return 0;
}
