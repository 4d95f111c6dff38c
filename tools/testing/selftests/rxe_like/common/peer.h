/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A scripted RoCEv2 peer. It shares no code with the module, so that the two
 * cannot agree on a mistake.
 *
 *   device rlpeer -- tap rlpeer0 ======== the tap's file descriptor
 *   203.0.113.1, 2001:db8:113::1          203.0.113.2, 2001:db8:113::2
 *
 * A tap has no offloads, so the peer sees the frames that a cable would carry,
 * and a packet has been through the receive path when peer_send() returns.
 */
#ifndef PEER_H
#define PEER_H

#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define PEER_DEVICE	"rlpeer"
#define PEER_NETDEV	"rlpeer0"
#define PEER_MAX_BYTES	8192	/* of UDP payload */

/* An opcode is a transport ORed with an operation, or one of those from PEER_CNP on. */
enum peer_opcode {
	PEER_RC = 0x00,
	PEER_UC = 0x20,
	PEER_UD = 0x60,
	PEER_XRC = 0xa0,	/* it can be ORed with the masked atomics too */

	PEER_SEND_FIRST = 0x00,
	PEER_SEND_MIDDLE,
	PEER_SEND_LAST,
	PEER_SEND_LAST_IMM,
	PEER_SEND_ONLY,
	PEER_SEND_ONLY_IMM,
	PEER_WRITE_FIRST,
	PEER_WRITE_MIDDLE,
	PEER_WRITE_LAST,
	PEER_WRITE_LAST_IMM,
	PEER_WRITE_ONLY,
	PEER_WRITE_ONLY_IMM,
	PEER_READ,
	PEER_RESPONSE_FIRST,
	PEER_RESPONSE_MIDDLE,
	PEER_RESPONSE_LAST,
	PEER_RESPONSE_ONLY,
	PEER_ACK,
	PEER_ATOMIC_ACK,
	PEER_CMP_SWP,
	PEER_FETCH_ADD,
	PEER_SEND_LAST_INV = 0x16,
	PEER_SEND_ONLY_INV,
	PEER_FLUSH = 0x1c,
	PEER_ATOMIC_WRITE,

	PEER_CNP = 0x81,
	/* Each of these three is followed by its fetch-and-add and its acknowledgment. */
	PEER_CMP_SWP_4 = 0xc8,
	PEER_CMP_SWP_16 = 0xd0,
	PEER_CMP_SWP_32 = 0xd4,
	PEER_MASKED_CMP_SWP = 0xde,
	PEER_MASKED_FETCH_ADD = 0xdf,
};

enum peer_syndrome {
	PEER_AETH_ACK		= 0x1f,	/* with no credit count */
	PEER_AETH_RNR		= 0x20,	/* ORed with the timer */
	PEER_NAK_SEQUENCE	= 0x60,
	PEER_NAK_INVALID	= 0x61,
	PEER_NAK_ACCESS		= 0x62,
	PEER_NAK_OPERATION	= 0x63,
	PEER_NAK_XRC		= 0x64,
};

/* Fields of headers that the opcode does not carry are ignored, or left 0. */
struct peer_packet {
	uint64_t opcode, solicited, version, pkey, qpn, ack_req, psn;	/* pkey 0: 0xffff */
	uint64_t qkey, src_qpn;
	uint64_t srqn;
	uint64_t flush_type;
	uint64_t va, rkey, length;
	/* Masked fetch-and-add has its mask in @compare. */
	uint64_t swap_add, compare, swap_mask, compare_mask;
	uint64_t syndrome, msn, original;
	uint64_t imm;			/* or the key to invalidate */
	uint8_t operands[128];		/* as on the wire, if the width is not 8; or the result */
	const void *payload;		/* a received one lasts until the next receive */
	size_t size;
};

/* Addresses are GIDs: IPv4 ones are mapped. */
struct peer_ip {
	struct in6_addr source, destination;
	uint8_t tclass;			/* 3 in the low bits is a congestion mark */
	uint8_t hop_limit;
	uint16_t source_port;
};

struct peer {
	int fd;
	uint16_t ip_id;
	struct peer_ip out;		/* for packets sent from now on: change it freely */
	struct peer_ip in;		/* of the packet last received */
	uint8_t frame[PEER_MAX_BYTES + 128];
};

enum peer_icrc {
	PEER_ICRC_GOOD,
	PEER_ICRC_BAD,
	PEER_ICRC_NONE,
};

/*
 * Makes the tap and its device, of link type $RXE_LIKE_TYPE or else rxe_like.
 * That takes a second in an emulator: call it once, before tests fork.
 * Like the senders, it exits with a message if the system refuses.
 */
void peer_open(struct peer *peer);
void peer_close(struct peer *peer);

/* Restores peer->out to the addresses above, and forgets unread packets. */
void peer_reset(struct peer *peer, bool ipv6);

/* Returns the width of an atomic or its acknowledgment if that is not 8, or else 0. */
unsigned int peer_other_width(uint8_t rc_opcode);

static inline bool peer_is_response(uint8_t rc_opcode)
{
	if (peer_other_width(rc_opcode))
		return rc_opcode % 4 == 2;
	return rc_opcode >= PEER_RESPONSE_FIRST && rc_opcode <= PEER_ATOMIC_ACK;
}

/* Returns RC's counterpart of an XRC opcode, and any other opcode as it is. */
uint8_t peer_without_xrc(uint8_t opcode);
/* Writes the BTH and all that follows but the ICRC. Returns the length. */
size_t peer_build(const struct peer_packet *packet, uint8_t bytes[PEER_MAX_BYTES]);
/* Parses what peer_build() writes. Returns false for a bad opcode, length or padding. */
bool peer_parse(const uint8_t *bytes, size_t length, struct peer_packet *packet);

void peer_send_bytes(struct peer *peer, const void *bytes, size_t length, enum peer_icrc icrc);
void peer_send(struct peer *peer, const struct peer_packet *packet);

/*
 * Returns false if nothing came in time. A packet with a wrong ICRC, length or opcode,
 * or with padding that is not zero, ends the program with a message.
 */
bool peer_receive(struct peer *peer, struct peer_packet *packet, int timeout_ms);

#endif /* PEER_H */
