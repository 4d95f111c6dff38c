// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Sends a packet to the network, or hands it straight to the peer QP. That shortcut takes one
 * copy, no skb and no ICRC. It cannot recurse, because receiving a packet never sends one.
 *
 * Within a device the shortcut is always open, as on a NIC. To another device of this kernel it
 * is open only while nobody could tell, which takes two things:
 *
 * - The link is bare: see net/veth.c. That is checked again for each burst, so a capture, a
 *   firewall or a qdisc sees every packet that is sent after it has appeared.
 * - The QP's last packet through the network stack has reached that very QP within the current
 *   jiffy. This shows that routes, addresses and neighbours work, and that none is overtaken.
 *
 * So whatever the stack gets is standard RoCEv2, wherever it then goes.
 */
#include "core/trace.h"
#include "net/veth.h"
#include "transport/deliver.h"
#include "transport/emit.h"
#include "wire/psn.h"

/* As much as the RDMA core allows for headers when it derives a port's MTU from a netdev's. */
#define MAX_OVERHEAD 96
/* By default a CPU's backlog drops what exceeds 1,000 packets. The rest is for ACKs and others. */
#define MAX_CPU_BACKLOG 512

/* Sets a datagram's destination. The route stays cached for as long as that is the same. */
void rl_emit_set_path(struct rl_burst *burst, struct rl_qp *qp, const struct rl_path *path)
{
	if (!memcmp(path, &qp->route.path, sizeof(*path)))
		return;
	rl_emit_end(burst);
	rl_route_set_path(&qp->route, path);
	burst->routed = false;
}

/**
 * rl_emit_check() - find out whether a request or a response may be sent now
 * @burst: the burst
 * @qp: the sending QP
 * @windowed: the packet is an RC request, so the window limits it as well
 *
 * ACKs, NAKs and CNPs are sent without asking.
 *
 * Return: RL_STOP_NONE, or why the packet has to wait.
 */
enum rl_stop rl_emit_check(struct rl_burst *burst, struct rl_qp *qp, bool windowed)
{
	if (rl_burst_spent(burst))
		return RL_STOP_BUDGET;
	if (unlikely(qp->congestion.rate) && !rl_congestion_allows(&qp->congestion))
		return RL_STOP_RATE;
	/* Before Linux 6.5, a CPU leaves all receiving to ksoftirqd once that has been woken. */
	if (unlikely(rl_cpu_backlog() >= MAX_CPU_BACKLOG))
		return RL_STOP_BUSY;
	if (likely(!rl_credit_used(qp->credit)))
		return RL_STOP_NONE;
	if (rl_credit_wait(qp->credit, windowed))
		return RL_STOP_CREDIT;
	return rl_credit_cpu(qp->credit) == smp_processor_id() ? RL_STOP_NONE : RL_STOP_CPU;
}

static bool has_just_reached(const struct rl_qp *qp, const struct rl_qp *peer)
{
	return qp->crossing.sent && qp->crossing.sent == READ_ONCE(peer->crossing.arrived) &&
	       !time_is_before_jiffies(READ_ONCE(peer->crossing.arrived_at));
}

/* Returns the QP to which the shortcut may lead, for a burst to lock as well. Needs RCU. */
struct rl_qp *rl_emit_peer(const struct rl_qp *qp)
{
	struct rl_qp *peer;

	if (qp->is.datagram || (qp->route.local && qp->attr.dest_qpn == qp->qpn))
		return NULL;
	if (qp->route.local)
		return xa_load(&qp->dev->qps, qp->attr.dest_qpn);
	if (!qp->route.veth || !READ_ONCE(qp->dev->shortcut))
		return NULL;
	peer = xa_load(&rl_all_qps, qp->attr.dest_qpn);
	return peer && peer != qp && has_just_reached(qp, peer) ? peer : NULL;
}

static bool device_allows_shortcut(const struct rl_dev *dev)
{
	return READ_ONCE(dev->shortcut) && READ_ONCE(dev->batch) && !READ_ONCE(dev->forced_down) &&
	       !rl_packet_faults_set(dev);
}

/* Returns whether the shortcut is open, and then says in @burst which way it stands for. */
static bool open_shortcut(struct rl_burst *burst, const struct rl_qp *qp, const struct rl_qp *peer)
{
	/* Fault rules act on skbs, and the shortcut must not overtake those that were sent. */
	if (peer->qpn != qp->attr.dest_qpn || rl_packet_faults_set(qp->dev) ||
	    rl_credit_used(qp->credit))
		return false;
	burst->direct_gid = burst->tx.gid;
	if (qp->route.local)
		return peer->dev == qp->dev;
	/* A QP that has been reached is alive, and so is its device. */
	if (!has_just_reached(qp, peer) || !rl_qp_leads_to(peer, qp) || peer->dev == qp->dev ||
	    !device_allows_shortcut(qp->dev) || !device_allows_shortcut(peer->dev))
		return false;
	burst->direct_gid = rcu_dereference(peer->route.gid);
	/* A route that dies gets another netdev at once. */
	burst->veth = READ_ONCE(burst->tx.dst->dev);
	return burst->direct_gid &&
	       rl_veth_is_bare(&qp->route, burst->tx.dst, burst->veth, burst->direct_gid->netdev,
			       rl_qp_mtu(qp) + MAX_OVERHEAD);
}

static void open_route(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_qp *peer = qp == burst->qp ? burst->peer : burst->qp;
	struct rl_tx *tx = &burst->tx;

	tx->dev = qp->dev;
	tx->route = &qp->route;
	tx->credit = qp->credit;
	tx->subject = &qp->subject;
	burst->route_error = rl_tx_open(tx);
	burst->routed = true;
	burst->direct = peer && !burst->route_error && open_shortcut(burst, qp, peer) ? peer : NULL;
}

/*
 * Returns how many of a message's @left packets can be merged into one. On the shortcut
 * that is all that the budget allows, since the receiver checks and counts them together.
 */
u32 rl_emit_span(struct rl_burst *burst, struct rl_qp *qp, u32 left)
{
	if (left == 1 || !burst->peer || !qp->is.reliable || qp->congestion.rate)
		return 1;
	if (!burst->routed)
		open_route(burst, qp);
	if (!burst->direct || burst->direct->attr.mtu_shift != qp->attr.mtu_shift)
		return 1;
	return min(left, rl_psn_count(burst->budget, qp->attr.mtu_shift));
}

/* The bytes that @pkt would take on the wire, from the IP header on. */
static u32 wire_len(const struct rl_qp *qp, const struct rl_packet *pkt)
{
	u32 headers = rl_headers_len(qp->route.ipv6);
	const struct rl_opcode *op = rl_packet_op(pkt);
	u32 len = headers + rl_packet_len(pkt);

	if (likely(!pkt->merged))
		return len;
	headers += RL_BTH_LEN + (op->flags & RL_XRCETH ? RL_XRCETH_LEN : 0) + RL_ICRC_LEN;
	/* The first and the last packet of a read response both have an AETH. */
	return len + pkt->merged * headers +
	       (op->operation == RL_RESPONSE_ONLY ? op->header_len - RL_BTH_LEN : 0);
}

/* A packet that cannot leave counts as lost on the wire, so RC sends it again later. */
static noinline void record_unsendable(struct rl_burst *burst, struct rl_qp *qp, u32 ip_len)
{
	enum rl_counter counter = RL_CNT_OUT_DISCARDS;
	struct rl_subject subject = qp->subject;
	struct rl_why why = RL_WHY(PORT_DOWN);

	if (burst->route_error) {
		why = RL_WHY(NO_ROUTE, -burst->route_error);
		counter = RL_CNT_IP(qp->route.ipv6, OUT_NO_ROUTES);
	} else if (ip_len > burst->tx.mtu) {
		why = RL_WHY(ROUTE_MTU, ip_len, burst->tx.mtu);
	}
	rl_count(qp->stats, counter);
	subject.peer = qp->route.path.daddr;
	rl_log_add(qp->dev, &subject, &why);
}

/* After an error nothing has been delivered, and the sender offers the packet again. */
static int send_on_shortcut(struct rl_burst *burst, struct rl_qp *qp, const struct rl_packet *pkt,
			    struct rl_cursor *payload, u32 ip_len)
{
	const struct rl_route *route = &qp->route;
	struct rl_qp *peer = burst->direct;
	struct rl_rx rx = {
		.pkt = pkt,
		.payload = payload,
		.paging = &qp->paging,
		.saddr = route->path.saddr,
		.daddr = route->path.daddr,
		.scope = &burst->direct_gid->scope,
		.ip_len = ip_len,
		.ipv6 = route->ipv6,
	};
	int err = rl_has_parked(peer) ? -EBUSY : rl_deliver(peer, &rx);

	if (unlikely(err))
		return err;
	rl_trace_arrival(peer, &rx);
	rl_count_arrival(peer->stats, &rx);
	if (!route->local)
		rl_veth_count(burst->veth, burst->direct_gid->netdev, rl_packet_span(pkt), ip_len);
	burst->delivered = true;
	return 0;
}

static void count_sent(struct rl_qp *qp, u32 packets, u32 ip_len)
{
	bool ipv6 = qp->route.ipv6;

	qp->tx_packets += packets;
	qp->tx_bytes += ip_len;
	rl_count_add(qp->stats, RL_CNT_IP(ipv6, OUT_PKTS), packets);
	rl_count_add(qp->stats, RL_CNT_IP(ipv6, OUT_OCTETS), ip_len);
	if (unlikely(qp->route.multicast)) {
		rl_count(qp->stats, RL_CNT_IP(ipv6, OUT_MCAST_PKTS));
		rl_count_add(qp->stats, RL_CNT_IP(ipv6, OUT_MCAST_OCTETS), ip_len);
	}
	if (unlikely(qp->congestion.rate))
		rl_congestion_spend(&qp->congestion, ip_len);
}

static int route_and_send(struct rl_burst *burst, struct rl_qp *qp, const struct rl_packet *pkt,
			  struct rl_cursor *payload)
{
	u32 ip_len = wire_len(qp, pkt);
	int err;

	/* A bad local key must fail the request even if the packet is lost or dropped unread. */
	err = pkt->payload_len ? rl_cursor_fill(payload) : 0;
	if (unlikely(err))
		return err;
	if (!burst->routed)
		open_route(burst, qp);
	if (unlikely(burst->route_error || (ip_len > burst->tx.mtu && !burst->direct) ||
		     READ_ONCE(qp->dev->forced_down))) {
		record_unsendable(burst, qp, ip_len);
		return 0;
	}

	err = burst->direct ? send_on_shortcut(burst, qp, pkt, payload, ip_len) :
			      rl_tx_packet(&burst->tx, pkt, payload);
	if (likely(!err)) {
		if (!burst->direct)
			qp->crossing.sent = rl_packet_mark(pkt);
		trace_rxe_like_packet(&qp->dev->ibdev, qp->qpn, pkt, true);
		count_sent(qp, rl_packet_span(pkt), ip_len);
	}
	return err;
}

/**
 * rl_emit() - send one packet
 * @burst: the burst, whose budget pays for it
 * @qp: the sending QP
 * @pkt: the packet; its P_Key and a connected QP's destination are filled in here
 * @payload: where its payload is, or NULL; the cursor is closed afterwards
 *
 * Return: RL_STOP_NONE if the packet is on its way, or lost as it could be on a wire.
 * RL_STOP_FAILED if the payload cannot be read; @payload->why has the reason, which the
 * caller records. Otherwise nothing was sent, and the result says what to wait for.
 */
enum rl_stop rl_emit(struct rl_burst *burst, struct rl_qp *qp, struct rl_packet *pkt,
		     struct rl_cursor *payload)
{
	int err;

	lockdep_assert_held(&qp->lock);

	pkt->pkey = RL_DEFAULT_PKEY;
	if (!qp->is.datagram)
		pkt->dest_qpn = qp->attr.dest_qpn;
	err = route_and_send(burst, qp, pkt, payload);
	if (payload)
		rl_cursor_close(payload);
	rl_burst_spend(burst, pkt->payload_len);
	if (likely(!err))
		return RL_STOP_NONE;
	return payload && payload->err == -EACCES ? RL_STOP_FAILED : rl_stop_for(err);
}
