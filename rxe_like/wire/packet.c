// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Parses and builds the InfiniBand headers of a packet, as its opcode's row describes them. */
#include <linux/limits.h>
#include <linux/string.h>

#include "compat.h"
#include "wire/packet.h"
#include "wire/psn.h"

/* The BTH as three words. */
#define BTH0_OPCODE_SHIFT	24
#define BTH0_SOLICITED		BIT(23)
#define BTH0_MIGRATED		BIT(22)
#define BTH0_PAD_SHIFT		20
#define BTH0_VERSION		GENMASK(19, 16)
#define BTH1_BECN		BIT(30)
#define BTH2_ACK_REQ		BIT(31)

#define AETH_SYNDROME_SHIFT	24

static u32 take32(const u8 **data)
{
	*data += sizeof(u32);
	return get_unaligned_be32(*data - sizeof(u32));
}

static u64 take64(const u8 **data)
{
	*data += sizeof(u64);
	return get_unaligned_be64(*data - sizeof(u64));
}

static u8 *put32(u8 *data, u32 value)
{
	put_unaligned_be32(value, data);
	return data + sizeof(value);
}

static u8 *put64(u8 *data, u64 value)
{
	put_unaligned_be64(value, data);
	return data + sizeof(value);
}

/* Reads a word of an operand or a result that has @width bytes in all. */
static u64 get_word(const u8 *data, u32 width)
{
	return width < sizeof(u64) ? get_unaligned_be32(data) : get_unaligned_be64(data);
}

static void put_word(u8 *data, u32 width, u64 value)
{
	if (width < sizeof(u64))
		put32(data, value);
	else
		put64(data, value);
}

/* The operands follow each other, and each has its words in the order of their addresses. */
static void parse_atomic(struct rl_packet *pkt, const u8 *data)
{
	u8 operation = rl_packet_op(pkt)->operation;
	bool masked = operation == RL_MASKED_CMP_SWP;
	u32 width = rl_packet_width(pkt), i;

	pkt->va = take64(&data);
	pkt->rkey = take32(&data);
	for (i = 0; i < rxe_like_words(width); i++, data += sizeof(u64)) {
		struct rxe_like_operands *op = &pkt->atomic[i];

		if (rl_is_fetch_add(pkt->opcode)) {
			*op = (struct rxe_like_operands){ .compare_add = get_word(data, width) };
			if (operation == RL_MASKED_FETCH_ADD)
				op->compare_add_mask = get_word(data + width, width);
			continue;
		}
		op->swap = get_word(data, width);
		op->compare_add = get_word(data + width, width);
		op->swap_mask = masked ? get_word(data + 2 * width, width) : U64_MAX;
		op->compare_add_mask = masked ? get_word(data + 3 * width, width) : U64_MAX;
	}
}

static void build_atomic(const struct rl_packet *pkt, u8 *data)
{
	u8 operation = rl_packet_op(pkt)->operation;
	u32 width = rl_packet_width(pkt), i;

	data = put32(put64(data, pkt->va), pkt->rkey);
	for (i = 0; i < rxe_like_words(width); i++, data += sizeof(u64)) {
		const struct rxe_like_operands *op = &pkt->atomic[i];

		if (rl_is_fetch_add(pkt->opcode)) {
			put_word(data, width, op->compare_add);
			put_word(data + width, width,
				 operation == RL_MASKED_FETCH_ADD ? op->compare_add_mask : 0);
			continue;
		}
		put_word(data, width, op->swap);
		put_word(data + width, width, op->compare_add);
		if (operation == RL_MASKED_CMP_SWP) {
			put_word(data + 2 * width, width, op->swap_mask);
			put_word(data + 3 * width, width, op->compare_add_mask);
		}
	}
}

static void parse_original(struct rl_packet *pkt, const u8 *data)
{
	u32 width = rl_packet_width(pkt), i;

	for (i = 0; i < rxe_like_words(width); i++)
		pkt->original[i] = get_word(data + i * sizeof(u64), width);
}

static void build_original(const struct rl_packet *pkt, u8 *data)
{
	u32 width = rl_packet_width(pkt), i;

	for (i = 0; i < rxe_like_words(width); i++)
		put_word(data + i * sizeof(u64), width, pkt->original[i]);
}

static void parse_extended(struct rl_packet *pkt, unsigned int flags, const u8 *data)
{
	if (flags & RL_DETH) {
		pkt->qkey = take32(&data);
		pkt->src_qpn = take32(&data) & RL_QPN_MASK;
	}
	if (flags & RL_XRCETH)
		pkt->srqn = take32(&data) & RL_SRQN_MASK;
	if (flags & RL_FETH)
		pkt->flush = take32(&data);
	if (flags & RL_RETH) {
		pkt->va = take64(&data);
		pkt->rkey = take32(&data);
		pkt->dma_len = take32(&data);
	}
	if (flags & RL_ATOMIC_ETH)
		parse_atomic(pkt, data);
	if (flags & RL_AETH) {
		u32 aeth = take32(&data);

		pkt->syndrome = aeth >> AETH_SYNDROME_SHIFT;
		pkt->msn = aeth & RL_PSN_MASK;
	}
	if (flags & RL_ORIGINAL_ETH)
		parse_original(pkt, data);
	if (flags & (RL_IMM | RL_IETH))
		pkt->imm = take32(&data);
}

static void build_extended(const struct rl_packet *pkt, unsigned int flags, u8 *data)
{
	if (flags & RL_DETH)
		data = put32(put32(data, pkt->qkey), pkt->src_qpn);
	if (flags & RL_XRCETH)
		data = put32(data, pkt->srqn);
	if (flags & RL_FETH)
		data = put32(data, pkt->flush);
	if (flags & RL_RETH)
		data = put32(put32(put64(data, pkt->va), pkt->rkey), pkt->dma_len);
	if (flags & RL_ATOMIC_ETH)
		build_atomic(pkt, data);
	if (flags & RL_AETH)
		data = put32(data, (u32)pkt->syndrome << AETH_SYNDROME_SHIFT | pkt->msn);
	if (flags & RL_ORIGINAL_ETH)
		build_original(pkt, data);
	if (flags & (RL_IMM | RL_IETH))
		put32(data, pkt->imm);
	if (flags & RL_CNP_ETH)
		put64(put64(data, 0), 0);
}

/*
 * Parses the @len bytes of a UDP payload, reading each of them at most once.
 * The BTH's fields are set even on failure, unless the BTH itself is cut short.
 */
enum rxe_like_reason rl_packet_parse(struct rl_packet *pkt, const u8 *data, u32 len)
{
	const struct rl_opcode *op;
	u32 bth0, bth2, padded, pad;

	if (len < RL_BTH_LEN + RL_ICRC_LEN)
		return RXE_LIKE_REASON_TRUNCATED;

	bth0 = take32(&data);
	pkt->dest_qpn = take32(&data) & RL_QPN_MASK;
	bth2 = take32(&data);
	pkt->opcode = bth0 >> BTH0_OPCODE_SHIFT;
	pkt->solicited = bth0 & BTH0_SOLICITED;
	pkt->pkey = bth0 & U16_MAX;
	pkt->ack_req = bth2 & BTH2_ACK_REQ;
	pkt->psn = bth2 & RL_PSN_MASK;

	op = rl_packet_op(pkt);
	if (!op->kind)
		return RXE_LIKE_REASON_BAD_OPCODE;
	if (len - RL_ICRC_LEN < op->header_len)
		return RXE_LIKE_REASON_TRUNCATED;

	padded = len - RL_ICRC_LEN - op->header_len;
	pad = (bth0 >> BTH0_PAD_SHIFT) & 3;
	if ((bth0 & BTH0_VERSION) || padded % 4 || pad > padded ||
	    (padded && !(op->flags & RL_PAYLOAD)))
		return RXE_LIKE_REASON_MALFORMED;
	pkt->payload_len = padded - pad;

	parse_extended(pkt, op->flags, data);
	return RXE_LIKE_REASON_NONE;
}

/* Writes the headers. The payload, its padding and the ICRC are the caller's. */
void rl_packet_build(const struct rl_packet *pkt, u8 *data)
{
	/* A QP without an alternate path sets MigReq. ConnectX NICs leave it clear in a CNP. */
	bool cnp = pkt->opcode == RL_CNP;

	data = put32(data, (u32)pkt->opcode << BTH0_OPCODE_SHIFT |
			   (pkt->solicited ? BTH0_SOLICITED : 0) | (cnp ? 0 : BTH0_MIGRATED) |
			   rl_packet_pad(pkt) << BTH0_PAD_SHIFT | pkt->pkey);
	data = put32(data, (cnp ? BTH1_BECN : 0) | pkt->dest_qpn);
	data = put32(data, (pkt->ack_req ? BTH2_ACK_REQ : 0) | pkt->psn);
	build_extended(pkt, rl_packet_op(pkt)->flags, data);
}

#define FIRST_OPCODE(bytes, opcode) [bytes] = (opcode),

static const u8 first_opcodes[] = { RXE_LIKE_OTHER_WIDTHS(FIRST_OPCODE) };

/* With 8 bytes and masks that have no effect, this is a standard opcode, which every peer knows. */
u8 rl_atomic_opcode(u8 masked_opcode, u32 width, const struct rxe_like_operands *atomic)
{
	bool adds = rl_is_fetch_add(masked_opcode);

	if (width != sizeof(u64))
		return first_opcodes[width] + (adds ? RL_WIDTH_FETCH_ADD : RL_WIDTH_CMP_SWP);
	if (adds)
		return atomic->compare_add_mask & S64_MAX ? RL_MASKED_FETCH_ADD : RL_FETCH_ADD;
	return ~(atomic->compare_add_mask & atomic->swap_mask) ? RL_MASKED_CMP_SWP : RL_CMP_SWP;
}

u8 rl_atomic_ack_opcode(u32 width)
{
	return width == sizeof(u64) ? RL_ATOMIC_ACK : first_opcodes[width] + RL_WIDTH_ACK;
}
