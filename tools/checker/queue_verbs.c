// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The lives of QPs, SRQs and CQs. A NIC may grant exactly what is asked for, so a checked queue
 * gets no more, though its ring is larger.
 */
#include "acks.h"
#include "completion.h"
#include "crowd.h"
#include "hold.h"
#include "late.h"
#include "peer.h"
#include "queue_verbs.h"
#include "send.h"
#include "wakeup.h"

#define PORT		1
#define MAX_GIDS	32
/* A NIC gets through a few requests while the verb that flushes them is on its way. */
#define OUTRUN_FLUSH	8

static void queue_init(struct queue *queue, struct object *object, struct wq *wq, struct ibv_pd *pd,
		       uint32_t number)
{
	TAILQ_INIT(&queue->requests);
	if (!wq->ring)
		return;
	queue->object = object;
	queue->wq = wq;
	queue->pd_handle = pd->handle;
	queue->number = number;
	queue_fit_index(queue);
	wq->check = queue;
}

static void queue_end(struct queue *queue)
{
	queue_finish_all(queue);
	queue_free_index(queue);
}

/* An SRQ's receives count towards a CQ only as long as they can reach no other. */
static void srq_feeds(struct queue *queue, struct ibv_cq *ibcq)
{
	struct cq_state *state = to_cq(ibcq)->check;

	queue->cq = first_time(&queue->has_had_cq) || queue->cq == state ? state : NULL;
	state->has_srq = true;
}

/* The object is about to stop, at @site or with its process. Its rings are still there. */
void queues_stop(struct object *object, const struct site *site)
{
	struct qp_state *state = (struct qp_state *)object;
	struct request *request;

	if (object->type != OBJECT_QP || !state->sq.wq || object->is_changing)
		return;
	release_abandoned(&state->sq, site, UINT32_MAX);
	TAILQ_FOREACH(request, &state->sq.requests, in_queue)
		hold_check_source(request);
}

/* No completion of the object will be seen any more. */
void queues_finish(struct object *object)
{
	struct qp_state *state = (struct qp_state *)object;

	if (object->type == OBJECT_QP) {
		queue_finish_all(&state->sq);
		queue_finish_all(&state->rq);
	} else if (object->type == OBJECT_SRQ) {
		queue_finish_all(&((struct srq_state *)object)->rq);
	} else if (object->type == OBJECT_CQ) {
		wakeup_forget((struct cq_state *)object);
	}
}

static void forget_qp(struct object *object)
{
	struct qp_state *state = (struct qp_state *)object;

	queue_end(&state->sq);
	queue_end(&state->rq);
}

static void follow_qp(struct qp *qp, struct ibv_qp_cap real_cap, struct site *site)
{
	struct ibv_qp *ibqp = &qp->verbs.qp;
	struct srq *srq = qp->recv_source.srq;
	struct qp_state *state;

	state = object_create(OBJECT_QP, sizeof(*state), ibqp, ibqp->context, site);
	object_use(&state->object, 0, ibqp->pd);
	object_use(&state->object, 1, ibqp->send_cq);
	object_use(&state->object, 2, ibqp->recv_cq);
	object_use(&state->object, 3, srq);
	state->object.forget = forget_qp;
	state->qp = qp;
	state->real_cap = real_cap;
	queue_init(&state->sq, &state->object, &qp->sq, ibqp->pd, ibqp->qp_num);
	queue_init(&state->rq, &state->object, &qp->rq, ibqp->pd, ibqp->qp_num);
	state->sq.qp = state;
	state->rq.qp = state;
	state->sq.cq = state->sq.wq ? to_cq(ibqp->send_cq)->check : NULL;
	state->rq.cq = state->rq.wq ? to_cq(ibqp->recv_cq)->check : NULL;
	state->receives = srq ? srq->rq.check : qp->rq.check;
	if (srq)
		srq_feeds(srq->rq.check, ibqp->recv_cq);
}

static struct ibv_qp *create_qp_ex(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr)
{
	static const char verb[] = "ibv_create_qp";
	struct ibv_qp_cap asked = attr->cap, real_cap;
	struct ibv_qp *ibqp;
	struct site *site;

	if (attr->qp_type != IBV_QPT_XRC_RECV &&
	    (is_destroyed(attr->pd, verb) || is_destroyed(attr->send_cq, verb) ||
	     (attr->qp_type != IBV_QPT_XRC_SEND &&
	      (is_destroyed(attr->recv_cq, verb) || is_destroyed(attr->srq, verb)))))
		return NULL;
	ibqp = runtime.real.create_qp_ex(ibctx, attr);
	if (!ibqp)
		return note_failure(verb, errno);
	real_cap = attr->cap;
	qp_grant_only(to_qp(ibqp), &asked, &attr->cap);
	site = site_here();
	check_lock();
	follow_qp(to_qp(ibqp), real_cap, site);
	check_unlock();
	if (attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS && to_qp(ibqp)->sq.check)
		builders_wrap(&to_qp(ibqp)->verbs.ex);
	return ibqp;
}

static int query_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask,
		    struct ibv_qp_init_attr *init)
{
	return is_destroyed(ibqp, "ibv_query_qp") ? EINVAL :
	       runtime.real.query_qp(ibqp, attr, mask, init);
}

/* Data that must not be used before its completion has no order to promise. */
static int data_in_order(struct ibv_qp *ibqp, enum ibv_wr_opcode opcode, uint32_t flags)
{
	return opcode == IBV_WR_RDMA_WRITE ?
	       runtime.real.query_qp_data_in_order(ibqp, opcode, flags) : 0;
}

/* Resetting or destroying a QP has removed its completions, and so some of its SRQ's receives. */
static void drop_requests(struct qp_state *state, struct site *site)
{
	struct queue *shared = state->receives == &state->rq ? NULL : state->receives;
	struct request *request, *next;

	queue_note_purge(&state->sq, site);
	queue_note_purge(&state->rq, site);
	queues_finish(&state->object);
	peer_reset(state);
	connection_ended();
	for (request = shared ? TAILQ_FIRST(&shared->requests) : NULL; request; request = next) {
		next = TAILQ_NEXT(request, in_queue);
		if (shared->object->is_changing ||
		    to_srq(shared->object->handle)->wqes[request->index].posted)
			continue;
		if (shared->cq)
			store_relaxed(&shared->cq->purged, site);
		request_finish(request);
	}
}

static void connect_qp(struct qp_state *state, const struct ibv_qp_attr *attr, int mask,
		       const union ibv_gid *gid)
{
	struct ibv_qp *ibqp = &state->qp->verbs.qp;
	struct queue *receives = state->receives;

	if (gid && mask & IBV_QP_DEST_QPN && receives) {
		state->key = peer_key(gid, ibqp->qp_num);
		state->peer_key = peer_key(&attr->ah_attr.grh.dgid, attr->dest_qp_num);
	}
	if (mask & IBV_QP_RNR_RETRY)
		state->retries_for_ever = attr->rnr_retry == RNR_RETRY_FOR_EVER;
	peer_publish(state);
	if (!(mask & IBV_QP_STATE) || attr->qp_state != IBV_QPS_RTR || !receives)
		return;
	to_cq(ibqp->recv_cq)->check->is_connected = true;
	/* libibverbs does the same when this returns. */
	ibqp->state = IBV_QPS_RTR;
	if (receives->count)
		check_cq_size(TAILQ_LAST(&receives->requests, requests));
}

static void publish_datagrams(const struct qp_state *state)
{
	struct ibv_gid_entry gids[MAX_GIDS];
	ssize_t count = ibv_query_gid_table(state->object.ibctx, gids, MAX_GIDS, 0);

	check_lock();
	while (count-- > 0)
		peer_publish_datagrams(state, &gids[count].gid);
	check_unlock();
}

static void before_flush(struct qp_state *state, const struct site *site)
{
	release_abandoned(&state->sq, site, OUTRUN_FLUSH);
	late_on_flush(state->sq.cq);
	late_on_flush(state->rq.cq);
}

static void check_retries(const struct ibv_qp_attr *attr, int mask, const struct site *site)
{
	if (mask & IBV_QP_RETRY_CNT && mask & IBV_QP_TIMEOUT &&
	    (!attr->retry_cnt || !attr->timeout))
		report(NOTE(NO_RETRY, NULL, { "connected", site }),
		       "The QP never sends a lost packet again, because its %s is 0.",
		       attr->retry_cnt ? "timeout" : "retry_cnt");
}

static int modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	enum ibv_qp_state next = mask & IBV_QP_STATE ? attr->qp_state : IBV_QPS_UNKNOWN;
	struct queue *sends = to_qp(ibqp)->sq.check;
	struct site *site = site_here();
	union ibv_gid gid;
	bool has_gid;
	int err;

	if (is_destroyed(ibqp, "ibv_modify_qp"))
		return EINVAL;
	if (!sends)
		return runtime.real.modify_qp(ibqp, attr, mask);
	has_gid = mask & IBV_QP_AV &&
		  !ibv_query_gid(ibqp->context, PORT, attr->ah_attr.grh.sgid_index, &gid);
	check_lock();
	if (next == IBV_QPS_RTR && has_gid)
		peer_before_ready(peer_key(&gid, ibqp->qp_num),
				  peer_key(&attr->ah_attr.grh.dgid, attr->dest_qp_num), site);
	if (next == IBV_QPS_RESET)
		queues_stop(sends->object, site);
	else if (next == IBV_QPS_ERR)
		before_flush(sends->qp, site);
	else
		release_queue(sends);
	check_unlock();
	err = runtime.real.modify_qp(ibqp, attr, mask);
	if (err) {
		note_failure("ibv_modify_qp", err);
		return err;
	}
	check_lock();
	check_retries(attr, mask, site);
	if (next == IBV_QPS_RESET)
		drop_requests(sends->qp, site);
	else if (next == IBV_QPS_ERR)
		connection_ended();
	else
		connect_qp(sends->qp, attr, mask, has_gid ? &gid : NULL);
	check_unlock();
	if (next == IBV_QPS_RTR && ibqp->qp_type == IBV_QPT_UD && sends->qp->receives)
		publish_datagrams(sends->qp);
	return 0;
}

/* Returns a suspicion of a hang. */
static struct place *begin_destroy(struct object *object, const struct site *site, uint32_t got,
				   const uint32_t *acknowledged)
{
	object->is_changing = true;
	return acks_check(&(struct events){ object_name(object), got, load_relaxed(acknowledged),
					    site, { "created", object->created } });
}

static int destroy_qp(struct ibv_qp *ibqp)
{
	struct site *site = site_here();
	struct object *object;
	struct place *hang = NULL;
	int err;

	if (is_destroyed(ibqp, "ibv_destroy_qp"))
		return EINVAL;
	check_lock();
	/* A second handle on an XRC QP is not followed. */
	object = object_find(ibqp);
	if (object) {
		queues_stop(object, site);
		hang = begin_destroy(object, site, object->async_events, &ibqp->events_completed);
	}
	check_unlock();
	err = runtime.real.destroy_qp(ibqp);
	if (!object)
		return err;
	check_lock();
	withdraw(&hang);
	if (!err)
		drop_requests((struct qp_state *)object, site);
	object_end_destroy(object, site, err);
	check_unlock();
	return err;
}

static void forget_srq(struct object *object)
{
	queue_end(&((struct srq_state *)object)->rq);
}

static void put_limits(const struct srq *srq, struct ibv_srq_attr *attr)
{
	attr->max_wr = srq->rq.depth;
	attr->max_sge = srq->rq.max_sge;
}

static int query_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	int err = is_destroyed(ibsrq, "ibv_query_srq") ? EINVAL :
		  runtime.real.query_srq(ibsrq, attr);

	if (!err)
		put_limits(to_srq(ibsrq), attr);
	return err;
}

static struct ibv_srq *follow_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr asked,
				  struct ibv_srq_attr *granted)
{
	struct srq_state *state;
	struct site *site;
	struct srq *srq;

	if (!ibsrq)
		return note_failure("ibv_create_srq", errno);
	srq = to_srq(ibsrq);
	wq_grant_only(&srq->rq, asked.max_wr, asked.max_sge);
	put_limits(srq, granted);
	site = site_here();
	check_lock();
	state = object_create(OBJECT_SRQ, sizeof(*state), ibsrq, ibsrq->context, site);
	object_use(&state->object, 0, ibsrq->pd);
	state->object.forget = forget_srq;
	queue_init(&state->rq, &state->object, &srq->rq, ibsrq->pd, ibsrq->handle);
	if (srq->verbs.type == IBV_SRQT_XRC) {
		object_use(&state->object, 1, srq->verbs.cq);
		srq_feeds(&state->rq, srq->verbs.cq);
	}
	check_unlock();
	return ibsrq;
}

static struct ibv_srq *create_srq(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_attr asked = attr->attr;

	return is_destroyed(pd, "ibv_create_srq") ? NULL :
	       follow_srq(runtime.real.create_srq(pd, attr), asked, &attr->attr);
}

static struct ibv_srq *create_srq_ex(struct ibv_context *ibctx, struct ibv_srq_init_attr_ex *attr)
{
	struct ibv_srq_attr asked = attr->attr;

	return is_destroyed(attr->pd, "ibv_create_srq_ex") ? NULL :
	       follow_srq(runtime.real.create_srq_ex(ibctx, attr), asked, &attr->attr);
}

static int modify_srq(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	struct queue *queue = to_srq(ibsrq)->rq.check;
	int err;

	if (is_destroyed(ibsrq, "ibv_modify_srq"))
		return EINVAL;
	check_lock();
	queue->object->is_changing = mask & IBV_SRQ_MAX_WR;
	check_unlock();
	err = runtime.real.modify_srq(ibsrq, attr, mask);
	check_lock();
	queue->object->is_changing = false;
	check_unlock();
	return err;
}

static int destroy_srq(struct ibv_srq *ibsrq)
{
	struct object *object = to_srq(ibsrq)->rq.check->object;
	struct site *site = site_here();
	struct place *hang;
	int err;

	if (is_destroyed(ibsrq, "ibv_destroy_srq"))
		return EINVAL;
	check_lock();
	hang = object->holders ? NULL :
	       begin_destroy(object, site, object->async_events, &ibsrq->events_completed);
	object->is_changing = true;
	check_unlock();
	err = runtime.real.destroy_srq(ibsrq);
	check_lock();
	withdraw(&hang);
	if (!err)
		queues_finish(object);
	object_end_destroy(object, site, err);
	check_unlock();
	return err;
}

static struct ibv_cq *follow_cq(struct ibv_cq *ibcq, int asked, struct ibv_comp_channel *channel,
				bool may_overrun)
{
	struct cq_state *state;
	struct site *site;

	if (!ibcq)
		return note_failure("ibv_create_cq", errno);
	site = site_here();
	ibcq->cqe = MIN(ibcq->cqe, MAX(asked, 1));
	check_lock();
	state = object_create(OBJECT_CQ, sizeof(*state), ibcq, ibcq->context, site);
	state->cq = to_cq(ibcq);
	state->cq->check = state;
	state->may_overrun = may_overrun;
	object_use(&state->object, 0, channel);
	if (channel)
		wakeup_note_fd(channel->fd);
	wakeup_note_fd(ibcq->context->async_fd);
	check_unlock();
	return ibcq;
}

static struct ibv_cq *create_cq(struct ibv_context *ibctx, int cqe,
				struct ibv_comp_channel *channel, int comp_vector)
{
	if (is_destroyed(channel, "ibv_create_cq"))
		return NULL;
	return follow_cq(runtime.real.create_cq(ibctx, cqe, channel, comp_vector), cqe, channel,
			 false);
}

static struct ibv_cq_ex *create_cq_ex(struct ibv_context *ibctx, struct ibv_cq_init_attr_ex *attr)
{
	struct ibv_cq_ex *ex;

	if (is_destroyed(attr->channel, "ibv_create_cq_ex"))
		return NULL;
	ex = runtime.real.create_cq_ex(ibctx, attr);
	follow_cq(ibv_cq_ex_to_cq(ex), attr->cqe, attr->channel,
		  attr->comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS &&
		  attr->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN);
	return ex;
}

static int resize_cq(struct ibv_cq *ibcq, int cqe)
{
	struct object *object = &to_cq(ibcq)->check->object;
	int err;

	if (is_destroyed(ibcq, "ibv_resize_cq"))
		return EINVAL;
	check_lock();
	/* On a NIC this verb takes far longer than the requests that were posted before it. */
	release_all();
	object->is_changing = true;
	check_unlock();
	err = runtime.real.resize_cq(ibcq, cqe);
	check_lock();
	if (!err)
		ibcq->cqe = MIN(ibcq->cqe, MAX(cqe, 1));
	object->is_changing = false;
	check_unlock();
	return err;
}

static void detach_srqs(const struct cq_state *state)
{
	if (!state->has_srq)
		return;
	for_each_object(object) {
		struct srq_state *srq = (struct srq_state *)object;

		if (object->type == OBJECT_SRQ && srq->rq.cq == state)
			srq->rq.cq = NULL;
	}
}

static int destroy_cq(struct ibv_cq *ibcq)
{
	struct cq_state *state = to_cq(ibcq)->check;
	struct object *object = &state->object;
	struct site *site = site_here();
	struct place *hang = NULL;
	int err;

	if (is_destroyed(ibcq, "ibv_destroy_cq"))
		return EINVAL;
	check_lock();
	late_before_destroy(state);
	if (!object->holders)
		hang = begin_destroy(object, site, state->events, &ibcq->comp_events_completed) ?:
		       begin_destroy(object, site, object->async_events,
				     &ibcq->async_events_completed);
	object->is_changing = true;
	check_unlock();
	err = runtime.real.destroy_cq(ibcq);
	check_lock();
	withdraw(&hang);
	if (!err) {
		wakeup_forget(state);
		detach_srqs(state);
	}
	object_end_destroy(object, site, err);
	check_unlock();
	return err;
}

void queue_verbs_wrap(struct provider_ops *ops)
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
	ops->query_srq = query_srq;
	ops->resize_cq = resize_cq;
}
