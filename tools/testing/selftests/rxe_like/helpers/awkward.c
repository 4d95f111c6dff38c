// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: awkward SCENE
 *
 * Correct programs whose threads, children and signals get in the way of "rxe-like check".
 * Each must end by itself, with status 0.
 */
#include <errno.h>
#include <infiniband/rxe_like.h>
#include <pthread.h>
#include <rdma/rdma_cma.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "transfer.h"

#define LEN		64
#define HANG_SECONDS	60

static struct endpoint ends[2], *a = &ends[0], *b = &ends[1];
static bool is_over;

static void *repeat_until_over(void *step)
{
	while (!__atomic_load_n(&is_over, __ATOMIC_RELAXED))
		((void (*)(void))step)();
	return NULL;
}

/* Runs @step @count times, while another thread repeats @other. */
static void beside(void (*other)(void), void (*step)(void), int count)
{
	pthread_t thread;

	is_over = false;
	check(!pthread_create(&thread, NULL, repeat_until_over, other));
	while (count--)
		step();
	__atomic_store_n(&is_over, true, __ATOMIC_RELAXED);
	check(!pthread_join(thread, NULL));
}

static void poll_nothing(void)
{
	struct ibv_wc wc;

	check(!ibv_poll_cq(b->cq, 1, &wc));
}

static void add_qp_during_request(void)
{
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	check(ep_create_qp(b));
	expect_ok(a->cq, 0);
}

/* The CQ's table of queues grows several times. */
static void cq_gains_qps(void)
{
	beside(poll_nothing, add_qp_during_request, 130);
}

static void register_again(void)
{
	check(!ibv_rereg_mr(b->mr, IBV_REREG_MR_CHANGE_ACCESS, NULL, NULL, 0, FULL_ACCESS));
}

static void use_qp_briefly(void)
{
	struct endpoint brief;

	ep_open_sibling(&brief, a);
	ep_move(&brief, IBV_QPS_INIT);
	post_recv(&brief, 0, 0, LEN);
	ep_close(&brief);
}

static void qps_go_while_region_changes(void)
{
	post_recv(b, 0, 0, LEN);
	beside(register_again, use_qp_briefly, 100);
}

static void expect_clean_exit(pid_t child)
{
	int status;

	check(waitpid(child, &status, 0) == child && !status);
}

static void child_closes_device(void)
{
	pid_t child;

	post_recv(b, 0, 0, LEN);
	child = fork();
	if (!child)
		_exit(ibv_close_device(b->ctx));
	expect_clean_exit(child);
	perform(a, IBV_WR_SEND, .len = LEN);
	expect_ok(b->cq, 0);
}

static void *write_later(void *unused)
{
	usleep(200000);
	transfer(a, IBV_WR_RDMA_WRITE, LEN);
	return NULL;
}

static void main_thread_ends_first(void)
{
	pthread_t thread;

	check(!pthread_create(&thread, NULL, write_later, NULL));
	pthread_exit(NULL);
}

static void linger_and_exit(int signal)
{
	usleep(30000);
	exit(0);
}

static void handler_exits(void)
{
	for (int i = 0; i < 20; i++) {
		pid_t child = fork();

		if (child) {
			expect_clean_exit(child);
			continue;
		}
		alarm(HANG_SECONDS);
		ep_open_pair(a, b, NULL);
		ep_connect(a, b);
		post_recv(b, 0, 0, LEN);
		signal(SIGPROF, linger_and_exit);
		setitimer(ITIMER_PROF, &(struct itimerval){ .it_value.tv_usec = 10000 }, NULL);
		repeat_until_over(poll_nothing);
	}
}

/* A NIC fills the pages that it has pinned, whatever the program may do with them. */
static void receive_is_protected(void)
{
	for (int protection = PROT_NONE; protection <= PROT_READ; protection++) {
		a->buf[0] = 1 + protection;
		post_recv(b, 0, 0, LEN);
		check(!mprotect(b->buf, LEN, protection));
		perform(a, IBV_WR_SEND, .len = LEN);
		expect_ok(b->cq, 0);
		check(!mprotect(b->buf, LEN, PROT_READ) && b->buf[0] == a->buf[0]);
	}
}

static void source_is_protected(void)
{
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN);
	a->buf[0] = 1;
	check(!mprotect(a->buf, LEN, PROT_NONE));
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN);
	check(b->buf[0] == 1);
}

static void source_has_a_key(void)
{
	void *page = mmap(NULL, LEN, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int key = pkey_alloc(0, 0);
	struct ibv_mr *mr;

	check(key >= 0 && !pkey_mprotect(page, LEN, PROT_READ | PROT_WRITE, key));
	mr = ibv_reg_mr(a->pd, page, LEN, FULL_ACCESS);
	check(mr);
	check(!pkey_set(key, PKEY_DISABLE_ACCESS));
	for (int i = 0; i < 2; i++)
		perform(a, IBV_WR_RDMA_WRITE, .len = LEN, .addr = (uintptr_t)page,
			.lkey = mr->lkey);
}

/* The device is not called for the second request, and has to find that by itself. */
static void polls_and_then_spins(void)
{
	for (int round = 1; round <= 2; round++) {
		a->buf[0] = round;
		post(a, IBV_WR_RDMA_WRITE, .len = LEN);
		while (round == 2 && __atomic_load_n(b->buf, __ATOMIC_ACQUIRE) != round)
			;
		expect_ok(a->cq, 0);
	}
}

/* Nothing sends these again, so the device must not drop any when all their deadlines pass. */
static void many_queues_fall_due(void)
{
	enum { QPS = 64, DEPTH = 60 };
	struct endpoint from[QPS], to[QPS];

	ep_open_pair(a, b, &(struct ep_opts){ IBV_QPT_UC });
	for (int i = 0; i < QPS; i++) {
		ep_open_sibling(&from[i], a);
		ep_open_sibling(&to[i], b);
		ep_connect(&from[i], &to[i]);
	}
	a->buf[0] = 1;
	for (int i = 0; i < QPS; i++) {
		struct ibv_send_wr wrs[DEPTH];
		struct ibv_sge sge;

		for (int j = 0; j < DEPTH; j++) {
			build_send(&from[i], &(struct work){ IBV_WR_RDMA_WRITE, .len = 1,
				   .remote_offset = i * DEPTH + j, .unsignalled = true },
				   &wrs[j], &sge);
			wrs[j].next = j + 1 < DEPTH ? &wrs[j + 1] : NULL;
		}
		check(!post_send_wr(&from[i], wrs));
	}
	for (int i = 0; i < QPS * DEPTH; i++)
		wait_until(b->buf[i]);
}

static void stops_after_short_poll(void)
{
	struct ibv_wc wc[16];

	ep_open_pair(a, b, &(struct ep_opts){ .channel = true });
	ep_connect(a, b);
	check(!ibv_req_notify_cq(a->cq, 0));
	for (int round = 0; round < 20; round++) {
		for (int i = 0; i < 8; i++)
			post(a, IBV_WR_RDMA_WRITE, .len = LEN);
		for (int left = 8; left; left -= ibv_poll_cq(a->cq, 16, wc)) {
			wait_cq_event(a->channel);
			check(!ibv_req_notify_cq(a->cq, 0));
		}
	}
}

static void cause_precedes_flush(void)
{
	post_recv(a, 2, 0, LEN);
	post(a, IBV_WR_RDMA_WRITE, .len = LEN, .id = 1, .remote_offset = b->opts.size);
	check(wait_wc(a->cq).status == IBV_WC_REM_ACCESS_ERR);
	expect_flush(a->cq, 2);
}

static void flushes_into_one_byte(void)
{
	for (int i = 0; i < 4; i++)
		post(a, IBV_WR_RDMA_READ, .len = 1, .remote_offset = i * LEN);
	for (int i = 0; i < 4; i++)
		expect_ok(a->cq, 0);
}

/* The peer's notice arrives in the word while ours has yet to leave. */
static void notifies_through_one_word(void)
{
	struct ibv_mr *inbox = ep_reg(a, 0, 4, FULL_ACCESS);

	b->buf[0] = a->buf[0] + 1;
	post(a, IBV_WR_RDMA_WRITE, .len = 4, .remote_offset = LEN);
	post(b, IBV_WR_RDMA_WRITE, .len = 4, .rkey = inbox->rkey);
	expect_ok(b->cq, 0);
	expect_ok(a->cq, 0);
}

static pthread_mutex_t programs_lock = PTHREAD_MUTEX_INITIALIZER;

static void take_lock(void)
{
	pthread_mutex_lock(&programs_lock);
}

static void drop_lock(void)
{
	pthread_mutex_unlock(&programs_lock);
}

static void write_under_lock(void)
{
	take_lock();
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN);
	drop_lock();
	usleep(100);
}

static void fork_once(void)
{
	pid_t child = fork();

	if (!child)
		_exit(0);
	expect_clean_exit(child);
}

/* main() has registered the handlers, before any device was opened. */
static void fork_handler_locks(void)
{
	beside(write_under_lock, fork_once, 20);
}

/* ThreadSanitizer ends a child that starts a thread, if its parent had more than one. */
static void child_opens_device(void)
{
	pid_t child = fork();

	if (child) {
		expect_clean_exit(child);
		return;
	}
	ep_open_pair(a, b, NULL);
	ep_connect(a, b);
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN);
	_exit(0);
}

/* Only a process with one thread may. */
static void unshares_user_namespace(void)
{
	ep_close(a);
	ep_close(b);
	check(!unshare(CLONE_NEWUSER));
}

/* It leaves LeakSanitizer nothing to find. */
static void only_makes_a_cq(void)
{
	for (struct endpoint *ep = ends; ep < (&ends)[1]; ep++) {
		check(!ibv_destroy_qp(ep->qp) && !ibv_dereg_mr(ep->mr) && !ibv_dealloc_pd(ep->pd));
		ep->qp = NULL;
		ep_close(ep);
	}
}

static void channel_destroyed_again(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(a->ctx);
	struct ibv_cq *cq = ibv_create_cq(a->ctx, 1, NULL, channel, 0);

	check(ibv_destroy_comp_channel(channel) == EBUSY);
	check(!ibv_destroy_cq(cq) && !ibv_destroy_comp_channel(channel));
	only_makes_a_cq();
}

static void clean_up_after_failure(void)
{
	struct rdma_event_channel *channel = rdma_create_event_channel();

	errno = ETIMEDOUT;
	rdma_destroy_event_channel(channel);
	check(errno == ETIMEDOUT);
}

static void errno_survives_cleanup(void)
{
	beside(poll_nothing, clean_up_after_failure, 1);
}

static void raw_reader_has_receives(void)
{
	struct rxe_like_ring ring;
	struct endpoint from, to;

	ep_open_pair(&from, &to, &(struct ep_opts){ .type = IBV_QPT_UD });
	check(!rxe_like_query_ring(to.cq, &ring));
	ep_connect(&from, &to);
	for (int i = 0; i < 4; i++)
		post_recv(&to, i, i * 2 * LEN, 2 * LEN);
	for (int i = 0; i < 4; i++) {
		post(&from, IBV_WR_SEND, .len = LEN);
		expect_ok(from.cq, 0);
	}
}

static void posts_after_removal(void)
{
	run("rdma link delete " DEV_A);
	check(try_post(a, IBV_WR_RDMA_WRITE, .len = LEN) == EIO);
}

#define SCENE(name) { #name, name }

static const struct scene {
	const char *name;
	void (*play)(void);
} scenes[] = {
	SCENE(cq_gains_qps),
	SCENE(qps_go_while_region_changes),
	SCENE(child_closes_device),
	SCENE(main_thread_ends_first),
	SCENE(handler_exits),
	SCENE(receive_is_protected),
	SCENE(source_is_protected),
	SCENE(source_has_a_key),
	SCENE(polls_and_then_spins),
	SCENE(many_queues_fall_due),
	SCENE(stops_after_short_poll),
	SCENE(cause_precedes_flush),
	SCENE(flushes_into_one_byte),
	SCENE(notifies_through_one_word),
	SCENE(fork_handler_locks),
	SCENE(child_opens_device),
	SCENE(unshares_user_namespace),
	SCENE(only_makes_a_cq),
	SCENE(channel_destroyed_again),
	SCENE(errno_survives_cleanup),
	SCENE(raw_reader_has_receives),
	SCENE(posts_after_removal),
};

int main(int argc, char **argv)
{
	const struct scene *scene = scenes;

	check(argc == 2);
	while (strcmp(scene->name, argv[1]))
		check(++scene < (&scenes)[1]);
	alarm(HANG_SECONDS);
	pthread_atfork(take_lock, drop_lock, drop_lock);
	ep_open_pair(a, b, NULL);
	ep_connect(a, b);
	scene->play();
	return 0;
}
