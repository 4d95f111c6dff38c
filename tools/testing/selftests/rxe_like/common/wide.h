/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Posting the model's atomics, through librxe_like or through the experimental verbs. */
#ifndef COMMON_WIDE_H
#define COMMON_WIDE_H

#include <rxe_like_exp/infiniband/verbs_exp.h>

#include "atomic_model.h"
#include "work.h"

/* Enough for masked atomics of every width. */
#define WIDE_CAP	{ .max_inline_data = 144 }

/* In each of these, the target and the result lie at @offset in their buffers, which is wr_id. */
struct rxe_like_atomic own_request(const struct endpoint *ep, const struct atomic_case *c,
				   size_t offset);
/* Above 8 bytes the request points into @c. */
struct ibv_exp_send_wr exp_request(const struct endpoint *ep, const struct atomic_case *c,
				   size_t offset, struct ibv_sge *sge);
/* These two return what the verb returns. */
int post_own(const struct endpoint *ep, const struct atomic_case *c, size_t offset);
int post_exp(const struct endpoint *ep, const struct atomic_case *c, size_t offset);

#endif /* COMMON_WIDE_H */
