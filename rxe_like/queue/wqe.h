/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Work requests. A slot in a ring can change at any moment, so each field is
 * read once into a private copy, and only the copy is checked and used.
 */
#ifndef RL_QUEUE_WQE_H
#define RL_QUEUE_WQE_H

#include <linux/list.h>
#include <rdma/ib_verbs.h>
#include <rdma/rdma_user_rxe.h>

#include "core/gather.h"
#include "core/reason.h"
#include "uapi/rxe_like_abi.h"
#include "wire/packet.h"

enum rl_wr_flags {
	RL_WR_NEEDS_RESPONSE	= BIT(0),	/* its own response completes it, and no ACK */
	RL_WR_SCATTERS		= BIT(1),	/* its SGEs receive that response */
	RL_WR_KERNEL_ONLY	= BIT(2),
	RL_WR_SOLICITS		= BIT(3),	/* it consumes a receive, so it can be solicited */
	RL_WR_SEGMENTED		= BIT(4),	/* it takes one PSN for each MTU of its length */
	RL_WR_LOCAL		= BIT(5),	/* it sends no packet */
};

struct rl_wqe;
struct rl_wqe_rules;

/* One row of the table of work request opcodes. */
struct rl_wr_type {
	bool (*parse)(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
		      const struct rl_wqe_rules *rules, struct rl_why *why);
	u8 kind;		/* enum rxe_like_op */
	u8 flags;		/* enum rl_wr_flags */
	u16 qp_types;		/* a bit for each enum ib_qp_type */
	u8 counter;		/* enum rl_counter, which counts it when it starts; 0 for none */
	u8 cqe_opcode;
	u8 bth_opcode[4];	/* by position: RL_FIRST, RL_LAST, both or neither */
};

/* What one send queue accepts. */
struct rl_wqe_rules {
	u32 max_sge;
	u32 max_inline;
	u32 max_length;
	u8 qp_type;
	bool kernel;
	bool atomics;
};

struct rl_wqe {
	struct list_head link;
	const struct rl_wr_type *type;	/* never NULL, even if the request is invalid */
	struct rxe_like_hold *hold;	/* in its slot, until its source has been compared */
	u64 wr_id;
	u64 remote_addr;
	u32 rkey;
	u32 imm;			/* in host order, or the key to invalidate */
	u32 srqn;			/* for XRC */
	u32 length;			/* an atomic's is its width */
	u32 opcode;
	u32 first_psn;
	u32 psns;			/* 0 for a local operation */
	u8 send_flags;
	u8 num_sge;			/* with none, the payload is in data */
	u8 status;			/* enum ib_wc_status, once it has failed */
	u8 late_status;			/* a rule fails it with this once it has been executed */
	u8 reason;
	bool started;
	union {
		struct rxe_like_operands atomic;	/* see rl_wqe_operands() */
		u32 flush;		/* enum rl_feth */
		struct {
			u32 ah;
			u32 qpn;
			u32 qkey;
		} ud;
		struct {		/* also a fast registration; rkey is the new key */
			u64 length;
			u32 lkey;
			u32 window;
			u32 access;
		} bind;
	};
	union {
		DECLARE_FLEX_ARRAY(struct rxe_sge, sge);
		DECLARE_FLEX_ARRAY(u8, data);
	};
};

struct rl_recv {
	u64 wr_id;
	u32 wqe_offset;
	u32 length;
	struct rxe_sge sge[];
};

/* The bytes that follow a slot's or a copy's fixed part. */
static inline size_t rl_wqe_room(u32 max_sge, u32 max_inline)
{
	return rxe_like_send_room(max_sge * sizeof(struct rxe_sge), max_inline);
}

/* Operands of several words follow the result's SGE, in the room that they had in their slot. */
static inline struct rxe_like_operands *rl_wqe_operands(const struct rl_wqe *wqe)
{
	return wqe->length > sizeof(u64) ? (void *)&wqe->sge[1] : (void *)&wqe->atomic;
}

/* Writes a kernel consumer's SGEs into a slot. Returns their total length. */
static inline u64 rl_sges_to_slot(struct rxe_dma_info *dma, const struct ib_sge *sges, u32 count)
{
	u64 length = 0;
	u32 i;

	for (i = 0; i < count; i++) {
		dma->sge[i] = (struct rxe_sge){ sges[i].addr, sges[i].length, sges[i].lkey };
		length += sges[i].length;
	}
	dma->num_sge = count;
	dma->length = length;
	return length;
}

const struct rl_wr_type *rl_wr_type(u32 opcode, const struct rl_wqe_rules *rules);
bool rl_wqe_parse(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
		  const struct rl_wqe_rules *rules, struct rl_why *why);
bool rl_recv_parse(struct rl_recv *recv, const struct rxe_recv_wqe *slot, u32 max_sge,
		   struct rl_why *why);

#endif /* RL_QUEUE_WQE_H */
