/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A queue pair: its state, its requester and its responder, under one lock. */
#ifndef RL_TRANSPORT_QP_H
#define RL_TRANSPORT_QP_H

#include "mem/cursor.h"
#include "net/path.h"
#include "net/token.h"
#include "queue/cq.h"
#include "queue/recv.h"

#define RL_MAX_WINDOW	256	/* packets that await an acknowledgment */
#define RL_MIN_WINDOW	4

struct rl_sq {
	struct rl_ring ring;
	struct rl_wqe_rules rules;
	spinlock_t post_lock;	/* kernel producers; a leaf, taken with interrupts off */
	bool signal_all;
	u32 done;		/* requests finished since the last reset */
};

/* When to send again what has not been acknowledged. Times are 0 when not set. */
struct rl_retry {
	u64 waiting_since;	/* for the next acknowledgment; read from the clock lazily */
	u64 probe_at;
	u64 rnr_until;
	u32 usual_wait;		/* the recent peak, in ns */
	u32 drained;		/* bytes that had left our qdisc at waiting_since */
	u16 lossy;		/* acknowledgments until the link counts as clean again */
	u8 backoff;
	u8 retries_left;
	u8 rnr_retries_left;
	u8 rnr_streak;
	bool probe_due;
	bool probed;
	bool recovering;	/* has gone back, and made no progress since */
};

/* In PSN order: unacked <= next <= unsent <= unassigned. */
struct rl_requester {
	struct list_head wqes;	/* the copies of the ring's oldest slots */
	struct rl_wqe *sending;	/* the one that next lies in, or NULL past the last */
	struct rl_wqe *spare;	/* spares the allocator while one request is in flight */
	u32 fetched;
	u32 unacked;
	u32 next;
	u32 unsent;
	u32 unassigned;
	u16 window;
	u16 unasked;		/* packets sent since one last asked for an ACK */
	u8 answers_due;		/* reads and atomics in flight */
	bool announce_drained;
	struct rl_retry retry;
};

/* A read, atomic or flush that has been accepted, and may be asked for again. */
struct rl_answer {
	union {
		u64 va;		/* a read's, at psn */
		u64 original;	/* an atomic's */
	};
	u32 rkey;
	u32 length;
	u32 first_psn;		/* as first requested */
	u32 psns;
	u32 psn;		/* as last requested */
	u32 unsent;		/* packets */
	u32 msn;
	u8 kind;		/* enum rxe_like_op */
	bool given;		/* in full, at least once */
};

/* How the QP fails, once the NAK for a refused request is out. */
struct rl_doom {
	u8 reason;		/* 0 while all is well */
	u8 status;		/* of the receive in use, or 0 to just flush it */
	u8 event;
};

struct rl_responder {
	u32 psn;		/* expected */
	u32 msn;
	u32 executed;		/* PSNs so far, up to RL_PSN_HALF */

	/* The message that is arriving. */
	u8 kind;		/* 0 between messages */
	bool has_recv;
	u32 offset;
	struct rxe_sge target;	/* of a write */
	struct rl_recv *recv;

	/* What is owed to the peer: the answers in order, and then the ACK or NAK. */
	struct rl_answer *answers;
	u32 answer_mask;
	u32 num_answers;	/* max_dest_rd_atomic */
	u32 accepted;		/* free-running */
	u32 answering;		/* none before this one has packets unsent */
	u32 ack_psn;
	u8 ack_syndrome;
	bool ack_due;
	bool silent;		/* has sent a NAK, and waits for psn */
	bool not_ready;		/* that NAK was an RNR */
	bool established;
	struct rl_doom doom;
};

struct rl_congestion {
	u64 next_send;
	u64 changed_at;
	u64 notified_at;
	u32 rate;		/* bytes per ms, or 0 for no limit */
	bool notify_due;
};

struct rl_moderation {
	u64 last_doorbell;	/* 0 unless that one could have waited */
	u8 streak;		/* of doorbells in quick succession */
	u32 last_msn;		/* the responder's, at that time */
	u32 last_length;	/* of the request last fetched */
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
};

/*
 * Apart from the core's struct ib_qp, which is freed without a grace period. The
 * data path finds this under RCU. Once dead it is in RESET, where nothing but
 * the lock, the subject and the device's own fields is touched.
 */
struct rl_qp {
	spinlock_t lock;		/* taken with bottom halves off */
	u8 type;			/* enum ib_qp_type */
	u8 state;			/* enum ib_qp_state */
	bool dead;
	u32 qpn;
	struct rl_dev *dev;
	struct rl_stats *stats;
	struct rl_qp_attr attr;
	struct rl_key_user keys;
	struct rl_key_user recv_keys;	/* an SRQ's receives belong to its PD */

	struct rl_key_hint key_hint;
	struct rl_sq sq;
	struct rl_rq rq;		/* unused with an SRQ */
	struct rl_srq *srq;
	struct rl_cq *send_cq;
	struct rl_cq *recv_cq;
	struct ib_qp *ibqp;

	struct rl_requester req;
	struct rl_responder resp;
	struct rl_congestion congestion;
	struct rl_moderation moderation;
	struct rl_route route;
	struct rl_token *token;
	struct rl_paging paging;
	struct sk_buff_head parked;	/* packets that wait for a page */

	u64 resume_at;			/* a pause that needs no ACK to end; 0 for none */
	u64 timer_at;			/* 0 unless the timer is set */
	unsigned int arming_later;	/* how many callers have promised to set it */
	struct hrtimer timer;
	struct work_struct work;
	unsigned long events;		/* a bit for each enum ib_event_type that is due */

	u64 tx_packets, tx_bytes, rx_packets, rx_bytes;
	struct rl_subject subject;
	struct rcu_head rcu;
};

static inline u32 rl_qp_mtu(const struct rl_qp *qp)
{
	return 1U << qp->attr.mtu_shift;
}

static inline bool rl_qp_is_datagram(const struct rl_qp *qp)
{
	return qp->type == IB_QPT_UD || qp->type == IB_QPT_GSI;
}

static inline enum rl_transport rl_qp_transport(const struct rl_qp *qp)
{
	return qp->type == IB_QPT_RC ? RL_RC : qp->type == IB_QPT_UC ? RL_UC : RL_UD;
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

static inline struct workqueue_struct *rl_qp_wq(const struct rl_qp *qp)
{
	return rl_qp_is_kernel(qp) ? rl_urgent_wq : rl_bulk_wq;
}

/* Has the QP's worker run it. Any context will do. */
static inline void rl_qp_kick(struct rl_qp *qp)
{
	queue_work_on(rl_token_cpu(qp->token), rl_qp_wq(qp), &qp->work);
}

void rl_qp_explain(struct rl_qp *qp, const struct rl_why *why, bool inbound);
void rl_qp_raise(struct rl_qp *qp, enum ib_event_type event);
void rl_qp_pause_until(struct rl_qp *qp, u64 when);
void rl_qp_pause(struct rl_qp *qp);
void rl_qp_set_state(struct rl_qp *qp, enum ib_qp_state state);
bool rl_qp_fault(struct rl_qp *qp, enum rxe_like_action action, u8 direction, u8 op,
		 struct rl_fault *fault);
void rl_watch_init(struct rl_dev *dev);
void rl_watch_destroy(struct rl_dev *dev);

#endif /* RL_TRANSPORT_QP_H */
