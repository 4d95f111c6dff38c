// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* What a program gets from the device's own provider, and does not from the stock one. */
#include <pthread.h>

#include "command.h"
#include "fixture.h"

#define DEPTH 15

static struct ibv_cq_ex *ex_of(struct ibv_cq *cq)
{
	return (struct ibv_cq_ex *)cq;
}

static int start_poll(struct ibv_cq *cq)
{
	return ibv_start_poll(ex_of(cq), &(struct ibv_poll_cq_attr){});
}

/* Returns how many writes were taken before the first ENOMEM. */
static int write_until_full(struct endpoint *ep, bool unsignalled)
{
	int posted = 0, err = 0;

	while (posted < 300 && !err) {
		err = try_post(ep, IBV_WR_RDMA_WRITE, .id = posted, .unsignalled = unsignalled);
		posted += !err;
		wait_for_sends(ep);
	}
	check(err == ENOMEM);
	return posted;
}

CONNECTED_FIXTURE(queues);
VARIANT(queues, rc, .cap = { DEPTH, DEPTH }, .split_cq = true);

TEST_F(queues, unsignalled_writes_fill_the_queue)
{
	EXPECT_EQ(DEPTH, write_until_full(A, true));
	expect_why(A, "none of its 15 requests is signaled");
	expect_text(rxe_like("why " DEV_A " --qp %u", A->qp->qp_num), "reported by the program");
}

TEST_F(queues, unpolled_writes_fill_the_queue)
{
	EXPECT_EQ(DEPTH, write_until_full(A, false));
	expect_why(A, "has not polled the completions");
	expect_ok(A->cq, 0);
	EXPECT_EQ(1, write_until_full(A, false));
}

TEST_F(queues, a_receive_slot_is_free_once_polled)
{
	for (int id = 0; id < DEPTH; id++) {
		post_recv(B, id, 0, 0);
		perform(A, IBV_WR_SEND);
	}
	EXPECT_EQ(ENOMEM, post_recv_sges(B, 99, NULL, 0));
	expect_why(B, "receive queue that already held its 15 requests");
	for (int id = 0; id < 3 * DEPTH; id++) {
		expect_ok(B->recv_cq, id);
		post_recv(B, id + DEPTH, 0, 0);
		perform(A, IBV_WR_SEND);
	}
}

TEST_F(queues, discarded_requests_take_no_slot)
{
	ep_move(A, IBV_QPS_RESET);
	ep_move(A, IBV_QPS_INIT);
	for (int i = 0; i < 3 * DEPTH; i++)
		ASSERT_EQ(EINVAL, try_post(A, IBV_WR_RDMA_WRITE));
	ep_move(A, IBV_QPS_RTR);
	ep_move(A, IBV_QPS_RTS);
	EXPECT_EQ(DEPTH, write_until_full(A, true));
}

/* No wait is needed: the entry is there when the post returns. */
TEST_F(queues, a_receive_in_the_error_state_is_flushed_at_once)
{
	struct ibv_wc wc;

	ep_move(A, IBV_QPS_ERR);
	for (int id = 0; id < 3 * DEPTH; id++) {
		post_recv(A, id, 0, 0);
		ASSERT_EQ(1, ibv_poll_cq(A->recv_cq, 1, &wc));
		EXPECT_EQ(id, wc.wr_id);
		EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, wc.status);
	}
}

TEST_F(queues, a_child_takes_over)
{
	int status;

	transfer(A, IBV_WR_SEND, 8);
	if (!fork()) {
		for (int id = 0; id < 3 * DEPTH; id++) {
			post_recv(B, id, 0, 0);
			perform(A, IBV_WR_SEND, .id = id);
			expect_ok(B->recv_cq, id);
		}
		_exit(0);
	}
	ASSERT_GT(wait(&status), 0);
	EXPECT_EQ(0, status);
}

TEST_F(queues, the_parent_goes_on_after_a_fork)
{
	int status;

	post_recv(B, 7, 0, 64);
	post(A, IBV_WR_RDMA_WRITE, .id = 1, .len = 64);
	if (!fork())
		_exit(0);
	ASSERT_GT(wait(&status), 0);
	fill_pattern(A->buf, 64, 3);
	expect_ok(A->cq, 1);
	perform(A, IBV_WR_SEND, .len = 64);
	expect_ok(B->recv_cq, 7);
	EXPECT_TRUE(has_pattern(B->buf, 64, 3));
}

CONNECTED_FIXTURE(shared);
VARIANT(shared, srq, .cap = { DEPTH, DEPTH }, .srq = true, .split_cq = true);

/* Returns how many receives the SRQ took. */
static int fill_srq(struct endpoint *ep, int first_id)
{
	int posted = 0;

	while (!post_recv_sges(ep, first_id + posted, NULL, 0))
		check(++posted < 300);
	return posted;
}

/* One receive stays unpolled on its own CQ while the others go round, and round a resize. */
TEST_F(shared, receives_are_polled_in_any_order)
{
	struct endpoint model = *B, slow, peer;

	model.recv_cq = ep_create_cq(B, 1);
	ep_open_sibling(&slow, &model);
	ep_open_sibling(&peer, A);
	ep_connect(&slow, &peer);
	ASSERT_EQ(DEPTH, fill_srq(B, 0));
	perform(&peer, IBV_WR_SEND);

	for (int id = 1; id < 4 * DEPTH; id++) {
		perform(A, IBV_WR_SEND);
		ASSERT_EQ(0, fill_srq(B, 0));
		expect_ok(B->recv_cq, id);
		ASSERT_EQ(1, fill_srq(B, id + DEPTH - 1));
	}
	ASSERT_EQ(0, ibv_modify_srq(B->srq, &(struct ibv_srq_attr){ 31 }, IBV_SRQ_MAX_WR));
	ASSERT_EQ(31 - DEPTH, fill_srq(B, 5 * DEPTH - 1));
	for (int id = 4 * DEPTH; id < 4 * DEPTH + 30; id++) {
		perform(A, IBV_WR_SEND);
		expect_ok(B->recv_cq, id);
	}
	expect_ok(slow.recv_cq, 0);
	ep_close(&slow);
	ep_close(&peer);
}

TEST_F(shared, cleaning_frees_receives)
{
	ASSERT_EQ(DEPTH, fill_srq(B, 0));
	for (int i = 0; i < 5; i++)
		perform(A, IBV_WR_SEND);
	ep_connect(A, B);
	EXPECT_EQ(5, fill_srq(B, 0));
}

TEST_F(shared, a_reset_in_mid_message_frees_the_receive)
{
	A->attr.retry_cnt = 0;
	A->attr.timeout = 10;
	ep_connect(A, B);
	post_recv(B, 0, 0, 4096);
	ASSERT_EQ(DEPTH - 1, fill_srq(B, 1));
	rxe_like("fault add " DEV_B " drop --direction rx --opcode send --after 1");
	post(A, IBV_WR_SEND, .len = 4096);
	EXPECT_EQ(IBV_WC_RETRY_EXC_ERR, wait_wc(A->cq).status);
	rxe_like("fault clear " DEV_B);
	ep_move(B, IBV_QPS_RESET);
	EXPECT_EQ(1, fill_srq(B, 0));
}

TEST_F(shared, held_entries_are_cleaned_too)
{
	struct endpoint other, peer;

	ep_open_sibling(&other, B);
	ep_open_sibling(&peer, A);
	ep_connect(&other, &peer);
	ASSERT_EQ(DEPTH, fill_srq(B, 0));
	rxe_like("fault add " DEV_B " hold --direction rx");
	for (int id = 0; id < 6; id++)
		perform(id % 2 ? &peer : A, IBV_WR_SEND);
	ep_close(&other);
	EXPECT_EQ(3, fill_srq(B, 100));
	expect_no_wc(B->recv_cq);
	rxe_like("fault clear " DEV_B);
	for (int id = 0; id < 6; id += 2)
		expect_ok(B->recv_cq, id);
	expect_no_wc(B->recv_cq);
	ep_close(&peer);
}

CONNECTED_FIXTURE(batches);
VARIANT(batches, rc, .cq_ex = true, .cqe = 15, .channel = true, .send_ops = ALL_SEND_OPS);

TEST_F(batches, the_polling_loop_gives_each_completion_once)
{
	uint64_t posted = 0, polled = 0;

	for (int round = 0; round < 12; round++) {
		int err;

		for (int i = 0; i < 3; i++)
			post(A, IBV_WR_RDMA_WRITE, .id = posted++);
		wait_for_sends(A);
		for (err = start_poll(A->cq); !err; err = ibv_next_poll(ex_of(A->cq)))
			ASSERT_EQ(polled++, ex_of(A->cq)->wr_id);
		ASSERT_EQ(ENOENT, err);
		ibv_end_poll(ex_of(A->cq));
		ASSERT_EQ(posted, polled);
	}
}

static void *destroy_qp(void *ep)
{
	ep_close(ep);
	return NULL;
}

static void *reset_qp(void *ep)
{
	ep_move(ep, IBV_QPS_RESET);
	return NULL;
}

/* The CQ holds 0 and 3 and 5 of @a, and 1, 2 and 4 of a QP that goes after 1 has been read. */
static void interrupt_batch(struct endpoint *a, void *(*action)(void *), bool in_thread)
{
	struct ibv_cq_ex *cq = ex_of(a->cq);
	struct endpoint doomed, peer;
	pthread_t thread;

	ep_open_sibling(&doomed, a);
	ep_open_sibling(&peer, a->peer);
	ep_connect(&doomed, &peer);
	for (int id = 0; id < 6; id++) {
		struct endpoint *ep = id == 0 || id == 3 || id == 5 ? a : &doomed;

		post(ep, IBV_WR_RDMA_WRITE, .id = id);
		wait_for_sends(ep);
	}

	check(!start_poll(a->cq) && cq->wr_id == 0 && !ibv_next_poll(cq) && cq->wr_id == 1);
	if (in_thread)
		check(!pthread_create(&thread, NULL, action, &doomed) &&
		      !pthread_join(thread, NULL));
	else
		action(&doomed);
	check(cq->wr_id == 1 && ibv_wc_read_opcode(cq) == IBV_WC_RDMA_WRITE);
	check(!ibv_next_poll(cq) && cq->wr_id == 3 && !ibv_next_poll(cq) && cq->wr_id == 5);
	check(ibv_next_poll(cq) == ENOENT);
	ibv_end_poll(cq);
	check(start_poll(a->cq) == ENOENT);
	ep_close(&doomed);
	ep_close(&peer);
}

TEST_F(batches, a_qp_may_go_in_mid_poll)
{
	for (int in_thread = 0; in_thread < 2; in_thread++) {
		interrupt_batch(A, destroy_qp, in_thread);
		interrupt_batch(A, reset_qp, in_thread);
	}
}

TEST_F(batches, arming_and_resizing_in_mid_poll)
{
	post(A, IBV_WR_RDMA_WRITE, .id = 1);
	wait_until(!start_poll(A->cq));
	ASSERT_EQ(0, ibv_req_notify_cq(A->cq, 0));
	ASSERT_EQ(0, ibv_resize_cq(A->cq, 100));
	ibv_end_poll(ex_of(A->cq));
	perform(A, IBV_WR_RDMA_WRITE);
	EXPECT_EQ(A->cq, wait_cq_event(A->channel));
}

static struct ibv_qp_ex *begin(struct endpoint *ep, uint64_t id)
{
	struct ibv_qp_ex *qp = ibv_qp_to_qp_ex(ep->qp);

	ibv_wr_start(qp);
	qp->wr_id = id;
	qp->wr_flags = IBV_SEND_SIGNALED;
	return qp;
}

TEST_F(batches, an_inline_list_arrives_whole)
{
	struct ibv_data_buf pieces[] = { { "hello", 5 }, { NULL, 0 }, { " you", 4 } };
	struct ibv_qp_ex *qp = begin(A, 1);

	post_recv(B, 2, 0, 100);
	ibv_wr_send(qp);
	ibv_wr_set_inline_data_list(qp, 3, pieces);
	ASSERT_EQ(0, ibv_wr_complete(qp));
	expect_ok(A->cq, 1);
	EXPECT_EQ(9, expect_ok(B->cq, 2).byte_len);
	EXPECT_STREQ("hello you", (char *)B->buf);

	/* Each piece fits, but the two do not. */
	pieces[0] = (struct ibv_data_buf){ A->buf, A->opts.cap.max_inline_data };
	ibv_wr_send(begin(A, 3));
	ibv_wr_set_inline_data_list(qp, 3, pieces);
	EXPECT_EQ(EINVAL, ibv_wr_complete(qp));
	expect_why(A, "had %u bytes of inline data", A->opts.cap.max_inline_data + 4);
}

TEST_F(batches, unequal_sges_arrive_whole)
{
	struct ibv_sge sges[] = { ep_sge(A, 0, 3), ep_sge(A, 3, 2000), ep_sge(A, 2003, 17) };
	struct ibv_qp_ex *qp = begin(A, 1);

	fill_pattern(A->buf, 2020, 5);
	post_recv(B, 2, 0, 4096);
	ibv_wr_send(qp);
	ibv_wr_set_sge_list(qp, 3, sges);
	ASSERT_EQ(0, ibv_wr_complete(qp));
	EXPECT_EQ(2020, expect_ok(B->cq, 2).byte_len);
	EXPECT_TRUE(has_pattern(B->buf, 2020, 5));
}

TEST_F(batches, too_many_sges_are_explained)
{
	struct ibv_sge sges[33] = {};
	struct ibv_send_wr wr = { .sg_list = sges, .num_sge = 33 };

	EXPECT_EQ(EINVAL, post_send_wr(A, &wr));
	expect_why(A, "had 33 SGEs, but its queue allows %u.", A->opts.cap.max_send_sge);
	EXPECT_EQ(EINVAL, post_recv_sges(B, 0, sges, 32));
	expect_why(B, "had 32 SGEs, but its queue allows %u.", B->opts.cap.max_recv_sge);
}

TEST_F(batches, empty_cq_is_explained)
{
	EXPECT_EQ(EINVAL, ibv_resize_cq(A->cq, 0));
	expect_device_why(DEV_A, "cqe 0, but it must be from 1 to");
	EXPECT_NULL(ep_create_cq(B, 0));
	expect_device_why(DEV_B, "cqe 0, but it must be from 1 to");
}

TEST_F(batches, masked_atomics_join_in_order)
{
	struct rxe_like_masked_atomic op = {
		.remote_addr = (uintptr_t)B->buf, .rkey = B->mr->rkey, .result = ep_sge(A, 0, 8),
		.compare_add = 0x0101, .compare_add_mask = 0x8080,
	};
	struct ibv_qp_ex *qp = begin(A, 1);
	uint64_t value = 0x01ff;

	ibv_wr_rdma_write(qp, B->mr->rkey, (uintptr_t)B->buf);
	ibv_wr_set_inline_data(qp, &value, sizeof(value));
	qp->wr_id = 2;
	ASSERT_EQ(0, rxe_like_wr_masked_fetch_add(qp, &op));
	ASSERT_EQ(0, rxe_like_post_masked_fetch_add(A->qp, 3, IBV_SEND_SIGNALED, &op));
	op.compare_add_mask = 0;
	op.swap = 0xab0000;
	op.swap_mask = 0xff0000;
	qp->wr_id = 4;
	ASSERT_EQ(0, rxe_like_wr_masked_cmp_swp(qp, &op));
	expect_no_wc(A->cq);
	ASSERT_EQ(0, ibv_wr_complete(qp));
	for (int id = 1; id <= 4; id++)
		expect_ok(A->cq, id);
	EXPECT_EQ(0x0301, *ep_word(A, 0));
	EXPECT_EQ(0xab0301, *ep_word(B, 0));

	EXPECT_EQ(EINVAL, rxe_like_wr_masked_cmp_swp(qp, &op));
	ASSERT_EQ(0, rxe_like_wr_masked_cmp_swp(begin(A, 5), &op));
	op.result.length = 4;
	EXPECT_EQ(EINVAL, rxe_like_wr_masked_cmp_swp(qp, &op));
	EXPECT_EQ(EINVAL, ibv_wr_complete(qp));
	expect_no_wc(A->cq);
}

TEST_F(batches, advice_reaches_the_device)
{
	struct ibv_mr *mr = ep_reg(A, 0, 8192, IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_ON_DEMAND);
	struct ibv_sge sge = { (uintptr_t)A->buf, 8192, mr->lkey };

	EXPECT_EQ(0, ibv_advise_mr(A->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
				   IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1));
	sge.length++;
	EXPECT_NE(0, ibv_advise_mr(A->pd, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE,
				   IBV_ADVISE_MR_FLAG_FLUSH, &sge, 1));
}

#define THREADS	3
#define EACH	300

struct crowd {
	struct endpoint *ep;
	int next_id, polled;
	uint8_t seen[THREADS * EACH];
};

static void poll_once(struct crowd *crowd, bool extended)
{
	struct ibv_cq *cq = crowd->ep->cq;
	struct ibv_wc wc;

	if (extended ? start_poll(cq) : ibv_poll_cq(cq, 1, &wc) < 1) {
		sched_yield();
		return;
	}
	if (extended) {
		wc = (struct ibv_wc){ .wr_id = ex_of(cq)->wr_id, .status = ex_of(cq)->status };
		ibv_end_poll(ex_of(cq));
	}
	check(!wc.status);
	if (wc.wr_id >= THREADS * EACH)
		return;
	check(!__atomic_fetch_add(&crowd->seen[wc.wr_id], 1, __ATOMIC_RELAXED));
	__atomic_fetch_add(&crowd->polled, 1, __ATOMIC_RELAXED);
}

static int post_either_way(struct endpoint *ep, int id)
{
	struct ibv_qp_ex *qp;

	if (id % 2)
		return try_post(ep, IBV_WR_RDMA_WRITE, .id = id);
	qp = begin(ep, id);
	ibv_wr_rdma_write(qp, 0, 0);
	ibv_wr_set_sge(qp, 0, 0, 0);
	return ibv_wr_complete(qp);
}

static void *post_and_poll(void *data)
{
	struct crowd *crowd = data;
	int id, err;

	while ((id = __atomic_fetch_add(&crowd->next_id, 1, __ATOMIC_RELAXED)) < THREADS * EACH) {
		while ((err = post_either_way(crowd->ep, id)) == ENOMEM)
			poll_once(crowd, id & 2);
		check(!err);
	}
	while (__atomic_load_n(&crowd->polled, __ATOMIC_RELAXED) < THREADS * EACH)
		poll_once(crowd, id++ & 1);
	return NULL;
}

CONNECTED_FIXTURE(threads);
VARIANT(threads, rc, .cq_ex = true, .cap = { DEPTH, DEPTH }, .send_ops = ALL_SEND_OPS);

/* Meanwhile other QPs of the CQ come, complete and go, and the CQ changes its size. */
TEST_F(threads, share_a_qp_and_a_cq)
{
	struct crowd crowd = { A };
	pthread_t threads[THREADS];
	struct endpoint guest, peer;
	int round = 0;

	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_create(&threads[i], NULL, post_and_poll, &crowd));
	do {
		ep_open_sibling(&guest, A);
		ep_open_sibling(&peer, B);
		ep_connect(&guest, &peer);
		for (int i = 0; i < 10; i++)
			post(&guest, IBV_WR_RDMA_WRITE, .id = -1);
		ep_close(&guest);
		ep_close(&peer);
		check(!ibv_resize_cq(A->cq, 63 + round++ % 2 * 64));
	} while (__atomic_load_n(&crowd.polled, __ATOMIC_RELAXED) < THREADS * EACH);
	for (int i = 0; i < THREADS; i++)
		ASSERT_EQ(0, pthread_join(threads[i], NULL));
	expect_no_wc(A->cq);
}

TEST(removal_under_a_live_program)
{
	struct endpoint a, b;
	struct ibv_wc wc;
	int err;

	run("ip link add rlgone up type dummy && ip address add 198.51.100.1/24 dev rlgone && %s",
	    "rdma link add rlgone type rxe_like netdev rlgone");
	ep_open(&a, "rlgone", &(struct ep_opts){ .channel = true });
	ep_open_sibling(&b, &a);
	ep_connect(&a, &b);
	post(&a, IBV_WR_RDMA_WRITE, .id = 1);
	wait_for_sends(&a);
	run("rdma link delete rlgone && ip link delete rlgone");

	expect_event(a.ctx, IBV_EVENT_DEVICE_FATAL);
	expect_ok(a.cq, 1);
	EXPECT_EQ(EIO, try_post(&a, IBV_WR_RDMA_WRITE));
	EXPECT_EQ(0, ibv_req_notify_cq(a.cq, 0));
	/* Older kernels' RDMA core turns EIO into EINVAL here. */
	err = ibv_resize_cq(a.cq, 1000);
	EXPECT_TRUE(err == EIO || err == EINVAL);
	EXPECT_EQ(0, ibv_poll_cq(a.cq, 1, &wc));
	EXPECT_EQ(0, ibv_destroy_qp(a.qp));
	EXPECT_EQ(0, ibv_close_device(a.ctx));
}

TEST_HARNESS_MAIN
