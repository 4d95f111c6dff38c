// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Completion queues, in both formats. */
#include <pthread.h>

#include "fixture.h"

static void complete_writes(struct endpoint *ep, int first_id, int count)
{
	for (int i = 0; i < count; i++)
		post(ep, IBV_WR_RDMA_WRITE, .id = first_id + i);
	wait_for_sends(ep);
}

static void expect_ids(struct ibv_cq *cq, int first_id, int count)
{
	struct ibv_wc wc;

	for (int i = 0; i < count; i++)
		expect_ok(cq, first_id + i);
	check(!ibv_poll_cq(cq, 1, &wc));
}

CONNECTED_FIXTURE(cq);
RING_VARIANTS(cq, .cqe = 15, .channel = true);

TEST_F(cq, polls_in_batches)
{
	struct ibv_wc wc[8];

	for (int lap = 0; lap < 5; lap++) {
		complete_writes(A, 0, 11);
		EXPECT_EQ(0, ibv_poll_cq(A->cq, 0, wc));
		ASSERT_EQ(8, ibv_poll_cq(A->cq, 8, wc));
		EXPECT_EQ(7, wc[7].wr_id);
		ASSERT_EQ(3, ibv_poll_cq(A->cq, 8, wc));
		EXPECT_EQ(10, wc[2].wr_id);
	}
}

TEST_F(cq, one_event_for_each_arming)
{
	complete_writes(A, 0, 1);
	expect_ids(A->cq, 0, 1);
	EXPECT_FALSE(readable(A->channel->fd, 0));
	for (int i = 0; i < 3; i++) {
		ASSERT_EQ(0, ibv_req_notify_cq(A->cq, 0));
		complete_writes(A, 0, 2);
		EXPECT_EQ(A->cq, wait_cq_event(A->channel));
		expect_ids(A->cq, 0, 2);
		EXPECT_FALSE(readable(A->channel->fd, 0));
	}
}

TEST_F(cq, solicited_events)
{
	static const enum ibv_wr_opcode ops[] = { IBV_WR_SEND, IBV_WR_RDMA_WRITE_WITH_IMM };

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		ASSERT_EQ(0, ibv_req_notify_cq(B->cq, 1));
		transfer(A, ops[i], 3000);
		transfer(B, ops[i], 8);
		EXPECT_FALSE(readable(B->channel->fd, QUIET_MS));
		post_recv(B, 1, 0, 3000);
		perform(A, ops[i], .len = 3000, .flags = IBV_SEND_SOLICITED);
		EXPECT_EQ(B->cq, wait_cq_event(B->channel));
		expect_ok(B->cq, 1);
	}

	/* The wider request wins. */
	ibv_req_notify_cq(B->cq, 0);
	ibv_req_notify_cq(B->cq, 1);
	transfer(A, IBV_WR_SEND, 8);
	wait_cq_event(B->channel);

	/* An error is always solicited. */
	ibv_req_notify_cq(B->cq, 1);
	post_recv(B, 2, 0, 8);
	ep_move(B, IBV_QPS_ERR);
	wait_cq_event(B->channel);
	expect_flush(B->cq, 2);
}

TEST_F(cq, resize_keeps_entries)
{
	/* The waiting entries straddle the ring's end. */
	complete_writes(A, 0, 10);
	expect_ids(A->cq, 0, 10);
	complete_writes(A, 0, 12);

	EXPECT_EQ(EINVAL, ibv_resize_cq(A->cq, 7));
	EXPECT_EQ(EINVAL, ibv_resize_cq(A->cq, 0));
	EXPECT_EQ(EINVAL, ibv_resize_cq(A->cq, 1 << 22));
	EXPECT_EQ(15, A->cq->cqe);
	ASSERT_EQ(0, ibv_resize_cq(A->cq, 50));
	EXPECT_EQ(63, A->cq->cqe);
	complete_writes(A, 12, 40);
	for (int id = 0; id < 49; id++)
		expect_ok(A->cq, id);

	ASSERT_EQ(0, ibv_req_notify_cq(A->cq, 0));
	ASSERT_EQ(0, ibv_resize_cq(A->cq, 3));
	expect_ids(A->cq, 49, 3);
	complete_writes(A, 0, 3);
	wait_cq_event(A->channel);
	expect_ids(A->cq, 0, 3);
}

#define ROUNDS 300

static void *keep_busy(void *ep)
{
	for (int id = 0; id < ROUNDS; id++) {
		post(ep, IBV_WR_RDMA_WRITE, .id = 2 * id);
		post(ep, IBV_WR_RDMA_WRITE, .id = 2 * id + 1);
		expect_ids(((struct endpoint *)ep)->cq, 2 * id, 2);
	}
	return NULL;
}

TEST_F(cq, resize_under_traffic)
{
	pthread_t thread;
	int cqe = 0;

	ASSERT_EQ(0, pthread_create(&thread, NULL, keep_busy, A));
	while (pthread_tryjoin_np(thread, NULL)) {
		check(!ibv_resize_cq(A->cq, 3 + cqe++ % 20));
		usleep(200);
	}
}

TEST_F(cq, overrun_overwrites_nothing)
{
	bool cq_failed = false, qp_failed = false;
	struct ibv_async_event event;

	complete_writes(A, 0, 15);
	EXPECT_FALSE(readable(A->ctx->async_fd, 0));
	post(A, IBV_WR_RDMA_WRITE, .id = 99);
	while (!cq_failed || !qp_failed) {
		ASSERT_TRUE(readable(A->ctx->async_fd, WAIT_MS));
		ASSERT_EQ(0, ibv_get_async_event(A->ctx, &event));
		ibv_ack_async_event(&event);
		cq_failed |= event.event_type == IBV_EVENT_CQ_ERR && event.element.cq == A->cq;
		qp_failed |= event.event_type == IBV_EVENT_QP_FATAL && event.element.qp == A->qp;
	}
	EXPECT_EQ(IBV_QPS_ERR, ep_state(A));
	expect_ids(A->cq, 0, 15);
}

TEST_F(cq, busy_cq_stays)
{
	EXPECT_EQ(EBUSY, ibv_destroy_cq(A->cq));
	transfer(A, IBV_WR_SEND, 8);
}

TEST_F(cq, every_vector)
{
	int vectors = A->ctx->num_comp_vectors;

	EXPECT_GE(vectors, sysconf(_SC_NPROCESSORS_ONLN));
	EXPECT_NULL(ibv_create_cq(A->ctx, 1, NULL, A->channel, vectors));
	for (int vector = 0; vector < vectors; vector++) {
		ASSERT_EQ(0, ibv_destroy_qp(A->qp) ?: ibv_destroy_cq(A->cq));
		A->cq = ibv_create_cq(A->ctx, 1, self, A->channel, vector);
		A->recv_cq = A->cq;
		A->qp = ep_create_qp(A);
		ASSERT_NE(NULL, A->qp);
		ep_connect(A, B);
		ibv_req_notify_cq(A->cq, 0);
		perform(A, IBV_WR_RDMA_WRITE);
		EXPECT_EQ(self, wait_cq_event(A->channel)->cq_context);
	}
}

CONNECTED_FIXTURE(cleaning);
RING_VARIANTS(cleaning, .cqe = 15, .split_cq = true);
VARIANT(cleaning, mthca_srq, .cqe = 15, .split_cq = true, .mthca = true, .srq = true);

/* On both of A's CQs, across the rings' ends: ids 0 to 4 between entries of @doomed. */
static void interleave(struct endpoint *a, struct endpoint *doomed, struct endpoint *peer)
{
	ep_open_sibling(doomed, a);
	ep_open_sibling(peer, a->peer);
	ep_connect(doomed, peer);
	for (int i = 0; i < 10; i++) {
		transfer(a, IBV_WR_RDMA_WRITE, 0);
		transfer(a->peer, IBV_WR_SEND, 0);
	}
	for (int i = 0; i < 11; i++) {
		struct endpoint *ep = i % 2 ? a : doomed;
		int id = i % 2 ? i / 2 : 99;

		complete_writes(ep, id, 1);
		post_recv(ep, id, 0, 0);
		perform(ep->peer, IBV_WR_SEND);
	}
}

static void expect_cleaned(struct endpoint *a)
{
	/* The slots are free again, too. */
	complete_writes(a, 5, 10);
	expect_ids(a->cq, 0, 15);
	expect_ids(a->recv_cq, 0, 5);
}

TEST_F(cleaning, on_destroy)
{
	struct endpoint doomed, peer;

	interleave(A, &doomed, &peer);
	ep_close(&doomed);
	expect_cleaned(A);
	ep_close(&peer);
}

TEST_F(cleaning, on_reset)
{
	struct endpoint doomed, peer;

	interleave(A, &doomed, &peer);
	ep_connect(&doomed, &peer);
	expect_cleaned(A);
	transfer(&doomed, IBV_WR_SEND, 8);
	ep_close(&doomed);
	ep_close(&peer);
}

CONNECTED_FIXTURE(extended);
RING_VARIANTS(extended, .cq_ex = true, .type = IBV_QPT_UD, .cqe = 7);

TEST_F(extended, readers)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)B->cq;
	struct ibv_poll_cq_attr attr = {};

	for (int lap = 0; lap < 10; lap++) {
		EXPECT_EQ(ENOENT, ibv_start_poll(cq, &attr));
		post_recv(B, 1, 0, 100);
		perform(A, IBV_WR_SEND_WITH_IMM, .len = 10, .imm = IMM);

		wait_until(!ibv_start_poll(cq, &attr));
		EXPECT_EQ(1, cq->wr_id);
		EXPECT_EQ(IBV_WC_SUCCESS, cq->status);
		EXPECT_EQ(IBV_WC_RECV, ibv_wc_read_opcode(cq));
		EXPECT_EQ(GRH_SIZE + 10, ibv_wc_read_byte_len(cq));
		EXPECT_EQ(htobe32(IMM), ibv_wc_read_imm_data(cq));
		EXPECT_EQ(IBV_WC_GRH | IBV_WC_WITH_IMM, ibv_wc_read_wc_flags(cq));
		EXPECT_EQ(B->qp->qp_num, ibv_wc_read_qp_num(cq));
		EXPECT_EQ(A->qp->qp_num, ibv_wc_read_src_qp(cq));
		EXPECT_EQ(B->opts.ipv6 ? 0 : 2, ibv_wc_read_sl(cq));
		EXPECT_EQ(0, ibv_wc_read_slid(cq) | ibv_wc_read_dlid_path_bits(cq));
		ibv_end_poll(cq);

		ASSERT_EQ(0, post_recv_sges(B, 2, &(struct ibv_sge){ 1, 100, 0xbad }, 1));
		perform(A, IBV_WR_SEND, .len = 10);
		wait_until(!ibv_start_poll(cq, &attr));
		EXPECT_EQ(2, cq->wr_id);
		EXPECT_EQ(IBV_WC_LOC_PROT_ERR, cq->status);
		EXPECT_EQ(RXE_LIKE_REASON_KEY_UNKNOWN, ibv_wc_read_vendor_err(cq));
		ibv_end_poll(cq);
		ep_connect(A, B);
	}
}

TEST_F(extended, next_poll)
{
	struct ibv_cq_ex *cq = (struct ibv_cq_ex *)A->cq;
	struct ibv_poll_cq_attr attr = {};

	for (int id = 0; id < 5; id++)
		post(A, IBV_WR_SEND, .id = id);
	wait_for_sends(A);
	ASSERT_EQ(0, ibv_resize_cq(A->cq, 100));
	for (int id = 0; id < 5; id++) {
		ASSERT_EQ(0, id ? ibv_next_poll(cq) : ibv_start_poll(cq, &attr));
		EXPECT_EQ(id, cq->wr_id);
	}
	EXPECT_EQ(ENOENT, ibv_next_poll(cq));
	ibv_end_poll(cq);
	transfer(B, IBV_WR_SEND, 8);
}

TEST_F(extended, unsupported_flags)
{
	struct ibv_cq_init_attr_ex attr = {
		.cqe = 1,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = on_stock_provider() ? IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN : 1 << 7,
	};

	EXPECT_NULL(ibv_create_cq_ex(A->ctx, &attr));
	EXPECT_EQ(EOPNOTSUPP, errno);
	attr.flags = 0;
	attr.wc_flags = on_stock_provider() ? IBV_WC_EX_WITH_COMPLETION_TIMESTAMP :
					      IBV_WC_EX_WITH_FLOW_TAG;
	EXPECT_NULL(ibv_create_cq_ex(A->ctx, &attr));
}

TEST_HARNESS_MAIN
