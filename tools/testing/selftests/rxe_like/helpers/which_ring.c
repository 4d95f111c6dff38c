// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: which_ring DEVICE: prints the format of a plain and of an extended CQ made there. */
#include <stdio.h>

#include "endpoint.h"

static const char *format_of(struct ibv_cq *cq)
{
	struct rxe_like_ring ring;

	check(cq);
	return rxe_like_query_ring(cq, &ring) ? "stock" : "mthca";
}

int main(int argc, char **argv)
{
	struct rxe_like_masked_atomic op = { .result.length = 8 };
	struct endpoint ep;

	check(argc == 2);
	ep_open(&ep, argv[1], &(struct ep_opts){ .cq_ex = true });
	printf("%s %s\n", format_of(ibv_create_cq(ep.ctx, 1, NULL, NULL, 0)), format_of(ep.cq));
	if (rxe_like_is_supported(ep.ctx))
		return 0;

	check(rxe_like_post_masked_fetch_add(ep.qp, 0, 0, &op) == EOPNOTSUPP);
	check(!rxe_like_create_cq(ep.ctx, 1, NULL, NULL, 0) && errno == EOPNOTSUPP);
	return 0;
}
