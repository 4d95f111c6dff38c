/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* From an skb to a parsed, verified packet and the device that it is for. */
#ifndef RL_NET_RX_H
#define RL_NET_RX_H

#include "mem/cursor.h"
#include "net/gid.h"

struct rl_rx {
	const struct rl_packet *pkt;
	struct rl_cursor *payload;
	struct sk_buff *skb;		/* NULL on the shortcut within a device */
	struct in6_addr saddr;
	struct in6_addr daddr;
	u64 net;
	u32 ip_len;
	u16 vlan_id;
	bool ipv6;
	bool multicast;
	bool congested;
};

/* The storage for an skb's struct rl_rx. */
struct rl_rx_skb {
	struct rl_rx rx;
	struct rl_packet pkt;
	struct rl_cursor payload;
};

/* The transport's entry points. Both run under RCU, with bottom halves off. */
struct rl_rx_ops {
	/* With a reason in @why the packet is only to be counted. The skb stays ours. */
	void (*receive)(struct rl_dev *dev, struct rl_rx *rx, const struct rl_why *why);
	void (*describe)(struct rl_dev *dev, u32 qpn, struct rl_subject *subject);
};

void rl_rx_init(const struct rl_rx_ops *ops);
void rl_rx_exit(void);
int rl_rx_udp(struct sock *sk, struct sk_buff *skb);
void rl_rx_loop(struct sk_buff *skb);
void rl_rx_process(struct sk_buff *skb);
struct sk_buff *rl_rx_keep(const struct rl_rx *rx);
bool rl_rx_reopen(struct rl_rx_skb *in, struct sk_buff *skb);

#endif /* RL_NET_RX_H */
