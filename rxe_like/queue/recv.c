// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "queue/recv.h"

int rl_rq_create(struct rl_rq *rq, struct ib_ucontext *ibuc, u32 max_wr, u32 max_sge)
{
	int err = rl_ring_create(&rq->ring, ibuc, max_wr,
				 sizeof(struct rxe_recv_wqe) + max_sge * sizeof(struct rxe_sge));

	spin_lock_init(&rq->post_lock);
	rq->max_sge = max_sge;
	return err;
}

static int post_one(struct rl_rq *rq, const struct ib_recv_wr *wr)
{
	struct rxe_recv_wqe *slot = rl_ring_vacant_slot(&rq->ring);

	if ((u32)wr->num_sge > rq->max_sge)
		return -EINVAL;
	if (!slot)
		return -ENOMEM;
	slot->wr_id = wr->wr_id;
	rl_sges_to_slot(&slot->dma, wr->sg_list, wr->num_sge);
	rl_ring_produce(&rq->ring);
	return 0;
}

/* A kernel consumer's post, in any context. */
int rl_rq_post(struct rl_rq *rq, const struct ib_recv_wr *wr, const struct ib_recv_wr **bad_wr)
{
	unsigned long flags;
	int err = 0;

	spin_lock_irqsave(&rq->post_lock, flags);
	for (; wr; wr = wr->next) {
		err = post_one(rq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&rq->post_lock, flags);
	return err;
}

/*
 * Moves the oldest receive into @recv. Returns -ENOBUFS if there is none, and
 * -EINVAL for one that is taken but cannot be used.
 */
int rl_rq_take(struct rl_rq *rq, struct rl_recv *recv, struct rl_why *why)
{
	struct rl_ring *ring = &rq->ring;
	bool valid;

	if (!rl_ring_count(ring))
		return -ENOBUFS;
	recv->wqe_offset = rl_ring_offset(ring, ring->consumer);
	valid = rl_recv_parse(recv, rl_ring_slot(ring, ring->consumer), rq->max_sge, why);
	rl_ring_consume(ring, 1);
	return valid ? 0 : -EINVAL;
}

static void deliver_events(struct work_struct *work)
{
	struct rl_srq *srq = container_of(work, struct rl_srq, event_work);
	struct ib_event event = { .device = srq->ibsrq.device, .element.srq = &srq->ibsrq };
	unsigned long events = xchg(&srq->events, 0);
	unsigned int type;

	if (!srq->ibsrq.event_handler)
		return;
	for_each_set_bit(type, &events, BITS_PER_LONG) {
		event.event = type;
		srq->ibsrq.event_handler(&event, srq->ibsrq.srq_context);
	}
}

static void raise_event(struct rl_srq *srq, enum ib_event_type type)
{
	set_bit(type, &srq->events);
	queue_work(rl_urgent_wq, &srq->event_work);
}

void rl_srq_init(struct rl_srq *srq)
{
	spin_lock_init(&srq->lock);
	INIT_WORK(&srq->event_work, deliver_events);
}

/* Like rl_rq_take(). */
int rl_srq_take(struct rl_srq *srq, struct rl_recv *recv, struct rl_why *why)
{
	int err;

	spin_lock(&srq->lock);
	err = srq->failed ? -ENOBUFS : rl_rq_take(&srq->rq, recv, why);
	if (srq->limit && err != -ENOBUFS && rl_ring_count(&srq->rq.ring) < srq->limit) {
		srq->limit = 0;
		raise_event(srq, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	spin_unlock(&srq->lock);
	return err;
}

/* Moves the waiting receives to the new @ring, and leaves the old one in its place. */
int rl_srq_swap_ring(struct rl_srq *srq, struct rl_ring *ring)
{
	struct rl_ring *old = &srq->rq.ring;
	u32 count, i;
	int err = 0;

	spin_lock_bh(&srq->lock);
	spin_lock_irq(&srq->rq.post_lock);
	count = rl_ring_count(old);
	if (count > ring->mask) {
		err = -EINVAL;
	} else {
		for (i = 0; i < count; i++)
			memcpy(rl_ring_slot(ring, i), rl_ring_slot(old, old->consumer + i),
			       1 << old->slot_shift);
		ring->shared->producer_index = count;
		swap(*old, *ring);
	}
	spin_unlock_irq(&srq->rq.post_lock);
	spin_unlock_bh(&srq->lock);
	return err;
}

/* Gives out no more receives. The caller fails the QPs that use it. */
void rl_srq_fail(struct rl_srq *srq)
{
	spin_lock_bh(&srq->lock);
	WRITE_ONCE(srq->failed, true);
	raise_event(srq, IB_EVENT_SRQ_ERR);
	spin_unlock_bh(&srq->lock);
}
