// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The table of BTH opcodes: which headers each carries, and what kind of packet it is. */
#include "uapi/rxe_like_atomic.h"
#include "wire/opcode.h"

#define HEADER(flags, header, len) ((flags) & (header) ? (len) : 0)
#define WIDTH(bytes)	((bytes) << RL_WIDTH_SHIFT)
#define WIDTH_OF(f)	((f) >> RL_WIDTH_SHIFT)

#define HEADER_LEN(f)									\
	(RL_BTH_LEN + HEADER(f, RL_DETH, 8) + HEADER(f, RL_XRCETH, RL_XRCETH_LEN) +	\
	 HEADER(f, RL_FETH, 4) +							\
	 HEADER(f, RL_RETH, 16) + HEADER(f, RL_ATOMIC_ETH, 12 + 2 * WIDTH_OF(f)) +	\
	 HEADER(f, RL_MASKS_ETH, 2 * WIDTH_OF(f)) + HEADER(f, RL_AETH, 4) +		\
	 HEADER(f, RL_ORIGINAL_ETH, WIDTH_OF(f)) + HEADER(f, RL_IMM | RL_IETH, 4) +	\
	 HEADER(f, RL_CNP_ETH, 16))

#define ROW(at, to, opcode, op, f)							\
	[at] = { .flags = (f), .kind = (op), .service = (to), .operation = (opcode),	\
		 .header_len = HEADER_LEN(f) }
#define OPCODE(top, opcode, op, f)	ROW((top) | (opcode), top, opcode, op, f)
#define RC_AND_XRC(opcode, op, f)	OPCODE(RL_RC, opcode, op, f),			\
					OPCODE(RL_XRC, opcode, op, RL_XRCETH | (f))

/* Each macro pastes @op itself. If it passed it on, READ and WRITE would expand as macros. */
#define RELIABLE(opcode, op, f)		RC_AND_XRC(opcode, RXE_LIKE_OP_##op, f)
#define RESPONSE(opcode, op, f)								\
	OPCODE(RL_RC, opcode, RXE_LIKE_OP_##op, RL_RESPONSE | (f)),			\
	ROW(RL_XRC | (opcode), RL_XRC_RESPONSES, opcode, RXE_LIKE_OP_##op, RL_RESPONSE | (f))
#define CONNECTED(opcode, op, f)	RC_AND_XRC(opcode, RXE_LIKE_OP_##op, f),	\
					OPCODE(RL_UC, opcode, RXE_LIKE_OP_##op, RL_NO_WINDOW | (f))
#define DATAGRAM(opcode, f)		OPCODE(RL_UD, opcode, RXE_LIKE_OP_SEND,		\
					       RL_ONLY | RL_DETH | RL_NO_WINDOW | (f))

#define SINGLE		(RL_ONLY | RL_NEEDS_RESPONSE)
#define READ_DATA	(RL_PAYLOAD | RL_NO_WINDOW)
#define ATOMIC(bytes)	(SINGLE | RL_ATOMIC_ETH | WIDTH(bytes))
#define ORIGINAL(bytes)	(RL_ONLY | RL_AETH | RL_ORIGINAL_ETH | RL_CONTROL | WIDTH(bytes))

/* An opcode of another width is the same operation as its counterpart of 8 bytes. */
#define LIKE(at, opcode, op, xrc_service, xrc_flags, f)					\
	ROW(at, RL_RC, opcode, RXE_LIKE_OP_##op, f),					\
	ROW(RL_XRC | (at), xrc_service, opcode, RXE_LIKE_OP_##op, (xrc_flags) | (f)),
#define OTHER_WIDTH(bytes, first)							\
	LIKE((first) + RL_WIDTH_CMP_SWP, RL_MASKED_CMP_SWP, ATOMIC, RL_XRC, RL_XRCETH,	\
	     ATOMIC(bytes) | RL_MASKS_ETH)						\
	LIKE((first) + RL_WIDTH_FETCH_ADD, RL_MASKED_FETCH_ADD, ATOMIC, RL_XRC,		\
	     RL_XRCETH, ATOMIC(bytes))							\
	LIKE((first) + RL_WIDTH_ACK, RL_ATOMIC_ACK, ATOMIC_ACK, RL_XRC_RESPONSES, 0,	\
	     RL_RESPONSE | ORIGINAL(bytes))

const struct rl_opcode rl_opcodes[256] = {
	CONNECTED(RL_SEND_FIRST, SEND, RL_FIRST | RL_PAYLOAD),
	CONNECTED(RL_SEND_MIDDLE, SEND, RL_PAYLOAD),
	CONNECTED(RL_SEND_LAST, SEND, RL_LAST | RL_PAYLOAD),
	CONNECTED(RL_SEND_LAST_IMM, SEND, RL_LAST | RL_IMM | RL_PAYLOAD),
	CONNECTED(RL_SEND_ONLY, SEND, RL_ONLY | RL_PAYLOAD),
	CONNECTED(RL_SEND_ONLY_IMM, SEND, RL_ONLY | RL_IMM | RL_PAYLOAD),
	CONNECTED(RL_WRITE_FIRST, WRITE, RL_FIRST | RL_RETH | RL_PAYLOAD),
	CONNECTED(RL_WRITE_MIDDLE, WRITE, RL_PAYLOAD),
	CONNECTED(RL_WRITE_LAST, WRITE, RL_LAST | RL_PAYLOAD),
	CONNECTED(RL_WRITE_LAST_IMM, WRITE, RL_LAST | RL_IMM | RL_PAYLOAD),
	CONNECTED(RL_WRITE_ONLY, WRITE, RL_ONLY | RL_RETH | RL_PAYLOAD),
	CONNECTED(RL_WRITE_ONLY_IMM, WRITE, RL_ONLY | RL_RETH | RL_IMM | RL_PAYLOAD),

	RELIABLE(RL_SEND_LAST_INV, SEND, RL_LAST | RL_IETH | RL_PAYLOAD),
	RELIABLE(RL_SEND_ONLY_INV, SEND, RL_ONLY | RL_IETH | RL_PAYLOAD),
	RELIABLE(RL_READ_REQUEST, READ, SINGLE | RL_RETH),
	RELIABLE(RL_CMP_SWP, ATOMIC, ATOMIC(8)),
	RELIABLE(RL_FETCH_ADD, ATOMIC, ATOMIC(8)),
	RELIABLE(RL_MASKED_CMP_SWP, ATOMIC, ATOMIC(8) | RL_MASKS_ETH),
	RELIABLE(RL_MASKED_FETCH_ADD, ATOMIC, ATOMIC(8)),
	RELIABLE(RL_FLUSH, FLUSH, SINGLE | RL_FETH | RL_RETH),
	RELIABLE(RL_ATOMIC_WRITE, ATOMIC_WRITE, SINGLE | RL_RETH | RL_PAYLOAD | WIDTH(8)),

	RESPONSE(RL_RESPONSE_FIRST, READ_RESPONSE, RL_FIRST | RL_AETH | READ_DATA),
	RESPONSE(RL_RESPONSE_MIDDLE, READ_RESPONSE, READ_DATA),
	RESPONSE(RL_RESPONSE_LAST, READ_RESPONSE, RL_LAST | RL_AETH | READ_DATA),
	RESPONSE(RL_RESPONSE_ONLY, READ_RESPONSE, RL_ONLY | RL_AETH | READ_DATA),
	RESPONSE(RL_ACK, ACK, RL_ONLY | RL_AETH | RL_CONTROL),
	RESPONSE(RL_ATOMIC_ACK, ATOMIC_ACK, ORIGINAL(8)),

	RXE_LIKE_OTHER_WIDTHS(OTHER_WIDTH)

	DATAGRAM(RL_SEND_ONLY, RL_PAYLOAD),
	DATAGRAM(RL_SEND_ONLY_IMM, RL_IMM | RL_PAYLOAD),

	OPCODE(RL_CN, RL_CNP, RXE_LIKE_OP_CNP, RL_ONLY | RL_CNP_ETH | RL_CONTROL),
};
