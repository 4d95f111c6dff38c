/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* BTH opcodes, described as data. */
#ifndef RL_WIRE_OPCODE_H
#define RL_WIRE_OPCODE_H

#include <linux/bits.h>
#include <linux/types.h>

#include "uapi/rxe_like_netlink.h"

/* The transport service is the top three bits of a standard opcode. */
enum rl_service {
	RL_RC	= 0x00,
	RL_UC	= 0x20,
	RL_UD	= 0x60,
	RL_CN	= 0x80,
	RL_XRC	= 0xa0,
	/* Only in tables: the two directions of XRC end at different types of QP. */
	RL_XRC_RESPONSES,
};

#define RL_OPCODE_OPERATION 0x1f

enum rl_bth_opcode {
	RL_SEND_FIRST		= 0x00,
	RL_SEND_MIDDLE		= 0x01,
	RL_SEND_LAST		= 0x02,
	RL_SEND_LAST_IMM	= 0x03,
	RL_SEND_ONLY		= 0x04,
	RL_SEND_ONLY_IMM	= 0x05,
	RL_WRITE_FIRST		= 0x06,
	RL_WRITE_MIDDLE		= 0x07,
	RL_WRITE_LAST		= 0x08,
	RL_WRITE_LAST_IMM	= 0x09,
	RL_WRITE_ONLY		= 0x0a,
	RL_WRITE_ONLY_IMM	= 0x0b,
	RL_READ_REQUEST		= 0x0c,
	RL_RESPONSE_FIRST	= 0x0d,
	RL_RESPONSE_MIDDLE	= 0x0e,
	RL_RESPONSE_LAST	= 0x0f,
	RL_RESPONSE_ONLY	= 0x10,
	RL_ACK			= 0x11,
	RL_ATOMIC_ACK		= 0x12,
	RL_CMP_SWP		= 0x13,
	RL_FETCH_ADD		= 0x14,
	RL_SEND_LAST_INV	= 0x16,
	RL_SEND_ONLY_INV	= 0x17,
	RL_FLUSH		= 0x1c,
	RL_ATOMIC_WRITE		= 0x1d,
	RL_CNP			= 0x81,
	/*
	 * These, XRC's 0xfe and 0xff, and those of RXE_LIKE_OTHER_WIDTHS are manufacturer-specific,
	 * so other devices drop them.
	 */
	RL_MASKED_CMP_SWP	= 0xde,
	RL_MASKED_FETCH_ADD	= 0xdf,
};

/* Each of RXE_LIKE_OTHER_WIDTHS has three opcodes in this order. */
enum rl_width_opcode {
	RL_WIDTH_CMP_SWP,
	RL_WIDTH_FETCH_ADD,
	RL_WIDTH_ACK,
};

/* The top byte of an opcode's flags is the width of its atomic, in bytes. */
#define RL_WIDTH_SHIFT 24

enum rl_opcode_flags {
	/* The position in the message. Together they index a table of four. */
	RL_FIRST	= BIT(0),
	RL_LAST		= BIT(1),
	RL_ONLY		= RL_FIRST | RL_LAST,

	/* The headers after the BTH, in the order in which they are sent. */
	RL_DETH		= BIT(2),
	RL_XRCETH	= BIT(3),
	RL_FETH		= BIT(4),
	RL_RETH		= BIT(5),
	RL_ATOMIC_ETH	= BIT(6),
	RL_MASKS_ETH	= BIT(7),
	RL_AETH		= BIT(8),
	RL_ORIGINAL_ETH	= BIT(9),
	RL_IMM		= BIT(10),
	RL_IETH		= BIT(11),
	RL_CNP_ETH	= BIT(12),

	RL_PAYLOAD	= BIT(13),

	RL_RESPONSE	= BIT(14),	/* it goes to the requester */
	RL_NEEDS_RESPONSE = BIT(15),	/* it takes a responder resource, and no ACK will do */
	RL_CONTROL	= BIT(16),	/* it is short, and never waits for transmit credit */
	RL_NO_WINDOW	= BIT(17),	/* no acknowledgment limits how many such are sent */
};

#define RL_BTH_LEN	12
#define RL_XRCETH_LEN	4
#define RL_ICRC_LEN	4

struct rl_opcode {
	u32 flags;
	u8 kind;		/* enum rxe_like_op; 0 if there is no such opcode */
	u8 service;
	u8 operation;		/* enum rl_bth_opcode, the same for every service and width */
	u8 header_len;		/* the BTH included */
} __aligned(8);

extern const struct rl_opcode rl_opcodes[256];

#endif /* RL_WIRE_OPCODE_H */
