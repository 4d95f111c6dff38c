/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The request or packet that a fault rule may hit, and the address ranges that select one. */
#ifndef RL_CORE_CANDIDATE_H
#define RL_CORE_CANDIDATE_H

#include "wire/packet.h"

/* A length of 0 means that there is no address. A range does not wrap around. */
struct rl_range {
	u64 address;
	u64 length;
};

struct rl_candidate {
	struct rl_range range;		/* in the responder's memory */
	u64 wr_id;
	u32 psn;
	u8 op;				/* enum rxe_like_op, or 0 if not known */
	u8 wr_opcode;
	u8 bth_opcode;
	u8 has_wr_id:1, has_psn:1, has_wr_opcode:1, has_bth_opcode:1;
};

static inline bool rl_ranges_overlap(const struct rl_range *a, const struct rl_range *b)
{
	return a->length && b->length &&
	       (a->address - b->address < b->length || b->address - a->address < a->length);
}

static inline struct rl_candidate rl_packet_candidate(const struct rl_packet *pkt)
{
	const struct rl_opcode *op = rl_packet_op(pkt);
	struct rl_candidate candidate = {
		.psn = pkt->psn,
		.op = op->kind,
		.bth_opcode = pkt->opcode,
		.has_psn = true,
		.has_bth_opcode = true,
	};

	if (op->flags & RL_RETH)
		candidate.range = (struct rl_range){ pkt->va, pkt->dma_len };
	else if (op->flags & RL_ATOMIC_ETH)
		candidate.range = (struct rl_range){ pkt->va, rl_packet_width(pkt) };
	return candidate;
}

#endif
