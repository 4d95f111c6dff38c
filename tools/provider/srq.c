// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a shared receive queue, and its list of free WQEs. */
#include "report.h"
#include "srq.h"

#define XRC_ATTRS (IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD | IBV_SRQ_INIT_ATTR_XRCD | \
		   IBV_SRQ_INIT_ATTR_CQ)

static void append_free(struct srq *srq, uint32_t index)
{
	srq->wqes[index].posted = false;
	srq->wqes[srq->last_free].next_free = index;
	srq->last_free = index;
}

/* The list never shrinks, since any of its WQEs may be posted. */
static int set_depth(struct srq *srq, uint32_t depth)
{
	uint32_t count = srq->rq.mask + 1;
	struct srq_wqe *wqes;

	if (count > srq->wqe_count) {
		wqes = reallocarray(srq->wqes, count, sizeof(*wqes));
		if (!wqes)
			return ENOMEM;
		srq->wqes = wqes;
		while (srq->wqe_count < count)
			append_free(srq, srq->wqe_count++);
	}
	srq->rq.depth = depth < count ? depth : count - 1;
	return 0;
}

/* Under the SRQ's lock. With raw readers WQEs would never return, so the ring's slots serve. */
int srq_take_wqe(struct srq *srq, uint64_t wr_id, uint32_t *wqe)
{
	struct ibv_context *ibctx = srq->ibsrq.context;
	bool raw = has_raw_readers(ibctx);
	uint32_t index = srq->first_free;
	struct wq *rq = &srq->rq;

	if (unlikely(!rq->ring))
		return EIO;
	if (unlikely((raw ? rq->head - wq_consumed(rq) : srq->posted) >= rq->depth)) {
		if (first_time(&srq->told_full))
			refuse(ibctx, ENOMEM, QUEUE_FULL, RXE_LIKE_QUEUE_SRQ, rq->depth);
		return ENOMEM;
	}
	if (unlikely(raw)) {
		*wqe = wq_offset(rq, rq->head);
		return 0;
	}
	srq->first_free = srq->wqes[index].next_free;
	srq->wqes[index] = (struct srq_wqe){ .wr_id = wr_id, .posted = true };
	srq->posted++;
	*wqe = index << rq->slot_shift;
	return 0;
}

/* Frees a WQE and gives its wr_id. False if it was not posted. */
bool srq_retire(struct srq *srq, uint32_t wqe, uint64_t *wr_id)
{
	uint32_t index;
	bool posted;

	lock(&srq->rq.lock);
	index = wqe >> srq->rq.slot_shift;
	posted = index < srq->wqe_count && srq->wqes[index].posted;
	if (likely(posted)) {
		*wr_id = srq->wqes[index].wr_id;
		append_free(srq, index);
		srq->posted--;
	}
	unlock(&srq->rq.lock);
	return posted;
}

static void srq_free(struct srq *srq)
{
	mapping_destroy(&srq->rq.mapping);
	free(srq->wqes);
	checker_free(srq);
}

static int check_request(struct ibv_context *ibctx, const struct ibv_srq_init_attr_ex *attr)
{
	uint32_t given = attr->comp_mask;
	enum ibv_srq_type type = given & IBV_SRQ_INIT_ATTR_TYPE ? attr->srq_type : IBV_SRQT_BASIC;
	uint32_t needed = type == IBV_SRQT_XRC ? XRC_ATTRS : IBV_SRQ_INIT_ATTR_PD;

	if (type != IBV_SRQT_BASIC && type != IBV_SRQT_XRC)
		return unsupported(ibctx, EOPNOTSUPP, SRQ_TYPE, type);
	if (given & ~XRC_ATTRS || needed & ~given)
		return unsupported(ibctx, EINVAL, COMP_MASK, given);
	if (type == IBV_SRQT_XRC && !attr->xrcd)
		return unsupported(ibctx, EINVAL, XRCD, 0);
	return type == IBV_SRQT_XRC && !attr->cq ? unsupported(ibctx, EINVAL, RECV_CQ, 0) : 0;
}

static int create_in_kernel(struct srq *srq, struct ibv_context *ibctx,
			    struct ibv_srq_init_attr_ex *attr)
{
	WITH_DATA(REQUEST(create_xsrq), struct rxe_like_user_buffer) req = {};
	RESPONSE(create_srq, struct rxe_create_srq_resp) resp = {};
	int err;

	err = wq_reserve(&srq->rq, attr->pd, RXE_LIKE_RESOURCE_SRQ, attr->attr.max_wr,
			 attr->attr.max_sge, 0, &req.driver) ?:
	      cmd.create_srq_ex(ibctx, &srq->ibsrq, attr, &req, sizeof(req), &resp, sizeof(resp));
	if (err)
		return err;
	err = wq_map(&srq->rq, ibctx, &resp.driver.mi) ?: set_depth(srq, attr->attr.max_wr);
	if (err)
		cmd.destroy_srq(&srq->ibsrq);
	return err;
}

struct ibv_srq *srq_create_ex(struct ibv_context *ibctx, struct ibv_srq_init_attr_ex *attr)
{
	struct srq *srq = calloc(1, sizeof(*srq));
	int err;

	if (!srq)
		return NULL;
	err = check_request(ibctx, attr) ?: create_in_kernel(srq, ibctx, attr);
	if (err) {
		srq_free(srq);
		return discard(NULL, err);
	}
	srq->ibsrq.pd = attr->pd;
	srq->ibsrq.srq_context = attr->srq_context;
	count_user(&to_pd(attr->pd)->users, 1);
	lock_init(&srq->rq.lock, needs_locks(attr->pd));
	srq->rq.max_sge = attr->attr.max_sge;
	if (srq->verbs.type == IBV_SRQT_XRC) {
		srq->xrc_source.key = xrc_source_key(srq->verbs.number);
		srq->xrc_source.srq = srq;
		cq_attach(to_cq(attr->cq), &srq->xrc_source);
	}
	return &srq->ibsrq;
}

struct ibv_srq *srq_create(struct ibv_pd *pd, struct ibv_srq_init_attr *attr)
{
	struct ibv_srq_init_attr_ex ex = {
		attr->srq_context, attr->attr, IBV_SRQ_INIT_ATTR_PD, .pd = pd,
	};
	struct ibv_srq *ibsrq = srq_create_ex(pd->context, &ex);

	attr->attr = ex.attr;
	return ibsrq;
}

int srq_get_number(struct ibv_srq *ibsrq, uint32_t *number)
{
	const struct private_srq *verbs = &to_srq(ibsrq)->verbs;

	if (verbs->type != IBV_SRQT_XRC)
		return unsupported(ibsrq->context, EOPNOTSUPP, SRQ_TYPE, verbs->type);
	*number = verbs->number;
	return 0;
}

/* The command that resizes has no response, and a profile may grant less than the ring holds. */
static int set_granted_depth(struct srq *srq)
{
	struct ibv_srq_attr granted = { .max_wr = srq->rq.mask };

	if (!has_rules(srq->ibsrq.context, RXE_LIKE_VERB_QUERY_SRQ))
		srq_query(&srq->ibsrq, &granted);
	return set_depth(srq, granted.max_wr);
}

/* A new size moves the waiting receives, so nobody may post until the new ring is mapped. */
int srq_modify(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr, int mask)
{
	WITH_DATA(REQUEST(modify_srq), struct rxe_modify_srq_cmd) req = {};
	struct srq *srq = to_srq(ibsrq);
	struct mminfo where = {};
	int err;

	req.driver.mmap_info_addr = (uintptr_t)&where;
	lock(&srq->rq.lock);
	err = cmd.modify_srq(ibsrq, attr, mask, &req, sizeof(req));
	if (!err && mask & IBV_SRQ_MAX_WR) {
		mapping_destroy(&srq->rq.mapping);
		err = wq_map(&srq->rq, ibsrq->context, &where) ?: set_granted_depth(srq);
	}
	unlock(&srq->rq.lock);
	return err;
}

int srq_query(struct ibv_srq *ibsrq, struct ibv_srq_attr *attr)
{
	REQUEST(query_srq) req;

	return cmd.query_srq(ibsrq, attr, &req, sizeof(req));
}

int srq_destroy(struct ibv_srq *ibsrq)
{
	struct pd *pd = to_pd(ibsrq->pd);
	struct srq *srq = to_srq(ibsrq);
	int err = cmd.destroy_srq(ibsrq);

	if (err)
		return err;
	if (srq->xrc_source.srq) {
		cq_clean(to_cq(srq->verbs.cq), &srq->xrc_source);
		cq_detach(to_cq(srq->verbs.cq), &srq->xrc_source);
	}
	srq_free(srq);
	count_user(&pd->users, -1);
	return 0;
}
