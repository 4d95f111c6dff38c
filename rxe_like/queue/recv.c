// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Posts to receive queues and takes from them, and gives an SRQ its limit and its events. */
#include "queue/recv.h"

/* A resize moves this many receives at a time, because interrupts are off meanwhile. */
#define RESIZE_STEP 64

rl_err_t rl_rq_create(struct rl_rq *rq, const struct rl_buffer_spec *spec, u32 max_wr, u32 max_sge)
{
	spin_lock_init(&rq->post_lock);
	rq->max_sge = max_sge;
	return rl_ring_create(&rq->ring, spec, max_wr,
			      sizeof(struct rxe_recv_wqe) + max_sge * sizeof(struct rxe_sge));
}

static int post_one_recv(struct rl_rq *rq, const struct ib_recv_wr *wr)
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
		err = post_one_recv(rq, wr);
		if (err) {
			*bad_wr = wr;
			break;
		}
	}
	spin_unlock_irqrestore(&rq->post_lock, flags);
	return err;
}

/*
 * Moves the oldest receive into @recv. Returns -ENOBUFS if there is none, -EMSGSIZE if it has
 * fewer than @least bytes and so stays, and -EINVAL for one that is taken but cannot be used.
 */
int rl_rq_take(struct rl_rq *rq, struct rl_recv *recv, u32 least, struct rl_why *why)
{
	struct rl_ring *ring = &rq->ring;
	const struct rxe_recv_wqe *slot = rl_ring_slot(ring, ring->consumer);
	bool valid;

	if (!rl_ring_count(ring))
		return -ENOBUFS;
	recv->wqe_offset = rq->slots_name_wqe ? READ_ONCE(slot->RXE_LIKE_SRQ_WQE) :
						rl_ring_offset(ring, ring->consumer);
	valid = rl_recv_parse(recv, slot, rq->max_sge, why);
	if (unlikely(valid && recv->length < least))
		return -EMSGSIZE;
	rl_ring_consume(ring, 1);
	return valid ? 0 : -EINVAL;
}

static void deliver_srq_events(struct work_struct *work)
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

static void raise_srq_event(struct rl_srq *srq, enum ib_event_type type)
{
	set_bit(type, &srq->events);
	queue_work(rl_urgent_wq, &srq->event_work);
}

void rl_srq_init(struct rl_srq *srq)
{
	spin_lock_init(&srq->lock);
	INIT_WORK(&srq->event_work, deliver_srq_events);
}

/* Like rl_rq_take(). The caller holds a QP's lock. */
int rl_srq_take(struct rl_srq *srq, struct rl_recv *recv, u32 least, struct rl_why *why)
{
	bool taken;
	int err;

	spin_lock(&srq->lock);
	err = srq->failed ? -ENOBUFS : rl_rq_take(&srq->rq, recv, least, why);
	taken = !err || err == -EINVAL;
	srq->taken += taken;
	if (srq->limit && taken && rl_ring_count(&srq->rq.ring) < srq->limit) {
		srq->limit = 0;
		raise_srq_event(srq, IB_EVENT_SRQ_LIMIT_REACHED);
	}
	spin_unlock(&srq->lock);
	return err;
}

/*
 * Copies some of the waiting receives to @ring. Each goes to the index that srq->taken will
 * have when its turn comes, and @next is that index for the first one not yet copied. Once all
 * are there, it swaps the rings. Returns -EAGAIN until then.
 */
static int move_some_receives(struct rl_srq *srq, struct rl_ring *ring, u32 *next)
{
	struct rl_ring *old = &srq->rq.ring;
	u32 count = rl_ring_count(old);
	u32 copied = max_t(s32, *next - srq->taken, 0);
	u32 end = min(count, copied + RESIZE_STEP);

	if (count > ring->mask)
		return -EINVAL;
	for (; copied < end; copied++)
		memcpy(rl_ring_slot(ring, srq->taken + copied),
		       rl_ring_slot(old, old->consumer + copied), 1 << old->slot_shift);
	*next = srq->taken + copied;
	if (copied < count)
		return -EAGAIN;

	rl_ring_consume(ring, srq->taken);
	ring->shared->producer_index = (srq->taken + count) & ring->mask;
	swap(*old, *ring);
	return 0;
}

/**
 * rl_srq_swap_ring() - resize an SRQ while messages keep arriving
 * @srq: the SRQ
 * @ring: a new, empty ring. After success it holds the old one, for the caller to free.
 *
 * Context: may sleep.
 * Return: 0, or -EINVAL if the waiting receives do not fit.
 */
int rl_srq_swap_ring(struct rl_srq *srq, struct rl_ring *ring)
{
	u32 next = READ_ONCE(srq->taken);
	int err;

	do {
		cond_resched();
		spin_lock_bh(&srq->lock);
		spin_lock_irq(&srq->rq.post_lock);
		err = move_some_receives(srq, ring, &next);
		spin_unlock_irq(&srq->rq.post_lock);
		spin_unlock_bh(&srq->lock);
	} while (err == -EAGAIN);
	return err;
}

/*
 * Injects a fatal error. The caller then fails the QPs that use the SRQ. A program's SRQ gives
 * out no more receives. A kernel consumer's keeps working, because the NVMe target never
 * replaces its SRQs, and could accept no connection again.
 */
void rl_srq_fail(struct rl_srq *srq)
{
	spin_lock_bh(&srq->lock);
	srq->failed = srq->ibsrq.uobject;
	raise_srq_event(srq, IB_EVENT_SRQ_ERR);
	spin_unlock_bh(&srq->lock);
}
