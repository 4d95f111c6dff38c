// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Fast registration, invalidation, and the operations that only some kernels have. */
#include "consumer.h"

static void invalidate(struct end *end)
{
	post_rdma(end, IB_WR_LOCAL_INV, 1, end->mr->rkey, 0, 0);
	expect(expect_wc(end, 1, IB_WC_SUCCESS).opcode == IB_WC_LOCAL_INV);
}

static void register_again(struct end *end, int access)
{
	post_reg(end, end->mr, access);
	expect(expect_wc(end, 0, IB_WC_SUCCESS).opcode == IB_WC_REG_MR);
}

static void expect_no_access(struct end *a, enum ib_wr_opcode opcode, u32 rkey, u64 addr, u32 len)
{
	post_rdma(a, opcode, 2, rkey, addr, len);
	expect_wc(a, 2, IB_WC_REM_ACCESS_ERR);
	link_connect(a, a->peer);
}

#define HEAD	100	/* bytes at the end of page 3; then all of page 0 */
#define TAIL	50	/* bytes at the start of page 2 */
#define TOTAL	(HEAD + PAGE_SIZE + TAIL)

static void map_pieces(struct end *end)
{
	struct scatterlist sg[3];

	sg_init_table(sg, 3);
	sg_set_buf(&sg[0], end->buf + 4 * PAGE_SIZE - HEAD, HEAD);
	sg_set_buf(&sg[1], end->buf, PAGE_SIZE);
	sg_set_buf(&sg[2], end->buf + 2 * PAGE_SIZE, TAIL);
	expect(ib_dma_map_sg(end->device, sg, 3, DMA_BIDIRECTIONAL) == 3);
	expect(ib_map_mr_sg(end->mr, sg, 3, NULL, PAGE_SIZE) == 3);
}

static void write_pieces(struct end *a, struct end *b)
{
	get_random_bytes(a->buf, TOTAL);
	post_rdma(a, IB_WR_RDMA_WRITE, 1, b->mr->rkey, b->mr->iova, TOTAL);
	expect_wc(a, 1, IB_WC_SUCCESS);
	expect(!memcmp(a->buf, b->buf + 4 * PAGE_SIZE - HEAD, HEAD));
	expect(!memcmp(a->buf + HEAD, b->buf, PAGE_SIZE));
	expect(!memcmp(a->buf + HEAD + PAGE_SIZE, b->buf + 2 * PAGE_SIZE, TAIL));
	expect(!memchr_inv(b->buf + PAGE_SIZE, 0, PAGE_SIZE));
	expect(!memchr_inv(b->buf + 2 * PAGE_SIZE + TAIL, 0, 2 * PAGE_SIZE - TAIL - HEAD));
}

void test_fast_registration(struct end *a, struct end *b)
{
	/* After mapping, NFS changes the top of the iova, and RDS makes it 0. */
	static const u64 iova_masks[] = { U64_MAX, U32_MAX, 0 };

	for (int i = 0; i < ARRAY_SIZE(iova_masks); i++) {
		u32 old_key = b->mr->rkey;

		invalidate(b);
		map_pieces(b);
		b->mr->iova &= iova_masks[i];
		register_again(b, IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE);
		write_pieces(a, b);
		expect_no_access(a, IB_WR_RDMA_WRITE, b->mr->rkey, b->mr->iova + 1, TOTAL);
		expect_no_access(a, IB_WR_RDMA_READ, b->mr->rkey, b->mr->iova, 8);
		expect_no_access(a, IB_WR_RDMA_WRITE, old_key, b->mr->iova, 8);
	}

	/* The key is still valid. */
	post_reg(b, b->mr, REMOTE_ACCESS);
	expect_wc(b, 0, IB_WC_MW_BIND_ERR);
}

void test_invalidation(struct end *a, struct end *b)
{
	struct ib_wc wc;

	invalidate(b);
	expect_no_access(a, IB_WR_RDMA_READ, b->mr->rkey, b->mr->iova, 8);

	register_again(b, REMOTE_ACCESS);
	post_recv(b, 3, 0, 8);
	post_rdma(a, IB_WR_SEND_WITH_INV, 4, b->mr->rkey, 0, 8);
	expect_wc(a, 4, IB_WC_SUCCESS);
	wc = expect_wc(b, 3, IB_WC_SUCCESS);
	expect(wc.wc_flags & IB_WC_WITH_INVALIDATE && wc.ex.invalidate_rkey == b->mr->rkey);
	expect_no_access(a, IB_WR_RDMA_READ, b->mr->rkey, b->mr->iova, 8);

	/* The key that maps all of the kernel's memory is for local use only. */
	expect_no_access(a, IB_WR_RDMA_READ, b->pd->local_dma_lkey, b->dma, 8);
}

#ifdef HAVE_FLUSH
void test_flush(struct end *a, struct end *b)
{
	expect(a->device->attrs.device_cap_flags & IB_DEVICE_FLUSH_GLOBAL);
	expect_no_access(a, IB_WR_FLUSH, b->mr->rkey, b->mr->iova, 64);

	invalidate(b);
	register_again(b, REMOTE_ACCESS | IB_ACCESS_FLUSH_GLOBAL);
	memset(a->buf, 7, 3000);
	post_rdma(a, IB_WR_RDMA_WRITE, 1, b->mr->rkey, b->mr->iova, 3000);
	post_rdma(a, IB_WR_FLUSH, 2, b->mr->rkey, b->mr->iova, 3000);
	expect_wc(a, 1, IB_WC_SUCCESS);
	expect(expect_wc(a, 2, IB_WC_SUCCESS).opcode == IB_WC_FLUSH);
	expect(!memchr_inv(b->buf, 7, 3000));
	expect_no_access(a, IB_WR_FLUSH, b->mr->rkey, b->mr->iova + 1, BUF_SIZE);
}

void test_atomic_write(struct end *a, struct end *b)
{
	expect(a->device->attrs.device_cap_flags & IB_DEVICE_ATOMIC_WRITE);
	*(u64 *)a->buf = 0x0102030405060708;
	post_rdma(a, IB_WR_ATOMIC_WRITE, 1, b->mr->rkey, b->mr->iova + 8, 8);
	expect(expect_wc(a, 1, IB_WC_SUCCESS).opcode == IB_WC_ATOMIC_WRITE);
	expect(((u64 *)b->buf)[1] == 0x0102030405060708);

	post_rdma(a, IB_WR_ATOMIC_WRITE, 2, b->mr->rkey, b->mr->iova + 20, 8);
	expect_wc(a, 2, IB_WC_REM_INV_REQ_ERR);
	expect(!memchr_inv(b->buf + 16, 0, 16));
}
#endif
