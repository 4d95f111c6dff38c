// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * For explore_test.sh: writes to itself through one QP, and tries its set-up twice. With the
 * argument "faulty", each error path that is marked PLANTED has a bug.
 */
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define WRITES	5
#define PLANTED	faulty

static struct ibv_context *context;
static struct ibv_pd *pd;
static struct ibv_cq *cq;
static struct ibv_qp *qp;
static struct ibv_mr *mr;
static uint64_t words[2];
static bool faulty;

static int connect_to_self(void)
{
	static const int masks[] = {
		[IBV_QPS_INIT] = IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS,
		[IBV_QPS_RTR] = IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
				IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER,
		[IBV_QPS_RTS] = IBV_QP_SQ_PSN | IBV_QP_TIMEOUT | IBV_QP_RETRY_CNT |
				IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC,
	};
	struct ibv_qp_attr attr = {
		.port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE, .path_mtu = IBV_MTU_1024,
		.dest_qp_num = qp->qp_num, .timeout = 14, .retry_cnt = 7,
		.ah_attr = { .grh.sgid_index = 1, .is_global = 1, .port_num = 1 },
	};
	int err = ibv_query_gid(context, 1, 1, &attr.ah_attr.grh.dgid);

	for (attr.qp_state = IBV_QPS_INIT; !err && attr.qp_state <= IBV_QPS_RTS; attr.qp_state++)
		err = ibv_modify_qp(qp, &attr, IBV_QP_STATE | masks[attr.qp_state]);
	return err;
}

static bool set_up(void)
{
	struct ibv_qp_init_attr init = { .cap = { 2, 0, 1 }, .qp_type = IBV_QPT_RC };

	cq = ibv_create_cq(context, 2, NULL, NULL, 0);
	if (!cq)
		return false;
	init.send_cq = cq;
	init.recv_cq = cq;
	qp = ibv_create_qp(pd, &init);
	if (!qp) {
		if (!PLANTED)
			ibv_destroy_cq(cq);
		return false;
	}
	if (!connect_to_self())
		return true;
	ibv_destroy_qp(qp);
	ibv_destroy_cq(cq);
	return false;
}

static bool post_write(void)
{
	struct ibv_sge sge = { (uintptr_t)&words[0], sizeof(*words), mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED, .wr.rdma = { (uintptr_t)&words[1], mr->rkey },
	};

	return !ibv_post_send(qp, &wr, &bad);
}

static bool wait_for_write(void)
{
	struct ibv_wc wc;
	int polled;

	/* A device that has been removed completes nothing. */
	for (time_t end = time(NULL) + 10; time(NULL) < end || PLANTED;) {
		polled = ibv_poll_cq(cq, 1, &wc);
		if (polled)
			return polled > 0 && wc.status == IBV_WC_SUCCESS;
	}
	return false;
}

int main(int argc, char **argv)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	int tries = 0;

	faulty = argc > 1 && !strcmp(argv[1], "faulty");
	context = ibv_open_device(devices[0]);
	pd = context ? ibv_alloc_pd(context) : NULL;
	if (!pd)
		return EXIT_FAILURE;
	mr = ibv_reg_mr(pd, words, sizeof(words), IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	if (!mr && !PLANTED)
		return EXIT_FAILURE;
	while (!set_up())
		if (++tries == 2)
			return EXIT_FAILURE;
	for (int i = 0; i < WRITES; i++) {
		printf("write %d\n", i);
		fflush(stdout);
		if (!post_write() && !PLANTED)
			return EXIT_FAILURE;
		if (wait_for_write())
			continue;
		/* Only the last write has this one. */
		if (i == WRITES - 1 && PLANTED)
			abort();
		return EXIT_FAILURE;
	}
	return ibv_destroy_qp(qp) || ibv_destroy_cq(cq) || ibv_dereg_mr(mr) || ibv_dealloc_pd(pd);
}
