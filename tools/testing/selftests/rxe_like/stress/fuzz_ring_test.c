// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A program mutates its mapped rings, before its doorbells and, from a second
 * thread, while the kernel reads them. Only its own QP may suffer.
 */
#include <pthread.h>

#include "fixture.h"
#include "guard.h"
#include "provider_ring.h"
#include "raw_verbs.h"
#include "seeded.h"

#define DEPTH		7
#define CQE_SIZE	64	/* less than a slot of any work queue here */

static struct mapped_rings rings;
static int foreign_rings;	/* the first so many are other QPs' */
static bool racing;
static unsigned long doorbells;

static void mutate_rings(void)
{
	/* The second is a send queue's status words, and a CQ's arm record. */
	static const size_t words[] = { 0, offsetof(struct rxe_like_qp_status, flushing),
					offsetof(struct rxe_queue_buf, producer_index),
					offsetof(struct rxe_queue_buf, consumer_index) };
	struct mapped_ring *ring = rings.ring + foreign_rings;

	ring += random_below(rings.count - foreign_rings);
	if (one_in(15))
		mutate(ring->start + pick(words), 8);
	else if (ring->slots)
		mutate(ring->queue->data + random_below(ring->slots) * ring->slot_size,
		       ring->slot_size);
	else
		mutate(ring->start, ring->size);
}

static void *race(void *unused)
{
	while (__atomic_load_n(&racing, __ATOMIC_RELAXED)) {
		mutate_rings();
		for (int i = 0; i < 300; i++)
			random_bits();	/* a pause much shorter than any sleep */
	}
	return NULL;
}

/* Offers the kernel again what the work queues' slots hold. The provider cannot be asked to. */
static void repost(const struct endpoint *ep)
{
	for (int i = foreign_rings; i < rings.count; i++) {
		struct mapped_ring *ring = &rings.ring[i];

		if (ring->slot_size > CQE_SIZE)
			ring->queue->producer_index = ring->queue->consumer_index + DEPTH;
	}
	check(!ring_doorbell(ep));
	doorbells++;
}

static size_t random_offset(void)
{
	return (GUARD_SIZE + 8 + random_below(4096)) & ~7;
}

static void post_message(const struct endpoint *ep, enum ibv_wr_opcode op)
{
	bool inlined = op <= IBV_WR_SEND_WITH_IMM && one_in(3);

	post(ep, op, .offset = random_offset(), .remote_offset = random_offset(),
	     .len = op > IBV_WR_RDMA_READ ? 8 : random_below(inlined ? 48 : 3000),
	     .flags = inlined ? IBV_SEND_INLINE : 0);
}

/* One lap of valid requests, which leaves one in every slot. */
static void fill_slots(const struct endpoint *a, const struct endpoint *b)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND, IBV_WR_SEND_WITH_IMM, IBV_WR_RDMA_WRITE, IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ, IBV_WR_ATOMIC_CMP_AND_SWP, OP_MASKED_CMP_SWP, OP_MASKED_FETCH_ADD,
	};
	static const int usable[] = { [IBV_QPT_RC] = 8, [IBV_QPT_UC] = 4, [IBV_QPT_UD] = 2 };

	for (int i = 0; i < b->opts.cap.max_recv_wr; i++)
		post_recv(b, 0, random_offset(), 4096);
	for (int i = 0; i <= DEPTH; i++) {
		post_recv(a, 1, random_offset(), 4096);
		post_message(b, IBV_WR_SEND);
		expect_ok(b->cq, 0);
		expect_ok(a->cq, 1);
		post_message(a, ops[random_below(usable[a->opts.type])]);
		expect_ok(a->cq, 0);
	}
}

static void disturb(const struct endpoint *a, const struct endpoint *b)
{
	pthread_t racer;
	bool raced = one_in(2);

	racing = true;
	check(!raced || !pthread_create(&racer, NULL, race, NULL));
	for (int i = 0; i < 6; i++) {
		struct rxe_like_hold_cmd hold = { random_below(DEPTH), DEPTH, one_in(2) * 1000 };

		for (int n = random_below(6); n >= 0; n--)
			mutate_rings();
		repost(a);
		raw_check_method(a->ctx, UVERBS_OBJECT_QP, a->qp->handle, &hold, sizeof(hold));
		post_message(b, IBV_WR_SEND);
		ibv_req_notify_cq(a->cq, one_in(2));
	}
	__atomic_store_n(&racing, false, __ATOMIC_RELAXED);
	check(!raced || !pthread_join(racer, NULL));
}

static void fuzz_rings(void)
{
	static const enum ibv_qp_type types[] = { IBV_QPT_RC, IBV_QPT_RC, IBV_QPT_UC, IBV_QPT_UD };
	struct ep_opts opts = { .type = pick(types), .size = 32 << 10, .split_cq = true };
	struct ibv_qp_attr stop = { .qp_state = one_in(2) ? IBV_QPS_RESET : IBV_QPS_ERR };
	struct endpoint a, b;

	ep_open(&b, one_in(2) ? DEV_A : DEV_B, &opts);
	rings.count = 0;
	find_rings(&rings);
	foreign_rings = rings.count;
	opts = (struct ep_opts){ .type = opts.type, .size = opts.size, .srq = one_in(4),
				 .mthca = one_in(2), .cqe = 63, .cap = { DEPTH, DEPTH, 2, 4, 48 } };
	ep_open(&a, DEV_A, &opts);
	find_rings(&rings);
	check(rings.count >= foreign_rings + 3);

	guard_set(&a);
	guard_set(&b);
	ep_connect(&a, &b);
	fill_slots(&a, &b);
	disturb(&a, &b);
	/* These walk the rings too. The stock provider would follow a corrupt index. */
	if (!on_stock_provider())
		ibv_poll_cq(a.cq, 16, (struct ibv_wc [16]) {});
	ibv_resize_cq(a.cq, 127);
	if (a.srq)
		ibv_modify_srq(a.srq, &(struct ibv_srq_attr){ .max_wr = 31 }, IBV_SRQ_MAX_WR);
	check(!ibv_modify_qp(a.qp, &stop, IBV_QP_STATE));
	guard_check(&a);
	guard_check(&b);
	ep_close(&a);
	ep_close(&b);
}

CONNECTED_FIXTURE(bystanders);

TEST_F_TIMEOUT(bystanders, are_unharmed, 300 + round_seconds())
{
	for_rounds(100) {
		fuzz_rings();
		perform(A, IBV_WR_RDMA_READ, .len = 64);
	}
	TH_LOG("%lu doorbells on mutated rings", doorbells);
}

TEST_HARNESS_MAIN
