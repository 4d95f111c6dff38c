/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Carries out a request that is in sequence. The results, here and in the
 * datagram path:
 *   0        done
 *   -ENOBUFS there is no receive; nothing has changed
 *   -EPERM   refused, and rl_reject() has been told
 *   -EAGAIN  a page or a key is not ready; offer the packet again
 *   -EACCES  the payload itself could not be read, which is its sender's to handle
 */
#ifndef RL_TRANSPORT_EXECUTE_H
#define RL_TRANSPORT_EXECUTE_H

#include "net/rx.h"
#include "transport/engine.h"

static inline bool rl_is_retry(int err)
{
	return err == -EAGAIN || err == -EACCES;
}

int rl_execute(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx);
int rl_take_recv(struct rl_qp *qp, const struct rl_rx *rx);
int rl_fill_recv(struct rl_burst *burst, struct rl_qp *qp, const struct rl_rx *rx,
		 struct rl_cursor *from, u32 offset, u32 len);
struct rl_completion rl_recv_completion(const struct rl_packet *pkt, u32 byte_len);

#endif /* RL_TRANSPORT_EXECUTE_H */
