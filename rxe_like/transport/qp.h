/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A queue pair: its queues, its attributes, and the state of each part of the transport. */
#ifndef RL_TRANSPORT_QP_H
#define RL_TRANSPORT_QP_H

#include "mem/cursor.h"
#include "net/credit.h"
#include "net/path.h"
#include "queue/cq.h"
#include "queue/recv.h"
#include "transport/congestion.h"
#include "transport/requester.h"
#include "transport/responder.h"
#include "transport/stop.h"

/* How the QP types differ. The transport reads these properties and never compares types. */
struct rl_properties {
	u8 service;		/* enum rl_service: the top bits of its BTH opcodes */
	u8 accepts;		/* the service of the packets that it takes */
	u8 after_send_error;	/* the state that a failed send request leaves the QP in */
	bool reliable;		/* the peer acknowledges requests, and lost ones are sent again */
	bool datagram;		/* each request names its destination, and is one packet */
	bool management;	/* it is QP 1, which has the duties listed in qp.c */
	bool xrc;		/* each request names the SRQ whose receives and PD it uses */
	bool only_responds;	/* it has no send queue, and no PD or CQ of its own */
};

struct rl_sq {
	struct rl_ring ring;
	struct rl_wqe_rules rules;
	spinlock_t post_lock;	/* for kernel producers; a leaf, taken with interrupts off */
	const struct ib_ucontext *ibuc;		/* may ring its doorbell */
	struct rxe_like_qp_status *status;	/* NULL unless the program has our own provider */
	bool watch_for_empty;	/* the stock provider has yet to post an empty message */
	bool has_holds;		/* "rxe-like check" has held a request: see hold.c */
	bool signal_all;
	u32 done;		/* requests finished since the last reset */
};

/* The attributes that the transport acts on. */
struct rl_qp_attr {
	u32 dest_qpn;
	u32 qkey;
	u32 access;
	u8 mtu_shift;
	u8 timeout;
	u8 retry_cnt;
	u8 rnr_retry;
	u8 min_rnr_timer;
	u8 max_rd_atomic;
	u8 max_dest_rd_atomic;
};

/* The last packets that went through the network stack, each way. emit.c says what for. */
struct rl_crossing {
	u64 sent;			/* from rl_packet_mark(), or 0 */
	u64 arrived;
	unsigned long arrived_at;	/* in jiffies */
};

static inline u64 rl_packet_mark(const struct rl_packet *pkt)
{
	return (u64)(pkt->opcode + 1) << 32 | pkt->psn;
}

/*
 * The data path finds a QP under RCU. It is allocated separately from the core's
 * struct ib_qp, which is freed without a grace period. A destroyed QP is dead and
 * in RESET, where nothing outside this struct is touched except the device.
 */
struct rl_qp {
	spinlock_t lock;		/* guards all that changes; taken with bottom halves off */
	u8 type;			/* enum ib_qp_type */
	u8 state;			/* enum ib_qp_state */
	bool dead;
	bool blocks_loopback;		/* it does not get its own multicast datagrams */
	struct rl_properties is;	/* of its type: qp->is.reliable */
	u32 qpn;
	struct rl_dev *dev;
	struct rl_stats *stats;		/* the port's, or those of a bound counter */
	struct rl_qp_attr attr;
	struct rl_key_user keys;
	struct rl_key_hint key_hint;

	struct rl_sq sq;
	struct rl_cq *send_cq;		/* NULL for an XRC target */
	struct rl_rq rq;		/* absent with an SRQ, and for XRC */
	struct rl_receiver receiver;	/* all zero for XRC */
	const struct ib_xrcd *xrcd;	/* an XRC target's domain; only ever compared */
	struct ib_qp *ibqp;

	struct rl_requester req;
	struct rl_responder resp;
	struct rl_congestion congestion;
	struct rl_moderation moderation;
	struct rl_turn turn;
	struct rl_schedule schedule;
	struct rl_route route;
	struct rl_crossing crossing;
	struct rl_credit *credit;
	struct rl_paging paging;
	struct sk_buff_head parked;	/* packets that wait for a page: see deliver.c */
	struct rl_cq_calls cq_calls;	/* empty whenever the lock is free */
	unsigned long events;		/* a bit for each enum ib_event_type that is due */

	u64 tx_packets, tx_bytes, rx_packets, rx_bytes;
	struct rl_subject subject;	/* how the record of failures names this QP */
	struct rcu_head rcu;
};

static inline u32 rl_qp_mtu(const struct rl_qp *qp)
{
	return 1U << qp->attr.mtu_shift;
}

static inline bool rl_qp_receives(const struct rl_qp *qp)
{
	return qp->state >= IB_QPS_RTR && qp->state != IB_QPS_ERR;
}

static inline bool rl_qp_sends(const struct rl_qp *qp)
{
	return qp->state == IB_QPS_RTS || qp->state == IB_QPS_SQD;
}

static inline bool rl_qp_is_kernel(const struct rl_qp *qp)
{
	return qp->sq.rules.kernel;
}

static inline bool rl_qp_leads_to(const struct rl_qp *qp, const struct rl_qp *peer)
{
	return qp->attr.dest_qpn == peer->qpn &&
	       ipv6_addr_equal(&qp->route.path.saddr, &peer->route.path.daddr) &&
	       ipv6_addr_equal(&qp->route.path.daddr, &peer->route.path.saddr);
}

/* Makes an asynchronous event due. The scheduler then has the worker deliver it. */
static inline void rl_qp_raise(struct rl_qp *qp, enum ib_event_type event)
{
	lockdep_assert_held(&qp->lock);

	__set_bit(event, &qp->events);
}

/* The QPs of all devices, by number and under RCU. It may lack some, so it gives only hints. */
extern struct xarray rl_all_qps;

const struct rl_properties *rl_properties_of(enum ib_qp_type type);
void rl_qp_explain(struct rl_qp *qp, const struct rl_why *why, bool inbound);
void rl_qp_set_state(struct rl_qp *qp, enum ib_qp_state state);

#endif /* RL_TRANSPORT_QP_H */
