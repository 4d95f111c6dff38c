// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/interrupt.h>
#include <net/inet_hashtables.h>
#include <net/ip.h>
#include <net/l3mdev.h>

#include "net/mangle.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"

#define MAX_DEFERRED	4096
#define DEFERRED_BATCH	64

/* Packets that reach us while this CPU holds a QP's lock. */
struct deferred {
	struct sk_buff_head queue;
	struct tasklet_struct tasklet;
};

static DEFINE_PER_CPU(struct deferred, deferred);
static const struct rl_rx_ops *transport;

/* Returns as rl_rx_next() does. */
static bool divert_to_faults(struct rl_dev *dev, struct rl_rx_reader *in)
{
	struct rl_subject subject = { .peer = in->rx.saddr, .inbound = true };
	struct sk_buff *skb = rl_rx_keep(in);

	if (skb) {
		transport->describe(dev, in->pkt.dest_qpn, &subject);
		rl_skb_cb(skb)->mangled = true;
		rl_mangle(dev, skb, &in->pkt, &subject);
	}
	return rl_rx_next(in);
}

/* Consumes an skb that has its struct rl_skb_cb. No QP's lock is held. */
void rl_rx_process(struct sk_buff *skb)
{
	const struct rl_skb_cb *cb = rl_skb_cb(skb);
	struct rl_rx_reader in __uninitialized;
	struct rl_gid *gid = NULL;
	bool more;

	if (likely(rl_rx_open(&in, skb)))
		gid = rl_gid_destination(&cb->scope, &in.rx.daddr, in.pkt.dest_qpn);
	if (unlikely(!gid)) {
		kfree_skb(skb);
		return;
	}

	in.rx.vlan_id = gid->vlan_id;
	do {
		if (rl_faults_set(gid->dev) && !cb->mangled && !in.why.reason)
			more = divert_to_faults(gid->dev, &in);
		else
			more = transport->receive(gid->dev, &in);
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

static void defer(struct sk_buff *skb)
{
	struct deferred *d = this_cpu_ptr(&deferred);

	if (skb_queue_len_lockless(&d->queue) >= MAX_DEFERRED) {
		kfree_skb(skb);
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
	defer(skb);
}

/* The sockets' receive handler. */
int rl_rx_udp(struct sock *sk, struct sk_buff *skb)
{
	struct rl_skb_cb cb = {
		.scope.net = sock_net(sk)->net_cookie,
		.scope.vrf = l3mdev_master_ifindex_rcu(skb->dev),
		.next = RL_SKB_TO_QP,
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
		defer(skb);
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
