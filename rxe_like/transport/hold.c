// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The device's part in holding a request: it keeps the deadline, so that the checker needs no
 * thread, and it compares the source with what that held when the request was posted.
 *
 * All of that state is in the request's slot. A program that scribbles on it can only delay its
 * own requests, or mislead its own checker.
 */
#include "compat.h"
#include "mem/inspect.h"
#include "transport/hold.h"
#include "transport/turn.h"
#include "uapi/rxe_like_sum.h"

/* Summing bytes takes a fraction of the time that sending them does. */
#define SUMS_PER_BYTE_SENT 4
#define MIN_GRACE_NS (50 * NSEC_PER_USEC)

static struct rxe_like_hold *hold_at(const struct rl_qp *qp, u32 index)
{
	struct rxe_send_wqe *slot = rl_ring_slot(&qp->sq.ring, index);

	return RXE_LIKE_HOLD_OF(slot);
}

/**
 * rl_hold_slots() - inspect held requests, and then give them a deadline or release them
 * @qp: a program's QP, which the caller keeps alive
 * @cmd: as the program has given it
 *
 * Context: the program's task, which runs a burst afterwards. May sleep.
 * Return: 0 or an error.
 */
int rl_hold_slots(struct rl_qp *qp, const struct rxe_like_hold_cmd *cmd)
{
	struct rl_inspector inspector = { .user = { .dev = qp->dev, .pd = qp->keys.pd } };
	u64 deadline;
	int err = 0;
	u32 i;

	if (!qp->sq.status || cmd->reserved || cmd->count > qp->sq.ring.mask)
		return -EINVAL;
	WRITE_ONCE(qp->sq.has_holds, true);
	for (i = 0; i < cmd->count && !err; i++) {
		err = rl_inspect_slot(&inspector, rl_ring_slot(&qp->sq.ring, cmd->first + i),
				      qp->sq.rules.max_sge, cmd->delay_ns);
		cond_resched();
	}
	deadline = cmd->delay_ns ? ktime_get_ns() + cmd->delay_ns : 0;
	for (i = 0; i < cmd->count; i++) {
		struct rxe_like_hold *hold = hold_at(qp, cmd->first + i);

		if (deadline)
			/* Pairs with deadline_of(): the sum comes first. */
			smp_store_release(&hold->deadline, deadline);
		else if (READ_ONCE(hold->state) == RXE_LIKE_HELD)
			WRITE_ONCE(hold->state, RXE_LIKE_RELEASED);
	}
	return err;
}

/*
 * A thread that is delayed within its post has had no chance to make its mistake. Each grace
 * doubles the delay so far, so a thread that has been stopped there costs few timers.
 */
static u64 deadline_of(struct rxe_like_hold *hold, u64 now)
{
	/* Pairs with the checker, which moves the deadline before it clears the flag. */
	bool is_posting = smp_load_acquire(&hold->flags) & RXE_LIKE_HOLD_POSTING;
	/* Pairs with rl_hold_slots(). */
	u64 deadline = smp_load_acquire(&hold->deadline);

	if (is_posting && now >= deadline)
		return now + max_t(u64, now - deadline, MIN_GRACE_NS);
	return deadline;
}

/* Returns whether the next request has to wait. If so, req.held_until says for how long. */
bool rl_hold_lasts(struct rl_qp *qp, struct rxe_like_hold *hold)
{
	u64 now, deadline;

	lockdep_assert_held(&qp->lock);

	if (READ_ONCE(hold->state) != RXE_LIKE_HELD)
		return false;
	now = ktime_get_ns();
	deadline = deadline_of(hold, now);
	qp->req.held_until = min(deadline, now + NSEC_PER_SEC);
	if (now < deadline)
		return true;
	/* The checker must not take the request for held once its peer can have seen it. */
	smp_store_mb(hold->state, RXE_LIKE_OVERDUE);
	rl_turn_overdue(qp);
	return false;
}

/* Sums the source of a request that is about to start. A long one takes several bursts. */
enum rl_stop rl_hold_compare(struct rl_burst *burst, struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_cursor source __uninitialized;
	struct rl_requester *req = &qp->req;
	int err = 0;

	rl_cursor_open(&source, &qp->keys, &qp->paging, wqe->sge, req->summed, 0);
	while (req->summed < wqe->length && !rl_burst_spent(burst)) {
		u32 len;

		err = rl_cursor_fill(&source);
		if (err)
			break;
		len = min_t(u32, source.len, PAGE_SIZE - offset_in_page(source.data));
		req->sum = rxe_like_sum(req->sum, source.data, len);
		req->summed += len;
		rl_cursor_advance(&source, len);
		/* Sending the first bytes will pay for them. */
		if (req->summed > RL_BURST_BYTES)
			rl_burst_spend(burst, len / SUMS_PER_BYTE_SENT);
	}
	rl_cursor_close(&source);
	if (req->summed < wqe->length && err != -EACCES)
		return err ? rl_stop_for(err) : RL_STOP_BUDGET;

	if (!err && rxe_like_sum_fold(req->sum) != READ_ONCE(wqe->hold->sum))
		WRITE_ONCE(wqe->hold->has_changed, true);
	wqe->hold = NULL;
	req->summed = 0;
	req->sum = 0;
	return RL_STOP_NONE;
}
