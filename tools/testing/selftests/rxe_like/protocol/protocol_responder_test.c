// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The RC responder, packet by packet: what it executes, and how often. */
#include <arpa/inet.h>

#include "script_fixture.h"

/* A write of four bytes, whose data and place both follow from @psn. */
static void write_word(uint32_t psn)
{
	inject(PEER_WRITE_ONLY, .psn = psn, AT(4 * psn), .length = 4, DATA(4 * psn, 4));
}

static void accept_word(uint32_t psn)
{
	write_word(psn);
	expect_ack(psn);
	placed(4 * psn, 4 * psn, 4);
}

TEST_F(wire, writes_are_acknowledged_and_counted_in_the_msn)
{
	for (int size = 1; size <= 4; size++) {
		inject(PEER_WRITE_ONLY, .psn = size - 1, AT(9 * size), .length = size,
		       DATA(0, size));
		expect_ack(size - 1, .msn = size);
		placed(9 * size, 0, size);
	}
	inject(PEER_WRITE_FIRST, .psn = 4, AT(101), .length = 2 * MTU + 3, DATA(0, MTU));
	inject(PEER_WRITE_MIDDLE, .psn = 5, DATA(MTU, MTU), .ack_req = 1);
	expect_ack(5, .msn = 4);
	inject(PEER_WRITE_LAST, .psn = 6, DATA(2 * MTU, 3));
	expect_ack(6, .msn = 5);
	placed(101, 0, 2 * MTU + 3);
}

TEST_F(wire, send_completes_at_its_last_packet)
{
	struct ibv_wc wc;

	post_recv(&ep, 1, 7, 1000);
	inject(PEER_SEND_FIRST, .psn = 0, DATA(0, MTU));
	inject(PEER_SEND_MIDDLE, .psn = 1, DATA(MTU, MTU));
	expect_no_wc(ep.cq);
	inject(PEER_SEND_LAST_IMM, .psn = 2, DATA(2 * MTU, 1), .imm = 0x01020304);
	expect_ack(2, .msn = 1);
	wc = expect_ok(ep.cq, 1);
	EXPECT_EQ(2 * MTU + 1, wc.byte_len);
	EXPECT_EQ(htonl(0x01020304), wc.imm_data);
	placed(7, 0, 2 * MTU + 1);
}

TEST_F(wire, empty_requests_check_no_key)
{
	post_recv(&ep, 1, 0, 0);
	inject(PEER_WRITE_ONLY, .psn = 0, .va = -1, .rkey = 0xdead);
	expect_ack(0);
	inject(PEER_READ, .psn = 1, .va = -1, .rkey = 0xdead);
	expect_packet(PEER_RESPONSE_ONLY, .psn = 1);
	inject(PEER_WRITE_ONLY_IMM, .psn = 2, .va = -1, .rkey = 0xdead);
	expect_ack(2, .msn = 3);
	EXPECT_EQ(IBV_WC_RECV_RDMA_WITH_IMM, expect_ok(ep.cq, 1).opcode);
}

/* The peer checks that all padding is zero. */
TEST_F(wire, read_takes_one_psn_for_each_response)
{
	for (int size = 1; size <= 4; size++) {
		inject(PEER_READ, .psn = size - 1, AT(3), .length = size);
		expect_packet(PEER_RESPONSE_ONLY, .psn = size - 1, BUF(3, size));
	}
	inject(PEER_READ, .psn = 4, AT(5), .length = MTU);
	expect_packet(PEER_RESPONSE_ONLY, .psn = 4, BUF(5, MTU));
	inject(PEER_READ, .psn = 5, AT(5), .length = 2 * MTU + 1);
	expect_packet(PEER_RESPONSE_FIRST, .psn = 5, BUF(5, MTU));
	expect_packet(PEER_RESPONSE_MIDDLE, .psn = 6, BUF(5 + MTU, MTU));
	expect_packet(PEER_RESPONSE_LAST, .psn = 7, BUF(5 + 2 * MTU, 1), .msn = 6);
	accept_word(8);
}

static void expect_responses(uint32_t psn, size_t offset, uint32_t packets)
{
	expect_packet(PEER_RESPONSE_FIRST, .psn = psn, BUF(offset, MTU));
	for (uint32_t i = 1; i < packets; i++)
		expect_packet(i < packets - 1 ? PEER_RESPONSE_MIDDLE : PEER_RESPONSE_LAST,
			      .psn = psn + i, BUF(offset + i * MTU, MTU));
}

/* The reads are longer than a burst, so the later requests arrive in the middle of them. */
TEST_F(wire, answers_keep_the_order_of_requests)
{
	uint32_t packets = (BUFFER_SIZE - 4096) / MTU;
	uint64_t old = word_at(0);

	for (int i = 0; i < 4; i++)
		inject(PEER_READ, .psn = i * packets, AT(4096), .length = packets * MTU);
	inject(PEER_FETCH_ADD, .psn = 4 * packets, AT(0), .swap_add = 1);
	inject(PEER_WRITE_ONLY, .psn = 4 * packets + 1);
	for (int i = 0; i < 4; i++)
		expect_responses(i * packets, 4096, packets);
	expect_packet(PEER_ATOMIC_ACK, .psn = 4 * packets, .original = old);
	expect_ack(4 * packets + 1);
	placed_word(0, old + 1);
}

TEST_F(wire, a_gap_draws_one_nak)
{
	accept_word(0);
	counting("out_of_sequence", 1, write_word(2));
	expect_nak(1, PEER_NAK_SEQUENCE);
	inject(PEER_WRITE_FIRST, .psn = 3, AT(1000), .length = 1000, DATA(0, MTU));
	expect_silence();
	accept_word(1);
	write_word(3);
	expect_nak(2, PEER_NAK_SEQUENCE);
}

TEST_F(wire, half_of_the_psns_are_ahead_and_half_behind)
{
	accept_word(0);
	inject(PEER_WRITE_ONLY, .psn = 1 + 0x800001, AT(64), .length = 4, DATA(0, 4));
	/* That one was never executed, and an ACK would say that it had been. */
	expect_silence();
	inject(PEER_WRITE_ONLY, .psn = 1 + 0x7fffff, AT(64), .length = 4, DATA(0, 4));
	expect_nak(1, PEER_NAK_SEQUENCE);
}

TEST_F(wire, a_message_resumes_after_a_gap)
{
	inject(PEER_WRITE_FIRST, .psn = 0, AT(0), .length = 3 * MTU, DATA(0, MTU));
	inject(PEER_WRITE_LAST, .psn = 2, DATA(2 * MTU, MTU));
	expect_nak(1, PEER_NAK_SEQUENCE);
	inject(PEER_WRITE_MIDDLE, .psn = 1, DATA(MTU, MTU));
	inject(PEER_WRITE_LAST, .psn = 2, DATA(2 * MTU, MTU));
	expect_ack(2, .msn = 1);
	placed(0, 0, 3 * MTU);
}

TEST_F(wire, duplicate_send_and_write_are_only_acknowledged)
{
	post_recv(&ep, 1, 100, 8);
	post_recv(&ep, 2, 200, 8);
	accept_word(0);
	inject(PEER_SEND_ONLY, .psn = 1, DATA(0, 8));
	expect_ack(1);
	expect_ok(ep.cq, 1);
	placed(100, 0, 8);

	counting("duplicate_request", 1, inject(PEER_SEND_ONLY, .psn = 1, DATA(50, 8)));
	expect_ack(1, .msn = 2);
	inject(PEER_WRITE_ONLY, .psn = 0, AT(0), .length = 4, DATA(50, 4));
	expect_ack(1, .msn = 2);
}

TEST_F(wire, duplicates_inside_a_message_do_not_disturb_it)
{
	post_recv(&ep, 1, 0, 3 * MTU);
	inject(PEER_READ, .psn = 0, AT(4096), .length = 8);
	expect_packet(PEER_RESPONSE_ONLY, .psn = 0, BUF(4096, 8));
	inject(PEER_SEND_FIRST, .psn = 1, DATA(0, MTU));
	inject(PEER_SEND_MIDDLE, .psn = 2, DATA(MTU, MTU));
	inject(PEER_SEND_FIRST, .psn = 1, DATA(9, MTU), .ack_req = 1);
	expect_ack(2);
	inject(PEER_READ, .psn = 0, AT(4096), .length = 8);
	expect_packet(PEER_RESPONSE_ONLY, .psn = 0, BUF(4096, 8));
	inject(PEER_SEND_LAST, .psn = 3, DATA(2 * MTU, MTU));
	expect_ack(3, .msn = 2);
	EXPECT_EQ(3 * MTU, expect_ok(ep.cq, 1).byte_len);
	placed(0, 0, 3 * MTU);
}

TEST_F(wire, duplicate_read_is_executed_again)
{
	inject(PEER_READ, .psn = 0, AT(0), .length = 3 * MTU);
	expect_responses(0, 0, 3);
	accept_word(3);
	inject(PEER_READ, .psn = 0, AT(0), .length = 3 * MTU);
	expect_responses(0, 0, 3);
	accept_word(4);
}

TEST_F(wire, read_resumes_from_a_lost_response)
{
	inject(PEER_READ, .psn = 0, AT(0), .length = 4 * MTU);
	expect_responses(0, 0, 4);
	inject(PEER_READ, .psn = 1, AT(MTU), .length = 3 * MTU);
	expect_responses(1, MTU, 3);
	inject(PEER_READ, .psn = 3, AT(3 * MTU), .length = MTU);
	expect_packet(PEER_RESPONSE_ONLY, .psn = 3, BUF(3 * MTU, MTU));
	accept_word(4);
}

TEST_F(wire, duplicate_read_checks_its_key_again)
{
	struct ibv_mr *mr = ep_reg(&ep, 0, 64, IBV_ACCESS_REMOTE_READ);
	struct peer_packet read = *PACKET(PEER_READ, .va = (uintptr_t)ep.buf, .rkey = mr->rkey,
					  .length = 64);

	inject_packet(&read);
	expect_packet(PEER_RESPONSE_ONLY, BUF(0, 64));
	ASSERT_EQ(0, ibv_dereg_mr(mr));
	inject_packet(&read);
	/* The first answer may well have arrived, so this is no reason to end the connection. */
	expect_silence();
	accept_word(1);
}

TEST_F(wire, duplicate_read_checks_the_qps_rights_again)
{
	inject(PEER_READ, .psn = 0, AT(0), .length = 64);
	expect_packet(PEER_RESPONSE_ONLY, BUF(0, 64));
	ep.attr.qp_access_flags = IBV_ACCESS_REMOTE_WRITE;
	ASSERT_EQ(0, ibv_modify_qp(ep.qp, &ep.attr, IBV_QP_ACCESS_FLAGS));
	inject(PEER_READ, .psn = 0, AT(MTU), .length = 64);
	expect_silence();
	accept_word(1);
}

TEST_F(wire, duplicate_atomic_gets_the_saved_result)
{
	int depth = ep.attr.max_dest_rd_atomic;
	uint64_t old = word_at(8);

	/* Twice round the saved results, each time asking for all of them again. */
	for (int first = 0; first <= depth; first += depth)
		for (int round = 0; round < 2; round++)
			for (int psn = first; psn < first + depth; psn++) {
				inject(PEER_FETCH_ADD, .psn = psn, AT(8), .swap_add = 1);
				expect_packet(PEER_ATOMIC_ACK, .psn = psn, .original = old + psn);
			}
	placed_word(8, old + 2 * depth);
}

/* Whether these draw a NAK or nothing is the responder's choice. */
TEST_F(wire, atomic_with_no_saved_result_is_never_executed)
{
	uint64_t old = word_at(64);
	struct peer_packet answer;

	ep.attr.max_dest_rd_atomic = 1;
	script_connect();
	accept_word(0);
	for (int psn = 1; psn <= 300; psn++) {
		inject(PEER_FETCH_ADD, .psn = psn, AT(64), .swap_add = 1);
		expect_packet(PEER_ATOMIC_ACK, .psn = psn, .original = old + psn - 1);
	}
	for (int psn = 1; psn >= -1; psn--)
		inject(PEER_FETCH_ADD, .psn = psn, AT(64), .swap_add = 1);
	while (next_packet(&answer, QUIET_MS))
		EXPECT_EQ(PEER_ACK, answer.opcode);
	placed_word(64, old + 300);
}

TEST_F(wire, compare_and_swap)
{
	uint64_t old = word_at(0);

	inject(PEER_CMP_SWP, .psn = 0, AT(0), .compare = old ^ 1, .swap_add = 5);
	expect_packet(PEER_ATOMIC_ACK, .psn = 0, .original = old, .msn = 1);
	for (int round = 0; round < 2; round++) {
		inject(PEER_CMP_SWP, .psn = 1, AT(0), .compare = old, .swap_add = 6);
		expect_packet(PEER_ATOMIC_ACK, .psn = 1, .original = old, .msn = 2);
	}
	placed_word(0, 6);
}

TEST_F(wire, masked_atomics_and_their_duplicates)
{
	*(uint64_t *)ep.buf = 0x11223344556677ff;
	for (int round = 0; round < 2; round++) {
		inject(PEER_MASKED_FETCH_ADD, .psn = 0, AT(0), .swap_add = 0x0101, .compare = 0x80);
		expect_packet(PEER_ATOMIC_ACK, .psn = 0, .original = 0x11223344556677ff);
		inject(PEER_MASKED_CMP_SWP, .psn = 1, AT(0), .swap_add = 0xaaaaaaaaaaaaaaaa,
		       .compare = 0xffff7800, .swap_mask = 0xffff00000000, .compare_mask = 0xffff);
		expect_packet(PEER_ATOMIC_ACK, .psn = 1, .original = 0x1122334455667800);
	}
	/* The spare operand of a plain add is not a mask. */
	inject(PEER_FETCH_ADD, .psn = 2, AT(0), .swap_add = 0x8800, .compare = -1);
	expect_packet(PEER_ATOMIC_ACK, .psn = 2, .original = 0x1122aaaa55667800);
	placed_word(0, 0x1122aaaa55670000);
}

/* The word at the lower address travels first, and carries into the next. */
TEST_F(wire, sixteen_bytes_and_their_duplicate)
{
	*ep_word(&ep, 0) = 0xff00000000000001;
	*ep_word(&ep, 8) = 5;
	for (int round = 0; round < 2; round++) {
		inject(PEER_CMP_SWP_16 + 1, AT(0), .operands = { [0] = 1, [15] = 2 });
		expect_packet(PEER_CMP_SWP_16 + 2, .operands = { [0] = 0xff, [7] = 1, [15] = 5 });
	}
	placed_word(0, 1);
	placed_word(8, 8);
}

TEST_F(wire, atomic_write_is_placed_once)
{
	for (int round = 0; round < 2; round++) {
		inject(PEER_ATOMIC_WRITE, AT(8), .length = 8, DATA(round, 8));
		expect_packet(PEER_RESPONSE_ONLY);
	}
	placed(8, 0, 8);
}

TEST_F(wire, send_without_a_receive_draws_rnr)
{
	ep.attr.min_rnr_timer = 21;
	script_connect();
	for (int round = 0; round < 2; round++) {
		counting("out_of_buffer", 1, inject(PEER_SEND_FIRST, .psn = 0, DATA(0, MTU)));
		expect_nak(0, PEER_AETH_RNR | 21);
		/* A sequence NAK now would cut the requester's wait short. */
		inject(PEER_SEND_LAST, .psn = 1, DATA(MTU, 4));
		expect_silence();
	}
	post_recv(&ep, 1, 0, 1000);
	inject(PEER_SEND_FIRST, .psn = 0, DATA(0, MTU));
	inject(PEER_SEND_LAST, .psn = 1, DATA(MTU, 4));
	expect_ack(1, .msn = 1);
	expect_ok(ep.cq, 1);
	placed(0, 0, MTU + 4);
}

TEST_F(wire, write_with_immediate_draws_rnr_at_its_last_packet)
{
	inject(PEER_WRITE_FIRST, .psn = 0, AT(0), .length = MTU + 4, DATA(0, MTU));
	inject(PEER_WRITE_LAST_IMM, .psn = 1, DATA(MTU, 4));
	expect_nak(1, PEER_AETH_RNR | ep.attr.min_rnr_timer);
	post_recv(&ep, 1, 2000, 8);
	inject(PEER_WRITE_LAST_IMM, .psn = 1, DATA(MTU, 4));
	expect_ack(1, .msn = 1);
	EXPECT_EQ(MTU + 4, expect_ok(ep.cq, 1).byte_len);
	placed(0, 0, MTU + 4);
}

/* A reset forgets a message in progress, a gap and saved results. */
TEST_F(wire, reset_starts_afresh)
{
	uint64_t old = word_at(1024);

	for (int round = 0; round < 2; round++) {
		inject(PEER_FETCH_ADD, .psn = 0, AT(1024), .swap_add = 1);
		expect_packet(PEER_ATOMIC_ACK, .original = old + round, .msn = 1);
		inject(PEER_WRITE_FIRST, .psn = 1, AT(0), .length = 1000, DATA(0, MTU));
		write_word(9);
		expect_nak(2, PEER_NAK_SEQUENCE);
		script_connect();
	}
	placed(0, 0, MTU);
	placed_word(1024, old + 2);
}

/* Expects the NAK, shows that the QP is then deaf, and connects it again. */
static void refuse(const struct peer_packet *packet, uint8_t syndrome)
{
	inject_packet(packet);
	expect_nak(packet->psn, syndrome);
	check(ep_state(&ep) == IBV_QPS_ERR);
	write_word(packet->psn);
	script_connect();
}

TEST_F(wire, refuses_sequel_without_a_first_packet)
{
	static const uint8_t sequels[] = {
		PEER_SEND_MIDDLE, PEER_SEND_LAST, PEER_SEND_LAST_IMM, PEER_SEND_LAST_INV,
		PEER_WRITE_MIDDLE, PEER_WRITE_LAST, PEER_WRITE_LAST_IMM,
	};

	for (size_t i = 0; i < ARRAY_SIZE(sequels); i++) {
		accept_word(0);
		refuse(PACKET(sequels[i], .psn = 1, DATA(0, MTU)), PEER_NAK_INVALID);
		expect_event(ep.ctx, IBV_EVENT_QP_REQ_ERR);
	}
}

TEST_F(wire, refuses_another_request_inside_a_write)
{
	const struct peer_packet *intruders[] = {
		PACKET(PEER_WRITE_FIRST, .psn = 1, AT(4096), .length = 1000, DATA(0, MTU)),
		PACKET(PEER_WRITE_ONLY, .psn = 1, AT(4096), .length = 4, DATA(0, 4)),
		PACKET(PEER_SEND_MIDDLE, .psn = 1, DATA(0, MTU)),
		PACKET(PEER_SEND_LAST, .psn = 1, DATA(0, 4)),
		PACKET(PEER_SEND_ONLY, .psn = 1, DATA(0, 4)),
		PACKET(PEER_READ, .psn = 1, AT(4096), .length = 4),
		PACKET(PEER_FETCH_ADD, .psn = 1, AT(4096), .swap_add = 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(intruders); i++) {
		inject(PEER_WRITE_FIRST, .psn = 0, AT(0), .length = 3 * MTU, DATA(0, MTU));
		refuse(intruders[i], PEER_NAK_INVALID);
	}
	placed(0, 0, MTU);
}

TEST_F(wire, refuses_write_inside_a_send_fails_the_receive)
{
	post_recv(&ep, 1, 0, 1000);
	post_recv(&ep, 2, 0, 1000);
	inject(PEER_SEND_FIRST, .psn = 0, DATA(0, MTU));
	inject(PEER_WRITE_LAST, .psn = 1, DATA(0, 4));
	expect_nak(1, PEER_NAK_INVALID);
	expect_error(ep.cq, 1, IBV_WC_REM_INV_REQ_ERR, OPCODE_SEQUENCE);
	expect_flush(ep.cq, 2);
	placed(0, 0, MTU);
}

TEST_F(wire, refuses_first_packet_of_the_wrong_length)
{
	const struct peer_packet *packets[] = {
		PACKET(PEER_WRITE_ONLY, AT(0), .length = MTU + 4, DATA(0, MTU + 4)),
		PACKET(PEER_WRITE_ONLY, AT(0), .length = MTU + 1, DATA(0, MTU + 1)),
		PACKET(PEER_WRITE_ONLY, AT(0), .length = 4, DATA(0, 8)),
		PACKET(PEER_WRITE_ONLY, AT(0), .length = 8, DATA(0, 4)),
		PACKET(PEER_WRITE_ONLY, AT(0), .length = 0, DATA(0, 4)),
		PACKET(PEER_WRITE_FIRST, AT(0), .length = 4096, DATA(0, MTU - 4)),
		PACKET(PEER_WRITE_FIRST, AT(0), .length = 4096, DATA(0, 2 * MTU)),
		PACKET(PEER_WRITE_FIRST, AT(0), .length = 4, DATA(0, MTU)),
		PACKET(PEER_WRITE_FIRST, AT(0), .length = 0, DATA(0, MTU)),
		PACKET(PEER_SEND_ONLY, DATA(0, MTU + 4)),
		PACKET(PEER_SEND_FIRST, DATA(0, MTU - 4)),
	};

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++)
		refuse(packets[i], PEER_NAK_INVALID);
}

TEST_F(wire, refuses_later_packet_of_the_wrong_length)
{
	const struct peer_packet *packets[] = {
		PACKET(PEER_WRITE_MIDDLE, .psn = 1, DATA(0, MTU)),
		PACKET(PEER_WRITE_MIDDLE, .psn = 1, DATA(0, 8)),
		PACKET(PEER_WRITE_LAST, .psn = 1, DATA(0, 7)),
		PACKET(PEER_WRITE_LAST, .psn = 1, DATA(0, 9)),
		PACKET(PEER_WRITE_LAST, .psn = 1),
	};

	for (size_t i = 0; i < ARRAY_SIZE(packets); i++) {
		inject(PEER_WRITE_FIRST, .psn = 0, AT(0), .length = MTU + 8, DATA(0, MTU));
		refuse(packets[i], PEER_NAK_INVALID);
	}
	placed(0, 0, MTU);
}

TEST_F(wire, refuses_send_longer_than_its_receive)
{
	post_recv(&ep, 1, 0, MTU);
	inject(PEER_SEND_FIRST, .psn = 0, DATA(0, MTU));
	counting("resp_local_length_error", 1, inject(PEER_SEND_LAST, .psn = 1, DATA(0, 1)));
	expect_nak(1, PEER_NAK_INVALID);
	expect_error(ep.cq, 1, IBV_WC_LOC_LEN_ERR, RECEIVE_TOO_SMALL);
	placed(0, 0, MTU);
}

TEST_F(wire, refuses_keys_and_ranges)
{
	static const uint8_t opcodes[] = { PEER_WRITE_ONLY, PEER_READ, PEER_CMP_SWP,
					   PEER_MASKED_FETCH_ADD };
	uint64_t start = (uintptr_t)ep.buf;
	const struct { uint64_t va, rkey; } targets[] = {
		{ start, ep.mr->rkey ^ 1 },
		{ start, ep.mr->rkey ^ 0x80000000 },
		{ start, 0 },
		{ start - 8, ep.mr->rkey },
		{ start + BUFFER_SIZE, ep.mr->rkey },
		{ start + (1ULL << 32), ep.mr->rkey },
		{ -8, ep.mr->rkey },
	};

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++)
		for (size_t j = 0; j < ARRAY_SIZE(targets); j++) {
			refuse(PACKET(opcodes[i], .va = targets[j].va, .rkey = targets[j].rkey,
				      .length = 8, DATA(0, opcodes[i] == PEER_WRITE_ONLY ? 8 : 0)),
			       PEER_NAK_ACCESS);
			expect_event(ep.ctx, IBV_EVENT_QP_ACCESS_ERR);
		}
}

TEST_F(wire, refuses_whole_range_is_checked_at_the_first_packet)
{
	refuse(PACKET(PEER_WRITE_FIRST, AT(BUFFER_SIZE - MTU), .length = MTU + 1, DATA(0, MTU)),
	       PEER_NAK_ACCESS);
	refuse(PACKET(PEER_READ, AT(BUFFER_SIZE - MTU), .length = MTU + 1), PEER_NAK_ACCESS);
	refuse(PACKET(PEER_READ, AT(0), .length = 1U << 31), PEER_NAK_ACCESS);
}

TEST_F(wire, refuses_key_revoked_inside_a_write)
{
	struct ibv_mr *mr = ep_reg(&ep, 0, 4096, FULL_ACCESS);

	inject(PEER_WRITE_FIRST, .psn = 0, .va = (uintptr_t)ep.buf, .rkey = mr->rkey,
	       .length = 2 * MTU, DATA(0, MTU), .ack_req = 1);
	expect_ack(0);
	ASSERT_EQ(0, ibv_dereg_mr(mr));
	refuse(PACKET(PEER_WRITE_LAST, .psn = 1, DATA(MTU, MTU)), PEER_NAK_ACCESS);
	placed(0, 0, MTU);
}

TEST_F(wire, refuses_misaligned_atomics)
{
	refuse(PACKET(PEER_FETCH_ADD, AT(4), .swap_add = 1), PEER_NAK_INVALID);
	refuse(PACKET(PEER_MASKED_CMP_SWP, AT(1), .swap_mask = -1), PEER_NAK_INVALID);
	refuse(PACKET(PEER_ATOMIC_WRITE, AT(4), .length = 8, DATA(0, 8)), PEER_NAK_INVALID);
}

TEST_F(wire, refuses_read_without_responder_resources)
{
	ep.attr.max_dest_rd_atomic = 0;
	script_connect();
	refuse(PACKET(PEER_READ, AT(0), .length = 8), PEER_NAK_INVALID);
	refuse(PACKET(PEER_FETCH_ADD, AT(0), .swap_add = 1), PEER_NAK_INVALID);
}

#define SHAPE(verb, rate) \
	"tc qdisc " verb " dev " PEER_NETDEV " root tbf rate " rate " burst 9100 limit 100000000"

/* A link that hardly moves keeps the first reads unanswered. */
TEST_F(wire, refuses_more_reads_than_agreed)
{
	size_t size = 256 << 10;
	void *memory = calloc(1, size);
	struct ibv_mr *mr = ibv_reg_mr(ep.pd, memory, size, IBV_ACCESS_REMOTE_READ);
	struct peer_packet packet;

	ASSERT_NE(NULL, mr);
	ep.attr.max_dest_rd_atomic = 2;
	script_connect();
	run(SHAPE("add", "80kbit"));
	for (int i = 0; i <= 2; i++)
		inject(PEER_READ, .psn = i * size / MTU, .va = (uintptr_t)memory, .rkey = mr->rkey,
		       .length = size);
	/* Deleting the qdisc would lose what the responder sends meanwhile. */
	run(SHAPE("change", "1gbit"));
	do
		check(next_packet(&packet, WAIT_MS));
	while (packet.opcode != PEER_ACK);
	EXPECT_EQ(PEER_NAK_INVALID, packet.syndrome);
	EXPECT_EQ(2 * size / MTU, packet.psn);
	expect_event(ep.ctx, IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_EQ(0, ibv_dereg_mr(mr));
	run("tc qdisc delete dev " PEER_NETDEV " root");
}

SCRIPT_MAIN
