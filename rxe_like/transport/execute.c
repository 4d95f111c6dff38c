// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "compat.h"
#include "mem/atomic.h"
#include "transport/complete.h"
#include "transport/execute.h"
#include "transport/reply.h"
#include "wire/psn.h"

static int refuse(struct rl_qp *qp, const struct rl_rx *rx, const struct rl_why *why)
{
	rl_reject(qp, rx->pkt->psn, why, false);
	return -EPERM;
}

static int refuse_recv(struct rl_qp *qp, const struct rl_rx *rx, const struct rl_why *why)
{
	rl_reject(qp, rx->pkt->psn, why, true);
	return -EPERM;
}

static int no_recv(struct rl_qp *qp, const struct rl_rx *rx)
{
	rl_count(qp->stats, RL_CNT_OUT_OF_BUFFER);
	rl_count(qp->stats, RL_CNT_IP(rx->ipv6, IN_DISCARDS));
	return -ENOBUFS;
}

/* Makes sure that the responder holds a receive. It keeps it until it completes it. */
int rl_take_recv(struct rl_qp *qp, const struct rl_rx *rx)
{
	struct rl_responder *resp = &qp->resp;
	u8 kind = rl_packet_op(rx->pkt)->kind;
	struct rl_recv *recv = resp->recv;
	struct rl_fault fault;
	struct rl_why why;
	int err;

	if (resp->has_recv)
		return 0;
	if (rl_faults_set(qp->dev) &&
	    rl_qp_fault(qp, RXE_LIKE_ACTION_RNR, RXE_LIKE_RX, kind, &fault))
		return no_recv(qp, rx);
	err = qp->srq ? rl_srq_take(qp->srq, recv, &why) : rl_rq_take(&qp->rq, recv, &why);
	if (unlikely(err == -ENOBUFS)) {
		rl_qp_explain(qp, &RL_WHY(NO_RECEIVE, !!qp->srq), true);
		return no_recv(qp, rx);
	}

	resp->has_recv = true;
	if (unlikely(err))
		return refuse_recv(qp, rx, &why);
	if (rl_faults_set(qp->dev) &&
	    rl_qp_fault(qp, RXE_LIKE_ACTION_COMPLETE, RXE_LIKE_RX, kind, &fault))
		return refuse_recv(qp, rx, &RL_WHY(INJECTED, fault.id, fault.action, fault.status));
	return 0;
}

/* Copies @len bytes to @offset in the receive that the responder holds. */
int rl_fill_recv(struct rl_burst *burst, struct rl_qp *qp, const struct rl_rx *rx,
		 struct rl_cursor *from, u32 offset, u32 len)
{
	const struct rl_recv *recv = qp->resp.recv;
	u64 end = (u64)offset + len;
	struct rl_cursor to __uninitialized;
	int err;

	if (unlikely(end > recv->length))
		return refuse_recv(qp, rx, &RL_WHY(RECEIVE_TOO_SMALL, end, recv->length));

	rl_cursor_open(&to, &qp->recv_keys, burst->paging, recv->sge, offset,
		       IB_ACCESS_LOCAL_WRITE);
	err = rl_copy(&to, from, len);
	rl_cursor_close(&to);
	return unlikely(to.err == -EACCES) ? refuse_recv(qp, rx, &to.why) : err;
}

struct rl_completion rl_recv_completion(const struct rl_packet *pkt, u32 byte_len)
{
	return (struct rl_completion){
		.opcode = pkt->opcode & RL_OPCODE_OPERATION,
		.byte_len = byte_len,
		.imm = rl_packet_op(pkt)->flags & (RL_IMM | RL_IETH) ? pkt->imm : 0,
		.solicited = pkt->solicited,
	};
}

static int invalidate(struct rl_qp *qp, const struct rl_rx *rx)
{
	struct rl_why why;
	int err;

	/* Within a device it may be the sender's own use that is in the way. */
	rl_cursor_close(rx->payload);
	err = rl_key_invalidate(&qp->keys, rx->pkt->imm, &why);
	if (err)
		return err == -EBUSY ? -EAGAIN : refuse(qp, rx, &why);
	rl_count(qp->stats, RL_CNT_INVALIDATIONS);
	return 0;
}

static void finish_packet(struct rl_qp *qp, const struct rl_packet *pkt, enum rl_counter counter)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	struct rl_completion c;

	qp->resp.offset += pkt->payload_len;
	if (!(op->flags & RL_LAST))
		return;
	rl_count(qp->stats, counter);
	if (op->kind == RXE_LIKE_OP_SEND || op->flags & RL_IMM) {
		c = rl_recv_completion(pkt, qp->resp.offset);
		rl_complete_recv(qp, &c, op->kind);
	}
}

static int execute_send(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;
	int err = rl_take_recv(qp, rx) ?:
		  rl_fill_recv(burst, qp, rx, rx->payload, qp->resp.offset, pkt->payload_len);

	if (!err && rl_packet_op(pkt)->flags & RL_IETH)
		err = invalidate(qp, rx);
	if (!err)
		finish_packet(qp, pkt, RL_CNT_IN_SENDS);
	return err;
}

/* Programs poll the end of a buffer to see that all of it has arrived. */
static int copy_end_last(struct rl_cursor *to, struct rl_cursor *from, u32 len)
{
	u32 end = min_t(u32, len, sizeof(u64));
	int err = rl_copy(to, from, len - end);

	/* Pairs with the reader's barrier between its poll and its use of the data. */
	smp_wmb();
	return err ?: rl_copy(to, from, end);
}

static int execute_write(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_responder *resp = &qp->resp;
	const struct rl_packet *pkt = rx->pkt;
	unsigned int flags = rl_packet_op(pkt)->flags;
	u64 end = (u64)resp->offset + pkt->payload_len;
	struct rl_cursor to __uninitialized;
	int err;

	if (flags & RL_FIRST)
		resp->target = (struct rxe_sge){ pkt->va, pkt->dma_len, pkt->rkey };
	if (unlikely(flags & RL_LAST ? end != resp->target.length : end >= resp->target.length))
		return refuse(qp, rx, &RL_WHY(WRITE_LENGTH, end, resp->target.length));
	err = flags & RL_IMM ? rl_take_recv(qp, rx) : 0;
	if (err)
		return err;

	rl_cursor_open(&to, &qp->keys, burst->paging, &resp->target, resp->offset,
		       IB_ACCESS_REMOTE_WRITE);
	err = (flags & RL_LAST ? copy_end_last : rl_copy)(&to, rx->payload, pkt->payload_len);
	rl_cursor_close(&to);
	if (unlikely(to.err == -EACCES))
		return refuse(qp, rx, &to.why);
	if (!err)
		finish_packet(qp, pkt, RL_CNT_IN_WRITES);
	return err;
}

static struct rl_answer *owe_answer(struct rl_qp *qp, const struct rl_packet *pkt, u32 length)
{
	struct rl_responder *resp = &qp->resp;
	struct rl_answer *answer = rl_answer_at(resp, resp->accepted++);
	u32 psns = rl_psn_count(length, qp->attr.mtu_shift);

	*answer = (struct rl_answer){
		.kind = rl_packet_op(pkt)->kind,
		.va = pkt->va,
		.rkey = pkt->rkey,
		.length = length,
		.first_psn = pkt->psn,
		.psns = psns,
		.psn = pkt->psn,
		.unsent = psns,
		.msn = rl_psn_add(resp->msn, 1),
	};
	/* The one that this displaces may still have been waiting to be repeated. */
	if (resp->accepted - resp->answering > resp->num_answers)
		resp->answering++;
	return answer;
}

static int check_range(struct rl_qp *qp, const struct rl_rx *rx, u32 length, u32 access)
{
	struct rl_key *key;
	struct rl_why why;

	key = rl_key_use(&qp->keys, rx->pkt->rkey, rx->pkt->va, length, access, &why);
	if (!key)
		return refuse(qp, rx, &why);
	rl_key_put(key);
	return 0;
}

static int execute_read(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	u32 length = rx->pkt->dma_len;
	int err;

	if (unlikely(length > SZ_2G))
		return refuse(qp, rx, &RL_WHY(UNSUPPORTED_REQUEST, rx->pkt->opcode));
	err = length ? check_range(qp, rx, length, IB_ACCESS_REMOTE_READ) : 0;
	if (err)
		return err;
	owe_answer(qp, rx->pkt, length);
	rl_count(qp->stats, RL_CNT_IN_READS);
	return 0;
}

/* The CPU's own compare-and-swap makes this atomic for every QP and every program. */
static u64 apply_atomic(u64 *word, const struct rl_packet *pkt)
{
	u64 old, new;

	do {
		old = READ_ONCE(*word);
		new = rl_is_fetch_add(pkt->opcode) ? rl_masked_fetch_add(old, &pkt->atomic) :
						     rl_masked_cmp_swp(old, &pkt->atomic);
	} while (cmpxchg64(word, old, new) != old);
	return old;
}

/* Atomics, and the atomic write, which is a swap that cannot mismatch. */
static int execute_on_word(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx,
			   const struct rl_packet *pkt, u32 access)
{
	struct rxe_sge target = { pkt->va, sizeof(u64), pkt->rkey };
	struct rl_cursor cursor;
	u64 *word;
	int err;

	rl_cursor_open(&cursor, &qp->keys, burst->paging, &target, 0, access);
	err = rl_cursor_word(&cursor, &word);
	if (!err)
		owe_answer(qp, pkt, 0)->original = apply_atomic(word, pkt);
	rl_cursor_close(&cursor);
	return err == -EACCES ? refuse(qp, rx, &cursor.why) : err;
}

static int execute_atomic(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	u8 opcode = rx->pkt->opcode;
	int err;

	if (unlikely(!qp->sq.rules.atomics))
		return refuse(qp, rx, &RL_WHY(UNSUPPORTED_REQUEST, opcode));
	err = execute_on_word(burst, qp, rx, rx->pkt, IB_ACCESS_REMOTE_ATOMIC);
	if (err)
		return err;
	rl_count(qp->stats, RL_CNT_RX_ATOMIC_REQUESTS);
	if (opcode >= RL_MASKED_CMP_SWP)
		rl_count(qp->stats, rl_is_fetch_add(opcode) ? RL_CNT_RX_MASKED_FETCH_ADD :
							      RL_CNT_RX_MASKED_CMP_SWP);
	return 0;
}

static int execute_atomic_write(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	struct rl_packet swap = *rx->pkt;

	if (swap.payload_len != sizeof(u64) || swap.dma_len != sizeof(u64))
		return refuse(qp, rx, &RL_WHY(WRITE_LENGTH, swap.payload_len, swap.dma_len));
	swap.atomic = (struct rl_atomic){ .swap_mask = U64_MAX };
	return rl_copy_out(&swap.atomic.swap, rx->payload, sizeof(u64)) ?:
	       execute_on_word(burst, qp, rx, &swap, IB_ACCESS_REMOTE_WRITE);
}

/* Writes are placed as they arrive, so all that is left is to order them. */
static int execute_flush(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_packet *pkt = rx->pkt;
	u32 access = (pkt->flush & RL_FETH_GLOBAL ? IB_ACCESS_FLUSH_GLOBAL : 0) |
		     (pkt->flush & RL_FETH_PERSISTENT ? IB_ACCESS_FLUSH_PERSISTENT : 0);
	int err;

	if (!access || pkt->flush & ~(RL_FETH_GLOBAL | RL_FETH_PERSISTENT | RL_FETH_WHOLE_REGION))
		return refuse(qp, rx, &RL_WHY(UNSUPPORTED_REQUEST, pkt->opcode));
	if (access & ~qp->attr.access)
		return refuse(qp, rx, &RL_WHY(QP_ACCESS, access, qp->attr.access));
	err = check_range(qp, rx, pkt->flush & RL_FETH_WHOLE_REGION ? 0 : pkt->dma_len, access);
	if (err)
		return err;
	/* Earlier writes are visible to every CPU before the response says so. */
	smp_mb();
	owe_answer(qp, pkt, 0);
	return 0;
}

static const struct executor {
	int (*execute)(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx);
	u32 qp_access;
} executors[] = {
	[RXE_LIKE_OP_SEND]		= { execute_send },
	[RXE_LIKE_OP_WRITE]		= { execute_write, IB_ACCESS_REMOTE_WRITE },
	[RXE_LIKE_OP_READ]		= { execute_read, IB_ACCESS_REMOTE_READ },
	[RXE_LIKE_OP_ATOMIC]		= { execute_atomic, IB_ACCESS_REMOTE_ATOMIC },
	[RXE_LIKE_OP_FLUSH]		= { execute_flush },
	[RXE_LIKE_OP_ATOMIC_WRITE]	= { execute_atomic_write, IB_ACCESS_REMOTE_WRITE },
};

/* The peer may have max_dest_rd_atomic requests that it has had no answer to. */
static bool has_room_for_answer(const struct rl_responder *resp)
{
	const struct rl_answer *oldest;

	if (!resp->num_answers)
		return false;
	oldest = rl_answer_at(resp, resp->accepted - resp->num_answers);
	return oldest->given || !oldest->kind;
}

int rl_execute(struct rl_burst *burst, struct rl_qp *qp, struct rl_rx *rx)
{
	const struct rl_opcode *op = rl_packet_op(rx->pkt);
	const struct executor *executor = &executors[op->kind];

	if (unlikely(executor->qp_access & ~qp->attr.access))
		return refuse(qp, rx, &RL_WHY(QP_ACCESS, executor->qp_access, qp->attr.access));
	if (op->kind > RXE_LIKE_OP_WRITE && unlikely(!has_room_for_answer(&qp->resp)))
		return refuse(qp, rx, &RL_WHY(TOO_MANY_READS, qp->resp.num_answers));
	if (op->flags & RL_FIRST)
		qp->resp.offset = 0;
	return executor->execute(burst, qp, rx);
}
