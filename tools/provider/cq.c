// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The life of a CQ, arming it, and its table of work queues. */
#include "checker/checker.h"
#include "cq.h"
#include "report.h"

#define FIRST_BUCKETS	4
#define KNOWN_ATTRS	(IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD)
#define KNOWN_FLAGS	(IBV_CREATE_CQ_ATTR_SINGLE_THREADED | IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)
#define TIMESTAMPS	(IBV_WC_EX_WITH_COMPLETION_TIMESTAMP | \
			 IBV_WC_EX_WITH_COMPLETION_TIMESTAMP_WALLCLOCK)

/* A newer RDMA core refuses a size of 0 before the driver can say why. */
static int refuse_empty(struct ibv_context *ibctx, int cqe)
{
	struct ibv_device_attr attr;

	if (cqe)
		return 0;
	return ibv_query_device(ibctx, &attr) ?:
	       refuse(ibctx, EINVAL, OUT_OF_RANGE, RXE_LIKE_ARG_CQE, cqe, 1, attr.max_cqe);
}

static int create_in_kernel(struct cq *cq, struct ibv_context *ibctx,
			    const struct ibv_cq_init_attr_ex *attr)
{
	WITH_DATA(REQUEST(create_cq), struct rxe_like_cq_cmd) req = {};
	RESPONSE(create_cq, struct rxe_like_ring_info) resp = {};
	struct mapping reserved;
	int err;

	if (attr->wc_flags & TIMESTAMPS)
		req.driver.flags |= RXE_LIKE_CQ_TIMESTAMPS;
	if (attr->flags & IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN)
		req.driver.flags |= RXE_LIKE_CQ_IGNORE_OVERRUN;
	err = ring_reserve(&reserved, cq->parent, attr->cqe, &req.driver.ring) ?:
	      cmd.create_cq(ibctx, attr->cqe, attr->channel, attr->comp_vector, &cq->ibcq, &req,
			    sizeof(req), &resp, sizeof(resp));
	if (err)
		goto release;
	err = call_driver(ibctx, QUERY_CQN, ATTR_HANDLE(CQ, cq->ibcq.handle),
			  ATTR_OUT(RXE_LIKE_ATTR_CQN, cq->ring.mem.cqn)) ?:
	      ring_map(&cq->ring, ibctx, &reserved, &resp.driver);
	if (!err)
		return 0;
	cmd.destroy_cq(&cq->ibcq);
release:
	mapping_destroy(&reserved);
	return err;
}

/* The members of @attr that its mask leaves out are zero. */
static struct cq *new_cq(struct ibv_context *ibctx, const struct ibv_cq_init_attr_ex *attr)
{
	bool shared = needs_locks(attr->parent_domain);
	struct cq *cq = calloc(1, sizeof(*cq));
	int err;

	if (!cq)
		return NULL;
	cq->parent = attr->parent_domain;
	/* Even if only one thread polls, others may create and destroy the CQ's QPs. */
	lock_init(&cq->lock, shared);
	lock_init(&cq->batch_lock, shared && !(attr->flags & IBV_CREATE_CQ_ATTR_SINGLE_THREADED));
	cq->bucket_mask = FIRST_BUCKETS - 1;
	cq->buckets = calloc(FIRST_BUCKETS, sizeof(*cq->buckets));
	err = !cq->buckets ? ENOMEM :
	      refuse_empty(ibctx, attr->cqe) ?: create_in_kernel(cq, ibctx, attr);
	if (err) {
		free(cq->buckets);
		return discard(cq, err);
	}
	if (cq->parent)
		count_user(&to_pd(cq->parent)->users, 1);
	return cq;
}

struct ibv_cq *cq_create(struct ibv_context *ibctx, int cqe, struct ibv_comp_channel *channel,
			 int comp_vector)
{
	struct ibv_cq_init_attr_ex attr = { cqe, .channel = channel, .comp_vector = comp_vector };

	return (struct ibv_cq *)new_cq(ibctx, &attr);
}

struct ibv_cq_ex *cq_create_ex(struct ibv_context *ibctx, struct ibv_cq_init_attr_ex *given)
{
	struct ibv_cq_init_attr_ex attr = {};
	struct cq *cq;

	memcpy(&attr, given, offsetof(struct ibv_cq_init_attr_ex, flags));
	if (attr.comp_mask & IBV_CQ_INIT_ATTR_MASK_FLAGS)
		attr.flags = given->flags;
	if (attr.comp_mask & IBV_CQ_INIT_ATTR_MASK_PD)
		attr.parent_domain = given->parent_domain;
	if (attr.comp_mask & ~KNOWN_ATTRS)
		return discard(NULL, unsupported(ibctx, EOPNOTSUPP, COMP_MASK, attr.comp_mask));
	if (attr.flags & ~KNOWN_FLAGS)
		return discard(NULL, unsupported(ibctx, EOPNOTSUPP, CQ_FLAGS, attr.flags));
	if (attr.wc_flags & ~(IBV_WC_STANDARD_FLAGS | TIMESTAMPS))
		return discard(NULL, unsupported(ibctx, EOPNOTSUPP, WC_FLAGS, attr.wc_flags));
	cq = new_cq(ibctx, &attr);
	if (cq)
		cq_set_pollers(&cq->ex);
	return (struct ibv_cq_ex *)cq;
}

/* The device moves the unpolled entries, so nobody may poll until the new ring is mapped. */
int cq_resize(struct ibv_cq *ibcq, int cqe)
{
	WITH_DATA(REQUEST(resize_cq), struct rxe_like_cq_cmd) req = {};
	RESPONSE(resize_cq, struct rxe_like_ring_info) resp = {};
	struct cq *cq = to_cq(ibcq);
	struct mapping reserved;
	int err = ring_reserve(&reserved, cq->parent, cqe, &req.driver.ring);

	err = err ?: refuse_empty(ibcq->context, cqe);
	lock(&cq->lock);
	err = err ?: cmd.resize_cq(ibcq, cqe, &req, sizeof(req), &resp, sizeof(resp));
	if (err)
		mapping_destroy(&reserved);
	else
		err = ring_map(&cq->ring, ibcq->context, &reserved, &resp.driver);
	unlock(&cq->lock);
	return err;
}

int cq_modify(struct ibv_cq *ibcq, struct ibv_modify_cq_attr *attr)
{
	EXTENDED_REQUEST(modify_cq) req = {};

	if (attr->attr_mask != IBV_CQ_ATTR_MODERATE)
		return unsupported(ibcq->context, EINVAL, ATTR_MASK, attr->attr_mask);
	return cmd.modify_cq(ibcq, attr, &req, sizeof(req));
}

int cq_destroy(struct ibv_cq *ibcq)
{
	struct cq *cq = to_cq(ibcq);
	int err = cmd.destroy_cq(ibcq);

	if (err)
		return err;
	mapping_destroy(&cq->ring.mapping);
	if (cq->parent)
		count_user(&to_pd(cq->parent)->users, -1);
	free(cq->buckets);
	checker_free(cq);
	return 0;
}

int cq_arm(struct ibv_cq *ibcq, int solicited_only)
{
	int err = injected_error(ibcq->context, RXE_LIKE_VERB_REQ_NOTIFY_CQ, ibcq->handle);
	struct cq *cq = to_cq(ibcq);

	if (unlikely(err))
		return err;
	lock(&cq->lock);
	err = ring_arm(&cq->ring, solicited_only);
	unlock(&cq->lock);
	return err;
}

static void link_source(struct source **buckets, uint32_t mask, struct source *source)
{
	source->next = buckets[source->key & mask];
	buckets[source->key & mask] = source;
}

/* Without memory the chains only grow longer. */
static void double_buckets(struct cq *cq)
{
	uint32_t mask = cq->bucket_mask << 1 | 1;
	struct source **buckets = calloc(mask + 1, sizeof(*buckets)), *source;

	if (!buckets)
		return;
	for (uint32_t i = 0; i <= cq->bucket_mask; i++) {
		while ((source = cq->buckets[i])) {
			cq->buckets[i] = source->next;
			link_source(buckets, mask, source);
		}
	}
	free(cq->buckets);
	cq->buckets = buckets;
	cq->bucket_mask = mask;
}

void cq_attach(struct cq *cq, struct source *source)
{
	lock(&cq->lock);
	/* A CQ may serve only send queues, whose keys are all odd. */
	if (++cq->sources > cq->bucket_mask / 2)
		double_buckets(cq);
	link_source(cq->buckets, cq->bucket_mask, source);
	unlock(&cq->lock);
}

/* Once this returns, no poller uses the work queue. */
void cq_detach(struct cq *cq, struct source *source)
{
	struct source **link;

	lock(&cq->lock);
	link = &cq->buckets[source->key & cq->bucket_mask];
	while (*link != source)
		link = &(*link)->next;
	*link = source->next;
	cq->sources--;
	unlock(&cq->lock);
}

struct ibv_cq *rxe_like_create_cq(struct ibv_context *context, int cqe, void *cq_context,
				  struct ibv_comp_channel *channel, int comp_vector)
{
	if (!is_our_context(context))
		return discard(NULL, EOPNOTSUPP);
	return ibv_create_cq(context, cqe, cq_context, channel, comp_vector);
}

struct ibv_cq_ex *rxe_like_create_cq_ex(struct ibv_context *context,
					struct ibv_cq_init_attr_ex *attr)
{
	if (!is_our_context(context))
		return discard(NULL, EOPNOTSUPP);
	return ibv_create_cq_ex(context, attr);
}

int rxe_like_query_ring(struct ibv_cq *ibcq, struct rxe_like_ring *ring)
{
	struct cq *cq = to_cq(ibcq);
	int err;

	if (!ibcq || !is_our_context(ibcq->context))
		return EINVAL;
	if (!__atomic_exchange_n(&to_context(ibcq->context)->raw, true, __ATOMIC_RELAXED))
		checker_raw_reader(ibcq->context);
	lock(&cq->lock);
	*ring = cq->ring.mem;
	err = ring_is_lost(&cq->ring) ? EINVAL : 0;
	unlock(&cq->lock);
	return err;
}
