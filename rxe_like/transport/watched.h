/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the responder changes memory while a watch exists. */
#ifndef RL_TRANSPORT_WATCHED_H
#define RL_TRANSPORT_WATCHED_H

#include "core/watch.h"
#include "transport/qp.h"

void rl_watched_atomic(const struct rl_qp *qp, const struct rl_cursor *at,
		       const struct rl_packet *pkt, struct rl_change *change);
int rl_watched_write(const struct rl_qp *qp, const struct rl_packet *pkt, struct rl_cursor *to,
		     struct rl_cursor *from);

#endif
