// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Masked atomics of every width, through librxe_like and through the experimental verbs. */
#include <pthread.h>

#include "command.h"
#include "fixture.h"
#include "seeded.h"
#include "wide.h"

#define BATCH	48
/* Each case has a line of its own, in which all other bytes must stay as they are. */
#define LINE	64
#define GUARD	0xa5

static const unsigned int widths[] = { 4, 8, 16, 32 };
static int (*const interfaces[])(const struct endpoint *, const struct atomic_case *, size_t) = {
	post_own, post_exp,
};

static void lay_out(uint8_t *line, size_t offset, unsigned int width, const uint64_t *words,
		    bool big_endian)
{
	uint32_t half = *words;

	memset(line, GUARD, LINE);
	if (width == 4)
		memcpy(line + offset % LINE, &half, 4);
	for (unsigned int i = 0; i < width / 8; i++)
		((uint64_t *)(line + offset % LINE))[i] = big_endian ? htobe64(words[i]) : words[i];
}

static void finish_case(struct endpoint *ep, const struct atomic_case *c, size_t offset, bool exp)
{
	struct ibv_wc wc = expect_ok(ep->cq, offset);
	size_t start = offset - offset % LINE;
	uint8_t line[LINE] __attribute__((aligned(8)));

	check(wc.opcode == (c->adds ? IBV_WC_FETCH_ADD : IBV_WC_COMP_SWAP));
	check(wc.byte_len == c->width);
	lay_out(line, offset, c->width, c->old, exp && c->width > 8);
	if (memcmp(ep->buf + start, line, LINE))
		fail("a wrong result at width %u, adds %d, exp %d", c->width, c->adds, exp);
	lay_out(line, offset, c->width, c->new, false);
	if (memcmp(ep->peer->buf + start, line, LINE))
		fail("a wrong target at width %u, adds %d, exp %d", c->width, c->adds, exp);
}

/* Many are in flight together, with widths and interfaces mixed. */
static void run_batch(struct endpoint *ep)
{
	struct atomic_case cases[BATCH];
	size_t offsets[BATCH];

	for (int i = 0; i < BATCH; i++) {
		unsigned int width = pick(widths);

		cases[i] = random_atomic(width);
		offsets[i] = i * LINE + random_below(LINE / width) * width;
		lay_out(ep->peer->buf + i * LINE, offsets[i], width, cases[i].old, false);
		memset(ep->buf + i * LINE, GUARD, LINE);
		check(!interfaces[i % 2](ep, &cases[i], offsets[i]));
	}
	for (int i = 0; i < BATCH; i++)
		finish_case(ep, &cases[i], offsets[i], i % 2);
}

#define XRC .type = IBV_QPT_XRC_SEND, .send_ops = ALL_SEND_OPS

CONNECTED_FIXTURE(model);
VARIANT(model, rc, .cap = WIDE_CAP);
VARIANT(model, rc_loopback, .cap = WIDE_CAP, .one_device = true);
VARIANT(model, xrc, .cap = WIDE_CAP, XRC, .ipv6 = true);
VARIANT(model, xrc_loopback, .cap = WIDE_CAP, XRC, .one_device = true);

TEST_F(model, agrees)
{
	for_rounds(20)
		run_batch(A);
}

OPEN_FIXTURE(lossy);
VARIANT(lossy, rc, .cap = WIDE_CAP);
VARIANT(lossy, xrc, .cap = WIDE_CAP, XRC);

TEST_F(lossy, each_executes_once)
{
	uint64_t duplicates = read_counter(DEV_B, "duplicate_request");
	uint64_t executed = read_counter(DEV_B, "rx_atomic_requests"), posted = 0;

	A->attr.timeout = 15;
	ep_connect(A, B);
	transfer(A, IBV_WR_SEND, 1);
	set_netem("loss 5% duplicate 10% delay 300us reorder 80%");
	for_rounds(4) {
		run_batch(A);
		posted += BATCH;
	}
	set_netem(NULL);
	EXPECT_GT(read_counter(DEV_B, "duplicate_request"), duplicates);
	EXPECT_EQ(executed + posted, read_counter(DEV_B, "rx_atomic_requests"));
}

CONNECTED_FIXTURE(wide);
VARIANT(wide, rc, .cap = WIDE_CAP);

static struct atomic_case add_to_each_word(unsigned int width)
{
	return (struct atomic_case){ width, true, { 1, 1, 1, 1 } };
}

TEST_F(wide, misaligned_fails_at_the_peer)
{
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		struct atomic_case c = add_to_each_word(widths[i]);

		ep_connect(A, B);
		ASSERT_EQ(0, interfaces[i % 2](A, &c, c.width / 2));
		expect_error(A->cq, c.width / 2, IBV_WC_REM_INV_REQ_ERR, PEER_INVALID_REQUEST);
		expect_why(B, "%p, which is not %u-byte aligned", B->buf + c.width / 2, c.width);
	}
	EXPECT_TRUE(is_zero(B->buf, LINE));
}

TEST_F(wide, the_key_must_cover_it_all)
{
	struct atomic_case c = add_to_each_word(32);
	struct rxe_like_atomic op = own_request(A, &c, 0);
	struct ibv_mr *mr = ep_reg(B, 0, 24, FULL_ACCESS);

	op.rkey = mr->rkey;
	ASSERT_EQ(0, rxe_like_post_atomic(A->qp, 0, IBV_SEND_SIGNALED, &op));
	expect_error(A->cq, 0, IBV_WC_REM_ACCESS_ERR, PEER_ACCESS);
	EXPECT_TRUE(is_zero(B->buf, LINE));
	ibv_dereg_mr(mr);
}

TEST_F(wide, a_bad_lkey_fails_after_execution)
{
	struct atomic_case c = add_to_each_word(16);
	struct rxe_like_atomic op = own_request(A, &c, 0);

	op.result.lkey ^= 0xff00;
	ASSERT_EQ(0, rxe_like_post_atomic(A->qp, 0, IBV_SEND_SIGNALED, &op));
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, wait_wc(A->cq).status);
	EXPECT_EQ(1, *ep_word(B, 8));
}

TEST_F(wide, refusals_have_reasons)
{
	struct atomic_case c = add_to_each_word(64);
	struct rxe_like_atomic op = own_request(A, &c, 0);

	EXPECT_EQ(EINVAL, post_own(A, &c, 0));
	expect_why(A, "had 64 bytes, but must have from 4 to 32");
	op.result.length = 12;
	EXPECT_EQ(EINVAL, rxe_like_post_atomic(A->qp, 0, 0, &op));
	op.result.length = 16;
	op.opcode = (enum rxe_like_wr_opcode)IBV_WR_RDMA_WRITE;
	EXPECT_EQ(EINVAL, rxe_like_post_atomic(A->qp, 0, 0, &op));

	ep_close(A);
	ep_open(A, DEV_A, NULL);
	ep_connect(A, B);
	c.width = 16;
	EXPECT_EQ(EINVAL, post_own(A, &c, 0));
	expect_why(A, "had 80 bytes of inline data");
	EXPECT_TRUE(is_zero(B->buf, LINE));
}

#define ADDS 600

static void *add_wide(void *arg)
{
	struct atomic_case c = add_to_each_word(32);
	struct endpoint *ep = arg;

	for (int i = 0; i < ADDS; i++) {
		check(!post_own(ep, &c, 0));
		expect_ok(ep->cq, 0);
		check(*ep_word(ep, 0) == *ep_word(ep, 24));
	}
	return NULL;
}

/* Programs put atomics of several widths, and reads, on the same lock. */
TEST_F(wide, excludes_other_widths_and_reads)
{
	struct endpoint eps[2], peers[2];
	pthread_t threads[2];

	for (int i = 0; i < 2; i++) {
		ep_open(&eps[i], DEV_A, &variant->opts);
		ep_open_sibling(&peers[i], B);
		ep_connect(&eps[i], &peers[i]);
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, add_wide, &eps[i]));
	}
	for (int i = 0; i < ADDS; i++) {
		perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 1, .remote_offset = 8);
		perform(A, IBV_WR_RDMA_READ, .len = 32);
		ASSERT_EQ(*ep_word(A, 0), *ep_word(A, 24));
		ASSERT_EQ(*ep_word(A, 0) + i + 1, *ep_word(A, 8));
	}
	for (int i = 0; i < 2; i++) {
		pthread_join(threads[i], NULL);
		ep_close(&peers[i]);
	}
	EXPECT_EQ(2 * ADDS, *ep_word(B, 0));
	EXPECT_EQ(3 * ADDS, *ep_word(B, 8));
}

TEST_F(wide, watch_shows_whole_values)
{
	struct atomic_case narrow = { 4, false, { 1 }, { 0xff }, { 0x50 }, { ~0xfULL } };
	struct atomic_case c = { 16, true, { 1, 2 }, { 0, 0x80 } };
	char command[96], line[256];
	const char *text;
	FILE *output;
	pid_t pid;

	snprintf(command, sizeof(command), "rxe-like watch %s --count 2 --changes --address %p",
		 DEV_B, B->buf + 8);
	pid = start_program(command, &output);
	ASSERT_NE(NULL, fgets(line, sizeof(line), output));
	*ep_word(B, 0) = UINT64_MAX;
	ASSERT_EQ(0, post_exp(A, &c, 0));
	expect_ok(A->cq, 0);
	/* This one changes only the word that is not watched. */
	c.compare_add[1] = 0;
	ASSERT_EQ(0, post_exp(A, &c, 0));
	expect_ok(A->cq, 0);
	*(uint32_t *)(B->buf + 12) = 1;
	ASSERT_EQ(0, post_exp(A, &narrow, 12));
	expect_ok(A->cq, 12);

	text = finish_program(pid, output, 0, command);
	expect_text(text, "masked_atomic_fetch_and_add: address %p length 16 ", B->buf);
	expect_text(text, "compare_add 0x20000000000000001 compare_add_mask 0x800000000000000000 ");
	expect_text(text, " old 0xffffffffffffffff new 0x30000000000000000 ");
	expect_text(text, "masked_atomic_cmp_and_swp: address %p length 4 ", B->buf + 12);
	expect_text(text, " swap 0x50 swap_mask 0xfffffff0 old 0x1 new 0x51 ");
}

TEST_F(wide, rules_and_counters_follow)
{
	uint64_t sent = read_counter(DEV_A, "tx_masked_fetch_add");
	uint64_t executed = read_counter(DEV_B, "rx_masked_fetch_add");
	struct atomic_case c = add_to_each_word(32);

	rxe_like("fault add " DEV_B " drop --count 1 --opcode %s --address %p",
		 "IB_WR_MASKED_ATOMIC_FETCH_AND_ADD", B->buf + 24);
	rxe_like("fault add " DEV_A " drop --opcode atomic_ack --count 1");
	ASSERT_EQ(0, post_exp(A, &c, 0));
	expect_ok(A->cq, 0);
	expect_text(rxe_like("fault show " DEV_A), "fired 1");
	expect_text(rxe_like("fault show " DEV_B), "fired 1");
	rxe_like("fault clear " DEV_A);
	rxe_like("fault clear " DEV_B);
	EXPECT_EQ(1, *ep_word(B, 24));
	EXPECT_EQ(sent + 1, read_counter(DEV_A, "tx_masked_fetch_add"));
	EXPECT_EQ(executed + 1, read_counter(DEV_B, "rx_masked_fetch_add"));
}

TEST_HARNESS_MAIN
