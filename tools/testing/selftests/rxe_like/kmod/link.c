// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <linux/delay.h>
#include <rdma/ib_cache.h>

#include "consumer.h"

#define IPV4_GID_INDEX 1

static void count_completion(struct ib_cq *cq, void *context)
{
	atomic_inc(&((struct end *)context)->cq_events);
}

static void count_error(struct ib_event *event, void *context)
{
	if (event->event == IB_EVENT_CQ_ERR)
		atomic_inc(&((struct end *)context)->cq_errors);
}

static void *or_null(void *object)
{
	return expect(!IS_ERR_OR_NULL(object)) ? object : NULL;
}

struct ib_qp *end_create_qp(struct end *end, struct ib_cq *cq)
{
	struct ib_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 32, .max_recv_wr = 32, .max_send_sge = 2, .max_recv_sge = 1,
			 .max_inline_data = 64 },
		.sq_sig_type = IB_SIGNAL_REQ_WR,
		.qp_type = IB_QPT_RC,
	};

	return or_null(ib_create_qp(end->pd, &init));
}

static void map_buffer(struct end *end)
{
	struct scatterlist sg;

	sg_init_one(&sg, end->buf, BUF_SIZE);
	expect(ib_dma_map_sg(end->device, &sg, 1, DMA_BIDIRECTIONAL) == 1);
	expect(ib_map_mr_sg(end->mr, &sg, 1, NULL, PAGE_SIZE) == 1);
	end->dma = sg_dma_address(&sg);
}

bool end_open(struct end *end, const char *name)
{
	struct net_device *netdev = dev_get_by_name(&init_net, name);
	struct ib_cq_init_attr cq_attr = { .cqe = CQ_CAPACITY };

	if (!expect(netdev))
		return false;
	end->device = or_null(ib_device_get_by_netdev(netdev, RDMA_DRIVER_RXE));
	dev_put(netdev);
	end->buf = or_null(alloc_pages_exact(BUF_SIZE, GFP_KERNEL | __GFP_ZERO));
	if (case_failed())
		return false;
	end->pd = or_null(ib_alloc_pd(end->device, 0));
	end->cq = or_null(ib_create_cq(end->device, count_completion, count_error, end, &cq_attr));
	if (case_failed())
		return false;
	end->qp = end_create_qp(end, end->cq);
	end->mr = or_null(ib_alloc_mr(end->pd, IB_MR_TYPE_MEM_REG, BUF_SIZE / PAGE_SIZE));
	if (end->mr)
		map_buffer(end);
	return !case_failed();
}

void end_close(struct end *end)
{
	if (end->qp)
		expect(!ib_destroy_qp(end->qp));
	if (end->mr)
		expect(!ib_dereg_mr(end->mr));
	if (end->cq)
		ib_destroy_cq(end->cq);
	if (end->pd)
		ib_dealloc_pd(end->pd);
	if (end->buf)
		free_pages_exact(end->buf, BUF_SIZE);
	if (end->device)
		ib_device_put(end->device);
}

void end_move(struct end *end, enum ib_qp_state state)
{
	static const int masks[IB_QPS_ERR + 1] = {
		[IB_QPS_INIT] = IB_QP_PKEY_INDEX | IB_QP_PORT | IB_QP_ACCESS_FLAGS,
		[IB_QPS_RTR] = IB_QP_AV | IB_QP_PATH_MTU | IB_QP_DEST_QPN | IB_QP_RQ_PSN |
			       IB_QP_MAX_DEST_RD_ATOMIC | IB_QP_MIN_RNR_TIMER,
		[IB_QPS_RTS] = IB_QP_SQ_PSN | IB_QP_TIMEOUT | IB_QP_RETRY_CNT | IB_QP_RNR_RETRY |
			       IB_QP_MAX_QP_RD_ATOMIC,
	};
	struct ib_qp_attr attr = {
		.qp_state = state,
		.port_num = 1,
		.qp_access_flags = REMOTE_ACCESS | OPTIONAL_ACCESS,
		.path_mtu = IB_MTU_1024,
		.dest_qp_num = end->peer->qp->qp_num,
		.sq_psn = end->psn,
		.rq_psn = end->psn,
		.max_rd_atomic = 8,
		.max_dest_rd_atomic = 8,
		.min_rnr_timer = 12,
		.timeout = 16,
		.retry_cnt = 7,
		.rnr_retry = 7,
		.ah_attr = { .type = RDMA_AH_ATTR_TYPE_ROCE, .port_num = 1 },
	};
	union ib_gid dgid;

	expect(!rdma_query_gid(end->peer->device, 1, IPV4_GID_INDEX, &dgid));
	rdma_ah_set_grh(&attr.ah_attr, &dgid, 0, IPV4_GID_INDEX, 64, 0);
	expect(!ib_modify_qp(end->qp, &attr, IB_QP_STATE | masks[state]));
}

void link_connect(struct end *a, struct end *b)
{
	a->peer = b;
	b->peer = a;
	/* Clear of any packet of the last connection. */
	a->psn += 0x10000;
	b->psn = a->psn;
	for (enum ib_qp_state state = IB_QPS_RESET; state <= IB_QPS_RTS; state++) {
		end_move(a, state);
		end_move(b, state);
	}
}

struct ib_sge end_sge(struct end *end, size_t offset, u32 len)
{
	return (struct ib_sge){ end->dma + offset, len, end->pd->local_dma_lkey };
}

/* RDS relies on a successful post leaving bad_wr alone. */
void post(struct end *end, struct ib_send_wr *wr)
{
	const struct ib_send_wr *bad = ZERO_SIZE_PTR;

	wr->send_flags |= IB_SEND_SIGNALED;
	expect(!ib_post_send(end->qp, wr, &bad) && bad == ZERO_SIZE_PTR);
}

void post_recv(struct end *end, u64 id, size_t offset, u32 len)
{
	struct ib_sge sge = end_sge(end, offset, len);
	struct ib_recv_wr wr = { .wr_id = id, .sg_list = &sge, .num_sge = 1 };

	expect(!ib_post_recv(end->qp, &wr, NULL));
}

/* From or to the start of the buffer. @rkey is also the immediate, or the key to invalidate. */
void post_rdma(struct end *end, enum ib_wr_opcode opcode, u64 id, u32 rkey, u64 addr, u32 len)
{
	struct ib_sge sge = end_sge(end, 0, len);
	struct ib_rdma_wr wr = {
		.wr = { .wr_id = id, .sg_list = &sge, .num_sge = !!len, .opcode = opcode,
			.ex.invalidate_rkey = rkey },
		.remote_addr = addr,
		.rkey = rkey,
	};

#ifdef HAVE_FLUSH
	if (opcode == IB_WR_FLUSH)
		wr.wr.ex.imm_data = cpu_to_be32(IB_FLUSH_RANGE << 4 | IB_FLUSH_GLOBAL);
#endif
	post(end, &wr.wr);
}

void post_reg(struct end *end, struct ib_mr *mr, int access)
{
	struct ib_reg_wr wr = { .wr.opcode = IB_WR_REG_MR, .mr = mr, .access = access };

	ib_update_fast_reg_key(mr, ib_inc_rkey(mr->rkey));
	wr.key = mr->rkey;
	post(end, &wr.wr);
}

static bool keep_waiting(unsigned long deadline)
{
	usleep_range(50, 100);
	return !case_failed() && expect(time_before(jiffies, deadline));
}

struct ib_wc expect_wc(struct end *end, u64 id, enum ib_wc_status status)
{
	unsigned long deadline = jiffies + WAIT;
	struct ib_wc wc = {};

	while (!ib_poll_cq(end->cq, 1, &wc) && keep_waiting(deadline))
		;
	if (!case_failed() && !expect(wc.wr_id == id && wc.status == status && wc.qp == end->qp))
		pr_info(KBUILD_MODNAME ": expected id %llu, %s; got id %llu, %s, reason %u\n", id,
			ib_wc_status_msg(status), wc.wr_id, ib_wc_status_msg(wc.status),
			wc.vendor_err);
	return wc;
}

void expect_count(atomic_t *counter, int count)
{
	unsigned long deadline = jiffies + WAIT;

	while (atomic_read(counter) < count && keep_waiting(deadline))
		;
	expect(atomic_read(counter) == count);
}
