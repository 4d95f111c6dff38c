// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Copies requests out of the send queue and gives them their PSNs. A copy exists only
 * while its request is in flight, so a deep queue costs no memory when it is idle.
 */
#include "compat.h"
#include "core/trace.h"
#include "transport/complete.h"
#include "transport/fetch.h"
#include "transport/hold.h"
#include "transport/inject.h"
#include "wire/psn.h"

static u32 psns_needed(const struct rl_qp *qp, const struct rl_wqe *wqe)
{
	if (wqe->type->flags & RL_WR_LOCAL)
		return 0;
	if (!(wqe->type->flags & RL_WR_SEGMENTED) || qp->is.datagram)
		return 1;
	return rl_psn_count(wqe->length, qp->attr.mtu_shift);
}

/* Returns whether @wqe is still to be executed. */
static noinline bool apply_rules(struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_fault fault;

	wqe->first_psn = qp->req.unassigned;
	if (!rl_rule_hits_request(qp, RXE_LIKE_ACTION_COMPLETE, wqe, &fault))
		return true;
	wqe->reason = RXE_LIKE_REASON_INJECTED;
	if (fault.executed)
		wqe->late_status = fault.status;
	else
		wqe->status = fault.status;
	qp->req.last_fails_late = fault.executed;
	return fault.executed;
}

/* A request that is invalid, or that a rule fails, becomes a WQE that has failed already. */
static void copy_and_check(struct rl_qp *qp, struct rl_wqe *wqe, const struct rxe_send_wqe *slot)
{
	struct rl_why why __uninitialized;

	if (unlikely(!rl_wqe_parse(wqe, slot, &qp->sq.rules, &why))) {
		bool length = why.reason == RXE_LIKE_REASON_WR_LENGTH ||
			      (why.reason == RXE_LIKE_REASON_WR_INLINE &&
			       !(wqe->type->flags & RL_WR_SCATTERS));

		rl_wqe_fail(qp, wqe, length ? IB_WC_LOC_LEN_ERR : IB_WC_LOC_QP_OP_ERR, &why);
	} else if (!rl_faults_set(qp->dev) || apply_rules(qp, wqe)) {
		wqe->psns = psns_needed(qp, wqe);
	}
}

/* Old stock providers lose an inline list's length, and nothing tells that from an empty one. */
static void note_empty_request(struct rl_qp *qp, const struct rl_wqe *wqe)
{
	if (wqe->status || wqe->num_sge ||
	    (wqe->type->kind != RXE_LIKE_OP_SEND && wqe->type->kind != RXE_LIKE_OP_WRITE))
		return;
	qp->sq.watch_for_empty = false;
	rl_qp_explain(qp, &RL_WHY(STOCK_EMPTY_REQUEST, wqe->opcode, wqe->wr_id), false);
}

/**
 * rl_fetch() - append a copy of the next posted request to the requester's list
 * @qp: the QP
 * @result: gets the copy, and is left alone if there is none
 *
 * Context: the QP's lock.
 * Return: RL_STOP_NONE if there is a copy. RL_STOP_PEER if nothing more is posted, or may be
 * fetched yet. Otherwise RL_STOP_HELD or RL_STOP_MEMORY.
 */
enum rl_stop rl_fetch(struct rl_qp *qp, struct rl_wqe **result)
{
	const struct rl_wqe_rules *rules = &qp->sq.rules;
	struct rl_requester *req = &qp->req;
	struct rl_ring *ring = &qp->sq.ring;
	struct rxe_like_hold *hold = NULL;
	struct rxe_send_wqe *slot;
	struct rl_wqe *wqe;

	lockdep_assert_held(&qp->lock);

	if (!rl_unfetched(qp) || qp->state != IB_QPS_RTS || req->fetched > RL_MAX_WINDOW)
		return RL_STOP_PEER;
	/* Nothing may follow such a request to the peer, so that a test knows what was executed. */
	if (unlikely(req->last_fails_late)) {
		if (req->fetched)
			return RL_STOP_PEER;
		req->last_fails_late = false;
	}
	slot = rl_ring_slot(ring, ring->consumer + req->fetched);
	if (unlikely(READ_ONCE(qp->sq.has_holds))) {
		hold = RXE_LIKE_HOLD_OF(slot);
		if (rl_hold_lasts(qp, hold))
			return RL_STOP_HELD;
	}
	wqe = req->spare ?: kmalloc(sizeof(*wqe) + rl_wqe_room(rules->max_sge, rules->max_inline),
				    GFP_ATOMIC | __GFP_NOWARN);
	req->spare = NULL;
	if (unlikely(!wqe))
		return RL_STOP_MEMORY;

	copy_and_check(qp, wqe, slot);
	wqe->hold = NULL;
	if (unlikely(hold) && wqe->num_sge && READ_ONCE(hold->flags) & RXE_LIKE_HOLD_SUM)
		wqe->hold = hold;
	if (unlikely(!wqe->length && qp->sq.watch_for_empty))
		note_empty_request(qp, wqe);
	trace_rxe_like_post(&qp->dev->ibdev, qp->qpn, wqe->wr_id, wqe->opcode, wqe->length);
	req->last_length = wqe->length;
	wqe->first_psn = req->unassigned;
	req->unassigned = rl_psn_add(req->unassigned, wqe->psns);
	list_add_tail(&wqe->link, &req->wqes);
	req->fetched++;
	*result = wqe;
	return RL_STOP_NONE;
}
