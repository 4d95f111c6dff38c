/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Carrying out a datagram, or a request that is in sequence. rl_execute() returns:
 *   0         on success
 *   -ENOSPC   if there is no receive; nothing has changed
 *   -EPERM    if the request has been refused through refuse.c
 *   otherwise the error of a copy. The packet then has to be offered again.
 */
#ifndef RL_TRANSPORT_EXECUTE_H
#define RL_TRANSPORT_EXECUTE_H

#include "net/reader.h"
#include "transport/qp.h"

static inline bool rl_must_offer_again(int err)
{
	return err && err != -ENOSPC && err != -EPERM;
}

int rl_execute(struct rl_qp *qp, struct rl_rx *rx);
int rl_datagram_receive(struct rl_qp *qp, struct rl_rx *rx);

#endif /* RL_TRANSPORT_EXECUTE_H */
