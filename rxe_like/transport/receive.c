// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/port.h"
#include "core/trace.h"
#include "net/multicast.h"
#include "net/skb.h"
#include "transport/ack.h"
#include "transport/congestion.h"
#include "transport/datagram.h"
#include "transport/receive.h"
#include "transport/responder.h"

#define PKEY_PARTITION	0x7fff
/* A window of requests and one of responses. Beyond that they count as lost. */
#define MAX_PARKED	(2 * RL_MAX_WINDOW)
/* A page fault can take for ever, and nobody is charged for the packets that wait. */
#define MAX_ALL_PARKED	16384

static atomic_t all_parked;

static void count_arrival(struct rl_stats *stats, const struct rl_rx *rx)
{
	rl_count_add(stats, RL_CNT_IP(rx->ipv6, IN_PKTS), rl_packet_span(rx->pkt));
	rl_count_add(stats, RL_CNT_IP(rx->ipv6, IN_OCTETS), rx->ip_len);
	if (unlikely(rx->multicast)) {
		rl_count(stats, RL_CNT_IP(rx->ipv6, IN_MCAST_PKTS));
		rl_count_add(stats, RL_CNT_IP(rx->ipv6, IN_MCAST_OCTETS), rx->ip_len);
	}
	if (unlikely(rx->reassembled))
		rl_count(stats, RL_CNT_IP(rx->ipv6, IN_REASM));
	if (unlikely(rx->congested))
		rl_count(stats, RL_CNT_ECN_MARKED);
}

/* @qp is NULL if the packet has none, or cannot be believed. */
static void discard(struct rl_dev *dev, struct rl_qp *qp, const struct rl_rx *rx,
		    const struct rl_why *why)
{
	struct rl_subject subject = qp ? qp->subject : (struct rl_subject){};
	struct rl_stats *stats = qp ? qp->stats : &dev->stats;

	rl_count(stats, why->reason == RXE_LIKE_REASON_TRUNCATED ?
			RL_CNT_IP(rx->ipv6, IN_TRUNCATED) : RL_CNT_IP(rx->ipv6, IN_DISCARDS));
	if (why->reason == RXE_LIKE_REASON_BAD_ICRC)
		rl_count(stats, RL_CNT_BAD_ICRC);
	else if (why->reason == RXE_LIKE_REASON_BAD_PKEY)
		atomic_inc(&dev->bad_pkeys);
	else if (why->reason == RXE_LIKE_REASON_BAD_QKEY)
		atomic_inc(&dev->bad_qkeys);
	subject.peer = rx->saddr;
	subject.inbound = true;
	rl_log_add(dev, &subject, why);
}

static bool is_from_peer(const struct rl_qp *qp, const struct rl_rx *rx, struct rl_why *why)
{
	const struct rl_path *path = &qp->route.path;
	const __be32 *peer = path->daddr.s6_addr32;

	/* Another namespace on this device may use the same addresses. */
	if (ipv6_addr_equal(&rx->saddr, &path->daddr) &&
	    ipv6_addr_equal(&rx->daddr, &path->saddr) && rx->net == path->scope.net)
		return true;
	return rl_refuse(why, WRONG_PEER, (u64)ntohl(peer[0]) << 32 | ntohl(peer[1]),
			 (u64)ntohl(peer[2]) << 32 | ntohl(peer[3]));
}

static bool is_good_datagram(const struct rl_qp *qp, const struct rl_packet *pkt,
			     struct rl_why *why)
{
	u32 mtu = ib_mtu_enum_to_int(rl_port_mtu(qp->dev));

	if (pkt->qkey != qp->attr.qkey)
		return rl_refuse(why, BAD_QKEY, pkt->qkey, qp->attr.qkey);
	if (pkt->payload_len > mtu)
		return rl_refuse(why, MTU_MISMATCH, pkt->payload_len, mtu);
	return true;
}

static bool admits(const struct rl_qp *qp, const struct rl_rx *rx, struct rl_why *why)
{
	const struct rl_packet *pkt = rx->pkt;
	bool cnp = pkt->opcode == RL_CNP;

	if (unlikely((pkt->pkey & PKEY_PARTITION) != PKEY_PARTITION))
		return rl_refuse(why, BAD_PKEY, pkt->pkey);
	if (unlikely(!rl_qp_receives(qp)))
		return rl_refuse(why, QP_NOT_READY, qp->state);
	if (unlikely(!cnp && rl_packet_op(pkt)->transport != rl_qp_transport(qp)))
		return rl_refuse(why, WRONG_TRANSPORT, pkt->opcode, qp->type);
	if (!rl_qp_is_datagram(qp))
		return is_from_peer(qp, rx, why);
	return cnp || is_good_datagram(qp, pkt, why);
}

/* Returns 0, or the error of a copy that the packet has to be offered again for. */
static int deliver(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_why why;

	lockdep_assert_held(&qp->lock);

	if (unlikely(!admits(qp, rx, &why))) {
		discard(qp->dev, qp, rx, &why);
		return 0;
	}
	if (unlikely(rx->pkt->opcode == RL_CNP)) {
		rl_congestion_react(qp);
		return 0;
	}
	if (rl_qp_is_datagram(qp))
		return rl_datagram_receive(burst, qp, rx);

	if (unlikely(rx->congested))
		rl_congestion_marked(qp);
	if (unlikely(qp->state == IB_QPS_RTR) && !qp->resp.established) {
		qp->resp.established = true;
		rl_qp_raise(qp, IB_EVENT_COMM_EST);
	}
	return rl_packet_op(rx->pkt)->flags & RL_RESPONSE ? rl_ack_receive(burst, qp, rx) :
							    rl_respond(burst, qp, rx);
}

static void note_arrival(struct rl_qp *qp, const struct rl_rx *rx)
{
	trace_rxe_like_packet(&qp->dev->ibdev, qp->qpn, rx->pkt, false);
	qp->rx_packets += rl_packet_span(rx->pkt);
	qp->rx_bytes += rx->ip_len;
}

/* The shortcut within a device. After an error it is as if nothing had been sent. */
int rl_receive_direct(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	int err = skb_queue_empty(&qp->parked) ? deliver(burst, qp, rx) : -EBUSY;

	if (likely(!err)) {
		note_arrival(qp, rx);
		count_arrival(qp->stats, rx);
	}
	return err;
}

static void unpark(struct sk_buff *skb)
{
	atomic_dec(&all_parked);
}

static bool park(struct rl_qp *qp, const struct rl_rx_reader *in)
{
	struct sk_buff *skb;

	if (skb_queue_len(&qp->parked) >= MAX_PARKED || atomic_read(&all_parked) >= MAX_ALL_PARKED)
		return false;
	skb = rl_rx_keep(in);
	if (!skb)
		return false;
	atomic_inc(&all_parked);
	skb->destructor = unpark;
	__skb_queue_tail(&qp->parked, skb);
	return true;
}

/* Packets keep their order, so all wait behind one that waits. */
static void deliver_or_park(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx_reader *in)
{
	note_arrival(qp, &in->rx);
	if (likely(skb_queue_empty(&qp->parked) && !deliver(burst, qp, &in->rx)))
		return;

	if (!park(qp, in))
		rl_count(qp->stats, RL_CNT_IP(in->rx.ipv6, IN_DISCARDS));
	rl_qp_kick(qp);
}

void rl_receive_parked(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_rx_reader in;
	struct sk_buff *skb;

	while (!skb_queue_empty(&qp->parked) && rl_burst_continues(burst, qp)) {
		skb = __skb_dequeue(&qp->parked);
		if (rl_rx_open(&in, skb) && !in.why.reason && deliver(burst, qp, &in.rx)) {
			__skb_queue_head(&qp->parked, skb);
			rl_qp_kick(qp);
			return;
		}
		rl_burst_spend(burst, skb->len);
		consume_skb(skb);
	}
}

/* All of a batch is one burst, with one ACK. */
static bool receive_unicast(struct rl_qp *qp, struct rl_rx_reader *in)
{
	struct rl_burst burst __uninitialized;
	bool more;

	rl_burst_begin(&burst, qp);
	/* A backlog stays with the worker. Driven by ACKs, it would never leave softirq. */
	if (work_pending(&qp->work))
		burst.budget = 0;
	do {
		count_arrival(qp->stats, &in->rx);
		deliver_or_park(&burst, qp, in);
		more = rl_rx_next(in);
	} while (more && !in->why.reason && in->pkt.dest_qpn == qp->qpn);
	rl_burst_end(&burst);
	return more;
}

static void receive_multicast(struct rl_dev *dev, struct rl_rx_reader *in)
{
	struct rl_member *member = NULL;
	struct rl_burst burst;

	while ((member = rl_group_next(dev, &in->rx.daddr, member))) {
		struct rl_qp *qp = xa_load(&dev->qps, member->qpn);

		if (!qp)
			continue;
		rl_burst_begin(&burst, qp);
		deliver_or_park(&burst, qp, in);
		rl_burst_end(&burst);
	}
}

static bool receive(struct rl_dev *dev, struct rl_rx_reader *in)
{
	u32 qpn = in->pkt.dest_qpn;
	struct rl_qp *qp = in->rx.multicast ? NULL : xa_load(&dev->qps, qpn);

	if (unlikely(READ_ONCE(dev->forced_down)))
		in->why = RL_WHY(PORT_DOWN);
	if (likely(qp && !in->why.reason))
		return receive_unicast(qp, in);

	/* Counted once, for the port, however many QPs get it. */
	count_arrival(&dev->stats, &in->rx);
	if (in->why.reason)
		discard(dev, NULL, &in->rx, &in->why);
	else if (in->rx.multicast && qpn == RL_MULTICAST_QPN)
		receive_multicast(dev, in);
	else
		discard(dev, NULL, &in->rx, &RL_WHY(NO_QP, qpn));
	return rl_rx_next(in);
}

static void describe(struct rl_dev *dev, u32 qpn, struct rl_subject *subject)
{
	const struct rl_qp *qp = xa_load(&dev->qps, qpn);

	subject->qpn = qpn;
	if (qp)
		subject->owner = qp->subject.owner;
}

const struct rl_rx_ops rl_receive_ops = {
	.receive = receive,
	.describe = describe,
};
