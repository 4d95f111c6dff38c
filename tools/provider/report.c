// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Telling the device of refusals that it cannot see, and asking it about fault rules. */
#include "report.h"

/* @qp may be NULL. Returns @err. The device may drop the report. */
int send_report(struct ibv_context *ibctx, struct ibv_qp *qp, int err,
		const struct rxe_like_report *report)
{
	rxe_like_send_report(ibctx, qp, report);
	checker_refused(qp, err, report);
	errno = err;
	return err;
}

/* The rules and their counts are in the kernel, since they span processes. */
int ask_rules(struct ibv_context *ibctx, uint32_t verb, uint32_t handle)
{
	static const uint16_t objects[RXE_LIKE_VERB_END] = {
		[RXE_LIKE_VERB_POST_SEND]	= RXE_LIKE_ATTR_QP,
		[RXE_LIKE_VERB_POST_RECV]	= RXE_LIKE_ATTR_QP,
		[RXE_LIKE_VERB_POST_SRQ_RECV]	= RXE_LIKE_ATTR_SRQ,
		[RXE_LIKE_VERB_POLL_CQ]		= RXE_LIKE_ATTR_CQ,
		[RXE_LIKE_VERB_REQ_NOTIFY_CQ]	= RXE_LIKE_ATTR_CQ,
	};
	uint32_t error = 0;
	struct ib_uverbs_attr attrs[] = {
		attr_in(RXE_LIKE_ATTR_VERB, &verb, sizeof(verb)),
		ATTR_OUT(RXE_LIKE_ATTR_ERROR, error),
		{ .attr_id = objects[verb], .data = handle },
	};

	call_method(ibctx, UVERBS_OBJECT_DEVICE, RXE_LIKE_METHOD_ASK_RULES, attrs,
		    ARRAY_SIZE(attrs) - !objects[verb]);
	if (error)
		errno = error;
	return error;
}
