/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Lets a batch that has crossed a virtual link reach the socket whole. Without
 * this the stack splits it first, which costs more and changes nothing else.
 */
#ifndef RL_NET_BATCHES_H
#define RL_NET_BATCHES_H

#include <linux/netfilter.h>
#include <net/udp.h>

#include "compat.h"

struct rl_batch_hooks {
	struct nf_hook_ops ops[2];
};

/* This does not enable GRO, which would lose the IPv4 IDs that the ICRCs cover. */
static inline void rl_batches_accept(struct sock *sk)
{
	rl_udp_accept_l4(sk);
}

#ifdef CONFIG_NETFILTER
int rl_batches_hook(struct rl_batch_hooks *hooks, struct net *net);
void rl_batches_unhook(struct rl_batch_hooks *hooks, struct net *net);
bool rl_has_firewall(const struct net *net, u8 family);
#else
static inline bool rl_has_firewall(const struct net *net, u8 family)
{
	return false;
}

static inline int rl_batches_hook(struct rl_batch_hooks *hooks, struct net *net)
{
	return 0;
}

static inline void rl_batches_unhook(struct rl_batch_hooks *hooks, struct net *net) {}
#endif

#endif /* RL_NET_BATCHES_H */
