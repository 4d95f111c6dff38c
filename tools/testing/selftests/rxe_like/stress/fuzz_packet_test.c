// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The peer holds a random but valid conversation, in both roles, and mutates
 * some of its packets under a correct ICRC. Whatever they cause, memory outside
 * the region stays private, the device's own packets are well formed, every
 * request completes once and in order, and another domain's SRQ gets nothing.
 */
#include "guard.h"
#include "kselftest_harness.h"
#include "script.h"
#include "seeded.h"

#define RECEIVE_ID	1000
#define QUEUED		12	/* requests on each queue */
#define LONGEST		(3 * MTU + 9)
#define REGION_SIZE	(BUFFER_SIZE - 2 * GUARD_SIZE)

static const uint8_t transports[IBV_QPT_XRC_RECV + 1] = {
	[IBV_QPT_RC] = PEER_RC, [IBV_QPT_UC] = PEER_UC, [IBV_QPT_UD] = PEER_UD,
};

static uint32_t next_psn;
static unsigned long packets, mutants;

static void send_mutant(struct peer_packet packet)
{
	uint64_t *fields[] = {
		&packet.opcode, &packet.psn, &packet.va, &packet.va, &packet.rkey, &packet.length,
		&packet.length, &packet.syndrome, &packet.imm, &packet.flush_type, &packet.qkey,
		&packet.srqn,
	}, *field = pick(fields);
	uint8_t bytes[PEER_MAX_BYTES] __attribute__((aligned(8))) = {};
	unsigned int how = random_below(8);
	size_t length;

	packet.payload = packet.payload ?: peer_data;
	if (how < 4)
		*field = mutated(*field);
	if (how == 4)
		packet.size = mutated(packet.size) % 4200;
	length = peer_build(&packet, bytes);
	if (how == 5)
		length = mutated(length) % 4200;
	if (how > 5)
		mutate(bytes, length < 56 ? length : 56);
	peer_send_bytes(&peer, bytes, length, PEER_ICRC_GOOD);
}

static void send_packet(const struct peer_packet *packet)
{
	struct peer_packet addressed = script_address(packet);

	packets++;
	peer.out.tclass = one_in(50) ? 3 : 0;
	if (!one_in(6)) {
		peer_send(&peer, &addressed);
		return;
	}
	mutants++;
	send_mutant(addressed);
}

/* Often against an edge of the region, where the smallest mutation crosses it. */
static size_t random_offset(size_t length)
{
	size_t offsets[] = { 0, REGION_SIZE - length, random_below(REGION_SIZE - length) };

	return GUARD_SIZE + pick(offsets);
}

static uint32_t packets_for(uint32_t length)
{
	return length ? (length + MTU - 1) / MTU : 1;
}

/* @opcodes are those of a first, a middle, a last and an only packet. */
static void send_message(struct peer_packet packet, const uint8_t opcodes[4])
{
	uint32_t count = packets_for(packet.length);

	for (uint32_t i = 0; i < count; i++, packet.psn++) {
		packet.opcode = opcodes[count == 1 ? 3 : (i > 0) + (i == count - 1)];
		packet.opcode |= transports[ep.opts.type];
		packet.payload = peer_data;
		packet.size = i < count - 1 ? MTU : packet.length - i * MTU;
		send_packet(&packet);
	}
}

static void request_with_data(void)
{
	static const uint8_t kinds[][4] = {
		{ PEER_SEND_FIRST, PEER_SEND_MIDDLE, PEER_SEND_LAST, PEER_SEND_ONLY },
		{ PEER_SEND_FIRST, PEER_SEND_MIDDLE, PEER_SEND_LAST_IMM, PEER_SEND_ONLY_IMM },
		{ PEER_WRITE_FIRST, PEER_WRITE_MIDDLE, PEER_WRITE_LAST, PEER_WRITE_ONLY },
		{ PEER_WRITE_FIRST, PEER_WRITE_MIDDLE, PEER_WRITE_LAST_IMM, PEER_WRITE_ONLY_IMM },
	};
	bool datagram = ep.opts.type == IBV_QPT_UD;
	uint32_t length = random_below(datagram ? MTU : LONGEST);
	struct peer_packet packet = { .psn = next_psn, AT(random_offset(length)), .length = length,
				      .qkey = QKEY };

	send_message(packet, kinds[random_below(datagram ? 2 : 4)]);
	next_psn += packets_for(length);
}

static void request_with_answer(void)
{
	static const uint8_t opcodes[] = {
		PEER_READ, PEER_READ, PEER_READ, PEER_CMP_SWP, PEER_FETCH_ADD, PEER_MASKED_CMP_SWP,
		PEER_MASKED_FETCH_ADD, PEER_ATOMIC_WRITE, PEER_CNP, PEER_CMP_SWP_4,
		PEER_CMP_SWP_16 + 1, PEER_CMP_SWP_32,
	};
	uint8_t opcode = one_in(50) ? PEER_FLUSH : pick(opcodes);
	uint32_t length = opcode == PEER_READ ? random_below(LONGEST) : 8;
	size_t offset = opcode == PEER_READ ? random_offset(length) :
					      (random_offset(63) + 31) & ~31;

	if (one_in(100))
		opcode = PEER_SEND_ONLY_INV;
	send_packet(PACKET(opcode, .psn = next_psn, AT(offset), .length = length, .flush_type = 1,
			   .swap_add = random_bits(), .swap_mask = -1, .imm = ep.mr->rkey,
			   DATA(0, opcode == PEER_ATOMIC_WRITE ? 8 : 0)));
	next_psn += opcode == PEER_CNP ? 0 : packets_for(length);
}

static void answer(const struct peer_packet *request)
{
	static const uint8_t responses[] = { PEER_RESPONSE_FIRST, PEER_RESPONSE_MIDDLE,
					     PEER_RESPONSE_LAST, PEER_RESPONSE_ONLY };
	static const uint8_t naks[] = { PEER_NAK_SEQUENCE, PEER_AETH_RNR | 1 };

	if (one_in(20))
		send_packet(PACKET(PEER_ACK, .psn = request->psn, .syndrome = pick(naks)));
	else if (request->opcode == PEER_READ)
		send_message((struct peer_packet){ .psn = request->psn, .length = request->length },
			     responses);
	else if (request->opcode == PEER_FETCH_ADD)
		send_packet(PACKET(PEER_ATOMIC_ACK, .psn = request->psn));
	else
		send_packet(PACKET(PEER_ACK, .psn = request->psn));
}

/* Returns false once the responder has ended the connection. */
static bool listen_to_device(void)
{
	struct peer_packet packet;

	for (int i = 0; i < 8 && next_packet(&packet, 0); i++) {
		check(!has_guard_bytes(packet.payload, packet.size));
		if (packet.opcode <= PEER_READ || packet.opcode == PEER_FETCH_ADD)
			answer(&packet);
		else if (packet.syndrome > PEER_NAK_SEQUENCE)
			return false;
		else if (packet.syndrome)
			next_psn = packet.psn;
	}
	return true;
}

static bool is_reliable(void)
{
	return ep.opts.type == IBV_QPT_RC || ep_is_xrc(&ep);
}

static void post_request(uint64_t id)
{
	static const enum ibv_wr_opcode ops[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_READ,
						  IBV_WR_ATOMIC_FETCH_AND_ADD };
	enum ibv_wr_opcode op = is_reliable() ? pick(ops) : IBV_WR_SEND;
	uint32_t length = op == IBV_WR_ATOMIC_FETCH_AND_ADD ? 8 : random_below(LONGEST);

	post(&ep, op, .id = id, .offset = random_offset(length), .len = length);
}

/* An SRQ is not flushed, so it makes way for a new one. */
static void check_srq_and_replace(void)
{
	struct ibv_wc wc;

	ep_move(&ep, IBV_QPS_RESET);
	for (uint64_t id = RECEIVE_ID; ibv_poll_cq(ep.cq, 1, &wc); id++)
		check(wc.wr_id == id);
	check(!ibv_destroy_srq(ep.srq));
	ep_add_xrc_srq(&ep);
}

static void converse(void)
{
	uint64_t receives = ep.opts.type == IBV_QPT_XRC_SEND ? 0 : QUEUED;
	uint64_t sends = ep.opts.type == IBV_QPT_XRC_RECV ? 0 : QUEUED;
	uint64_t sent = 0, next_id[] = { 0, RECEIVE_ID };

	next_psn = 0;
	for (int i = 0; i < receives; i++) {
		uint32_t length = one_in(20) ? random_below(LONGEST) : LONGEST;

		post_recv(&ep, RECEIVE_ID + i, random_offset(length), length);
	}
	for (int step = 0; step < 3 * QUEUED && listen_to_device(); step++) {
		if (one_in(10))
			next_psn -= random_below(4);
		if (one_in(3) && sent < sends)
			post_request(sent++);
		else if (is_reliable() && one_in(2))
			request_with_answer();
		else
			request_with_data();
	}
	ep_move(&ep, IBV_QPS_ERR);
	if (ep.srq)
		return check_srq_and_replace();
	for (int i = 0; i < receives + sent; i++) {
		uint64_t id = wait_wc(ep.cq).wr_id;

		check(id == next_id[id >= RECEIVE_ID]++);
	}
}

static void forget_events(void)
{
	struct ibv_async_event event;

	while (readable(ep.ctx->async_fd, 0) && !ibv_get_async_event(ep.ctx, &event))
		ibv_ack_async_event(&event);
}

static void fuzz_connection(void)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_RC,
						  IBV_QPT_UC, IBV_QPT_UD, IBV_QPT_XRC_SEND,
						  IBV_QPT_XRC_RECV, IBV_QPT_XRC_RECV };
	struct endpoint stranger;

	/* Its SRQ's number is next to the target's, where mutations often land. */
	ep_open(&stranger, PEER_DEVICE, &(struct ep_opts){ .type = IBV_QPT_XRC_RECV });
	post_recv(&stranger, 0, 0, LONGEST);
	script_open(&(struct ep_opts){ .type = pick(types), .ipv6 = one_in(2), .mthca = one_in(2) },
		    0xffffff - random_below(64));
	guard_set(&ep);
	for (int i = 0; i < 10; i++) {
		ep.attr.max_rd_atomic = 1 + random_below(4);
		ep.attr.max_dest_rd_atomic = 1 + random_below(4);
		ep.attr.timeout = one_in(2) ? 0 : 8;
		peer_reset(&peer, ep.opts.ipv6);
		script_connect();
		converse();
		forget_events();
	}
	guard_check(&ep);
	ep_close(&ep);
	check(!ibv_poll_cq(stranger.cq, 1, &(struct ibv_wc){}) && is_zero(stranger.buf, LONGEST));
	ep_close(&stranger);
}

FIXTURE(fuzz) {};
FIXTURE_SETUP(fuzz) {}
FIXTURE_TEARDOWN(fuzz) {}

TEST_F_TIMEOUT(fuzz, packets, 300 + round_seconds())
{
	uint64_t writes = peer_counter("rx_write_requests");

	for_rounds(30)
		fuzz_connection();
	writes = peer_counter("rx_write_requests") - writes;
	TH_LOG("%lu packets, %lu mutated; %lu writes executed", packets, mutants, writes);
	EXPECT_GT(writes, 0);
}

SCRIPT_MAIN
