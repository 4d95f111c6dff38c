// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The netfilter hook that lets an arriving batch reach our socket whole. */
#include <rdma/ib_verbs.h>

#include "net/batches.h"

/*
 * UDP splits a batch for a tunnel socket unless the skb is marked as a tunnel's, and the stack
 * has no other way to ask for it whole. The sender cannot set that mark, because a NIC would
 * look for inner headers. Here, after the firewall, the skb can go nowhere but to a socket, so
 * the mark misleads nobody. docs/reference/performance.md has what splitting would cost.
 */
static unsigned int mark_batch(void *unused, struct sk_buff *skb, const struct nf_hook_state *state)
{
	struct skb_shared_info *shinfo = skb_shinfo(skb);
	const struct udphdr *udp;
	struct udphdr copy;

	if (likely(!(shinfo->gso_type & SKB_GSO_UDP_L4)) || skb->encapsulation || skb_cloned(skb))
		return NF_ACCEPT;
	udp = skb_header_pointer(skb, skb_transport_offset(skb), sizeof(copy), &copy);
	if (udp && udp->dest == htons(ROCE_V2_UDP_DPORT))
		shinfo->gso_type |= SKB_GSO_UDP_TUNNEL;
	return NF_ACCEPT;
}

#define HOOK(family) { .hook = mark_batch, .pf = family, .hooknum = NF_INET_LOCAL_IN, \
		       .priority = INT_MAX }

int rl_batches_hook(struct rl_batch_hooks *hooks, struct net *net)
{
	*hooks = (struct rl_batch_hooks){ { HOOK(NFPROTO_IPV4), HOOK(NFPROTO_IPV6) } };
	return nf_register_net_hooks(net, hooks->ops, ARRAY_SIZE(hooks->ops));
}

void rl_batches_unhook(struct rl_batch_hooks *hooks, struct net *net)
{
	nf_unregister_net_hooks(net, hooks->ops, ARRAY_SIZE(hooks->ops));
}
