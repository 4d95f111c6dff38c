/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The invariant CRC: CRC-32 of the packet, less the fields that routers change. */
#ifndef RL_WIRE_ICRC_H
#define RL_WIRE_ICRC_H

#include <linux/types.h>

int rl_icrc_init(void);
void rl_icrc_exit(void);
u32 rl_icrc(const void *headers, bool ipv6, const u8 *packet, u32 len);

#endif /* RL_WIRE_ICRC_H */
