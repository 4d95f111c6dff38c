// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Calls every control-path verb, in a way that survives the failure of any call. */
#include <pthread.h>
#include <rdma/ib_user_ioctl_cmds.h>
#include <rdma/ib_user_ioctl_verbs.h>
#include <rdma/rdma_user_ioctl_cmds.h>
#include <rxe_like_netlink.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "exercise.h"
#include "raw_verbs.h"
#include "system.h"
#include "work.h"

void (*exercise_tweak)(void *arguments, size_t size);

#define tweak(arguments) tweak_bytes(&(arguments), sizeof(arguments))
#define destroy(verb, object) destroy_with((int (*)(void *))(verb), object)

static void tweak_bytes(void *arguments, size_t size)
{
	if (exercise_tweak)
		exercise_tweak(arguments, size);
}

/*
 * Destroys @object, and returns whether there was one. An injected fault can fail
 * this call too, but only once, so try twice. If the fault hit only the copy of the
 * response, the object is gone and the second call gives ENOENT.
 */
static bool destroy_with(int (*verb)(void *), void *object)
{
	check(!object || !verb(object) || !verb(object) || errno == ENOENT);
	return object;
}

static bool protection_domain(struct endpoint *ep)
{
	struct ibv_pd *pd = ibv_alloc_pd(ep->ctx);

	return destroy(ibv_dealloc_pd, pd);
}

static bool region(struct endpoint *ep, uint32_t access)
{
	struct {
		uint64_t addr, length, iova;
		uint32_t access;
	} args = { (uintptr_t)ep->buf + 5, 40000, (uintptr_t)ep->buf + 5, access };
	struct ibv_mr *mr;

	tweak(args);
	mr = ibv_reg_mr_iova2(ep->pd, (void *)args.addr, args.length, args.iova, args.access);
	return destroy(ibv_dereg_mr, mr);
}

static bool pinned_region(struct endpoint *ep)
{
	return region(ep, FULL_ACCESS);
}

static bool on_demand_region(struct endpoint *ep)
{
	return region(ep, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
}

static bool window(struct endpoint *ep)
{
	enum ibv_mw_type type = IBV_MW_TYPE_2;
	struct ibv_mw *mw;

	tweak(type);
	mw = ibv_alloc_mw(ep->pd, type);
	return destroy(ibv_dealloc_mw, mw);
}

/* The destination is never tweaked: nothing may be aimed at an address that is not ours. */
static bool address_handle(struct endpoint *ep)
{
	struct ibv_ah_attr attr = ep->attr.ah_attr;
	struct ibv_ah *ah;

	tweak(attr);
	attr.grh.dgid = ep->attr.ah_attr.grh.dgid;
	ah = ibv_create_ah(ep->pd, &attr);
	return destroy(ibv_destroy_ah, ah);
}

static bool completion_queue(struct endpoint *ep)
{
	struct { int cqe, vector, resized; } args = { 15, 0, 200 };
	struct ibv_cq *cq;
	bool ok;

	tweak(args);
	cq = ibv_create_cq(ep->ctx, args.cqe, NULL, NULL, args.vector);
	ok = cq && !ibv_resize_cq(cq, args.resized) && !ibv_req_notify_cq(cq, 0);
	return destroy(ibv_destroy_cq, cq) && ok;
}

static bool map_ring(struct ibv_context *ctx, struct rxe_like_ring_info info)
{
	void *map;

	tweak(info);
	map = mmap(NULL, info.size, PROT_READ, MAP_SHARED, ctx->cmd_fd, info.offset);
	return map != MAP_FAILED && !munmap(map, info.size);
}

/* The handle is never tweaked, so that no other object is named. */
static bool call_method(struct endpoint *ep, uint16_t method, struct ib_uverbs_attr first,
			struct ib_uverbs_attr second)
{
	struct {
		struct ib_uverbs_ioctl_hdr header;
		struct ib_uverbs_attr attrs[3];
	} command = {
		.header = { .object_id = UVERBS_OBJECT_DEVICE, .driver_id = RDMA_DRIVER_RXE },
		.attrs = { { RXE_LIKE_ATTR_QP, .data = ep->qp->handle }, first, second },
	};
	struct {
		uint16_t attrs, first_length, second_length;
	} args = { second.attr_id ? 3 : 2, first.len, second.len };

	tweak(args);
	command.header.method_id = method;
	command.header.num_attrs = args.attrs % 4;
	command.header.length = sizeof(command.header) + args.attrs % 4 * sizeof(*command.attrs);
	command.attrs[1].len = args.first_length;
	command.attrs[2].len = args.second_length;
	/* Reports are rationed. */
	return !ioctl(ep->ctx->cmd_fd, RDMA_VERBS_IOCTL, &command) || errno == EAGAIN;
}

static bool provider_methods(struct endpoint *ep)
{
	struct ib_uverbs_attr verb = { RXE_LIKE_ATTR_VERB, sizeof(uint32_t) };
	static struct rxe_like_report report[2048];
	uint32_t number = RXE_LIKE_VERB_POST_SEND;
	static uint32_t error[16384];

	*report = (struct rxe_like_report){ .reason = RXE_LIKE_REASON_WR_INLINE };
	tweak(report[0]);
	tweak(number);
	memcpy(&verb.data, &number, sizeof(number));
	return call_method(ep, RXE_LIKE_METHOD_ASK_RULES, verb,
			   (struct ib_uverbs_attr){ RXE_LIKE_ATTR_ERROR, sizeof(*error),
						    .data = (uintptr_t)error }) &&
	       call_method(ep, RXE_LIKE_METHOD_REPORT,
			   (struct ib_uverbs_attr){ RXE_LIKE_ATTR_REPORT, sizeof(*report),
						    .data = (uintptr_t)report },
			   (struct ib_uverbs_attr){});
}

/* The region goes again, and with it the device's hold on whatever page the tallies were in. */
static bool checker_methods(struct endpoint *ep)
{
	static struct rxe_like_tally tallies[RXE_LIKE_RACES] __attribute__((aligned(64)));
	struct ibv_mr *mr = ibv_reg_mr(ep->pd, ep->buf, ep->opts.size, FULL_ACCESS);
	struct rxe_like_inspect inspect = {
		(uintptr_t)ep->buf + 1, 5000,
		RXE_LIKE_INSPECT_READ | RXE_LIKE_INSPECT_LOOSEN | RXE_LIKE_INSPECT_TRACK,
		(uintptr_t)tallies,
	};
	struct rxe_like_hold_cmd hold = { 0, 2, 1000 };
	int err;

	if (!mr)
		return false;
	tweak(inspect);
	tweak(hold);
	err = raw_check_method(ep->ctx, UVERBS_OBJECT_MR, mr->handle, &inspect, sizeof(inspect));
	if (raw_check_method(ep->ctx, UVERBS_OBJECT_QP, ep->qp->handle, &hold, sizeof(hold)))
		err |= !on_stock_provider();
	return !ibv_dereg_mr(mr) && !err;
}

static bool status_page(struct endpoint *ep)
{
	size_t page = getpagesize();

	return map_ring(ep->ctx,
			(struct rxe_like_ring_info){ .offset = (uint64_t)UINT32_MAX * page, page });
}

static bool shared_queue(struct endpoint *ep)
{
	struct ibv_srq_init_attr init = { .attr = { 7, 2 } };
	struct {
		struct ibv_srq_attr attr;
		int mask;
	} change = { { 100, 0, 3 }, IBV_SRQ_MAX_WR | IBV_SRQ_LIMIT };
	struct ibv_srq *srq;
	bool ok;

	tweak(init.attr);
	tweak(change);
	srq = ibv_create_srq(ep->pd, &init);
	ok = srq && !ibv_modify_srq(srq, &change.attr, change.mask) &&
	     !ibv_query_srq(srq, &change.attr);
	return destroy(ibv_destroy_srq, srq) && ok;
}

static bool move(struct endpoint *ep, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = ep->attr;
	int mask = ep_attr_mask(ep, state);

	attr.qp_state = state;
	tweak(attr);
	tweak(mask);
	attr.ah_attr.grh.dgid = ep->attr.ah_attr.grh.dgid;
	return !ibv_modify_qp(ep->qp, &attr, mask);
}

static bool multicast(struct endpoint *ep)
{
	union ibv_gid group = { { [10] = 0xff, 0xff, 239, 1, 2, 3 } };

	if (ibv_attach_mcast(ep->qp, &group, 0))
		return false;
	check(!ibv_detach_mcast(ep->qp, &group, 0) || !ibv_detach_mcast(ep->qp, &group, 0));
	return true;
}

/* The request goes to a QP that does not exist, so the QP is destroyed with its timer running. */
static bool use(struct endpoint *ep)
{
	struct work send = { IBV_WR_SEND, .len = 5000, .unsignalled = true };
	struct ibv_qp_rate_limit_attr rate = { 1000 };
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;

	if (!move(ep, IBV_QPS_INIT) || !move(ep, IBV_QPS_RTR) || !move(ep, IBV_QPS_RTS))
		return false;
	tweak(rate);
	if (!on_stock_provider() && ibv_modify_qp_rate_limit(ep->qp, &rate))
		return false;
	if (ep->opts.type == IBV_QPT_UD ? !multicast(ep) : post_work(ep, &send))
		return false;
	return move(ep, IBV_QPS_SQD) && !ibv_query_qp(ep->qp, &attr, IBV_QP_STATE, &init);
}

static bool queue_pair(struct endpoint *owner, enum ibv_qp_type type)
{
	struct ibv_qp_init_attr init = { .send_cq = owner->cq, .recv_cq = owner->cq,
					 .cap = { 7, 7, 1, 1, 0 }, .qp_type = type };
	struct endpoint ep = *owner;
	struct ibv_wc wc;
	bool ok;

	tweak(init.cap);
	tweak(init.qp_type);
	ep.opts.type = type;
	ep.attr.dest_qp_num = 0xfffff0;
	ep.qp = ibv_create_qp(ep.pd, &init);
	ok = ep.qp && (ep.qp->qp_type != type || use(&ep));
	ok &= destroy(ibv_destroy_qp, ep.qp);
	while (ibv_poll_cq(ep.cq, 1, &wc) > 0)
		;
	return ok;
}

static bool rc_queue_pair(struct endpoint *ep)
{
	return queue_pair(ep, IBV_QPT_RC);
}

static bool uc_queue_pair(struct endpoint *ep)
{
	return queue_pair(ep, IBV_QPT_UC);
}

static bool ud_queue_pair(struct endpoint *ep)
{
	return queue_pair(ep, IBV_QPT_UD);
}

/* Sends a command through write(). The buffer for its response may be too short, or missing. */
static bool plain_command(struct endpoint *ep)
{
	uint32_t answer[64] = {};
	struct { uint8_t out_words, unwritable; } args = { 10 };
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_create_cq create;
	} command = {
		{ IB_USER_VERBS_CMD_CREATE_CQ, sizeof(command) / 4 },
		{ .cqe = 15, .comp_channel = -1 },
	};
	struct {
		struct ib_uverbs_cmd_hdr header;
		struct ib_uverbs_destroy_cq destroy;
	} undo = {
		{ IB_USER_VERBS_CMD_DESTROY_CQ, sizeof(undo) / 4, 2 },
		{ .response = (uintptr_t)answer },
	};

	tweak(args);
	command.header.out_words = args.out_words % 64;
	command.create.response = args.unwritable ? (uintptr_t)plain_command : (uintptr_t)answer;
	if (write(ep->ctx->cmd_fd, &command, sizeof(command)) < 0)
		return false;
	undo.destroy.cq_handle = answer[0];
	/* If only the response was lost, the second call finds no object. */
	return write(ep->ctx->cmd_fd, &undo, sizeof(undo)) > 0 ||
	       write(ep->ctx->cmd_fd, &undo, sizeof(undo)) > 0;
}

static bool xrc_sender(struct endpoint *ep)
{
	return queue_pair(ep, IBV_QPT_XRC_SEND);
}

static void *create_qp(void *ep)
{
	return ep_create_qp(ep);
}

/*
 * If the core's create_xrc_qp_user() cannot allocate, it keeps its count on the domain for good.
 * Injected faults hit only their own thread, so another creates the QP. The driver's part of
 * that is the same as for the other types of QP.
 */
static struct ibv_qp *create_xrc_target(struct endpoint *ep)
{
	pthread_t thread;
	void *qp = NULL;

	if (!pthread_create(&thread, NULL, create_qp, ep))
		check(!pthread_join(thread, &qp));
	return qp;
}

static bool xrc_target(struct endpoint *owner, struct ibv_xrcd *xrcd)
{
	struct endpoint ep = *owner;
	struct ibv_qp *handle;
	uint32_t qpn;
	bool ok;

	ep.opts.type = IBV_QPT_XRC_RECV;
	ep.xrcd = xrcd;
	tweak(ep.opts.cap);
	ep.qp = create_xrc_target(&ep);
	if (!ep.qp)
		return false;
	qpn = ep.qp->qp_num;
	tweak(qpn);
	handle = open_xrc_qp(xrcd, qpn);
	ok = move(&ep, IBV_QPS_INIT) && move(&ep, IBV_QPS_RTR);
	destroy(ibv_destroy_qp, ep.qp);
	return destroy(ibv_destroy_qp, handle) && ok;
}

static bool xrc_domain(struct endpoint *ep)
{
	struct ibv_srq_init_attr_ex init = {
		.attr = { 7, 2 },
		.comp_mask = IBV_SRQ_INIT_ATTR_TYPE | IBV_SRQ_INIT_ATTR_PD |
			     IBV_SRQ_INIT_ATTR_XRCD | IBV_SRQ_INIT_ATTR_CQ,
		.srq_type = IBV_SRQT_XRC,
		.pd = ep->pd,
		.xrcd = open_xrcd(ep->ctx, -1),
		.cq = ep->cq,
	};
	struct ibv_srq *srq;
	bool ok;

	if (!init.xrcd)
		return false;
	tweak(init.attr);
	tweak(init.srq_type);
	srq = ibv_create_srq_ex(ep->ctx, &init);
	ok = xrc_target(ep, init.xrcd);
	ok &= destroy(ibv_destroy_srq, srq);
	return destroy(ibv_close_xrcd, init.xrcd) && ok;
}

static bool device_memory(struct endpoint *ep)
{
	struct {
		uint64_t offset, length;
		uint32_t access;
	} args = { 64, 4000, FULL_ACCESS | IBV_ACCESS_ZERO_BASED };
	struct ibv_alloc_dm_attr attr = { .length = 5000 };
	struct ibv_dm *dm;
	bool ok;

	tweak(attr);
	tweak(args);
	dm = ibv_alloc_dm(ep->ctx, &attr);
	ok = dm && destroy(ibv_dereg_mr,
			   ibv_reg_dm_mr(ep->pd, dm, args.offset, args.length, args.access));
	return destroy(ibv_free_dm, dm) && ok;
}

static bool null_region(struct endpoint *ep)
{
	return destroy(ibv_dereg_mr, ibv_alloc_null_mr(ep->pd));
}

static bool has_new_regions;
int exercise_dmabuf = -1;

/* It is made beforehand, so that no injected fault falls on the exporter's own verbs. */
static __attribute__((constructor)) void make_dmabuf(void)
{
	uint8_t *data;

	has_new_regions = kernel_has_new_regions();
	if (kernel_has_udmabuf())
		exercise_dmabuf = open_udmabuf(65536, false, &data);
	else
		exercise_count--;
}

static bool dmabuf_region(struct endpoint *ep)
{
	struct {
		uint64_t offset, length, iova;
		int fd, access;
	} args = { 8, 40000, 8, exercise_dmabuf, IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS };

	tweak(args);
	return destroy(ibv_dereg_mr, ibv_reg_dmabuf_mr(ep->pd, args.offset, args.length, args.iova,
						       args.fd, args.access));
}

/* The first change keeps the region's pages, and the second takes new ones. */
static bool changed_region(struct endpoint *ep)
{
	struct {
		uint64_t addr, length;
		int flags, access;
	} *change, changes[] = {
		{ .flags = IBV_REREG_MR_CHANGE_ACCESS | IBV_REREG_MR_CHANGE_PD, FULL_ACCESS },
		{ (uintptr_t)ep->buf + 5, 40000, IBV_REREG_MR_CHANGE_TRANSLATION },
	};
	struct ibv_mr *mr = ibv_reg_mr(ep->pd, ep->buf, 100, IBV_ACCESS_LOCAL_WRITE);
	bool ok = mr;

	for (change = changes; ok && has_new_regions && change < changes + 2; change++) {
		tweak(*change);
		ok = !ibv_rereg_mr(mr, change->flags, ep->pd, (void *)change->addr, change->length,
				   change->access);
	}
	return destroy(ibv_dereg_mr, mr) && ok;
}

static void *allocate(struct ibv_pd *pd, void *context, size_t size, size_t alignment,
		      uint64_t type)
{
	return aligned_alloc(alignment, size);
}

static void release(struct ibv_pd *pd, void *context, void *block, uint64_t type)
{
	free(block);
}

static bool cq_with_options(struct endpoint *ep)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 15,
		.wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS | IBV_CQ_INIT_ATTR_MASK_PD,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
		.parent_domain = ep->pd,
	};
	struct ibv_modify_cq_attr moderation = { IBV_CQ_ATTR_MODERATE, { 4, 100 } };
	struct ibv_cq *cq;
	bool ok;

	tweak(attr.wc_flags);
	tweak(attr.flags);
	tweak(moderation);
	cq = ibv_cq_ex_to_cq(ibv_create_cq_ex(ep->ctx, &attr));
	ok = cq && !ibv_modify_cq(cq, &moderation) && !ibv_resize_cq(cq, 200);
	return destroy(ibv_destroy_cq, cq) && ok;
}

static bool parent_domain(struct endpoint *owner)
{
	struct ibv_parent_domain_init_attr attr = {
		owner->pd, NULL, IBV_PARENT_DOMAIN_INIT_ATTR_ALLOCATORS, allocate, release,
	};
	struct endpoint ep = *owner;
	bool ok;

	ep.pd = ibv_alloc_parent_domain(ep.ctx, &attr);
	ok = ep.pd && cq_with_options(&ep) && shared_queue(&ep) && rc_queue_pair(&ep);
	/* A queue whose destruction lost its response still counts as a user. */
	return ep.pd && !ibv_dealloc_pd(ep.pd) && ok;
}

static bool imports(struct endpoint *ep)
{
	uint32_t handles[] = { ep->pd->handle, ep->mr->handle };
	struct ibv_pd *pd;
	struct ibv_mr *mr;

	tweak(handles);
	pd = ibv_import_pd(ep->ctx, handles[0]);
	if (!pd)
		return false;
	mr = ibv_import_mr(pd, handles[1]);
	if (mr)
		ibv_unimport_mr(mr);
	ibv_unimport_pd(pd);
	return mr;
}

#define EXERCISE(function) { #function, function }

const struct exercise exercises[] = {
	EXERCISE(protection_domain),
	EXERCISE(pinned_region),
	EXERCISE(on_demand_region),
	EXERCISE(window),
	EXERCISE(address_handle),
	EXERCISE(completion_queue),
	EXERCISE(status_page),
	EXERCISE(shared_queue),
	EXERCISE(rc_queue_pair),
	EXERCISE(uc_queue_pair),
	EXERCISE(ud_queue_pair),
	EXERCISE(plain_command),
	EXERCISE(provider_methods),
	EXERCISE(checker_methods),
	/* The stock provider lacks the rest. */
	EXERCISE(xrc_sender),
	EXERCISE(xrc_domain),
	EXERCISE(device_memory),
	EXERCISE(null_region),
	EXERCISE(changed_region),
	EXERCISE(cq_with_options),
	EXERCISE(parent_domain),
	EXERCISE(imports),
	/* It is last, so that it can be left out. */
	EXERCISE(dmabuf_region),
};

size_t exercise_count = sizeof(exercises) / sizeof(*exercises);

unsigned long count_resources(void)
{
	FILE *summary = popen("rdma resource show " DEV_A, "r");
	unsigned long sum = 0, count;

	check(summary && fscanf(summary, "%*u: %*s") == 0);
	while (fscanf(summary, "%*s %lu", &count) == 1)
		sum += count;
	check(!pclose(summary) && sum);
	return sum;
}
