/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A RoCEv2 packet from the BTH on, and the plain struct that it is parsed into. */
#ifndef RL_WIRE_PACKET_H
#define RL_WIRE_PACKET_H

#include "uapi/rxe_like_atomic.h"
#include "uapi/rxe_like_reason.h"
#include "wire/opcode.h"

#define RL_QPN_MASK		0xffffffU
#define RL_SRQN_MASK		0xffffffU
#define RL_GSI_QPN		1
#define RL_MULTICAST_QPN	0xffffffU
#define RL_DEFAULT_PKEY		0xffff

/* The AETH's syndrome: a class, and five bits whose meaning depends on it. */
enum rl_syndrome {
	RL_AETH_VALUE		= 0x1f,
	RL_AETH_CLASS		= 0x60,
	RL_AETH_ACK		= 0x00,
	RL_AETH_RNR		= 0x20,
	RL_AETH_NAK		= 0x60,

	RL_ACK_NO_CREDITS	= RL_AETH_ACK | 0x1f,
	RL_NAK_SEQUENCE		= RL_AETH_NAK | 0,
	RL_NAK_INVALID		= RL_AETH_NAK | 1,
	RL_NAK_ACCESS		= RL_AETH_NAK | 2,
	RL_NAK_OPERATION	= RL_AETH_NAK | 3,
	RL_NAK_XRC		= RL_AETH_NAK | 4,	/* "invalid RD request", which XRC shares */
};

enum rl_feth {
	RL_FETH_GLOBAL		= BIT(0),
	RL_FETH_PERSISTENT	= BIT(1),
	RL_FETH_TYPE		= 0x0f,
	RL_FETH_WHOLE_REGION	= BIT(4),
	RL_FETH_LEVEL		= 0x30,
};

/* What an atomic found in memory, and what it left there. */
struct rl_change {
	u64 old[RXE_LIKE_MAX_WORDS];
	u64 new[RXE_LIKE_MAX_WORDS];
};

/* Only the fields of the headers that the opcode carries mean anything. */
struct rl_packet {
	u8 opcode;
	bool solicited;
	bool ack_req;
	u8 syndrome;		/* AETH */
	u16 pkey;
	u16 merged;		/* how many more packets it stands for: see rl_emit_span() */
	u32 dest_qpn;
	u32 psn;
	u32 payload_len;	/* without the padding */
	u32 msn;		/* AETH */
	u32 qkey;		/* DETH */
	u32 src_qpn;		/* DETH */
	u32 srqn;		/* XRCETH */
	u32 flush;		/* FETH */
	u32 imm;		/* the immediate in host order, or the IETH's key */
	u32 dma_len;		/* RETH */
	u32 rkey;		/* RETH, AtomicETH */
	u64 va;			/* RETH, AtomicETH */
	/* Of these two, only the words that the opcode's width covers. */
	u64 original[RXE_LIKE_MAX_WORDS];			/* AtomicAckETH */
	struct rxe_like_operands atomic[RXE_LIKE_MAX_WORDS];	/* AtomicETH */
};

static inline const struct rl_opcode *rl_packet_op(const struct rl_packet *pkt)
{
	return &rl_opcodes[pkt->opcode];
}

/* How many bytes an atomic, its response or an atomic write concerns. It is 0 for other packets. */
static inline u32 rl_packet_width(const struct rl_packet *pkt)
{
	return rl_packet_op(pkt)->flags >> RL_WIDTH_SHIFT;
}

static inline u32 rl_packet_span(const struct rl_packet *pkt)
{
	return pkt->merged + 1;
}

static inline u32 rl_packet_pad(const struct rl_packet *pkt)
{
	return -pkt->payload_len & 3;
}

/* Returns the length from the BTH to the ICRC, both included. */
static inline u32 rl_packet_len(const struct rl_packet *pkt)
{
	return rl_packet_op(pkt)->header_len + pkt->payload_len + rl_packet_pad(pkt) + RL_ICRC_LEN;
}

static inline bool rl_is_fetch_add(u8 opcode)
{
	u8 operation = rl_opcodes[opcode].operation;

	return operation == RL_FETCH_ADD || operation == RL_MASKED_FETCH_ADD;
}

enum rxe_like_reason rl_packet_parse(struct rl_packet *pkt, const u8 *data, u32 len);
void rl_packet_build(const struct rl_packet *pkt, u8 *data);
u8 rl_atomic_opcode(u8 masked_opcode, u32 width, const struct rxe_like_operands *atomic);
u8 rl_atomic_ack_opcode(u32 width);

#endif /* RL_WIRE_PACKET_H */
