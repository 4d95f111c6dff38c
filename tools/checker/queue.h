/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The checker's records of work queues and CQs. The checker's lock guards them. */
#ifndef CHECKER_QUEUE_H
#define CHECKER_QUEUE_H

#include "object.h"
#include "qp.h"
#include "srq.h"

#define RNR_RETRY_FOR_EVER 7

TAILQ_HEAD(requests, request);

/* A send queue, a receive queue or an SRQ. */
struct queue {
	struct object *object;		/* its QP or SRQ */
	struct wq *wq;			/* NULL if the QP has no such queue */
	struct qp_state *qp;		/* NULL for an SRQ */
	uint32_t number, pd_handle;
	struct cq_state *cq;		/* NULL for an SRQ, unless all of its QPs use one */
	bool has_had_cq;
	struct requests requests;	/* that are not known to have finished, oldest first */
	uint32_t count;
	struct request **by_index;
	uint32_t mask;

	/* Of a receive queue or an SRQ: */
	uint64_t pool_key;		/* if it serves many senders: see peer.c */
	uint64_t last_polled;		/* the address of that receive's first buffer */
	struct site *reposted;		/* that buffer, for a message that is on its way */

	/* Of a send queue: */
	struct request *held;		/* the oldest that is held; all later ones are too */
	uint32_t held_signalled;
	uint64_t look_at;		/* the device looks at the queue then, or a little later */
	uint64_t clock_offset;		/* from our clock to the device's */
	uint64_t last_fence;		/* the serial of the last fenced request */

	TAILQ_ENTRY(queue) holding;
};

struct qp_state {
	struct object object;
	struct qp *qp;
	struct queue sq, rq;
	struct queue *receives;		/* rq, its SRQ's, or NULL */
	struct ibv_qp_cap real_cap;	/* what it would have been granted without the checker */
	/* peer.c */
	uint64_t key, peer_key;
	uint32_t receives_posted, messages_sent;
	bool retries_for_ever, has_posted;
};

struct srq_state {
	struct object object;
	struct queue rq;
};

struct cq_state {
	struct object object;
	struct cq *cq;
	uint32_t seen;			/* the entries before this one have been noticed */
	uint32_t sends, receives;	/* completions that may come, but for those of SRQs */
	bool may_overrun;
	bool has_srq;
	bool is_connected;		/* a QP whose receives complete here has reached RTR */
	struct site *unsignalled;	/* posted the last send, if it is unsignalled */
	uint32_t vain_polls;		/* since then, or since the last completion */
	struct place *vain_wait;
	struct site *purged;		/* last dropped requests that were to complete here */

	bool is_at_risk;		/* crowd.c */
	pthread_t flusher;		/* late.c: has flushed a queue since the last poll */

	/* wakeup.c */
	uint32_t events;		/* that the program has got */
	pthread_t poller;		/* the last */
	bool is_drained;		/* the last poll emptied it, and no event has come since */
	struct site *armed;		/* last */
	bool is_unpolled;		/* since then */
	bool expects_event;		/* it has been armed since the last event was got */
	uint32_t backlog_end;		/* of the entries that waited when it was armed */
	bool is_suspect;
	pthread_t sleeper;
	uint64_t slept_at;
	struct place *lost_wakeup;

	LIST_ENTRY(cq_state) suspects;
};

static inline bool cq_may_complete(const struct cq_state *state)
{
	return load_relaxed(&state->sends) || load_relaxed(&state->receives) || state->has_srq;
}

/* Counts the receives that have got a message. Under the checker's lock. */
static inline uint32_t receives_taken(const struct queue *queue)
{
	return queue->object->is_changing || !queue->wq->ring ? 0 : wq_consumed(queue->wq);
}

/* The entry at @offset from the oldest, or NULL. Under the CQ's lock. */
static inline const struct rxe_like_cqe *entry_at(const struct cq_state *state, uint32_t offset)
{
	const struct ring *ring = &state->cq->ring;

	if (ring_is_lost(ring) || offset >= ring->mem.entries)
		return NULL;
	return ring_peek(ring, ring_index(ring) + offset);
}

/* Without the CQ's lock, the ring can be read only while no verb is replacing it. */
static inline bool has_entry_at(const struct cq_state *state, uint32_t offset)
{
	assert_locked();
	return !state->object.is_changing && entry_at(state, offset);
}

static inline bool is_armed(const struct cq_state *state)
{
	return !state->object.is_changing && ring_is_armed(&state->cq->ring);
}

#endif
