/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How the responder changes memory. While a watch exists, the functions of watched.c take over. */
#ifndef RL_TRANSPORT_WATCHED_H
#define RL_TRANSPORT_WATCHED_H

#include "core/watch.h"
#include "mem/inspect.h"
#include "transport/qp.h"
#include "wire/atomic.h"

/* The CPU's own compare-and-swap makes this atomic for every QP and every program. */
static inline u64 rl_apply_atomic(const struct rl_key *key, u64 *word, const struct rl_packet *pkt)
{
	u64 old;

	if (unlikely(READ_ONCE(key->mr->is_loose)))
		return rl_loose_atomic(key->mr, word, pkt);
	do {
		old = READ_ONCE(*word);
	} while (cmpxchg64(word, old, rl_atomic_result(old, pkt)) != old);
	return old;
}

u64 rl_watched_atomic(const struct rl_qp *qp, const struct rl_key *key, u64 *word,
		      const struct rl_packet *pkt);
int rl_watched_write(const struct rl_qp *qp, const struct rl_packet *pkt, struct rl_cursor *to,
		     struct rl_cursor *from);

#endif
