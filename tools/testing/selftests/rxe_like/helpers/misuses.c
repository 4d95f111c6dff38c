// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Mistakes with objects, events, rdma_cm and ordering, each with its correct twin.
 * mistakes.c has those with buffers, which it plays in several styles of posting.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "scene.h"

#define SLEEP_MS	100
#define PREEMPTED_MS	250
#define RACE_MS		20000
#define RIGHT_RACE_MS	150
#define LINE_WORDS	8
#define RECORD_WORDS	(4 * LINE_WORDS)
#define RELAXED_ORDERING (1 << 20)

/* Only the last request is wrong, and all come from one call site. */
static void reuse_after(int good, uint32_t length)
{
	for (int i = 0; i <= good; i++) {
		bool early = wrong && i == good;

		post(a, IBV_WR_RDMA_WRITE, .len = length);
		complete(a->cq, !early);
		a->buf[length - 1]++;
		complete(a->cq, early);
	}
}

static void reused_after_many(void)
{
	reuse_after(1100, LEN);
}

static void reused_after_large(void)
{
	reuse_after(5, 1 << 20);
}

static void reused_after_other_poll(void)
{
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	check(!ibv_poll_cq(b->cq, 1, &(struct ibv_wc){}));
	complete(a->cq, !wrong);
	a->buf[0]++;
	complete(a->cq, wrong);
}

static void empty_poll_ignored(void)
{
	int polled;

	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	polled = ibv_poll_cq(a->cq, 1, &(struct ibv_wc){});
	complete(a->cq, !wrong && !polled);
	a->buf[0]++;
	complete(a->cq, wrong && !polled);
}

/* The deadline starts it, so only the device can compare the source. */
static void reused_before_spinning(void)
{
	a->buf[0] = 1;
	post(a, IBV_WR_RDMA_WRITE, .len = LEN, .unsignalled = true);
	a->buf[1] = wrong;
	wait_until(b->buf[0]);
}

static bool is_preempted;

/* The provider calls this one in place of the C library's. */
int ioctl(int fd, unsigned long request, ...)
{
	va_list args;
	int result;

	va_start(args, request);
	result = syscall(SYS_ioctl, fd, request, va_arg(args, void *));
	va_end(args);
	if (is_preempted)
		usleep(PREEMPTED_MS * 1000);
	return result;
}

/* The thread loses its CPU within the post, for longer than any request is held. */
static void reused_after_slow_post(void)
{
	is_preempted = true;
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	is_preempted = false;
	complete(a->cq, !wrong);
	a->buf[0]++;
	complete(a->cq, wrong);
}

/* The second request is long, so that its post is sure to call the device. */
static void reused_after_slow_second_post(void)
{
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	is_preempted = true;
	post(a, IBV_WR_RDMA_WRITE, .len = 5 * PAGE, .offset = PAGE);
	is_preempted = false;
	complete(a->cq, !wrong);
	a->buf[0]++;
	complete(a->cq, 1 + wrong);
}

/* As a daemon does. Its own files then have the numbers that were open before. */
static void reused_after_closefrom(void)
{
	FILE *data[8];

	ep_close(a);
	ep_close(b);
	for (int fd = 3; fd < 64; fd++)
		close(fd);
	for (int i = 0; i < 8; i++)
		data[i] = tmpfile();
	ep_open_pair(a, b, NULL);
	ep_connect(a, b);
	reuse_after(0, LEN);
	for (int i = 0; i < 8; i++)
		check(!lseek(fileno(data[i]), 0, SEEK_END));
}

static void receive_freed(void)
{
	void *block = malloc(2 * PAGE);
	struct ibv_mr *mr = ibv_reg_mr(b->pd, block, 2 * PAGE, IBV_ACCESS_LOCAL_WRITE);
	uintptr_t start = (uintptr_t)block + PAGE;

	check(!post_recv_sges(b, 0, &(struct ibv_sge){ start, LEN, mr->lkey }, 1));
	if (wrong)
		free(block);
	perform(a, IBV_WR_SEND, .len = LEN);
	complete(b->cq, 1);
}

static void child_receives(void)
{
	pid_t child = fork();
	int status;

	if (!child) {
		b->mr = wrong ? b->mr : ep_reg(b, 0, PAGE, FULL_ACCESS);
		post_recv(b, 0, 0, LEN);
		post(a, IBV_WR_SEND, .len = 1, .addr = (uintptr_t)"x", .flags = IBV_SEND_INLINE);
		complete(b->cq, 1);
		_exit(b->buf[0] != 'x');
	}
	check(waitpid(child, &status, 0) == child && status == W_EXITCODE(wrong, 0));
}

static void send_before_receive(void)
{
	a->attr.rnr_retry = 0;
	ep_connect(a, b);
	if (!wrong)
		post_recv(b, 0, 0, LEN);
	post(a, IBV_WR_SEND, .len = LEN);
	if (wrong)
		post_recv(b, 0, 0, LEN);
	complete(a->cq, 1);
}

static void send_before_shared_receive(void)
{
	send_before_receive();
}

static void datagram_before_receive(void)
{
	if (!wrong)
		post_recv(b, 0, 0, GRH_SIZE + LEN);
	post(a, IBV_WR_SEND, .len = LEN);
	if (wrong)
		post_recv(b, 0, 0, GRH_SIZE + LEN);
	complete(a->cq, 1);
	spin_briefly(b->cq);
}

/* That nobody will receive it does not hide the mistake. */
static void lost_datagram_reused(void)
{
	post(a, IBV_WR_SEND, .len = LEN);
	complete(a->cq, !wrong);
	a->buf[0]++;
	complete(a->cq, wrong);
}

/* The second message waits for the only buffer. */
static void reposted_before_reading(void)
{
	a->buf[0] = 1;
	a->buf[1] = 2;
	post_recv(b, 0, 0, 1);
	post(a, IBV_WR_SEND, .len = 1);
	post(a, IBV_WR_SEND, .len = 1, .offset = 1);
	complete(b->cq, 1);
	if (wrong)
		post_recv(b, 0, 0, 1);
	check(b->buf[0] == 1);
	if (!wrong)
		post_recv(b, 0, 0, 1);
	complete(a->cq, 2);
}

/* Leaves b's CQ armed, and if wrong with a completion in it. */
static struct pollfd arm_late(void)
{
	post_recv(b, 0, 0, LEN);
	perform(a, IBV_WR_SEND, .len = LEN);
	check(!ibv_req_notify_cq(b->cq, 0));
	complete(b->cq, !wrong);
	return (struct pollfd){ b->channel->fd, POLLIN };
}

static void sleeps_in_fortified_poll(void)
{
	int (*fortified)(struct pollfd *fds, nfds_t count, int timeout, size_t room) =
		dlsym(RTLD_DEFAULT, "__poll_chk");
	struct pollfd fd = arm_late();

	fortified(&fd, 1, SLEEP_MS, sizeof(fd));
}

static void sleeps_in_pselect(void)
{
	int fd = arm_late().fd;
	fd_set reads;

	FD_ZERO(&reads);
	FD_SET(fd, &reads);
	pselect(fd + 1, &reads, NULL, NULL, &(struct timespec){ 0, SLEEP_MS * 1000000 }, NULL);
}

static void sleeps_after_setuid(void)
{
	check(!setuid(NOBODY));
	readable(arm_late().fd, SLEEP_MS);
}

/* The right one leaves the completion too, but has not asked to be woken. */
static void sleeps_in_oneshot(void)
{
	struct epoll_event event = { EPOLLIN | EPOLLONESHOT };
	int epoll = epoll_create1(0);
	bool enables = wrong;

	check(!epoll_ctl(epoll, EPOLL_CTL_ADD, b->channel->fd, &event));
	check(!ibv_req_notify_cq(b->cq, 0));
	post(b, IBV_WR_RDMA_WRITE, .len = LEN);
	check(epoll_wait(epoll, &event, 1, WAIT_MS) == 1);
	wait_cq_event(b->channel);
	check(!ibv_req_notify_cq(b->cq, 0));
	event.events = EPOLLIN | EPOLLONESHOT;
	check(!enables || !epoll_ctl(epoll, EPOLL_CTL_MOD, b->channel->fd, &event));
	epoll_wait(epoll, &event, 1, SLEEP_MS);
}

static void send_soon(void)
{
	usleep(2000);
	perform(a, IBV_WR_SEND, .len = LEN);
}

/* The message comes a little after the loop has begun. */
static void drains_arms_sleeps(void)
{
	struct ibv_wc wc;

	for (int i = 0; i < 20; i++) {
		post_recv(b, 0, 0, LEN);
		start_thread(send_soon);
		while (!ibv_poll_cq(b->cq, 1, &wc)) {
			check(!ibv_req_notify_cq(b->cq, 0));
			if (!wrong && ibv_poll_cq(b->cq, 1, &wc))
				break;
			check(readable(b->channel->fd, patience_ms()));
			wait_cq_event(b->channel);
		}
		end_thread();
	}
}

static void never_rearmed(void)
{
	for (int i = 0; i < 2; i++) {
		check((wrong && i) || !ibv_req_notify_cq(a->cq, 0));
		post(a, IBV_WR_RDMA_WRITE, .len = LEN);
		check(readable(a->channel->fd, 2000));
		wait_cq_event(a->channel);
		complete(a->cq, 1);
	}
}

static void destroyed_qp_used(void)
{
	check(!wrong || !ibv_destroy_qp(b->qp));
	post_recv(b, 0, 0, LEN);
}

static void destroyed_cq_polled(void)
{
	struct ibv_cq *cq = ep_create_cq(a, 1);

	check(!wrong || !ibv_destroy_cq(cq));
	check(!ibv_poll_cq(cq, 1, &(struct ibv_wc){}) && !ibv_destroy_cq(cq));
}

static void destroyed_region_used(void)
{
	struct ibv_mr *mr = ep_reg(a, 0, LEN, 0);

	check(!wrong || !ibv_dereg_mr(mr));
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN, .lkey = mr->lkey);
}

static void destroyed_ah_used(void)
{
	check(!wrong || !ibv_destroy_ah(a->ah));
	perform(a, IBV_WR_SEND, .len = LEN);
}

static void deregistered_twice(void)
{
	struct ibv_mr *mr = ep_reg(a, 0, LEN, 0);

	for (int i = 0; i <= wrong; i++)
		ibv_dereg_mr(mr);
}

/* Both twins free the context early. */
static uint64_t *freed_context(void)
{
	uint64_t *context = calloc(16, sizeof(*context));

	post(a, IBV_WR_RDMA_WRITE, .len = LEN, .id = (uintptr_t)context);
	free(context);
	return (uint64_t *)(uintptr_t)wait_wc(a->cq).wr_id;
}

static void freed_context_read(void)
{
	uint64_t *context = freed_context();

	a->buf[0] = wrong ? context[1] : 0;
}

static void freed_context_written(void)
{
	uint64_t *context = freed_context();

	if (wrong)
		context[12] = 1;
}

/* The right one is refused too, but comes back. */
static void refusal_ignored(void)
{
	struct ibv_pd *pd = ibv_alloc_pd(a->ctx);
	struct ibv_mr *mr = ibv_reg_mr(pd, a->buf, LEN, 0);

	check(ibv_dealloc_pd(pd) == EBUSY && !ibv_dereg_mr(mr));
	check(wrong || !ibv_dealloc_pd(pd));
}

static void pds_pile_up(void)
{
	for (int i = 0; i < 12; i++) {
		struct ibv_pd *pd = ibv_alloc_pd(a->ctx);

		check(!ibv_destroy_qp(ep_create_qp(a)));
		check(wrong || !ibv_dealloc_pd(pd));
	}
}

/* The wrong one takes each completion for that of a signalled request. */
static void unsignalled_failure_counted(void)
{
	struct ibv_wc wc;

	post(a, IBV_WR_RDMA_WRITE, .len = LEN, .rkey = b->mr->rkey ^ 1, .unsignalled = true);
	post(a, IBV_WR_RDMA_WRITE, .len = LEN, .id = 1);
	do
		wc = wait_wc(a->cq);
	while (!wrong && !wc.wr_id);
	check(wc.wr_id == 1);
}

static void opcode_trusted(void)
{
	struct ibv_wc wc;

	post_recv(b, 1, 0, LEN);
	ep_move(b, IBV_QPS_ERR);
	wc = wait_wc(b->cq);
	check(wrong ? wc.opcode & IBV_WC_RECV : wc.wr_id == 1);
}

static void too_much_inline(void)
{
	check(a->opts.cap.max_inline_data == 20);
	perform(a, IBV_WR_RDMA_WRITE, .len = 20 + wrong, .flags = IBV_SEND_INLINE);
}

static void too_many_receive_sges(void)
{
	struct ibv_sge sges[4] = { ep_sge(b, 0, 1), ep_sge(b, 1, 1), ep_sge(b, 2, 1) };

	check(!post_recv_sges(b, 0, sges, 3 + wrong));
}

static void acknowledges_completions(void)
{
	struct ibv_cq *cq;
	void *context;

	check(!ibv_req_notify_cq(a->cq, 0));
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	check(!ibv_get_cq_event(a->channel, &cq, &context));
	complete(cq, 2);
	ibv_ack_cq_events(cq, 1 + wrong);
}

static void on_alarm(int signal)
{
}

static void interrupted_wait_fails(void)
{
	struct ibv_cq *cq;
	void *context;

	check(!sigaction(SIGALRM, &(struct sigaction){ .sa_handler = on_alarm }, NULL));
	ualarm(10000, 10000);
	check(ibv_get_cq_event(a->channel, &cq, &context) && !wrong && errno == EINTR);
	ualarm(0, 0);
}

static struct cm_end listener, client, server;

static struct rdma_cm_event *request_connection(size_t private_data)
{
	struct rdma_conn_param param = { .private_data = a->buf, .private_data_len = private_data };

	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &param));
	return cm_expect(listener.channel, RDMA_CM_EVENT_CONNECT_REQUEST);
}

static void cm_event_kept(void)
{
	struct rdma_cm_event *event = request_connection(0);

	check(wrong || !rdma_ack_cm_event(event));
	cm_close(&listener);
}

static void cm_event_used_late(void)
{
	struct rdma_cm_event *event = request_connection(8);
	const uint8_t *data = event->param.conn.private_data;

	check(!wrong || !rdma_ack_cm_event(event));
	b->buf[0] = data[0];
	check(wrong || !rdma_ack_cm_event(event));
}

static void cm_private_data_too_long(void)
{
	rdma_ack_cm_event(request_connection(56 + wrong));
}

static void connect_after_go(void)
{
	wait_until(__atomic_load_n(a->buf, __ATOMIC_ACQUIRE));
	check(!rdma_connect(client.id, &(struct rdma_conn_param){}));
}

/* The connection succeeds either way. */
static void cm_listens_late(void)
{
	cm_bind(&listener);
	cm_resolve(&client, &listener);
	start_thread(connect_after_go);
	check(wrong || !rdma_listen(listener.id, 1));
	__atomic_store_n(a->buf, 1, __ATOMIC_RELEASE);
	check(!wrong || !rdma_listen(listener.id, 1));
	end_thread();
	rdma_ack_cm_event(cm_expect(listener.channel, RDMA_CM_EVENT_CONNECT_REQUEST));
}

static void cm_id_destroyed_twice(void)
{
	cm_bind(&listener);
	for (int i = 0; i <= wrong; i++)
		rdma_destroy_id(listener.id);
}

static void cm_channel_destroyed_first(void)
{
	cm_bind(&listener);
	if (wrong)
		rdma_destroy_event_channel(listener.channel);
	rdma_destroy_id(listener.id);
	if (!wrong)
		rdma_destroy_event_channel(listener.channel);
}

static void destroyed_channel_read(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(a->ctx);
	struct ibv_cq *cq;
	void *context;

	check(!fcntl(channel->fd, F_SETFL, O_NONBLOCK));
	check(!wrong || !ibv_destroy_comp_channel(channel));
	check(ibv_get_cq_event(channel, &cq, &context) && errno == EAGAIN);
	check(!ibv_destroy_comp_channel(channel));
}

static bool is_ready;

static void await_connection(void)
{
	cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);
	__atomic_store_n(&is_ready, true, __ATOMIC_RELAXED);
}

/* The client has a little to do before its first message, so the event usually comes first. */
static void cm_message_before_established(void)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = 7 };
	bool was_ready;

	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &param));
	cm_take(&server, &listener);
	check(!rdma_post_recv(server.id, NULL, server.buf, LEN, server.mr));
	is_ready = !wrong;
	start_thread(await_connection);
	check(!rdma_accept(server.id, &param));
	cm_await(&client, RDMA_CM_EVENT_ESTABLISHED);
	usleep(1000);
	check(!rdma_post_send(client.id, NULL, client.buf, LEN, client.mr, IBV_SEND_SIGNALED));
	complete(server.id->recv_cq, 1);
	was_ready = __atomic_load_n(&is_ready, __ATOMIC_RELAXED);
	end_thread();
	check(was_ready);
}

static void serve_one_message(void)
{
	cm_take(&server, &listener);
	check(wrong || !rdma_post_recv(server.id, NULL, server.buf, LEN, server.mr));
	check(!rdma_accept(server.id, &(struct rdma_conn_param){}));
	rdma_ack_cm_event(cm_expect(listener.channel, RDMA_CM_EVENT_ESTABLISHED));
	check(!wrong || !rdma_post_recv(server.id, NULL, server.buf, LEN, server.mr));
}

/* The client has a little to do before its first message, so the server usually wins. */
static void cm_receive_posted_late(void)
{
	cm_listen(&listener);
	cm_resolve(&client, &listener);
	start_thread(serve_one_message);
	check(!rdma_connect(client.id, &(struct rdma_conn_param){ .retry_count = 7 }));
	rdma_ack_cm_event(cm_expect(client.channel, RDMA_CM_EVENT_ESTABLISHED));
	usleep(1000);
	check(!rdma_post_send(client.id, NULL, client.buf, LEN, client.mr, IBV_SEND_SIGNALED));
	complete(client.id->send_cq, 1);
	end_thread();
}

static void flag_on_another_qp(void)
{
	struct endpoint a2, b2;

	connect_siblings(&a2, &b2);
	a->buf[0] = 1;
	post(a, IBV_WR_RDMA_WRITE, .len = 1);
	complete(a->cq, !wrong);
	post(&a2, IBV_WR_RDMA_WRITE, .len = 1, .remote_offset = PAGE);
	wait_until(ibv_poll_cq(a->cq, 1, &(struct ibv_wc){}) >= 0 && b->buf[PAGE]);
	check(b->buf[0]);
	ep_close(&a2);
	ep_close(&b2);
}

static void echo(void)
{
	while (!thread_should_end()) {
		if (!ibv_poll_cq(b->recv_cq, 1, &(struct ibv_wc){}))
			continue;
		post_recv(b, 0, 0, LEN);
		perform(b, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	}
}

/* The wrong one expects a request's completion before the reply. */
static void exchange(void)
{
	post_recv(b, 0, 0, LEN);
	start_thread(echo);
	for (int i = 0; i < 50; i++) {
		struct ibv_wc wc;

		post_recv(a, 2, PAGE, LEN);
		post(a, IBV_WR_SEND, .len = LEN, .id = 1);
		for (int got = 0; got < 2; got++) {
			wait_until(ibv_poll_cq(a->cq, 1, &wc) || ibv_poll_cq(a->recv_cq, 1, &wc));
			check(!wrong || wc.wr_id == got + 1);
		}
	}
	end_thread();
}

static void reply_first_in_other_cq(void)
{
	exchange();
}

static void reply_first_in_one_cq(void)
{
	check(!ibv_destroy_qp(a->qp) && !ibv_destroy_cq(a->recv_cq));
	a->recv_cq = a->cq;
	a->qp = ep_create_qp(a);
	ep_connect(a, b);
	exchange();
}

static void crashes_with_work(void)
{
	post(a, IBV_WR_RDMA_READ, .len = LEN, .id = 0x77);
	check(!mprotect(a->buf, PAGE, wrong ? PROT_NONE : PROT_READ | PROT_WRITE));
	__atomic_store_n(&a->buf[LEN], 1, __ATOMIC_RELAXED);
	complete(a->cq, 1);
}

/* Calls @try_once until it fails, which a wrong scheme must. */
static void race(void (*try_once)(void))
{
	uint64_t end = now_ms() + (wrong ? RACE_MS : RIGHT_RACE_MS);

	while (now_ms() < end)
		try_once();
}

/* Each word holds the version. Read in ascending order, equal ends would prove a record whole. */
static void write_records(void)
{
	uint64_t *record = (uint64_t *)b->buf;

	for (uint64_t version = 1; !thread_should_end(); version++) {
		for (int i = RECORD_WORDS - 1; i >= 0; i--)
			__atomic_store_n(&record[i], version, __ATOMIC_RELEASE);
		usleep(100);
	}
}

static void read_record(void)
{
	uint64_t *record = (uint64_t *)a->buf;
	bool is_valid;

	post(a, IBV_WR_RDMA_READ, .len = RECORD_WORDS * sizeof(*record));
	complete(a->cq, 1);
	is_valid = record[0] == record[RECORD_WORDS - 1];
	for (int i = 0; !wrong && i < RECORD_WORDS; i += LINE_WORDS)
		is_valid &= record[i] == record[0] && record[i + LINE_WORDS - 1] == record[0];
	for (int i = 0; is_valid && i < RECORD_WORDS; i++)
		check(record[i] == record[0]);
}

static void versions_at_both_ends(void)
{
	start_thread(write_records);
	race(read_record);
	end_thread();
}

/* The version, the record's last word, is written first. So data is never ahead of a later one. */
static void read_data_then_version(void)
{
	uint64_t *words = (uint64_t *)a->buf;

	post(a, IBV_WR_RDMA_READ, .len = 8, .unsignalled = true);
	post(a, IBV_WR_RDMA_READ, .len = 8, .offset = 8, .remote_offset = (RECORD_WORDS - 1) * 8,
	     .flags = wrong ? 0 : IBV_SEND_FENCE);
	complete(a->cq, 1);
	check(words[0] <= words[1]);
}

static void version_in_one_batch(void)
{
	start_thread(write_records);
	race(read_data_then_version);
	end_thread();
}

static void poll_last_word(void)
{
	uint64_t *from = (uint64_t *)a->buf, *to = (uint64_t *)b->buf;

	for (int i = 0; i < RECORD_WORDS; i++)
		from[i]++;
	post(a, IBV_WR_RDMA_WRITE, .len = RECORD_WORDS * sizeof(*from));
	while (__atomic_load_n(&to[RECORD_WORDS - 1], __ATOMIC_ACQUIRE) != from[0])
		;
	check(to[0] == from[0]);
	complete(a->cq, 1);
}

static void last_word_of_relaxed_region(void)
{
	b->mr = ep_reg(b, 0, PAGE, FULL_ACCESS | (wrong ? RELAXED_ORDERING : 0));
	race(poll_last_word);
}

static const struct scene scenes[] = {
	SCENE(reused_after_many, "buffer_changed"),
	SCENE(reused_after_large, "buffer_changed", FOUND, { .size = 1 << 20 }),
	SCENE(reused_after_other_poll, "buffer_changed"),
	SCENE(empty_poll_ignored, "buffer_changed"),
	SCENE(reused_before_spinning, "buffer_changed"),
	SCENE(reused_after_slow_post, "buffer_changed"),
	SCENE(reused_after_slow_second_post, "buffer_changed"),
	SCENE(reused_after_closefrom, "buffer_changed"),
	SCENE(receive_freed, "buffer_changed"),
	SCENE(child_receives, "stale_region"),
	SCENE(send_before_receive, "no_receive"),
	SCENE(send_before_shared_receive, "no_receive", FOUND, { .srq = true }),
	SCENE(datagram_before_receive, "no_receive", FAILS_NOTED, { IBV_QPT_UD }),
	SCENE(lost_datagram_reused, "buffer_changed", FOUND, { IBV_QPT_UD }),
	SCENE(reposted_before_reading, "early_repost", FAILS_NOTED),
	SCENE(sleeps_in_fortified_poll, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(sleeps_in_pselect, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(sleeps_after_setuid, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(sleeps_in_oneshot, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(drains_arms_sleeps, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(never_rearmed, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(destroyed_qp_used, "use_after_destroy"),
	SCENE(destroyed_cq_polled, "use_after_destroy"),
	SCENE(destroyed_region_used, "use_after_destroy"),
	SCENE(destroyed_ah_used, "use_after_destroy", FOUND, { IBV_QPT_UD }),
	SCENE(destroyed_channel_read, "use_after_destroy"),
	SCENE(deregistered_twice, "use_after_destroy"),
	SCENE(freed_context_read, "dangling_wr_id"),
	SCENE(freed_context_written, "dangling_wr_id"),
	SCENE(refusal_ignored, "destroy_refused"),
	SCENE(pds_pile_up, "leak"),
	SCENE(unsignalled_failure_counted, "unsignalled_failed", FAILS_NOTED),
	SCENE(opcode_trusted, "undefined_fields", FAILS_NOTED),
	SCENE(too_much_inline, "cap_exceeded", FOUND, { .cap.max_inline_data = 20 }),
	SCENE(too_many_receive_sges, "cap_exceeded", FOUND, { .cap.max_recv_sge = 3 }),
	SCENE(acknowledges_completions, "overacked_event", FOUND, { .channel = true }),
	SCENE(interrupted_wait_fails, "failed_request", FAILS_NOTED, { .channel = true }),
	SCENE(cm_event_kept, "unacked_event"),
	SCENE(cm_event_used_late, "use_after_destroy"),
	SCENE(cm_private_data_too_long, "private_data"),
	SCENE(cm_listens_late, "no_listener", NOTED),
	SCENE(cm_id_destroyed_twice, "use_after_destroy"),
	SCENE(cm_channel_destroyed_first, "use_after_destroy"),
	SCENE(cm_message_before_established, "early_message", FAILS_NOTED),
	SCENE(cm_receive_posted_late, "no_receive"),
	SCENE(flag_on_another_qp, "queues_reordered", FAILS_NOTED),
	SCENE(reply_first_in_other_cq, "queues_reordered", FAILS_NOTED, { .split_cq = true }),
	SCENE(reply_first_in_one_cq, "queues_reordered", FAILS_NOTED, { .split_cq = true }),
	SCENE(crashes_with_work, "crash", FAILS_NOTED),
	SCENE(versions_at_both_ends, "torn_read", FAILS_NOTED),
	SCENE(version_in_one_batch, "reads_reordered", FAILS_NOTED),
	SCENE(last_word_of_relaxed_region, "relaxed_write", FAILS_NOTED),
};

int main(int argc, char **argv)
{
	return play_scenes(scenes, sizeof(scenes) / sizeof(*scenes), argv);
}
