/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Reading one entry. Any of its bytes may be garbage. */
#ifndef ENTRY_H
#define ENTRY_H

#include <infiniband/rxe_like.h>

static inline bool entry_is_send(const struct rxe_like_cqe *cqe)
{
	return cqe->opcode == RXE_LIKE_CQE_SEND_ERROR ||
	       (cqe->opcode != RXE_LIKE_CQE_RECV_ERROR && cqe->is_send & RXE_LIKE_CQE_IS_SEND);
}

void entry_decode(const struct rxe_like_cqe *cqe, struct ibv_wc *wc);

#endif /* ENTRY_H */
