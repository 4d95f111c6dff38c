// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Writes a greeting from one buffer to another, through a QP that is connected to itself.
 * It has the three mistakes that docs/start/tutorial.md finds.
 */
#include <err.h>
#include <infiniband/verbs.h>
#include <stdio.h>

#define need(condition) ((condition) ? (void)0 : errx(1, "failed: %s", #condition))

static char outbox[16], inbox[16];

static struct ibv_qp *connect_to_self(struct ibv_pd *pd, struct ibv_cq *cq)
{
	struct ibv_qp *qp = ibv_create_qp(pd, &(struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .cap = { 1, 0, 1 }, .qp_type = IBV_QPT_RC,
	});
	struct ibv_qp_attr attr = {
		.port_num = 1, .qp_access_flags = IBV_ACCESS_REMOTE_WRITE, .path_mtu = IBV_MTU_1024,
		.ah_attr = { .grh.sgid_index = 1, .is_global = 1, .port_num = 1 },
		.timeout = 14, .retry_cnt = 7,
	};

	need(qp && !ibv_query_gid(pd->context, 1, 1, &attr.ah_attr.grh.dgid));
	attr.dest_qp_num = qp->qp_num;
	attr.qp_state = IBV_QPS_INIT;
	need(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			    IBV_QP_ACCESS_FLAGS));
	attr.qp_state = IBV_QPS_RTR;
	need(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_RQ_PSN |
			    IBV_QP_DEST_QPN | IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));
	attr.qp_state = IBV_QPS_RTS;
	need(!ibv_modify_qp(qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
			    IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC));
	return qp;
}

static void wait_for_write(struct ibv_cq *cq)
{
	struct ibv_wc wc;
	int polled = 0;

	while (!polled)
		polled = ibv_poll_cq(cq, 1, &wc);
	need(polled > 0 && wc.status == IBV_WC_SUCCESS);
}

static void greet(struct ibv_qp *qp, struct ibv_mr *from, struct ibv_mr *to)
{
	struct ibv_sge sge = { (uintptr_t)outbox, sizeof(outbox), from->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge, .num_sge = 1, .opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED, .wr.rdma = { (uintptr_t)inbox, to->rkey },
	};

	strcpy(outbox, "hello");
	need(!ibv_post_send(qp, &wr, &bad));
	strcpy(outbox, "goodbye");
	wait_for_write(qp->send_cq);
}

int main(void)
{
	struct ibv_device **devices = ibv_get_device_list(NULL);
	struct ibv_context *context = devices && *devices ? ibv_open_device(*devices) : NULL;
	struct ibv_pd *pd = context ? ibv_alloc_pd(context) : NULL;
	struct ibv_cq *cq = pd ? ibv_create_cq(context, 1, NULL, NULL, 0) : NULL;
	int access = IBV_ACCESS_LOCAL_WRITE;
	struct ibv_mr *from, *to;
	struct ibv_qp *qp;

	need(cq);
	qp = connect_to_self(pd, cq);
	from = ibv_reg_mr(pd, outbox, sizeof(outbox), 0);
	to = ibv_reg_mr(pd, inbox, sizeof(inbox), access);
	need(from);
	greet(qp, from, to);
	printf("the inbox has '%s'\n", inbox);
	return ibv_destroy_qp(qp) || ibv_destroy_cq(cq) || ibv_dereg_mr(from) || ibv_dereg_mr(to);
}
