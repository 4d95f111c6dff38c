// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A device reports and enforces the limits that "rxe-like set" gives it. */
#include "command.h"
#include "fixture.h"

#define set(...) rxe_like("set " DEV_A " " __VA_ARGS__)

FIXTURE(limits) {
	struct endpoint a, b;
};

FIXTURE_SETUP(limits)
{
	ep_open_pair(A, B, NULL);
	ep_connect(A, B);
}

FIXTURE_TEARDOWN_PARENT(limits)
{
	set("profile none");
}

static struct ibv_device_attr query(const struct endpoint *ep)
{
	struct ibv_device_attr attr;

	check(!ibv_query_device(ep->ctx, &attr));
	return attr;
}

static bool qp_fits(const struct endpoint *ep, struct ibv_qp_cap cap)
{
	struct endpoint other = *ep;
	struct ibv_qp *qp;

	other.opts.cap = cap;
	qp = ep_create_qp(&other);
	check(qp ? !ibv_destroy_qp(qp) : errno == EINVAL || errno == ENOMEM);
	return qp;
}

#define fits(...) qp_fits(A, (struct ibv_qp_cap){ __VA_ARGS__ })

static struct ibv_srq *create_srq(const struct endpoint *ep, uint32_t depth, uint32_t sges)
{
	return ibv_create_srq(ep->pd, &(struct ibv_srq_init_attr){ .attr = { depth, sges } });
}

TEST_F(limits, e810)
{
	set("profile e810");
	EXPECT_EQ(4063, query(A).max_qp_wr);
	EXPECT_EQ(13, query(A).max_sge);
	EXPECT_EQ(262141, query(A).max_pd);
	EXPECT_EQ(0, query(A).max_srq);
	EXPECT_EQ(IBV_ATOMIC_NONE, query(A).atomic_cap);
	EXPECT_TRUE(fits(4063, 1, 13, 13, 101));
	EXPECT_FALSE(fits(4064, 1, 1, 1, 0));
	EXPECT_FALSE(fits(1, 4064, 1, 1, 0));
	EXPECT_FALSE(fits(1, 1, 14, 1, 0));
	EXPECT_FALSE(fits(1, 1, 1, 14, 0));
	EXPECT_FALSE(fits(1, 1, 1, 1, 102));
	EXPECT_EQ(NULL, create_srq(A, 1, 1));
	expect_device_why(DEV_A, "needed 102 of max_inline_data, but the device allows 101.");
}

static struct ibv_device_attr_ex query_ex(const struct endpoint *ep)
{
	struct ibv_device_attr_ex attr;

	check(!ibv_query_device_ex(ep->ctx, NULL, &attr));
	return attr;
}

static int moderate(const struct endpoint *ep, uint16_t count, uint16_t period)
{
	return ibv_modify_cq(ep->cq, &(struct ibv_modify_cq_attr){ IBV_CQ_ATTR_MODERATE,
								   { count, period } });
}

TEST_F(limits, what_is_not_advertised_is_refused)
{
	struct ibv_cq_init_attr_ex timed = { 1, .wc_flags = IBV_WC_EX_WITH_COMPLETION_TIMESTAMP };
	struct ibv_device_attr_ex attr;

	set("profile e810 timestamps 0");
	attr = query_ex(A);
	EXPECT_FALSE((query(A).device_cap_flags | attr.device_cap_flags_ex) & IBV_DEVICE_XRC);
	EXPECT_TRUE(!open_xrcd(A->ctx, -1) && errno == EOPNOTSUPP);
	A->opts.type = IBV_QPT_XRC_SEND;
	EXPECT_TRUE(!ep_create_qp(A) && errno == EOPNOTSUPP);
	EXPECT_EQ(0, attr.max_dm_size);
	EXPECT_NULL(ibv_alloc_dm(A->ctx, &(struct ibv_alloc_dm_attr){ .length = 64 }));
	EXPECT_EQ(0, attr.cq_mod_caps.max_cq_count);
	EXPECT_NE(0, moderate(A, 2, 2));
	EXPECT_EQ(0, attr.packet_pacing_caps.supported_qpts);
	EXPECT_NE(0, ibv_modify_qp_rate_limit(A->qp, &(struct ibv_qp_rate_limit_attr){ 1000 }));
	EXPECT_EQ(0, attr.completion_timestamp_mask);
	EXPECT_TRUE(!ibv_create_cq_ex(A->ctx, &timed) && errno == EOPNOTSUPP);
}

TEST_F(limits, e810_has_no_atomics)
{
	set("profile e810");
	ep_close(A);
	ep_open(A, DEV_A, NULL);
	ep_connect(A, B);
	post(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 1, .compare_add = 1);
	expect_error(A->cq, 1, IBV_WC_LOC_QP_OP_ERR, WR_OPCODE);
	ep_connect(A, B);
	post(B, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 2, .compare_add = 1);
	expect_error(B->cq, 2, IBV_WC_REM_INV_REQ_ERR, PEER_INVALID_REQUEST);
	EXPECT_TRUE(is_zero(A->buf, 8) && is_zero(B->buf, 8));
}

/* As on the NIC, limits that can each be reached cannot be reached together. */
TEST_F(limits, connectx)
{
	set("profile connectx");
	EXPECT_EQ(16, query(A).max_qp_rd_atom);
	EXPECT_EQ(IBV_ATOMIC_HCA, query(A).atomic_cap);
	EXPECT_EQ(IBV_ATOMIC_GLOB, query(B).atomic_cap);
	EXPECT_EQ(262144, query_ex(A).max_dm_size);
	EXPECT_EQ(0, moderate(A, 2, 4095));
	EXPECT_EQ(EINVAL, moderate(A, 2, 4096));
	EXPECT_TRUE(fits(8192, 1, 1, 1, 0));
	EXPECT_TRUE(fits(1, 1, 30, 1, 828));
	EXPECT_FALSE(fits(1, 1, 31, 1, 0));
	EXPECT_FALSE(fits(1, 1, 1, 1, 829));
	EXPECT_FALSE(fits(8192, 1, 30, 1, 0));
	expect_device_why(DEV_A, "of max_sq_size, but the device allows 2097152.");
}

TEST_F(limits, a_profile_replaces_earlier_limits)
{
	struct ibv_device_attr own = query(A);

	set("max_qp_wr 100 profile e810");
	EXPECT_EQ(100, query(A).max_qp_wr);
	set("profile connectx");
	EXPECT_EQ(own.max_srq, query(A).max_srq);
	set("profile none");
	EXPECT_EQ(own.max_qp_wr, query(A).max_qp_wr);
	EXPECT_EQ(own.max_qp_wr, query(B).max_qp_wr);
}

TEST_F(limits, sizes)
{
	set("max_cqe 100 max_srq_wr 10 max_srq_sge 2 max_qp_rd_atom 4 max_wqe_size 512");
	EXPECT_NE(NULL, ep_create_cq(A, 100));
	EXPECT_EQ(NULL, ep_create_cq(A, 101));
	EXPECT_EQ(NULL, rxe_like_create_cq(A->ctx, 101, NULL, NULL, 0));
	EXPECT_NE(0, ibv_resize_cq(A->cq, 101));
	EXPECT_NE(NULL, create_srq(A, 10, 2));
	EXPECT_EQ(NULL, create_srq(A, 11, 2));
	EXPECT_EQ(NULL, create_srq(A, 10, 3));
	EXPECT_TRUE(fits(1, 1, 16, 1, 252));
	EXPECT_FALSE(fits(1, 1, 17, 1, 0));
	EXPECT_FALSE(fits(1, 1, 1, 1, 253));

	ep_move(A, IBV_QPS_RESET);
	ep_move(A, IBV_QPS_INIT);
	A->attr.qp_state = IBV_QPS_RTR;
	A->attr.max_dest_rd_atomic = 5;
	EXPECT_EQ(EINVAL, ibv_modify_qp(A->qp, &A->attr, ep_attr_mask(A, IBV_QPS_RTR)));
	A->attr.max_dest_rd_atomic = 4;
	ep_move(A, IBV_QPS_RTR);
}

TEST_F(limits, one_send_sge_stays)
{
	expect_text(capture(1, "rxe-like set " DEV_A " max_send_sge 0"), "cannot be 0");
	EXPECT_LT(0, query(A).max_sge);
}

TEST_F(limits, message_size)
{
	struct ibv_port_attr port;

	set("max_msg_sz 1000");
	ep_close(A);
	ep_open(A, DEV_A, NULL);
	ep_connect(A, B);
	ASSERT_EQ(0, ibv_query_port(A->ctx, 1, &port));
	EXPECT_EQ(1000, port.max_msg_sz);
	perform(A, IBV_WR_RDMA_WRITE, .len = 1000);
	post(A, IBV_WR_RDMA_WRITE, .len = 1001, .id = 1);
	expect_error(A->cq, 1, IBV_WC_LOC_LEN_ERR, WR_LENGTH);
}

#define MOST 8

/* The kernel's own objects take some of the room. What is destroyed makes room again. */
#define runs_out(destroy, ...)						\
	do {								\
		void *last = NULL, *next;				\
		int made = 0;						\
									\
		for (; made <= MOST && (next = __VA_ARGS__); made++)	\
			last = next;					\
		ASSERT_TRUE(made > 0 && made <= MOST);			\
		EXPECT_EQ(0, destroy(last));				\
		EXPECT_NE(NULL, __VA_ARGS__);				\
	} while (0)

TEST_F(limits, numbers_of_objects)
{
	set("max_qp %1$d max_cq %1$d max_mr %1$d max_mw %1$d max_pd %1$d max_ah %1$d max_srq %1$d",
	    MOST);
	EXPECT_EQ(MOST, query(A).max_qp);
	runs_out(ibv_destroy_qp, ep_create_qp(A));
	runs_out(ibv_destroy_cq, ep_create_cq(A, 1));
	runs_out(ibv_dereg_mr, ibv_reg_mr(A->pd, A->buf, 1, 0));
	runs_out(ibv_dealloc_mw, ibv_alloc_mw(A->pd, IBV_MW_TYPE_1));
	runs_out(ibv_dealloc_pd, ibv_alloc_pd(A->ctx));
	runs_out(ibv_destroy_ah, ibv_create_ah(A->pd, &A->attr.ah_attr));
	runs_out(ibv_destroy_srq, create_srq(A, 1, 1));
	set("max_xrcd %d", MOST);
	runs_out(ibv_close_xrcd, open_xrcd(A->ctx, -1));
	perform(A, IBV_WR_RDMA_WRITE, .len = 64);
}

TEST_HARNESS_MAIN
