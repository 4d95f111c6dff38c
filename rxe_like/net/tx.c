// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <net/ip.h>
#include <net/ip6_checksum.h>
#include <net/sch_generic.h>
#include <net/udp.h>

#include "compat.h"
#include "net/frag.h"
#include "net/mangle.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"
#include "wire/icrc.h"

#define HEADROOM	(NET_SKB_PAD + sizeof(union rl_headers))
#define MAX_LINEAR	256
#define MAX_SEGMENTS	64
#define MAX_BATCH	(U16_MAX - LL_MAX_HEADER - sizeof(union rl_headers))

static DEFINE_PER_CPU(bool, transmitting);

/* tc can hand a packet straight back to us, while we hold a QP's lock. */
bool rl_tx_in_progress(void)
{
	return __this_cpu_read(transmitting);
}

static void transmit(struct sk_buff *skb, struct net *net, struct dst_entry *dst)
{
	skb_dst_set_noref(skb, dst);
	__this_cpu_write(transmitting, true);
	if (IS_ENABLED(CONFIG_IPV6) && rl_skb_is_ipv6(skb))
		ip6_local_out(net, NULL, skb);
	else
		ip_local_out(net, NULL, skb);
	__this_cpu_write(transmitting, false);
}

/* Sends a packet that a fault has had, on whatever its route is by now. */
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
	dst = gid ? rl_path_lookup(&path, gid) : NULL;
	if (IS_ERR_OR_NULL(dst)) {
		kfree_skb(skb);
		return;
	}
	memset(skb->cb, 0, sizeof(skb->cb));
	transmit(skb, gid->net, dst);
	dst_release(dst);
}

/* The caller has set the fields up to subject. Returns why there is no route. */
int rl_tx_open(struct rl_tx *tx)
{
	int err = rl_route_update(tx->route, tx->dev, &tx->gid, &tx->dst);

	tx->max_segments = 0;
	if (!err)
		tx->mtu = tx->dst ? dst_mtu(tx->dst) : U32_MAX;
	return err;
}

/* A veth pair hands a batch over whole, to its other end and to the bridge that has that. */
static bool far_end_is_captured(struct net_device *netdev)
{
	const struct net_device_ops *ops = netdev->netdev_ops;
	struct net_device *far = ops->ndo_get_peer_dev ? ops->ndo_get_peer_dev(netdev) : NULL;

	for (; far; far = netdev_master_upper_dev_get_rcu(far))
		if (dev_nit_active(far))
			return true;
	return false;
}

/* A capture would show a batch as one giant frame, and netem would drop all of it. */
static bool is_watched(struct net_device *netdev)
{
	/* Only a qdisc that somebody has set up has a handle. */
	return dev_nit_active(netdev) || rcu_dereference(netdev->qdisc)->handle ||
	       far_end_is_captured(netdev);
}

static u16 max_segments(const struct rl_tx *tx)
{
	struct net_device *netdev;

	if (!tx->dst || tx->route->multicast || !READ_ONCE(tx->dev->batch) ||
	    rl_faults_set(tx->dev))
		return 1;
	netdev = READ_ONCE(tx->dst->dev);
	if (is_watched(netdev) || is_watched(tx->dev->netdev))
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

/* The checksum is of the copy: the source of a read may change at any time. */
static int write_packet(struct rl_tx *tx, u8 *data, u32 len, const struct rl_packet *pkt,
			struct rl_cursor *payload)
{
	struct rl_route *route = tx->route;
	u8 *icrc = data + len - RL_ICRC_LEN;

	if (pkt->payload_len) {
		int err;

		/* The padding. */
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

static void add_frag(struct sk_buff *skb, struct page *page, unsigned int offset, u32 len)
{
	int frags = skb_shinfo(skb)->nr_frags;

	if (skb_can_coalesce(skb, frags, page, offset)) {
		skb_coalesce_rx_frag(skb, frags - 1, len, len);
	} else {
		get_page(page);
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
	/* The flow, for whoever spreads packets over queues or links. */
	skb_set_hash(skb, hash_32(route->path.sport, 32) ?: 1, PKT_HASH_TYPE_L4);
}

/* Segmentation insists on a UDP checksum. RoCE receivers ignore it. */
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

/* Takes the batch, as a complete IP packet. */
static struct sk_buff *seal(struct rl_tx *tx)
{
	struct sk_buff *skb = tx->skb;

	tx->skb = NULL;
	push_headers(tx, skb);
	if (tx->segments > 1)
		ask_for_segmentation(tx, skb);
	if (tx->counted)
		rl_token_charge(tx->token, skb,
				!tx->dst || READ_ONCE(tx->dst->dev)->priv_flags & IFF_NO_QUEUE);
	return skb;
}

static void address_by_value(struct rl_tx *tx, struct sk_buff *skb)
{
	*rl_skb_cb(skb) = (struct rl_skb_cb){
		.scope = tx->gid->scope,
		.next = tx->dst ? RL_SKB_TO_WIRE : RL_SKB_TO_LOOP,
	};
}

void rl_tx_flush(struct rl_tx *tx)
{
	struct sk_buff *skb;

	if (!tx->skb)
		return;
	skb = seal(tx);
	if (likely(tx->dst)) {
		transmit(skb, tx->gid->net, tx->dst);
		return;
	}
	address_by_value(tx, skb);
	rl_rx_loop(skb);
}

static void flush_through_faults(struct rl_tx *tx, const struct rl_packet *pkt)
{
	struct sk_buff *skb = seal(tx);

	address_by_value(tx, skb);
	rl_mangle(tx->dev, skb, pkt, tx->subject);
}

/* From the per-CPU caches that the receiver frees into, unless it needs more than a page. */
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
	tx->counted = false;
	return 0;
}

/* Fails as a cursor does, or with -ENOMEM. Nothing of the packet is sent then. */
int rl_tx_packet(struct rl_tx *tx, const struct rl_packet *pkt, struct rl_cursor *payload)
{
	u32 len = rl_packet_len(pkt);
	struct page *page = NULL;
	unsigned int offset;
	int err;

	if (tx->skb && !batch_takes(tx, len))
		rl_tx_flush(tx);
	if (tx->skb || len > MAX_LINEAR)
		page = rl_frag_reserve(len, &offset);
	if (!page)
		rl_tx_flush(tx);
	if (!tx->skb && start_batch(tx, len, page ? 0 : len))
		return -ENOMEM;

	err = write_packet(tx, page ? page_address(page) + offset : __skb_put(tx->skb, len), len,
			   pkt, payload);
	if (unlikely(err)) {
		if (!tx->segments) {
			consume_skb(tx->skb);
			tx->skb = NULL;
		}
		return err;
	}
	if (page)
		add_frag(tx->skb, page, offset, len);
	tx->segments++;
	/* An acknowledgment is never held back, so it need not be counted. */
	tx->counted |= rl_packet_op(pkt)->kind <= RXE_LIKE_OP_READ_RESPONSE;

	if (rl_faults_set(tx->dev) && tx->segments == 1)
		flush_through_faults(tx, pkt);
	return 0;
}
