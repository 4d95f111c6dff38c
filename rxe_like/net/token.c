// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/slab.h>
#include <linux/wait_bit.h>

#include "net/token.h"

/* The module stays until the last packet with our destructor has gone. */
static atomic_t tokens;

struct rl_token *rl_token_create(struct workqueue_struct *wq, struct work_struct *work)
{
	struct rl_token *token = kzalloc(sizeof(*token), GFP_KERNEL_ACCOUNT);

	if (!token)
		return NULL;
	atomic_set(&token->bytes, 1);
	spin_lock_init(&token->lock);
	token->wq = wq;
	token->work = work;
	atomic_inc(&tokens);
	return token;
}

static void wake(struct rl_token *token)
{
	unsigned long flags;

	spin_lock_irqsave(&token->lock, flags);
	WRITE_ONCE(token->waiting, false);
	if (token->work)
		queue_work_on(rl_token_cpu(token), token->wq, token->work);
	spin_unlock_irqrestore(&token->lock, flags);
}

static void release(struct rl_token *token, unsigned int bytes)
{
	int left;

	rcu_read_lock();
	left = atomic_sub_return(bytes, &token->bytes);
	if (!left) {
		kfree_rcu(token, rcu);
		if (atomic_dec_and_test(&tokens))
			wake_up_var(&tokens);
	} else if (READ_ONCE(token->waiting) && left <= RL_TOKEN_LIMIT / 2) {
		wake(token);
	}
	rcu_read_unlock();
}

/* After this the token queues its work no more. */
void rl_token_detach(struct rl_token *token)
{
	spin_lock_irq(&token->lock);
	token->work = NULL;
	spin_unlock_irq(&token->lock);
}

void rl_token_put(struct rl_token *token)
{
	if (token)
		release(token, 1);
}

/* The stack adjusts truesize as it likes, so the charge is noted where it does not look. */
static void skb_gone(struct sk_buff *skb)
{
	release(skb_shinfo(skb)->destructor_arg, skb_shinfo(skb)->tskey);
}

void rl_token_charge(struct rl_token *token, struct sk_buff *skb, bool queueless)
{
	WRITE_ONCE(token->cpu, queueless ? smp_processor_id() : -1);
	token->charged += skb->truesize;
	atomic_add(skb->truesize, &token->bytes);
	skb_shinfo(skb)->destructor_arg = token;
	skb_shinfo(skb)->tskey = skb->truesize;
	skb->destructor = skb_gone;
}

/* Returns true if the token is full. Its work is then queued once there is room. */
bool rl_token_wait(struct rl_token *token)
{
	if (likely(rl_token_bytes(token) < RL_TOKEN_LIMIT))
		return false;
	/* Pairs with the atomic in release(): it sees the flag, or we see its room. */
	smp_store_mb(token->waiting, true);
	return rl_token_bytes(token) >= RL_TOKEN_LIMIT;
}

void rl_tokens_drain(void)
{
	wait_var_event(&tokens, !atomic_read(&tokens));
}
