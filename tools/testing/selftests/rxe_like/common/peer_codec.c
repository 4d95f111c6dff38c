// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Builds and parses the scripted peer's transport headers. */
#include <string.h>

#include "peer.h"

enum header {
	BTH		= 1 << 0,
	DETH		= 1 << 1,
	FETH		= 1 << 2,
	RETH		= 1 << 3,
	ATOMIC		= 1 << 4,
	MASKS		= 1 << 5,
	AETH		= 1 << 6,
	ORIGINAL	= 1 << 7,
	IMM		= 1 << 8,
	CNP		= 1 << 9,
	XRCETH		= 1 << 10,
	ADDRESS		= 1 << 11,
};

#define TRANSPORT	0xe0
#define PAD_SHIFT	4	/* in the second byte */
#define RESERVED	(-1)
#define FIELD(name)	((int)offsetof(struct peer_packet, name))

/* Every field of every header, in the order of the wire. */
static const struct field {
	unsigned int headers;
	unsigned int bits;
	int offset;
} fields[] = {
	{ BTH, 8, FIELD(opcode) },
	{ BTH, 1, FIELD(solicited) },
	{ BTH, 3, RESERVED },		/* migration state, pad count */
	{ BTH, 4, FIELD(version) },
	{ BTH, 16, FIELD(pkey) },
	{ BTH, 8, RESERVED },
	{ BTH, 24, FIELD(qpn) },
	{ BTH, 1, FIELD(ack_req) },
	{ BTH, 7, RESERVED },
	{ BTH, 24, FIELD(psn) },
	{ DETH, 32, FIELD(qkey) },
	{ DETH, 8, RESERVED },
	{ DETH, 24, FIELD(src_qpn) },
	{ XRCETH, 8, RESERVED },
	{ XRCETH, 24, FIELD(srqn) },
	{ FETH, 32, FIELD(flush_type) },
	{ RETH | ATOMIC | ADDRESS, 64, FIELD(va) },
	{ RETH | ATOMIC | ADDRESS, 32, FIELD(rkey) },
	{ RETH, 32, FIELD(length) },
	{ ATOMIC, 64, FIELD(swap_add) },
	{ ATOMIC, 64, FIELD(compare) },
	{ MASKS, 64, FIELD(swap_mask) },
	{ MASKS, 64, FIELD(compare_mask) },
	{ AETH, 8, FIELD(syndrome) },
	{ AETH, 24, FIELD(msn) },
	{ ORIGINAL, 64, FIELD(original) },
	{ IMM, 32, FIELD(imm) },
	{ CNP, 64, RESERVED },
	{ CNP, 64, RESERVED },
	{}
};

static const unsigned int rc_headers[256] = {
	[PEER_SEND_FIRST]	= BTH,
	[PEER_SEND_MIDDLE]	= BTH,
	[PEER_SEND_LAST]	= BTH,
	[PEER_SEND_LAST_IMM]	= BTH | IMM,
	[PEER_SEND_ONLY]	= BTH,
	[PEER_SEND_ONLY_IMM]	= BTH | IMM,
	[PEER_WRITE_FIRST]	= BTH | RETH,
	[PEER_WRITE_MIDDLE]	= BTH,
	[PEER_WRITE_LAST]	= BTH,
	[PEER_WRITE_LAST_IMM]	= BTH | IMM,
	[PEER_WRITE_ONLY]	= BTH | RETH,
	[PEER_WRITE_ONLY_IMM]	= BTH | RETH | IMM,
	[PEER_READ]		= BTH | RETH,
	[PEER_RESPONSE_FIRST]	= BTH | AETH,
	[PEER_RESPONSE_MIDDLE]	= BTH,
	[PEER_RESPONSE_LAST]	= BTH | AETH,
	[PEER_RESPONSE_ONLY]	= BTH | AETH,
	[PEER_ACK]		= BTH | AETH,
	[PEER_ATOMIC_ACK]	= BTH | AETH | ORIGINAL,
	[PEER_CMP_SWP]		= BTH | ATOMIC,
	[PEER_FETCH_ADD]	= BTH | ATOMIC,
	[PEER_SEND_LAST_INV]	= BTH | IMM,
	[PEER_SEND_ONLY_INV]	= BTH | IMM,
	[PEER_FLUSH]		= BTH | FETH | RETH,
	[PEER_ATOMIC_WRITE]	= BTH | RETH,
	[PEER_CNP]		= BTH | CNP,
	[PEER_MASKED_CMP_SWP]	= BTH | ATOMIC | MASKS,
	[PEER_MASKED_FETCH_ADD]	= BTH | ATOMIC,
};

unsigned int peer_other_width(uint8_t rc_opcode)
{
	static const uint8_t widths[256] = {
		[PEER_CMP_SWP_4 ... PEER_CMP_SWP_4 + 2]		= 4,
		[PEER_CMP_SWP_16 ... PEER_CMP_SWP_16 + 2]	= 16,
		[PEER_CMP_SWP_32 ... PEER_CMP_SWP_32 + 2]	= 32,
	};

	return widths[rc_opcode];
}

/* Compare-and-swap has four operands, fetch-and-add two, and the acknowledgment one. */
static size_t operands_length(uint8_t opcode)
{
	return peer_other_width(peer_without_xrc(opcode)) * (4 >> opcode % 4);
}

uint8_t peer_without_xrc(uint8_t opcode)
{
	uint8_t private = opcode & ~0x20;

	if (opcode >= TRANSPORT && (rc_headers[private] || peer_other_width(private)))
		return private;
	return (opcode & TRANSPORT) == PEER_XRC ? opcode & ~TRANSPORT : opcode;
}

/* Returns 0 for an opcode that does not exist. */
static unsigned int headers_of(uint8_t opcode)
{
	uint8_t operation = opcode & ~TRANSPORT, rc = peer_without_xrc(opcode);

	if (peer_other_width(rc) && peer_is_response(rc))
		return BTH | AETH;
	if (peer_other_width(rc))
		return BTH | ADDRESS | (rc == opcode ? 0 : XRCETH);
	if (rc != opcode && rc_headers[rc])
		return rc_headers[rc] | (peer_is_response(rc) ? 0 : XRCETH);
	if ((opcode & TRANSPORT) == PEER_UC && operation <= PEER_WRITE_ONLY_IMM)
		return rc_headers[operation];
	if (opcode == (PEER_UD | PEER_SEND_ONLY) || opcode == (PEER_UD | PEER_SEND_ONLY_IMM))
		return rc_headers[operation] | DETH;
	return rc_headers[opcode];
}

static size_t length_of(unsigned int headers)
{
	size_t bits = 0;

	for (const struct field *field = fields; field->bits; field++)
		if (field->headers & headers)
			bits += field->bits;
	return bits / 8;
}

static uint64_t *value_of(struct peer_packet *packet, const struct field *field)
{
	return (uint64_t *)((char *)packet + field->offset);
}

size_t peer_build(const struct peer_packet *packet, uint8_t bytes[PEER_MAX_BYTES])
{
	unsigned int headers = headers_of(packet->opcode) | BTH;
	size_t length = length_of(headers) + operands_length(packet->opcode);
	size_t pad = -packet->size % 4, at = 0;
	struct peer_packet values = *packet;

	values.pkey = packet->pkey ?: 0xffff;
	memset(bytes, 0, length + packet->size + pad);
	for (const struct field *field = fields; field->bits; field++) {
		uint64_t value = field->offset == RESERVED ? 0 : *value_of(&values, field);

		if (!(field->headers & headers))
			continue;
		for (int bit = field->bits - 1; bit >= 0; bit--, at++)
			bytes[at / 8] |= (value >> bit & 1) << (7 - at % 8);
	}
	memcpy(bytes + at / 8, packet->operands, operands_length(packet->opcode));
	bytes[1] |= pad << PAD_SHIFT;
	if (packet->size)
		memcpy(bytes + length, packet->payload, packet->size);
	return length + packet->size + pad;
}

bool peer_parse(const uint8_t *bytes, size_t length, struct peer_packet *packet)
{
	unsigned int headers;
	size_t pad, at = 0;

	if (length < length_of(BTH) || length % 4)
		return false;
	headers = headers_of(bytes[0]);
	pad = bytes[1] >> PAD_SHIFT & 3;
	if (!headers || length < length_of(headers) + operands_length(bytes[0]) + pad)
		return false;

	memset(packet, 0, sizeof(*packet));
	for (const struct field *field = fields; field->bits; field++) {
		uint64_t value = 0;

		if (!(field->headers & headers))
			continue;
		for (unsigned int bit = 0; bit < field->bits; bit++, at++)
			value = value << 1 | (bytes[at / 8] >> (7 - at % 8) & 1);
		if (field->offset != RESERVED)
			*value_of(packet, field) = value;
	}
	memcpy(packet->operands, bytes + at / 8, operands_length(bytes[0]));
	at += 8 * operands_length(bytes[0]);
	packet->payload = bytes + at / 8;
	packet->size = length - at / 8 - pad;
	return !memcmp(bytes + length - pad, "\0\0\0", pad);
}
