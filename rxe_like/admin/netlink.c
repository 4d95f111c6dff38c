// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The netlink family: its policy, how a request finds its device, and who may do and see what. */
#include <linux/if_vlan.h>
#include <linux/module.h>

#include "admin/device.h"
#include "admin/netlink.h"
#include "compat.h"
#include "core/unchecked.h"
#include "core/port.h"

static const struct nla_policy policy[RXE_LIKE_A_MAX + 1] = {
	[RXE_LIKE_A_DEV]	   = { .type = NLA_NUL_STRING, .len = IB_DEVICE_NAME_MAX - 1 },
	[RXE_LIKE_A_LOOPBACK_WIRE] = NLA_POLICY_MAX(NLA_U8, 1),
	[RXE_LIKE_A_SHORTCUT]	   = NLA_POLICY_MAX(NLA_U8, 1),
	[RXE_LIKE_A_BATCH]	   = NLA_POLICY_MAX(NLA_U8, 1),
	[RXE_LIKE_A_PROFILE]	   = { .type = NLA_NUL_STRING, .len = RXE_LIKE_PROFILE_MAX - 1 },
	[RXE_LIKE_A_LIMITS]	   = { .type = NLA_NESTED },
	[RXE_LIKE_A_QPN]	   = NLA_POLICY_MIN(NLA_U32, 1),
	[RXE_LIKE_A_PID]	   = NLA_POLICY_MIN(NLA_U32, 1),
	[RXE_LIKE_A_RULE_ID]	   = NLA_POLICY_MIN(NLA_U32, 1),
	[RXE_LIKE_A_ACTION]	   = NLA_POLICY_RANGE(NLA_U8, 1, RXE_LIKE_ACTION_FAIL),
	[RXE_LIKE_A_DIRECTION]	   = NLA_POLICY_RANGE(NLA_U8, RXE_LIKE_TX, RXE_LIKE_RX),
	[RXE_LIKE_A_OP]		   = NLA_POLICY_RANGE(NLA_U8, 1, RXE_LIKE_OP_END - 1),
	[RXE_LIKE_A_BTH_OPCODE]	   = { .type = NLA_U8 },
	[RXE_LIKE_A_AFTER]	   = { .type = NLA_U64 },
	[RXE_LIKE_A_COUNT]	   = NLA_POLICY_MIN(NLA_U64, 1),
	[RXE_LIKE_A_EVERY]	   = NLA_POLICY_MIN(NLA_U32, 1),
	[RXE_LIKE_A_PROBABILITY]   = { .type = NLA_U32 },
	[RXE_LIKE_A_SEED]	   = { .type = NLA_U64 },
	[RXE_LIKE_A_DELAY_US]	   = NLA_POLICY_MIN(NLA_U32, 1),
	[RXE_LIKE_A_STATUS]	   = NLA_POLICY_RANGE(NLA_U8, 1, IB_WC_GENERAL_ERR),
	[RXE_LIKE_A_VERB]	   = NLA_POLICY_RANGE(NLA_U8, 1, RXE_LIKE_VERB_END - 1),
	/* The numbers from ERESTARTSYS on must never reach user space. */
	[RXE_LIKE_A_ERRNO]	   = NLA_POLICY_RANGE(NLA_U32, 1, ERESTARTSYS - 1),
	[RXE_LIKE_A_EVENT]	   = NLA_POLICY_RANGE(NLA_U8, 1, RXE_LIKE_EVENT_END - 1),
	[RXE_LIKE_A_CQN]	   = { .type = NLA_U32 },
	[RXE_LIKE_A_SEQ]	   = { .type = NLA_U64 },
	[RXE_LIKE_A_IFINDEX]	   = NLA_POLICY_MIN(NLA_U32, 1),
	[RXE_LIKE_A_WR_OPCODE]	   = { .type = NLA_U8 },
	[RXE_LIKE_A_WR_ID]	   = { .type = NLA_U64 },
	[RXE_LIKE_A_ADDRESS]	   = { .type = NLA_U64 },
	[RXE_LIKE_A_LENGTH]	   = NLA_POLICY_MIN(NLA_U64, 1),
	[RXE_LIKE_A_EXECUTED]	   = { .type = NLA_FLAG },
	[RXE_LIKE_A_CHANGES]	   = { .type = NLA_FLAG },
};

/*
 * Says who asks, without taking references. The rights are those of the socket's opener, because
 * anybody can make a privileged program write to a socket that they read themselves. Returns
 * false if that was another user.
 */
bool rl_nl_viewer(const struct sk_buff *request, struct rl_owner *viewer)
{
	const struct socket *socket = NETLINK_CB(request).sk->sk_socket;

	if (!socket || !socket->file)
		return false;
	*viewer = (struct rl_owner){ task_tgid(current), socket->file->f_cred };
	return uid_eq(viewer->cred->euid, current_euid());
}

/* Does the sender have CAP_NET_ADMIN over the namespace of the device's netdev? */
bool rl_nl_is_privileged(const struct sk_buff *request, struct rl_dev *dev)
{
	struct net *net = rl_netdev_get_net(dev->netdev);
	bool privileged;

	if (!net)
		return false;
	privileged = netlink_ns_capable(request, net->user_ns, CAP_NET_ADMIN);
	put_net(net);
	return privileged;
}

static struct rl_dev *get_named_device(struct net *net, struct nlattr **attrs,
				       struct netlink_ext_ack *extack)
{
	struct nlattr *name = attrs[RXE_LIKE_A_DEV];
	struct rl_dev *dev = name ? rl_dev_get_next(net, nla_data(name), 0) : NULL;

	if (dev)
		return dev;
	NL_SET_ERR_MSG(extack, "no such rxe_like device");
	return ERR_PTR(name ? -ENODEV : -EINVAL);
}

static int (*const changes[])(struct sk_buff *skb, struct genl_info *info) = {
	[RXE_LIKE_CMD_DEV_SET]		= rl_nl_set_device,
	[RXE_LIKE_CMD_FAULT_ADD]	= rl_nl_add_rule,
	[RXE_LIKE_CMD_FAULT_CLEAR]	= rl_nl_clear_rules,
	[RXE_LIKE_CMD_EVENT_RAISE]	= rl_nl_raise_event,
	[RXE_LIKE_CMD_WATCH_START]	= rl_nl_start_watch,
};

/* The family is not parallel, so changes come one at a time. Anybody may start a watch. */
static int rl_nl_change(struct sk_buff *skb, struct genl_info *info)
{
	struct rl_dev *dev = get_named_device(genl_info_net(info), info->attrs, info->extack);
	u8 cmd = info->genlhdr->cmd;
	int err;

	if (IS_ERR(dev))
		return PTR_ERR(dev);
	info->user_ptr[0] = dev;
	err = cmd == RXE_LIKE_CMD_WATCH_START || rl_nl_is_privileged(skb, dev) ?
	      changes[cmd](skb, info) :
	      rl_nl_refuse(info, -EPERM, "this needs CAP_NET_ADMIN over the device's namespace");
	ib_device_put(&dev->ibdev);
	return err;
}

static u8 command_of(const struct netlink_callback *cb)
{
	return ((const struct genlmsghdr *)nlmsg_data(cb->nlh))->cmd;
}

/* Starts one message of a dump. If this succeeds, rl_dump_end() must follow. */
int rl_dump_begin(struct rl_dump *dump)
{
	struct netlink_callback *cb = dump->cb;

	dump->header = genlmsg_put(dump->msg, NETLINK_CB(cb->skb).portid, cb->nlh->nlmsg_seq,
				   &rl_family, NLM_F_MULTI, command_of(cb));
	return dump->header ? 0 : -EMSGSIZE;
}

/* Ends the message, or takes it back if an attribute did not fit. */
int rl_dump_end(struct rl_dump *dump, bool overflowed)
{
	if (overflowed) {
		genlmsg_cancel(dump->msg, dump->header);
		return -EMSGSIZE;
	}
	genlmsg_end(dump->msg, dump->header);
	return 0;
}

/* An unprivileged user sees only what belongs to that user. */
bool rl_dump_may_show(const struct rl_dump *dump, const struct rl_owner *owner)
{
	struct rl_owner viewer;

	return dump->privileged ||
	       (rl_nl_viewer(dump->cb->skb, &viewer) && rl_owner_may_see(&viewer, owner));
}

/* Without an address, @range gets the length 0. */
int rl_nl_parse_range(struct genl_info *info, struct rl_range *range)
{
	const struct nlattr *address = info->attrs[RXE_LIKE_A_ADDRESS];
	const struct nlattr *length = info->attrs[RXE_LIKE_A_LENGTH];

	*range = (struct rl_range){};
	if (!address)
		return length ? rl_nl_refuse(info, -EINVAL, "a length needs an address") : 0;
	*range = (struct rl_range){ nla_get_u64(address), length ? nla_get_u64(length) : 1 };
	if (range->length - 1 > U64_MAX - range->address)
		return rl_nl_refuse(info, -ERANGE, "the range runs past the last address");
	return 0;
}

/* This and the next return true if the message is full, like the nla_put() family. */
bool rl_put_range(struct sk_buff *msg, const struct rl_range *range)
{
	return range->length && (rl_nla_put_u64(msg, RXE_LIKE_A_ADDRESS, range->address) ||
				 rl_nla_put_u64(msg, RXE_LIKE_A_LENGTH, range->length));
}

bool rl_put_subject(struct sk_buff *msg, const struct rl_subject *subject)
{
	const struct rl_owner *owner = &subject->owner;

	return (subject->qpn && nla_put_u32(msg, RXE_LIKE_A_QPN, subject->qpn)) ||
	       (subject->peer_qpn && nla_put_u32(msg, RXE_LIKE_A_PEER_QPN, subject->peer_qpn)) ||
	       (!ipv6_addr_any(&subject->peer) &&
		nla_put_in6_addr(msg, RXE_LIKE_A_PEER, &subject->peer)) ||
	       (subject->reported && nla_put_flag(msg, RXE_LIKE_A_REPORTED)) ||
	       (subject->inbound && nla_put_flag(msg, RXE_LIKE_A_INBOUND)) ||
	       (owner->pid && (nla_put_u32(msg, RXE_LIKE_A_PID, pid_vnr(owner->pid)) ||
			       nla_put_string(msg, RXE_LIKE_A_COMM, owner->comm)));
}

static int (*const dumpers[])(struct rl_dump *dump) = {
	[RXE_LIKE_CMD_QP_GET]		= rl_nl_dump_qps,
	[RXE_LIKE_CMD_FAULT_GET]	= rl_nl_dump_rules,
	[RXE_LIKE_CMD_WHY_GET]		= rl_nl_dump_records,
	[RXE_LIKE_CMD_WATCH_GET]	= rl_nl_dump_watch,
};

static int dump_one_device(struct rl_dump *dump, struct net *net)
{
	int err;

	dump->dev = get_named_device(net, dump->attrs, dump->cb->extack);
	if (IS_ERR(dump->dev))
		return PTR_ERR(dump->dev);
	dump->privileged = rl_nl_is_privileged(dump->cb->skb, dump->dev);
	err = dumpers[command_of(dump->cb)](dump);
	ib_device_put(&dump->dev->ibdev);
	return err;
}

/* Does @dev serve this netdev of @net? A VLAN is served by the device of its parent. */
static bool serves_ifindex(const struct rl_dev *dev, struct net *net, u32 ifindex)
{
	struct net_device *netdev;
	bool serves;

	rcu_read_lock();
	netdev = dev_get_by_index_rcu(net, ifindex);
	if (netdev && is_vlan_dev(netdev))
		netdev = vlan_dev_real_dev(netdev);
	serves = netdev == dev->netdev;
	rcu_read_unlock();
	return serves;
}

static int dump_devices(struct rl_dump *dump, struct net *net)
{
	u32 ifindex = rl_nla_u32(dump->attrs[RXE_LIKE_A_IFINDEX]);
	struct nlattr *name = dump->attrs[RXE_LIKE_A_DEV];
	int err = 0;

	while (!err &&
	       (dump->dev = rl_dev_get_next(net, name ? nla_data(name) : NULL, *dump->cursor))) {
		if (!ifindex || serves_ifindex(dump->dev, net, ifindex))
			err = rl_nl_dump_device(dump);
		if (!err)
			*dump->cursor = dump->dev->ibdev.index + 1ULL;
		ib_device_put(&dump->dev->ibdev);
	}
	return !err && name && !*dump->cursor ? -ENODEV : err;
}

static int rl_nl_dump(struct sk_buff *msg, struct netlink_callback *cb)
{
	struct nlattr *none[RXE_LIKE_A_MAX + 1] = {};
	struct rl_dump dump = {
		.msg = msg,
		.cb = cb,
		.attrs = rl_dump_attrs(cb) ?: none,
		.cursor = (u64 *)cb->ctx,
	};
	int err = (command_of(cb) == RXE_LIKE_CMD_DEV_GET ? dump_devices : dump_one_device)
		  (&dump, sock_net(msg->sk));

	return err && err != -EMSGSIZE ? err : msg->len;
}

/* It concerns no one device, and shows a process only its own descendants. */
static int rl_nl_dump_unchecked(struct sk_buff *msg, struct netlink_callback *cb)
{
	struct rl_dump dump = { .msg = msg, .cb = cb, .cursor = (u64 *)cb->ctx };
	struct rl_subject subject = {};
	int err = 0;

	while (!err && *dump.cursor < RL_UNCHECKED_KEPT) {
		if (rl_unchecked_get(*dump.cursor, &subject.owner)) {
			err = rl_dump_begin(&dump) ?:
			      rl_dump_end(&dump, rl_put_subject(msg, &subject));
			rl_owner_put(&subject.owner);
		}
		*dump.cursor += !err;
	}
	return msg->len;
}

static const struct genl_small_ops ops[] = {
	{ .cmd = RXE_LIKE_CMD_DEV_GET, .dumpit = rl_nl_dump },
	{ .cmd = RXE_LIKE_CMD_DEV_SET, .doit = rl_nl_change },
	{ .cmd = RXE_LIKE_CMD_QP_GET, .dumpit = rl_nl_dump },
	{ .cmd = RXE_LIKE_CMD_FAULT_ADD, .doit = rl_nl_change },
	{ .cmd = RXE_LIKE_CMD_FAULT_GET, .dumpit = rl_nl_dump },
	{ .cmd = RXE_LIKE_CMD_FAULT_CLEAR, .doit = rl_nl_change },
	{ .cmd = RXE_LIKE_CMD_EVENT_RAISE, .doit = rl_nl_change },
	{ .cmd = RXE_LIKE_CMD_WHY_GET, .dumpit = rl_nl_dump },
	{ .cmd = RXE_LIKE_CMD_WATCH_START, .doit = rl_nl_change },
	{ .cmd = RXE_LIKE_CMD_WATCH_GET, .dumpit = rl_nl_dump },
	{ .cmd = RXE_LIKE_CMD_UNCHECKED_GET, .dumpit = rl_nl_dump_unchecked },
};

struct genl_family rl_family __ro_after_init = {
	.name = RXE_LIKE_GENL_NAME,
	.version = RXE_LIKE_GENL_VERSION,
	.maxattr = RXE_LIKE_A_MAX,
	.policy = policy,
	.netnsok = true,
	.module = THIS_MODULE,
	.small_ops = ops,
	.n_small_ops = ARRAY_SIZE(ops),
};
