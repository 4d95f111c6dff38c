// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The RC requester, packet by packet: what it sends, and what it makes of the answers. */
#include "script_fixture.h"

#define VA		0x0102030405060708
#define RKEY		0xa1b2c3d4
/* A place in the peer's memory: in a struct work, and in a packet. */
#define TO		.remote_addr = VA, .rkey = RKEY
#define REMOTE(offset)	.va = VA + (offset), .rkey = RKEY

/* Posts sends of one packet, each with its PSN for an id, and sees them leave. */
static void start_sends(uint32_t psn, uint32_t count)
{
	for (; count--; psn++) {
		post(&ep, IBV_WR_SEND, .id = psn, .offset = psn, .len = 8);
		expect_packet(PEER_SEND_ONLY, .psn = psn, BUF(psn, 8));
	}
}

static void finish(uint32_t psn, uint64_t id)
{
	acknowledge(psn, PEER_AETH_ACK);
	expect_ok(ep.cq, id);
}

/* A read into the start of the buffer, with id 100. */
static void start_read(uint32_t psn, uint32_t length)
{
	post(&ep, IBV_WR_RDMA_READ, .id = 100, .len = length, TO);
	expect_packet(PEER_READ, .psn = psn, REMOTE(0), .length = length);
}

static void respond(uint8_t opcode, uint32_t psn)
{
	inject(opcode, .psn = psn, DATA(psn * MTU, MTU));
}

/* The peer checks that all padding is zero. */
TEST_F(wire, short_messages)
{
	for (int size = 0; size <= 4; size++) {
		post(&ep, IBV_WR_SEND, .id = size, .len = size,
		     .flags = size & 1 ? IBV_SEND_INLINE : 0);
		EXPECT_TRUE(expect_packet(PEER_SEND_ONLY, .psn = size, BUF(0, size)).ack_req);
		finish(size, size);
	}
}

TEST_F(wire, every_kind_of_message)
{
	static const struct {
		enum ibv_wr_opcode op;
		uint8_t first, last, only;
		bool imm, solicited;
	} kinds[] = {
		{ IBV_WR_SEND, PEER_SEND_FIRST, PEER_SEND_LAST, PEER_SEND_ONLY, false, true },
		{ IBV_WR_SEND_WITH_IMM, PEER_SEND_FIRST, PEER_SEND_LAST_IMM, PEER_SEND_ONLY_IMM,
		  true, true },
		{ IBV_WR_SEND_WITH_INV, PEER_SEND_FIRST, PEER_SEND_LAST_INV, PEER_SEND_ONLY_INV,
		  true, true },
		{ IBV_WR_RDMA_WRITE, PEER_WRITE_FIRST, PEER_WRITE_LAST, PEER_WRITE_ONLY },
		{ IBV_WR_RDMA_WRITE_WITH_IMM, PEER_WRITE_FIRST, PEER_WRITE_LAST_IMM,
		  PEER_WRITE_ONLY_IMM, true, true },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		uint64_t reth = kinds[i].first == PEER_WRITE_FIRST ? -1 : 0;
		uint32_t imm = kinds[i].imm ? 0x0a0b0c0d : 0, psn = 4 * i;

		post(&ep, kinds[i].op, .len = MTU, .imm = imm, .flags = IBV_SEND_SOLICITED, TO);
		expect_packet(kinds[i].only, .psn = psn, BUF(0, MTU), .imm = imm, .va = VA & reth,
			      .rkey = RKEY & reth, .length = MTU & reth,
			      .solicited = kinds[i].solicited);
		finish(psn, 0);

		post(&ep, kinds[i].op, .len = 2 * MTU + 1, .imm = imm,
		     .flags = IBV_SEND_SOLICITED, TO);
		expect_packet(kinds[i].first, .psn = psn + 1, BUF(0, MTU), .va = VA & reth,
			      .rkey = RKEY & reth, .length = (2 * MTU + 1) & reth);
		expect_packet(kinds[i].first + 1, .psn = psn + 2, BUF(MTU, MTU));
		expect_packet(kinds[i].last, .psn = psn + 3, BUF(2 * MTU, 1), .imm = imm,
			      .solicited = kinds[i].solicited);
		finish(psn + 3, 0);
	}
}

TEST_F(wire, every_mtu)
{
	for (ep.attr.path_mtu = IBV_MTU_256; ep.attr.path_mtu <= IBV_MTU_4096; ep.attr.path_mtu++) {
		int mtu = 128 << ep.attr.path_mtu;

		script_connect();
		post(&ep, IBV_WR_SEND, .len = 2 * mtu);
		expect_packet(PEER_SEND_FIRST, .psn = 0, BUF(0, mtu));
		expect_packet(PEER_SEND_LAST, .psn = 1, BUF(mtu, mtu));
		finish(1, 0);
	}
}

/* The peer answers only when asked to, so the window must never close without asking. */
TEST_F(wire, long_message_asks_for_acks)
{
	uint32_t last = BUFFER_SIZE / MTU - 1;

	post(&ep, IBV_WR_SEND, .len = BUFFER_SIZE);
	for (uint32_t psn = 0; psn <= last; psn++) {
		uint8_t opcode = PEER_SEND_FIRST + (psn > 0) + (psn == last);
		struct peer_packet packet = expect_packet(opcode, .psn = psn, BUF(psn * MTU, MTU));

		if (packet.ack_req)
			acknowledge(psn, PEER_AETH_ACK);
	}
	expect_ok(ep.cq, 0);
}

TEST_F(wire, atomics)
{
	const struct {
		struct work work;
		const struct peer_packet *packet;
	} cases[] = {
		{ { IBV_WR_ATOMIC_CMP_AND_SWP, .compare_add = 1, .swap = 2, TO },
		  PACKET(PEER_CMP_SWP, .compare = 1, .swap_add = 2, REMOTE(0)) },
		{ { IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 1, .swap = 2, TO },
		  PACKET(PEER_FETCH_ADD, .swap_add = 1, REMOTE(0)) },
		{ { OP_MASKED_CMP_SWP, .compare_add = 1, .swap = 2, .compare_add_mask = 3,
		    .swap_mask = 4, TO },
		  PACKET(PEER_MASKED_CMP_SWP, .compare = 1, .swap_add = 2, .compare_mask = 3,
			 .swap_mask = 4, REMOTE(0)) },
		{ { OP_MASKED_FETCH_ADD, .compare_add = 1, .swap = 2, .compare_add_mask = 3,
		    .swap_mask = 4, TO },
		  PACKET(PEER_MASKED_FETCH_ADD, .swap_add = 1, .compare = 3, REMOTE(0)) },
		/* Trivial masks need no help from the peer. */
		{ { OP_MASKED_CMP_SWP, .compare_add = 1, .swap = 2, .compare_add_mask = -1,
		    .swap_mask = -1, TO },
		  PACKET(PEER_CMP_SWP, .compare = 1, .swap_add = 2, REMOTE(0)) },
		{ { OP_MASKED_FETCH_ADD, .compare_add = 1, .compare_add_mask = 1ULL << 63, TO },
		  PACKET(PEER_FETCH_ADD, .swap_add = 1, REMOTE(0)) },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		script_connect();
		ASSERT_EQ(0, post_work(&ep, &cases[i].work));
		expect_packet_at(__FILE__, __LINE__, cases[i].packet);
		inject(PEER_ATOMIC_ACK, .original = 0x1122334455667700 + i);
		expect_ok(ep.cq, 0);
		EXPECT_EQ(0x1122334455667700 + i, word_at(0));
	}
	placed_word(0, word_at(0));
}

TEST_F(wire, ack_completes_all_up_to_its_psn)
{
	start_sends(0, 3);
	post(&ep, IBV_WR_SEND, .id = 3, .len = 2 * MTU);
	expect_packet(PEER_SEND_FIRST, .psn = 3, BUF(0, MTU));
	expect_packet(PEER_SEND_LAST, .psn = 4, BUF(MTU, MTU));
	expect_no_wc(ep.cq);
	finish(1, 0);
	expect_ok(ep.cq, 1);
	expect_no_wc(ep.cq);
	finish(3, 2);
	expect_no_wc(ep.cq);
	finish(4, 3);
}

TEST_F(wire, stale_and_future_answers_are_ignored)
{
	static const uint8_t syndromes[] = { PEER_AETH_ACK, PEER_NAK_SEQUENCE, PEER_NAK_INVALID,
					     PEER_NAK_ACCESS, PEER_AETH_RNR | 1 };
	static const int psns[] = { 0, -1, -0x7fffff, 3, 0x7fffff, 0x800001 };

	start_sends(0, 2);
	finish(0, 0);
	for (size_t i = 0; i < ARRAY_SIZE(psns); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(syndromes); j++)
			acknowledge(psns[i], syndromes[j]);
		inject(PEER_RESPONSE_ONLY, .psn = psns[i], DATA(0, 8));
		inject(PEER_ATOMIC_ACK, .psn = psns[i]);
	}
	acknowledge(2, PEER_AETH_ACK);
	expect_silence();
	expect_no_wc(ep.cq);
	finish(1, 1);

	/* And when nothing is outstanding. */
	acknowledge(2, PEER_AETH_ACK);
	acknowledge(2, PEER_NAK_ACCESS);
	start_sends(2, 1);
	expect_no_wc(ep.cq);
	finish(2, 2);
}

TEST_F(wire, sequence_nak_resends_from_its_psn)
{
	start_sends(0, 1);
	post(&ep, IBV_WR_RDMA_WRITE, .id = 1, .len = 3 * MTU, TO);
	expect_packet(PEER_WRITE_FIRST, .psn = 1, REMOTE(0), .length = 3 * MTU, BUF(0, MTU));
	for (int round = 0; round < 2; round++) {
		if (round)
			counting("packet_seq_err", 1, acknowledge(2, PEER_NAK_SEQUENCE));
		expect_packet(PEER_WRITE_MIDDLE, .psn = 2, BUF(MTU, MTU));
		expect_packet(PEER_WRITE_LAST, .psn = 3, BUF(2 * MTU, MTU));
	}
	expect_ok(ep.cq, 0);
	finish(3, 1);
}

TEST_F(wire, sequence_naks_use_up_the_retries)
{
	ep.attr.retry_cnt = 2;
	script_connect();
	start_sends(0, 1);
	for (int retry = 0; retry < 2; retry++) {
		acknowledge(0, PEER_NAK_SEQUENCE);
		expect_packet(PEER_SEND_ONLY, .psn = 0, BUF(0, 8));
	}
	acknowledge(0, PEER_NAK_SEQUENCE);
	expect_error(ep.cq, 0, IBV_WC_RETRY_EXC_ERR, RETRY_EXCEEDED);
}

TEST_F(wire, progress_restores_both_retry_counts)
{
	ep.attr.retry_cnt = 1;
	ep.attr.rnr_retry = 1;
	script_connect();
	for (int psn = 0; psn < 6; psn++) {
		start_sends(psn, 1);
		acknowledge(psn, psn & 1 ? PEER_NAK_SEQUENCE : PEER_AETH_RNR | 1);
		expect_packet(PEER_SEND_ONLY, .psn = psn, BUF(psn, 8));
		finish(psn, psn);
	}
}

TEST_F(wire, rnr_nak_is_waited_out)
{
	uint64_t start;

	start_sends(0, 2);
	start = now_ms();
	counting("rnr_nak_retry_err", 1, acknowledge(1, PEER_AETH_RNR | 26));	/* 81.92 ms */
	expect_ok(ep.cq, 0);
	post(&ep, IBV_WR_SEND, .id = 2);
	expect_packet(PEER_SEND_ONLY, .psn = 1, BUF(1, 8));
	EXPECT_GE(now_ms() - start, 81);
	finish(1, 1);
	expect_packet(PEER_SEND_ONLY, .psn = 2);
	finish(2, 2);
}

TEST_F(wire, rnr_retries_are_counted_unless_seven)
{
	static const int limits[] = { 7, 0, 3 };

	ep.attr.retry_cnt = 0;
	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		ep.attr.rnr_retry = limits[i];
		script_connect();
		start_sends(0, 1);
		for (int retry = 0; retry < (limits[i] == 7 ? 20 : limits[i]); retry++) {
			acknowledge(0, PEER_AETH_RNR | 1);
			expect_packet(PEER_SEND_ONLY, .psn = 0, BUF(0, 8));
		}
		if (limits[i] == 7) {
			finish(0, 0);
			continue;
		}
		acknowledge(0, PEER_AETH_RNR | 1);
		expect_error(ep.cq, 0, IBV_WC_RNR_RETRY_EXC_ERR, RNR_RETRY_EXCEEDED);
	}
}

TEST_F(wire, silence_uses_up_the_retries)
{
	uint64_t start = now_ms();
	struct peer_packet packet;
	int copies = 0;

	ep.attr.timeout = 13;	/* 33.5 ms */
	ep.attr.retry_cnt = 3;
	script_connect();
	counting("local_ack_timeout_err", 3, post(&ep, IBV_WR_SEND, .id = 1, .len = 8),
		 expect_error(ep.cq, 1, IBV_WC_RETRY_EXC_ERR, RETRY_EXCEEDED));
	EXPECT_GE(now_ms() - start, 4 * 33);
	for (; next_packet(&packet, 0); copies++)
		EXPECT_EQ(0, packet.psn);
	EXPECT_GE(copies, 4);
}

TEST_F(wire, tail_probe_comes_long_before_the_timeout)
{
	struct peer_packet packet;

	ep.attr.timeout = 26;	/* minutes */
	ep.attr.retry_cnt = 1;
	script_connect();
	start_sends(0, 1);
	/* More of them than there are retries. */
	for (int probe = 0; probe < 2; probe++)
		EXPECT_TRUE(expect_packet(PEER_SEND_ONLY, .psn = 0, BUF(0, 8)).ack_req);
	finish(0, 0);
	while (next_packet(&packet, 0))
		EXPECT_EQ(0, packet.psn);
}

TEST_F(wire, fatal_nak_fails_the_request_that_it_names)
{
	static const struct {
		uint8_t syndrome, status, reason;
	} naks[] = {
		{ PEER_NAK_INVALID, IBV_WC_REM_INV_REQ_ERR, RXE_LIKE_REASON_PEER_INVALID_REQUEST },
		{ PEER_NAK_ACCESS, IBV_WC_REM_ACCESS_ERR, RXE_LIKE_REASON_PEER_ACCESS },
		{ PEER_NAK_OPERATION, IBV_WC_REM_OP_ERR, RXE_LIKE_REASON_PEER_OPERATION },
	};

	for (size_t i = 0; i < ARRAY_SIZE(naks); i++) {
		script_connect();
		start_sends(0, 3);
		acknowledge(1, naks[i].syndrome);
		expect_ok(ep.cq, 0);
		expect_wc_at(__FILE__, __LINE__, ep.cq, 1, naks[i].status, naks[i].reason);
		expect_flush(ep.cq, 2);
	}
}

TEST_F(wire, local_error_waits_for_the_requests_before_it)
{
	start_sends(0, 1);
	post(&ep, IBV_WR_SEND, .id = 1, .len = 8, .lkey = ep.mr->lkey ^ 0x100000);
	post(&ep, IBV_WR_SEND, .id = 2);
	expect_no_wc(ep.cq);
	finish(0, 0);
	expect_error(ep.cq, 1, IBV_WC_LOC_PROT_ERR, KEY_UNKNOWN);
	expect_flush(ep.cq, 2);
}

TEST_F(wire, read_response_acknowledges_what_came_before)
{
	start_sends(0, 1);
	start_read(1, MTU + 1);
	inject(PEER_RESPONSE_FIRST, .psn = 1, DATA(0, MTU));
	expect_ok(ep.cq, 0);
	inject(PEER_RESPONSE_FIRST, .psn = 1, DATA(77, MTU));
	inject(PEER_RESPONSE_LAST, .psn = 2, DATA(MTU, 1));
	EXPECT_EQ(MTU + 1, expect_ok(ep.cq, 100).byte_len);
	placed(0, 0, MTU + 1);
	start_sends(3, 1);
	finish(3, 3);
}

/* Some responders begin again with a FIRST, others carry on with a MIDDLE. */
TEST_F(wire, lost_middle_response)
{
	for (uint8_t resume = PEER_RESPONSE_FIRST; resume <= PEER_RESPONSE_MIDDLE; resume++) {
		script_connect();
		memcpy(ep.buf, expected_buf, 4 * MTU);
		start_read(0, 4 * MTU);
		respond(PEER_RESPONSE_FIRST, 0);
		respond(PEER_RESPONSE_MIDDLE, 2);
		respond(PEER_RESPONSE_LAST, 3);
		expect_packet(PEER_READ, .psn = 1, REMOTE(MTU), .length = 3 * MTU);
		expect_silence();
		respond(resume, 1);
		respond(PEER_RESPONSE_MIDDLE, 2);
		respond(PEER_RESPONSE_LAST, 3);
		expect_ok(ep.cq, 100);
		EXPECT_EQ(0, memcmp(ep.buf, peer_data, 4 * MTU));
	}
	placed(0, 0, 4 * MTU);
}

TEST_F(wire, lost_last_response_shows_in_a_later_ack)
{
	static const uint8_t resumes[] = { PEER_RESPONSE_ONLY, PEER_RESPONSE_LAST };

	for (size_t i = 0; i < ARRAY_SIZE(resumes); i++) {
		script_connect();
		start_read(0, 2 * MTU);
		post(&ep, IBV_WR_SEND, .id = 2);
		expect_packet(PEER_SEND_ONLY, .psn = 2);
		respond(PEER_RESPONSE_FIRST, 0);
		counting("implied_nak_seq_err", 1, acknowledge(2, PEER_AETH_ACK));
		expect_packet(PEER_READ, .psn = 1, REMOTE(MTU), .length = MTU);
		expect_packet(PEER_SEND_ONLY, .psn = 2);
		expect_no_wc(ep.cq);
		respond(resumes[i], 1);
		expect_ok(ep.cq, 100);
		finish(2, 2);
	}
	placed(0, 0, 2 * MTU);
}

TEST_F(wire, lost_atomic_response_repeats_the_psn)
{
	for (int psn = 0; psn < 2; psn++)
		post(&ep, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = psn, .offset = 8 * psn, TO);
	for (int round = 0; round < 2; round++) {
		if (round)
			inject(PEER_ATOMIC_ACK, .psn = 1, .original = 11);
		expect_packet(PEER_FETCH_ADD, .psn = 0, REMOTE(0));
		expect_packet(PEER_FETCH_ADD, .psn = 1, REMOTE(0));
	}
	for (int psn = 0; psn < 2; psn++) {
		inject(PEER_ATOMIC_ACK, .psn = psn, .original = 10 + psn);
		expect_ok(ep.cq, psn);
		placed_word(8 * psn, 10 + psn);
	}
}

/* The read has no data, so it must not be reported as a success. */
TEST_F(wire, nak_beyond_an_unanswered_read)
{
	struct peer_packet packet;

	start_read(0, MTU);
	start_sends(1, 1);
	acknowledge(1, PEER_NAK_SEQUENCE);
	expect_packet(PEER_READ, .psn = 0, REMOTE(0), .length = MTU);
	expect_packet(PEER_SEND_ONLY, .psn = 1, BUF(1, 8));
	acknowledge(1, PEER_NAK_ACCESS);
	ep_move(&ep, IBV_QPS_ERR);
	EXPECT_NE(IBV_WC_SUCCESS, wait_wc(ep.cq).status);
	EXPECT_NE(IBV_WC_SUCCESS, wait_wc(ep.cq).status);
	while (next_packet(&packet, 0))
		EXPECT_LE(packet.psn, 1);
}

TEST_F(wire, response_of_the_wrong_kind_or_length)
{
	const struct {
		enum ibv_wr_opcode op;
		uint32_t len;
		const struct peer_packet *response;
	} cases[] = {
		{ IBV_WR_RDMA_READ, 8, PACKET(PEER_RESPONSE_ONLY, DATA(0, 12)) },
		{ IBV_WR_RDMA_READ, 8, PACKET(PEER_RESPONSE_ONLY, DATA(0, 7)) },
		{ IBV_WR_RDMA_READ, 8, PACKET(PEER_ATOMIC_ACK) },
		{ IBV_WR_RDMA_READ, 2 * MTU, PACKET(PEER_RESPONSE_FIRST, DATA(0, MTU - 4)) },
		{ IBV_WR_RDMA_READ, 2 * MTU, PACKET(PEER_RESPONSE_ONLY, DATA(0, 2 * MTU)) },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, 8, PACKET(PEER_RESPONSE_ONLY, DATA(0, 8)) },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, 8, PACKET(PEER_CMP_SWP_4 + 2) },
		{ IBV_WR_ATOMIC_FETCH_AND_ADD, 32, PACKET(PEER_CMP_SWP_32 + 2) },
		{ IBV_WR_RDMA_WRITE, 8, PACKET(PEER_RESPONSE_ONLY, DATA(0, 8)) },
		{ IBV_WR_SEND, 8, PACKET(PEER_ATOMIC_ACK) },
	};
	struct peer_packet request;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		script_connect();
		post(&ep, cases[i].op, .id = i, .len = cases[i].len, TO);
		ASSERT_TRUE(next_packet(&request, WAIT_MS));
		inject_packet(cases[i].response);
		expect_error(ep.cq, i, IBV_WC_BAD_RESP_ERR, BAD_RESPONSE);
	}
}

TEST_F(wire, key_revoked_before_the_response)
{
	struct ibv_mr *mr = ep_reg(&ep, 0, MTU, IBV_ACCESS_LOCAL_WRITE);

	post(&ep, IBV_WR_RDMA_READ, .len = MTU, .lkey = mr->lkey, TO);
	expect_packet(PEER_READ, REMOTE(0), .length = MTU);
	ASSERT_EQ(0, ibv_dereg_mr(mr));
	respond(PEER_RESPONSE_ONLY, 0);
	expect_error(ep.cq, 0, IBV_WC_LOC_PROT_ERR, KEY_UNKNOWN);
}

TEST_F(wire, max_rd_atomic_holds_requests_back)
{
	ep.attr.max_rd_atomic = 2;
	script_connect();
	for (int psn = 0; psn < 4; psn++)
		post(&ep, IBV_WR_RDMA_READ, .id = psn, .offset = psn * MTU, .len = MTU, TO);
	for (int psn = 0; psn < 2; psn++)
		expect_packet(PEER_READ, .psn = psn, REMOTE(0), .length = MTU);
	for (int psn = 0; psn < 4; psn++) {
		expect_silence();
		respond(PEER_RESPONSE_ONLY, psn);
		expect_ok(ep.cq, psn);
		if (psn < 2)
			expect_packet(PEER_READ, .psn = psn + 2, REMOTE(0), .length = MTU);
	}
	placed(0, 0, 4 * MTU);
}

TEST_F(wire, max_rd_atomic_falls_to_0_under_a_waiting_read)
{
	ep.attr.max_rd_atomic = 1;
	script_connect();
	for (int id = 0; id < 2; id++)
		post(&ep, IBV_WR_RDMA_READ, .id = id, .len = MTU, TO);
	expect_packet(PEER_READ, .psn = 0, REMOTE(0), .length = MTU);
	ep_move(&ep, IBV_QPS_SQD);
	respond(PEER_RESPONSE_ONLY, 0);
	expect_ok(ep.cq, 0);
	placed(0, 0, MTU);

	ep.attr.max_rd_atomic = 0;
	ASSERT_EQ(0, ibv_modify_qp(ep.qp, &ep.attr, IBV_QP_MAX_QP_RD_ATOMIC));
	ep_move(&ep, IBV_QPS_RTS);
	expect_error(ep.cq, 1, IBV_WC_LOC_QP_OP_ERR, WR_NO_READS);
}

TEST_F(wire, fence_waits_for_the_read_and_sends_its_data)
{
	start_read(0, MTU);
	post(&ep, IBV_WR_SEND, .id = 1, .len = MTU, .flags = IBV_SEND_FENCE);
	expect_silence();
	respond(PEER_RESPONSE_ONLY, 0);
	expect_packet(PEER_SEND_ONLY, .psn = 1, DATA(0, MTU));
	expect_ok(ep.cq, 100);
	finish(1, 1);
	placed(0, 0, MTU);
}

/* A second bind of the window would fail. */
TEST_F(wire, local_requests_run_once_across_a_retry)
{
	struct ibv_mw *mw = ibv_alloc_mw(ep.pd, IBV_MW_TYPE_2);
	struct ibv_send_wr bind = { .wr_id = 50, .opcode = IBV_WR_BIND_MW,
				    .send_flags = IBV_SEND_SIGNALED };

	ASSERT_NE(NULL, mw);
	bind.bind_mw.mw = mw;
	bind.bind_mw.rkey = ibv_inc_rkey(mw->rkey);
	bind.bind_mw.bind_info = (struct ibv_mw_bind_info){ ep.mr, (uintptr_t)ep.buf, 64,
							    IBV_ACCESS_REMOTE_READ };
	start_sends(0, 1);
	ASSERT_EQ(0, post_send_wr(&ep, &bind));
	start_sends(1, 1);
	acknowledge(0, PEER_NAK_SEQUENCE);
	for (int psn = 0; psn < 2; psn++)
		expect_packet(PEER_SEND_ONLY, .psn = psn, BUF(psn, 8));
	finish(1, 0);
	expect_ok(ep.cq, 50);
	expect_ok(ep.cq, 1);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

SCRIPT_MAIN
