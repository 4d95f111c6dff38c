// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a queue pair. An XRC sender has no receive queue, and an XRC target has no queue. */
#include "ah.h"
#include "qp.h"
#include "srq.h"

#define KNOWN_ATTRS	(IBV_QP_INIT_ATTR_PD | IBV_QP_INIT_ATTR_XRCD | \
			 IBV_QP_INIT_ATTR_CREATE_FLAGS | IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)

static const struct shape {
	uint32_t domain;		/* the attribute that it needs; 0 for an unknown type */
	bool sends, receives;
	uint32_t create_flags;
} shapes[] = {
	[IBV_QPT_RC]		= { IBV_QP_INIT_ATTR_PD, true, true },
	[IBV_QPT_UC]		= { IBV_QP_INIT_ATTR_PD, true, true },
	[IBV_QPT_UD]		= { IBV_QP_INIT_ATTR_PD, true, true,
				    IBV_QP_CREATE_BLOCK_SELF_MCAST_LB },
	[IBV_QPT_XRC_SEND]	= { IBV_QP_INIT_ATTR_PD, true, false },
	[IBV_QPT_XRC_RECV]	= { IBV_QP_INIT_ATTR_XRCD, false, false },
};

static int check_request(struct ibv_context *ibctx, const struct ibv_qp_init_attr_ex *attr)
{
	enum ibv_qp_type type = attr->qp_type;
	uint32_t given = attr->comp_mask;
	const struct shape *shape;

	if (type >= ARRAY_SIZE(shapes) || !shapes[type].domain)
		return unsupported(ibctx, EOPNOTSUPP, QP_TYPE, type);
	shape = &shapes[type];
	if (given & ~KNOWN_ATTRS)
		return unsupported(ibctx, EOPNOTSUPP, COMP_MASK, given);
	if (given & IBV_QP_INIT_ATTR_CREATE_FLAGS && attr->create_flags & ~shape->create_flags)
		return unsupported(ibctx, EOPNOTSUPP, CREATE_FLAGS, attr->create_flags);
	if (given & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS && !qp_has_builders(type, attr->send_ops_flags))
		return unsupported(ibctx, EOPNOTSUPP, SEND_OPS_FLAGS, attr->send_ops_flags);
	if (!(given & shape->domain))
		return unsupported(ibctx, EINVAL, COMP_MASK, given);
	if (!shape->sends && !attr->xrcd)
		return unsupported(ibctx, EINVAL, XRCD, 0);
	if (shape->sends && !attr->send_cq)
		return unsupported(ibctx, EINVAL, SEND_CQ, 0);
	if (shape->receives && attr->srq && to_srq(attr->srq)->verbs.type != IBV_SRQT_BASIC)
		return unsupported(ibctx, EINVAL, SRQ, (uintptr_t)attr->srq);
	return shape->receives && !attr->recv_cq ? unsupported(ibctx, EINVAL, RECV_CQ, 0) : 0;
}

/* Keeps only the attributes that this type of QP has, since programs fill in others too. */
static struct ibv_qp_init_attr_ex relevant_part(const struct ibv_qp_init_attr_ex *given)
{
	const struct shape *shape = &shapes[given->qp_type];
	struct ibv_qp_init_attr_ex attr = {
		.qp_context = given->qp_context,
		.send_cq = shape->sends ? given->send_cq : NULL,
		.recv_cq = shape->receives ? given->recv_cq : NULL,
		.srq = shape->receives ? given->srq : NULL,
		.cap = given->cap,
		.qp_type = given->qp_type,
		.sq_sig_all = given->sq_sig_all,
		.comp_mask = shape->domain | (given->comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS),
		.pd = shape->sends ? given->pd : NULL,
		.xrcd = shape->sends ? NULL : given->xrcd,
	};

	if (attr.comp_mask & IBV_QP_INIT_ATTR_CREATE_FLAGS)
		attr.create_flags = given->create_flags;
	return attr;
}

static struct qp *new_qp(struct ibv_pd *pd)
{
	struct qp *qp = calloc(1, sizeof(*qp));

	if (qp) {
		lock_init(&qp->sq.lock, needs_locks(pd));
		lock_init(&qp->rq.lock, needs_locks(pd));
	}
	return qp;
}

static void free_qp(struct qp *qp)
{
	mapping_destroy(&qp->sq.mapping);
	mapping_destroy(&qp->rq.mapping);
	checker_free(qp);
}

/* Leaves the granted capabilities in @attr. */
static int create_in_kernel(struct qp *qp, struct ibv_context *ibctx,
			    struct ibv_qp_init_attr_ex *attr)
{
	WITH_DATA(EXTENDED_REQUEST(create_qp), struct rxe_like_qp_cmd) req = {};
	RESPONSE(ex_create_qp, struct rxe_create_qp_resp) resp = {};
	bool has_sq = attr->send_cq, has_rq = attr->recv_cq && !attr->srq;
	const struct ibv_qp_cap *cap = &attr->cap;
	int err = 0;

	if (has_sq)
		err = wq_reserve(&qp->sq, attr->pd, RXE_LIKE_RESOURCE_SQ, cap->max_send_wr,
				 cap->max_send_sge, cap->max_inline_data, &req.driver.sq);
	if (has_rq && !err)
		err = wq_reserve(&qp->rq, attr->pd, RXE_LIKE_RESOURCE_RQ, cap->max_recv_wr,
				 cap->max_recv_sge, 0, &req.driver.rq);
	err = err ?: cmd.create_qp_ex2(ibctx, &qp->verbs.qp, attr, &req, sizeof(req), &resp,
				       sizeof(resp), NULL);
	if (err)
		return err;
	if (has_sq)
		err = wq_map(&qp->sq, ibctx, &resp.driver.sq_mi);
	if (has_rq && !err)
		err = wq_map(&qp->rq, ibctx, &resp.driver.rq_mi);
	if (err)
		cmd.destroy_qp(&qp->verbs.qp);
	return err;
}

static void init_queues(struct qp *qp, const struct ibv_qp_init_attr_ex *attr)
{
	uint32_t qpn = qp->verbs.qp.qp_num;

	if (!attr->send_cq)
		return;
	count_user(&to_pd(attr->pd)->users, 1);
	qp->sq.depth = attr->cap.max_send_wr;
	qp->sq.max_sge = attr->cap.max_send_sge;
	qp->max_inline = attr->cap.max_inline_data;
	qp->signal_all = attr->sq_sig_all;
	qp->send_source = (struct source){ .key = source_key(qpn, true), .wq = &qp->sq };
	cq_attach(to_cq(attr->send_cq), &qp->send_source);

	if (!attr->recv_cq)
		return;
	qp->rq.depth = attr->cap.max_recv_wr;
	qp->rq.max_sge = attr->cap.max_recv_sge;
	qp->recv_source = (struct source){
		.key = source_key(qpn, false),
		.wq = &qp->rq,
		.srq = attr->srq ? to_srq(attr->srq) : NULL,
	};
	cq_attach(to_cq(attr->recv_cq), &qp->recv_source);
}

struct ibv_qp *qp_create_ex(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *given)
{
	int err = check_request(ibctx, given);
	struct ibv_qp_init_attr_ex attr;
	struct qp *qp;

	if (err)
		return discard(NULL, err);
	attr = relevant_part(given);
	qp = new_qp(attr.pd);
	if (!qp)
		return NULL;
	err = create_in_kernel(qp, ibctx, &attr);
	if (err) {
		free_qp(qp);
		return discard(NULL, err);
	}
	given->cap = attr.cap;
	/* An XRC target does not use its PD, but librdmacm reads it back from the QP. */
	if (given->comp_mask & IBV_QP_INIT_ATTR_PD)
		qp->verbs.qp.pd = given->pd;
	init_queues(qp, &attr);
	if (given->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		qp_set_builders(qp);
	return &qp->verbs.qp;
}

struct ibv_qp *qp_create(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp_init_attr_ex ex = { .comp_mask = IBV_QP_INIT_ATTR_PD, .pd = pd };
	struct ibv_qp *ibqp;

	/* The extended structure starts with the same members. */
	memcpy(&ex, attr, offsetof(struct ibv_qp_init_attr_ex, comp_mask));
	ibqp = verbs_get_ctx(pd->context)->create_qp_ex(pd->context, &ex);
	attr->cap = ex.cap;
	return ibqp;
}

/* Gets another handle on an XRC target QP, which lives until its last handle is destroyed. */
struct ibv_qp *qp_open(struct ibv_context *ibctx, struct ibv_qp_open_attr *attr)
{
	REQUEST(open_qp) req = {};
	struct ib_uverbs_create_qp_resp resp;
	struct qp *qp = new_qp(NULL);
	int err;

	if (!qp)
		return NULL;
	err = cmd.open_qp(ibctx, &qp->verbs.qp, sizeof(qp->verbs), attr, &req, sizeof(req), &resp,
			  sizeof(resp));
	return err ? discard(qp, unsupported(ibctx, err, QP_NUM, attr->qp_num)) : &qp->verbs.qp;
}

/* The device has let go of the QP's requests. Removes the completions that nobody has polled. */
static void clean_cqs(struct qp *qp)
{
	struct ibv_qp *ibqp = &qp->verbs.qp;
	uint32_t abandoned;
	uint64_t unused;

	if (ibqp->send_cq)
		cq_clean(to_cq(ibqp->send_cq), &qp->send_source);
	if (!ibqp->recv_cq)
		return;
	abandoned = __atomic_exchange_n(&qp_status(qp)->abandoned, 0, __ATOMIC_RELAXED);
	if (abandoned && qp->recv_source.srq)
		srq_retire(qp->recv_source.srq, abandoned - 1, &unused);
	cq_clean(to_cq(ibqp->recv_cq), &qp->recv_source);
}

/* The device has discarded what was posted. Both sides go on from its index. */
static void empty_queue(struct wq *wq)
{
	if (!wq->ring)
		return;
	lock(&wq->lock);
	wq->head = load_relaxed(&wq->ring->producer_index);
	store_release(&wq->tail, wq_consumed(wq));
	unlock(&wq->lock);
}

int qp_modify(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask)
{
	EXTENDED_REQUEST(modify_qp) req = {};
	struct ib_uverbs_ex_modify_qp_resp resp = {};
	struct qp *qp = to_qp(ibqp);
	int err = cmd.modify_qp_ex(ibqp, attr, mask, &req, sizeof(req), &resp, sizeof(resp));

	if (err && mask & IBV_QP_AV)
		explain_address(ibqp->context, ibqp, &attr->ah_attr, err);
	if (!err && mask & IBV_QP_RATE_LIMIT)
		qp->rate_limit = attr->rate_limit;
	if (err || !(mask & IBV_QP_STATE) || attr->qp_state != IBV_QPS_RESET)
		return err;
	qp->rate_limit = 0;
	clean_cqs(qp);
	empty_queue(&qp->sq);
	empty_queue(&qp->rq);
	return 0;
}

/* Each packet is paced, so the typical size does not matter and no larger burst can be had. */
int qp_limit_rate(struct ibv_qp *ibqp, struct ibv_qp_rate_limit_attr *attr)
{
	if (attr->comp_mask)
		return unsupported(ibqp->context, EINVAL, COMP_MASK, attr->comp_mask);
	if (attr->max_burst_sz)
		return unsupported(ibqp->context, EOPNOTSUPP, MAX_BURST_SZ, attr->max_burst_sz);
	return qp_modify(ibqp, &(struct ibv_qp_attr){ .rate_limit = attr->rate_limit },
			 IBV_QP_RATE_LIMIT);
}

/*
 * The fastest copies store bytes in any order. Only a program that asks can rely on the order,
 * so asking is what makes the QP use a slower copy. A datagram's GRH is written after its
 * payload, and an XRC message is placed on behalf of the SRQ.
 */
int qp_order_data(struct ibv_qp *ibqp, enum ibv_wr_opcode opcode, uint32_t flags)
{
	bool connected = ibqp->qp_type == IBV_QPT_RC || ibqp->qp_type == IBV_QPT_UC;
	bool possible = opcode == IBV_WR_RDMA_WRITE || opcode == IBV_WR_RDMA_READ ?
			ibqp->qp_type != IBV_QPT_UD : opcode == IBV_WR_SEND && connected;

	return possible && !call_driver(ibqp->context, ORDER_DATA, ATTR_HANDLE(QP, ibqp->handle));
}

/* These may be less than the device has granted. */
static void put_cap(const struct qp *qp, struct ibv_qp_cap *cap)
{
	if (qp->sq.ring) {
		cap->max_send_wr = qp->sq.depth;
		cap->max_send_sge = qp->sq.max_sge;
		cap->max_inline_data = qp->max_inline;
	}
	if (qp->rq.ring) {
		cap->max_recv_wr = qp->rq.depth;
		cap->max_recv_sge = qp->rq.max_sge;
	}
}

/* Lets a new QP take no more than was @asked for, and says so in @granted. */
void qp_grant_only(struct qp *qp, const struct ibv_qp_cap *asked, struct ibv_qp_cap *granted)
{
	wq_grant_only(&qp->sq, asked->max_send_wr, asked->max_send_sge);
	wq_grant_only(&qp->rq, asked->max_recv_wr, asked->max_recv_sge);
	if (qp->max_inline > asked->max_inline_data)
		qp->max_inline = asked->max_inline_data;
	put_cap(qp, granted);
}

int qp_query(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init)
{
	REQUEST(query_qp) req;
	int err = cmd.query_qp(ibqp, attr, mask & ~IBV_QP_RATE_LIMIT, init, &req, sizeof(req));

	if (err)
		return err;
	if (mask & IBV_QP_RATE_LIMIT)
		attr->rate_limit = to_qp(ibqp)->rate_limit;
	put_cap(to_qp(ibqp), &attr->cap);
	put_cap(to_qp(ibqp), &init->cap);
	return 0;
}

int qp_destroy(struct ibv_qp *ibqp)
{
	struct qp *qp = to_qp(ibqp);
	struct ibv_pd *pd = ibqp->send_cq ? ibqp->pd : NULL;
	int err = cmd.destroy_qp(ibqp);

	if (err)
		return err;
	clean_cqs(qp);
	if (ibqp->send_cq)
		cq_detach(to_cq(ibqp->send_cq), &qp->send_source);
	if (ibqp->recv_cq)
		cq_detach(to_cq(ibqp->recv_cq), &qp->recv_source);
	free_qp(qp);
	if (pd)
		count_user(&to_pd(pd)->users, -1);
	return 0;
}
