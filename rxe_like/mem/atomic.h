/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Atomics on registered memory. atomic.c says what they are atomic with. */
#ifndef RL_MEM_ATOMIC_H
#define RL_MEM_ATOMIC_H

#include "mem/region.h"
#include "wire/packet.h"

void rl_apply_atomic(struct rl_mr *mr, void *addr, const struct rl_packet *pkt,
		     struct rl_change *change);

#endif /* RL_MEM_ATOMIC_H */
