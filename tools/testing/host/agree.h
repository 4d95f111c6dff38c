/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Compares the module's packet codec with the scripted peer's, which shares no code with it. */
#ifndef HOST_AGREE_H
#define HOST_AGREE_H

#include "check.h"
#include "peer.h"
#include "wire/packet.h"

/* Word @i of operand number @n, as the wire has it. */
static inline u64 their_word(const struct peer_packet *theirs, u32 width, u32 n, u32 i)
{
	u64 word = 0;

	for (u32 at = 8 * i; at < min(width, 8 * i + 8); at++)
		word = word << 8 | theirs->operands[n * width + at];
	return word;
}

static inline void check_other_width(const struct rl_packet *ours, const struct peer_packet *theirs,
				     u32 width)
{
	check(rl_packet_width(ours) == width);
	for (u32 i = 0; i < RXE_LIKE_MAX_WORDS; i++) {
		const struct rxe_like_operands *op = &ours->atomic[i];
		u64 found[][4] = {
			{ op->swap, op->compare_add, op->swap_mask, op->compare_add_mask },
			{ op->compare_add, op->compare_add_mask, op->swap, op->swap_mask },
			{ ours->original[i] },
		};

		for (u32 n = 0; n < 4; n++)
			check(found[theirs->opcode % 4][n] ==
			      (n < 4 >> theirs->opcode % 4 ? their_word(theirs, width, n, i) : 0));
	}
}

static inline void check_one_word(const struct rl_packet *ours, const struct peer_packet *theirs)
{
	u8 opcode = peer_without_xrc(theirs->opcode);
	struct rxe_like_operands op = {};

	if (opcode == PEER_FETCH_ADD)
		op = (struct rxe_like_operands){ theirs->swap_add };
	if (opcode == PEER_MASKED_FETCH_ADD)
		op = (struct rxe_like_operands){ theirs->swap_add, theirs->compare };
	if (opcode == PEER_CMP_SWP)
		op = (struct rxe_like_operands){ theirs->compare, -1, theirs->swap_add, -1 };
	if (opcode == PEER_MASKED_CMP_SWP)
		op = (struct rxe_like_operands){ theirs->compare, theirs->compare_mask,
						 theirs->swap_add, theirs->swap_mask };
	check(!memcmp(ours->atomic, &op, sizeof(op)) && ours->original[0] == theirs->original);
}

/* @ours started out zeroed, so fields that the opcode lacks are 0 on both sides. */
static inline void check_agreement(const struct rl_packet *ours, const struct peer_packet *theirs)
{
	u32 width = peer_other_width(peer_without_xrc(theirs->opcode));

	if (width)
		check_other_width(ours, theirs, width);
	else
		check_one_word(ours, theirs);
	check(ours->opcode == theirs->opcode && ours->pkey == theirs->pkey);
	check(ours->solicited == theirs->solicited && ours->ack_req == theirs->ack_req);
	check(ours->dest_qpn == theirs->qpn && ours->psn == theirs->psn);
	check(ours->qkey == theirs->qkey && ours->src_qpn == theirs->src_qpn);
	check(ours->va == theirs->va && ours->rkey == theirs->rkey && ours->srqn == theirs->srqn);
	check(ours->dma_len == theirs->length && ours->flush == theirs->flush_type);
	check(ours->syndrome == theirs->syndrome && ours->msn == theirs->msn);
	check(ours->imm == theirs->imm);
	check(ours->payload_len == theirs->size);
}

static inline bool may_have_payload(u8 opcode)
{
	static const u8 bare[] = { PEER_READ, PEER_ACK, PEER_ATOMIC_ACK, PEER_CMP_SWP,
				   PEER_FETCH_ADD, PEER_FLUSH, PEER_CNP, PEER_MASKED_CMP_SWP,
				   PEER_MASKED_FETCH_ADD };

	return !memchr(bare, peer_without_xrc(opcode), sizeof(bare)) &&
	       !peer_other_width(peer_without_xrc(opcode));
}

/*
 * Both must accept @data, a UDP payload, or both refuse it. What was accepted
 * must survive being built again. Returns whether it was.
 */
static inline bool check_codecs(const u8 *data, size_t size)
{
	size_t body = size < RL_ICRC_LEN ? 0 : size - RL_ICRC_LEN;
	size_t pad = body > RL_BTH_LEN ? data[1] >> 4 & 3 : 0;
	static u8 copy[PEER_MAX_BYTES];
	struct rl_packet ours = {};
	struct peer_packet theirs;
	bool valid;

	/* A receiver ignores what the padding holds, but the peer does not. */
	memcpy(copy, data, body);
	memset(copy + body - pad, 0, pad);
	valid = peer_parse(copy, body, &theirs) && !theirs.version &&
		(may_have_payload(theirs.opcode) || theirs.payload == copy + body);
	check(valid == !rl_packet_parse(&ours, data, size));
	if (!valid)
		return false;
	check_agreement(&ours, &theirs);
	check(rl_packet_len(&ours) == size);

	memset(copy, 0xff, rl_packet_op(&ours)->header_len);
	rl_packet_build(&ours, copy);
	check(peer_parse(copy, body, &theirs) && !theirs.version);
	check_agreement(&ours, &theirs);
	return true;
}

#endif /* HOST_AGREE_H */
