// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Bad requests: each ends with the right status and reason, and touches no memory. */
#include "fixture.h"
#include "provider_ring.h"
#include "system.h"

#define REGION		4096	/* where a test's own small region starts, and its size */
#define WRITABLE	(IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)

static const struct operation {
	enum ibv_wr_opcode op;
	unsigned int right;
	uint32_t len;
} operations[] = {
	{ IBV_WR_RDMA_WRITE, IBV_ACCESS_REMOTE_WRITE, 3000 },
	{ IBV_WR_RDMA_READ, IBV_ACCESS_REMOTE_READ, 3000 },
	{ IBV_WR_ATOMIC_CMP_AND_SWP, IBV_ACCESS_REMOTE_ATOMIC, 8 },
	{ IBV_WR_ATOMIC_FETCH_AND_ADD, IBV_ACCESS_REMOTE_ATOMIC, 8 },
	{ OP_MASKED_CMP_SWP, IBV_ACCESS_REMOTE_ATOMIC, 8 },
	{ OP_MASKED_FETCH_ADD, IBV_ACCESS_REMOTE_ATOMIC, 8 },
};

#define OPERATIONS_END (operations + ARRAY_SIZE(operations))

/* With these operands every atomic would change the word. */
static struct work work_for(const struct operation *o)
{
	return (struct work){
		.op = o->op, .id = 1, .len = o->len, .offset = REGION, .remote_offset = REGION,
		.compare_add = o->op == IBV_WR_ATOMIC_CMP_AND_SWP ? 0 : 1,
		.compare_add_mask = 0x100, .swap = 1, .swap_mask = 1,
	};
}

/* The requester's memory has a pattern, the responder's is zero, and both must stay so. */
static void start_afresh(struct endpoint *a, struct endpoint *b)
{
	fill_pattern(a->buf, 3 * REGION, 1);
	memset(b->buf, 0, 3 * REGION);
	ep_connect(a, b);
}

static bool untouched(struct endpoint *a, struct endpoint *b)
{
	return has_pattern(a->buf, 3 * REGION, 1) && is_zero(b->buf, 3 * REGION);
}

static struct ibv_mr *reg_in_other_pd(struct endpoint *ep)
{
	struct ibv_mr *mr = ibv_reg_mr(ibv_alloc_pd(ep->ctx), ep->buf, ep->opts.size, WRITABLE);

	check(mr);
	return mr;
}

static uint32_t deregistered_key(struct endpoint *ep)
{
	struct ibv_mr *mr = ep_reg(ep, REGION, REGION, WRITABLE);
	uint32_t key = mr->rkey;

	check(!ibv_dereg_mr(mr));
	return key;
}

static void refused_remotely(struct endpoint *a, struct endpoint *b, const struct operation *o,
			     uint32_t rkey, uint64_t remote_addr)
{
	struct work work = work_for(o);

	work.rkey = rkey;
	work.remote_addr = remote_addr;
	start_afresh(a, b);
	check(!post_work(a, &work));
	expect_access_error(a, work.id);
	check(untouched(a, b));
}

static void refused_as_invalid(struct endpoint *a, struct endpoint *b, const struct operation *o)
{
	struct work work = work_for(o);

	start_afresh(a, b);
	check(!post_work(a, &work));
	expect_refusal(a, work.id, IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR);
	check(untouched(a, b));
}

OPEN_FIXTURE(remote);
PATH_VARIANTS(remote);

TEST_F(remote, key)
{
	uint32_t keys[] = { 0xfffffff0, B->mr->rkey ^ 1, reg_in_other_pd(B)->rkey,
			    deregistered_key(B) };

	for (const struct operation *o = operations; o < OPERATIONS_END; o++)
		for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
			refused_remotely(A, B, o, keys[i], 0);
}

TEST_F(remote, range)
{
	uint32_t rkey = ep_reg(B, REGION, REGION, WRITABLE)->rkey;
	uint64_t start = (uintptr_t)B->buf + REGION;

	for (const struct operation *o = operations; o < OPERATIONS_END; o++) {
		refused_remotely(A, B, o, rkey, start - 8);
		/* All but the last packet would fit. */
		refused_remotely(A, B, o, rkey, start + REGION - o->len + 8);
		refused_remotely(A, B, o, rkey, UINT64_MAX - 7);
	}
}

TEST_F(remote, region_rights)
{
	for (const struct operation *o = operations; o < OPERATIONS_END; o++)
		refused_remotely(A, B, o, ep_reg(B, REGION, REGION, WRITABLE & ~o->right)->rkey, 0);
}

TEST_F(remote, qp_rights)
{
	for (const struct operation *o = operations; o < OPERATIONS_END; o++) {
		B->attr.qp_access_flags = REMOTE_ACCESS & ~o->right;
		refused_as_invalid(A, B, o);
	}
}

TEST_F(remote, misaligned_atomic)
{
	struct rxe_queue_buf *sq;
	struct rxe_send_wqe *wqe;

	start_afresh(A, B);
	/* The provider would refuse it, so it goes straight into the ring. */
	post(A, IBV_WR_RDMA_WRITE, .id = 0xfeed, .unsignalled = true);
	sq = find_provider_ring(0xfeed);
	wqe = next_slot(sq);
	*wqe = (struct rxe_send_wqe){
		.wr = { .wr_id = 1, .opcode = IBV_WR_ATOMIC_FETCH_AND_ADD },
		.iova = (uintptr_t)B->buf + 4,
		.dma = { .length = 8, .resid = 8, .num_sge = 1 },
	};
	wqe->wr.wr.atomic.remote_addr = wqe->iova;
	wqe->wr.wr.atomic.compare_add = 1;
	wqe->wr.wr.atomic.rkey = B->mr->rkey;
	wqe->dma.sge[0] = (struct rxe_sge){ (uintptr_t)A->buf, 8, A->mr->lkey };
	publish_slot(sq);
	ASSERT_EQ(0, ring_doorbell(A));
	expect_refusal(A, 1, IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_TRUE(untouched(A, B));
}

TEST_F(remote, no_reads_allowed)
{
	B->attr.max_dest_rd_atomic = 0;
	for (const struct operation *o = operations + 1; o < OPERATIONS_END; o++)
		refused_as_invalid(A, B, o);
}

TEST_F(remote, path_mtu)
{
	static const enum ibv_mtu mtus[] = { IBV_MTU_512, IBV_MTU_2048 };

	for (size_t i = 0; i < ARRAY_SIZE(mtus); i++) {
		A->attr.path_mtu = mtus[i];
		start_afresh(A, B);
		post(A, IBV_WR_RDMA_WRITE, .id = 1, .len = 2000);
		expect_refusal(A, 1, IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_REQ_ERR);
		EXPECT_TRUE(untouched(A, B));
	}
}

TEST_F(remote, packet_from_a_stranger)
{
	A->attr.timeout = 10;
	A->attr.retry_cnt = 1;
	fill_pattern(A->buf, 64, 1);
	ep_aim(A, B);
	ep_aim(B, A);
	/* B expects the same QP and PSN, but at its other neighbour's address. */
	B->attr.ah_attr.grh.dgid.raw[15] ^= 3;
	ep_ready(B);
	ep_ready(A);
	post(A, IBV_WR_RDMA_WRITE, .id = 1, .len = 64);
	expect_error(A->cq, 1, IBV_WC_RETRY_EXC_ERR, RETRY_EXCEEDED);
	EXPECT_TRUE(is_zero(B->buf, 64));
	EXPECT_EQ(IBV_QPS_RTS, ep_state(B));
}

TEST_F(remote, receive_too_small)
{
	start_afresh(A, B);
	post_recv(B, 1, 0, 100);
	post_recv(B, 2, 0, 1000);
	post(A, IBV_WR_SEND, .id = 3, .len = 101);
	expect_error(A->cq, 3, IBV_WC_REM_INV_REQ_ERR, PEER_INVALID_REQUEST);
	expect_error(B->cq, 1, IBV_WC_LOC_LEN_ERR, RECEIVE_TOO_SMALL);
	expect_flush(B->cq, 2);
	EXPECT_TRUE(untouched(A, B));
}

/* The ways for a local key to be wrong for 8 or more bytes at offset REGION. */
#define BAD_LKEYS 5

struct bad_lkey {
	uint32_t key;
	enum rxe_like_reason reason;
};

static void make_bad_lkeys(struct endpoint *ep, struct bad_lkey keys[BAD_LKEYS])
{
	keys[0] = (struct bad_lkey){ ep_reg(ep, REGION, REGION, 0)->lkey,
				     RXE_LIKE_REASON_KEY_ACCESS };
	keys[1] = (struct bad_lkey){ ep->mr->lkey ^ 1, RXE_LIKE_REASON_KEY_UNKNOWN };
	keys[2] = (struct bad_lkey){ reg_in_other_pd(ep)->lkey, RXE_LIKE_REASON_KEY_OTHER_PD };
	keys[3] = (struct bad_lkey){ ep_reg(ep, REGION, 7, WRITABLE)->lkey,
				     RXE_LIKE_REASON_KEY_RANGE };
	keys[4] = (struct bad_lkey){ deregistered_key(ep), RXE_LIKE_REASON_KEY_UNKNOWN };
}

OPEN_FIXTURE(local);
PATH_VARIANTS(local);

TEST_F(local, send_queue_keys)
{
	struct bad_lkey keys[BAD_LKEYS];

	make_bad_lkeys(A, keys);
	for (const struct operation *o = operations; o < OPERATIONS_END; o++) {
		/* A write's source need not be writable. */
		for (int i = o->op == IBV_WR_RDMA_WRITE; i < BAD_LKEYS; i++) {
			struct work work = work_for(o);

			work.lkey = keys[i].key;
			work.unsignalled = true;
			start_afresh(A, B);
			ASSERT_EQ(0, post_work(A, &work));
			expect_reason(A->cq, 1, IBV_WC_LOC_PROT_ERR, keys[i].reason);
			EXPECT_EQ(IBV_QPS_ERR, ep_state(A));
			/* The peer executes an atomic before its result's key is looked at. */
			EXPECT_EQ(o->len == 8, *ep_word(B, REGION));
			*ep_word(B, REGION) = 0;
			EXPECT_TRUE(untouched(A, B));
		}
	}
}

TEST_F(local, the_peer_finds_a_bad_key_first)
{
	for (const struct operation *o = operations + 1; o < OPERATIONS_END; o++) {
		struct work work = work_for(o);

		work.lkey = A->mr->lkey ^ 1;
		work.rkey = B->mr->rkey ^ 1;
		start_afresh(A, B);
		ASSERT_EQ(0, post_work(A, &work));
		expect_access_error(A, 1);
		EXPECT_TRUE(untouched(A, B));
	}
}

TEST_F(local, the_peer_refuses_a_misaligned_atomic)
{
	start_afresh(A, B);
	post(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 1, .remote_offset = 1, .compare_add = 1);
	expect_refusal(A, 1, IBV_WC_REM_INV_REQ_ERR, IBV_EVENT_QP_ACCESS_ERR);
	EXPECT_TRUE(untouched(A, B));
}

TEST_F(local, an_empty_region_serves_empty_requests)
{
	struct ibv_mr *local = ep_reg(A, 0, 0, FULL_ACCESS), *remote = ep_reg(B, 0, 0, FULL_ACCESS);

	start_afresh(A, B);
	perform(A, IBV_WR_RDMA_WRITE, .lkey = local->lkey, .rkey = remote->rkey);
	perform(A, IBV_WR_RDMA_READ, .lkey = local->lkey, .rkey = remote->rkey);
	post(A, IBV_WR_RDMA_WRITE, .id = 1, .len = 1, .rkey = remote->rkey);
	expect_access_error(A, 1);
	EXPECT_TRUE(untouched(A, B));
	if (!kernel_has_new_regions())
		return;

	start_afresh(A, B);
	ASSERT_EQ(0, ibv_rereg_mr(remote, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS));
	ASSERT_EQ(0, ibv_rereg_mr(remote, IBV_REREG_MR_CHANGE_TRANSLATION, NULL, B->buf, 8, 0));
	perform(A, IBV_WR_RDMA_WRITE, .len = 8, .rkey = remote->rkey);
	EXPECT_TRUE(has_pattern(B->buf, 8, 1));
}

TEST_F(local, receive_queue_keys)
{
	struct ibv_sge sge = ep_sge(B, REGION, 64);
	struct bad_lkey keys[BAD_LKEYS];

	make_bad_lkeys(B, keys);
	for (int i = 0; i < BAD_LKEYS; i++) {
		start_afresh(A, B);
		sge.lkey = keys[i].key;
		ASSERT_EQ(0, post_recv_sges(B, 1, &sge, 1));
		post(A, IBV_WR_SEND, .id = 2, .len = 64);
		expect_reason(B->cq, 1, IBV_WC_LOC_PROT_ERR, keys[i].reason);
		expect_error(A->cq, 2, IBV_WC_REM_OP_ERR, PEER_OPERATION);
		EXPECT_TRUE(untouched(A, B));
	}
}

TEST_F(local, earlier_requests_finish_first)
{
	ep_connect(A, B);
	post(A, IBV_WR_SEND, .id = 1);
	post(A, IBV_WR_RDMA_WRITE, .id = 2, .len = 8, .lkey = 0xbad);
	post(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 3, .compare_add = 1);
	post_recv(B, 0, 0, 0);
	expect_ok(A->cq, 1);
	expect_error(A->cq, 2, IBV_WC_LOC_PROT_ERR, KEY_UNKNOWN);
	expect_flush(A->cq, 3);
	EXPECT_EQ(0, *ep_word(B, 0));
}

TEST_F(local, opcodes)
{
	/* TSO, the kernel's READ_WITH_INV and REG_MR, and some that are nothing. */
	static const uint32_t opcodes[] = { 10, 11, 16, 0x20, 0x21, 0xf0, 0x100, 0x80000000, ~0U };

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		start_afresh(A, B);
		post(A, opcodes[i], .id = i, .len = 8);
		expect_error(A->cq, i, IBV_WC_LOC_QP_OP_ERR, WR_OPCODE);
		EXPECT_TRUE(untouched(A, B));
	}
}

TEST_F(local, lengths)
{
	start_afresh(A, B);
	post(A, IBV_WR_RDMA_WRITE, .id = 1, .len = 0x80000001);
	expect_error(A->cq, 1, IBV_WC_LOC_LEN_ERR, WR_LENGTH);

	start_afresh(A, B);
	post(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 2, .flags = IBV_SEND_INLINE, .compare_add = 1);
	expect_error(A->cq, 2, IBV_WC_LOC_QP_OP_ERR, WR_INLINE);
	EXPECT_TRUE(untouched(A, B));
}

TEST_F(local, lengths_that_wrap)
{
	struct ibv_sge sges[] = { ep_sge(A, 0, 0xfffffff8), ep_sge(A, 0, 16) };
	struct ibv_send_wr wr;
	struct ibv_sge unused;

	start_afresh(A, B);
	build_send(A, &(struct work){ .op = IBV_WR_RDMA_WRITE }, &wr, &unused);
	wr.sg_list = sges;
	wr.num_sge = 2;
	ASSERT_EQ(0, post_send_wr(A, &wr));
	expect_error(A->cq, 0, IBV_WC_LOC_LEN_ERR, WR_LENGTH);
	EXPECT_TRUE(untouched(A, B));
}

TEST_F(local, no_reads_allowed)
{
	A->attr.max_rd_atomic = 0;
	start_afresh(A, B);
	post(A, IBV_WR_RDMA_READ, .id = 1, .len = 8);
	expect_error(A->cq, 1, IBV_WC_LOC_QP_OP_ERR, WR_NO_READS);
}

TEST_F(local, response_of_the_wrong_size)
{
	B->attr.path_mtu = IBV_MTU_512;
	start_afresh(A, B);
	post(A, IBV_WR_RDMA_READ, .id = 1, .len = 2000);
	expect_error(A->cq, 1, IBV_WC_BAD_RESP_ERR, BAD_RESPONSE);
	EXPECT_TRUE(untouched(A, B));
}

/* Both ends have used the first slot of their queues, so that those can be found. */
#define SQ_ID 0x5151515151515151
#define RQ_ID 0x7272727272727272

static void mark_queues(struct endpoint *a, struct endpoint *b, struct rxe_queue_buf **sq,
			struct rxe_queue_buf **rq)
{
	ep_connect(a, b);
	post_recv(b, RQ_ID, 0, 0);
	*rq = find_provider_ring(RQ_ID);
	ep_move(b, IBV_QPS_RESET);
	post(a, IBV_WR_RDMA_WRITE, .id = SQ_ID, .unsignalled = true);
	*sq = find_provider_ring(SQ_ID);
	start_afresh(a, b);
	/* A reset leaves an SRQ's receive in place. */
	if (b->srq) {
		perform(a, IBV_WR_SEND);
		expect_ok(b->cq, RQ_ID);
	}
}

OPEN_FIXTURE(corrupt);
RING_VARIANTS(corrupt);
VARIANT(corrupt, srq, .srq = true, .one_device = true);

TEST_F(corrupt, send_slots)
{
	static const struct {
		uint32_t opcode, flags, num_sge, length;
		enum ibv_wc_status status;
		enum rxe_like_reason reason;
	} slots[] = {
		{ IBV_WR_RDMA_WRITE, 0, 33, 8,
		  IBV_WC_LOC_QP_OP_ERR, RXE_LIKE_REASON_WR_SGE_COUNT },
		{ IBV_WR_RDMA_READ, 0, 0x10000001, 8,
		  IBV_WC_LOC_QP_OP_ERR, RXE_LIKE_REASON_WR_SGE_COUNT },
		{ IBV_WR_RDMA_WRITE, IBV_SEND_INLINE, 1, 4096,
		  IBV_WC_LOC_LEN_ERR, RXE_LIKE_REASON_WR_INLINE },
		{ IBV_WR_SEND, 0, 0, UINT32_MAX,
		  IBV_WC_LOC_LEN_ERR, RXE_LIKE_REASON_WR_INLINE },
	};
	struct rxe_queue_buf *sq, *rq;

	mark_queues(A, B, &sq, &rq);
	for (size_t i = 0; i < ARRAY_SIZE(slots); i++) {
		struct rxe_send_wqe *wqe = next_slot(sq);

		*wqe = (struct rxe_send_wqe){
			.wr = { .wr_id = i, .opcode = slots[i].opcode,
				.send_flags = slots[i].flags },
			.dma = { .length = slots[i].length, .num_sge = slots[i].num_sge },
		};
		publish_slot(sq);
		ASSERT_EQ(0, ring_doorbell(A));
		expect_reason(A->cq, i, slots[i].status, slots[i].reason);
		ep_connect(A, B);
	}
	transfer(A, IBV_WR_SEND, 100);
}

TEST_F(corrupt, receive_slot)
{
	struct rxe_queue_buf *sq, *rq;
	struct rxe_recv_wqe *wqe;

	mark_queues(A, B, &sq, &rq);
	wqe = next_slot(rq);
	*wqe = (struct rxe_recv_wqe){ .wr_id = 1, .dma = { .length = 8, .num_sge = 0x10000001 } };
	publish_slot(rq);
	post(A, IBV_WR_SEND, .id = 2, .len = 8);
	expect_error(B->cq, 1, IBV_WC_LOC_QP_OP_ERR, WR_SGE_COUNT);
	expect_error(A->cq, 2, IBV_WC_REM_OP_ERR, PEER_OPERATION);
}

TEST_F(corrupt, garbage_hurts_only_its_qp)
{
	struct endpoint other_a, other_b;
	struct rxe_queue_buf *sq, *rq;
	size_t sq_size, rq_size;

	ep_open_pair(&other_a, &other_b, &variant->opts);
	ep_connect(&other_a, &other_b);
	mark_queues(A, B, &sq, &rq);
	sq_size = provider_ring_size(sq);
	rq_size = provider_ring_size(rq);

	for (unsigned int seed = 0; seed < 20; seed++) {
		struct rxe_queue_buf header = *sq;

		/* Headers and indices too. First the receiver's, under a good send. */
		scribble(rq, rq_size, seed);
		post(A, IBV_WR_SEND, .len = 64);
		scribble(sq, sq_size, seed);
		ring_doorbell(A);
		transfer(&other_a, IBV_WR_SEND, 2000);

		*sq = header;
		ep_connect(A, B);
	}
	EXPECT_TRUE(has_pattern(A->buf, 3 * REGION, 1));
	EXPECT_TRUE(is_zero(B->buf, 3 * REGION));
}

TEST_HARNESS_MAIN
