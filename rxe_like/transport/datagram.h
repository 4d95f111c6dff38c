/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What is particular to UD and GSI QPs. */
#ifndef RL_TRANSPORT_DATAGRAM_H
#define RL_TRANSPORT_DATAGRAM_H

#include "net/rx.h"
#include "transport/engine.h"

bool rl_datagram_address(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe,
			 struct rl_packet *pkt);
int rl_datagram_receive(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx);

#endif /* RL_TRANSPORT_DATAGRAM_H */
