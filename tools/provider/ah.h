/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Address handles, and the reasons why an address is refused. */
#ifndef AH_H
#define AH_H

#include "report.h"

struct ah {
	struct ibv_ah ibah;
	uint32_t number;		/* how a datagram's slot names it */
};

static inline struct ah *to_ah(struct ibv_ah *ibah)
{
	return container_of(ibah, struct ah, ibah);
}

void explain_address(struct ibv_context *ibctx, struct ibv_qp *qp, const struct ibv_ah_attr *attr,
		     int err);
struct ibv_ah *ah_create(struct ibv_pd *pd, struct ibv_ah_attr *attr);
int ah_destroy(struct ibv_ah *ibah);

#endif /* AH_H */
