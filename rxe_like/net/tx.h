/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Turns packets into skbs. A run of equal-sized ones shares an skb and crosses
 * the stack once. UDP segmentation gives segment i the IPv4 id + i, which is
 * what its ICRC was computed with, so what leaves the netdev is plain RoCEv2.
 */
#ifndef RL_NET_TX_H
#define RL_NET_TX_H

#include "mem/cursor.h"
#include "net/path.h"
#include "net/token.h"

struct rl_tx {
	struct rl_dev *dev;
	struct rl_route *route;
	struct rl_token *token;
	const struct rl_subject *subject;
	struct rl_gid *gid;
	struct dst_entry *dst;
	u32 mtu;

	/* The batch being filled. */
	struct sk_buff *skb;
	u32 segment_len;
	u16 segments;
	u16 max_segments;	/* 0 until a second packet makes it matter */
	bool counted;		/* against the token */
};

int rl_tx_open(struct rl_tx *tx);
int rl_tx_packet(struct rl_tx *tx, const struct rl_packet *pkt, struct rl_cursor *payload);
void rl_tx_flush(struct rl_tx *tx);
void rl_tx_resend(struct rl_dev *dev, struct sk_buff *skb);
bool rl_tx_in_progress(void);

#endif /* RL_NET_TX_H */
