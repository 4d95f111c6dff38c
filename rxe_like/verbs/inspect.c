// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The methods through which "rxe-like check" inspects regions and holds requests. */
#include <rdma/uverbs_std_types.h>

#define UVERBS_MODULE_NAME rxe_like
#include <rdma/uverbs_named_ioctl.h>

#include "compat.h"
#include "mem/inspect.h"
#include "transport/engine.h"
#include "transport/hold.h"
#include "verbs/verbs.h"

static int UVERBS_HANDLER(RXE_LIKE_METHOD_INSPECT)(struct uverbs_attr_bundle *attrs)
{
	struct rl_mr *mr = to_rl_mr(uverbs_attr_get_obj(attrs, RXE_LIKE_CHECK_ATTR_HANDLE));
	struct rxe_like_inspection answer;
	struct rxe_like_inspect ask;

	return uverbs_copy_from(&ask, attrs, RXE_LIKE_CHECK_ATTR_IN) ?:
	       rl_mr_inspect(mr, &ask, &answer) ?:
	       uverbs_copy_to(attrs, RXE_LIKE_CHECK_ATTR_OUT, &answer, sizeof(answer));
}

static int UVERBS_HANDLER(RXE_LIKE_METHOD_HOLD)(struct uverbs_attr_bundle *attrs)
{
	struct ib_qp *ibqp = uverbs_attr_get_obj(attrs, RXE_LIKE_CHECK_ATTR_HANDLE);
	struct rl_burst burst __uninitialized;
	struct rxe_like_hold_cmd cmd;
	struct rl_qp *qp;
	int err;

	/* An XRC QP that only responds has no send queue, and its handle leads to a stand-in. */
	if (ibqp->qp_type == IB_QPT_XRC_TGT)
		return -EINVAL;
	qp = to_rl_qp(ibqp);
	err = uverbs_copy_from(&cmd, attrs, RXE_LIKE_CHECK_ATTR_IN) ?: rl_hold_slots(qp, &cmd);
	if (err)
		return err;
	rl_burst_begin_in_task(&burst, qp, RL_BY_VERB);
	if (cmd.delay_ns)
		rl_schedule_look(qp, cmd.delay_ns);
	rl_burst_end_in_task(&burst);
	return 0;
}

#define HANDLE(type) \
	UVERBS_ATTR_IDR(RXE_LIKE_CHECK_ATTR_HANDLE, type, UVERBS_ACCESS_READ, UA_MANDATORY)
#define INPUT(type) \
	UVERBS_ATTR_PTR_IN(RXE_LIKE_CHECK_ATTR_IN, UVERBS_ATTR_TYPE(type), UA_MANDATORY)

DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_INSPECT, HANDLE(UVERBS_OBJECT_MR),
			    INPUT(struct rxe_like_inspect),
			    UVERBS_ATTR_PTR_OUT(RXE_LIKE_CHECK_ATTR_OUT,
						UVERBS_ATTR_TYPE(struct rxe_like_inspection),
						UA_MANDATORY));
DECLARE_UVERBS_NAMED_METHOD(RXE_LIKE_METHOD_HOLD, HANDLE(UVERBS_OBJECT_QP),
			    INPUT(struct rxe_like_hold_cmd));

ADD_UVERBS_METHODS(region_methods, UVERBS_OBJECT_MR, &UVERBS_METHOD(RXE_LIKE_METHOD_INSPECT));
ADD_UVERBS_METHODS(qp_methods, UVERBS_OBJECT_QP, &UVERBS_METHOD(RXE_LIKE_METHOD_HOLD));

const struct uapi_definition rl_inspect_methods[] = {
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_MR, &region_methods),
	UAPI_DEF_CHAIN_OBJ_TREE(UVERBS_OBJECT_QP, &qp_methods),
	{}
};
