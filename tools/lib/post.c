// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Counting send slots, and the classic ways to fill them. */
#include "cq.h"
#include "qp.h"

/* These four run under the QP's lock. A batch that is not committed leaves no trace. */
void batch_start(struct qp *qp)
{
	qp->built = qp->posted;
	qp->built_signalled = qp->signalled;
}

void batch_add(struct qp *qp, unsigned int send_flags)
{
	qp->built++;
	if (qp->signal_all || send_flags & IBV_SEND_SIGNALED)
		qp->built_signalled = qp->built;
}

void batch_commit(struct qp *qp)
{
	qp->posted = qp->built;
	qp->signalled = qp->built_signalled;
}

static bool within_depth(struct qp *qp)
{
	return (int32_t)(qp->built - __atomic_load_n(&qp->retired, __ATOMIC_RELAXED)) <=
	       (int32_t)qp->depth;
}

/*
 * A program that consumes raw entries does not say which, and the device may
 * have reused their slots. Believe that it has seen all that no longer wait.
 */
static void retire_raw(struct qp *qp, struct ibv_qp *ibqp)
{
	struct cq *cq = to_cq(ibqp->send_cq);
	const struct rxe_like_cqe_aux *waiting;

	pthread_spin_lock(&cq->lock);
	if (ring_resume(&cq->ring) && cq->ring.read_raw) {
		waiting = ring_find_send(&cq->ring, ibqp->qp_num);
		qp_retire(qp, waiting ? waiting->sends_done - 1 : qp->signalled);
	}
	pthread_spin_unlock(&cq->lock);
}

bool batch_fits(struct qp *qp, struct ibv_qp *ibqp)
{
	if (within_depth(qp))
		return true;
	retire_raw(qp, ibqp);
	return within_depth(qp);
}

static void batch_list(struct qp *qp, const struct ibv_send_wr *wr, const struct ibv_send_wr *end)
{
	batch_start(qp);
	for (; wr != end; wr = wr->next)
		batch_add(qp, wr->send_flags);
}

static const struct ibv_context_ops *provider_ops(struct ibv_qp *ibqp)
{
	return &to_context(ibqp->context)->provider.context.ops;
}

/* Posts the whole list, or nothing if there is no room for all of it. */
static int post_whole(struct qp *qp, struct ibv_qp *ibqp, struct ibv_send_wr *wr,
		      struct ibv_send_wr **bad_wr, bool *full)
{
	int err;

	batch_list(qp, wr, NULL);
	*full = !batch_fits(qp, ibqp);
	if (*full)
		return ENOMEM;

	*bad_wr = NULL;
	err = provider_ops(ibqp)->post_send(ibqp, wr, bad_wr);
	/* The device discards whatever is posted before RTS. */
	if (err)
		batch_list(qp, wr, *bad_wr && ibqp->state >= IBV_QPS_RTS ? *bad_wr : wr);
	batch_commit(qp);
	return err;
}

/* The list is the caller's, and may be shared: cut a copy of each request, not the list. */
static int post_singly(struct qp *qp, struct ibv_qp *ibqp, struct ibv_send_wr *wr,
		       struct ibv_send_wr **bad_wr)
{
	struct ibv_send_wr copy, *bad_copy;
	bool full;
	int err;

	for (; wr; wr = wr->next) {
		copy = *wr;
		copy.next = NULL;
		err = post_whole(qp, ibqp, &copy, &bad_copy, &full);
		if (err) {
			*bad_wr = wr;
			return err;
		}
	}
	return 0;
}

int qp_post_send(struct ibv_qp *ibqp, struct ibv_send_wr *wr, struct ibv_send_wr **bad_wr)
{
	struct qp *qp = to_qp(ibqp);
	bool full;
	int err;

	if (!qp || !bad_wr)
		return provider_ops(ibqp)->post_send(ibqp, wr, bad_wr);

	pthread_mutex_lock(&qp->lock);
	err = post_whole(qp, ibqp, wr, bad_wr, &full);
	if (full)
		err = post_singly(qp, ibqp, wr, bad_wr);
	pthread_mutex_unlock(&qp->lock);
	return err;
}

/* The provider posts a type 1 bind without going through the context's post_send. */
int qp_bind_mw(struct ibv_qp *ibqp, struct ibv_mw *mw, struct ibv_mw_bind *bind)
{
	struct qp *qp = to_qp(ibqp);
	int err;

	if (!qp)
		return provider_ops(ibqp)->bind_mw(ibqp, mw, bind);

	pthread_mutex_lock(&qp->lock);
	batch_start(qp);
	batch_add(qp, bind->send_flags);
	err = batch_fits(qp, ibqp) ? provider_ops(ibqp)->bind_mw(ibqp, mw, bind) : ENOMEM;
	if (!err)
		batch_commit(qp);
	pthread_mutex_unlock(&qp->lock);
	return err;
}
