// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A real-time thread keeps interrupting an ordinary one on the same CPU. With PREEMPT_RT
 * it does so in the middle of a verb or a burst, though bottom halves are off.
 */
#define _GNU_SOURCE
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "fixture.h"
#include "system.h"
#include "seeded.h"

#define MESSAGE		(64 * 1024)
/* These use more memory for packets than a CPU keeps. */
#define MESSAGES	3

struct side {
	struct endpoint ep, peer;
	void (*step)(struct side *side);
	bool stop;
};

static void *repeat_steps(void *data)
{
	struct side *side = data;

	while (!__atomic_load_n(&side->stop, __ATOMIC_RELAXED))
		side->step(side);
	return NULL;
}

static void interrupt(struct side *ordinary, struct side *urgent, unsigned long count)
{
	pthread_t thread;

	stay_on(sched_getcpu());
	check(!pthread_create(&thread, NULL, repeat_steps, ordinary));
	check(!pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){ 10 }));

	for_rounds(count) {
		usleep(500 + random_below(2000));
		urgent->step(urgent);
	}
	__atomic_store_n(&ordinary->stop, true, __ATOMIC_RELAXED);
	check(!pthread_join(thread, NULL));
}

static void open_side(struct side *side, const char *dev, const char *peer_dev)
{
	struct ep_opts opts = { .channel = true, .size = MESSAGE };

	ep_open(&side->ep, dev, &opts);
	ep_open(&side->peer, peer_dev, &opts);
	ep_connect(&side->ep, &side->peer);
}

/* Both threads do the same, each from a device of its own. */
static void interrupt_alike(void (*step)(struct side *side), unsigned long count)
{
	struct side ordinary = { .step = step }, urgent = { .step = step };

	open_side(&ordinary, DEV_A, DEV_B);
	open_side(&urgent, DEV_B, DEV_A);
	interrupt(&ordinary, &urgent, count);
}

static void write_and_sleep(struct side *side)
{
	struct endpoint *ep = &side->ep;

	*ep_word(ep, 0) = random_bits();
	for (int i = 0; i < MESSAGES; i++) {
		check(!ibv_req_notify_cq(ep->cq, 0));
		post(ep, IBV_WR_RDMA_WRITE, .len = MESSAGE);
		wait_cq_event(ep->channel);
		expect_ok(ep->cq, 0);
	}
	check(*ep_word(&side->peer, 0) == *ep_word(ep, 0));
}

static uint64_t damaged_packets(void)
{
	return read_counter(DEV_A, "rx_icrc_encapsulated") +
	       read_counter(DEV_B, "rx_icrc_encapsulated");
}

TEST(packets_and_events_survive)
{
	uint64_t before = damaged_packets();

	interrupt_alike(write_and_sleep, 300);
	EXPECT_EQ(before, damaged_packets());
}

static uint8_t *paged;

/* Source and target share a page table, so the copy locks that twice. */
static void copy_within_region(struct side *side)
{
	struct endpoint *ep = &side->ep;

	perform(ep, IBV_WR_RDMA_WRITE, .len = 64, .addr = (uintptr_t)paged,
		.remote_addr = (uintptr_t)paged + 64, .rkey = ep->mr->rkey);
}

static void discard_last_page(struct side *side)
{
	paged[MESSAGE - 1] = 1;
	check(!madvise(paged + MESSAGE - getpagesize(), getpagesize(), MADV_DONTNEED));
}

TEST(copies_and_invalidations_take_turns)
{
	struct side ordinary = { .step = copy_within_region };
	struct endpoint *ep = &ordinary.ep;

	ep_open(ep, DEV_A, &(struct ep_opts){ .size = MESSAGE });
	ep_open_sibling(&ordinary.peer, ep);
	ep_connect(ep, &ordinary.peer);
	paged = mmap(NULL, MESSAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	ep->mr = ibv_reg_mr(ep->pd, paged, MESSAGE, FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
	ASSERT_NE(NULL, ep->mr);
	fill_pattern(paged, 64, 1);
	interrupt(&ordinary, &(struct side){ .step = discard_last_page }, 1000);
	EXPECT_TRUE(has_pattern(paged + 64, 64, 1));
}

static void take_qp_number(struct side *side)
{
	struct ibv_qp *qp = ep_create_qp(&side->ep);
	static bool taken[1 << 24];

	check(qp);
	if (__atomic_test_and_set(&taken[qp->qp_num], __ATOMIC_RELAXED))
		fail("two QPs got the number %u", qp->qp_num);
	check(!ibv_destroy_qp(qp));
}

TEST(devices_give_different_qp_numbers)
{
	interrupt_alike(take_qp_number, 1500);
}

/* A long response needs the responder's worker, which has to wait for this thread. */
TEST(waiting_for_a_worker_spends_no_retry)
{
	enum { LENGTH = 16 * MESSAGE, MANY_TIMEOUTS_MS = 100 };
	struct endpoint ep, peer;
	uint64_t end;

	ep_open_pair(&ep, &peer, &(struct ep_opts){ .size = LENGTH });
	ep.attr.timeout = 10;
	ep_connect(&ep, &peer);
	fill_pattern(peer.buf, LENGTH, 1);
	stay_on(sched_getcpu());
	check(!sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 10 }));
	post(&ep, IBV_WR_RDMA_READ, .len = LENGTH);
	for (end = now_ms() + MANY_TIMEOUTS_MS; now_ms() < end;)
		;
	check(!sched_setscheduler(0, SCHED_OTHER, &(struct sched_param){}));
	expect_ok(ep.cq, 0);
	EXPECT_TRUE(has_pattern(ep.buf, LENGTH, 1));
}

TEST_HARNESS_MAIN
