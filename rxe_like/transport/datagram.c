// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/port.h"
#include "transport/ah.h"
#include "transport/complete.h"
#include "transport/datagram.h"
#include "transport/emit.h"
#include "transport/execute.h"

/* A work request with this bit in its Q_Key sends the QP's own. */
#define CONTROLLED_QKEY	BIT(31)
/* Where NICs report the network type to programs, and UCX looks for it. */
#define SL_FOR_IPV4	2

/* Completes @pkt and sets its route. Returns false if @wqe has failed instead. */
bool rl_datagram_address(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe,
			 struct rl_packet *pkt)
{
	const struct rl_ah *ah = rl_ah_find(&qp->keys, wqe->ud.ah);
	u32 mtu = ib_mtu_enum_to_int(rl_port_mtu(qp->dev));
	struct rl_path path;

	if (unlikely(!ah)) {
		rl_wqe_fail(qp, wqe, IB_WC_LOC_QP_OP_ERR, &RL_WHY(WR_AH, wqe->ud.ah));
		return false;
	}
	if (unlikely(wqe->length > mtu)) {
		rl_wqe_fail(qp, wqe, IB_WC_LOC_LEN_ERR, &RL_WHY(WR_LENGTH, wqe->length, 0, mtu));
		return false;
	}

	pkt->dest_qpn = wqe->ud.qpn;
	pkt->src_qpn = qp->qpn;
	pkt->qkey = wqe->ud.qkey & CONTROLLED_QKEY || qp->type == IB_QPT_GSI ? qp->attr.qkey :
									       wqe->ud.qkey;
	memcpy(&path, &ah->path, sizeof(path));
	path.sport = rdma_get_udp_sport(path.flow_label, qp->qpn, pkt->dest_qpn);
	rl_emit_set_path(burst, qp, &path);
	return true;
}

/* The IPv6 header, or twenty zeros and the IPv4 header. */
static int fill_grh(struct rl_burst *burst, struct rl_qp *qp, const struct rl_rx *rx)
{
	size_t len = rx->ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	u8 grh[sizeof(struct ib_grh)] __aligned(4) = {};
	void *header = grh + sizeof(grh) - len;
	struct rl_cursor from;

	memcpy(header, rx->headers, len);
	/* Programs check it, and a batch or a looped packet has none that is right. */
	if (!rx->ipv6)
		ip_send_check(header);
	rl_cursor_flat(&from, grh, sizeof(grh));
	return rl_fill_recv(burst, qp, rx, &from, 0, sizeof(grh));
}

/* Returns 0, or -EAGAIN if the packet has to be offered again. */
int rl_datagram_receive(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;
	struct rl_cursor payload = *rx->payload;
	struct rl_completion c;
	int err;

	/* The payload first: if that does not fit, nothing is written. */
	err = rl_take_recv(qp, rx) ?:
	      rl_fill_recv(burst, qp, rx, &payload, sizeof(struct ib_grh), pkt->payload_len) ?:
	      fill_grh(burst, qp, rx);
	if (err)
		return rl_is_retry(err) ? err : 0;

	c = rl_recv_completion(pkt, sizeof(struct ib_grh) + pkt->payload_len);
	c.src_qpn = pkt->src_qpn;
	c.vlan_id = rx->vlan_id;
	c.network = rx->ipv6 ? RXE_LIKE_CQE_IPV6 : RXE_LIKE_CQE_IPV4;
	c.sl = rx->ipv6 || rl_qp_is_kernel(qp) ? 0 : SL_FOR_IPV4;
	rl_count(qp->stats, RL_CNT_IN_SENDS);
	rl_complete_recv(qp, &c, RXE_LIKE_OP_SEND);
	return 0;
}
