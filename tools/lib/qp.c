// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a QP that uses a ring. */
#include <stdlib.h>

#include "cq.h"
#include "next.h"
#include "qp.h"

/* Starts counting for a new QP if it needs that. On failure, destroys it and sets errno. */
static struct ibv_qp *track(struct ibv_qp *ibqp, uint32_t depth, bool signal_all)
{
	struct qp *qp;

	if (!ibqp || !to_cq(ibqp->send_cq))
		return ibqp;
	qp = calloc(1, sizeof(*qp));
	if (qp) {
		pthread_mutex_init(&qp->lock, NULL);
		qp->depth = depth;
		qp->signal_all = signal_all;
		if (!table_set(&to_context(ibqp->context)->qps, ibqp->qp_num, qp))
			return ibqp;
	}
	free(qp);
	next()->destroy_qp(ibqp);
	errno = ENOMEM;
	return NULL;
}

struct ibv_qp *ibv_create_qp(struct ibv_pd *pd, struct ibv_qp_init_attr *attr)
{
	struct ibv_qp *ibqp = next()->create_qp(pd, attr);

	return track(ibqp, attr->cap.max_send_wr, attr->sq_sig_all);
}

struct ibv_qp *qp_create_ex(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr)
{
	struct ibv_qp *ibqp = to_context(ibctx)->provider.create_qp_ex(ibctx, attr);
	struct qp *qp;

	ibqp = track(ibqp, attr->cap.max_send_wr, attr->sq_sig_all);
	qp = ibqp ? to_qp(ibqp) : NULL;
	if (qp && attr->comp_mask & IBV_QP_INIT_ATTR_SEND_OPS_FLAGS)
		qp_wrap_builders(qp, ibv_qp_to_qp_ex(ibqp), attr->send_ops_flags);
	return ibqp;
}

static void clean(struct cq *send_cq, struct cq *recv_cq, uint32_t qpn)
{
	cq_clean(send_cq, qpn);
	if (recv_cq != send_cq)
		cq_clean(recv_cq, qpn);
}

int ibv_modify_qp(struct ibv_qp *ibqp, struct ibv_qp_attr *attr, int attr_mask)
{
	int err = next()->modify_qp(ibqp, attr, attr_mask);
	struct qp *qp = to_qp(ibqp);

	if (err || !(attr_mask & IBV_QP_STATE) || attr->qp_state != IBV_QPS_RESET)
		return err;

	clean(to_cq(ibqp->send_cq), to_cq(ibqp->recv_cq), ibqp->qp_num);
	if (qp) {
		pthread_mutex_lock(&qp->lock);
		qp->posted = 0;
		qp->signalled = 0;
		qp_retire(qp, 0);
		pthread_mutex_unlock(&qp->lock);
	}
	return 0;
}

int ibv_destroy_qp(struct ibv_qp *ibqp)
{
	struct cq *send_cq = to_cq(ibqp->send_cq), *recv_cq = to_cq(ibqp->recv_cq);
	struct qp *qp = to_qp(ibqp);
	uint32_t qpn = ibqp->qp_num;
	int err = next()->destroy_qp(ibqp);

	if (err)
		return err;
	if (qp)
		table_remove(&send_cq->ctx->qps, qpn, qp);
	clean(send_cq, recv_cq, qpn);
	free(qp);
	return 0;
}
