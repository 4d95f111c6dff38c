// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "core/trace.h"
#include "mem/window.h"
#include "transport/complete.h"
#include "transport/fetch.h"
#include "wire/psn.h"

static u32 psns_of(const struct rl_qp *qp, const struct rl_wqe *wqe)
{
	u8 kind = wqe->type->kind;

	if (kind == RXE_LIKE_OP_LOCAL)
		return 0;
	if (kind > RXE_LIKE_OP_READ || rl_qp_is_datagram(qp))
		return 1;
	return rl_psn_count(wqe->length, qp->attr.mtu_shift);
}

static void admit(struct rl_qp *qp, struct rl_wqe *wqe, const struct rxe_send_wqe *slot)
{
	struct rl_fault fault;
	struct rl_why why;

	if (unlikely(!rl_wqe_parse(wqe, slot, &qp->sq.rules, &why))) {
		bool length = why.reason == RXE_LIKE_REASON_WR_LENGTH ||
			      why.reason == RXE_LIKE_REASON_WR_INLINE;

		rl_wqe_fail(qp, wqe, length ? IB_WC_LOC_LEN_ERR : IB_WC_LOC_QP_OP_ERR, &why);
	} else if (rl_faults_set(qp->dev) &&
		   rl_qp_fault(qp, RXE_LIKE_ACTION_COMPLETE, RXE_LIKE_TX, wqe->type->kind,
			       &fault)) {
		wqe->status = fault.status;
		wqe->reason = RXE_LIKE_REASON_INJECTED;
	} else {
		wqe->psns = psns_of(qp, wqe);
	}
}

/*
 * Appends a copy of the next slot to the requester's list. Copies exist only
 * while their requests are in flight, so a deep queue costs nothing when idle.
 */
struct rl_wqe *rl_fetch(struct rl_qp *qp)
{
	const struct rl_wqe_rules *rules = &qp->sq.rules;
	struct rl_requester *req = &qp->req;
	struct rl_ring *ring = &qp->sq.ring;
	struct rl_wqe *wqe;

	if (rl_ring_count(ring) <= req->fetched || qp->state != IB_QPS_RTS ||
	    req->fetched > RL_MAX_WINDOW)
		return NULL;
	wqe = req->spare ?: kmalloc(sizeof(*wqe) + rl_wqe_room(rules->max_sge, rules->max_inline),
				    GFP_ATOMIC | __GFP_NOWARN);
	req->spare = NULL;
	if (unlikely(!wqe)) {
		rl_qp_pause(qp);
		return NULL;
	}

	admit(qp, wqe, rl_ring_slot(ring, ring->consumer + req->fetched));
	trace_rxe_like_post(&qp->dev->ibdev, qp->qpn, wqe->wr_id, wqe->opcode, wqe->length);
	qp->moderation.last_length = wqe->length;
	wqe->first_psn = req->unassigned;
	req->unassigned = rl_psn_add(req->unassigned, wqe->psns);
	list_add_tail(&wqe->link, &req->wqes);
	req->fetched++;
	return wqe;
}

static int execute_local(struct rl_qp *qp, const struct rl_wqe *wqe, struct rl_why *why)
{
	struct rl_binding binding = {
		.addr = wqe->remote_addr,
		.length = wqe->bind.length,
		.key = wqe->rkey,
		.access = wqe->bind.access,
	};
	int err;

	if (wqe->opcode == IB_WR_REG_MR)
		return rl_mr_register_fast(&qp->keys, &binding, why);

	if (wqe->opcode == IB_WR_BIND_MW)
		err = rl_window_bind(&qp->keys, wqe->bind.window, wqe->bind.lkey, &binding, why);
	else
		err = rl_key_invalidate(&qp->keys, wqe->imm, why);
	if (!err)
		rl_count(qp->stats,
			 wqe->opcode == IB_WR_BIND_MW ? RL_CNT_BINDS : RL_CNT_INVALIDATIONS);
	return err;
}

/* Returns false if it has to wait. It runs once, whatever is sent again around it. */
bool rl_run_local(struct rl_qp *qp, struct rl_wqe *wqe)
{
	struct rl_why why;
	int err;

	if (wqe->started)
		return true;
	/* An earlier request may yet need the key, if it has to be sent again. */
	if (wqe->opcode == IB_WR_LOCAL_INV && wqe != rl_wqe_oldest(&qp->req))
		return false;

	err = execute_local(qp, wqe, &why);
	if (err == -EBUSY)
		rl_qp_pause(qp);
	else if (err)
		rl_wqe_fail(qp, wqe, IB_WC_MW_BIND_ERR, &why);
	wqe->started = !err;
	return !err;
}
