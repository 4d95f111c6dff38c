/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The responder is the half of a QP that carries out its peer's requests.
 *
 *   responder_rx.c  checks a request's PSN and its place in the message
 *   execute.c       carries out a request that is in sequence
 *   xrc.c           finds the SRQ that an XRC request names
 *   refuse.c        decides who hears of a refused request, and how
 *   responder_tx.c  sends the responses, and then the ACK or NAK
 *
 * Receiving a request never sends a packet. The receiving half notes here what the
 * peer is owed, and the sending half sends that at the end of the burst.
 *
 * Sends and writes are placed as they arrive, and one ACK covers any number of
 * them. A read, atomic, flush or atomic write needs a response of its own, and
 * occupies one of the "responder resources" that max_dest_rd_atomic counts. The
 * resource outlasts the response, because the peer repeats a request whose response
 * was lost, and the specification forbids executing an atomic twice.
 *
 * This header holds the responder's state, all of which the QP's lock guards.
 */
#ifndef RL_TRANSPORT_RESPONDER_H
#define RL_TRANSPORT_RESPONDER_H

#include "mem/dma.h"
#include "queue/wqe.h"

struct rl_receiver;
struct rl_srq;

/* A responder resource: a request that needs a response of its own. */
struct rl_resource {
	union {
		u64 va;					/* where a read starts, as last requested */
		u64 original[RXE_LIKE_MAX_WORDS];	/* what an atomic found in memory */
	};
	u32 rkey;
	u32 length;
	u32 first_psn;		/* these two are the PSNs of the original request */
	u32 psns;
	u32 psn;		/* a repeated read may start at a later PSN */
	u32 unsent;		/* packets of the response that have yet to be sent */
	u32 msn;
	u32 srqn;		/* for XRC */
	u8 kind;		/* enum rxe_like_op, or 0 if it has never been used */
	u8 width;		/* of an atomic */
	bool responded;		/* the whole response has been sent at least once */
};

/* A fatal error that waits until the NAK for the refused request has been sent. */
struct rl_pending_error {
	u8 reason;		/* 0 if there is none */
	u8 status;		/* for the receive in use, or 0 if that is only flushed */
	u8 event;		/* raised if no receive reports the error */
};

struct rl_responder {
	u32 psn;		/* that the next request must have */
	u32 msn;		/* messages completed */
	u32 executed;		/* PSNs executed so far, up to RL_PSN_HALF */

	/* The message that is arriving. */
	u8 kind;		/* enum rxe_like_op, or 0 between messages */
	u32 offset;
	bool filled;		/* all of it is placed, and only its invalidation is left to do */
	struct rxe_sge write;	/* the RETH of a write */
	struct rl_recv *recv;	/* the receive in use, if receiver is set */
	const struct rl_receiver *receiver;
	u32 srqn;		/* that it names, for XRC */
	struct rl_srq *xrc_srq;	/* the SRQ that was last selected, unless that is gone */

	/* The resources are a ring with free-running indices. Its size is a power of two. */
	struct rl_resource *resources;
	u32 num_resources;
	u32 accepted;		/* the index of the next resource to fill */
	u32 responding;		/* no resource before this one has packets to send */
	struct rl_line line;	/* of the read whose response is being sent */

	/* The ACK or NAK, which follows the responses. */
	u32 ack_psn;
	u8 ack_syndrome;
	bool ack_due;

	bool nak_sent;		/* it ignores requests until psn arrives, or on UC a new message */
	bool rnr_sent;		/* that NAK was an RNR NAK */
	bool established;	/* IB_EVENT_COMM_EST has been raised */
	struct rl_pending_error error;

	/* These belong to reorder.c. */
	struct rl_reorder *reorder;	/* NULL until it first pauses */
	u64 paused_until;		/* or 0 */
};

static inline struct rl_resource *rl_resource_at(const struct rl_responder *resp, u32 index)
{
	return &resp->resources[index & (resp->num_resources - 1)];
}

static inline bool rl_responses_unsent(const struct rl_responder *resp)
{
	return resp->responding != resp->accepted;
}

/* Replaces any ACK or NAK that has not been sent yet. */
static inline void rl_owe_ack(struct rl_responder *resp, u32 psn, u8 syndrome)
{
	resp->ack_psn = psn;
	resp->ack_syndrome = syndrome;
	resp->ack_due = true;
}

#endif /* RL_TRANSPORT_RESPONDER_H */
