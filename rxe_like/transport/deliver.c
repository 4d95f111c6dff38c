// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Checks an arriving packet against its QP, and hands it to the requester or the
 * responder. Packets from the network and from a QP of the same device both come here.
 *
 * A packet that its QP cannot take yet, usually because a page of an on-demand region is
 * missing, is parked at the QP. Later packets wait behind it, so that they stay in order.
 */
#include <rdma/ib_mad.h>

#include "compat.h"
#include "core/port.h"
#include "core/trace.h"
#include "transport/deliver.h"
#include "transport/execute.h"
#include "transport/requester_rx.h"
#include "transport/responder_rx.h"

#define PKEY_PARTITION	0x7fff

/* A QP can keep a window of requests and a window of responses. */
#define MAX_PER_QP	(2 * RL_MAX_WINDOW)
/* A page fault can last for ever, and no cgroup is charged for the packets that wait. */
#define MAX_PER_DEVICE	16384
/* Every QP can keep this many, so that others' stalled faults cannot take all the room. */
#define MIN_PER_QP	16

/* Adds a packet to the IP counters in @stats. */
void rl_count_arrival(struct rl_stats *stats, const struct rl_rx *rx)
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

/* Adds a packet to the trace and to the QP's own totals. The caller holds the QP's lock. */
void rl_trace_arrival(struct rl_qp *qp, const struct rl_rx *rx)
{
	lockdep_assert_held(&qp->lock);

	trace_rxe_like_packet(&qp->dev->ibdev, qp->qpn, rx->pkt, false);
	qp->rx_packets += rl_packet_span(rx->pkt);
	qp->rx_bytes += rx->ip_len;
}

/**
 * rl_discard() - count and record a packet that is dropped
 * @dev: the device
 * @qp: its QP, whose lock is held; NULL if it names none or is too damaged to be believed
 * @rx: the packet
 * @why: the reason
 */
void rl_discard(struct rl_dev *dev, struct rl_qp *qp, const struct rl_rx *rx,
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

/* Other namespaces, VRFs and links of this device may use the same addresses. */
static bool arrived_in_qp_network(const struct rl_qp *qp, const struct rl_rx *rx)
{
	const struct rl_path *path = &qp->route.path;

	return likely(rl_scope_same_link(rx->scope, &path->scope)) ||
	       rl_gid_is_reached(qp->dev, &path->scope, &path->saddr, rx->scope);
}

static bool is_from_peer(const struct rl_qp *qp, const struct rl_rx *rx, struct rl_why *why)
{
	const struct rl_path *path = &qp->route.path;
	const __be32 *peer = path->daddr.s6_addr32;

	if (ipv6_addr_equal(&rx->saddr, &path->daddr) &&
	    ipv6_addr_equal(&rx->daddr, &path->saddr) && arrived_in_qp_network(qp, rx))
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
	if (qp->is.management && pkt->payload_len != IB_MGMT_MAD_SIZE)
		return rl_refuse(why, BAD_MAD, pkt->payload_len);
	return true;
}

/* The specification has a packet that fails one of these checks dropped without a NAK. */
static bool qp_admits(const struct rl_qp *qp, const struct rl_rx *rx, struct rl_why *why)
{
	const struct rl_packet *pkt = rx->pkt;
	bool cnp = pkt->opcode == RL_CNP;

	if (unlikely((pkt->pkey & PKEY_PARTITION) != PKEY_PARTITION))
		return rl_refuse(why, BAD_PKEY, pkt->pkey);
	if (unlikely(!rl_qp_receives(qp)))
		return rl_refuse(why, QP_NOT_READY, qp->state);
	if (unlikely(!cnp && rl_packet_op(pkt)->service != qp->is.accepts))
		return rl_refuse(why, WRONG_TRANSPORT, pkt->opcode, qp->type);
	if (!qp->is.datagram)
		return is_from_peer(qp, rx, why);
	return cnp || is_good_datagram(qp, pkt, why);
}

static void receive_cnp(struct rl_qp *qp)
{
	bool handled = !qp->is.datagram && rl_congestion_slow_down(&qp->congestion);

	rl_count(qp->stats, handled ? RL_CNT_CNP_HANDLED : RL_CNT_CNP_IGNORED);
}

/**
 * rl_deliver() - offer a packet to a QP
 * @qp: the QP that the packet names
 * @rx: the packet, whose ICRC has been checked
 *
 * This sends nothing. It notes in the QP what is owed to the peer.
 *
 * Context: RCU and the QP's lock, within a burst.
 * Return: 0 if the packet has been taken or dropped. Otherwise the error of a copy: see
 * mem/cursor.h. The packet then has to be offered again.
 */
int rl_deliver(struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_why why __uninitialized;

	lockdep_assert_held(&qp->lock);

	if (unlikely(!qp_admits(qp, rx, &why))) {
		rl_discard(qp->dev, qp, rx, &why);
		return 0;
	}
	if (unlikely(rx->pkt->opcode == RL_CNP)) {
		receive_cnp(qp);
		return 0;
	}
	if (qp->is.datagram)
		return rl_datagram_receive(qp, rx);

	if (rx->headers) {
		WRITE_ONCE(qp->crossing.arrived, rl_packet_mark(rx->pkt));
		WRITE_ONCE(qp->crossing.arrived_at, jiffies);
	}
	if (unlikely(rx->congested))
		rl_congestion_marked(&qp->congestion);
	/* The specification has the first packet that reaches a QP in RTR raise this event. */
	if (unlikely(qp->state == IB_QPS_RTR) && !qp->resp.established) {
		qp->resp.established = true;
		rl_qp_raise(qp, IB_EVENT_COMM_EST);
	}
	return rl_packet_op(rx->pkt)->flags & RL_RESPONSE ? rl_requester_receive(qp, rx) :
							    rl_responder_receive(qp, rx);
}

static bool park_packet(struct rl_qp *qp, const struct rl_rx_reader *in, struct rl_why *why)
{
	u32 parked = skb_queue_len(&qp->parked);
	struct sk_buff *skb;

	if (parked >= MAX_PER_QP)
		return rl_refuse(why, BACKLOG_FULL, RXE_LIKE_BACKLOG_PAGE_FAULT, MAX_PER_QP);
	if (parked >= MIN_PER_QP && atomic_read(&qp->dev->parked) >= MAX_PER_DEVICE)
		return rl_refuse(why, BACKLOG_FULL, RXE_LIKE_BACKLOG_PAGE_FAULT, MAX_PER_DEVICE);
	skb = rl_rx_keep(in);
	if (!skb)
		return rl_refuse(why, NO_MEMORY, in->rx.ip_len);
	atomic_inc(&qp->dev->parked);
	__skb_queue_tail(&qp->parked, skb);
	return true;
}

/* Offers the current packet of @in to @qp, and keeps a copy if the QP cannot take it yet. */
void rl_deliver_or_park(struct rl_qp *qp, struct rl_rx_reader *in)
{
	struct rl_why why __uninitialized;

	rl_trace_arrival(qp, &in->rx);
	in->rx.paging = &qp->paging;
	if (likely(!rl_has_parked(qp) && !rl_deliver(qp, &in->rx)))
		return;
	if (!park_packet(qp, in, &why))
		rl_discard(qp->dev, qp, &in->rx, &why);
}

static int deliver_kept_packet(struct rl_qp *qp, struct sk_buff *skb)
{
	struct rl_rx_reader in;

	/* The copy is linear and was valid when it was made, so it opens. */
	rl_rx_open(&in, skb);
	in.rx.paging = &qp->paging;
	return in.why.reason ? 0 : rl_deliver(qp, &in.rx);
}

/* Offers the parked packets again, oldest first, and returns why some are left. */
enum rl_stop rl_deliver_parked(struct rl_burst *burst, struct rl_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	if (rl_paging_pending(&qp->paging))
		return RL_STOP_PAGE;
	while (rl_has_parked(qp)) {
		struct sk_buff *skb;
		int err;

		if (rl_burst_spent(burst))
			return RL_STOP_BUDGET;
		/* It leaves the queue first, since a packet that fails the QP empties the queue. */
		skb = __skb_dequeue(&qp->parked);
		err = deliver_kept_packet(qp, skb);
		if (err) {
			__skb_queue_head(&qp->parked, skb);
			return rl_stop_for(err);
		}
		atomic_dec(&qp->dev->parked);
		rl_burst_spend(burst, skb->len);
		consume_skb(skb);
	}
	return RL_STOP_NONE;
}
