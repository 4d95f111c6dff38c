// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Takes skbs from the UDP sockets, finds their device, and hands them to the transport. */
#include <linux/interrupt.h>
#include <net/inet_hashtables.h>
#include <net/ip.h>
#include <net/l3mdev.h>

#include "compat.h"
#include "net/drop.h"
#include "net/mangle.h"
#include "net/membership.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"

#define MAX_DEFERRED	4096
#define DEFERRED_BATCH	64

/* Packets that reach us while we hold a QP's lock wait here for a tasklet. */
struct deferred {
	struct sk_buff_head queue;
	struct tasklet_struct tasklet;
};

static DEFINE_PER_CPU(struct deferred, deferred);
static const struct rl_rx_ops *transport;

/* Drops an skb whose packets have not been read. Without a device it is not ours to count. */
static noinline void drop_unread(struct sk_buff *skb, const struct rl_why *why)
{
	struct rl_membership *group;
	struct in6_addr saddr, daddr;
	struct rl_gid *gid;
	u16 vlan_id;

	rl_skb_addresses(skb, &saddr, &daddr);
	gid = rl_gid_destination(&rl_skb_cb(skb)->scope, &daddr, 0);
	group = rl_membership_for(skb, &vlan_id);
	if (gid || group)
		rl_skb_drop(gid ? gid->dev : group->dev, skb, why);
	else
		kfree_skb(skb);
}

/* Gives the fault rules a copy of the current packet. Returns as rl_rx_next() does. */
static bool divert_to_faults(struct rl_dev *dev, struct rl_rx_reader *in)
{
	struct rl_subject subject = { .peer = in->rx.saddr, .inbound = true };
	struct sk_buff *skb = rl_rx_keep(in);

	if (!skb) {
		in->why = RL_WHY(NO_MEMORY, in->rx.ip_len);
		return transport->receive(dev, in);
	}
	transport->identify(dev, in->pkt.dest_qpn, &subject);
	rl_skb_cb(skb)->mangled = true;
	rl_mangle(dev, skb, &in->pkt, &subject);
	return rl_rx_next(in);
}

static struct rl_dev *find_destination(struct rl_rx_reader *in)
{
	struct rl_gid *gid;

	if (unlikely(in->rx.multicast)) {
		in->group = rl_membership_for(in->skb, &in->rx.vlan_id);
		return in->group ? in->group->dev : NULL;
	}
	gid = rl_gid_destination(in->rx.scope, &in->rx.daddr, in->pkt.dest_qpn);
	if (unlikely(!gid))
		return NULL;
	in->rx.vlan_id = gid->vlan_id;
	return gid->dev;
}

/**
 * rl_rx_process() - deliver the packets of an skb, and free it
 * @skb: starts at its UDP header, and has a struct rl_skb_cb
 *
 * Context: RCU, with bottom halves off, and no QP's lock.
 */
void rl_rx_process(struct sk_buff *skb)
{
	struct rl_rx_reader in __uninitialized;
	struct rl_dev *dev;
	bool more;

	if (unlikely(!rl_rx_open(&in, skb))) {
		drop_unread(skb, &in.why);
		return;
	}
	dev = find_destination(&in);
	if (unlikely(!dev)) {
		kfree_skb(skb);
		return;
	}

	do {
		if (rl_packet_faults_set(dev) && !rl_skb_cb(skb)->mangled && !in.why.reason)
			more = divert_to_faults(dev, &in);
		else
			more = transport->receive(dev, &in);
	} while (more);
	napi_consume_skb(skb, 1);
}

static void run_deferred(struct tasklet_struct *tasklet)
{
	struct deferred *d = from_tasklet(d, tasklet, tasklet);
	struct sk_buff *skb;
	int budget;

	rcu_read_lock();
	for (budget = DEFERRED_BATCH; budget && (skb = skb_dequeue(&d->queue)); budget--)
		rl_rx_process(skb);
	rcu_read_unlock();
	if (!budget)
		tasklet_schedule(tasklet);
}

static void defer_skb(struct sk_buff *skb)
{
	struct deferred *d = this_cpu_ptr(&deferred);

	if (skb_queue_len_lockless(&d->queue) >= MAX_DEFERRED) {
		drop_unread(skb, &RL_WHY(BACKLOG_FULL, RXE_LIKE_BACKLOG_CPU, MAX_DEFERRED));
		return;
	}
	rl_skb_detach(skb);
	skb_queue_tail(&d->queue, skb);
	tasklet_schedule(&d->tasklet);
}

/* Takes a packet that a device sends to itself, as the network would have. */
void rl_rx_loop(struct sk_buff *skb)
{
	__skb_pull(skb, skb_transport_offset(skb));
	rl_skb_cb(skb)->next = RL_SKB_TO_QP;
	rl_skb_cb(skb)->looped = true;
	defer_skb(skb);
}

/* The sockets' receive handler. UDP has already applied IPsec's policies for arriving packets. */
int rl_rx_udp(struct sock *sk, struct sk_buff *skb)
{
	struct rl_skb_cb cb = {
		.scope.net = rl_net_cookie(sock_net(sk)),
		.scope.vrf = l3mdev_master_ifindex_rcu(skb->dev),
		.next = RL_SKB_TO_QP,
		.echoed = skb->pkt_type == PACKET_LOOPBACK,
	};

	if (IS_ENABLED(CONFIG_IPV6) && rl_skb_is_ipv6(skb)) {
		cb.scope.ifindex = IP6CB(skb)->iif;
		cb.reassembled = IP6CB(skb)->flags & IP6SKB_FRAGMENTED;
	} else {
		cb.scope.ifindex = inet_sdif(skb) ?: inet_iif(skb);
		cb.reassembled = IPCB(skb)->frag_max_size;
	}
	*rl_skb_cb(skb) = cb;

	if (unlikely(rl_tx_in_progress()))
		defer_skb(skb);
	else
		rl_rx_process(skb);
	return 0;
}

void rl_rx_init(const struct rl_rx_ops *ops)
{
	int cpu;

	transport = ops;
	for_each_possible_cpu(cpu) {
		skb_queue_head_init(&per_cpu(deferred, cpu).queue);
		tasklet_setup(&per_cpu(deferred, cpu).tasklet, run_deferred);
	}
}

/* The sockets are closed, and a grace period has passed. */
void rl_rx_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		skb_queue_purge(&per_cpu(deferred, cpu).queue);
		tasklet_kill(&per_cpu(deferred, cpu).tasklet);
	}
}
