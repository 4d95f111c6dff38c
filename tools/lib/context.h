/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the library keeps about an open rxe_like device. */
#ifndef CONTEXT_H
#define CONTEXT_H

#include <infiniband/rxe_like.h>

#include "table.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

struct context {
	struct verbs_context provider;	/* the pointers as they were before adoption */
	struct table cqs;		/* struct cq, by handle */
	struct table qps;		/* struct qp, by number */
};

extern struct table contexts;		/* by command fd */

/* NULL unless the context has been adopted. */
static inline struct context *to_context(struct ibv_context *ibctx)
{
	return table_get(&contexts, ibctx->cmd_fd);
}

int adopt_context(struct ibv_context *ibctx);

#endif /* CONTEXT_H */
