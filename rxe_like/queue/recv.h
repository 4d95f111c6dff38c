/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Receive queues: a QP's own, and shared ones. */
#ifndef RL_QUEUE_RECV_H
#define RL_QUEUE_RECV_H

#include "mem/key.h"
#include "queue/cq.h"
#include "queue/ring.h"
#include "queue/wqe.h"

struct rl_rq {
	struct rl_ring ring;
	u32 max_sge;
	bool slots_name_wqe;	/* an SRQ of our own provider: see RXE_LIKE_SRQ_WQE */
	spinlock_t post_lock;	/* kernel producers; a leaf, taken with interrupts off */
};

/* Where a message finds its receive, whose keys that may use, and where it completes. */
struct rl_receiver {
	struct rl_srq *srq;		/* NULL for the QP's own receive queue */
	struct rl_cq *cq;
	struct rl_key_user keys;	/* an SRQ's receives belong to the SRQ's PD */
	u32 srqn;			/* 0 unless it is an XRC SRQ */
};

struct rl_srq {
	struct ib_srq ibsrq;
	struct rl_rq rq;
	struct rl_receiver xrc;	/* an XRC SRQ is a receiver itself; others are their QPs' */
	spinlock_t lock;	/* guards taking receives, and the next three; inside a QP's lock */
	u32 taken;		/* receives so far */
	u32 limit;		/* 0 when not armed */
	bool failed;
	unsigned long events;	/* a bit for each enum ib_event_type that is due */
	struct work_struct event_work;
};

static inline struct rl_srq *to_rl_srq(struct ib_srq *ibsrq)
{
	return container_of(ibsrq, struct rl_srq, ibsrq);
}

/* Returns whether an event of the SRQ, which may be NULL, has yet to be delivered. */
static inline bool rl_srq_report_due(struct rl_srq *srq)
{
	return srq && work_busy(&srq->event_work);
}

rl_err_t rl_rq_create(struct rl_rq *rq, const struct rl_buffer_spec *spec, u32 max_wr, u32 max_sge);
int rl_rq_post(struct rl_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr);
int rl_rq_take(struct rl_rq *rq, struct rl_recv *recv, u32 least, struct rl_why *why);

void rl_srq_init(struct rl_srq *srq);
int rl_srq_take(struct rl_srq *srq, struct rl_recv *recv, u32 least, struct rl_why *why);
int rl_srq_swap_ring(struct rl_srq *srq, struct rl_ring *ring);
void rl_srq_fail(struct rl_srq *srq);

#endif /* RL_QUEUE_RECV_H */
