// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Two threads that take turns to write to each other from their buffers, and spin on memory in
 * between. A turn has one post for each slot of the job's depth, and the last slot is its flag.
 */
#include "pair.h"

struct talker {
	const struct pair *pair;
	struct end *end, *peer;
	struct ibv_mr *source;
	unsigned int unacked;
	uint64_t turn;
};

static struct talker talker_open(const struct pair *pair, struct end *end, struct end *peer)
{
	size_t size = pair->job->size;

	return (struct talker){
		.pair = pair, .end = end, .peer = peer,
		.source = need(ibv_reg_mr(end->pd, payload_alloc(size, 0), size, 0)),
	};
}

static void write_slot(struct talker *talker, size_t slot)
{
	const struct ibv_mr *source = talker->source;
	struct ibv_sge sge = { (uintptr_t)source->addr, source->length, source->lkey };
	struct ibv_send_wr *bad, wr = {
		.opcode = IBV_WR_RDMA_WRITE, .sg_list = &sge, .num_sge = 1,
		.wr.rdma.remote_addr = (uintptr_t)pair_slot(talker->pair, talker->peer, slot),
		.wr.rdma.rkey = talker->peer->mrs[0]->rkey,
	};

	end_reap(talker->end, &talker->unacked, false);
	verb(ibv_post_send(talker->end->qps[0], &wr, &bad));
	talker->unacked++;
}

static void speak(struct talker *talker)
{
	*(uint64_t *)talker->source->addr = talker->turn;
	for (size_t slot = 0; slot < talker->pair->job->depth; slot++)
		write_slot(talker, slot);
}

static void await_flag(const struct talker *talker)
{
	uint64_t *flag = pair_slot(talker->pair, talker->end, talker->pair->job->depth - 1);

	while (__atomic_load_n(flag, __ATOMIC_ACQUIRE) != talker->turn)
		;
}

static void *answer(void *state)
{
	struct talker *talker = state;

	while (++talker->turn) {
		await_flag(talker);
		speak(talker);
	}
	return NULL;
}

static void ask(void *state, unsigned long count)
{
	struct talker *talker = state;

	while (count--) {
		talker->turn++;
		speak(talker);
		await_flag(talker);
	}
}

double rc_turns(const struct job *job)
{
	/* The target's thread spins on these until the process ends. */
	static struct talker target;
	static struct pair pair;
	struct talker initiator;
	pthread_t thread;

	pair_open(&pair, job);
	pair_connect(&pair);
	initiator = talker_open(&pair, &pair.initiator, &pair.target);
	target = talker_open(&pair, &pair.target, &pair.initiator);
	verb(pthread_create(&thread, NULL, answer, &target));
	return measure(job, ask, &initiator);
}
