// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The lives of QPs, SRQs and CQs. A NIC may grant exactly the depth that is asked
 * for, so a checked send queue or CQ reports no more, though its ring is larger.
 */
#include "state.h"

static struct queue *queue_create(struct wq *wq, struct ibv_pd *pd, uint32_t number,
				  struct site *site)
{
	struct queue *queue = allocate(sizeof(*queue));

	queue->wq = wq;
	queue->pd = pd;
	queue->number = number;
	queue->mask = wq->mask;
	queue->by_index = allocate((wq->mask + 1) * sizeof(*queue->by_index));
	TAILQ_INIT(&queue->requests);
	object_add(&checker.queues, &queue->object, pd->context, site);
	wq->check = queue;
	return queue;
}

/* @queue may be NULL. */
static void empty_queue(struct queue *queue)
{
	while (queue && !TAILQ_EMPTY(&queue->requests))
		request_finish(TAILQ_FIRST(&queue->requests));
}

/*
 * The provider may have freed its own part already. Unless the queue @is_destroyed, only its
 * context is being closed, and a process that shares that may go on using it.
 */
void queue_forget(struct queue *queue, bool is_destroyed)
{
	empty_queue(queue);
	pool_destroy(&queue->pool, is_destroyed);
	TAILQ_REMOVE(&checker.queues, &queue->object, link);
	free(queue->by_index);
	free(queue);
}

static void add_qp_queue(struct qp *qp, struct wq *wq, struct ibv_pd *pd, struct ibv_cq *ibcq,
			 struct site *site)
{
	struct queue *queue;

	if (!wq->ring)
		return;
	queue = queue_create(wq, pd, qp->verbs.qp.qp_num, site);
	queue->qp = qp;
	queue->cq = to_cq(ibcq)->check;
	queue->may_lose_entries = queue->cq->may_overrun;
}

/* An SRQ's receives count towards a CQ only as long as they can reach no other. */
static void srq_feeds(struct queue *queue, struct ibv_cq *ibcq)
{
	struct cq_state *state = to_cq(ibcq)->check;

	queue->cq = first_time(&queue->has_had_cq) || queue->cq == state ? state : NULL;
	queue->may_lose_entries |= state->may_overrun;
}

static struct ibv_qp *create_qp_ex(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr)
{
	uint32_t asked = attr->cap.max_send_wr;
	struct ibv_qp *ibqp = unwatched(checker.real.create_qp_ex(ibctx, attr));
	struct site *site = site_here();
	struct qp *qp = to_qp(ibqp);

	if (!ibqp)
		return NULL;
	if (asked && qp->sq.ring) {
		qp->sq.depth = MIN(asked, qp->sq.depth);
		attr->cap.max_send_wr = qp->sq.depth;
	}
	enter();
	add_qp_queue(qp, &qp->sq, attr->pd, attr->send_cq, site);
	add_qp_queue(qp, &qp->rq, attr->pd, attr->recv_cq, site);
	if (qp->recv_source.srq)
		srq_feeds(qp->recv_source.srq->rq.check, attr->recv_cq);
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		builders_wrap(&qp->verbs.ex);
	leave();
	return ibqp;
}

static int query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init)
{
	int err = checker.real.query_qp(ibqp, attr, mask, init);

	if (!err && to_qp(ibqp)->sq.check) {
		attr->cap.max_send_wr = to_qp(ibqp)->sq.depth;
		init->cap.max_send_wr = to_qp(ibqp)->sq.depth;
	}
	return err;
}

/* Data that must not be used before its completion has no order to promise. */
static int data_in_order(struct ibv_qp *ibqp, enum ibv_wr_opcode opcode, uint32_t flags)
{
	return opcode == IBV_WR_RDMA_WRITE ?
	       checker.real.query_qp_data_in_order(ibqp, opcode, flags) : 0;
}

/* Resetting or destroying a QP has removed its completions, and so some of its SRQ's receives. */
static void drop_cleaned(struct srq *srq)
{
	struct request *request, *next;

	if (!srq)
		return;
	for (request = TAILQ_FIRST(&srq->rq.check->requests); request; request = next) {
		next = TAILQ_NEXT(request, in_queue);
		if (!srq->wqes[request->index].posted)
			request_finish(request);
	}
}

static void before_stopping(struct qp *qp, struct site *site)
{
	if (qp->sq.check)
		release_abandoned(qp->sq.check, site);
	receives_settle();
}

/* The provider locks the send queue in a reset, so the checker's lock cannot be held. */
static int modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state state = mask & IBV_QP_STATE ? attr->qp_state : IBV_QPS_UNKNOWN;
	struct qp *qp = to_qp(ibqp);
	struct queue *receives = qp->recv_source.srq ? qp->recv_source.srq->rq.check : qp->rq.check;
	struct site *site = site_here();
	int err;

	enter();
	if (state == IBV_QPS_RESET || state == IBV_QPS_ERR)
		before_stopping(qp, site);
	else if (qp->sq.check)
		release_queue(qp->sq.check);
	leave();
	err = unwatched(checker.real.modify_qp(ibqp, attr, mask));
	if (err)
		return err;
	enter();
	if (state == IBV_QPS_RESET) {
		empty_queue(qp->sq.check);
		empty_queue(qp->rq.check);
		drop_cleaned(qp->recv_source.srq);
	} else if (state == IBV_QPS_RTR && receives && !TAILQ_EMPTY(&receives->requests)) {
		/* libibverbs does the same when this returns. */
		ibqp->state = state;
		check_cq_size(receives, TAILQ_LAST(&receives->requests, requests));
	}
	leave();
	return 0;
}

/* The provider may free the ring while the checker's lock is dropped. @queue may be NULL. */
static void begin_closing(struct queue *queue)
{
	if (queue)
		queue->is_closing = true;
}

static void end_closing(struct queue *queue, int err)
{
	if (!queue)
		return;
	queue->is_closing = false;
	if (err)
		receives_follow_regions(queue);
	else
		queue_forget(queue, true);
}

/* Destroying waits for events to be acknowledged, by threads that may need the lock. */
static int destroy_qp(struct ibv_qp *ibqp)
{
	struct qp *qp = to_qp(ibqp);
	struct queue *sends = qp->sq.check, *receives = qp->rq.check;
	struct srq *srq = qp->recv_source.srq;
	struct site *site = site_here();
	struct destruction *destruction;
	int err;

	enter();
	before_stopping(qp, site);
	destruction = destruction_begin("QP", sends ? &sends->object : NULL, site);
	begin_closing(sends);
	begin_closing(receives);
	leave();
	err = unwatched(checker.real.destroy_qp(ibqp));
	enter();
	destruction_end(destruction);
	end_closing(sends, err);
	end_closing(receives, err);
	if (!err)
		drop_cleaned(srq);
	leave();
	return err;
}

static struct ibv_srq *adopt_srq(struct ibv_srq *ibsrq, struct ibv_pd *pd)
{
	struct site *site = site_here();
	struct queue *queue;

	if (!ibsrq)
		return NULL;
	enter();
	queue = queue_create(&to_srq(ibsrq)->rq, pd, ibsrq->handle, site);
	queue->srq = to_srq(ibsrq);
	if (queue->srq->verbs.type == IBV_SRQT_XRC)
		srq_feeds(queue, queue->srq->verbs.cq);
	leave();
	return ibsrq;
}

static struct ibv_srq *create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	return adopt_srq(checker.real.create_srq(pd, attr), pd);
}

static struct ibv_srq *create_srq_ex(struct ibv_context *ibctx, struct ibv_srq_init_attr_ex *attr)
{
	return adopt_srq(unwatched(checker.real.create_srq_ex(ibctx, attr)), attr->pd);
}

/* A larger SRQ has more WQEs, and the old ones keep their numbers. */
static int modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	struct queue *queue = to_srq(ibsrq)->rq.check;
	struct request **old;
	int err;

	enter();
	err = checker.real.modify_srq(ibsrq, attr, mask);
	if (queue->wq->mask > queue->mask) {
		old = queue->by_index;
		queue->by_index = memcpy(allocate((queue->wq->mask + 1) * sizeof(*old)), old,
					 (queue->mask + 1) * sizeof(*old));
		queue->mask = queue->wq->mask;
		free(old);
	}
	leave();
	return err;
}

static int destroy_srq(struct ibv_srq *ibsrq)
{
	struct queue *queue = to_srq(ibsrq)->rq.check;
	struct site *site = site_here();
	struct destruction *destruction;
	int err;

	enter();
	receives_settle();
	destruction = destruction_begin("SRQ", &queue->object, site);
	begin_closing(queue);
	leave();
	err = unwatched(checker.real.destroy_srq(ibsrq));
	enter();
	destruction_end(destruction);
	end_closing(queue, err);
	leave();
	return err;
}

static struct ibv_cq *adopt_cq(struct ibv_cq *ibcq, int asked, struct ibv_comp_channel *channel)
{
	struct site *site = site_here();
	struct cq_state *state;

	if (!ibcq)
		return NULL;
	state = allocate(sizeof(*state));
	state->cq = to_cq(ibcq);
	state->cq->check = state;
	/* Whatever the program has promised, the clock's thread uses the CQ too. */
	state->cq->lock.needed = true;
	ibcq->cqe = MIN(ibcq->cqe, MAX(asked, 1));
	enter();
	object_add(&checker.cqs, &state->object, ibcq->context, site);
	note_channel(channel);
	leave();
	return ibcq;
}

static struct ibv_cq *create_cq(struct ibv_context *ibctx, int cqe,
				struct ibv_comp_channel *channel, int comp_vector)
{
	return adopt_cq(checker.real.create_cq(ibctx, cqe, channel, comp_vector), cqe, channel);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *ibctx, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *ex = checker.real.create_cq_ex(ibctx, attr);

	if (adopt_cq(ibv_cq_ex_to_cq(ex), attr->cqe, attr->channel))
		to_cq(ibv_cq_ex_to_cq(ex))->check->may_overrun =
			attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
			attr->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN;
	return ex;
}

static int resize_cq(struct ibv_cq *ibcq, int cqe)
{
	int err;

	enter();
	/* On a NIC this verb takes far longer than the requests that were posted before it. */
	release_all();
	err = checker.real.resize_cq(ibcq, cqe);
	if (!err)
		ibcq->cqe = MIN(ibcq->cqe, MAX(cqe, 1));
	leave();
	return err;
}

void cq_forget(struct cq_state *state)
{
	for_each_object(struct queue, queue, &checker.queues)
		if (queue->cq == state)
			queue->cq = NULL;
	TAILQ_REMOVE(&checker.cqs, &state->object, link);
	free(state);
}

/* Meanwhile the clock must not look at the CQ, which the provider frees. */
static int destroy_cq(struct ibv_cq *ibcq)
{
	struct cq_state *state = to_cq(ibcq)->check;
	struct site *site = site_here();
	struct destruction *destruction;
	int err;

	enter();
	TAILQ_REMOVE(&checker.cqs, &state->object, link);
	destruction = destruction_begin("CQ", &state->object, site);
	leave();
	err = checker.real.destroy_cq(ibcq);
	enter();
	destruction_end(destruction);
	TAILQ_INSERT_TAIL(&checker.cqs, &state->object, link);
	if (!err)
		cq_forget(state);
	leave();
	return err;
}

void queues_wrap(struct provider_ops *ops)
{
	ops->create_cq = create_cq;
	ops->create_cq_ex = create_cq_ex;
	ops->create_qp_ex = create_qp_ex;
	ops->create_srq = create_srq;
	ops->create_srq_ex = create_srq_ex;
	ops->destroy_cq = destroy_cq;
	ops->destroy_qp = destroy_qp;
	ops->destroy_srq = destroy_srq;
	ops->modify_qp = modify_qp;
	ops->modify_srq = modify_srq;
	ops->query_qp = query_qp;
	ops->query_qp_data_in_order = data_in_order;
	ops->resize_cq = resize_cq;
}
