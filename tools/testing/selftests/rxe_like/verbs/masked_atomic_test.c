// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Masked atomics from user space. */
#include <pthread.h>

#include "command.h"
#include "fixture.h"

#define VECTORS 204
#define BATCH	50

struct vector {
	struct work work;
	uint64_t initial, final;
};

static void read_vectors(struct vector vectors[VECTORS])
{
	FILE *file = fopen("masked_atomics.tsv", "r");
	char op[8];

	check(file && fscanf(file, "%*[^\n]") == 0);
	for (struct vector *v = vectors; v < vectors + VECTORS; v++) {
		size_t i = v - vectors;

		v->work = (struct work){ .id = i, .offset = 8 * i, .remote_offset = 8 * i };
		check(fscanf(file, "%7s %lx %lx %lx %lx %lx %lx", op, &v->initial,
			     &v->work.compare_add, &v->work.compare_add_mask, &v->work.swap,
			     &v->work.swap_mask, &v->final) == 7);
		v->work.op = strcmp(op, "MCSWP") ? OP_MASKED_FETCH_ADD : OP_MASKED_CMP_SWP;
	}
	check(fscanf(file, "%7s", op) == EOF);
	fclose(file);
}

static void finish_vector(struct endpoint *ep, const struct vector *v)
{
	struct ibv_wc wc = expect_ok(ep->cq, v->work.id);
	uint64_t old = *ep_word(ep, v->work.offset), new = *ep_word(ep->peer, v->work.offset);

	check(wc.opcode == (v->work.op == OP_MASKED_CMP_SWP ? IBV_WC_COMP_SWAP : IBV_WC_FETCH_ADD));
	check(wc.byte_len == 8);
	if (old != v->initial || new != v->final)
		fail("vector %lu: returned %#lx and left %#lx, not %#lx and %#lx", v->work.id, old,
		     new, v->initial, v->final);
}

/* Each has a word of its own, so that many are in flight together. */
static void run_vectors(struct endpoint *ep)
{
	struct vector vectors[VECTORS];

	read_vectors(vectors);
	fill_pattern(ep->buf, 8 * VECTORS, 1);
	for (int i = 0; i < VECTORS + BATCH; i++) {
		if (i >= BATCH)
			finish_vector(ep, &vectors[i - BATCH]);
		if (i < VECTORS) {
			*ep_word(ep->peer, 8 * i) = vectors[i].initial;
			check(!post_work(ep, &vectors[i].work));
		}
	}
}

CONNECTED_FIXTURE(masked);
PATH_VARIANTS(masked, .cap = { .max_send_sge = 1, .max_inline_data = 1 });

TEST_F(masked, vectors)
{
	run_vectors(A);
}

TEST_F(masked, in_order_with_other_work)
{
	*ep_word(A, 0) = 0x00ff00ff;
	post(A, IBV_WR_RDMA_WRITE, .len = 8, .unsignalled = true);
	post(A, OP_MASKED_FETCH_ADD, .offset = 8, .compare_add = 0x00010001,
	     .compare_add_mask = 0x80, .unsignalled = true);
	perform(A, IBV_WR_RDMA_READ, .offset = 16, .len = 8);
	EXPECT_EQ(0x00ff00ff, *ep_word(A, 8));
	EXPECT_EQ(0x01000000, *ep_word(A, 16));
}

TEST_F(masked, bad_arguments)
{
	EXPECT_EQ(EINVAL, try_post(A, OP_MASKED_FETCH_ADD, .compare_add = 1, .len = 4));
	EXPECT_EQ(EINVAL, try_post(A, OP_MASKED_CMP_SWP, .len = 16));
	perform(A, OP_MASKED_CMP_SWP, .id = 1);
	EXPECT_TRUE(is_zero(B->buf, 16));
	ep_move(A, IBV_QPS_RESET);
	EXPECT_EQ(EINVAL, try_post(A, OP_MASKED_CMP_SWP));
}

/* The word that holds the 4 bytes, with operands and masks shifted. */
TEST_F(masked, four_bytes)
{
	for (int half = 0; half < 2; half++) {
		int shift = 32 * (half ^ (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__));
		uint32_t *halves = (uint32_t *)B->buf;

		*ep_word(B, 0) = UINT64_MAX;
		perform(A, OP_MASKED_FETCH_ADD, .compare_add = 3ULL << shift,
			.compare_add_mask = 0x80000000ULL << shift);
		EXPECT_EQ(2, halves[half]);
		perform(A, OP_MASKED_CMP_SWP, .compare_add = 2ULL << shift, .swap = 7ULL << shift,
			.compare_add_mask = 0xffffffffULL << shift,
			.swap_mask = 0xffffffffULL << shift);
		EXPECT_EQ(2, (uint32_t)(*ep_word(A, 0) >> shift));
		EXPECT_EQ(7, halves[half]);
		EXPECT_EQ(UINT32_MAX, halves[!half]);
	}
}

CONNECTED_FIXTURE(any_provider);

TEST_F(any_provider, refusals_have_reasons)
{
	EXPECT_EQ(EINVAL, try_post(A, OP_MASKED_FETCH_ADD, .len = 4));
	expect_why(A, "had 4 bytes, but must have from 8 to 8.");
	perform(A, OP_MASKED_FETCH_ADD);
	post(A, OP_MASKED_FETCH_ADD, .compare_add_mask = 1, .remote_offset = 4);
	expect_error(A->cq, 0, IBV_WC_REM_INV_REQ_ERR, PEER_INVALID_REQUEST);
	expect_why(B, "the address %p, which is not 8-byte aligned", B->buf + 4);
}

TEST_F(any_provider, a_post_inside_a_batch_returns)
{
	struct ibv_qp_ex *qp;

	ep_close(A);
	ep_open(A, DEV_A, &(struct ep_opts){ .send_ops = IBV_QP_EX_WITH_RDMA_WRITE });
	ep_connect(A, B);
	qp = ibv_qp_to_qp_ex(A->qp);
	ibv_wr_start(qp);
	EXPECT_EQ(on_stock_provider() ? EOPNOTSUPP : 0, try_post(A, OP_MASKED_FETCH_ADD));
	ibv_wr_abort(qp);
	expect_no_wc(A->cq);
}

CONNECTED_FIXTURE(batch);
VARIANT(batch, rc, .send_ops = IBV_QP_EX_WITH_RDMA_READ);

/* Without the fence, the unlock could be executed before the read that it has to follow. */
TEST_F(batch, builders_take_flags)
{
	struct rxe_like_masked_atomic unlock = {
		.remote_addr = (uintptr_t)B->buf, .rkey = B->mr->rkey, .result = ep_sge(A, 8, 8),
		.swap_mask = 0xff,
	};
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(A->qp);

	/* The read is then sent again, and reads the word again. */
	rxe_like("fault add " DEV_A " drop --opcode read_response --count 1");
	*ep_word(B, 0) = 0x101;
	ibv_wr_start(qp);
	qp->wr_flags = 0;
	ibv_wr_rdma_read(qp, B->mr->rkey, (uintptr_t)B->buf);
	ibv_wr_set_sge(qp, A->mr->lkey, (uintptr_t)A->buf, 8);
	qp->wr_flags = IBV_SEND_FENCE;
	ASSERT_EQ(0, rxe_like_wr_masked_cmp_swp(qp, &unlock));
	qp->wr_id = 7;
	qp->wr_flags = IBV_SEND_SIGNALED;
	ASSERT_EQ(0, rxe_like_wr_masked_fetch_add(qp, &unlock));
	ASSERT_EQ(0, ibv_wr_complete(qp));
	expect_ok(A->cq, 7);
	expect_text(rxe_like("fault show " DEV_A), "fired 1");
	rxe_like("fault clear " DEV_A);
	EXPECT_EQ(0x101, *ep_word(A, 0));
	EXPECT_EQ(0x100, *ep_word(B, 0));
}

/* The word has a 9-bit field for each of two QPs, one that both share, and the CPU's on top. */
#define ADDS		700
#define FIELD_TOPS	(1ULL << 8 | 1ULL << 17 | 1ULL << 26)
#define CPU_SHIFT	27

struct adder {
	struct endpoint ep, peer;
	pthread_t thread;
	int shift;
};

static void *add_remotely(void *arg)
{
	struct adder *adder = arg;

	for (int i = 0; i < ADDS; i++) {
		perform(&adder->ep, OP_MASKED_FETCH_ADD, .compare_add_mask = FIELD_TOPS,
			.compare_add = 1 << adder->shift | 1 << 18);
		check((*ep_word(&adder->ep, 0) >> adder->shift & 511) == i % 512U);
	}
	return NULL;
}

TEST_F(masked, qps_and_cpu_lose_no_update)
{
	struct adder adders[2] = { { .shift = 0 }, { .shift = 9 } };
	uint64_t *word = ep_word(B, 0), cpu_adds = 0;

	for (struct adder *adder = adders; adder < adders + 2; adder++) {
		ep_open(&adder->ep, DEV_A, &variant->opts);
		ep_open_sibling(&adder->peer, B);
		ep_connect(&adder->ep, &adder->peer);
		ASSERT_EQ(0, pthread_create(&adder->thread, NULL, add_remotely, adder));
	}
	for (struct adder *adder = adders; adder < adders + 2; adder++) {
		while (pthread_tryjoin_np(adder->thread, NULL)) {
			for (int i = 0; i < 10000; i++, cpu_adds++)
				__atomic_fetch_add(word, 1ULL << CPU_SHIFT, __ATOMIC_RELAXED);
			usleep(50);
		}
		ep_close(&adder->peer);
	}
	EXPECT_EQ(cpu_adds << CPU_SHIFT | 2 * ADDS % 512 << 18 | ADDS % 512 << 9 | ADDS % 512,
		  *word);
}

OPEN_FIXTURE(lossy);
RING_VARIANTS(lossy);

TEST_F(lossy, vectors)
{
	uint64_t duplicates = read_counter(DEV_B, "duplicate_request");

	A->attr.timeout = 15;
	ep_connect(A, B);
	transfer(A, IBV_WR_SEND, 1);
	set_netem("loss 5% duplicate 10% delay 300us reorder 80%");
	run_vectors(A);
	set_netem(NULL);
	EXPECT_GT(read_counter(DEV_B, "duplicate_request"), duplicates);
}

TEST_HARNESS_MAIN
