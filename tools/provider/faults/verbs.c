// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* In a trial, every verb that can fail is a place. These stand in front of the provider's own. */
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "faults/calls.h"
#include "faults/faults.h"
#include "faults/trial.h"
#include "qp.h"

#define ACK_TIMEOUT_UNIT_NS	4096ULL
#define POLLS_PER_NAP		16
/* A thread that takes longer than this from one poll to the next has other work. */
#define MAX_POLL_NS		50000
#define MIN_NAP_NS		10000
#define MAX_NAP_NS		100000000

static struct provider_ops next;
static int (*next_submit)(struct qp *qp);
/* The provider makes some objects by way of another verb, which is no place of the program's. */
static __thread bool is_creating;
static __thread struct idling {
	uint64_t polls, nap_ns, used_ns;
} idle;

/* Each takes the op's name, the program's name for it, its parameters, and then its arguments. */
#define CREATOR(type, op, call, ibctx, parameters, ...)						\
	static struct type *our_##op parameters							\
	{											\
		struct type *object;								\
												\
		if (is_creating)								\
			return next.op(__VA_ARGS__);						\
		if (reach(call, ibctx, 0))							\
			return NULL;								\
		is_creating = true;								\
		object = next.op(__VA_ARGS__);							\
		is_creating = false;								\
		trial_note_created(call, object);						\
		return object;									\
	}
#define CHANGER(op, call, ibctx, parameters, ...)						\
	static int our_##op parameters								\
	{											\
		return reach(call, ibctx, 0) ?: next.op(__VA_ARGS__);				\
	}
#define DESTROYER(type, op)									\
	static int our_##op(struct type *object)						\
	{											\
		int err = next.op(object);							\
												\
		/* With EIO the device has gone, and its objects with it. */			\
		if (!err || err == EIO)								\
			trial_note_destroyed(object);						\
		return err;									\
	}

static int reach(const char *call, struct ibv_context *ibctx, uint32_t qpn)
{
	int err = trial_reach(call, ibctx, qpn);

	if (err)
		errno = err;
	return err;
}

CREATOR(ibv_pd, alloc_pd, "ibv_alloc_pd", ibctx, (struct ibv_context *ibctx), ibctx)
CREATOR(ibv_dm, alloc_dm, "ibv_alloc_dm", ibctx,
	(struct ibv_context *ibctx, struct ibv_alloc_dm_attr *attr), ibctx, attr)
CREATOR(ibv_mw, alloc_mw, "ibv_alloc_mw", pd->context,
	(struct ibv_pd *pd, enum ibv_mw_type type), pd, type)
CREATOR(ibv_ah, create_ah, "ibv_create_ah", pd->context,
	(struct ibv_pd *pd, struct ibv_ah_attr *attr), pd, attr)
CREATOR(ibv_cq, create_cq, "ibv_create_cq", ibctx,
	(struct ibv_context *ibctx, int cqe, struct ibv_comp_channel *channel, int vector),
	ibctx, cqe, channel, vector)
CREATOR(ibv_cq_ex, create_cq_ex, "ibv_create_cq_ex", ibctx,
	(struct ibv_context *ibctx, struct ibv_cq_init_attr_ex *attr), ibctx, attr)
CREATOR(ibv_qp, create_qp, "ibv_create_qp", pd->context,
	(struct ibv_pd *pd, struct ibv_qp_init_attr *attr), pd, attr)
CREATOR(ibv_qp, create_qp_ex, "ibv_create_qp_ex", ibctx,
	(struct ibv_context *ibctx, struct ibv_qp_init_attr_ex *attr), ibctx, attr)
CREATOR(ibv_qp, open_qp, "ibv_open_qp", ibctx,
	(struct ibv_context *ibctx, struct ibv_qp_open_attr *attr), ibctx, attr)
CREATOR(ibv_srq, create_srq, "ibv_create_srq", pd->context,
	(struct ibv_pd *pd, struct ibv_srq_init_attr *attr), pd, attr)
CREATOR(ibv_srq, create_srq_ex, "ibv_create_srq_ex", ibctx,
	(struct ibv_context *ibctx, struct ibv_srq_init_attr_ex *attr), ibctx, attr)
CREATOR(ibv_xrcd, open_xrcd, "ibv_open_xrcd", ibctx,
	(struct ibv_context *ibctx, struct ibv_xrcd_init_attr *attr), ibctx, attr)
CREATOR(ibv_mr, reg_mr, "ibv_reg_mr", pd->context,
	(struct ibv_pd *pd, void *addr, size_t length, uint64_t iova, int access),
	pd, addr, length, iova, access)
CREATOR(ibv_mr, reg_dmabuf_mr, "ibv_reg_dmabuf_mr", pd->context,
	(struct ibv_pd *pd, uint64_t offset, size_t length, uint64_t iova, int fd, int access),
	pd, offset, length, iova, fd, access)
CREATOR(ibv_mr, reg_dm_mr, "ibv_reg_dm_mr", pd->context,
	(struct ibv_pd *pd, struct ibv_dm *dm, uint64_t offset, size_t length,
	 unsigned int access), pd, dm, offset, length, access)

CHANGER(advise_mr, "ibv_advise_mr", pd->context,
	(struct ibv_pd *pd, enum ibv_advise_mr_advice advice, uint32_t flags, struct ibv_sge *sges,
	uint32_t count), pd, advice, flags, sges, count)
CHANGER(attach_mcast, "ibv_attach_mcast", qp->context,
	(struct ibv_qp *qp, const union ibv_gid *gid, uint16_t lid), qp, gid, lid)
CHANGER(modify_cq, "ibv_modify_cq", cq->context,
	(struct ibv_cq *cq, struct ibv_modify_cq_attr *attr), cq, attr)
CHANGER(modify_srq, "ibv_modify_srq", srq->context,
	(struct ibv_srq *srq, struct ibv_srq_attr *attr, int mask), srq, attr, mask)
CHANGER(query_device_ex, "ibv_query_device", ibctx,
	(struct ibv_context *ibctx, const struct ibv_query_device_ex_input *input,
	struct ibv_device_attr_ex *attr, size_t size), ibctx, input, attr, size)
CHANGER(query_port, "ibv_query_port", ibctx,
	(struct ibv_context *ibctx, uint8_t port, struct ibv_port_attr *attr), ibctx, port, attr)
CHANGER(query_qp, "ibv_query_qp", qp->context,
	(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask, struct ibv_qp_init_attr *init),
	qp, attr, mask, init)
CHANGER(query_srq, "ibv_query_srq", srq->context,
	(struct ibv_srq *srq, struct ibv_srq_attr *attr), srq, attr)
CHANGER(req_notify_cq, "ibv_req_notify_cq", cq->context,
	(struct ibv_cq *cq, int solicited_only), cq, solicited_only)
CHANGER(rereg_mr, "ibv_rereg_mr", mr->context,
	(struct ibv_mr *mr, int flags, struct ibv_pd *pd, void *addr, size_t length, int access),
	mr, flags, pd, addr, length, access)
CHANGER(resize_cq, "ibv_resize_cq", cq->context, (struct ibv_cq *cq, int cqe), cq, cqe)

DESTROYER(ibv_xrcd, close_xrcd)
DESTROYER(ibv_mw, dealloc_mw)
DESTROYER(ibv_pd, dealloc_pd)
DESTROYER(ibv_mr, dereg_mr)
DESTROYER(ibv_ah, destroy_ah)
DESTROYER(ibv_cq, destroy_cq)
DESTROYER(ibv_qp, destroy_qp)
DESTROYER(ibv_srq, destroy_srq)
DESTROYER(ibv_dm, free_dm)

/* As with fault rules, a program can always take a QP down. */
static int our_modify_qp(struct ibv_qp *qp, struct ibv_qp_attr *attr, int mask)
{
	bool ends = mask & IBV_QP_STATE &&
		    (attr->qp_state == IBV_QPS_ERR || attr->qp_state == IBV_QPS_RESET);
	int err = (ends ? 0 : reach("ibv_modify_qp", qp->context, qp->qp_num)) ?:
		  next.modify_qp(qp, attr, mask);

	if (!err && mask & IBV_QP_TIMEOUT && mask & IBV_QP_RETRY_CNT)
		trial_note_timeout((attr->retry_cnt + 1) * ACK_TIMEOUT_UNIT_NS << attr->timeout);
	return err;
}

static int refuse_receives(int err, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	if (err && bad_wr)
		*bad_wr = wr;
	return err;
}

static int our_post_recv(struct ibv_qp *qp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	return refuse_receives(reach("ibv_post_recv", qp->context, qp->qp_num), wr, bad_wr) ?:
	       next.post_recv(qp, wr, bad_wr);
}

static int our_post_srq_recv(struct ibv_srq *srq, struct ibv_recv_wr *wr,
			     struct ibv_recv_wr **bad_wr)
{
	return refuse_receives(reach("ibv_post_srq_recv", srq->context, 0), wr, bad_wr) ?:
	       next.post_srq_recv(srq, wr, bad_wr);
}

static int our_submit(struct qp *qp)
{
	struct ibv_qp *ibqp = &qp->verbs.qp;
	bool reliable = ibqp->qp_type != IBV_QPT_UD && ibqp->qp_type != IBV_QPT_UC;
	int err = reach(reliable ? "ibv_post_send" : "ibv_post_send unreliable", ibqp->context,
			ibqp->qp_num);

	idle = (struct idling){};
	if (!err)
		return next_submit(qp);
	sq_abort(qp);
	return err;
}

/*
 * A guest skips the time in which it sleeps. So a thread that does nothing but poll in vain naps,
 * for longer each time, as if it had been preempted. Waiting then costs the host next to nothing.
 */
static void nap(void)
{
	struct timespec used;
	uint64_t used_ns;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	used_ns = used.tv_sec * 1000000000ULL + used.tv_nsec;
	idle.nap_ns = used_ns - idle.used_ns > POLLS_PER_NAP * MAX_POLL_NS ? 0 :
		      MIN(idle.nap_ns + idle.nap_ns / 8 + MIN_NAP_NS, MAX_NAP_NS);
	idle.used_ns = used_ns;
	/* The C library's function would let the thread be cancelled. */
	if (idle.nap_ns)
		syscall(SYS_nanosleep, &(struct timespec){ .tv_nsec = idle.nap_ns }, NULL);
}

static int our_poll_cq(struct ibv_cq *cq, int max, struct ibv_wc *wc)
{
	int polled = -reach("ibv_poll_cq", cq->context, 0) ?: next.poll_cq(cq, max, wc);

	if (polled)
		idle = (struct idling){};
	else if (++idle.polls % POLLS_PER_NAP == 0)
		nap();
	return polled;
}

/* Returns the error with which a trial fails ibv_open_device(), or 0. */
int faults_refuse_open(void)
{
	return trial_reach("ibv_open_device", NULL, 0);
}

#define WRAPPED(X)										\
	X(advise_mr) X(alloc_dm) X(alloc_mw) X(alloc_pd) X(attach_mcast) X(close_xrcd)		\
	X(create_ah) X(create_cq) X(create_cq_ex) X(create_qp) X(create_qp_ex) X(create_srq)	\
	X(create_srq_ex) X(dealloc_mw) X(dealloc_pd) X(dereg_mr) X(destroy_ah) X(destroy_cq)	\
	X(destroy_qp) X(destroy_srq) X(free_dm) X(modify_cq) X(modify_qp) X(modify_srq)		\
	X(open_qp) X(open_xrcd) X(poll_cq) X(post_recv) X(post_srq_recv) X(query_device_ex)	\
	X(query_port) X(query_qp) X(query_srq) X(reg_dm_mr) X(reg_dmabuf_mr) X(reg_mr)		\
	X(req_notify_cq) X(rereg_mr) X(resize_cq)
#define WRAP(op) ops->op = our_##op;

/* All of a process's contexts have the same @ops. */
void faults_attach(struct ibv_context *ibctx, struct provider_ops *ops)
{
	struct context *ctx = to_context(ibctx);

	calls_intercept(load_relaxed(&ctx->status->failing_verbs));
	if (!trial_join())
		return;
	next = *ops;
	next_submit = ctx->submit;
	ctx->submit = our_submit;
	WRAPPED(WRAP)
}
