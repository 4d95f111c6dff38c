// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "compat.h"
#include "net/mangle.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"

#define MAX_DELAYED		4096
#define RELEASE_BATCH		64
#define DEFAULT_REORDER_US	10000

static void pass_on(struct rl_dev *dev, struct sk_buff *skb)
{
	if (rl_skb_cb(skb)->next == RL_SKB_TO_WIRE)
		rl_tx_resend(dev, skb);
	else if (rl_skb_cb(skb)->next == RL_SKB_TO_LOOP)
		rl_rx_loop(skb);
	else
		rl_rx_process(skb);
}

static void set_timer(struct rl_dev *dev)
{
	struct sk_buff *first = skb_peek(&dev->delayed);

	lockdep_assert_held(&dev->delayed.lock);

	if (first)
		hrtimer_start(&dev->delay_timer, rl_skb_cb(first)->due, HRTIMER_MODE_ABS_SOFT);
}

static void postpone(struct rl_dev *dev, struct sk_buff *skb, u32 delay_us)
{
	u64 due = ktime_get_ns() + (u64)delay_us * NSEC_PER_USEC;
	struct sk_buff *before;

	/* It is on the wire now, as far as its sender is concerned. */
	skb_orphan(skb);
	rl_skb_cb(skb)->due = due;

	spin_lock(&dev->delayed.lock);
	if (skb_queue_len(&dev->delayed) < MAX_DELAYED) {
		skb_queue_reverse_walk(&dev->delayed, before)
			if (rl_skb_cb(before)->due <= due)
				break;
		__skb_queue_after(&dev->delayed, before, skb);
		set_timer(dev);
	} else {
		kfree_skb(skb);
	}
	spin_unlock(&dev->delayed.lock);
}

static enum hrtimer_restart release_due(struct hrtimer *timer)
{
	struct rl_dev *dev = container_of(timer, struct rl_dev, delay_timer);
	u64 now = ktime_get_ns();
	struct sk_buff_head due;
	struct sk_buff *skb;

	__skb_queue_head_init(&due);
	spin_lock(&dev->delayed.lock);
	while ((skb = skb_peek(&dev->delayed)) && rl_skb_cb(skb)->due <= now &&
	       skb_queue_len(&due) < RELEASE_BATCH)
		__skb_queue_tail(&due, __skb_dequeue(&dev->delayed));
	set_timer(dev);
	spin_unlock(&dev->delayed.lock);

	rcu_read_lock();
	while ((skb = __skb_dequeue(&due)))
		pass_on(dev, skb);
	rcu_read_unlock();
	return HRTIMER_NORESTART;
}

/* Sends @skb on, and after it the packets that were waiting to be overtaken by it. */
static void overtake(struct rl_dev *dev, struct sk_buff *skb, u32 qpn)
{
	u8 next = rl_skb_cb(skb)->next;
	struct sk_buff_head ready;
	struct sk_buff *tmp;

	__skb_queue_head_init(&ready);
	__skb_queue_tail(&ready, skb);
	spin_lock(&dev->delayed.lock);
	skb_queue_walk_safe(&dev->delayed, skb, tmp) {
		if (qpn && rl_skb_cb(skb)->qpn == qpn && rl_skb_cb(skb)->next == next) {
			__skb_unlink(skb, &dev->delayed);
			__skb_queue_tail(&ready, skb);
		}
	}
	spin_unlock(&dev->delayed.lock);

	while ((skb = __skb_dequeue(&ready)))
		pass_on(dev, skb);
}

/* Each action returns whether @skb itself goes on now. */
static bool drop(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault, u32 qpn)
{
	kfree_skb(skb);
	return false;
}

static bool delay(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault, u32 qpn)
{
	postpone(dev, skb, fault->delay_us);
	return false;
}

static bool reorder(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault, u32 qpn)
{
	rl_skb_cb(skb)->qpn = qpn;
	postpone(dev, skb, fault->delay_us ?: DEFAULT_REORDER_US);
	return false;
}

static bool duplicate(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault,
		      u32 qpn)
{
	struct sk_buff *copy = skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN);

	if (copy)
		pass_on(dev, copy);
	return true;
}

static bool corrupt(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault, u32 qpn)
{
	if (skb_linearize_cow(skb))
		return drop(dev, skb, fault, qpn);
	skb->data[skb->len - RL_ICRC_LEN - 1] ^= 1;
	return true;
}

static bool (*const actions[])(struct rl_dev *, struct sk_buff *, const struct rl_fault *, u32) = {
	[RXE_LIKE_ACTION_DROP]		= drop,
	[RXE_LIKE_ACTION_DELAY]		= delay,
	[RXE_LIKE_ACTION_DUPLICATE]	= duplicate,
	[RXE_LIKE_ACTION_REORDER]	= reorder,
	[RXE_LIKE_ACTION_CORRUPT]	= corrupt,
};

/* Consumes @skb, which holds the one packet @pkt, and has its struct rl_skb_cb. */
void rl_mangle(struct rl_dev *dev, struct sk_buff *skb, const struct rl_packet *pkt,
	       const struct rl_subject *subject)
{
	struct rl_occasion occasion = {
		.subject = subject,
		.actions = GENMASK(RXE_LIKE_ACTION_CORRUPT, RXE_LIKE_ACTION_DROP),
		.direction = subject->inbound ? RXE_LIKE_RX : RXE_LIKE_TX,
		.op = rl_packet_op(pkt)->kind,
		.bth_opcode = pkt->opcode,
		.seen_leaving = rl_skb_cb(skb)->looped,
	};
	struct rl_fault fault;

	rl_skb_cb(skb)->qpn = 0;
	if (!rl_fault_fires(dev, &occasion, &fault) ||
	    actions[fault.action](dev, skb, &fault, subject->qpn))
		overtake(dev, skb, subject->qpn);
}

void rl_mangle_init(struct rl_dev *dev)
{
	skb_queue_head_init(&dev->delayed);
	hrtimer_setup(&dev->delay_timer, release_due, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* No packet can reach the device any more. */
void rl_mangle_destroy(struct rl_dev *dev)
{
	skb_queue_purge(&dev->delayed);
	hrtimer_cancel(&dev->delay_timer);
}
