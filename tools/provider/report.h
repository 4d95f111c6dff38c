/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The provider's part in "rxe-like why" and "rxe-like fault". */
#ifndef REPORT_H
#define REPORT_H

#include "context.h"
#include "rxe_like_netlink.h"

__attribute__((cold)) int send_report(struct ibv_context *ibctx, struct ibv_qp *qp, int err,
				      const struct rxe_like_report *report);
__attribute__((cold)) int ask_rules(struct ibv_context *ibctx, uint32_t verb, uint32_t handle);

#define REPORT(id, ...) (&(struct rxe_like_report){ { __VA_ARGS__ }, RXE_LIKE_REASON_##id, 0 })

/* Tell the device why a verb fails, and return @err: refuse(ibctx, EINVAL, GID_EMPTY, index) */
#define refuse(ibctx, err, ...)	send_report(ibctx, NULL, err, REPORT(__VA_ARGS__))
#define qp_refuse(qp, err, ...)	send_report((qp)->context, qp, err, REPORT(__VA_ARGS__))
#define unsupported(ibctx, err, argument, value) \
	refuse(ibctx, err, UNSUPPORTED, RXE_LIKE_ARG_##argument, value)

static inline bool first_time(bool *told)
{
	bool first = !*told;

	*told = true;
	return first;
}

static inline bool has_rules(struct ibv_context *ibctx, enum rxe_like_verb verb)
{
	return load_relaxed(&to_context(ibctx)->status->failing_verbs) & 1ULL << verb;
}

/* The error with which a fault rule fails this call on the object @handle, if it has one, or 0. */
static inline int injected_error(struct ibv_context *ibctx, enum rxe_like_verb verb,
				 uint32_t handle)
{
	return unlikely(has_rules(ibctx, verb)) ? ask_rules(ibctx, verb, handle) : 0;
}

#endif /* REPORT_H */
