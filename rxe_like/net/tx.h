/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sending packets as skbs. Every function here runs under RCU, with bottom halves off. */
#ifndef RL_NET_TX_H
#define RL_NET_TX_H

#include "mem/cursor.h"
#include "net/credit.h"
#include "net/egress.h"
#include "net/path.h"

/* One QP's sending, within one burst. */
struct rl_tx {
	/* The caller sets these four. */
	struct rl_dev *dev;
	struct rl_route *route;
	struct rl_credit *credit;
	const struct rl_subject *subject;

	struct rl_gid *gid;
	struct dst_entry *dst;	/* NULL if the packets stay within the device */
	u32 mtu;
	bool egress_known;
	struct rl_egress egress;

	/* The batch being filled. */
	struct sk_buff *skb;
	u32 segment_len;
	u16 segments;
	u16 max_segments;	/* 0 until a second packet makes it matter */
	bool needs_credit;
};

int rl_tx_open(struct rl_tx *tx);
int rl_tx_packet(struct rl_tx *tx, const struct rl_packet *pkt, struct rl_cursor *payload);
void rl_tx_flush(struct rl_tx *tx);
void rl_tx_resend(struct rl_dev *dev, struct sk_buff *skb);
bool rl_tx_in_progress(void);
void rl_tx_exit(void);

#endif /* RL_NET_TX_H */
