// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Pinned regions and memory windows. */
#include "fixture.h"
#include "system.h"

#define HUGE_PAGE (2UL << 20)

static void expect_no_access(struct endpoint *ep, enum ibv_wr_opcode op, uint32_t rkey,
			     size_t remote_offset, uint32_t len)
{
	post(ep, op, .id = 1, .rkey = rkey, .remote_offset = remote_offset, .len = len);
	expect_access_error(ep, 1);
	ep_connect(ep, ep->peer);
}

CONNECTED_FIXTURE(region);
RING_VARIANTS(region);

TEST_F(region, iova_differs_from_address)
{
	/* The core wants both to have the same offset in their page. */
	static const uint64_t iovas[] = { 0x18, 0x7654321018, UINT64_MAX - 0x2fff + 0x18 };

	for (size_t i = 0; i < ARRAY_SIZE(iovas); i++) {
		struct ibv_mr *from = ibv_reg_mr_iova(A->pd, A->buf + 0x1018, 9000, iovas[i], 0);
		struct ibv_mr *to = ibv_reg_mr_iova(B->pd, B->buf + 0x18, 9000, iovas[i],
						    FULL_ACCESS);

		ASSERT_TRUE(from && to);
		fill_pattern(A->buf + 0x1018 + 1, 8995, i);
		perform(A, IBV_WR_RDMA_WRITE, .len = 8995, .addr = iovas[i] + 1, .lkey = from->lkey,
			.remote_addr = iovas[i] + 5, .rkey = to->rkey);
		EXPECT_TRUE(has_pattern(B->buf + 0x18 + 5, 8995, i));

		*ep_word(B, 0x1000) = 40;
		perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 2, .rkey = to->rkey,
			.remote_addr = iovas[i] + 0x1000 - 0x18);
		EXPECT_EQ(42, *ep_word(B, 0x1000));
		expect_no_access(A, IBV_WR_RDMA_READ, to->rkey, 0x18, 8);
	}
}

TEST_F(region, huge_pages)
{
	uint8_t *huge = map_huge_pages(2 * HUGE_PAGE), *target = huge + HUGE_PAGE - 15001;
	struct ibv_mr *mr = ibv_reg_mr(B->pd, huge + 100, 2 * HUGE_PAGE - 100, FULL_ACCESS);

	ASSERT_NE(NULL, mr);
	fill_pattern(A->buf, 30000, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = 30000, .remote_addr = (uintptr_t)target,
		.rkey = mr->rkey);
	EXPECT_TRUE(has_pattern(target, 30000, 1) && !target[-1] && !target[30000]);
	perform(A, IBV_WR_RDMA_READ, .len = 30000, .remote_addr = (uintptr_t)target,
		.rkey = mr->rkey, .offset = 32768);
	EXPECT_TRUE(has_pattern(A->buf + 32768, 30000, 1));
}

TEST_F(region, pages_stay_pinned)
{
	/* The region keeps the old pages, and the program gets new ones. */
	fill_pattern(B->buf, 8192, 1);
	ASSERT_EQ(0, madvise(B->buf, 8192, MADV_DONTNEED));
	perform(A, IBV_WR_RDMA_READ, .len = 8192);
	EXPECT_TRUE(has_pattern(A->buf, 8192, 1));
	EXPECT_TRUE(is_zero(B->buf, 8192));
}

TEST_F(region, bad_registrations)
{
	void *readonly = mmap(NULL, 4096, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	EXPECT_NULL(ibv_reg_mr(A->pd, A->buf, 64, IBV_ACCESS_REMOTE_WRITE));
	EXPECT_NULL(ibv_reg_mr(A->pd, A->buf, 64, IBV_ACCESS_REMOTE_ATOMIC));
	EXPECT_NULL(ibv_reg_mr(A->pd, A->buf, SIZE_MAX - 100, 0));
	EXPECT_NULL(ibv_reg_mr(A->pd, NULL, 4096, 0));
	EXPECT_NULL(ibv_reg_mr(A->pd, readonly, 4096, IBV_ACCESS_LOCAL_WRITE));
	EXPECT_NULL(ibv_reg_mr_iova(A->pd, A->buf, 8192, UINT64_MAX - 4095, 0));
	EXPECT_NE(NULL, ibv_reg_mr(A->pd, readonly, 4096, IBV_ACCESS_REMOTE_READ));
	EXPECT_NE(NULL, ibv_reg_mr(A->pd, A->buf, 64, IBV_ACCESS_RELAXED_ORDERING));
	EXPECT_EQ(EBUSY, ibv_dealloc_pd(A->pd));
}

TEST_F(region, untouched_once_deregistered)
{
	fill_pattern(A->buf, 65536, 1);
	for (int round = 0; round < 5; round++) {
		struct ibv_mr *mr = ep_reg(B, 0, 65536, FULL_ACCESS);

		for (int i = 0; i < 8; i++)
			post(A, IBV_WR_RDMA_WRITE, .len = 65536, .rkey = mr->rkey,
			     .unsignalled = true);
		ASSERT_EQ(0, ibv_dereg_mr(mr));
		memset(B->buf, 0, 65536);
		post(A, IBV_WR_RDMA_WRITE);
		wait_wc(A->cq);
		EXPECT_TRUE(is_zero(B->buf, 65536));
		ep_connect(A, B);
	}
}

FIXTURE(window) {
	struct endpoint a, b;
	struct ibv_mw *mw;		/* on B: 4096 bytes at offset 4096, for reads and atomics */
};

FIXTURE_VARIANT(window) {
	enum ibv_mw_type type;
	struct ep_opts opts;
};

FIXTURE_VARIANT_ADD(window, type1_stock) { IBV_MW_TYPE_1 };
FIXTURE_VARIANT_ADD(window, type1_mthca) { IBV_MW_TYPE_1, { .mthca = true, .one_device = true } };
FIXTURE_VARIANT_ADD(window, type2_stock) { IBV_MW_TYPE_2, { .one_device = true } };
FIXTURE_VARIANT_ADD(window, type2_mthca) { IBV_MW_TYPE_2, { .mthca = true } };

FIXTURE_SETUP(window)
{
	ep_open_pair(A, B, &variant->opts);
	ep_connect(A, B);
	/* The window's rights count, not the region's. */
	B->mr = ep_reg(B, 0, 16384, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_MW_BIND);
	self->mw = open_window(B, variant->type, 4096, 4096,
			       IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC);
}

FIXTURE_TEARDOWN(window)
{
	ep_close(A);
	ep_close(B);
}

static void read_through(struct endpoint *ep, uint32_t rkey)
{
	fill_pattern(ep->peer->buf + 4096, 4096, rkey);
	perform(ep, IBV_WR_RDMA_READ, .rkey = rkey, .remote_offset = 4096, .len = 4096);
	check(has_pattern(ep->buf, 4096, rkey));
}

TEST_F(window, grants_its_range_and_rights)
{
	uint32_t rkey = self->mw->rkey;

	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .rkey = rkey, .remote_offset = 8184,
		.compare_add = 3);
	EXPECT_EQ(3, *ep_word(B, 8184));
	read_through(A, rkey);
	expect_no_access(A, IBV_WR_RDMA_READ, rkey, 4095, 8);
	read_through(A, rkey);
	expect_no_access(A, IBV_WR_RDMA_READ, rkey, 4097, 4096);
	expect_no_access(A, IBV_WR_RDMA_WRITE, rkey, 4096, 8);
	expect_no_access(A, IBV_WR_RDMA_READ, rkey ^ 1, 4096, 8);
}

TEST_F(window, holds_its_region)
{
	uint32_t rkey = self->mw->rkey;

	EXPECT_EQ(EBUSY, ibv_dereg_mr(B->mr));
	read_through(A, rkey);
	ASSERT_EQ(0, ibv_dealloc_mw(self->mw));
	expect_no_access(A, IBV_WR_RDMA_READ, rkey, 4096, 8);
	EXPECT_EQ(0, ibv_dereg_mr(B->mr));
}

TEST_F(window, is_no_local_key)
{
	post(B, IBV_WR_SEND, .id = 1, .offset = 4096, .len = 8, .lkey = self->mw->rkey);
	EXPECT_EQ(IBV_WC_LOC_PROT_ERR, wait_wc(B->cq).status);
}

TEST_F(window, through_another_qp)
{
	struct endpoint a2, b2;

	ep_open_sibling(&a2, A);
	ep_open_sibling(&b2, B);
	ep_connect(&a2, &b2);
	if (variant->type == IBV_MW_TYPE_1)
		read_through(&a2, self->mw->rkey);
	else
		expect_no_access(&a2, IBV_WR_RDMA_READ, self->mw->rkey, 4096, 8);
	ep_close(&a2);
	ep_close(&b2);
}

static void rebind(struct endpoint *ep, struct ibv_mw *mw, struct ibv_mr *mr, size_t offset,
		   size_t len, unsigned int access)
{
	struct ibv_mw_bind bind = {
		.wr_id = 1,
		.send_flags = IBV_SEND_SIGNALED,
		.bind_info = { mr, (uintptr_t)ep->buf + offset, len, access },
	};

	if (mw->type == IBV_MW_TYPE_2)
		post_bind(ep, 1, mw, mr, offset, len, access);
	else	/* Round ibv_bind_mw(), which would catch a wrong PD by itself. */
		check(!ep->ctx->ops.bind_mw(ep->qp, mw, &bind));
}

TEST_F(window, binding_again)
{
	uint32_t old = self->mw->rkey;

	if (variant->type == IBV_MW_TYPE_2) {
		rebind(B, self->mw, B->mr, 4096, 4096, IBV_ACCESS_REMOTE_READ);
		expect_error(B->cq, 1, IBV_WC_MW_BIND_ERR, KEY_IN_USE);
		ep_connect(A, B);
		perform(B, IBV_WR_LOCAL_INV, .imm = old);
	}
	rebind(B, self->mw, B->mr, 4096, 4096, IBV_ACCESS_REMOTE_READ);
	expect_ok(B->cq, 1);
	read_through(A, self->mw->rkey);
	expect_no_access(A, IBV_WR_RDMA_READ, old, 4096, 8);
}

TEST_F(window, promises_no_persistence)
{
	const unsigned int flush_persistent = 1 << 9;	/* from rdma-core 45 */
	struct ibv_mw *mw = ibv_alloc_mw(B->pd, variant->type);

	rebind(B, mw, B->mr, 0, 4096, flush_persistent);
	expect_error(B->cq, 1, IBV_WC_MW_BIND_ERR, WR_BIND);
}

TEST_F(window, bad_binds)
{
	struct ibv_pd *other_pd = ibv_alloc_pd(B->ctx);
	const struct {
		struct ibv_pd *pd;
		struct ibv_mr *mr;
		size_t len;
		enum rxe_like_reason reason;
	} binds[] = {
		{ B->pd, B->mr, 16385, RXE_LIKE_REASON_KEY_RANGE },
		{ B->pd, ep_reg(B, 0, 64, IBV_ACCESS_LOCAL_WRITE), 64, RXE_LIKE_REASON_KEY_ACCESS },
		{ B->pd, ep_reg(B, 0, 64, IBV_ACCESS_MW_BIND), 64, RXE_LIKE_REASON_KEY_ACCESS },
		{ B->pd, ibv_reg_mr(other_pd, B->buf, 64, FULL_ACCESS), 64,
		  RXE_LIKE_REASON_KEY_OTHER_PD },
		{ other_pd, ibv_reg_mr(other_pd, B->buf, 64, FULL_ACCESS), 64,
		  RXE_LIKE_REASON_KEY_OTHER_PD },
	};

	for (size_t i = 0; i < ARRAY_SIZE(binds); i++) {
		struct ibv_mw *mw = ibv_alloc_mw(binds[i].pd, variant->type);

		rebind(B, mw, binds[i].mr, 0, binds[i].len, IBV_ACCESS_REMOTE_WRITE);
		expect_reason(B->cq, 1, IBV_WC_MW_BIND_ERR, binds[i].reason);
		ep_connect(A, B);
		expect_no_access(A, IBV_WR_RDMA_WRITE, mw->rkey, 0, 8);
	}
}

CONNECTED_FIXTURE(invalidate);
PATH_VARIANTS(invalidate);

TEST_F(invalidate, locally)
{
	struct ibv_mw *mw = open_window(B, IBV_MW_TYPE_2, 4096, 4096, REMOTE_ACCESS);

	read_through(A, mw->rkey);
	EXPECT_EQ(IBV_WC_LOCAL_INV, perform(B, IBV_WR_LOCAL_INV, .imm = mw->rkey).opcode);
	expect_no_access(A, IBV_WR_RDMA_READ, mw->rkey, 4096, 8);
	EXPECT_EQ(0, ibv_dereg_mr(B->mr));
}

TEST_F(invalidate, by_send)
{
	for (uint32_t len = 0; len <= 3000; len += 3000) {
		struct ibv_mw *mw = open_window(B, IBV_MW_TYPE_2, 4096, 4096, REMOTE_ACCESS);
		struct ibv_wc wc;

		post_recv(B, 1, 0, len);
		perform(A, IBV_WR_SEND_WITH_INV, .imm = mw->rkey, .len = len);
		wc = expect_ok(B->cq, 1);
		EXPECT_EQ(IBV_WC_WITH_INV, wc.wc_flags & (IBV_WC_WITH_INV | IBV_WC_WITH_IMM));
		EXPECT_EQ(mw->rkey, wc.invalidated_rkey);
		EXPECT_EQ(len, wc.byte_len);
		expect_no_access(A, IBV_WR_RDMA_READ, mw->rkey, 4096, 8);
	}
}

TEST_F(invalidate, permanent_keys)
{
	struct ibv_mw *mw = open_window(B, IBV_MW_TYPE_1, 0, 8192, REMOTE_ACCESS);
	uint32_t keys[] = { B->mr->rkey, mw->rkey };

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++) {
		post(B, IBV_WR_LOCAL_INV, .id = 1, .imm = keys[i]);
		expect_error(B->cq, 1, IBV_WC_MW_BIND_ERR, KEY_PERMANENT);
		A->attr.timeout = 14;
		ep_connect(A, B);

		/* No NAK tells the sender, but what it sent before is acknowledged. */
		post_recv(B, 2, 0, 0);
		post(A, IBV_WR_RDMA_WRITE, .id = 4);
		post(A, IBV_WR_SEND_WITH_INV, .id = 3, .imm = keys[i]);
		EXPECT_EQ(RXE_LIKE_REASON_KEY_PERMANENT, wait_wc(B->cq).vendor_err);
		expect_ok(A->cq, 4);
		expect_error(A->cq, 3, IBV_WC_RETRY_EXC_ERR, RETRY_EXCEEDED);
		A->attr.timeout = 18;
		ep_connect(A, B);
		read_through(A, keys[i]);
	}
}

TEST_F(invalidate, empty_bind_closes_type_1)
{
	struct ibv_mw *mw = open_window(B, IBV_MW_TYPE_1, 4096, 4096, REMOTE_ACCESS);

	rebind(B, mw, B->mr, 4096, 0, 0);
	expect_ok(B->cq, 1);
	expect_no_access(A, IBV_WR_RDMA_READ, mw->rkey, 4096, 8);
	EXPECT_EQ(0, ibv_dereg_mr(B->mr));
}

TEST_F(invalidate, zero_based_window)
{
	struct ibv_mw *mw = open_window(B, IBV_MW_TYPE_2, 4100, 100,
					REMOTE_ACCESS | IBV_ACCESS_ZERO_BASED);

	fill_pattern(A->buf, 90, 1);
	perform(A, IBV_WR_RDMA_WRITE, .rkey = mw->rkey, .remote_addr = 10, .len = 90);
	EXPECT_TRUE(has_pattern(B->buf + 4110, 90, 1));
	expect_no_access(A, IBV_WR_RDMA_WRITE, mw->rkey, 4100, 8);
}

/* A second bind or invalidation would fail, and the send before them is repeated many times. */
TEST_F(invalidate, local_operations_run_once)
{
	uint64_t refused = read_counter(ep_device(A), "out_of_buffer");
	struct ibv_mw *mw = ibv_alloc_mw(B->pd, IBV_MW_TYPE_2);

	post(B, IBV_WR_SEND, .id = 0);
	post_bind(B, 1, mw, B->mr, 0, 64, REMOTE_ACCESS);
	post(B, IBV_WR_LOCAL_INV, .id = 2, .imm = mw->rkey);
	post_bind(B, 3, mw, B->mr, 4096, 4096, REMOTE_ACCESS);
	post(B, IBV_WR_SEND, .id = 4);
	for (int id = 0; id < 2; id++) {
		wait_until(read_counter(ep_device(A), "out_of_buffer") > refused + 3);
		post_recv(A, id, 0, 0);
		expect_ok(A->cq, id);
		refused = read_counter(ep_device(A), "out_of_buffer");
	}
	for (int id = 0; id < 5; id++)
		expect_ok(B->cq, id);
	read_through(A, mw->rkey);
}

TEST_HARNESS_MAIN
