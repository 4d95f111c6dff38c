/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The ordinary verbs that the examples share: two RC QPs in one process, on the
 * two devices that the command line names, each with one registered word.
 */
#ifndef PAIR_H
#define PAIR_H

#include <err.h>
#include <inttypes.h>
#include <netinet/in.h>
#include <stdio.h>

#include <infiniband/rxe_like.h>

#define REMOTE_RIGHTS (IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_ATOMIC)

struct end {
	struct ibv_cq *cq;
	struct ibv_qp *qp;
	struct ibv_mr *mr;
	struct ibv_gid_entry gid;
	uint64_t word;
};

struct pair {
	struct end client, server;
};

static inline void *need(void *object, const char *what)
{
	if (!object)
		err(1, "%s", what);
	return object;
}

static inline void must(int error, const char *what)
{
	if (error)
		errx(1, "%s: %s", what, strerror(error));
}

static inline struct ibv_context *open_by_name(const char *name)
{
	struct ibv_device **list = need(ibv_get_device_list(NULL), "list devices");
	struct ibv_context *context = NULL;

	for (int i = 0; list[i] && !context; i++)
		if (!strcmp(ibv_get_device_name(list[i]), name))
			context = need(ibv_open_device(list[i]), name);
	ibv_free_device_list(list);
	if (!context)
		errx(1, "there is no RDMA device '%s'", name);
	return context;
}

/* Picks the first GID that is not link-local, if there is one. */
static inline struct ibv_gid_entry pick_gid(struct ibv_context *context)
{
	struct ibv_gid_entry gids[256];
	ssize_t count = ibv_query_gid_table(context, gids, 256, 0);

	if (count <= 0)
		errx(1, "%s has no address", ibv_get_device_name(context->device));
	for (int i = 0; i < count; i++)
		if (!IN6_IS_ADDR_LINKLOCAL((struct in6_addr *)&gids[i].gid))
			return gids[i];
	return gids[0];
}

static inline void end_open(struct end *end, const char *device)
{
	struct ibv_context *context = open_by_name(device);
	struct ibv_pd *pd = need(ibv_alloc_pd(context), "allocate a PD");
	struct ibv_cq *cq = ibv_create_cq(context, 3, NULL, NULL, 0);
	struct ibv_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 3, .max_send_sge = 1 },
		.qp_type = IBV_QPT_RC,
	};

	end->cq = need(cq, "create a CQ");
	end->qp = need(ibv_create_qp(pd, &init), "create a QP");
	end->mr = need(ibv_reg_mr(pd, &end->word, sizeof(end->word),
				  IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS), "register memory");
	end->gid = pick_gid(context);
	end->word = 0;
}

static inline void end_connect(struct end *end, const struct end *peer)
{
	struct ibv_qp_attr attr = {
		.port_num = 1,
		.qp_access_flags = REMOTE_RIGHTS,
		.path_mtu = IBV_MTU_1024,
		.dest_qp_num = peer->qp->qp_num,
		.ah_attr = {
			.grh = { .dgid = peer->gid.gid, .sgid_index = end->gid.gid_index,
				 .hop_limit = 64 },
			.is_global = 1,
			.port_num = 1,
		},
		.max_rd_atomic = 1,
		.max_dest_rd_atomic = 1,
		.timeout = 17,
		.retry_cnt = 7,
	};

	attr.qp_state = IBV_QPS_INIT;
	must(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT |
			   IBV_QP_ACCESS_FLAGS), "INIT");
	attr.qp_state = IBV_QPS_RTR;
	must(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_AV | IBV_QP_PATH_MTU |
			   IBV_QP_DEST_QPN | IBV_QP_RQ_PSN | IBV_QP_MAX_DEST_RD_ATOMIC |
			   IBV_QP_MIN_RNR_TIMER), "RTR");
	attr.qp_state = IBV_QPS_RTS;
	must(ibv_modify_qp(end->qp, &attr, IBV_QP_STATE | IBV_QP_SQ_PSN | IBV_QP_TIMEOUT |
			   IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY | IBV_QP_MAX_QP_RD_ATOMIC), "RTS");
}

static inline void pair_open(struct pair *pair, int argc, char **argv)
{
	if (argc != 3)
		errx(2, "give two RDMA devices, or the same one twice");
	end_open(&pair->client, argv[1]);
	end_open(&pair->server, argv[2]);
	end_connect(&pair->client, &pair->server);
	end_connect(&pair->server, &pair->client);
}

/* Points @op at the server's word, and has the old value written to the client's word. */
static inline struct rxe_like_masked_atomic *aim(struct pair *pair,
						 struct rxe_like_masked_atomic *op)
{
	op->remote_addr = (uintptr_t)&pair->server.word;
	op->rkey = pair->server.mr->rkey;
	op->result = (struct ibv_sge){ (uintptr_t)&pair->client.word, 8, pair->client.mr->lkey };
	return op;
}

static inline void wait_for_completion(struct pair *pair)
{
	struct ibv_wc wc;
	int polled;

	do {
		polled = ibv_poll_cq(pair->client.cq, 1, &wc);
	} while (!polled);
	if (polled < 0)
		errx(1, "cannot poll");
	if (wc.status != IBV_WC_SUCCESS)
		errx(1, "%s (%s)", ibv_wc_status_str(wc.status),
		     rxe_like_reason_str(wc.vendor_err) ?: "no reason");
}

static inline uint64_t old_value(struct pair *pair)
{
	wait_for_completion(pair);
	return pair->client.word;
}

static inline uint64_t masked_cmp_swp(struct pair *pair, uint64_t compare, uint64_t compare_mask,
				      uint64_t swap, uint64_t swap_mask)
{
	struct rxe_like_masked_atomic op = {
		.compare_add = compare,
		.compare_add_mask = compare_mask,
		.swap = swap,
		.swap_mask = swap_mask,
	};

	must(rxe_like_post_masked_cmp_swp(pair->client.qp, 0, IBV_SEND_SIGNALED, aim(pair, &op)),
	     "masked compare-and-swap");
	return old_value(pair);
}

static inline uint64_t masked_fetch_add(struct pair *pair, uint64_t add, uint64_t field_tops)
{
	struct rxe_like_masked_atomic op = { .compare_add = add, .compare_add_mask = field_tops };

	must(rxe_like_post_masked_fetch_add(pair->client.qp, 0, IBV_SEND_SIGNALED, aim(pair, &op)),
	     "masked fetch-and-add");
	return old_value(pair);
}

#endif /* PAIR_H */
