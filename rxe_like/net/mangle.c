// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Drops, delays, duplicates, reorders or corrupts the packets that a fault rule fires on. */
#include "compat.h"
#include "net/drop.h"
#include "net/mangle.h"
#include "net/rx.h"
#include "net/skb.h"
#include "net/tx.h"

#define MAX_DELAYED		4096
#define RELEASE_BATCH		64
#define DEFAULT_REORDER_US	10000

#define PACKET_ACTIONS	(BIT(RXE_LIKE_ACTION_DROP) | BIT(RXE_LIKE_ACTION_DELAY) |		\
			 BIT(RXE_LIKE_ACTION_DUPLICATE) | BIT(RXE_LIKE_ACTION_REORDER) |	\
			 BIT(RXE_LIKE_ACTION_CORRUPT))

static void pass_on(struct rl_dev *dev, struct sk_buff *skb)
{
	if (rl_skb_cb(skb)->next == RL_SKB_TO_WIRE)
		rl_tx_resend(dev, skb);
	else if (rl_skb_cb(skb)->next == RL_SKB_TO_LOOP)
		rl_rx_loop(skb);
	else
		rl_rx_process(skb);
}

static void start_delay_timer(struct rl_dev *dev)
{
	struct sk_buff *first = skb_peek(&dev->delayed);

	lockdep_assert_held(&dev->delayed.lock);

	if (first)
		hrtimer_start(&dev->delay_timer, rl_skb_cb(first)->due, HRTIMER_MODE_ABS_SOFT);
}

static void delay_skb(struct rl_dev *dev, struct sk_buff *skb, u32 delay_us)
{
	u64 due = ktime_get_ns() + (u64)delay_us * NSEC_PER_USEC;
	struct sk_buff *before;

	/* The delay stands for time on the wire, so the sender gets its credit back now. */
	skb_orphan(skb);
	rl_skb_cb(skb)->due = due;

	spin_lock(&dev->delayed.lock);
	if (skb_queue_len(&dev->delayed) < MAX_DELAYED) {
		skb_queue_reverse_walk(&dev->delayed, before)
			if (rl_skb_cb(before)->due <= due)
				break;
		__skb_queue_after(&dev->delayed, before, skb);
		start_delay_timer(dev);
	} else {
		rl_skb_drop(dev, skb, &RL_WHY(BACKLOG_FULL, RXE_LIKE_BACKLOG_DELAY, MAX_DELAYED));
	}
	spin_unlock(&dev->delayed.lock);
}

static enum hrtimer_restart release_delayed(struct hrtimer *timer)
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
	start_delay_timer(dev);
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
static bool drop_packet(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault,
			u32 qpn)
{
	kfree_skb(skb);
	return false;
}

static bool delay_packet(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault,
			 u32 qpn)
{
	delay_skb(dev, skb, fault->delay_us);
	return false;
}

static bool reorder_packet(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault,
			   u32 qpn)
{
	rl_skb_cb(skb)->qpn = qpn;
	delay_skb(dev, skb, fault->delay_us ?: DEFAULT_REORDER_US);
	return false;
}

static bool duplicate_packet(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault,
			     u32 qpn)
{
	struct sk_buff *copy = skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN);

	if (copy)
		pass_on(dev, copy);
	return true;
}

static bool corrupt_packet(struct rl_dev *dev, struct sk_buff *skb, const struct rl_fault *fault,
			   u32 qpn)
{
	if (skb_linearize_cow(skb))
		return drop_packet(dev, skb, fault, qpn);
	skb->data[skb->len - RL_ICRC_LEN - 1] ^= 1;
	return true;
}

static bool (*const actions[])(struct rl_dev *, struct sk_buff *, const struct rl_fault *, u32) = {
	[RXE_LIKE_ACTION_DROP]		= drop_packet,
	[RXE_LIKE_ACTION_DELAY]		= delay_packet,
	[RXE_LIKE_ACTION_DUPLICATE]	= duplicate_packet,
	[RXE_LIKE_ACTION_REORDER]	= reorder_packet,
	[RXE_LIKE_ACTION_CORRUPT]	= corrupt_packet,
};

/**
 * rl_mangle() - apply the fault rules to a packet, and pass it on as they allow
 * @dev: the device whose rules apply
 * @skb: holds the one packet, and has a struct rl_skb_cb; it is consumed
 * @pkt: its headers
 * @subject: whose packet it is
 *
 * Context: RCU, with bottom halves off.
 */
void rl_mangle(struct rl_dev *dev, struct sk_buff *skb, const struct rl_packet *pkt,
	       const struct rl_subject *subject)
{
	struct rl_fault_event event = {
		.subject = subject,
		.actions = PACKET_ACTIONS,
		.direction = subject->inbound ? RXE_LIKE_RX : RXE_LIKE_TX,
		.candidate = rl_packet_candidate(pkt),
		.seen_leaving = rl_skb_cb(skb)->looped,
	};
	struct rl_fault fault;

	rl_skb_cb(skb)->qpn = 0;
	if (!rl_fault_fires(dev, &event, &fault) ||
	    actions[fault.action](dev, skb, &fault, subject->qpn))
		overtake(dev, skb, subject->qpn);
}

void rl_mangle_init(struct rl_dev *dev)
{
	skb_queue_head_init(&dev->delayed);
	hrtimer_setup(&dev->delay_timer, release_delayed, CLOCK_MONOTONIC, HRTIMER_MODE_ABS_SOFT);
}

/* Frees the delayed packets. No packet may reach the device any more. */
void rl_mangle_destroy(struct rl_dev *dev)
{
	skb_queue_purge(&dev->delayed);
	hrtimer_cancel(&dev->delay_timer);
}
