/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Bounds the bytes that one QP has below IP. Read responses, UC and UD have no
 * window, and would overrun our own qdisc. Packets refer to the token and not to
 * the QP, which therefore never waits for them.
 */
#ifndef RL_NET_TOKEN_H
#define RL_NET_TOKEN_H

#include <linux/skbuff.h>
#include <linux/workqueue.h>

#define RL_TOKEN_LIMIT SZ_512K

struct rl_token {
	atomic_t bytes;			/* one more while the QP exists */
	u32 charged;			/* running total, under the QP's lock */
	int cpu;			/* whose backlog they are in, or -1 */
	bool waiting;
	spinlock_t lock;		/* work; a leaf, taken with interrupts off */
	struct workqueue_struct *wq;
	struct work_struct *work;
	struct rcu_head rcu;
};

static inline u32 rl_token_bytes(const struct rl_token *token)
{
	return atomic_read(&token->bytes) - 1;
}

/*
 * A netdev without a queue hands packets to the sending CPU's backlog. Until
 * they have left it, packets from another CPU would overtake them.
 */
static inline int rl_token_cpu(const struct rl_token *token)
{
	int cpu = READ_ONCE(token->cpu);

	return rl_token_bytes(token) && cpu >= 0 && cpu_online(cpu) ? cpu : raw_smp_processor_id();
}

struct rl_token *rl_token_create(struct workqueue_struct *wq, struct work_struct *work);
void rl_token_detach(struct rl_token *token);
void rl_token_put(struct rl_token *token);
void rl_token_charge(struct rl_token *token, struct sk_buff *skb, bool queueless);
bool rl_token_wait(struct rl_token *token);
void rl_tokens_drain(void);

#endif /* RL_NET_TOKEN_H */
