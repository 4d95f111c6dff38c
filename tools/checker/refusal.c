// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Explains the calls that the provider refuses. Programs seldom say why, or even notice. */
#include "checker.h"
#include "queue.h"

/* @used is more than the queue was asked for. It is a finding if only the checker refuses it. */
static void exceeded(const struct qp_state *state, const struct site *site, const char *what,
		     const struct rxe_like_report *why, uint32_t real)
{
	report(FINDING_IF(why->values[0] <= real, CAP_EXCEEDED, NULL, { "posted", site },
			  { "created", state ? state->object.created : NULL }),
	       "The request has %" PRIu64 " %s, but its queue was asked for %" PRIu64 ".",
	       (uint64_t)why->values[0], what, (uint64_t)why->values[1]);
}

static void explain(const struct qp_state *state, const struct site *site, int err,
		    const struct rxe_like_report *why)
{
	const struct site *created = state ? state->object.created : NULL;
	struct ibv_qp_cap real = state ? state->real_cap : (struct ibv_qp_cap){};

	switch (why->reason) {
	case RXE_LIKE_REASON_SQ_UNSIGNALED:
		report(FINDING(NEVER_DRAINED, NULL, { "posted", site }, { "created", created }),
		       "All %u requests in the send queue are unsignalled, so it is full for good.",
		       (unsigned int)why->values[0]);
		break;
	case RXE_LIKE_REASON_SQ_UNPOLLED:
	case RXE_LIKE_REASON_QUEUE_FULL:
		report(NOTE(CAP_EXCEEDED, NULL, { "posted", site }, { "created", created }),
		       "The request was refused, because its queue was full of requests whose completions had not been polled.");
		break;
	case RXE_LIKE_REASON_WR_INLINE:
		exceeded(state, site, "bytes of inline data", why, real.max_inline_data);
		break;
	case RXE_LIKE_REASON_WR_SGE_COUNT:
		exceeded(state, site, "SGEs", why, MAX(real.max_send_sge, real.max_recv_sge));
		break;
	default:
		report(NOTE(FAILED_REQUEST, NULL, { "called", site }),
		       "The call was refused with error %d, for the reason %s.", err,
		       rxe_like_reason_str(why->reason));
	}
}

void checker_refused(struct ibv_qp *ibqp, int err, const struct rxe_like_report *why)
{
	struct site *site;

	/* object.c speaks of a refused destruction. */
	if (!runtime.log || err == EBUSY)
		return;
	site = site_here();
	check_lock();
	explain((struct qp_state *)object_find(ibqp), site, err, why);
	check_unlock();
}
