// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The experimental verbs. wide_atomic_test.c holds their masked atomics against the model. */
#include <assert.h>

#include "command.h"
#include "fixture.h"
#include "wide.h"

#define AT(type, member) offsetof(struct type, member)

static_assert(AT(ibv_exp_device_attr, phys_port_cnt) == AT(ibv_device_attr, phys_port_cnt), "");
static_assert(AT(ibv_exp_qp_init_attr, xrcd) == AT(ibv_qp_init_attr_ex, xrcd), "");
static_assert(AT(ibv_exp_qp_attr, rate_limit) == AT(ibv_qp_attr, rate_limit), "");
static_assert(AT(ibv_exp_wc, dlid_path_bits) == AT(ibv_wc, dlid_path_bits), "");

static const struct atomic_case add_one = { 8, true, { 1, 1, 1, 1 }, { 0x80 } };

static struct ibv_exp_qp_init_attr qp_attr(const struct endpoint *ep, uint32_t max_atomic_arg)
{
	return (struct ibv_exp_qp_init_attr){
		.send_cq = ep->cq,
		.recv_cq = ep->cq,
		.cap = { .max_send_wr = 63, .max_send_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_EXP_QP_INIT_ATTR_PD | IBV_EXP_QP_INIT_ATTR_CREATE_FLAGS |
			     IBV_EXP_QP_INIT_ATTR_ATOMICS_ARG,
		.pd = ep->pd,
		.max_atomic_arg = max_atomic_arg,
	};
}

static void replace_qp(struct endpoint *ep, struct ibv_exp_qp_init_attr attr)
{
	check(!ibv_destroy_qp(ep->qp));
	ep->qp = ibv_exp_create_qp(ep->ctx, &attr);
	check(ep->qp);
	ep_connect(ep, ep->peer);
}

#define expect_lacks(call, text)			\
	do {						\
		errno = 0;				\
		EXPECT_EQ(NULL, call);			\
		EXPECT_EQ(EOPNOTSUPP, errno);		\
		expect_device_why(DEV_A, text);		\
	} while (0)

CONNECTED_FIXTURE(any_provider);

TEST_F(any_provider, max_atomic_arg_sets_the_widest)
{
	struct atomic_case c = add_one;

	for (uint32_t widest = 8; widest <= 32; widest *= 2) {
		replace_qp(A, qp_attr(A, widest));
		for (c.width = 4; c.width <= widest; c.width *= 2) {
			ASSERT_EQ(0, post_exp(A, &c, 0));
			EXPECT_EQ(c.width, expect_ok(A->cq, 0).byte_len);
		}
		EXPECT_EQ(EINVAL, post_exp(A, &c, 0));
	}
	EXPECT_EQ(3, *ep_word(B, 8));
	EXPECT_EQ(1, *ep_word(B, 24));
}

/* A chain is translated in parts, so this one is longer than two of those. */
#define CHAIN 40

static void build_chain(struct endpoint *ep, struct ibv_exp_send_wr *wrs, struct ibv_sge *sges)
{
	for (int i = 0; i < CHAIN; i++) {
		wrs[i] = exp_request(ep, &add_one, 0, &sges[i]);
		wrs[i].wr_id = i;
		wrs[i].next = i + 1 < CHAIN ? &wrs[i + 1] : NULL;
		sges[i] = ep_sge(ep, 8 * i, 8);
		if (i % 2) {
			wrs[i].exp_opcode = IBV_EXP_WR_RDMA_READ;
			wrs[i].wr.rdma.remote_addr = (uintptr_t)ep->peer->buf;
			wrs[i].wr.rdma.rkey = ep->peer->mr->rkey;
		} else {
			wrs[i].exp_send_flags |= IBV_EXP_SEND_FENCE;
		}
	}
}

TEST_F(any_provider, a_chain_mixes_opcodes)
{
	struct ibv_exp_send_wr wrs[CHAIN], *bad = NULL;
	struct ibv_sge sges[CHAIN];

	build_chain(A, wrs, sges);
	ASSERT_EQ(0, ibv_exp_post_send(A->qp, wrs, &bad));
	EXPECT_EQ(NULL, bad);
	for (int i = 0; i < CHAIN; i++) {
		EXPECT_EQ(i % 2 ? IBV_WC_RDMA_READ : IBV_WC_FETCH_ADD, expect_ok(A->cq, i).opcode);
		EXPECT_EQ((i + 1) / 2, *ep_word(A, 8 * i));
	}
}

/* All before the bad request are carried out, whether the layer or the provider refuses it. */
TEST_F(any_provider, bad_wr)
{
	static const int places[] = { 1, 15, 17, 33, CHAIN - 1 };
	struct ibv_exp_send_wr wrs[CHAIN], *bad;
	struct ibv_sge sges[CHAIN + 99];

	for (size_t n = 0; n < 2 * ARRAY_SIZE(places); n++) {
		int place = places[n / 2];

		build_chain(A, wrs, sges);
		if (n % 2)
			wrs[place].exp_opcode = IBV_EXP_WR_UMR_FILL;
		else
			wrs[place].num_sge = 99;
		*ep_word(B, 0) = 0;
		EXPECT_EQ(n % 2 ? EOPNOTSUPP : EINVAL, ibv_exp_post_send(A->qp, wrs, &bad));
		EXPECT_EQ(&wrs[place], bad);
		for (int i = 0; i < place; i++)
			expect_ok(A->cq, i);
		perform(A, IBV_WR_RDMA_READ, .id = 99, .len = 8);
		EXPECT_EQ((place + 1) / 2, *ep_word(A, 0));
	}
	expect_why(A, "exp_opcode");
}

TEST_F(any_provider, bad_masked_atomics)
{
	struct ibv_exp_send_wr wr, *bad;
	struct ibv_sge sge;

	wr = exp_request(A, &add_one, 0, &sge);
	wr.exp_send_flags = 0;
	EXPECT_EQ(EINVAL, ibv_exp_post_send(A->qp, &wr, &bad));
	expect_why(A, "Add IBV_EXP_SEND_EXT_ATOMIC_INLINE");
	wr = exp_request(A, &add_one, 0, &sge);
	wr.num_sge = 0;
	EXPECT_EQ(EINVAL, ibv_exp_post_send(A->qp, &wr, &bad));
	expect_why(A, "Give a masked atomic one SGE");
	wr.num_sge = 1;
	for (unsigned int log = 0; log < 70; log += log == 1 ? 5 : 1) {
		wr.ext_op.masked_atomics.log_arg_sz = log;
		EXPECT_EQ(EINVAL, ibv_exp_post_send(A->qp, &wr, &bad));
	}
	expect_why(A, "Give the logarithm");
	EXPECT_TRUE(is_zero(B->buf, 64));
}

TEST_F(any_provider, sends_and_polls)
{
	struct ibv_sge sge = ep_sge(A, 0, 8);
	struct ibv_exp_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.exp_opcode = IBV_EXP_WR_SEND_WITH_IMM,
		.exp_send_flags = IBV_EXP_SEND_INLINE | IBV_EXP_SEND_SIGNALED,
		.ex.imm_data = 7,
	};
	struct ibv_exp_wc wcs[3];

	*ep_word(A, 0) = 42;
	for (int i = 0; i < 2; i++) {
		post_recv(B, 5 + i, 8 * i, 8);
		ASSERT_EQ(0, ibv_exp_post_send(A->qp, &wr, &bad));
		expect_ok(A->cq, 0);
	}
	ASSERT_EQ(2, ibv_exp_poll_cq(B->cq, 3, wcs, sizeof(*wcs)));
	EXPECT_EQ(6, wcs[1].wr_id);
	EXPECT_EQ(IBV_EXP_WC_RECV, wcs[1].exp_opcode);
	EXPECT_EQ(IBV_EXP_WC_WITH_IMM, wcs[1].exp_wc_flags & IBV_EXP_WC_WITH_IMM);
	EXPECT_EQ(7, wcs[1].imm_data);
	EXPECT_EQ(42, *ep_word(B, 8));
	EXPECT_EQ(0, ibv_exp_poll_cq(B->cq, 3, wcs, sizeof(*wcs)));
}

TEST_F(any_provider, what_the_device_lacks)
{
	struct ibv_exp_create_srq_attr srq = { .srq_type = IBV_EXP_SRQT_TAG_MATCHING };
	struct ibv_exp_cq_init_attr cq = { IBV_EXP_CQ_INIT_ATTR_FLAGS, IBV_EXP_CQ_COMPRESSED_CQE };
	struct ibv_exp_reg_mr_in mr = { A->pd, NULL, 64, IBV_EXP_ACCESS_ALLOCATE_MR };
	struct ibv_exp_qp_init_attr qp = qp_attr(A, 8);
	struct ibv_exp_qp_attr attr = {};

	expect_lacks(ibv_exp_create_dct(A->ctx, &(struct ibv_exp_dct_init_attr){}),
		     "has no DC transport");
	qp.exp_create_flags = IBV_EXP_QP_CREATE_UMR;
	expect_lacks(ibv_exp_create_qp(A->ctx, &qp), "exp_create_flags");
	qp.exp_create_flags = 0;
	qp.qp_type = IBV_EXP_QPT_DC_INI;
	expect_lacks(ibv_exp_create_qp(A->ctx, &qp), "dc_transport");
	expect_lacks(ibv_exp_create_srq(A->ctx, &srq), "srq_type");
	expect_lacks(ibv_exp_create_cq(A->ctx, 1, NULL, NULL, 0, &cq), "exp_cq_flags");
	expect_lacks(ibv_exp_reg_mr(&mr), "exp_access");
	EXPECT_EQ(EOPNOTSUPP,
		  ibv_exp_modify_qp(A->qp, &attr, IBV_EXP_QP_STATE | IBV_EXP_QP_DC_KEY));
	EXPECT_EQ(IBV_QPS_RTS, ep_state(A));
}

CONNECTED_FIXTURE(own_provider);

TEST_F(own_provider, objects)
{
	struct ibv_exp_res_domain_init_attr model = {
		IBV_EXP_RES_DOMAIN_THREAD_MODEL, IBV_EXP_THREAD_SINGLE,
	};
	struct ibv_exp_res_domain *domain = ibv_exp_create_res_domain(A->ctx, &model);
	struct ibv_exp_cq_init_attr cq_attr = { IBV_EXP_CQ_INIT_ATTR_RES_DOMAIN, 0, domain };
	struct ibv_cq *cq = ibv_exp_create_cq(A->ctx, 8, self, NULL, 0, &cq_attr);
	struct ibv_exp_cq_attr moderation = { IBV_EXP_CQ_ATTR_MODERATION, { 2, 10 } };
	struct ibv_exp_qp_attr attr = { IBV_QPS_INIT, .port_num = 1, .qp_access_flags = 4 };
	struct ibv_exp_create_srq_attr srq_attr = {
		.base.attr = { 4, 1 },
		.srq_type = IBV_EXP_SRQT_XRC,
		.pd = A->pd,
		.comp_mask = IBV_EXP_CREATE_SRQ_CQ | IBV_EXP_CREATE_SRQ_XRCD,
		.cq = cq,
		.xrcd = open_xrcd(A->ctx, -1),
	};
	struct ibv_srq *srq = ibv_exp_create_srq(A->ctx, &srq_attr);
	struct ibv_qp_init_attr init;
	struct ibv_qp_attr found;
	uint32_t number;

	ASSERT_TRUE(domain && cq && srq);
	EXPECT_EQ((void *)self, cq->cq_context);
	EXPECT_EQ(0, ibv_exp_modify_cq(cq, &moderation, IBV_EXP_CQ_MODERATION));
	EXPECT_EQ(0, ibv_get_srq_num(srq, &number));
	ep_move(A, IBV_QPS_RESET);
	ASSERT_EQ(0, ibv_exp_modify_qp(A->qp, &attr, IBV_EXP_QP_STATE | IBV_EXP_QP_PKEY_INDEX |
				       IBV_EXP_QP_PORT | IBV_EXP_QP_ACCESS_FLAGS));
	ASSERT_EQ(0, ibv_query_qp(A->qp, &found, IBV_QP_STATE | IBV_QP_ACCESS_FLAGS, &init));
	EXPECT_EQ(IBV_QPS_INIT, found.qp_state);
	EXPECT_EQ(4, found.qp_access_flags);
	EXPECT_EQ(0, ibv_destroy_srq(srq) ?: ibv_close_xrcd(srq_attr.xrcd) ?: ibv_destroy_cq(cq));
	EXPECT_EQ(0, ibv_exp_destroy_res_domain(A->ctx, domain, NULL));
}

TEST_F(own_provider, binds_a_window)
{
	struct ibv_mw *mw = ibv_alloc_mw(B->pd, IBV_MW_TYPE_2);
	uint32_t rkey = ibv_inc_rkey(mw->rkey);
	struct ibv_exp_send_wr *bad, wr = {
		.exp_opcode = IBV_EXP_WR_BIND_MW,
		.exp_send_flags = IBV_EXP_SEND_SIGNALED,
		.bind_mw = { mw, rkey, { B->mr, (uintptr_t)B->buf, 8, IBV_ACCESS_REMOTE_READ } },
	};

	ASSERT_EQ(0, ibv_exp_post_send(B->qp, &wr, &bad));
	expect_ok(B->cq, 0);
	perform(A, IBV_WR_RDMA_READ, .len = 8, .rkey = rkey);
	post(A, IBV_WR_RDMA_READ, .len = 9, .rkey = rkey);
	expect_error(A->cq, 0, IBV_WC_REM_ACCESS_ERR, PEER_ACCESS);
	EXPECT_EQ(0, ibv_dealloc_mw(mw));
}

TEST_F(own_provider, a_lock_in_device_memory)
{
	struct ibv_exp_dm *dm = ibv_exp_alloc_dm(B->ctx, &(struct ibv_exp_alloc_dm_attr){ 256 });
	struct ibv_exp_reg_mr_in in = {
		B->pd, NULL, 256, IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS, IBV_EXP_REG_MR_DM, 0, dm,
	};
	uint64_t words[2] = { 5, 6 };
	struct ibv_exp_memcpy_dm_attr copy = { IBV_EXP_DM_CPY_TO_DEVICE, words, 48, sizeof(words) };
	struct atomic_case c = { 16, true, { 1, 2 } };
	struct ibv_mr *mr = ibv_exp_reg_mr(&in);
	struct ibv_exp_send_wr wr, *bad;
	struct ibv_sge sge;

	ASSERT_TRUE(dm && mr);
	ASSERT_EQ(0, ibv_exp_memcpy_dm(dm, &copy));
	replace_qp(A, qp_attr(A, 32));
	wr = exp_request(A, &c, 0, &sge);
	wr.ext_op.masked_atomics.remote_addr = 48;
	wr.ext_op.masked_atomics.rkey = mr->rkey;
	ASSERT_EQ(0, ibv_exp_post_send(A->qp, &wr, &bad));
	expect_ok(A->cq, 0);
	EXPECT_EQ(htobe64(6), *ep_word(A, 8));
	copy.memcpy_dir = IBV_EXP_DM_CPY_TO_HOST;
	ASSERT_EQ(0, ibv_exp_memcpy_dm(dm, &copy));
	EXPECT_TRUE(words[0] == 6 && words[1] == 8);
	EXPECT_EQ(EBUSY, ibv_exp_free_dm(dm));
	EXPECT_EQ(0, ibv_dereg_mr(mr) ?: ibv_exp_free_dm(dm));
}

TEST_F(own_provider, queries_follow_the_profile)
{
	struct ibv_exp_device_attr attr = { .comp_mask = IBV_EXP_DEVICE_ATTR_RESERVED - 1 };
	struct ibv_exp_qp_init_attr qp = qp_attr(A, 32);
	struct atomic_case narrow = { 4, true, { 1 } };
	struct ibv_exp_device_attr connectx = attr;
	struct ibv_exp_gid_attr gid;

	ASSERT_EQ(0, ibv_exp_query_gid_attr(A->ctx, 1, A->attr.ah_attr.grh.sgid_index, &gid));
	EXPECT_EQ(IBV_EXP_ROCE_V2_GID_TYPE, gid.type);
	EXPECT_EQ(0, memcmp(&gid.gid, &A->gid, sizeof(gid.gid)));

	rxe_like("set " DEV_A " profile connectx");
	ASSERT_EQ(0, ibv_exp_query_device(A->ctx, &connectx));
	rxe_like("set " DEV_A " profile e810");
	ASSERT_EQ(0, ibv_exp_query_device(A->ctx, &attr));
	replace_qp(A, qp);
	rxe_like("set " DEV_A " profile none");

	EXPECT_EQ(IBV_EXP_ATOMIC_HCA, connectx.exp_atomic_cap);
	EXPECT_EQ(1, connectx.phys_port_cnt);
	EXPECT_EQ(256 * 1024, connectx.max_dm_size);
	EXPECT_EQ(4 | 8 | 16 | 32, connectx.masked_atomic.masked_log_atomic_arg_sizes);
	EXPECT_EQ(16 | 32, connectx.masked_atomic.masked_log_atomic_arg_sizes_network_endianness);
	EXPECT_TRUE(connectx.exp_device_cap_flags & IBV_EXP_DEVICE_EXT_MASKED_ATOMICS);
	EXPECT_FALSE(connectx.exp_device_cap_flags & IBV_EXP_DEVICE_DC_TRANSPORT);
	EXPECT_EQ(0, attr.masked_atomic.masked_log_atomic_arg_sizes);
	ASSERT_EQ(0, post_exp(A, &narrow, 0));
	expect_error(A->cq, 0, IBV_WC_LOC_QP_OP_ERR, WR_OPCODE);
}

TEST_HARNESS_MAIN
