// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * What the device's own provider needs beyond the verbs: a context that says whose it is,
 * a doorbell, the fault rules for verbs that never enter the kernel, a way to report
 * refusals, and a few queries. Any program can make these calls, so none of them is trusted.
 */
#include <linux/mm.h>
#include <linux/nospec.h>
#include <rdma/uverbs_std_types.h>

#define UVERBS_MODULE_NAME rxe_like
#include <rdma/uverbs_named_ioctl.h>

#include "compat.h"
#include "core/unchecked.h"
#include "transport/engine.h"
#include "verbs/verbs.h"

#define REPORT_INTERVAL	(5 * HZ)
#define REPORT_BURST	32

static_assert(sizeof_field(struct rxe_like_report, values) == sizeof_field(struct rl_why, value));
static_assert(sizeof(struct rxe_like_qp_status) <= offsetof(struct rxe_queue_buf, producer_index));

/* The reasons that a provider can have. */
static const bool reportable[] = {
	[RXE_LIKE_REASON_WR_OPCODE]		= true,
	[RXE_LIKE_REASON_WR_SGE_COUNT]		= true,
	[RXE_LIKE_REASON_WR_INLINE]		= true,
	[RXE_LIKE_REASON_WR_LENGTH]		= true,
	[RXE_LIKE_REASON_WR_AH]			= true,
	[RXE_LIKE_REASON_WR_BIND]		= true,
	[RXE_LIKE_REASON_QUEUE_FULL]		= true,
	[RXE_LIKE_REASON_RECV_TOO_EARLY]	= true,
	[RXE_LIKE_REASON_RECV_NEEDS_SRQ]	= true,
	[RXE_LIKE_REASON_SQ_UNSIGNALED]		= true,
	[RXE_LIKE_REASON_SQ_UNPOLLED]		= true,
	[RXE_LIKE_REASON_NOT_GLOBAL]		= true,
	[RXE_LIKE_REASON_GID_EMPTY]		= true,
	[RXE_LIKE_REASON_GID_FAMILY]		= true,
	[RXE_LIKE_REASON_PEER_UNROUTABLE]	= true,
	[RXE_LIKE_REASON_NO_NEIGHBOUR]		= true,
	[RXE_LIKE_REASON_NEEDS_LOCAL_WRITE]	= true,
	[RXE_LIKE_REASON_OUT_OF_RANGE]		= true,
	[RXE_LIKE_REASON_UNSUPPORTED]		= true,
	[RXE_LIKE_REASON_DOMAIN_IN_USE]		= true,
};

static const struct rxe_like_context_resp context_resp = {
	.status_offset = (u64)RL_STATUS_PGOFF << PAGE_SHIFT,
};

/* Sets up a new context. The stock provider passes no driver data. */
rl_err_t rl_provider_open(struct ib_ucontext *ibuc, struct ib_udata *udata)
{
	struct rxe_like_context_resp resp = context_resp;
	struct rl_ucontext *uc = to_rl_ucontext(ibuc);
	struct rl_dev *dev = to_rl_dev(ibuc->device);
	struct rxe_like_context_cmd cmd = {};

	ratelimit_state_init(&uc->reports, REPORT_INTERVAL, REPORT_BURST);
	/* This keeps the count of dropped reports out of the kernel's log. */
	ratelimit_set_flags(&uc->reports, RATELIMIT_MSG_ON_RELEASE);
	if (udata->inlen &&
	    (udata->inlen < sizeof(cmd) || ib_copy_from_udata(&cmd, udata, sizeof(cmd)) ||
	     cmd.abi != RXE_LIKE_PROVIDER_ABI || cmd.is_checked > 1))
		return rl_verb_fail(dev, -EINVAL, PROVIDER_ABI, sizeof(cmd), udata->inlen, EINVAL);
	if (!cmd.is_checked)
		rl_unchecked_add();
	if (!udata->inlen)
		return 0;
	uc->own_provider = true;
	return rl_respond_to_user(dev, udata, &resp, sizeof(resp));
}

/* Lets another process use a context. The two providers' rings differ, so it must be ours. */
rl_err_t rl_provider_import(struct ib_ucontext *ibuc, struct uverbs_attr_bundle *attrs)
{
	if (rl_has_own_provider(ibuc))
		return 0;
	return rl_verb_fail(to_rl_dev(ibuc->device), -EOPNOTSUPP, PROVIDER_ABI, 0, 0, EOPNOTSUPP);
}

/* Fetches a verb's driver data. It is all zero unless our own provider has passed some. */
rl_err_t rl_read_from_provider(struct rl_dev *dev, struct ib_udata *udata, void *cmd, size_t size)
{
	int ret;

	memset(cmd, 0, size);
	if (!rl_has_own_provider(rl_udata_context(udata)) || !udata->inlen)
		return 0;
	ret = udata->inlen != size ? -EINVAL : ib_copy_from_udata(cmd, udata, size);
	return ret ? rl_verb_fail(dev, ret, PROVIDER_ABI, size, udata->inlen, -ret) : 0;
}

/* All programs on the device share the page, so it can never be made writable. */
int rl_provider_map_status(struct rl_dev *dev, struct vm_area_struct *vma)
{
	if (vma_pages(vma) != 1 || vma->vm_flags & VM_WRITE)
		return -EINVAL;
	vm_flags_clear(vma, VM_MAYWRITE);
	return vm_insert_page(vma, vma->vm_start, virt_to_page(dev->faults.status));
}

/* The object that an optional handle names, or NULL. */
static void *given_object(struct uverbs_attr_bundle *attrs, u16 id)
{
	void *object = uverbs_attr_get_obj(attrs, id);

	return IS_ERR(object) ? NULL : object;
}

static int UVERBS_HANDLER(RXE_LIKE_METHOD_DOORBELL)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibuc = ib_uverbs_get_ucontext(attrs);
	u32 qpn;

	if (IS_ERR(ibuc))
		return PTR_ERR(ibuc);
	if (uverbs_copy_from(&qpn, attrs, RXE_LIKE_ATTR_QPN))
		return -EINVAL;
	return rl_doorbell(ibuc, qpn);
}

static int UVERBS_HANDLER(RXE_LIKE_METHOD_ORDER_DATA)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, RXE_LIKE_ATTR_QP);
	/* The handle of an XRC target QP leads to a stand-in that the core has made. */
	struct rl_qp *qp = to_rl_qp(ibqp->real_qp);

	spin_lock_bh(&qp->lock);
	qp->keys.in_order = true;
	spin_unlock_bh(&qp->lock);
	return 0;
}

static bool qp_uses(struct rl_dev *dev, u32 qpn, const void *cq_or_srq)
{
	struct rl_qp *qp;
	bool uses;

	rcu_read_lock();
	qp = xa_load(&dev->qps, qpn);
	uses = qp && (cq_or_srq == qp->send_cq || cq_or_srq == qp->receiver.cq ||
		      cq_or_srq == qp->receiver.srq);
	rcu_read_unlock();
	return uses;
}

/* A rule for one QP also selects calls on its CQs and its SRQ. Returns that QP's number, or 0. */
static u32 selected_qpn(struct rl_dev *dev, u32 verb, const void *cq_or_srq)
{
	struct rl_rule rule = {};

	while (rl_rule_next(&dev->faults, rule.fault.id, &rule)) {
		put_pid(rule.pid);
		if (rule.fault.verb == verb && rule.qpn && qp_uses(dev, rule.qpn, cq_or_srq))
			return rule.qpn;
	}
	return 0;
}

static int UVERBS_HANDLER(RXE_LIKE_METHOD_ASK_RULES)(struct uverbs_attr_bundle *attrs)
{
	struct ib_srq *ibsrq = given_object(attrs, RXE_LIKE_ATTR_SRQ);
	struct ib_qp *ibqp = given_object(attrs, RXE_LIKE_ATTR_QP);
	struct ib_cq *ibcq = given_object(attrs, RXE_LIKE_ATTR_CQ);
	struct ib_ucontext *ibuc = ib_uverbs_get_ucontext(attrs);
	u32 verb, error, qpn = 0;
	struct rl_dev *dev;

	if (IS_ERR(ibuc))
		return PTR_ERR(ibuc);
	if (uverbs_copy_from(&verb, attrs, RXE_LIKE_ATTR_VERB) ||
	    verb < RXE_LIKE_VERB_POST_SEND || verb > RXE_LIKE_VERB_CM_ROUTE_ERROR)
		return -EINVAL;

	dev = to_rl_dev(ibuc->device);
	if (ibqp)
		qpn = ibqp->qp_num;
	else if (ibcq)
		qpn = selected_qpn(dev, verb, to_rl_cq(ibcq));
	else if (ibsrq)
		qpn = selected_qpn(dev, verb, to_rl_srq(ibsrq));
	error = -rl_fault_verb(dev, verb, qpn);
	return uverbs_copy_to(attrs, RXE_LIKE_ATTR_ERROR, &error, sizeof(error));
}

static int UVERBS_HANDLER(RXE_LIKE_METHOD_REPORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = given_object(attrs, RXE_LIKE_ATTR_QP);
	struct ib_ucontext *ibuc = ib_uverbs_get_ucontext(attrs);
	struct rl_subject subject = { .qpn = ibqp ? ibqp->qp_num : 0, .reported = true };
	struct rxe_like_report report;
	struct rl_why why;

	if (IS_ERR(ibuc))
		return PTR_ERR(ibuc);
	if (uverbs_copy_from(&report, attrs, RXE_LIKE_ATTR_REPORT) || report.reserved ||
	    report.reason >= ARRAY_SIZE(reportable) ||
	    !reportable[array_index_nospec(report.reason, ARRAY_SIZE(reportable))])
		return -EINVAL;
	if (!__ratelimit(&to_rl_ucontext(ibuc)->reports))
		return -EAGAIN;

	why.reason = report.reason;
	memcpy(why.value, report.values, sizeof(why.value));
	rl_owner_get_caller(&subject.owner);
	rl_log_add(to_rl_dev(ibuc->device), &subject, &why);
	rl_owner_put(&subject.owner);
	return 0;
}

/* The core numbers a CQ only after the driver has created it. */
static int UVERBS_HANDLER(RXE_LIKE_METHOD_QUERY_CQN)(struct uverbs_attr_bundle *attrs)
{
	struct ib_cq *ibcq = uverbs_attr_get_obj(attrs, RXE_LIKE_ATTR_CQ);

	return uverbs_copy_to(attrs, RXE_LIKE_ATTR_CQN, &ibcq->res.id, sizeof(u32));
}

static int copy_if_wanted(struct uverbs_attr_bundle *attrs, u16 id, const void *data, size_t size)
{
	return uverbs_attr_is_valid(attrs, id) ? uverbs_copy_to(attrs, id, data, size) : 0;
}

/*
 * The core would report the limits to the stock provider too, which has no verbs for some of
 * them. A program cannot read the clock itself, because a time namespace may shift it.
 */
static int UVERBS_HANDLER(RXE_LIKE_METHOD_QUERY_DEVICE)(struct uverbs_attr_bundle *attrs)
{
	struct ib_ucontext *ibuc = ib_uverbs_get_ucontext(attrs);
	const struct rl_limits *limits;
	u64 now = ktime_get_raw_ns();

	if (IS_ERR(ibuc))
		return PTR_ERR(ibuc);
	limits = &to_rl_dev(ibuc->device)->limits;
	return copy_if_wanted(attrs, RXE_LIKE_ATTR_LIMITS, limits->max, sizeof(limits->max)) ?:
	       copy_if_wanted(attrs, RXE_LIKE_ATTR_CLOCK, &now, sizeof(now));
}

/*
 * The core has looked the handle up, which is all that importing a PD needs. Its own method
 * for importing a context carries no driver data, so that is given here.
 */
static int UVERBS_HANDLER(RXE_LIKE_METHOD_IMPORT)(struct uverbs_attr_bundle *attrs)
{
	struct ib_dm *ibdm = given_object(attrs, RXE_LIKE_ATTR_DM);
	struct rxe_like_dm_info info;

	if (!ibdm)
		return copy_if_wanted(attrs, RXE_LIKE_ATTR_CONTEXT, &context_resp,
				      sizeof(context_resp));
	info = rl_dm_describe(ibdm);
	return uverbs_copy_to(attrs, RXE_LIKE_ATTR_DM_INFO, &info, sizeof(info));
}

#define RESULT(id, type) \
	UVERBS_ATTR_PTR_OUT(RXE_LIKE_ATTR_##id, UVERBS_ATTR_MIN_SIZE(sizeof(type)), UA_OPTIONAL)

#define HANDLE(type, presence) \
	UVERBS_ATTR_IDR(RXE_LIKE_ATTR_##type, UVERBS_OBJECT_##type, UVERBS_ACCESS_READ, presence)

DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_DOORBELL,
			    UVERBS_ATTR_PTR_IN(RXE_LIKE_ATTR_QPN, UVERBS_ATTR_TYPE(u32),
					       UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_ASK_RULES, HANDLE(QP, UA_OPTIONAL),
			    HANDLE(CQ, UA_OPTIONAL), HANDLE(SRQ, UA_OPTIONAL),
			    UVERBS_ATTR_PTR_IN(RXE_LIKE_ATTR_VERB, UVERBS_ATTR_TYPE(u32),
					       UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(RXE_LIKE_ATTR_ERROR, UVERBS_ATTR_TYPE(u32),
						UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_REPORT, HANDLE(QP, UA_OPTIONAL),
			    UVERBS_ATTR_PTR_IN(RXE_LIKE_ATTR_REPORT,
					       UVERBS_ATTR_TYPE(struct rxe_like_report),
					       UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_QUERY_CQN, HANDLE(CQ, UA_MANDATORY),
			    UVERBS_ATTR_PTR_OUT(RXE_LIKE_ATTR_CQN, UVERBS_ATTR_TYPE(u32),
						UA_MANDATORY));

DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_QUERY_DEVICE, RESULT(LIMITS, u32), RESULT(CLOCK, u64));
DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_IMPORT, RESULT(CONTEXT, struct rxe_like_context_resp),
			    HANDLE(PD, UA_OPTIONAL), HANDLE(DM, UA_OPTIONAL),
			    RESULT(DM_INFO, struct rxe_like_dm_info));
DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_ORDER_DATA, HANDLE(QP, UA_MANDATORY));

ADD_UVERBS_METHODS(device_methods, UVERBS_OBJECT_DEVICE, &UVERBS_METHOD(RXE_LIKE_METHOD_DOORBELL),
		   &UVERBS_METHOD(RXE_LIKE_METHOD_ASK_RULES),
		   &UVERBS_METHOD(RXE_LIKE_METHOD_REPORT),
		   &UVERBS_METHOD(RXE_LIKE_METHOD_QUERY_CQN),
		   &UVERBS_METHOD(RXE_LIKE_METHOD_QUERY_DEVICE),
		   &UVERBS_METHOD(RXE_LIKE_METHOD_IMPORT),
		   &UVERBS_METHOD(RXE_LIKE_METHOD_ORDER_DATA));

const struct uapi_definition rl_provider_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_DEVICE, &device_methods),
	UAPI_DEF_CHAIN(rl_inspect_methods),
	{}
};
