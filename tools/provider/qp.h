/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Queue pairs, and the slots of their send queues. */
#ifndef QP_H
#define QP_H

#include "cq.h"
#include "report.h"
#include "wq.h"

/* Opcodes that older versions of <infiniband/verbs.h> lack. */
enum {
	WR_FLUSH	= 14,
	WR_ATOMIC_WRITE	= 15,
};

struct qp {
	union private_qp verbs;
	struct wq sq, rq;
	uint32_t max_inline;
	uint32_t rate_limit;		/* the core's query leaves it out */
	bool signal_all;
	/* A program may rely on ENOMEM, so each cause of a full queue is reported only once. */
	bool told_unsignaled, told_unpolled, told_rq_full;
	struct source send_source, recv_source;

	/* The requests from sq.head up to this one are written, but not yet submitted. */
	uint32_t built;
	uint32_t rung;			/* sq.head at the last doorbell */
	/* From ibv_wr_start() to ibv_wr_complete(), while sq.lock is held: */
	pthread_t builder;		/* the thread that holds it, or else 0 */
	struct rxe_send_wqe *current;	/* the slot that setters fill */
	int batch_err;
};

static inline struct qp *to_qp(struct ibv_qp *ibqp)
{
	return container_of(ibqp, struct qp, verbs.qp);
}

static inline struct rxe_like_qp_status *qp_status(const struct qp *qp)
{
	return qp->sq.mapping.start;
}

/* qp.c */
struct ibv_qp *qp_create(struct ibv_pd *pd, struct ibv_qp_init_attr *attr);
struct ibv_qp *qp_create_ex(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr);
struct ibv_qp *qp_open(struct ibv_context *ibctx, struct ibv_qp_open_attr *attr);
int qp_modify(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask);
int qp_limit_rate(struct ibv_qp *ibqp, struct ibv_qp_rate_limit_attr *attr);
int qp_order_data(struct ibv_qp *ibqp, enum ibv_wr_opcode opcode, uint32_t flags);
int qp_query(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
	     struct ibv_qp_init_attr *init);
void qp_grant_only(struct qp *qp, const struct ibv_qp_cap *asked, struct ibv_qp_cap *granted);
int qp_destroy(struct ibv_qp *ibqp);

/* sq.c */
int sq_make_room(struct qp *qp);
int sq_submit(struct qp *qp);
int ring_doorbell(struct ibv_context *ibctx, uint32_t qpn);

/* send.c */
int qp_build_send(struct qp *qp, const struct ibv_send_wr *wr);
int qp_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr);
int qp_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind);

/* builders.c */
bool qp_has_builders(enum ibv_qp_type type, uint64_t send_ops);
void qp_set_builders(struct qp *qp);

/* recv.c */
int qp_post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr);

static inline int qp_ring_doorbell(struct qp *qp)
{
	return ring_doorbell(qp->verbs.qp.context, qp->verbs.qp.qp_num);
}

/* Locks the send queue for new requests. sq_end() or sq_abort() unlocks it. */
static inline void sq_begin(struct qp *qp)
{
	lock(&qp->sq.lock);
	qp->built = qp->sq.head;
}

static inline void sq_abort(struct qp *qp)
{
	unlock(&qp->sq.lock);
}

static inline int sq_end(struct qp *qp)
{
	if (likely(qp->built != qp->sq.head))
		return to_context(qp->verbs.qp.context)->submit(qp);
	sq_abort(qp);
	return 0;
}

/*
 * Starts an empty request in the next slot, or returns an error. The request
 * counts once the caller has advanced qp->built.
 */
static inline int sq_next_slot(struct qp *qp, uint64_t wr_id, uint32_t opcode, uint32_t flags,
			       struct rxe_send_wqe **slot)
{
	int err = injected_error(qp->verbs.qp.context, RXE_LIKE_VERB_POST_SEND,
				 qp->verbs.qp.handle);
	struct rxe_send_wqe *next;

	if (unlikely(!err && wq_is_full(&qp->sq, qp->built)))
		err = sq_make_room(qp);
	if (unlikely(err))
		return err;
	next = wq_slot(&qp->sq, qp->built);
	next->wr.wr_id = wr_id;
	next->wr.opcode = opcode;
	next->wr.send_flags = flags;
	next->RXE_LIKE_XRC_SRQN = 0;
	next->dma.num_sge = 0;
	next->dma.length = 0;
	*slot = next;
	return 0;
}

#endif /* QP_H */
