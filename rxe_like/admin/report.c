// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Netlink dumps of a device, its QPs and its record of failures. */
#include <linux/if_arp.h>
#include <linux/rcupdate_wait.h>

#include "admin/device.h"
#include "admin/hardware.h"
#include "admin/netlink.h"
#include "core/port.h"
#include "transport/qp.h"

static bool put_traffic(struct sk_buff *msg, u64 tx_packets, u64 tx_bytes, u64 rx_packets,
			u64 rx_bytes)
{
	return rl_nla_put_u64(msg, RXE_LIKE_A_TX_PACKETS, tx_packets) ||
	       rl_nla_put_u64(msg, RXE_LIKE_A_TX_BYTES, tx_bytes) ||
	       rl_nla_put_u64(msg, RXE_LIKE_A_RX_PACKETS, rx_packets) ||
	       rl_nla_put_u64(msg, RXE_LIKE_A_RX_BYTES, rx_bytes);
}

static bool put_port_traffic(struct sk_buff *msg, struct rl_dev *dev)
{
	struct rl_events events;

	rl_port_events(dev, &events);
	return put_traffic(msg, RL_BOTH_IP(&events, OUT_PKTS), RL_BOTH_IP(&events, OUT_OCTETS),
			   RL_BOTH_IP(&events, IN_PKTS), RL_BOTH_IP(&events, IN_OCTETS));
}

static bool put_limits(struct sk_buff *msg, const struct rl_limits *limits)
{
	struct nlattr *nest = nla_nest_start(msg, RXE_LIKE_A_LIMITS);
	int id;

	if (!nest)
		return true;
	for (id = 1; id < RXE_LIKE_LIMIT_END; id++)
		if (nla_put_u32(msg, id, limits->max[id]))
			return true;
	nla_nest_end(msg, nest);
	return nla_put_string(msg, RXE_LIKE_A_PROFILE, limits->profile);
}

static bool put_settings(struct sk_buff *msg, const struct rl_dev *dev)
{
	return nla_put_u8(msg, RXE_LIKE_A_LOOPBACK_WIRE, READ_ONCE(dev->loopback_wire)) ||
	       nla_put_u8(msg, RXE_LIKE_A_BATCH, READ_ONCE(dev->batch)) ||
	       nla_put_u8(msg, RXE_LIKE_A_SHORTCUT, READ_ONCE(dev->shortcut));
}

/* Names repeat between namespaces, so a netdev is identified by its namespace and index. */
static bool put_netdev(struct sk_buff *msg, struct net_device *netdev)
{
	char hardware[IB_DEVICE_NAME_MAX];
	const struct net *net;
	bool elsewhere;
	u32 inode;

	rcu_read_lock();
	net = dev_net(netdev);
	elsewhere = !net_eq(net, sock_net(msg->sk));
	inode = net->ns.inum;
	rcu_read_unlock();

	return nla_put_string(msg, RXE_LIKE_A_NETDEV, netdev->name) ||
	       nla_put_u32(msg, RXE_LIKE_A_IFINDEX, READ_ONCE(netdev->ifindex)) ||
	       (elsewhere && nla_put_u32(msg, RXE_LIKE_A_NETNS, inode)) ||
	       (netdev->type != ARPHRD_ETHER && nla_put_flag(msg, RXE_LIKE_A_NOT_ETHERNET)) ||
	       (rl_hardware_find(netdev, hardware) &&
		nla_put_string(msg, RXE_LIKE_A_HARDWARE_DEV, hardware));
}

int rl_nl_dump_device(struct rl_dump *dump)
{
	struct sk_buff *msg = dump->msg;
	struct rl_dev *dev = dump->dev;

	return rl_dump_begin(dump) ?:
	       rl_dump_end(dump, nla_put_string(msg, RXE_LIKE_A_DEV, dev->ibdev.name) ||
			   rl_nla_put_u64(msg, RXE_LIKE_A_INSTANCE, dev->instance) ||
			   put_netdev(msg, dev->netdev) ||
			   nla_put_u8(msg, RXE_LIKE_A_PORT_ACTIVE, rl_port_active(dev)) ||
			   put_settings(msg, dev) ||
			   rl_nla_put_u64(msg, RXE_LIKE_A_FAILURES, READ_ONCE(dev->log.seq)) ||
			   put_limits(msg, &dev->limits) || put_port_traffic(msg, dev));
}

static int dump_qp(struct rl_dump *dump, struct rl_qp *qp)
{
	struct sk_buff *msg = dump->msg;

	lockdep_assert_held(&qp->lock);

	if (qp->dead || !rl_dump_may_show(dump, &qp->subject.owner))
		return 0;
	return rl_dump_begin(dump) ?:
	       rl_dump_end(dump, rl_put_subject(msg, &qp->subject) ||
			   nla_put_u8(msg, RXE_LIKE_A_QP_TYPE, qp->type) ||
			   nla_put_u8(msg, RXE_LIKE_A_QP_STATE, qp->state) ||
			   put_traffic(msg, qp->tx_packets, qp->tx_bytes, qp->rx_packets,
				       qp->rx_bytes));
}

int rl_nl_dump_qps(struct rl_dump *dump)
{
	unsigned long qpn;
	struct rl_qp *qp;
	int err = 0;

	rcu_read_lock();
	xa_for_each_start(&dump->dev->qps, qpn, qp, *dump->cursor) {
		spin_lock_bh(&qp->lock);
		err = dump_qp(dump, qp);
		spin_unlock_bh(&qp->lock);
		if (err)
			break;
		*dump->cursor = qpn + 1;
		cond_resched_rcu();
	}
	rcu_read_unlock();
	return err;
}

/* If another device issued an unknown key, names it to the key's creator and to its admins. */
static bool put_key_issuer(struct rl_dump *dump, const struct rl_why *why)
{
	bool found = false, full = false;
	struct rl_owner viewer;
	struct rl_dev *other;
	u64 index = 0;
	kuid_t uid;

	if (why->reason != RXE_LIKE_REASON_KEY_UNKNOWN)
		return false;
	while (!found && (other = rl_dev_get_next(sock_net(dump->msg->sk), NULL, index))) {
		found = other != dump->dev && rl_key_was_issued(other, why->value[0], &uid) &&
			((rl_nl_viewer(dump->cb->skb, &viewer) && uid_eq(viewer.cred->euid, uid)) ||
			 rl_nl_is_privileged(dump->cb->skb, other));
		full = found && nla_put_string(dump->msg, RXE_LIKE_A_KEY_DEV, other->ibdev.name);
		index = other->ibdev.index + 1ULL;
		ib_device_put(&other->ibdev);
	}
	return full;
}

static bool put_hit(struct sk_buff *msg, const struct rl_candidate *hit)
{
	return (hit->op && nla_put_u8(msg, RXE_LIKE_A_OP, hit->op)) ||
	       (hit->has_wr_opcode && nla_put_u8(msg, RXE_LIKE_A_WR_OPCODE, hit->wr_opcode)) ||
	       (hit->has_bth_opcode && nla_put_u8(msg, RXE_LIKE_A_BTH_OPCODE, hit->bth_opcode)) ||
	       (hit->has_wr_id && rl_nla_put_u64(msg, RXE_LIKE_A_WR_ID, hit->wr_id)) ||
	       (hit->has_psn && nla_put_u32(msg, RXE_LIKE_A_PSN, hit->psn)) ||
	       rl_put_range(msg, &hit->range);
}

static int dump_record(struct rl_dump *dump, const struct rl_record *record)
{
	struct sk_buff *msg = dump->msg;

	if (!rl_dump_may_show(dump, &record->subject.owner))
		return 0;
	return rl_dump_begin(dump) ?:
	       rl_dump_end(dump, rl_put_subject(msg, &record->subject) ||
			   rl_nla_put_u64(msg, RXE_LIKE_A_SEQ, record->seq) ||
			   rl_nla_put_u64(msg, RXE_LIKE_A_TIME_NS, record->time_ns) ||
			   rl_nla_put_u64(msg, RXE_LIKE_A_TIMES, record->times) ||
			   nla_put_u8(msg, RXE_LIKE_A_REASON, record->why.reason) ||
			   nla_put(msg, RXE_LIKE_A_VALUES, sizeof(record->why.value),
				   record->why.value) ||
			   put_hit(msg, &record->hit) || put_key_issuer(dump, &record->why));
}

int rl_nl_dump_records(struct rl_dump *dump)
{
	struct nlattr *after = dump->attrs[RXE_LIKE_A_SEQ];
	struct rl_log *log = &dump->dev->log;
	u64 *seq = &dump->cursor[0], *last = &dump->cursor[1];
	struct rl_record record;
	int err = 0;

	/* Stop at the newest record of the first call, or a repeating failure would never end. */
	if (!*last) {
		*seq = after ? nla_get_u64(after) : 0;
		*last = READ_ONCE(log->seq);
	}
	while (!err && *seq < *last && rl_log_next(log, *seq, &record)) {
		err = dump_record(dump, &record);
		if (!err)
			*seq = record.seq;
		rl_owner_put(&record.subject.owner);
	}
	return err;
}
