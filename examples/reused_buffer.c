// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A mistake that a NIC punishes only sometimes, for "rxe-like check" to find: the
 * source of a write is reused before its completion.
 */
#include "pair.h"

static void post_write(struct end *from, struct end *to)
{
	struct ibv_sge sge = { (uintptr_t)&from->word, sizeof(from->word), from->mr->lkey };
	struct ibv_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.opcode = IBV_WR_RDMA_WRITE,
		.send_flags = IBV_SEND_SIGNALED,
		.wr.rdma = { (uintptr_t)&to->word, to->mr->rkey },
	};

	must(ibv_post_send(from->qp, &wr, &bad), "post a write");
}

static void end_close(struct end *end)
{
	struct ibv_pd *pd = end->mr->pd;

	must(ibv_destroy_qp(end->qp) ?: ibv_destroy_cq(end->cq) ?: ibv_dereg_mr(end->mr) ?:
	     ibv_dealloc_pd(pd), "close");
}

int main(int argc, char **argv)
{
	struct pair pair;

	pair_open(&pair, argc, argv);
	pair.client.word = 1;
	post_write(&pair.client, &pair.server);
	pair.client.word = 2;	/* wrong: this belongs after the next line */
	old_value(&pair);
	printf("wrote 1, and the server got %" PRIu64 "\n", pair.server.word);
	end_close(&pair.client);
	end_close(&pair.server);
	return 0;
}
