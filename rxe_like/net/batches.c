// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The netfilter hook that lets an arriving batch reach our socket whole, and others' hooks. */
#include <linux/netfilter_ipv4.h>
#include <rdma/ib_verbs.h>

#include "net/batches.h"

/*
 * UDP splits a batch for a tunnel socket unless the skb is marked as a tunnel's, and the stack
 * has no other way to ask for it whole. The sender cannot set that mark, because a NIC would
 * look for inner headers. Here, after the firewall, the skb can go nowhere but to a socket, so
 * the mark misleads nobody. Splitting would make a long message a fifth slower.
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

/* AppArmor's hook is in every namespace, and acts only on packets that a firewall has marked. */
static bool is_inert(const struct nf_hook_entries *entries, int i, int hooknum)
{
	const struct nf_hook_entry *entry = &entries->hooks[i];

	return entry->hook == mark_batch ||
	       (hooknum == NF_INET_POST_ROUTING && !entry->priv &&
		nf_hook_entries_get_hook_ops(entries)[i]->priority == NF_IP_PRI_SELINUX_FIRST);
}

static struct nf_hook_entries __rcu *const *hooks_of(const struct net *net, u8 family)
{
#ifdef CONFIG_NETFILTER_FAMILY_BRIDGE
	if (family == NFPROTO_BRIDGE)
		return net->nf.hooks_bridge;
#endif
	if (family == NFPROTO_IPV4)
		return net->nf.hooks_ipv4;
	return family == NFPROTO_IPV6 ? net->nf.hooks_ipv6 : NULL;
}

/* Does anything in @net filter or track the packets of this NFPROTO_* @family? Needs RCU. */
bool rl_has_firewall(const struct net *net, u8 family)
{
	struct nf_hook_entries __rcu *const *hooks = hooks_of(net, family);
	int hooknum, i;

	for (hooknum = 0; hooks && hooknum < NF_INET_NUMHOOKS; hooknum++) {
		const struct nf_hook_entries *entries = rcu_dereference(hooks[hooknum]);

		for (i = 0; entries && i < entries->num_hook_entries; i++)
			if (!is_inert(entries, i, hooknum))
				return true;
	}
	return false;
}
