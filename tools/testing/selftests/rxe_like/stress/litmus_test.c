// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * The memory model, and the barriers between the provider and the device. In each test the main
 * thread drives the device on one CPU while a rival thread uses the same memory on another. A
 * fault shows only while the two really run at once, so a busy host can hide one but never
 * makes a test fail. "make litmus" runs them for longer.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>

#include "fixture.h"
#include "system.h"
#include "seeded.h"

#define LINE		64
#define LINE_WORDS	(LINE / 8)
#define TABLE		4096
#define CHAIN		32
#define BRIEFLY_MS	400

#define load(word)		__atomic_load_n(word, __ATOMIC_ACQUIRE)
#define store(word, value)	__atomic_store_n(word, value, __ATOMIC_RELEASE)

static struct endpoint a, b;
static uint64_t deadline, rival_rounds;
static pthread_t rival;
static bool stop;

static void *repeat(void *step)
{
	stay_on(1);
	do {
		((void (*)(void))step)();
		store(&rival_rounds, rival_rounds + 1);
	} while (!load(&stop));
	return NULL;
}

static void start_rival(void (*step)(void))
{
	check(!pthread_create(&rival, NULL, repeat, step));
	stay_on(0);
	deadline = now_ms() + (1000 * round_seconds() ?: BRIEFLY_MS);
}

/* The condition of the main thread's loop. It holds until both threads have had their time. */
static bool racing(uint64_t round)
{
	if (round < 2 || now_ms() < deadline)
		return true;
	store(&stop, true);
	check(!pthread_join(rival, NULL));
	return false;
}

#define race(step) for (uint64_t round = (start_rival(step), 1); racing(round); round++)

/* Sleeping would leave the rival alone for most of the time. */
static void spin_for_completions(struct ibv_cq *cq, int count)
{
	uint64_t limit = now_ms() + WAIT_MS;
	struct ibv_wc wc;

	while (count) {
		bool late = now_ms() > limit;
		int found = ibv_poll_cq(cq, 1, &wc);

		check(found ? wc.status == IBV_WC_SUCCESS : !late);
		count -= found;
	}
}

#define execute(ep, ...) ({				\
	struct endpoint *poster = (ep);			\
							\
	post(poster, __VA_ARGS__);			\
	spin_for_completions(poster->cq, 1);		\
})

FIXTURE(litmus) {};

FIXTURE_VARIANT(litmus) {
	bool one_device;
};

FIXTURE_VARIANT_ADD(litmus, wire) { false };
FIXTURE_VARIANT_ADD(litmus, loopback) { true };

FIXTURE_SETUP(litmus)
{
	if (sysconf(_SC_NPROCESSORS_ONLN) < 2)
		SKIP(return, "needs two CPUs");
	ep_open_pair(&a, &b,
		     &(struct ep_opts){ .one_device = variant->one_device, .channel = true });
	ep_connect(&a, &b);
}

FIXTURE_TEARDOWN(litmus)
{
}

/* Each number is stored once, so a thread that takes them out can never get one twice. */
static void take_number(void)
{
	uint64_t number = __atomic_exchange_n(ep_word(&b, 0), 0, __ATOMIC_RELAXED);
	static uint64_t last;

	if (number && number <= last)
		fail("took %lu after %lu", number, last);
	last = number ?: last;
}

/* Posts one chain that brings the next numbers from @a to the first word of @b. */
static void pass_numbers(enum ibv_wr_opcode op, uint64_t round)
{
	struct endpoint *poster = op == IBV_WR_RDMA_READ ? &b : &a;
	struct ibv_send_wr wr[CHAIN];
	struct ibv_sge sge[CHAIN];

	for (int i = 0; i < CHAIN; i++) {
		struct work work = { op, .len = 8, .unsignalled = i + 1 < CHAIN };

		*ep_word(&a, 8 * i) = round * CHAIN + i;
		*(poster == &a ? &work.offset : &work.remote_offset) = 8 * i;
		build_send(poster, &work, &wr[i], &sge[i]);
		wr[i].next = i + 1 < CHAIN ? &wr[i + 1] : NULL;
		if (op == IBV_WR_SEND)
			post_recv(&b, 0, 0, 8);
	}
	check(!post_send_wr(poster, wr));
	spin_for_completions(poster->cq, 1);
	spin_for_completions(b.cq, op == IBV_WR_SEND ? CHAIN : 0);
}

TEST_F(litmus, a_word_is_stored_once)
{
	static const enum ibv_wr_opcode ops[] = { IBV_WR_RDMA_WRITE, IBV_WR_SEND,
						  IBV_WR_RDMA_READ };

	race(take_number)
		pass_numbers(ops[round % ARRAY_SIZE(ops)], round);
}

static void check_word_is_whole(void)
{
	uint64_t word = load(ep_word(&b, 8));

	if (word != (word & 0xff) * 0x0101010101010101)
		fail("saw the word %#lx", word);
}

/* The word is neither first nor last, and its bytes come from two SGEs. */
TEST_F(litmus, a_word_is_stored_in_one_piece)
{
	struct ibv_sge sges[] = { ep_sge(&a, 0, 9), ep_sge(&a, 100, 6) }, unused;
	struct ibv_send_wr wr;

	build_send(&a, &(struct work){ IBV_WR_RDMA_WRITE, .remote_offset = 3 }, &wr, &unused);
	wr.sg_list = sges;
	wr.num_sge = 2;
	race(check_word_is_whole) {
		memset(a.buf, round, 128);
		check(!post_send_wr(&a, &wr));
		spin_for_completions(a.cq, 1);
	}
}

static void check_all_came_before_the_end(void)
{
	uint64_t end = load(ep_word(&b, TABLE - 8));

	for (size_t at = TABLE - 8 * LINE; at < TABLE; at += 8)
		if (load(ep_word(&b, at)) < end)
			fail("the end of write %lu came before its byte %zu", end, at);
}

static void fill_words(struct endpoint *ep, size_t offset, size_t len, uint64_t value)
{
	for (size_t at = offset; at < offset + len; at += 8)
		*ep_word(ep, at) = value;
}

TEST_F(litmus, the_end_of_a_write_comes_last)
{
	race(check_all_came_before_the_end) {
		fill_words(&a, 0, TABLE, round);
		execute(&a, IBV_WR_RDMA_WRITE, .len = TABLE);
	}
}

/* A line's first word is its version, which is odd while the others change to the next one. */
static void update_a_line(void)
{
	uint64_t *line = ep_word(&b, rival_rounds % 4 * 1024), version = *line;

	store(line, version + 1);
	for (int i = 1; i < LINE_WORDS; i++)
		store(line + i, version + 2);
	store(line, version + 2);
}

static void check_lines(size_t start, size_t end)
{
	for (const uint64_t *line = ep_word(&a, start); line < ep_word(&a, end); line += LINE_WORDS)
		for (int i = 1; i < LINE_WORDS && *line % 2 == 0; i++)
			if (line[i] != *line)
				fail("version %lu has a word of version %lu", *line, line[i]);
}

/* Every other read starts inside a line, so that its packets end inside the busy ones. */
TEST_F(litmus, a_read_takes_a_line_at_one_instant)
{
	race(update_a_line) {
		size_t skip = round % 2 * 24;

		execute(&a, IBV_WR_RDMA_READ, .len = TABLE - skip, .offset = skip,
			.remote_offset = skip);
		check_lines(skip ? LINE : 0, TABLE);
	}
}

static struct endpoint writer, written;

static void write_all_lines(void)
{
	fill_words(&writer, 0, TABLE, 2 * rival_rounds);
	execute(&writer, IBV_WR_RDMA_WRITE, .len = TABLE);
}

/* Another QP's write has no odd version to warn of it. */
TEST_F(litmus, a_read_never_takes_half_of_a_written_line)
{
	ep_open(&writer, ep_device(&a), NULL);
	ep_open_sibling(&written, &b);
	ep_connect(&writer, &written);
	race(write_all_lines) {
		execute(&a, IBV_WR_RDMA_READ, .len = TABLE);
		check_lines(0, TABLE);
	}
}

static void add_to_high_half(void)
{
	__atomic_fetch_add(ep_word(&b, 0), 1ULL << 32, __ATOMIC_RELAXED);
}

TEST_F(litmus, atomics_are_atomic_against_cpus)
{
	uint64_t added = 0;

	race(add_to_high_half) {
		execute(&a, round % 2 ? IBV_WR_ATOMIC_FETCH_AND_ADD : OP_MASKED_FETCH_ADD,
			.compare_add = 1, .compare_add_mask = 1U << 31);
		added++;
	}
	EXPECT_EQ((rival_rounds << 32) + added, *ep_word(&b, 0));
}

/* The rival polls the entries, and posts the receives, that the main thread's sends meet. */
static void check_next_message(void)
{
	static uint64_t expected = 1;
	struct ibv_wc wc;

	if (!ibv_poll_cq(b.cq, 1, &wc))
		return;
	check(!wc.status && wc.wr_id == expected && be32toh(wc.imm_data) == (uint32_t)expected);
	check(wc.byte_len == 8 && *ep_word(&b, expected % 2 * LINE) == expected);
	post_recv(&b, expected + 2, expected % 2 * LINE, 8);
	expected++;
}

TEST_F(litmus, ring_entries_are_whole_when_they_change_owner)
{
	post_recv(&b, 1, LINE, 8);
	post_recv(&b, 2, 0, 8);
	race(check_next_message) {
		*ep_word(&a, 0) = round;
		execute(&a, IBV_WR_SEND_WITH_IMM, .len = 8, .imm = round);
	}
}

/*
 * The next tests are of two sides that each store a word and then load the other's, so that one
 * of them must notice the other. The window is tiny. The rival therefore waits before its move,
 * for longer after a round in which it came first, and so stays where the two moves meet.
 */
static uint64_t started, finished;
static long lead;

static bool rival_may_move(void)
{
	if (load(&started) == finished)
		return false;
	for (long i = 0; i < load(&lead); i++)
		;
	return true;
}

static void end_round(uint64_t round)
{
	for (int spins = 0; load(&finished) != round; spins++)
		if (spins > 10000)
			sched_yield();
}

static void adjust_lead(bool rival_was_first)
{
	lead += rival_was_first ? 1 + lead / 256 : -(lead > 0) - lead / 256;
}

static struct rxe_like_ring ring;
static bool found;

/* It uses the raw ring, because the verbs take longer than the window lasts. */
static void arm_and_poll(void)
{
	struct rxe_like_cqe *next = &ring.cqe[finished % ring.entries];

	/* While this CPU shares the entry's line, the device's store to it takes longer. */
	load(&next->owner);
	if (!rival_may_move())
		return;
	__atomic_fetch_or(&ring.db->arm_command, htobe32(RXE_LIKE_DB_ANY), __ATOMIC_SEQ_CST);
	found = !(load(&next->owner) & RXE_LIKE_CQE_OWNER_HW);
	store(&finished, started);
}

/* A completion that the poll after arming does not find raises an event. */
TEST_F(litmus, arming_loses_no_completion)
{
	ASSERT_EQ(0, rxe_like_query_ring(b.cq, &ring));
	race(arm_and_poll) {
		post_recv(&b, 0, 0, 0);
		store(&started, round);
		execute(&a, IBV_WR_SEND);
		end_round(round);
		adjust_lead(!found);
		if (!found || readable(b.channel->fd, 0))
			wait_cq_event(b.channel);
		ring.db->arm_command &= htobe32(~RXE_LIKE_DB_ANY);
		spin_for_completions(b.cq, 1);
	}
}

static void post_a_receive(void)
{
	if (!rival_may_move())
		return;
	post_recv(&b, 1, 0, 0);
	store(&finished, started);
}

/* Either the provider sees that the QP has failed, or the device sees the receive. */
TEST_F(litmus, a_receive_that_races_with_an_error_is_flushed)
{
	race(post_a_receive) {
		ep_move(&b, IBV_QPS_RESET);
		ep_move(&b, IBV_QPS_INIT);
		store(&started, round);
		ep_move(&b, IBV_QPS_ERR);
		adjust_lead(load(&finished) == round);
		end_round(round);
		expect_flush(b.cq, 1);
	}
}

static void run_the_qp(void)
{
	execute(&b, IBV_WR_RDMA_READ, .len = 8);
}

/*
 * While doorbells are gathered the provider rings none. The rival's reads end each gathering on
 * another CPU, and the last request of a stream must be sent whenever that happens.
 */
TEST_F(litmus, a_request_without_a_doorbell_is_sent)
{
	race(run_the_qp) {
		int count = 6 + random_below(20);

		*ep_word(&a, LINE) = round;
		for (int i = 1; i <= count; i++)
			post(&a, IBV_WR_RDMA_WRITE, .len = 8, .offset = LINE, .unsignalled = true,
			     .remote_offset = i == count ? LINE : 2 * LINE);
		wait_until(load(ep_word(&b, LINE)) == round);
		execute(&a, IBV_WR_RDMA_WRITE);
	}
}

TEST_HARNESS_MAIN
