// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Faults on work requests, completions and verbs, and raised events. */
#include <string.h>

#include "fault_fixture.h"

#define LENGTH 64

FAULT_FIXTURE(work);
VARIANT(work, two_devices);
VARIANT(work, one_device, .one_device = true, .mthca = true);

TEST_F(work, rnr_is_retried)
{
	uint64_t refused = read_counter(DEV_A, "out_of_buffer");
	uint64_t heard = read_counter(ep_device(B), "rnr_nak_retry_err");
	uint64_t rule = add_fault("rnr --count 3");

	post_recv(A, 1, 0, LENGTH);
	perform(B, IBV_WR_SEND, .len = LENGTH);
	expect_ok(A->cq, 1);
	EXPECT_EQ(refused + 3, read_counter(DEV_A, "out_of_buffer"));
	EXPECT_LT(heard, read_counter(ep_device(B), "rnr_nak_retry_err"));
	expect_why(A, "rule %lu turned a message away as if no receive were posted.", rule);
}

TEST_F(work, rnr_uses_up_retries)
{
	B->attr.rnr_retry = 2;
	ep_connect(A, B);
	add_fault("rnr");
	post_recv(A, 1, 0, LENGTH);
	post(B, IBV_WR_SEND, .len = LENGTH, .id = 2);
	expect_error(B->cq, 2, IBV_WC_RNR_RETRY_EXC_ERR, RNR_RETRY_EXCEEDED);
	expect_no_wc(A->cq);
}

TEST_F(work, complete_a_send)
{
	uint64_t rule = add_fault("complete --status rem_access_err --after 9 --count 1");
	uint64_t errors = read_counter(DEV_A, "req_cqe_error");

	fill_pattern(A->buf, 12 * LENGTH, 1);
	post_recv(A, 99, 0, 0);
	for (int i = 0; i < 12; i++)
		post(A, IBV_WR_RDMA_WRITE, .id = i, .len = LENGTH, .offset = i * LENGTH,
		     .remote_offset = i * LENGTH);
	for (int i = 0; i < 9; i++)
		expect_ok(A->cq, i);
	expect_error(A->cq, 9, IBV_WC_REM_ACCESS_ERR, INJECTED);
	for (int i = 0; i < 3; i++)
		EXPECT_EQ(IBV_WC_WR_FLUSH_ERR, wait_wc(A->cq).status);
	EXPECT_EQ(IBV_QPS_ERR, ep_state(A));
	EXPECT_TRUE(has_pattern(B->buf, 9 * LENGTH, 1));
	EXPECT_TRUE(is_zero(B->buf + 9 * LENGTH, 3 * LENGTH));
	EXPECT_EQ(errors + 3, read_counter(DEV_A, "req_cqe_error"));
	expect_why(A, "rule %lu completed a work request with rem_access_err.", rule);
}

TEST_F(work, complete_a_receive)
{
	uint64_t errors = read_counter(DEV_A, "resp_cqe_error");

	add_fault("complete --direction rx --status loc_prot_err --count 1");
	fill_pattern(B->buf, LENGTH, 1);
	post_recv(A, 1, 0, LENGTH);
	post_recv(A, 2, 0, LENGTH);
	post(B, IBV_WR_SEND, .len = LENGTH, .id = 3);
	expect_error(A->cq, 1, IBV_WC_LOC_PROT_ERR, INJECTED);
	expect_flush(A->cq, 2);
	expect_error(B->cq, 3, IBV_WC_REM_OP_ERR, PEER_OPERATION);
	EXPECT_TRUE(is_zero(A->buf, LENGTH));
	EXPECT_EQ(errors + 2, read_counter(DEV_A, "resp_cqe_error"));
}

TEST_F(work, hold_for_a_time)
{
	uint64_t rule = add_fault("hold --delay 150ms --count 1"), start = now_ms();

	perform(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
	EXPECT_GE(now_ms() - start, 150);
	expect_why(A, "rule %lu held completions back.", rule);
}

FAULT_FIXTURE(held);
RING_VARIANTS(held, .channel = true);

TEST_F(held, until_cleared)
{
	add_fault("hold --after 1 --count 1");
	perform(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
	ASSERT_EQ(0, ibv_req_notify_cq(A->cq, 0));
	for (int i = 0; i < 3; i++)
		post(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = i, .compare_add = 1);
	wait_until(__atomic_load_n((uint64_t *)B->buf, __ATOMIC_RELAXED) == 3);
	expect_no_wc(A->cq);
	EXPECT_FALSE(readable(A->channel->fd, 0));
	rxe_like("fault clear " DEV_A);
	EXPECT_EQ(A->cq, wait_cq_event(A->channel));
	for (int i = 0; i < 3; i++)
		expect_ok(A->cq, i);
}

TEST_F(held, while_the_cq_is_destroyed)
{
	add_fault("hold --delay 60s");
	post(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
	wait_until(fault_count("fired") == 1);
	ep_close(A);
}

FAULT_FIXTURE(held_xrc);
VARIANT(held_xrc, loopback, .type = IBV_QPT_XRC_SEND, .one_device = true);

TEST_F(held_xrc, entries_go_with_their_srq)
{
	add_fault("hold --direction rx --count 1");
	post_recv(B, 1, 0, 8);
	perform(A, IBV_WR_SEND, .len = 8);
	ASSERT_EQ(0, ibv_destroy_srq(B->srq));
	ep_add_xrc_srq(B);
	post_recv(B, 2, 0, 8);
	perform(A, IBV_WR_SEND, .len = 8);
	rxe_like("fault clear " DEV_A);
	expect_ok(B->cq, 2);
}

FAULT_FIXTURE(device);
VARIANT(device, srq, .srq = true);

TEST_F(device, complete_selects_an_opcode)
{
	add_fault("complete --opcode read --status IBV_WC_GENERAL_ERR");
	perform(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
	post(A, IBV_WR_RDMA_READ, .len = LENGTH, .id = 1, .unsignalled = true);
	expect_error(A->cq, 1, IBV_WC_GENERAL_ERR, INJECTED);
}

static int error_of(const void *object)
{
	return object ? 0 : errno;
}

/* The call fails once with the rule's error, and then works. */
#define fails_once(verb, ...)						\
	do {								\
		add_fault("fail --count 1 --errno EBUSY --verb " verb);	\
		for (int error = EBUSY, i = 0; i < 2; i++, error = 0)	\
			EXPECT_EQ(error, __VA_ARGS__);			\
	} while (0)

TEST_F(device, verbs_fail)
{
	struct ibv_srq_init_attr srq = { .attr = { 4, 1 } };
	union ibv_gid group = { .raw = { [10] = 0xff, 0xff, 239, 1, 2, 3 } };
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr attr;
	struct endpoint ud;

	ep_open(&ud, DEV_A, &(struct ep_opts){ .type = IBV_QPT_UD });
	ud.attr.qp_state = IBV_QPS_INIT;
	fails_once("open_device", error_of(ibv_open_device(A->ctx->device)));
	fails_once("alloc_pd", error_of(ibv_alloc_pd(A->ctx)));
	fails_once("reg_mr", error_of(ibv_reg_mr(A->pd, A->buf, LENGTH, 0)));
	fails_once("alloc_mw", error_of(ibv_alloc_mw(A->pd, IBV_MW_TYPE_2)));
	fails_once("create_ah", error_of(ibv_create_ah(A->pd, &A->attr.ah_attr)));
	fails_once("create_cq", error_of(ep_create_cq(A, 4)));
	fails_once("resize_cq", ibv_resize_cq(A->cq, 512));
	fails_once("create_srq", error_of(ibv_create_srq(A->pd, &srq)));
	fails_once("modify_srq", ibv_modify_srq(A->srq, &srq.attr, IBV_SRQ_LIMIT));
	fails_once("query_srq", ibv_query_srq(A->srq, &srq.attr));
	fails_once("create_qp", error_of(ep_create_qp(A)));
	fails_once("modify_qp", ibv_modify_qp(ud.qp, &ud.attr, ep_attr_mask(&ud, IBV_QPS_INIT)));
	fails_once("query_qp", ibv_query_qp(A->qp, &attr, IBV_QP_STATE, &init));
	fails_once("attach_mcast", ibv_attach_mcast(ud.qp, &group, 0));
	expect_device_why(DEV_A, "failed a call of create_cq.");
	perform(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
}

TEST_F(device, failing_verbs_spare_teardown_and_other_processes)
{
	add_fault("fail --verb alloc_pd --pid %d", getppid());
	EXPECT_EQ(0, error_of(ibv_alloc_pd(A->ctx)));
	add_fault("fail --verb alloc_pd --pid %d", getpid());
	EXPECT_EQ(ENOMEM, error_of(ibv_alloc_pd(A->ctx)));
	add_fault("fail --verb modify_qp");
	ep_move(A, IBV_QPS_ERR);
	ep_move(A, IBV_QPS_RESET);
}

static enum ibv_port_state port_state(const struct endpoint *ep)
{
	struct ibv_port_attr port;

	check(!ibv_query_port(ep->ctx, 1, &port));
	return port.state;
}

TEST_F(device, port_down_and_up)
{
	raise_event("port_down");
	expect_event(A->ctx, IBV_EVENT_PORT_ERR);
	EXPECT_EQ(IBV_PORT_DOWN, port_state(A));
	post(A, IBV_WR_RDMA_WRITE, .len = LENGTH, .id = 1);
	post(B, IBV_WR_RDMA_WRITE, .len = LENGTH, .id = 2);
	expect_no_wc(A->cq);
	expect_no_wc(B->cq);
	raise_event("port_up");
	expect_event(A->ctx, IBV_EVENT_PORT_ACTIVE);
	expect_device_why(DEV_A, "a user raised the event port_down.");
}

TEST_F(device, clear_brings_the_port_up)
{
	raise_event("IBV_EVENT_PORT_ERR");
	rxe_like("fault clear " DEV_A);
	expect_event(A->ctx, IBV_EVENT_PORT_ACTIVE);
	EXPECT_EQ(IBV_PORT_ACTIVE, port_state(A));
	perform(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
}

TEST_F(device, gid_change)
{
	raise_event("gid_change");
	expect_event(A->ctx, IBV_EVENT_GID_CHANGE);
	perform(A, IBV_WR_RDMA_WRITE, .len = LENGTH);
}

TEST_F(device, qp_fatal)
{
	/* It waits for a receive for ever. */
	post(A, IBV_WR_SEND, .len = LENGTH, .id = 1);
	raise_event("qp_fatal --qp %u", A->qp->qp_num);
	EXPECT_EQ(A->qp, expect_event(A->ctx, IBV_EVENT_QP_FATAL).element.qp);
	expect_flush(A->cq, 1);
	EXPECT_EQ(IBV_QPS_ERR, ep_state(A));
	expect_why(A, "a user raised the event qp_fatal.");
}

TEST_F(device, cq_fatal)
{
	raise_event("cq_fatal --qp %u", A->qp->qp_num);
	EXPECT_EQ(A->cq, expect_event(A->ctx, IBV_EVENT_CQ_ERR).element.cq);
	wait_until(ep_state(A) == IBV_QPS_ERR);
}

TEST_F(device, cq_fatal_by_number)
{
	const char *cqs = capture(0, "rdma resource show cq dev " DEV_A " pid %d", getpid());

	raise_event("cq_fatal --cq %lu", number_after(cqs, "cqn "));
	EXPECT_EQ(A->cq, expect_event(A->ctx, IBV_EVENT_CQ_ERR).element.cq);
}

TEST_F(device, srq_fatal)
{
	raise_event("srq_fatal --qp %u", A->qp->qp_num);
	EXPECT_EQ(A->srq, expect_event(A->ctx, IBV_EVENT_SRQ_ERR).element.srq);
	wait_until(ep_state(A) == IBV_QPS_ERR);
}

TEST_F(device, device_fatal)
{
	post(A, IBV_WR_SEND, .len = LENGTH, .id = 1);
	raise_event("device_fatal");
	expect_event(A->ctx, IBV_EVENT_DEVICE_FATAL);
	expect_flush(A->cq, 1);
	EXPECT_EQ(IBV_QPS_RTS, ep_state(B));
	expect_text(rxe_like("show " DEV_A), "qp 1: type GSI state RTS");
}

TEST_HARNESS_MAIN
