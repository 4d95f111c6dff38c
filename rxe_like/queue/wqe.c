// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Copies a slot of a work queue and checks the copy. wr_types[] has a row for each opcode. */
#include <linux/nospec.h>

#include "compat.h"
#include "queue/wqe.h"
#include "uapi/rxe_like_opcode.h"

/* Returns the total length. The total that the slot claims is not trusted. */
static u64 copy_sges(struct rxe_sge *to, const struct rxe_sge *from, u32 count)
{
	u64 length = 0;

	for (; count; count--, to++, from++) {
		to->addr = READ_ONCE(from->addr);
		to->length = READ_ONCE(from->length);
		to->lkey = READ_ONCE(from->lkey);
		length += to->length;
	}
	return length;
}

static bool set_length(struct rl_wqe *wqe, u64 length, u32 least, u32 most, struct rl_why *why)
{
	if (length < least || length > most)
		return rl_refuse(why, WR_LENGTH, length, least, most);
	wqe->length = length;
	return true;
}

static bool parse_sges(struct rl_wqe *wqe, const struct rxe_send_wqe *slot, u32 count,
		       const struct rl_wqe_rules *rules, struct rl_why *why)
{
	if (count > rules->max_sge)
		return rl_refuse(why, WR_SGE_COUNT, count, rules->max_sge);
	wqe->num_sge = count;
	return set_length(wqe, copy_sges(wqe->sge, slot->dma.sge, count), 0, rules->max_length,
			  why);
}

static bool parse_payload(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			  const struct rl_wqe_rules *rules, struct rl_why *why)
{
	u32 count = READ_ONCE(slot->dma.num_sge);
	u32 length;

	/* The ibv_wr_set_inline_data() family sets no flag, only a length without SGEs. */
	if (count && !(wqe->send_flags & IB_SEND_INLINE))
		return parse_sges(wqe, slot, count, rules, why);

	length = READ_ONCE(slot->dma.length);
	if (length > rules->max_inline)
		return rl_refuse(why, WR_INLINE, length, rules->max_inline);
	memcpy(wqe->data, slot->dma.inline_data, length);
	return set_length(wqe, length, 0, rules->max_length, why);
}

static bool parse_result(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			 const struct rl_wqe_rules *rules, struct rl_why *why)
{
	/* With this flag the provider has stored the buffer's contents in place of its address. */
	if (wqe->send_flags & IB_SEND_INLINE)
		return rl_refuse(why, WR_INLINE, READ_ONCE(slot->dma.length), 0);
	return parse_sges(wqe, slot, READ_ONCE(slot->dma.num_sge), rules, why);
}

static void parse_remote(struct rl_wqe *wqe, const struct rxe_send_wqe *slot)
{
	wqe->remote_addr = READ_ONCE(slot->wr.wr.rdma.remote_addr);
	wqe->rkey = READ_ONCE(slot->wr.wr.rdma.rkey);
}

static bool parse_send(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
		       const struct rl_wqe_rules *rules, struct rl_why *why)
{
	wqe->ud.ah = READ_ONCE(rl_slot_ah_num(slot));
	wqe->ud.qpn = READ_ONCE(slot->wr.wr.ud.remote_qpn) & RL_QPN_MASK;
	wqe->ud.qkey = READ_ONCE(slot->wr.wr.ud.remote_qkey);
	return parse_payload(wqe, slot, rules, why);
}

static bool parse_send_inv(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			   const struct rl_wqe_rules *rules, struct rl_why *why)
{
	wqe->imm = READ_ONCE(slot->wr.ex.invalidate_rkey);
	return parse_payload(wqe, slot, rules, why);
}

static bool parse_write(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			const struct rl_wqe_rules *rules, struct rl_why *why)
{
	parse_remote(wqe, slot);
	return parse_payload(wqe, slot, rules, why);
}

static bool parse_read(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
		       const struct rl_wqe_rules *rules, struct rl_why *why)
{
	parse_remote(wqe, slot);
	return parse_result(wqe, slot, rules, why);
}

static bool parse_atomic(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			 const struct rl_wqe_rules *rules, struct rl_why *why)
{
	u64 trivial = wqe->opcode == IB_WR_ATOMIC_CMP_AND_SWP ? U64_MAX : 0;

	wqe->remote_addr = READ_ONCE(slot->wr.wr.atomic.remote_addr);
	wqe->rkey = READ_ONCE(slot->wr.wr.atomic.rkey);
	wqe->atomic.compare_add = READ_ONCE(slot->wr.wr.atomic.compare_add);
	wqe->atomic.swap = READ_ONCE(slot->wr.wr.atomic.swap);
	wqe->atomic.compare_add_mask = trivial;
	wqe->atomic.swap_mask = trivial;

	/* Programs pass longer buffers, and NICs fill the start of them. */
	if (!parse_result(wqe, slot, rules, why) ||
	    !set_length(wqe, wqe->length, sizeof(u64), rules->max_length, why))
		return false;
	wqe->length = sizeof(u64);
	return true;
}

static bool parse_masked(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			 const struct rl_wqe_rules *rules, struct rl_why *why)
{
	const struct rxe_like_masked_operands *op = (const void *)slot->dma.inline_data;
	u32 length = wqe->send_flags & IB_SEND_INLINE ? READ_ONCE(slot->dma.length) : 0;
	u32 width = rxe_like_masked_width(READ_ONCE(slot->wr.send_flags));
	u32 size = rxe_like_masked_size(width);

	if (!rxe_like_is_width(width))
		return rl_refuse(why, WR_LENGTH, width, sizeof(u32), RXE_LIKE_MAX_WIDTH);
	if (length != size)
		return rl_refuse(why, WR_LENGTH, length, size, size);
	if (size > rl_wqe_room(rules->max_sge, rules->max_inline))
		return rl_refuse(why, WR_INLINE, size, rules->max_inline);

	wqe->remote_addr = READ_ONCE(slot->iova);
	wqe->rkey = READ_ONCE(op->rkey);
	wqe->sge[0].addr = READ_ONCE(op->result_addr);
	wqe->sge[0].lkey = READ_ONCE(op->result_lkey);
	wqe->sge[0].length = width;
	wqe->num_sge = 1;
	wqe->length = width;
	rxe_like_masked_unpack(op, width, rl_wqe_operands(wqe));
	return true;
}

static bool parse_atomic_write(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			       const struct rl_wqe_rules *rules, struct rl_why *why)
{
	parse_remote(wqe, slot);
	memcpy(wqe->data, slot->dma.inline_data, sizeof(u64));
	return set_length(wqe, READ_ONCE(slot->dma.length), sizeof(u64), sizeof(u64), why);
}

static bool parse_flush(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			const struct rl_wqe_rules *rules, struct rl_why *why)
{
	const struct rxe_like_flush_wr *flush = (const void *)&slot->wr.wr;

	wqe->remote_addr = READ_ONCE(flush->remote_addr);
	wqe->rkey = READ_ONCE(flush->rkey);
	wqe->flush = (READ_ONCE(flush->type) & RL_FETH_TYPE) |
		     (READ_ONCE(flush->level) * RL_FETH_WHOLE_REGION & RL_FETH_LEVEL);
	wqe->length = READ_ONCE(slot->dma.length);
	return true;
}

static bool parse_bind(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
		       const struct rl_wqe_rules *rules, struct rl_why *why)
{
	wqe->remote_addr = READ_ONCE(rl_slot_mw(slot)->addr);
	wqe->rkey = READ_ONCE(rl_slot_mw(slot)->rkey);
	wqe->bind.length = READ_ONCE(rl_slot_mw(slot)->length);
	wqe->bind.lkey = READ_ONCE(rl_slot_mw(slot)->mr_lkey);
	wqe->bind.window = READ_ONCE(rl_slot_mw(slot)->mw_rkey);
	wqe->bind.access = READ_ONCE(rl_slot_mw(slot)->access);
	return true;
}

static bool parse_invalidate(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
			     const struct rl_wqe_rules *rules, struct rl_why *why)
{
	wqe->imm = READ_ONCE(slot->wr.ex.invalidate_rkey);
	return true;
}

#define RC		(BIT(IB_QPT_RC) | BIT(IB_QPT_XRC_INI))
#define CONNECTED	(RC | BIT(IB_QPT_UC))
#define ANY		(CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_GSI))

#define SENDS		(RL_WR_SEGMENTED | RL_WR_SOLICITS)
#define FETCHES		(RL_WR_NEEDS_RESPONSE | RL_WR_SCATTERS)

#define RL_CNT_NONE	0

#define MESSAGE(op, ...) { [0] = RL_##op##_MIDDLE, [RL_FIRST] = RL_##op##_FIRST,	\
			   [RL_LAST] = RL_##op##_LAST##__VA_ARGS__,			\
			   [RL_ONLY] = RL_##op##_ONLY##__VA_ARGS__ }
#define PACKET(opcode)	 { [RL_ONLY] = RL_##opcode }

#define WR(op, parser, wr_flags, types, count, cqe, ...) [IB_WR_##op] =			\
	{ .parse = parse_##parser, .kind = RXE_LIKE_WR_KIND(IB_WR_##op), .flags = wr_flags,	\
	  .qp_types = types, .counter = RL_CNT_##count,					\
	  .cqe_opcode = RXE_LIKE_CQE_##cqe, .bth_opcode = __VA_ARGS__ }

/* An opcode without a row suits no QP type, and so is invalid. */
static const struct rl_wr_type wr_types[] = {
	WR(SEND, send, SENDS, ANY, OUT_SENDS, SEND, MESSAGE(SEND)),
	WR(SEND_WITH_IMM, send, SENDS, ANY, OUT_SENDS, SEND_IMM, MESSAGE(SEND, _IMM)),
	WR(SEND_WITH_INV, send_inv, SENDS, RC, OUT_SENDS, SEND_INV, MESSAGE(SEND, _INV)),
	WR(RDMA_WRITE, write, RL_WR_SEGMENTED, CONNECTED, OUT_WRITES, WRITE, MESSAGE(WRITE)),
	WR(RDMA_WRITE_WITH_IMM, write, SENDS, CONNECTED, OUT_WRITES, WRITE_IMM,
	   MESSAGE(WRITE, _IMM)),
	WR(RDMA_READ, read, FETCHES | RL_WR_SEGMENTED, RC, OUT_READS, READ, PACKET(READ_REQUEST)),
	WR(ATOMIC_CMP_AND_SWP, atomic, FETCHES, RC, NONE, CMP_SWP, PACKET(CMP_SWP)),
	WR(ATOMIC_FETCH_AND_ADD, atomic, FETCHES, RC, NONE, FETCH_ADD, PACKET(FETCH_ADD)),
	WR(MASKED_ATOMIC_CMP_AND_SWP, masked, FETCHES, RC, TX_MASKED_CMP_SWP,
	   MASKED_CMP_SWP, PACKET(MASKED_CMP_SWP)),
	WR(MASKED_ATOMIC_FETCH_AND_ADD, masked, FETCHES, RC, TX_MASKED_FETCH_ADD,
	   MASKED_FETCH_ADD, PACKET(MASKED_FETCH_ADD)),
	WR(FLUSH, flush, RL_WR_NEEDS_RESPONSE, RC, NONE, FLUSH, PACKET(FLUSH)),
	WR(ATOMIC_WRITE, atomic_write, RL_WR_NEEDS_RESPONSE, RC, NONE, ATOMIC_WRITE,
	   PACKET(ATOMIC_WRITE)),
	WR(LOCAL_INV, invalidate, RL_WR_LOCAL, CONNECTED, NONE, LOCAL_INV, {}),
	WR(BIND_MW, bind, RL_WR_LOCAL, CONNECTED, NONE, BIND_MW, {}),
	WR(REG_MR, bind, RL_WR_LOCAL | RL_WR_KERNEL_ONLY, CONNECTED, NONE, FAST_REG, {}),
};

static const struct rl_wr_type invalid_type;

/* Returns the row for @opcode, or NULL if a queue with these @rules does not take it. */
const struct rl_wr_type *rl_wr_type(u32 opcode, const struct rl_wqe_rules *rules)
{
	const struct rl_wr_type *type;

	if (opcode >= ARRAY_SIZE(wr_types))
		return NULL;
	type = &wr_types[array_index_nospec(opcode, ARRAY_SIZE(wr_types))];
	if (!(type->qp_types & BIT(rules->qp_type)) ||
	    (type->flags & RL_WR_KERNEL_ONLY && !rules->kernel) ||
	    (type->kind == RXE_LIKE_OP_ATOMIC && !rules->atomics))
		return NULL;
	return type;
}

/*
 * @wqe and @slot both have rl_wqe_room() bytes after their fixed parts. Even
 * on failure, @wqe has what an error completion needs.
 */
bool rl_wqe_parse(struct rl_wqe *wqe, const struct rxe_send_wqe *slot,
		  const struct rl_wqe_rules *rules, struct rl_why *why)
{
	u32 opcode = READ_ONCE(slot->wr.opcode);
	const struct rl_wr_type *type = rl_wr_type(opcode, rules);

	*wqe = (struct rl_wqe){
		.type = type ?: &invalid_type,
		.wr_id = READ_ONCE(slot->wr.wr_id),
		.opcode = opcode,
		.send_flags = READ_ONCE(slot->wr.send_flags),
		.imm = be32_to_cpu(READ_ONCE(slot->wr.ex.imm_data)),
		.srqn = READ_ONCE(slot->RXE_LIKE_XRC_SRQN) & RL_SRQN_MASK,
	};
	if (!type)
		return rl_refuse(why, WR_OPCODE, opcode, rules->qp_type);
	return type->parse(wqe, slot, rules, why);
}

/* @recv and @slot both have room for @max_sge entries. wr_id is set even on failure. */
bool rl_recv_parse(struct rl_recv *recv, const struct rxe_recv_wqe *slot, u32 max_sge,
		   struct rl_why *why)
{
	u32 count = READ_ONCE(slot->dma.num_sge);
	u64 length;

	recv->wr_id = READ_ONCE(slot->wr_id);
	if (count > max_sge)
		return rl_refuse(why, WR_SGE_COUNT, count, max_sge);
	length = copy_sges(recv->sge, slot->dma.sge, count);
	recv->length = min_t(u64, length, U32_MAX);
	return true;
}
