// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds the QP for a packet from the network, and delivers the packet in a burst. */
#include "compat.h"
#include "net/multicast.h"
#include "net/skb.h"
#include "transport/deliver.h"
#include "transport/demux.h"
#include "transport/engine.h"

/* The packets of a batch share one burst, and so draw one ACK. */
static bool receive_unicast(struct rl_qp *qp, struct rl_rx_reader *in)
{
	struct rl_burst burst __uninitialized;
	bool more;

	rl_burst_begin(&burst, qp, RL_BY_PACKET);
	do {
		rl_count_arrival(qp->stats, &in->rx);
		rl_deliver_or_park(qp, in);
		more = rl_rx_next(in);
	} while (more && !in->why.reason && in->pkt.dest_qpn == qp->qpn);
	rl_burst_end(&burst);
	return more;
}

/* QP numbers are unique on a host, so this is all that identifies the sender. */
static bool is_own_datagram(const struct rl_qp *qp, const struct rl_rx_reader *in)
{
	const struct rl_skb_cb *cb = rl_skb_cb(in->skb);

	return (cb->echoed || cb->looped) && in->pkt.src_qpn == qp->qpn;
}

static void receive_at_member(struct rl_dev *dev, u32 qpn, struct rl_rx_reader *in)
{
	struct rl_qp *qp = xa_load(&dev->qps, qpn);
	struct rl_burst burst __uninitialized;

	if (!qp || (qp->blocks_loopback && is_own_datagram(qp, in)))
		return;
	rl_burst_begin(&burst, qp, RL_BY_PACKET);
	rl_deliver_or_park(qp, in);
	rl_burst_end(&burst);
}

static bool receive_packets(struct rl_dev *dev, struct rl_rx_reader *in)
{
	u32 qpn = in->pkt.dest_qpn;
	struct rl_qp *qp = in->rx.multicast ? NULL : xa_load(&dev->qps, qpn);

	if (unlikely(READ_ONCE(dev->forced_down)))
		in->why = RL_WHY(PORT_DOWN);
	if (likely(qp && !in->why.reason))
		return receive_unicast(qp, in);

	/* A multicast packet counts once, for the port, however many QPs get it. */
	rl_count_arrival(&dev->stats, &in->rx);
	if (!in->why.reason && (!in->rx.multicast || qpn != RL_MULTICAST_QPN))
		in->why = RL_WHY(NO_QP, qpn);
	if (in->why.reason || !rl_group_deliver(in->group, in, receive_at_member))
		rl_discard(dev, NULL, &in->rx, &in->why);
	return rl_rx_next(in);
}

static void identify_qp(struct rl_dev *dev, u32 qpn, struct rl_subject *subject)
{
	const struct rl_qp *qp = xa_load(&dev->qps, qpn);

	subject->qpn = qpn;
	if (qp)
		subject->owner = qp->subject.owner;
}

const struct rl_rx_ops rl_receive_ops = {
	.receive = receive_packets,
	.identify = identify_qp,
};
