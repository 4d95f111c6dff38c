// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Turns packets into skbs and hands them to IP.
 *
 * A run of packets of one size shares an skb, called a batch, and crosses the stack once. UDP
 * segmentation gives segment i the first one's IPv4 ID plus i. Its ICRC was computed with
 * that ID, so what leaves the netdev is plain RoCEv2.
 */
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/udp.h>

#include "compat.h"
#include "net/drop.h"
#include "net/mangle.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"
#include "wire/icrc.h"

#define HEADROOM	(NET_SKB_PAD + sizeof(union rl_headers))
#define MAX_LINEAR	256
#define MAX_SEGMENTS	64
#define MAX_BATCH	(U16_MAX - LL_MAX_HEADER - sizeof(union rl_headers))

/* With PREEMPT_RT, other tasks can run on a CPU although its bottom halves are off. */
struct sender {
	local_lock_t lock;
	struct task_struct *task;	/* that is in the IP stack */
	struct page_frag frag;
};

static DEFINE_PER_CPU(struct sender, senders) = { .lock = INIT_LOCAL_LOCK(lock) };

/* tc can redirect a packet straight back to us, while the caller still holds a QP's lock. */
bool rl_tx_in_progress(void)
{
	return __this_cpu_read(senders.task) == current;
}

/* Returns what the qdisc or the firewall made of @skb. */
static int send_to_ip(struct sk_buff *skb, struct net *net, struct dst_entry *dst)
{
	int result;

	skb_dst_set_noref(skb, dst);
	local_lock_nested_bh(&senders.lock);
	__this_cpu_write(senders.task, current);
	if (IS_ENABLED(CONFIG_IPV6) && rl_skb_is_ipv6(skb))
		result = ip6_local_out(net, NULL, skb);
	else
		result = ip_local_out(net, NULL, skb);
	__this_cpu_write(senders.task, NULL);
	local_unlock_nested_bh(&senders.lock);
	return result;
}

/* Sends a packet that has been through the fault rules. Its route may have changed meanwhile. */
void rl_tx_resend(struct rl_dev *dev, struct sk_buff *skb)
{
	struct rl_path path = {
		.scope = rl_skb_cb(skb)->scope,
		.sport = ntohs(udp_hdr(skb)->source),
		.traffic_class = rl_skb_traffic_class(skb),
	};
	struct dst_entry *dst;
	struct rl_gid *gid;

	rl_skb_addresses(skb, &path.saddr, &path.daddr);
	gid = rl_gid_source(dev, &path.scope, &path.saddr);
	dst = gid ? rl_path_lookup(&path, gid) : ERR_PTR(-EADDRNOTAVAIL);
	if (IS_ERR(dst)) {
		rl_skb_drop(dev, skb, &RL_WHY(NO_ROUTE, -PTR_ERR(dst)));
		return;
	}
	memset(skb->cb, 0, sizeof(skb->cb));
	send_to_ip(skb, gid->net, dst);
	dst_release(dst);
}

/* Brings the route up to date. Returns 0, or the error of the route lookup. */
int rl_tx_open(struct rl_tx *tx)
{
	int err = rl_route_update(tx->route, tx->dev, &tx->gid, &tx->dst);

	tx->max_segments = 0;
	tx->egress_known = false;
	if (!err)
		tx->mtu = tx->dst ? dst_mtu(tx->dst) : U32_MAX;
	return err;
}

static const struct rl_egress *egress_of(struct rl_tx *tx)
{
	if (tx->egress_known)
		return &tx->egress;
	tx->egress_known = true;
	if (tx->dst)
		rl_egress_find(&tx->egress, READ_ONCE(tx->dst->dev));
	else
		tx->egress = (struct rl_egress){};
	return &tx->egress;
}

/* A batch returns its credit when it is split. Without a queue, nothing else limits a sender. */
static bool splits_unqueued(const struct net_device *netdev)
{
	return netdev->priv_flags & IFF_NO_QUEUE && !(netdev->features & NETIF_F_GSO_UDP_L4);
}

static u16 max_segments(struct rl_tx *tx)
{
	struct net_device *netdev;

	if (!tx->dst || tx->route->multicast || !READ_ONCE(tx->dev->batch) ||
	    rl_packet_faults_set(tx->dev))
		return 1;
	netdev = READ_ONCE(tx->dst->dev);
	if (splits_unqueued(netdev))
		return 1;
	/* netem would drop a whole batch at once, and a capture would show it as one frame. */
	if (egress_of(tx)->configured || rl_egress_is_captured(netdev) ||
	    (netdev != tx->dev->netdev && rl_egress_is_captured(tx->dev->netdev)))
		return 1;
	return clamp_t(u16, READ_ONCE(netdev->gso_max_segs), 1, MAX_SEGMENTS);
}

/* Only the last packet of a batch can be shorter than the others. */
static bool batch_takes(struct rl_tx *tx, u32 len)
{
	const struct sk_buff *skb = tx->skb;

	if (len > tx->segment_len || skb->len != tx->segments * tx->segment_len ||
	    skb->len + len > MAX_BATCH || skb_shinfo(skb)->nr_frags == MAX_SKB_FRAGS)
		return false;
	if (!tx->max_segments)
		tx->max_segments = max_segments(tx);
	return tx->segments < tx->max_segments;
}

/* The ICRC is taken of the copy, because the source of a read may change at any time. */
static int write_packet(struct rl_tx *tx, u8 *data, u32 len, const struct rl_packet *pkt,
			struct rl_cursor *payload)
{
	struct rl_route *route = tx->route;
	u8 *icrc = data + len - RL_ICRC_LEN;

	if (pkt->payload_len) {
		int err;

		/* Clear the last word, of which the payload leaves the padding. */
		put_unaligned(0, (u32 *)icrc - 1);
		err = rl_copy_out(data + rl_packet_op(pkt)->header_len, payload, pkt->payload_len);
		if (err)
			return err;
	}
	rl_packet_build(pkt, data);
	rl_headers_set_lengths(&route->headers, route->ipv6, len);
	put_unaligned_le32(rl_icrc(&route->headers, route->ipv6, data, len - RL_ICRC_LEN), icrc);
	if (!route->ipv6)
		be16_add_cpu(&route->headers.v4.ip.id, 1);
	return 0;
}

/*
 * Returns room for a packet, with a reference to its page, or NULL. A packet can be longer than
 * a page, which napi_alloc_frag() gets wrong on older kernels when memory is short.
 *
 * A long payload starts at a whole word, which makes it much cheaper to fetch from a region.
 * Short packets follow each other without a gap, so that they share one fragment of an skb.
 */
static void *alloc_frag(u32 len, u32 header_len)
{
	u32 align = len > MAX_LINEAR ? sizeof(long) : 1, most = len + align - 1;
	struct page_frag *frag = this_cpu_ptr(&senders.frag);
	void *room = NULL;

	local_lock_nested_bh(&senders.lock);
	if (skb_page_frag_refill(most, frag, GFP_ATOMIC | __GFP_NOWARN) && most <= frag->size) {
		frag->offset = ALIGN(frag->offset + header_len, align) - header_len;
		room = page_address(frag->page) + frag->offset;
		frag->offset += len;
		get_page(frag->page);
	} else if (frag->page) {
		put_page(frag->page);
		frag->page = NULL;
	}
	local_unlock_nested_bh(&senders.lock);
	return room;
}

void rl_tx_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		if (per_cpu(senders.frag.page, cpu))
			put_page(per_cpu(senders.frag.page, cpu));
}

static void add_frag(struct sk_buff *skb, void *frag, u32 len)
{
	struct page *page = virt_to_head_page(frag);
	unsigned int offset = frag - page_address(page);
	int frags = skb_shinfo(skb)->nr_frags;

	if (skb_can_coalesce(skb, frags, page, offset)) {
		skb_coalesce_rx_frag(skb, frags - 1, len, len);
		put_page(page);
	} else {
		skb_add_rx_frag(skb, frags, page, offset, len, len);
	}
}

static void push_headers(struct rl_tx *tx, struct sk_buff *skb)
{
	const struct rl_route *route = tx->route;
	u32 payload_len = skb->len;
	union rl_headers *h = __skb_push(skb, rl_headers_len(route->ipv6));

	if (route->ipv6) {
		h->v6 = route->headers.v6;
	} else {
		h->v4 = route->headers.v4;
		be16_add_cpu(&h->v4.ip.id, -tx->segments);
	}
	rl_headers_set_lengths(h, route->ipv6, payload_len);
	skb->protocol = htons(route->ipv6 ? ETH_P_IPV6 : ETH_P_IP);
	skb_reset_network_header(skb);
	skb_set_transport_header(skb, rl_headers_len(route->ipv6) - sizeof(struct udphdr));
	skb->priority = route->path.priority;
	/* Bonds and multiqueue NICs keep the packets of one flow together by this hash. */
	skb_set_hash(skb, hash_32(route->path.sport, 32) ?: 1, PKT_HASH_TYPE_L4);
}

/* UDP segmentation requires a checksum. RoCEv2 needs none, and receivers ignore it. */
static void ask_for_segmentation(struct rl_tx *tx, struct sk_buff *skb)
{
	const union rl_headers *h = &tx->route->headers;
	struct udphdr *udp = udp_hdr(skb);
	int len = ntohs(udp->len);

	udp->check = tx->route->ipv6 ? ~udp_v6_check(len, &h->v6.ip.saddr, &h->v6.ip.daddr, 0) :
				       ~udp_v4_check(len, h->v4.ip.saddr, h->v4.ip.daddr, 0);
	skb->ip_summed = CHECKSUM_PARTIAL;
	skb->csum_start = skb_transport_header(skb) - skb->head;
	skb->csum_offset = offsetof(struct udphdr, check);
	skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
	skb_shinfo(skb)->gso_size = tx->segment_len;
	skb_shinfo(skb)->gso_segs = tx->segments;
}

/* Ends the batch, and returns it as a complete IP packet. */
static struct sk_buff *close_batch(struct rl_tx *tx)
{
	struct sk_buff *skb = tx->skb;

	tx->skb = NULL;
	push_headers(tx, skb);
	if (tx->segments > 1)
		ask_for_segmentation(tx, skb);
	if (tx->needs_credit)
		rl_credit_charge(tx->credit, skb, egress_of(tx)->queue,
				 !tx->dst || READ_ONCE(tx->dst->dev)->priv_flags & IFF_NO_QUEUE);
	return skb;
}

static void fill_skb_cb(struct rl_tx *tx, struct sk_buff *skb)
{
	*rl_skb_cb(skb) = (struct rl_skb_cb){
		.scope = tx->gid->scope,
		.next = tx->dst ? RL_SKB_TO_WIRE : RL_SKB_TO_LOOP,
	};
}

/* Sends the open batch, if there is one. */
void rl_tx_flush(struct rl_tx *tx)
{
	struct sk_buff *skb;

	if (!tx->skb)
		return;
	skb = close_batch(tx);
	if (likely(tx->dst)) {
		send_to_ip(skb, tx->gid->net, tx->dst);
		return;
	}
	fill_skb_cb(tx, skb);
	rl_rx_loop(skb);
}

/*
 * Credit does not protect a queue that is very short, nor netem, which returns the credit at
 * once. This sends one packet now and returns -ENOBUFS if the queue was too full for it, so
 * that the caller can send it again. A drop at an empty queue is a filter's, and is final.
 */
static int flush_to_qdisc(struct rl_tx *tx)
{
	bool backed_up = rl_egress_is_backed_up(&tx->egress);

	if (send_to_ip(close_batch(tx), tx->gid->net, tx->dst) != NET_XMIT_DROP)
		return 0;
	return backed_up || rl_egress_is_backed_up(&tx->egress) ? -ENOBUFS : 0;
}

static void flush_through_faults(struct rl_tx *tx, const struct rl_packet *pkt)
{
	struct sk_buff *skb = close_batch(tx);

	fill_skb_cb(tx, skb);
	rl_mangle(tx->dev, skb, pkt, tx->subject);
}

/* A small skb comes from NAPI's per-CPU caches, into which the receiver frees it again. */
static struct sk_buff *new_skb(u32 size)
{
	u32 total = SKB_DATA_ALIGN(size) + SKB_DATA_ALIGN(sizeof(struct skb_shared_info));
	struct sk_buff *skb;
	void *head;

	if (unlikely(total > PAGE_SIZE))
		return alloc_skb(size, GFP_ATOMIC | __GFP_NOWARN);
	head = napi_alloc_frag(total);
	skb = head ? napi_build_skb(head, total) : NULL;
	if (unlikely(head && !skb))
		skb_free_frag(head);
	return skb;
}

static int start_batch(struct rl_tx *tx, u32 len, u32 linear)
{
	tx->skb = new_skb(HEADROOM + linear);
	if (!tx->skb)
		return -ENOMEM;
	skb_reserve(tx->skb, HEADROOM);
	tx->segment_len = len;
	tx->segments = 0;
	tx->needs_credit = false;
	return 0;
}

/* Writes a packet into @frag, which it takes over, or into a new skb's head if that is NULL. */
static int add_packet(struct rl_tx *tx, void *frag, u32 len, const struct rl_packet *pkt,
		      struct rl_cursor *payload)
{
	int err = tx->skb ? 0 : start_batch(tx, len, frag ? 0 : len);

	err = err ?: write_packet(tx, frag ?: __skb_put(tx->skb, len), len, pkt, payload);
	if (likely(frag && !err))
		add_frag(tx->skb, frag, len);
	else if (frag)
		put_page(virt_to_head_page(frag));
	if (unlikely(err && tx->skb && !tx->segments)) {
		consume_skb(tx->skb);
		tx->skb = NULL;
	}
	return err;
}

/**
 * rl_tx_packet() - add a packet to the open batch, or start a new batch with it
 * @tx: from rl_tx_open()
 * @pkt: the headers
 * @payload: where the payload is, if @pkt has one
 *
 * Return: 0, an error of the cursor, -ENOMEM, or -ENOBUFS if the qdisc has no room. After an
 * error nothing of the packet has been sent.
 */
int rl_tx_packet(struct rl_tx *tx, const struct rl_packet *pkt, struct rl_cursor *payload)
{
	u32 len = rl_packet_len(pkt), flags = rl_packet_op(pkt)->flags;
	void *frag = NULL;
	int err;

	if (tx->skb && !batch_takes(tx, len))
		rl_tx_flush(tx);
	if (tx->skb || len > MAX_LINEAR)
		frag = alloc_frag(len, rl_packet_op(pkt)->header_len);
	if (!frag)
		rl_tx_flush(tx);
	err = add_packet(tx, frag, len, pkt, payload);
	if (unlikely(err))
		return err;
	tx->segments++;
	tx->needs_credit |= !(flags & RL_CONTROL);

	if (tx->segments > 1)
		return 0;
	if (rl_packet_faults_set(tx->dev)) {
		flush_through_faults(tx, pkt);
		return 0;
	}
	return flags & RL_NO_WINDOW && egress_of(tx)->configured ? flush_to_qdisc(tx) : 0;
}
