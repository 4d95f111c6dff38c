// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Packets that get no answer: malformed ones, strangers', and those of UC and UD. */
#include "script_fixture.h"

#define BTH_SIZE 12

#define DISCARDS	(variant->ipv6 ? "ip6InDiscards" : "ip4InDiscards")
#define TRUNCATED	(variant->ipv6 ? "ip6InTruncatedPkts" : "ip4InTruncatedPkts")

/* A write that would be accepted, were it not for what a test does to it. */
static struct peer_packet good_write(void)
{
	return script_address(PACKET(PEER_WRITE_ONLY, AT(0), .length = 8, DATA(0, 8)));
}

static void expect_unharmed(void)
{
	expect_silence();
	inject(PEER_WRITE_ONLY);
	expect_ack(0, .msn = 1);
}

TEST_F(wire, bad_icrc)
{
	struct peer_packet write = good_write();
	uint8_t bytes[PEER_MAX_BYTES];
	size_t length = peer_build(&write, bytes);

	counting("rx_icrc_encapsulated", 1,
		 counting(DISCARDS, 1,
			  peer_send_bytes(&peer, bytes, length, PEER_ICRC_BAD)));
	expect_unharmed();
}

TEST_F(wire, icrc_ignores_what_routers_change)
{
	struct peer_packet write = good_write();
	uint8_t bytes[PEER_MAX_BYTES];
	size_t length = peer_build(&write, bytes);

	peer.out.tclass = 0xfe;
	peer.out.hop_limit = 1;
	bytes[4] = 0x3f;
	peer_send_bytes(&peer, bytes, length, PEER_ICRC_GOOD);
	expect_ack(0);
	placed(0, 0, 8);
}

TEST_F(wire, cut_at_every_length)
{
	struct peer_packet atomic = script_address(PACKET(PEER_MASKED_CMP_SWP, AT(0),
							  .swap_mask = -1));
	uint8_t bytes[PEER_MAX_BYTES];
	size_t length = peer_build(&atomic, bytes);

	counting(TRUNCATED, length + 4, {
		for (size_t cut = 0; cut < 4; cut++)
			peer_send_bytes(&peer, bytes, cut, PEER_ICRC_NONE);
		for (size_t cut = 0; cut < length; cut++)
			peer_send_bytes(&peer, bytes, cut, PEER_ICRC_GOOD);
	});
	expect_unharmed();
}

TEST_F(wire, opcodes_that_do_not_exist)
{
	struct peer_packet write = good_write(), parsed;
	uint8_t bytes[PEER_MAX_BYTES] = {};
	uint64_t before = peer_counter(DISCARDS);
	int sent = 0, len = 192;	/* enough for the longest headers */

	peer_build(&write, bytes);
	for (int opcode = 0; opcode < 256; opcode++) {
		bytes[0] = opcode;
		if (peer_parse(bytes, len, &parsed))
			continue;
		peer_send_bytes(&peer, bytes, len, PEER_ICRC_GOOD);
		sent++;
	}
	EXPECT_EQ(256 - 87, sent);
	wait_until(peer_counter(DISCARDS) == before + sent);
	expect_unharmed();
}

TEST_F(wire, bad_headers)
{
	const struct peer_packet *packets[] = {
		PACKET(PEER_WRITE_ONLY, .version = 1),
		PACKET(PEER_WRITE_ONLY, .pkey = 0x8001),
		PACKET(PEER_WRITE_ONLY, .pkey = 0x8000),
		PACKET(PEER_WRITE_ONLY, .qpn = ep.qp->qp_num ^ 0x800000),
		PACKET(PEER_WRITE_ONLY, .qpn = 0xffffff),
		PACKET(PEER_WRITE_ONLY, .qpn = 1),
		PACKET(PEER_UC | PEER_WRITE_ONLY, AT(0), .length = 8, DATA(0, 8)),
		PACKET(PEER_UD | PEER_SEND_ONLY, .qkey = QKEY),
		PACKET(PEER_XRC | PEER_WRITE_ONLY, AT(0), .length = 8, DATA(0, 8)),
		PACKET(PEER_XRC | PEER_ACK),
		/* These carry no payload. */
		PACKET(PEER_READ, AT(0), .length = 8, DATA(0, 8)),
		PACKET(PEER_FETCH_ADD, AT(0), .swap_add = 1, DATA(0, 8)),
		PACKET(PEER_ACK, DATA(0, 8)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++)
		counting(DISCARDS, 1, inject_packet(packets[i]));
	expect_unharmed();
}

TEST_F(wire, bad_padding)
{
	struct peer_packet send = script_address(PACKET(PEER_SEND_ONLY));
	uint8_t bytes[PEER_MAX_BYTES] = {};
	uint64_t before = peer_counter(DISCARDS) + peer_counter(TRUNCATED);

	peer_build(&send, bytes);
	peer_send_bytes(&peer, bytes, BTH_SIZE + 5, PEER_ICRC_GOOD);
	bytes[1] |= 0x30;	/* three bytes of padding, out of none */
	peer_send_bytes(&peer, bytes, BTH_SIZE, PEER_ICRC_GOOD);
	wait_until(peer_counter(DISCARDS) + peer_counter(TRUNCATED) == before + 2);
	expect_unharmed();
}

TEST_F(wire, limited_member_of_the_partition_is_heard)
{
	inject(PEER_WRITE_ONLY, .pkey = 0x7fff);
	expect_ack(0);
}

TEST_F(wire, another_source_address)
{
	struct peer_packet write = good_write();

	post(&ep, IBV_WR_SEND, .id = 1);
	expect_packet(PEER_SEND_ONLY);
	peer.out.source.s6_addr[15] ^= 1;
	counting(DISCARDS, 3, peer_send(&peer, &write),
		 acknowledge(0, PEER_AETH_ACK), acknowledge(0, PEER_NAK_ACCESS));
	peer_reset(&peer, !variant->ipv6);
	peer_send(&peer, &write);
	expect_no_wc(ep.cq);

	peer_reset(&peer, variant->ipv6);
	acknowledge(0, PEER_AETH_ACK);
	expect_ok(ep.cq, 1);
	expect_unharmed();
}

TEST_F(wire, qp_that_is_not_ready)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_ERR, IBV_QPS_RESET, IBV_QPS_INIT };
	struct peer_packet write = good_write();

	for (size_t i = 0; i < ARRAY_SIZE(states); i++) {
		ep_move(&ep, states[i]);
		counting(DISCARDS, 1, peer_send(&peer, &write));
	}
	ep_move(&ep, IBV_QPS_RTR);
	expect_unharmed();
}

static void change_to(enum ibv_qp_type type)
{
	struct ep_opts opts = { .type = type, .ipv6 = ep.opts.ipv6 };
	uint32_t first_psn = ep.attr.rq_psn;

	ep_close(&ep);
	script_open(&opts, first_psn);
	script_connect();
}

#define inject_uc(...) inject(PEER_UC | __VA_ARGS__)

TEST_F(wire, uc_sends_need_no_answer)
{
	change_to(IBV_QPT_UC);
	post(&ep, IBV_WR_SEND, .len = MTU + 1);
	expect_packet(PEER_UC | PEER_SEND_FIRST, .psn = 0, BUF(0, MTU));
	expect_packet(PEER_UC | PEER_SEND_LAST, .psn = 1, BUF(MTU, 1));
	expect_ok(ep.cq, 0);
}

TEST_F(wire, uc_a_gap_loses_the_message_and_keeps_the_receive)
{
	change_to(IBV_QPT_UC);
	post_recv(&ep, 1, 0, 4 * MTU);
	inject_uc(PEER_SEND_FIRST, .psn = 0, DATA(9, MTU));
	inject_uc(PEER_SEND_MIDDLE, .psn = 2, DATA(9, MTU));
	inject_uc(PEER_SEND_LAST, .psn = 3, DATA(9, MTU));
	/* A late arrival does not revive it. */
	inject_uc(PEER_SEND_LAST, .psn = 1, DATA(9, MTU));
	inject_uc(PEER_SEND_FIRST, .psn = 70, DATA(0, MTU));
	inject_uc(PEER_SEND_LAST, .psn = 71, DATA(MTU, 4));
	EXPECT_EQ(MTU + 4, expect_ok(ep.cq, 1).byte_len);
	placed(0, 0, MTU + 4);
}

TEST_F(wire, uc_a_lost_last_packet_does_not_cost_the_next_message)
{
	change_to(IBV_QPT_UC);
	post_recv(&ep, 1, 0, 4 * MTU);
	inject_uc(PEER_WRITE_FIRST, .psn = 0, AT(4096), .length = 1000, DATA(0, MTU));
	inject_uc(PEER_SEND_ONLY, .psn = 4, DATA(0, 4));
	EXPECT_EQ(4, expect_ok(ep.cq, 1).byte_len);
	placed(4096, 0, MTU);
	placed(0, 0, 4);
}

TEST_F(wire, uc_bad_requests_leave_the_qp_working)
{
	change_to(IBV_QPT_UC);
	inject_uc(PEER_SEND_ONLY, .psn = 0, DATA(0, 4));
	inject_uc(PEER_WRITE_ONLY, .psn = 1, AT(BUFFER_SIZE - 4), .length = 8, DATA(0, 8));
	inject_uc(PEER_WRITE_ONLY, .psn = 2, AT(0), .length = MTU + 4, DATA(0, MTU + 4));
	inject_uc(PEER_WRITE_LAST, .psn = 3, DATA(0, 4));
	inject(PEER_READ, .psn = 4, AT(0), .length = 4);
	post_recv(&ep, 1, 0, 0);
	inject_uc(PEER_WRITE_ONLY_IMM, .psn = 4, AT(8), .length = 4, DATA(0, 4));
	expect_ok(ep.cq, 1);
	placed(8, 0, 4);
}

#define inject_ud(...) inject(PEER_UD | PEER_SEND_ONLY, .src_qpn = PEER_QPN, __VA_ARGS__)

TEST_F(wire, ud_datagram_names_its_source)
{
	change_to(IBV_QPT_UD);
	post(&ep, IBV_WR_SEND_WITH_IMM, .len = 5, .imm = 7, .qkey = 0x1234);
	expect_packet(PEER_UD | PEER_SEND_ONLY_IMM, .qkey = 0x1234, .src_qpn = ep.qp->qp_num,
		      .imm = 7, BUF(0, 5));
	expect_ok(ep.cq, 0);
	/* With its top bit set, a Q_Key stands for the QP's own. */
	post(&ep, IBV_WR_SEND, .qkey = 0x80001234);
	expect_packet(PEER_UD | PEER_SEND_ONLY, .psn = 1, .qkey = QKEY, .src_qpn = ep.qp->qp_num);
	expect_ok(ep.cq, 0);
}

TEST_F(wire, ud_only_a_good_datagram_takes_the_receive)
{
	struct ibv_wc wc;

	change_to(IBV_QPT_UD);
	counting("out_of_buffer", 1, inject_ud(.qkey = QKEY));
	post_recv(&ep, 1, 0, 8192);
	counting(DISCARDS, 3, inject_ud(.qkey = QKEY + 1, DATA(9, 8)),
		 inject_ud(.qkey = QKEY, DATA(9, 4100)), inject(PEER_SEND_ONLY, DATA(9, 8)));
	inject_ud(.qkey = QKEY, .psn = 999, DATA(0, 5));
	wc = expect_ok(ep.cq, 1);
	EXPECT_EQ(GRH_SIZE + 5, wc.byte_len);
	EXPECT_EQ(PEER_QPN, wc.src_qp);
	placed(GRH_SIZE, 0, 5);

	/* What an IPv4 header leaves of the 40 bytes must not come from the kernel. */
	check(variant->ipv6 ? !memcmp(ep.buf + 8, &peer.out.source, 16) :
			      is_zero(ep.buf, 20) &&
			      !memcmp(ep.buf + 32, &peer.out.source.s6_addr[12], 4));
	memcpy(expected_buf, ep.buf, GRH_SIZE);
}

SCRIPT_MAIN
