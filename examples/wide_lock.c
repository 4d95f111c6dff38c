// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A lock of 16 bytes, written for the experimental verbs of MLNX_OFED 4. It holds the data that it
 * guards: taking it fetches that, and releasing it stores that, each in one round trip.
 *
 *	word 0: the owner's id, or 0		word 1: a balance
 */
#include <endian.h>
#include <infiniband/verbs.h>

#include "pair.h"

enum { OWNER, BALANCE, WORDS };

#define ALL	UINT64_MAX

/* An atomic has to be aligned to its width. */
static _Alignas(16) uint64_t account[WORDS], result[WORDS];
static struct ibv_mr *account_mr, *result_mr;
static struct pair pair;

/* A QP has to say how wide its atomics will be. */
static void widen(struct end *end)
{
	struct ibv_exp_qp_init_attr attr = {
		.send_cq = end->cq,
		.recv_cq = end->cq,
		.cap = { .max_send_wr = 1, .max_send_sge = 1 },
		.qp_type = IBV_QPT_RC,
		.comp_mask = IBV_EXP_QP_INIT_ATTR_PD | IBV_EXP_QP_INIT_ATTR_ATOMICS_ARG,
		.pd = end->mr->pd,
		.max_atomic_arg = sizeof(account),
	};

	must(ibv_destroy_qp(end->qp), "destroy a QP");
	end->qp = need(ibv_exp_create_qp(attr.pd->context, &attr), "create a QP");
}

/* If the owner is @owner, stores the words of @swap that @swap_mask selects. */
static bool swap_if_owner(uint64_t owner, const uint64_t *swap, const uint64_t *swap_mask)
{
	const uint64_t compare[WORDS] = { owner, 0 }, compare_mask[WORDS] = { ALL, 0 };
	struct ibv_sge sge = { (uintptr_t)result, sizeof(result), result_mr->lkey };
	struct ibv_exp_send_wr *bad, wr = {
		.sg_list = &sge,
		.num_sge = 1,
		.exp_opcode = IBV_EXP_WR_EXT_MASKED_ATOMIC_CMP_AND_SWP,
		.exp_send_flags = IBV_EXP_SEND_SIGNALED | IBV_EXP_SEND_EXT_ATOMIC_INLINE,
		.ext_op.masked_atomics = {
			.log_arg_sz = 4,
			.remote_addr = (uintptr_t)account,
			.rkey = account_mr->rkey,
			/* Above 8 bytes, operands are given by their addresses. */
			.wr_data.inline_data.op.cmp_swap = {
				.compare_val = (uintptr_t)compare,
				.compare_mask = (uintptr_t)compare_mask,
				.swap_val = (uintptr_t)swap,
				.swap_mask = (uintptr_t)swap_mask,
			},
		},
	};

	must(ibv_exp_post_send(pair.client.qp, &wr, &bad), "masked compare-and-swap");
	wait_for_completion(&pair);
	/* And each word of the result is big-endian. */
	return be64toh(result[OWNER]) == owner;
}

static bool trylock(uint64_t id, uint64_t *balance)
{
	const uint64_t swap[WORDS] = { id, 0 }, swap_mask[WORDS] = { ALL, 0 };

	if (!swap_if_owner(0, swap, swap_mask))
		return false;
	*balance = be64toh(result[BALANCE]);
	return true;
}

static bool unlock(uint64_t id, uint64_t balance)
{
	const uint64_t swap[WORDS] = { 0, balance }, swap_mask[WORDS] = { ALL, ALL };

	return swap_if_owner(id, swap, swap_mask);
}

static void show(const char *step, bool done)
{
	printf("%-16s %-8s owner %" PRIu64 " balance %" PRIu64 "\n", step,
	       done ? "done" : "refused", account[OWNER], account[BALANCE]);
}

int main(int argc, char **argv)
{
	uint64_t balance = 0;

	pair_open(&pair, argc, argv);
	widen(&pair.client);
	widen(&pair.server);
	end_connect(&pair.client, &pair.server);
	end_connect(&pair.server, &pair.client);
	account[BALANCE] = 100;
	account_mr = need(ibv_reg_mr(pair.server.mr->pd, account, sizeof(account),
				     IBV_ACCESS_LOCAL_WRITE | REMOTE_RIGHTS), "register memory");
	result_mr = need(ibv_reg_mr(pair.client.mr->pd, result, sizeof(result),
				    IBV_ACCESS_LOCAL_WRITE), "register memory");

	show("7 locks", trylock(7, &balance));
	show("8 locks", trylock(8, &balance));
	show("8 unlocks", unlock(8, 0));
	show("7 adds 20", unlock(7, balance + 20));
	show("8 locks", trylock(8, &balance));
	show("8 takes 50", unlock(8, balance - 50));
	return 0;
}
