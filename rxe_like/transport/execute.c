// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Carries out requests, with one function for each kind. Sends and datagrams consume a receive. */
#include <net/ip.h>

#include "compat.h"
#include "core/trace.h"
#include "mem/atomic.h"
#include "transport/complete.h"
#include "transport/execute.h"
#include "transport/inject.h"
#include "transport/refuse.h"
#include "transport/reorder.h"
#include "transport/turn.h"
#include "transport/watched.h"
#include "wire/psn.h"

/* NICs report the network type to programs in the service level, and UCX looks for it there. */
#define SL_FOR_IPV4	2

static int refuse_request(struct rl_qp *qp, const struct rl_rx *rx, const struct rl_why *why)
{
	rl_refuse_request(qp, rx->pkt->psn, why);
	return -EPERM;
}

static int refuse_for_recv(struct rl_qp *qp, const struct rl_rx *rx, const struct rl_why *why)
{
	rl_refuse_for_recv(qp, rx->pkt->psn, why);
	return -EPERM;
}

static int count_missing_recv(struct rl_qp *qp, const struct rl_rx *rx)
{
	rl_count(qp->stats, RL_CNT_OUT_OF_BUFFER);
	rl_count(qp->stats, RL_CNT_IP(rx->ipv6, IN_DISCARDS));
	return -ENOSPC;
}

/* With XRC each message has its own receiver, which rl_xrc_select() has just found. */
static const struct rl_receiver *choose_receiver(struct rl_qp *qp)
{
	return qp->is.xrc ? &qp->resp.xrc_srq->xrc : &qp->receiver;
}

static bool rule_fails_recv(struct rl_qp *qp, const struct rl_rx *rx, struct rl_fault *fault)
{
	return rl_faults_set(qp->dev) &&
	       rl_rule_hits_message(qp, RXE_LIKE_ACTION_COMPLETE, rx->pkt, fault);
}

/* Makes sure that the responder holds a receive, which it keeps until that completes. */
static int take_recv(struct rl_qp *qp, const struct rl_rx *rx)
{
	u32 least = qp->is.datagram ? sizeof(struct ib_grh) + rx->pkt->payload_len : 0;
	struct rl_responder *resp = &qp->resp;
	const struct rl_receiver *receiver;
	struct rl_fault fault __uninitialized;
	struct rl_why why __uninitialized;
	int err;

	if (resp->receiver)
		return 0;
	if (rl_faults_set(qp->dev) &&
	    rl_rule_hits_message(qp, RXE_LIKE_ACTION_RNR, rx->pkt, &fault))
		return count_missing_recv(qp, rx);
	/* No receive of QP 1 may fail, so a rule that asks for that loses the message instead. */
	if (qp->is.management && rule_fails_recv(qp, rx, &fault))
		return count_missing_recv(qp, rx);

	receiver = choose_receiver(qp);
	err = receiver->srq ? rl_srq_take(receiver->srq, resp->recv, least, &why) :
			    rl_rq_take(&qp->rq, resp->recv, least, &why);
	if (unlikely(err == -ENOBUFS)) {
		rl_qp_explain(qp, &RL_WHY(NO_RECEIVE, !!receiver->srq), true);
		return count_missing_recv(qp, rx);
	}
	/* The specification has such a datagram dropped, and the receive kept for the next. */
	if (unlikely(err == -EMSGSIZE))
		return refuse_request(qp, rx, &RL_WHY(RECEIVE_TOO_SMALL, least,
						      resp->recv->length));

	resp->receiver = receiver;
	if (unlikely(err))
		return refuse_for_recv(qp, rx, &why);
	if (!qp->is.management && rule_fails_recv(qp, rx, &fault))
		return refuse_for_recv(qp, rx,
				       &RL_WHY(INJECTED, fault.id, fault.action, fault.status));
	return 0;
}

/* Copies the payload to @offset in the receive that the responder holds, after any @grh. */
static int fill_recv(struct rl_qp *qp, const struct rl_rx *rx, const u8 *grh, u32 offset)
{
	u32 grh_len = grh ? sizeof(struct ib_grh) : 0, len = rx->pkt->payload_len;
	const struct rl_key_user *keys = &qp->resp.receiver->keys;
	const struct rl_recv *recv = qp->resp.recv;
	struct rl_key_user ordered __uninitialized;
	struct rl_cursor to __uninitialized;
	u64 end = (u64)offset + grh_len + len;
	int err;

	if (unlikely(end > recv->length))
		return refuse_for_recv(qp, rx, &RL_WHY(RECEIVE_TOO_SMALL, end, recv->length));

	/* The order is the QP's to choose, but an XRC SRQ serves many QPs. */
	if (unlikely(qp->keys.in_order)) {
		ordered = *keys;
		ordered.in_order = true;
		keys = &ordered;
	}
	rl_cursor_open(&to, keys, rx->paging, recv->sge, offset, IB_ACCESS_LOCAL_WRITE);
	err = grh ? rl_cursor_reach(&to, end) ?: rl_copy_in(&to, grh, grh_len) : 0;
	err = err ?: rl_copy(&to, rx->payload, len);
	rl_cursor_close(&to);
	return unlikely(to.err == -EACCES) ? refuse_for_recv(qp, rx, &to.why) : err;
}

static struct rl_completion recv_completion(const struct rl_packet *pkt, u32 byte_len)
{
	return (struct rl_completion){
		.opcode = pkt->opcode & RL_OPCODE_OPERATION,
		.byte_len = byte_len,
		.imm = rl_packet_op(pkt)->flags & (RL_IMM | RL_IETH) ? pkt->imm : 0,
		.solicited = pkt->solicited,
	};
}

/* In place of the GRH, RoCEv2 has the IPv6 header, or twenty zeros and the IPv4 header. */
static int place_datagram(struct rl_qp *qp, const struct rl_rx *rx)
{
	size_t len = rx->ipv6 ? sizeof(struct ipv6hdr) : sizeof(struct iphdr);
	u8 grh[sizeof(struct ib_grh)] __aligned(4) = {};
	void *header = grh + sizeof(grh) - len;

	memcpy(header, rx->headers, len);
	/* Programs verify the checksum, which is not yet valid in a batch or a looped packet. */
	if (!rx->ipv6)
		ip_send_check(header);
	return fill_recv(qp, rx, grh, 0);
}

/**
 * rl_datagram_receive() - place a datagram in the next receive
 * @qp: the QP, which has admitted the packet
 * @rx: the packet; it is left as it is, so that other members of a group can have it too
 *
 * Context: RCU and the QP's lock.
 * Return: 0, or the error of a copy, after which the packet has to be offered again.
 */
int rl_datagram_receive(struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;
	struct rl_cursor payload = *rx->payload;
	struct rl_completion c;
	int err;

	err = take_recv(qp, rx) ?: place_datagram(qp, rx);
	*rx->payload = payload;
	if (err)
		return rl_must_offer_again(err) ? err : 0;

	c = recv_completion(pkt, sizeof(struct ib_grh) + pkt->payload_len);
	c.src_qpn = pkt->src_qpn;
	c.vlan_id = rx->vlan_id;
	c.network = rx->ipv6 ? RXE_LIKE_CQE_IPV6 : RXE_LIKE_CQE_IPV4;
	c.sl = rx->ipv6 || rl_qp_is_kernel(qp) ? 0 : SL_FOR_IPV4;
	rl_count(qp->stats, RL_CNT_IN_SENDS);
	rl_complete_recv(qp, &c);
	return 0;
}

static int invalidate_for_peer(struct rl_qp *qp, const struct rl_rx *rx)
{
	struct rl_why why __uninitialized;
	int err;

	/* Within a device the sender's own use of the key could keep it busy for ever. */
	rl_cursor_close(rx->payload);
	err = rl_key_invalidate(&qp->keys, rx->pkt->imm, &why);
	if (err == -EACCES) {
		rl_refuse_invalidation(qp, rx->pkt->psn, &why);
		return -EPERM;
	}
	if (!err)
		rl_count(qp->stats, RL_CNT_INVALIDATIONS);
	return err;
}

/* Accounts for a placed packet of a send or write. The last one completes the receive. */
static void packet_placed(struct rl_qp *qp, const struct rl_packet *pkt, enum rl_counter counter)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	struct rl_completion c;

	qp->resp.offset += pkt->payload_len;
	if (!(op->flags & RL_LAST))
		return;
	rl_count(qp->stats, counter);
	if (op->kind == RXE_LIKE_OP_SEND || op->flags & RL_IMM) {
		c = recv_completion(pkt, qp->resp.offset);
		rl_complete_recv(qp, &c);
	} else {
		rl_turn_written(qp);
	}
}

static int execute_send(struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;
	struct rl_responder *resp = &qp->resp;
	int err = take_recv(qp, rx);

	if (!err && likely(!resp->filled))
		err = fill_recv(qp, rx, NULL, resp->offset);
	if (!err && rl_packet_op(pkt)->flags & RL_IETH) {
		err = invalidate_for_peer(qp, rx);
		resp->filled = err == -EBUSY;
	}
	if (!err)
		packet_placed(qp, pkt, RL_CNT_IN_SENDS);
	return err;
}

static int execute_write(struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_responder *resp = &qp->resp;
	const struct rl_packet *pkt = rx->pkt;
	unsigned int flags = rl_packet_op(pkt)->flags;
	u64 end = (u64)resp->offset + pkt->payload_len;
	struct rl_cursor to __uninitialized;
	u32 late;
	int err;

	if (flags & RL_FIRST)
		resp->write = (struct rxe_sge){ pkt->va, pkt->dma_len, pkt->rkey };
	if (unlikely(flags & RL_LAST ? end != resp->write.length : end >= resp->write.length))
		return refuse_request(qp, rx, &RL_WHY(WRITE_LENGTH, end, resp->write.length));
	err = flags & RL_IMM ? take_recv(qp, rx) : 0;
	if (err)
		return err;

	rl_cursor_open(&to, &qp->keys, rx->paging, &resp->write, resp->offset,
		       IB_ACCESS_REMOTE_WRITE);
	late = rl_loose_regions_exist() ? rl_reorder_write(qp, pkt, &to, rx->payload) : 0;
	if (rl_watches_exist() && !late)
		err = rl_watched_write(qp, pkt, &to, rx->payload);
	else
		err = rl_copy(&to, rx->payload, pkt->payload_len - late);
	rl_cursor_close(&to);
	if (unlikely(err))
		return to.err == -EACCES ? refuse_request(qp, rx, &to.why) : err;
	trace_rxe_like_write(&qp->dev->ibdev, &qp->subject, pkt, &resp->write, resp->offset);
	packet_placed(qp, pkt, RL_CNT_IN_WRITES);
	return 0;
}

/* Fills the next responder resource, so that a response of @length bytes will be sent. */
static struct rl_resource *owe_response(struct rl_qp *qp, const struct rl_packet *pkt, u32 length)
{
	struct rl_responder *resp = &qp->resp;
	struct rl_resource *resource = rl_resource_at(resp, resp->accepted++);
	u32 psns = rl_psn_count(length, qp->attr.mtu_shift);

	*resource = (struct rl_resource){
		.kind = rl_packet_op(pkt)->kind,
		.va = pkt->va,
		.rkey = pkt->rkey,
		.srqn = pkt->srqn,
		.length = length,
		.first_psn = pkt->psn,
		.psns = psns,
		.psn = pkt->psn,
		.unsent = psns,
		.msn = rl_psn_add(resp->msn, 1),
	};
	/* If the displaced response was waiting to be repeated, the peer needs it no more. */
	if (resp->accepted - resp->responding > resp->num_resources)
		resp->responding++;
	return resource;
}

static int check_remote_range(struct rl_qp *qp, const struct rl_rx *rx, u32 length, u32 access)
{
	struct rl_key *key;
	struct rl_why why __uninitialized;

	key = rl_key_use(&qp->keys, rx->pkt->rkey, rx->pkt->va, length, access, &why);
	if (!key)
		return refuse_request(qp, rx, &why);
	rl_key_put(key);
	return 0;
}

/* The memory is read when the response is sent. The specification exempts empty reads' keys. */
static int execute_read(struct rl_qp *qp, struct rl_rx *rx)
{
	u32 length = rx->pkt->dma_len;
	struct rl_resource *resource;
	int err;

	if (unlikely(length > SZ_2G))
		return refuse_request(qp, rx, &RL_WHY(UNSUPPORTED_REQUEST, rx->pkt->opcode));
	err = length ? check_remote_range(qp, rx, length, IB_ACCESS_REMOTE_READ) : 0;
	if (err)
		return err;
	resource = owe_response(qp, rx->pkt, length);
	if (rl_loose_regions_exist())
		rl_reorder_read(qp, resource);
	rl_count(qp->stats, RL_CNT_IN_READS);
	return 0;
}

static void change_atomically(struct rl_qp *qp, const struct rl_cursor *at,
			      const struct rl_packet *pkt)
{
	struct rl_resource *resource = owe_response(qp, pkt, 0);
	struct rl_change change __uninitialized;
	u32 i;

	if (rl_watches_exist())
		rl_watched_atomic(qp, at, pkt, &change);
	else
		rl_apply_atomic(at->key->mr, at->data, pkt, &change);
	resource->width = rl_packet_width(pkt);
	for (i = 0; i < rxe_like_words(resource->width); i++) {
		resource->original[i] = change.old[i];
		trace_rxe_like_atomic(&qp->dev->ibdev, &qp->subject, pkt, &change, i);
	}
}

static int execute_on_words(struct rl_qp *qp, struct rl_rx *rx, const struct rl_packet *pkt,
			    u32 access)
{
	struct rxe_sge remote = { pkt->va, rl_packet_width(pkt), pkt->rkey };
	struct rl_cursor cursor __uninitialized;
	int err;

	rl_cursor_open(&cursor, &qp->keys, rx->paging, &remote, 0, access);
	err = rl_cursor_fill_aligned(&cursor);
	if (!err)
		change_atomically(qp, &cursor, pkt);
	rl_cursor_close(&cursor);
	return err == -EACCES ? refuse_request(qp, rx, &cursor.why) : err;
}

static int execute_atomic(struct rl_qp *qp, struct rl_rx *rx)
{
	u8 opcode = rl_packet_op(rx->pkt)->operation;
	int err;

	if (unlikely(!qp->sq.rules.atomics))
		return refuse_request(qp, rx, &RL_WHY(UNSUPPORTED_REQUEST, opcode));
	err = execute_on_words(qp, rx, rx->pkt, IB_ACCESS_REMOTE_ATOMIC);
	if (err)
		return err;
	rl_count(qp->stats, RL_CNT_RX_ATOMIC_REQUESTS);
	if (opcode == RL_MASKED_CMP_SWP)
		rl_count(qp->stats, RL_CNT_RX_MASKED_CMP_SWP);
	else if (opcode == RL_MASKED_FETCH_ADD)
		rl_count(qp->stats, RL_CNT_RX_MASKED_FETCH_ADD);
	return 0;
}

/* An atomic write is executed as a compare-and-swap that compares no bits. */
static int execute_atomic_write(struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_packet swap = *rx->pkt;

	if (swap.payload_len != sizeof(u64) || swap.dma_len != sizeof(u64))
		return refuse_request(qp, rx,
				      &RL_WHY(WRITE_LENGTH, swap.payload_len, swap.dma_len));
	swap.atomic[0] = (struct rxe_like_operands){ .swap_mask = U64_MAX };
	return rl_copy_out(&swap.atomic[0].swap, rx->payload, sizeof(u64)) ?:
	       execute_on_words(qp, rx, &swap, IB_ACCESS_REMOTE_WRITE);
}

/* Writes are placed as they arrive, so a flush only has to order them. */
static int execute_flush(struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;
	u32 access = (pkt->flush & RL_FETH_GLOBAL ? IB_ACCESS_FLUSH_GLOBAL : 0) |
		     (pkt->flush & RL_FETH_PERSISTENT ? IB_ACCESS_FLUSH_PERSISTENT : 0);
	u32 length = pkt->flush & RL_FETH_WHOLE_REGION ? 0 : pkt->dma_len;
	int err;

	if (!access || pkt->flush & ~(RL_FETH_GLOBAL | RL_FETH_PERSISTENT | RL_FETH_WHOLE_REGION))
		return refuse_request(qp, rx, &RL_WHY(UNSUPPORTED_REQUEST, pkt->opcode));
	if (access & ~qp->attr.access)
		return refuse_request(qp, rx, &RL_WHY(QP_ACCESS, access, qp->attr.access));
	err = check_remote_range(qp, rx, length, access);
	if (err)
		return err;
	/* Earlier writes must be visible to every CPU before the response says so. */
	smp_mb();
	owe_response(qp, pkt, 0);
	return 0;
}

/* One row for each kind of request in rl_opcodes[]. */
static const struct executor {
	int (*execute)(struct rl_qp *qp, struct rl_rx *rx);
	u32 qp_access;		/* the right that the QP must grant */
} executors[RXE_LIKE_OP_END] = {
	[RXE_LIKE_OP_SEND]		= { execute_send },
	[RXE_LIKE_OP_WRITE]		= { execute_write, IB_ACCESS_REMOTE_WRITE },
	[RXE_LIKE_OP_READ]		= { execute_read, IB_ACCESS_REMOTE_READ },
	[RXE_LIKE_OP_ATOMIC]		= { execute_atomic, IB_ACCESS_REMOTE_ATOMIC },
	[RXE_LIKE_OP_FLUSH]		= { execute_flush },
	[RXE_LIKE_OP_ATOMIC_WRITE]	= { execute_atomic_write, IB_ACCESS_REMOTE_WRITE },
};

/* The oldest resource can be reused once its whole response has been sent. */
static bool has_free_resource(const struct rl_responder *resp)
{
	const struct rl_resource *oldest;

	if (!resp->num_resources)
		return false;
	oldest = rl_resource_at(resp, resp->accepted);
	return oldest->responded || !oldest->kind;
}

/* Carries out a request whose PSN and place in its message have been checked. */
int rl_execute(struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_opcode *op = rl_packet_op(rx->pkt);
	const struct executor *executor = &executors[op->kind];

	lockdep_assert_held(&qp->lock);

	if (unlikely(executor->qp_access & ~qp->attr.access))
		return refuse_request(qp, rx,
				      &RL_WHY(QP_ACCESS, executor->qp_access, qp->attr.access));
	if (op->flags & RL_NEEDS_RESPONSE && unlikely(!has_free_resource(&qp->resp)))
		return refuse_request(qp, rx, &RL_WHY(TOO_MANY_READS, qp->attr.max_dest_rd_atomic,
						      qp->resp.num_resources));
	if (op->flags & RL_FIRST)
		qp->resp.offset = 0;
	if (unlikely(qp->resp.paused_until) && op->kind != RXE_LIKE_OP_WRITE)
		rl_reorder_settle(qp);
	return executor->execute(qp, rx);
}
