/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A QP's transmit credit. credit.c has the overview. */
#ifndef RL_NET_CREDIT_H
#define RL_NET_CREDIT_H

#include <linux/netdevice.h>
#include <linux/skbuff.h>

#include "core/work.h"

struct rl_credit {
	atomic_t skbs;			/* below IP, and one more while the QP exists */
	u32 charged;			/* skbs so far; under the QP's lock */
	int cpu;			/* whose backlog the skbs go to, or -1 */
	bool queued;			/* the last one went through a qdisc */
	u16 queue_limit;		/* for skbs without a window that go through a qdisc */
	u16 wake_below;			/* 0 unless the QP waits for credit */
	u64 waiting_since;		/* 0 unless that wait is for queue_limit */
	struct rl_waker waker;
	struct rcu_head rcu;
};

/* Returns how many of the QP's skbs have not yet left the host. */
static inline u32 rl_credit_used(const struct rl_credit *credit)
{
	return atomic_read(&credit->skbs) - 1;
}

/* Returns how many have left it so far. The caller holds the QP's lock. */
static inline u32 rl_credit_returned(const struct rl_credit *credit)
{
	return credit->charged - rl_credit_used(credit);
}

/*
 * Returns the CPU that the QP must send from. A netdev without a queue hands packets to the
 * sending CPU's backlog. Until they have left that, packets from another CPU would overtake them.
 */
static inline int rl_credit_cpu(const struct rl_credit *credit)
{
	int cpu = READ_ONCE(credit->cpu);

	if (rl_credit_used(credit) && cpu >= 0 && cpu_online(cpu))
		return cpu;
	return raw_smp_processor_id();
}

/* Returns how many packets, of any sender, wait in this CPU's backlog. */
static inline u32 rl_cpu_backlog(void)
{
	return skb_queue_len_lockless(&this_cpu_ptr(&softnet_data)->input_pkt_queue);
}

/* Afterwards the credit does not wake the QP's worker again. */
static inline void rl_credit_detach(struct rl_credit *credit)
{
	rl_waker_detach(&credit->waker);
}

int rl_credits_init(void);
void rl_credits_exit(void);
struct rl_credit *rl_credit_create(struct workqueue_struct *wq, struct work_struct *work);
void rl_credit_put(struct rl_credit *credit);
void rl_credit_charge(struct rl_credit *credit, struct sk_buff *skb, bool queued, bool same_cpu);
bool rl_credit_wait(struct rl_credit *credit, bool windowed);

#endif /* RL_NET_CREDIT_H */
