/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The requester is the half of a QP that carries out its send queue.
 *
 *   fetch.c         copies a slot of the send queue into a WQE, and gives it PSNs
 *   requester_tx.c  turns WQEs into packets, and carries out those that need none
 *   requester_rx.c  takes ACKs, NAKs and responses, and retires WQEs
 *   retry.c         decides when to send again: timeouts, probes and RNR waits
 *
 * Four PSNs say how far it has come:
 *
 *        unacked            next             unsent           unassigned
 *   done  | sent, and waits  | is to be sent  | fetched, and   | still in the
 *         | for its ACK      | again          | never sent     | send queue
 *
 * A packet is derived from its WQE and its PSN alone. To recover from a loss the
 * requester therefore only sets next back to unacked ("go back N"). On UC and UD
 * a packet counts as acknowledged as soon as it is sent.
 *
 * This header holds the requester's state, all of which the QP's lock guards.
 */
#ifndef RL_TRANSPORT_REQUESTER_H
#define RL_TRANSPORT_REQUESTER_H

#include "queue/wqe.h"

/* The window is the number of packets that may wait for an acknowledgment. */
#define RL_MAX_WINDOW	256
#define RL_MIN_WINDOW	4

/* When to send again what has not been acknowledged. A time is 0 when it is not set. */
struct rl_retry {
	u64 waiting_since;	/* when the wait for the next acknowledgment began */
	u64 probe_at;
	u64 rnr_until;		/* the end of the wait that an RNR NAK asked for */
	u32 usual_wait;		/* the longest recent wait for an ACK, in ns */
	u32 drained;		/* packets that had left our qdisc at waiting_since */
	u16 lossy;		/* acknowledgments until the link counts as clean again */
	u8 backoff;		/* how often the interval between probes has doubled */
	u8 retries_left;
	u8 rnr_retries_left;
	u8 rnr_streak;		/* RNR NAKs since the last progress */
	bool probe_due;		/* a probe is to be sent */
	bool probed;		/* a probe waits for its ACK */
	bool recovering;	/* it has gone back, and has made no progress since */
};

struct rl_requester {
	struct list_head wqes;	/* the copies of the send queue's oldest slots */
	struct rl_wqe *sending;	/* the WQE that next lies in, or NULL past the last */
	struct rl_wqe *spare;	/* a retired WQE, kept to save the next allocation */
	u32 fetched;		/* the length of wqes */
	u32 last_length;	/* of the request that was fetched last */
	u32 unacked;
	u32 next;
	u32 unsent;
	u32 unassigned;
	u16 window;
	u16 since_ack_req;	/* packets sent since the last one that had AckReq set */
	u8 responses_due;	/* reads and atomics in flight */
	bool announce_drained;	/* the consumer has asked for IB_EVENT_SQ_DRAINED */
	bool last_fails_late;	/* the request that was fetched last has a late_status */
	struct rl_retry retry;

	/* These belong to hold.c. */
	u64 held_until;
	u64 sum;		/* of the source of the request that is to start next */
	u32 summed;		/* how many of its bytes that covers */
};

static inline struct rl_wqe *rl_wqe_oldest(struct rl_requester *req)
{
	return list_first_entry_or_null(&req->wqes, struct rl_wqe, link);
}

static inline struct rl_wqe *rl_wqe_after(struct rl_requester *req, struct rl_wqe *wqe)
{
	return list_is_last(&wqe->link, &req->wqes) ? NULL : list_next_entry(wqe, link);
}

/* Returns whether a request has been started and has not yet completed. */
static inline bool rl_requester_busy(struct rl_requester *req)
{
	return req->fetched && rl_wqe_oldest(req)->started;
}

/* Sets the PSN of the next request. No request may be in progress. */
static inline void rl_requester_set_psn(struct rl_requester *req, u32 psn)
{
	req->unacked = psn;
	req->next = psn;
	req->unsent = psn;
	req->unassigned = psn;
	req->window = RL_MAX_WINDOW;
}

/* Goes back N: the next packet to send is the oldest that is not acknowledged. */
static inline void rl_requester_rewind(struct rl_requester *req)
{
	req->sending = rl_wqe_oldest(req);
	req->next = req->unacked;
	req->since_ack_req = 0;
}

#endif /* RL_TRANSPORT_REQUESTER_H */
