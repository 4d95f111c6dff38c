// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Checks the module's packet codec against the scripted peer's, and against fixed bytes. */
#include <stdlib.h>

#include "agree.h"
#include "seeded.h"

/* Copies the packet to a block of its exact size, so that ASan sees any read past its end. */
static bool check_exactly(const u8 *data, size_t size)
{
	u8 *block = memcpy(malloc(size), data, size);
	bool valid = check_codecs(block, size);

	free(block);
	return valid;
}

static void every_opcode_at_every_length(void)
{
	int known = 0;
	u8 data[176];

	for (int opcode = 0; opcode < 256; opcode++) {
		bool seen = false;

		for (size_t size = 0; size <= sizeof(data); size++) {
			for (int pad = 0; pad < 4; pad++) {
				for (size_t i = 0; i < size; i++)
					data[i] = random_bits();
				data[0] = opcode;
				data[1] = (data[1] & 0xc0) | pad << 4;
				seen |= check_exactly(data, size);
			}
		}
		known += seen;
	}
	/* 36 of RC, as many of XRC, 12 of UC, 2 of UD and the CNP */
	check(known == 87);
}

static void random_packets(void)
{
	static const u8 payload[4096];
	u8 data[PEER_MAX_BYTES];

	for_rounds(20000) {
		struct peer_packet packet;
		size_t size;

		for (size_t i = 0; i < offsetof(struct peer_packet, payload) / sizeof(u64); i++)
			((u64 *)&packet)[i] = random_bits();
		do
			packet.opcode = random_below(256);
		while (!rl_opcodes[packet.opcode].kind);
		packet.version = 0;
		packet.payload = payload;
		packet.size = may_have_payload(packet.opcode) ? random_below(4097) : 0;
		size = peer_build(&packet, data) + RL_ICRC_LEN;
		check(check_exactly(data, size));
		mutate(data, min(size, 64));
		check_exactly(data, size);
	}
}

/* The bytes are written out here, because no specification defines these packets. */
static void masked_atomics_on_the_wire(void)
{
	static const u8 cmp_swp[] = {
		0xde, 0x40, 0xff, 0xff,  0, 0x01, 0x02, 0x03,  0x80, 0x04, 0x05, 0x06,
		0, 0, 0, 0, 0, 0, 0x10, 0x08,  0, 0, 0x20, 0x01,	/* address, key */
		0, 0, 0, 0, 0, 0, 0, 0x33,  0, 0, 0, 0, 0, 0, 0, 0x11,	/* swap, compare */
		0, 0, 0, 0, 0, 0, 0, 0x44,  0, 0, 0, 0, 0, 0, 0, 0x22,	/* their masks */
	};
	static const u8 addend_and_mask[] = { 0, 0, 0, 0, 0, 0, 0, 0x11,
					      0, 0, 0, 0, 0, 0, 0, 0x22 };
	struct rl_packet packet = {
		.opcode = RL_MASKED_CMP_SWP, .pkey = 0xffff, .dest_qpn = 0x010203, .ack_req = true,
		.psn = 0x040506, .va = 0x1008, .rkey = 0x2001,
		.atomic = { { .compare_add = 0x11, .compare_add_mask = 0x22, .swap = 0x33,
			      .swap_mask = 0x44 } },
	};
	u8 data[sizeof(cmp_swp)];

	rl_packet_build(&packet, data);
	check(rl_packet_len(&packet) == 12 + 44 + 4 && !memcmp(data, cmp_swp, sizeof(data)));

	packet.opcode = RL_MASKED_FETCH_ADD;
	rl_packet_build(&packet, data);
	check(rl_packet_len(&packet) == 12 + 28 + 4 && data[0] == 0xdf);
	check(!memcmp(data + 1, cmp_swp + 1, 23) && !memcmp(data + 24, addend_and_mask, 16));
}

int main(void)
{
	every_opcode_at_every_length();
	random_packets();
	masked_atomics_on_the_wire();
	return 0;
}
