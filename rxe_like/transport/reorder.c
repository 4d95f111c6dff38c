// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A NIC fetches the lines of its unfinished reads in any order, while CPUs and other QPs write
 * them (Ziegler et al., "Design Guidelines for Correct, Efficient, and Scalable Synchronization
 * using One-Sided RDMA", SIGMOD 2023). With relaxed ordering it places writes in any order too.
 * The windows are nanoseconds wide. For a loosened region the responder now and then *pauses*,
 * which makes them wide enough for a test to meet:
 *
 * - Some lines of a read are fetched before the pause, and the others after it. Reads that arrive
 *   meanwhile are mostly fetched at once, and so before the one that they follow.
 * - The first line of a relaxed write is placed after the pause, and all else before it.
 *
 * No response or ACK is sent during a pause, so a peer that waits for those sees no difference.
 */
#include <linux/hash.h>

#include "compat.h"
#include "core/watch.h"
#include "transport/reorder.h"

#define PAUSE_NS	(500 * NSEC_PER_USEC)
#define MAX_PAUSE_NS	(10 * NSEC_PER_MSEC)
/* After a pause, no QP pauses for so many times its length. A short test needs more of them. */
#define FIRST_REST	2
#define FIRST_PAUSES	32
#define LATER_REST	7
#define EARLY_READS	6
#define MAX_EARLY	512
#define MAX_READ	SZ_64K

struct rl_early_read {
	u32 psn, length;	/* of the read; length is 0 if this is unused */
	u32 head, tail;		/* how many bytes were fetched at each end */
	bool follows;		/* an earlier read is still to be fetched */
	u8 bytes[MAX_EARLY] __aligned(sizeof(long));
};

struct rl_reorder {
	u32 pauses;		/* so far, up to FIRST_PAUSES */
	u32 choices;		/* made so far */
	u32 early_reads;	/* in this pause */
	struct rl_early_read early[EARLY_READS];
	struct rxe_sge late;	/* where late_bytes belong; its length is 0 if there are none */
	u8 late_bytes[RL_LINE];
	u8 payload[SZ_4K] __aligned(sizeof(long));
};

static u64 rest_until;

static void rest_after(const struct rl_reorder *reorder, u64 end, u64 length)
{
	u32 factor = reorder->pauses < FIRST_PAUSES ? FIRST_REST : LATER_REST;

	WRITE_ONCE(rest_until, end + factor * min_t(u64, length, MAX_PAUSE_NS));
}

/* Returns whether the responder pauses now, by starting a pause if it may. */
static bool pause_now(struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;
	u64 now;

	if (resp->paused_until)
		return true;
	now = ktime_get_ns();
	if (now < READ_ONCE(rest_until) || resp->accepted - resp->responding > 1)
		return false;
	resp->reorder = resp->reorder ?: kzalloc(sizeof(*resp->reorder), GFP_ATOMIC | __GFP_NOWARN);
	if (!resp->reorder)
		return false;
	resp->paused_until = now + PAUSE_NS;
	resp->reorder->early_reads = 0;
	resp->reorder->pauses += resp->reorder->pauses < FIRST_PAUSES;
	rest_after(resp->reorder, resp->paused_until, PAUSE_NS);
	return true;
}

/* Any access that can wait for a page, or whose key depends on an SRQ, stays in order. */
static bool is_loosened(const struct rl_qp *qp, const struct rl_mr *mr)
{
	return qp->is.reliable && !qp->is.xrc && READ_ONCE(mr->tallies) && mr->pages;
}

/* Chooses which ends of a read are fetched early. It starts @offset bytes into a line. */
static void choose_ends(struct rl_reorder *reorder, struct rl_early_read *early, u32 offset)
{
	u32 first = min(early->length, RL_LINE - offset), choice = hash_32(++reorder->choices, 3);
	u32 last = min(early->length - first, (offset + early->length - 1) % RL_LINE + 1);

	early->head = 0;
	early->tail = 0;
	if (early->follows && early->length <= MAX_EARLY && choice < 6) {
		early->head = early->length;
		return;
	}
	/* Half take both ends, which is where programs keep versions. */
	if (choice <= 4)
		early->head = first;
	if (choice <= 3 || choice == 5)
		early->tail = last;
}

/* Fetches part of a read, which a CPU may keep from being taken at one instant. */
static int fetch_early(struct rl_qp *qp, const struct rxe_sge *source, u32 offset, u8 *to, u32 len)
{
	struct rl_cursor cursor __uninitialized;
	struct rl_line line = {};
	int err;

	rl_cursor_open(&cursor, &qp->keys, &qp->paging, source, offset, IB_ACCESS_REMOTE_READ);
	cursor.line = &line;
	err = rl_copy_out(to, &cursor, len);
	rl_cursor_close(&cursor);
	return err;
}

/* A read has been accepted. */
void rl_reorder_read(struct rl_qp *qp, const struct rl_resource *resource)
{
	struct rxe_sge source = { resource->va, resource->length, resource->rkey };
	struct rl_early_read *early;
	struct rl_reorder *reorder;
	struct rl_why why;
	struct rl_key *key;
	bool reorders;
	u32 offset;

	key = rl_key_use(&qp->keys, source.lkey, source.addr, source.length, 0, &why);
	if (!key)
		return;
	reorders = is_loosened(qp, key->mr) && source.length && source.length <= MAX_READ;
	offset = key->offset + source.addr - key->iova;
	rl_key_put(key);
	if (!reorders || !pause_now(qp) || qp->resp.reorder->early_reads == EARLY_READS)
		return;

	reorder = qp->resp.reorder;
	early = &reorder->early[reorder->early_reads];
	early->psn = resource->first_psn;
	early->length = source.length;
	early->follows = qp->resp.accepted - qp->resp.responding > 1;
	choose_ends(reorder, early, offset % RL_LINE);
	if (!fetch_early(qp, &source, 0, early->bytes, early->head) &&
	    !fetch_early(qp, &source, source.length - early->tail, early->bytes + early->head,
			 early->tail))
		reorder->early_reads++;
}

/* Returns what has been fetched early for a response, or NULL. A repeated one is fetched anew. */
struct rl_early_read *rl_reorder_find(const struct rl_qp *qp, const struct rl_resource *resource)
{
	struct rl_reorder *reorder = qp->resp.reorder;
	u32 i;

	if (resource->kind != RXE_LIKE_OP_READ || resource->responded || !resource->length)
		return NULL;
	for (i = 0; i < reorder->early_reads; i++)
		if (reorder->early[i].psn == resource->psn &&
		    reorder->early[i].length == resource->length)
			return &reorder->early[i];
	return NULL;
}

/* Lays @bytes, which belong at @start in a read, over one of its packets. True if they differ. */
static bool overlay(u8 *packet, u32 offset, u32 len, const u8 *bytes, u32 start, u32 count)
{
	u32 from = max(offset, start), to = min(offset + len, start + count);

	if (from >= to || !memcmp(packet + from - offset, bytes + from - start, to - from))
		return false;
	memcpy(packet + from - offset, bytes + from - start, to - from);
	return true;
}

/* Fetches one packet, and points @payload at a copy that has the early bytes. As rl_copy_out(). */
int rl_reorder_payload(struct rl_qp *qp, struct rl_early_read *early,
		       struct rl_cursor *payload, u32 offset, u32 len)
{
	u8 *packet = qp->resp.reorder->payload;
	bool is_whole = early->head + early->tail == early->length, differs;
	int err = rl_copy_out(packet, payload, len);

	if (!err) {
		differs = overlay(packet, offset, len, early->bytes, 0, early->head);
		differs |= overlay(packet, offset, len, early->bytes + early->head,
				   early->length - early->tail, early->tail);
		if (differs && (early->follows || !is_whole))
			rl_mr_count_race(payload->key->mr,
					 is_whole ? RXE_LIKE_RACE_READS : RXE_LIKE_RACE_LINES,
					 payload->sge->addr);
	}
	/* PSNs come round again, so the bytes must not outlive their read. */
	if (!err && offset + len == early->length)
		early->length = 0;
	rl_cursor_close(payload);
	if (!err)
		rl_cursor_flat(payload, packet, len);
	return err;
}

/* Places the line that is late, if any. If its key has been revoked meanwhile, it is lost. */
void rl_reorder_settle(struct rl_qp *qp)
{
	struct rl_reorder *reorder = qp->resp.reorder;
	struct rl_cursor to __uninitialized;

	if (!reorder->late.length)
		return;
	rl_cursor_open(&to, &qp->keys, &qp->paging, &reorder->late, 0, IB_ACCESS_REMOTE_WRITE);
	rl_copy_in(&to, reorder->late_bytes, reorder->late.length);
	rl_cursor_close(&to);
	reorder->late.length = 0;
}

/* Only relaxed writes to other bytes may pass a late line. A completion never does. */
static bool may_pass(const struct rxe_sge *write, const struct rxe_sge *late, bool is_first)
{
	return !is_first ||
	       (write->lkey == late->lkey && (write->addr >= late->addr + late->length ||
					      late->addr >= write->addr + write->length));
}

/**
 * rl_reorder_write() - look at a packet of a write before it is placed
 * @qp: the responder's QP
 * @pkt: the packet
 * @to: a cursor that has just been opened at its place
 * @from: its payload
 *
 * Return: how many of its first bytes have been kept for later. Both cursors are past those.
 */
u32 rl_reorder_write(struct rl_qp *qp, const struct rl_packet *pkt, struct rl_cursor *to,
		     struct rl_cursor *from)
{
	unsigned int flags = rl_packet_op(pkt)->flags;
	struct rl_reorder *reorder = qp->resp.reorder;
	const struct rxe_sge *write = &qp->resp.write;
	struct rl_key *key = NULL;
	bool is_relaxed;
	struct rl_why why;
	u32 len;

	if (pkt->payload_len && !(flags & RL_IMM) && !rl_watches_exist())
		key = rl_key_use(&qp->keys, write->lkey, write->addr, write->length, 0, &why);
	is_relaxed = key && READ_ONCE(key->mr->is_relaxed) && is_loosened(qp, key->mr);
	if (key)
		rl_key_put(key);
	is_relaxed = is_relaxed && !rl_cursor_reach(to, pkt->payload_len);

	if (reorder && reorder->late.length) {
		if (!is_relaxed || !may_pass(write, &reorder->late, flags & RL_FIRST))
			rl_reorder_settle(qp);
		else
			rl_mr_count_race(to->key->mr, RXE_LIKE_RACE_WRITES, reorder->late.addr);
		return 0;
	}
	/* Taking the line cannot be undone, so the rest of the copy must be sure to succeed. */
	if (!is_relaxed || !(flags & RL_FIRST) || rl_cursor_fill(from) ||
	    (from->key && (from->key->mr->odp || from->sge->length < pkt->payload_len)) ||
	    !pause_now(qp))
		return 0;
	reorder = qp->resp.reorder;
	len = min_t(u32, pkt->payload_len, RL_LINE - (uintptr_t)to->data % RL_LINE);
	rl_copy_out(reorder->late_bytes, from, len);
	reorder->late = (struct rxe_sge){ write->addr, len, write->lkey };
	rl_cursor_advance(to, len);
	if (len < pkt->payload_len)
		rl_mr_count_race(to->key->mr, RXE_LIKE_RACE_WRITES, write->addr);
	return len;
}

/* Returns whether the responder has to wait until resp.paused_until. Otherwise the pause ends. */
bool rl_reorder_pauses(struct rl_qp *qp)
{
	struct rl_responder *resp = &qp->resp;
	u64 now;

	lockdep_assert_held(&qp->lock);

	if (!resp->paused_until)
		return false;
	now = ktime_get_ns();
	if (now < resp->paused_until)
		return true;
	rest_after(resp->reorder, now, now - resp->paused_until + PAUSE_NS);
	resp->paused_until = 0;
	rl_reorder_settle(qp);
	return false;
}
