/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What fault rules do to packets. */
#ifndef RL_NET_MANGLE_H
#define RL_NET_MANGLE_H

#include "core/device.h"
#include "wire/packet.h"

void rl_mangle_init(struct rl_dev *dev);
void rl_mangle_destroy(struct rl_dev *dev);
void rl_mangle(struct rl_dev *dev, struct sk_buff *skb, const struct rl_packet *pkt,
	       const struct rl_subject *subject);

#endif /* RL_NET_MANGLE_H */
