// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Walks the verbs, and makes the device refuse each in every way that it can be
 * asked to. Each refusal must leave exactly one record, with the right values.
 */
#include <netinet/in.h>
#include <stdio.h>
#include <sys/mman.h>

#include "command.h"
#include "exercise.h"
#include "fixture.h"
#include "raw_verbs.h"
#include "system.h"

#define PAGE		4096UL
#define LOCAL_WRITE	IBV_ACCESS_LOCAL_WRITE

/* The number of DEV_A's newest record. */
static uint64_t newest;

/* The stock provider checks nothing itself, so every bad call reaches the driver. */
static __attribute__((constructor)) void choose_provider(void)
{
	setenv("RXE_LIKE_PROVIDER", "stock", 1);
}

static uint64_t failures(void)
{
	return number_after(rxe_like("show " DEV_A), " failures ");
}

/* Returns the text of the record that the last call left. It must have left just one. */
static const char *new_record(int line)
{
	const char *text = rxe_like("why " DEV_A " --json --since %lu", newest);

	if (!strstr(text, "[{") || strstr(text, "},{"))
		fail_at(__FILE__, line, "not exactly one record: %s", text);
	newest = number_after(text, "\"seq\":");
	return text;
}

/* @result is the call's errno. Its record must have the text that follows. */
#define refused(result, error, ...) \
	({ check((result) == (error)); expect_text(new_record(__LINE__), __VA_ARGS__); })
#define errno_of(object) ((object) ? 0 : errno)

ENDPOINT_SETUP(true, verbs);
VARIANT(verbs, rc, .srq = true);

FIXTURE_TEARDOWN(verbs)
{
	rxe_like("set " DEV_A " profile none");
	rxe_like("fault clear " DEV_A);
	ep_close(A);
	ep_close(B);
}

static int reg_errno(struct endpoint *ep, void *start, size_t length, int access)
{
	return errno_of(ibv_reg_mr(ep->pd, start, length, access));
}

TEST_F(verbs, reg_mr)
{
	char *pages = mmap(NULL, 4 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			   -1, 0);
	char *past_file = mmap(NULL, PAGE, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);

	newest = failures();
	check(!mprotect(pages + PAGE, PAGE, PROT_READ));
	check(!mprotect(pages + 2 * PAGE, PAGE, PROT_NONE) && !munmap(pages + 3 * PAGE, PAGE));
	/* This comes first, before another mapping can fill the hole. */
	refused(reg_errno(A, pages + 3 * PAGE, 8, 0), EFAULT, "%p is not mapped", pages + 3 * PAGE);
	refused(reg_errno(A, pages, 2 * PAGE, LOCAL_WRITE), EFAULT,
		"%p is read-only", pages + PAGE);
	/* An older RDMA core pins such a page by force. */
	if (kernel_is_at_least("6.2"))
		refused(reg_errno(A, pages, 3 * PAGE, 0), EFAULT, "%p is protected",
			pages + 2 * PAGE);
	refused(reg_errno(A, past_file, PAGE, 0), EFAULT, "%p cannot be pinned", past_file);
	refused(reg_errno(A, pages, -1UL, 0), EINVAL, ", but it must be from 0 to");
	refused(reg_errno(A, pages, 1UL << 62, IBV_ACCESS_ON_DEMAND), EINVAL, "runs past the end");
}

TEST_F(verbs, advise_mr)
{
	char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr = ibv_reg_mr(A->pd, page, PAGE, IBV_ACCESS_ON_DEMAND);
	struct ibv_sge sge = { (uintptr_t)page, PAGE, mr->lkey };

	newest = failures();
	refused(advise(A, IBV_ADVISE_MR_ADVICE_PREFETCH, IBV_ADVISE_MR_FLAG_FLUSH, sge), EFAULT,
		"The page at %p in the on-demand region", page);
	refused(advise(A, IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE, 0, sge), EPERM, "key_access");
	refused(advise(A, 9, 0, sge), EOPNOTSUPP, "advice 0x9, which");
	sge.length++;
	refused(advise(A, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, sge), EFAULT, "key_range");
	check(!ibv_dereg_mr(mr));
	refused(advise(A, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, sge), ENOENT, "key_unknown");
}

TEST_F(verbs, cq)
{
	struct ibv_cq_init_attr_ex flagged = {
		.cqe = 1,
		.comp_mask = IBV_CQ_INIT_ATTR_MASK_FLAGS,
		.flags = IBV_CREATE_CQ_ATTR_IGNORE_OVERRUN,
	};

	newest = failures();
	/* A size of 0 may not get past the core. provider_test.c has that case. */
	refused(errno_of(ibv_create_cq(A->ctx, 1 << 30, NULL, NULL, 0)), EINVAL, "of max_cqe,");
	refused(errno_of(ibv_create_cq_ex(A->ctx, &flagged)), EOPNOTSUPP, "cq_flags 0x2, which");
	refused(ibv_resize_cq(A->cq, 1 << 30), EINVAL, "of max_cqe,");
	check(mmap(NULL, PAGE, PROT_READ, MAP_SHARED, A->ctx->cmd_fd, 1L << 40) == MAP_FAILED);
	refused(errno, EINVAL, "mmap_offset 0x10000000000, which");
}

static int srq_errno(struct endpoint *ep, uint32_t max_wr, uint32_t max_sge)
{
	struct ibv_srq_init_attr init = { .attr = { max_wr, max_sge } };

	return errno_of(ibv_create_srq(ep->pd, &init));
}

TEST_F(verbs, srq)
{
	struct ibv_srq_attr attr = { .max_wr = 1, .srq_limit = 64 };

	newest = failures();
	refused(srq_errno(A, 0, 1), EINVAL, "max_wr 0, but it must be from 1 to 65535.");
	refused(srq_errno(A, 65536, 1), EINVAL, "65536 of max_srq_wr,");
	refused(srq_errno(A, 1, 33), EINVAL, "33 of max_srq_sge,");
	refused(ibv_modify_srq(A->srq, &attr, IBV_SRQ_LIMIT), EINVAL,
		"srq_limit 64, but it must be from 0 to 63.");
	refused(ibv_modify_srq(A->srq, &attr, 8), EINVAL, "srq_attr_mask 0x8, which");
	for (int i = 0; i < 5; i++)
		post_recv(A, i, 0, 8);
	refused(ibv_modify_srq(A->srq, &attr, IBV_SRQ_MAX_WR), EINVAL,
		"1 entries while it holds 5.");
}

TEST_F(verbs, create_qp)
{
	newest = failures();
	A->opts.type = IBV_QPT_RAW_PACKET;
	refused(errno_of(ep_create_qp(A)), EOPNOTSUPP, "qp_type 0x8, which");
	A->opts.type = IBV_QPT_RC;
	rxe_like("set " DEV_A " profile e810");
	A->opts.cap.max_inline_data = 220;
	refused(errno_of(ep_create_qp(A)), EINVAL,
		"Ask for 101 bytes of max_inline_data or fewer. No verb reports this limit: read it with 'rxe-like set rl0'.");
	rxe_like("set " DEV_A " profile none max_wqe_size 300");
	refused(errno_of(ep_create_qp(A)), EINVAL, "Ask for less max_inline_data or fewer");
	rxe_like("set " DEV_A " profile none max_sq_size 300");
	refused(errno_of(ep_create_qp(A)), EINVAL, "Ask for fewer max_send_wr");
}

/* Tries the usual step into @state, with the mask bits in @flip flipped. */
static int modify(struct endpoint *ep, struct ibv_qp_attr attr, enum ibv_qp_state state, int flip)
{
	attr.qp_state = state;
	return ibv_modify_qp(ep->qp, &attr, (IBV_QP_STATE | ep_attr_mask(ep, state)) ^ flip);
}

#define bad_value(state, field, value, range)						\
	({										\
		struct ibv_qp_attr attr = A->attr;					\
		int bad = (value);							\
											\
		attr.field = bad;							\
		refused(modify(A, attr, state, 0), EINVAL,				\
			#field " %d, but it must be from " range ".", bad);		\
	})

TEST_F(verbs, modify_qp_mask)
{
	newest = failures();
	refused(modify(A, A->attr, IBV_QPS_RTR, 0), EINVAL, "No mask allows that step.");
	ep_move(A, IBV_QPS_RESET);
	refused(modify(A, A->attr, IBV_QPS_INIT, IBV_QP_QKEY), EINVAL,
		"\"Remove IBV_QP_QKEY from the mask.");
	ep_move(A, IBV_QPS_INIT);
	refused(modify(A, A->attr, IBV_QPS_RTR, IBV_QP_RQ_PSN | IBV_QP_MIN_RNR_TIMER), EINVAL,
		"\"Add IBV_QP_RQ_PSN|IBV_QP_MIN_RNR_TIMER to the mask.");
	ep_move(A, IBV_QPS_RTR);
	/* The access flags are optional here, so they are not surplus. */
	refused(modify(A, A->attr, IBV_QPS_RTS, IBV_QP_TIMEOUT | IBV_QP_DEST_QPN |
		       IBV_QP_ACCESS_FLAGS), EINVAL,
		"\"missing\":\"IBV_QP_TIMEOUT\",\"surplus\":\"IBV_QP_DEST_QPN\"");
}

TEST_F(verbs, modify_qp_values)
{
	newest = failures();
	ep_move(A, IBV_QPS_RESET);
	bad_value(IBV_QPS_INIT, pkey_index, 1, "0 to 0");
	ep_move(A, IBV_QPS_INIT);
	bad_value(IBV_QPS_RTR, path_mtu, 6, "1 to 5");
	bad_value(IBV_QPS_RTR, min_rnr_timer, 32, "0 to 31");
	bad_value(IBV_QPS_RTR, dest_qp_num, 1 << 24, "0 to 16777215");
	ep_move(A, IBV_QPS_RTR);
	bad_value(IBV_QPS_RTS, timeout, 32, "0 to 31");
	bad_value(IBV_QPS_RTS, retry_cnt, 8, "0 to 7");
	bad_value(IBV_QPS_RTS, rnr_retry, 8, "0 to 7");
	A->attr.cur_qp_state = IBV_QPS_SQD;
	refused(modify(A, A->attr, IBV_QPS_RTS, IBV_QP_CUR_STATE), EINVAL, "cur_qp_state 4, but");
	A->attr.max_rd_atomic = 129;
	refused(modify(A, A->attr, IBV_QPS_RTS, 0), EINVAL, "129 of max_qp_rd_atom,");
}

/* With no room for any object, every exercise that fails must have been told why. */
TEST_F(verbs, no_objects_left)
{
	static const char *const limits[] = {
		"max_pd", "max_mr", "max_mw", "max_ah", "max_cq", "max_srq", "max_qp"
	};

	for (size_t i = 0; i < ARRAY_SIZE(limits); i++) {
		size_t exercise = 0;

		newest = failures();
		rxe_like("set " DEV_A " profile none %s 0", limits[i]);
		while (exercise < exercise_count && exercises[exercise].run(A))
			exercise++;
		ASSERT_LT(exercise, exercise_count) TH_LOG("nothing needs %s", limits[i]);
		expect_text(new_record(__LINE__), "of %s, but the device allows 0.", limits[i]);
	}
}

TEST(kernel_consumers)
{
	static const char *const sentences[] = {
		"had the opcode 10, which this RC QP cannot",
		"had the opcode bind_mw, which this RC QP cannot",
		"had 4 bytes, but must have from 8 to 8.",
		"had 99 SGEs, but its queue allows",
		"bytes of inline data, but at most",
		"to a send queue that already held its 63 requests.",
		"had 99 SGEs, but its queue allows 1.",
		"to a receive queue that already held its 63 requests.",
		"A send request was posted to a QP in state RESET.",
		"A receive was posted to a QP in state RESET.",
		"takes its receives from an SRQ.",
		"to a shared receive queue that already held its 1 requests.",
		"qp_type 0x1, which",
		"mr_type 0x1, which",
		"max_num_sg 1048576, but it must be from 0 to 8192.",
		"mr_page_size 0xbb8, which",
		"modify_mask 0x1, which",
		"cannot leave the multicast group ff0e::1,",
	};
	uint64_t before = failures();
	const char *text;

	make_bad_kernel_calls();
	text = rxe_like("why " DEV_A " --since %lu", before);
	for (size_t i = 0; i < ARRAY_SIZE(sentences); i++) {
		expect_text(text, "%s", sentences[i]);
		text = strstr(text, sentences[i]) + 1;
	}
}

TEST_HARNESS_MAIN
