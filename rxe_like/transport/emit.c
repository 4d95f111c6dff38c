// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/trace.h"
#include "transport/congestion.h"
#include "transport/emit.h"
#include "transport/receive.h"
#include "wire/psn.h"

/* A datagram's destination. The route is kept for as long as that stays the same. */
void rl_emit_set_path(struct rl_burst *burst, struct rl_qp *qp, const struct rl_path *path)
{
	if (!memcmp(path, &qp->route.path, sizeof(*path)))
		return;
	rl_emit_end(burst);
	rl_route_set_path(&qp->route, path);
	burst->routed = false;
}

/* May a request or a read response go now? If not, something will run the QP again. */
bool rl_emit_allowed(struct rl_burst *burst, struct rl_qp *qp)
{
	if (!rl_burst_continues(burst, qp))
		return false;
	if (unlikely(qp->congestion.rate) && !rl_congestion_allows(qp))
		return false;
	if (likely(!rl_token_bytes(qp->token)))
		return true;
	if (rl_token_wait(qp->token))
		return false;
	if (rl_token_cpu(qp->token) == smp_processor_id())
		return true;
	/* Work that queues itself stays on its CPU, so the timer has to move it. */
	if (current_work() == &qp->work)
		rl_qp_pause(qp);
	else
		rl_qp_kick(qp);
	return false;
}

static void open_route(struct rl_burst *burst, struct rl_qp *qp)
{
	struct rl_qp *other = qp == burst->qp ? burst->peer : burst->qp;
	struct rl_tx *tx = &burst->tx;

	tx->dev = qp->dev;
	tx->route = &qp->route;
	tx->token = qp->token;
	tx->subject = &qp->subject;
	burst->route_error = rl_tx_open(tx);
	burst->routed = true;

	/* Faults act on skbs. Nor may the shortcut overtake skbs that went before. */
	burst->direct = other && qp->route.local && other->qpn == qp->attr.dest_qpn &&
			!rl_faults_set(qp->dev) && !rl_token_bytes(qp->token) ? other : NULL;
}

/*
 * How many of a message's @left packets can go as one. On the shortcut that is
 * all that the budget allows: the receiver checks and counts them together.
 */
u32 rl_emit_span(struct rl_burst *burst, struct rl_qp *qp, u32 left)
{
	if (left == 1 || !burst->peer || qp->type != IB_QPT_RC)
		return 1;
	if (!burst->routed)
		open_route(burst, qp);
	if (!burst->direct || burst->direct->attr.mtu_shift != qp->attr.mtu_shift)
		return 1;
	return min(left, rl_psn_count(burst->budget, qp->attr.mtu_shift));
}

/* What @pkt would take on the wire, from the IP header on. */
static u32 wire_len(const struct rl_qp *qp, const struct rl_packet *pkt)
{
	u32 headers = rl_headers_len(qp->route.ipv6);
	u32 len = headers + rl_packet_len(pkt);

	if (likely(!pkt->merged))
		return len;
	/* Both ends of a read response have an AETH. */
	return len + pkt->merged * (headers + RL_BTH_LEN + RL_ICRC_LEN) +
	       (pkt->opcode == RL_RESPONSE_ONLY ? rl_packet_op(pkt)->header_len - RL_BTH_LEN : 0);
}

/* A packet that cannot leave is lost like any other, and recovered like any other. */
static noinline void lose(struct rl_burst *burst, struct rl_qp *qp, u32 ip_len)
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

static int hand_over(struct rl_burst *burst, struct rl_qp *qp, const struct rl_packet *pkt,
		     struct rl_cursor *payload, u32 ip_len)
{
	const struct rl_route *route = &qp->route;
	struct rl_rx rx = {
		.pkt = pkt,
		.payload = payload,
		.saddr = route->path.saddr,
		.daddr = route->path.daddr,
		.net = route->path.scope.net,
		.ip_len = ip_len,
		.ipv6 = route->ipv6,
	};
	int err = rl_receive_direct(burst, burst->direct, &rx);

	burst->delivered |= !err;
	return err;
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
		rl_congestion_spend(qp, ip_len);
}

static int emit(struct rl_burst *burst, struct rl_qp *qp, const struct rl_packet *pkt,
		struct rl_cursor *payload)
{
	u32 ip_len = wire_len(qp, pkt);
	int err;

	/* A bad local key must show even if nobody comes to read the payload. */
	err = pkt->payload_len ? rl_cursor_fill(payload) : 0;
	if (unlikely(err))
		return err;
	if (!burst->routed)
		open_route(burst, qp);
	if (unlikely(burst->route_error || ip_len > burst->tx.mtu ||
		     READ_ONCE(qp->dev->forced_down))) {
		lose(burst, qp, ip_len);
		return 0;
	}

	err = burst->direct ? hand_over(burst, qp, pkt, payload, ip_len) :
			      rl_tx_packet(&burst->tx, pkt, payload);
	if (likely(!err)) {
		trace_rxe_like_packet(&qp->dev->ibdev, qp->qpn, pkt, true);
		count_sent(qp, rl_packet_span(pkt), ip_len);
	}
	return err;
}

/*
 * Sends one packet and closes @payload. Returns -EACCES if that could not be
 * read, and -EAGAIN if the packet has to wait: the QP will then be run again.
 */
int rl_emit(struct rl_burst *burst, struct rl_qp *qp, struct rl_packet *pkt,
	    struct rl_cursor *payload)
{
	int err;

	pkt->pkey = RL_DEFAULT_PKEY;
	if (!rl_qp_is_datagram(qp))
		pkt->dest_qpn = qp->attr.dest_qpn;
	err = emit(burst, qp, pkt, payload);
	if (payload)
		rl_cursor_close(payload);
	rl_burst_spend(burst, pkt->payload_len);
	if (likely(!err))
		return 0;

	if (payload && payload->err == -EACCES)
		return -EACCES;
	if (err == -ENOMEM || err == -EBUSY)
		rl_qp_pause(qp);
	else
		rl_qp_kick(qp);
	return -EAGAIN;
}
