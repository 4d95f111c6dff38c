// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Carries out atomics and writes so that the watches learn what they have changed. */
#include "compat.h"
#include "mem/atomic.h"
#include "transport/watched.h"
#include "wire/psn.h"

/* An opcode that is not listed belongs to a write, since IB_WR_RDMA_WRITE is 0. */
static const u8 wr_opcodes[RL_OPCODE_OPERATION + 1] = {
	[RL_CMP_SWP]					= IB_WR_ATOMIC_CMP_AND_SWP,
	[RL_FETCH_ADD]					= IB_WR_ATOMIC_FETCH_AND_ADD,
	[RL_ATOMIC_WRITE]				= IB_WR_ATOMIC_WRITE,
	[RL_MASKED_CMP_SWP & RL_OPCODE_OPERATION]	= IB_WR_MASKED_ATOMIC_CMP_AND_SWP,
	[RL_MASKED_FETCH_ADD & RL_OPCODE_OPERATION]	= IB_WR_MASKED_ATOMIC_FETCH_AND_ADD,
};

static struct rl_access access_by(const struct rl_qp *qp, const struct rl_packet *pkt, u32 rkey)
{
	return (struct rl_access){
		.peer = qp->subject.peer,
		.qpn = qp->qpn,
		.peer_qpn = qp->subject.peer_qpn,
		.rkey = rkey,
		.psn = pkt->psn,
		.wr_opcode = wr_opcodes[rl_packet_op(pkt)->operation & RL_OPCODE_OPERATION],
	};
}

/* Like rl_apply_atomic(), and tells the watches. Needs RCU and the QP's lock. */
void rl_watched_atomic(const struct rl_qp *qp, const struct rl_cursor *at,
		       const struct rl_packet *pkt, struct rl_change *change)
{
	struct rl_access access = access_by(qp, pkt, pkt->rkey);
	u8 old[RXE_LIKE_MAX_WIDTH], new[RXE_LIKE_MAX_WIDTH];
	const struct rl_key *key = at->key;
	u32 width = rl_packet_width(pkt);

	access.range = (struct rl_range){ pkt->va, width };
	if (!rl_is_watched(qp->dev, &key->owner, &access.range)) {
		rl_apply_atomic(key->mr, at->data, pkt, change);
		return;
	}
	memcpy(access.atomic, pkt->atomic, rxe_like_words(width) * sizeof(*pkt->atomic));
	spin_lock(&rl_watch_lock);
	rl_apply_atomic(key->mr, at->data, pkt, &access.change);
	rxe_like_words_to_bytes(width, access.change.old, false, old);
	rxe_like_words_to_bytes(width, access.change.new, false, new);
	rl_watch_record(qp->dev, &key->owner, &access, old, new);
	spin_unlock(&rl_watch_lock);
	*change = access.change;
}

/* @to has the bytes of @access at hand. The source could change, so @buffer takes a copy of it. */
static int write_part(const struct rl_qp *qp, struct rl_access *access, struct rl_cursor *to,
		      struct rl_cursor *from, u8 *buffer)
{
	u32 len = access->range.length;
	int err = rl_copy_out(buffer, from, len);

	if (err)
		return err;
	spin_lock(&rl_watch_lock);
	rl_watch_record(qp->dev, &to->key->owner, access, to->data, buffer);
	err = rl_copy_in(to, buffer, len);
	spin_unlock(&rl_watch_lock);
	return err;
}

/**
 * rl_watched_write() - copy the payload of a packet of the write that the responder is placing
 * @qp: the responder's QP
 * @pkt: the packet; if it stands for several, each is recorded as it would be from a wire
 * @to: a cursor that has just been opened at the packet's place
 * @from: the payload
 *
 * Context: RCU and the QP's lock.
 * Return: as rl_copy().
 */
int rl_watched_write(const struct rl_qp *qp, const struct rl_packet *pkt, struct rl_cursor *to,
		     struct rl_cursor *from)
{
	struct rl_range all = { qp->resp.write.addr + qp->resp.offset, pkt->payload_len };
	struct rl_access access = access_by(qp, pkt, qp->resp.write.lkey);
	int err = rl_cursor_reach(from, all.length) ?: rl_cursor_reach(to, all.length);
	u32 mtu = rl_qp_mtu(qp), done, len;
	u8 *buffer;

	if (err || !all.length)
		return err;
	if (!rl_is_watched(qp->dev, &to->key->owner, &all))
		return rl_copy(to, from, all.length);
	buffer = kmalloc(min(pkt->payload_len, mtu), GFP_ATOMIC | __GFP_NOWARN);
	if (!buffer)
		return -ENOMEM;

	for (done = 0; !err && done < all.length; done += len) {
		err = rl_cursor_fill(to);
		len = min3(pkt->payload_len - done, mtu - done % mtu, to->len);
		access.range = (struct rl_range){ all.address + done, len };
		access.psn = rl_psn_add(pkt->psn, done / mtu);
		err = err ?: write_part(qp, &access, to, from, buffer);
	}
	kfree(buffer);
	return err;
}
