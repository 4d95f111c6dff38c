// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/interrupt.h>
#include <net/inet_ecn.h>
#include <net/inet_hashtables.h>
#include <net/ip.h>
#include <net/l3mdev.h>

#include "compat.h"
#include "net/mangle.h"
#include "net/multicast.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"
#include "wire/icrc.h"

#define MAX_DEFERRED	4096
#define DEFERRED_BATCH	64

/* Packets that reach us while this CPU holds a QP's lock. */
struct deferred {
	struct sk_buff_head queue;
	struct tasklet_struct tasklet;
};

static DEFINE_PER_CPU(struct deferred, deferred);
static const struct rl_rx_ops *transport;

/* The UDP payload, if it lies in one piece. */
static const u8 *contiguous_payload(const struct sk_buff *skb)
{
	if (!skb->data_len)
		return skb->data + sizeof(struct udphdr);
	if (skb_headlen(skb) == sizeof(struct udphdr) && skb_shinfo(skb)->nr_frags == 1 &&
	    !skb_has_frag_list(skb))
		return skb_frag_address_safe(&skb_shinfo(skb)->frags[0]);
	return NULL;
}

static u32 payload_len(const struct sk_buff *skb)
{
	return skb->len - sizeof(struct udphdr);
}

static enum rxe_like_reason parse(struct rl_rx_skb *in, struct sk_buff *skb, const u8 *data)
{
	struct rl_rx *rx = &in->rx;
	enum rxe_like_reason reason;

	rx->pkt = &in->pkt;
	rx->payload = &in->payload;
	rx->skb = skb;
	rx->net = rl_skb_cb(skb)->scope.net;
	rx->ipv6 = rl_skb_is_ipv6(skb);
	rx->ip_len = skb_network_header_len(skb) + skb->len;
	rx->congested = INET_ECN_is_ce(rl_skb_traffic_class(skb));
	rl_skb_addresses(skb, &rx->saddr, &rx->daddr);
	rx->multicast = rl_addr_is_multicast(&rx->daddr);

	memset(&in->pkt, 0, offsetof(struct rl_packet, msn));
	reason = rl_packet_parse(&in->pkt, data, payload_len(skb));
	if (reason)
		return reason;
	rl_cursor_flat(&in->payload, data + rl_packet_op(&in->pkt)->header_len,
		       in->pkt.payload_len);
	/* RoCEv2 has neither IP options nor extension headers. */
	return skb_network_header_len(skb) + sizeof(struct udphdr) == rl_headers_len(rx->ipv6) ?
	       RXE_LIKE_REASON_NONE : RXE_LIKE_REASON_MALFORMED;
}

static void explain(struct rl_why *why, const struct rl_rx *rx)
{
	if (why->reason == RXE_LIKE_REASON_TRUNCATED)
		*why = RL_WHY(TRUNCATED, payload_len(rx->skb));
	else
		*why = (struct rl_why){ why->reason, { rx->pkt->opcode, payload_len(rx->skb) } };
}

static void verify(struct rl_why *why, const struct rl_rx *rx, const u8 *data)
{
	u32 len = payload_len(rx->skb) - RL_ICRC_LEN;
	u32 computed = rl_icrc(skb_network_header(rx->skb), rl_headers_len(rx->ipv6), data, len);
	u32 found = get_unaligned_le32(data + len);

	if (unlikely(found != computed))
		*why = RL_WHY(BAD_ICRC, found, computed);
}

static void divert_to_faults(struct rl_dev *dev, const struct rl_rx *rx)
{
	struct rl_subject subject = { .peer = rx->saddr, .inbound = true };

	transport->describe(dev, rx->pkt->dest_qpn, &subject);
	rl_skb_cb(rx->skb)->mangled = true;
	rl_skb_detach(rx->skb);
	rl_mangle(dev, rx->skb, rx->pkt, &subject);
}

/* Consumes an skb that has its struct rl_skb_cb. No QP's lock is held. */
void rl_rx_process(struct sk_buff *skb)
{
	const u8 *data = contiguous_payload(skb);
	struct rl_rx_skb in;
	struct rl_gid *gid;
	struct rl_why why;

	if (!data && skb_linearize(skb))
		goto drop;
	data = data ?: contiguous_payload(skb);
	why.reason = parse(&in, skb, data);
	gid = rl_gid_destination(&rl_skb_cb(skb)->scope, &in.rx.daddr, in.pkt.dest_qpn);
	if (unlikely(!gid))
		goto drop;
	in.rx.vlan_id = gid->vlan_id;

	if (unlikely(why.reason)) {
		explain(&why, &in.rx);
	} else if (rl_faults_set(gid->dev) && !rl_skb_cb(skb)->mangled) {
		divert_to_faults(gid->dev, &in.rx);
		return;
	} else {
		verify(&why, &in.rx, data);
	}
	transport->receive(gid->dev, &in.rx, &why);
	consume_skb(skb);
	return;

drop:
	kfree_skb(skb);
}

/* A copy of the skb for a QP to come back to, or NULL. */
struct sk_buff *rl_rx_keep(const struct rl_rx *rx)
{
	struct sk_buff *skb = skb_copy(rx->skb, GFP_ATOMIC | __GFP_NOWARN);

	if (skb) {
		rl_skb_detach(skb);
		rl_skb_cb(skb)->vlan_id = rx->vlan_id;
	}
	return skb;
}

/* Parses a kept skb again. Returns false if it was copied while its sender changed it. */
bool rl_rx_reopen(struct rl_rx_skb *in, struct sk_buff *skb)
{
	in->rx.vlan_id = rl_skb_cb(skb)->vlan_id;
	return !parse(in, skb, contiguous_payload(skb));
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
	/* Programs that read a datagram's GRH check it. */
	if (!rl_skb_is_ipv6(skb))
		ip_send_check(ip_hdr(skb));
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
