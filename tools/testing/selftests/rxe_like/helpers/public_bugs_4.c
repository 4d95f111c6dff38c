// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A fourth sample of thirty bugs that real programs have had. Each scene names the commit that
 * fixed one, and is a program of our own with the same cause.
 *
 * The commits were filtered by path and keywords. A model that had neither read nor run the checker
 * picked some by their subjects, read the diffs, and kept those whose cause is a misuse of verbs or
 * rdma_cm, up to five for a project and three for a mechanism.
 */
#include <arpa/inet.h>
#include <errno.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <semaphore.h>
#include <signal.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "scene.h"

#define ROUNDS		12
#define PEERS		8
#define BURST		10
#define STREAM		256
#define TX_DEPTH	8
#define RX_DEPTH	32
#define POLL_BATCH	8
#define SIGNAL_PERIOD	64

static struct rdma_conn_param conn_param = { .retry_count = 7, .rnr_retry_count = 7 };
static struct cm_end listener, client, server;
static struct endpoint a2, b2, as[PEERS], bs[PEERS];
static int pipe_fds[2], echoes;
static sem_t replied;

/* Leaves the server ready to accept. */
static void request_connection(struct rdma_conn_param *param)
{
	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, param));
	cm_take(&server, &listener);
}

static void accept_connection(void)
{
	check(!rdma_accept(server.id, &conn_param));
	cm_await(&client, RDMA_CM_EVENT_ESTABLISHED);
	cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);
}

static void close_cm_ends(void)
{
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

static void resolve_listener(void)
{
	struct sockaddr_in source = { AF_INET, 0, { inet_addr("192.0.2.1") } };

	check(!rdma_resolve_addr(client.id, (void *)&source, rdma_get_local_addr(listener.id),
				 WAIT_MS / 4));
	cm_await(&client, RDMA_CM_EVENT_ADDR_RESOLVED);
}

static void resolve_route(void)
{
	check(!rdma_resolve_route(client.id, WAIT_MS));
	cm_await(&client, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static void connect_like(const struct endpoint *a_model)
{
	ep_open_sibling(&a2, a_model);
	ep_open_sibling(&b2, b);
	ep_connect(&a2, &b2);
}

static void close_siblings(void)
{
	ep_close(&a2);
	ep_close(&b2);
}

/* Connects siblings, of which a2 has a channel and a CQ of its own. */
static struct endpoint connect_with_own_cq(void)
{
	struct endpoint model = *a;

	model.channel = ibv_create_comp_channel(a->ctx);
	check(model.channel);
	model.cq = ep_create_cq(&model, model.opts.cqe);
	check(model.cq);
	model.recv_cq = model.cq;
	connect_like(&model);
	return model;
}

static void post_receives(const struct endpoint *ep, int count)
{
	for (int i = 0; i < count; i++)
		post_recv(ep, i, i * LEN, LEN);
}

/* Returns the next completion, whatever its status. */
static struct ibv_wc await_any(struct ibv_cq *cq)
{
	uint64_t deadline = now_ms() + patience_ms();
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(cq, 1, &wc)))
		check(now_ms() < deadline);
	check(polled == 1);
	return wc;
}

static struct ibv_wc await_success(struct ibv_cq *cq)
{
	struct ibv_wc wc = await_any(cq);

	check(wc.status == IBV_WC_SUCCESS);
	return wc;
}

/* Sleeps until there is a completion, which must be a success. */
static struct ibv_wc sleep_for_wc(const struct endpoint *ep, void (*sleep)(const struct endpoint *))
{
	bool armed = false;
	struct ibv_wc wc;
	int polled;

	while (!(polled = ibv_poll_cq(ep->cq, 1, &wc))) {
		if (armed)
			sleep(ep);
		else
			check(!ibv_req_notify_cq(ep->cq, 0));
		armed = !armed;
	}
	check(polled == 1 && wc.status == IBV_WC_SUCCESS);
	return wc;
}

/* The pipe stands for the socket that a program has beside its QPs. */
static void tell_peer(void)
{
	check(write(pipe_fds[1], "", 1) == 1);
}

static void hear_from_peer(void)
{
	check(readable(pipe_fds[0], WAIT_MS));
}

static void close_pipe(void)
{
	close(pipe_fds[0]);
	close(pipe_fds[1]);
}

static void echo(void)
{
	bool sending = false;

	for (int owed = 0, sent = 0; sent < echoes;) {
		struct ibv_wc wc;

		if (owed && !sending) {
			post(b, IBV_WR_SEND, .len = LEN, .offset = PAGE);
			sending = true;
			owed--;
		}
		wc = spin_for_wc(b->cq);
		check(wc.status == IBV_WC_SUCCESS);
		if (wc.opcode == IBV_WC_RECV) {
			post_recv(b, wc.wr_id, wc.wr_id * LEN, LEN);
			owed++;
		} else {
			sending = false;
			sent++;
		}
	}
}

/* Makes b answer @count messages, each after it has replaced the receive. */
static void start_echo(int count)
{
	echoes = count;
	post_receives(b, TX_DEPTH);
	start_thread(echo);
}

/* linux-rdma/rdma-core 66410c265b26: a CQ that serves both queues is destroyed once for each. */
static void shared_cq_destroyed_twice(void)
{
	struct endpoint own = connect_with_own_cq();

	post_recv(&b2, 0, 0, LEN);
	perform(&a2, IBV_WR_SEND, .len = LEN);
	complete(b2.cq, 1);
	close_siblings();
	ibv_destroy_cq(own.recv_cq);
	if (wrong || own.cq != own.recv_cq)
		ibv_destroy_cq(own.cq);
	check(!ibv_destroy_comp_channel(own.channel));
}

/* Returns false once the connection is down. */
static bool take_replies(const struct endpoint *ep)
{
	struct ibv_wc wc;

	while (ibv_poll_cq(ep->cq, 1, &wc) == 1) {
		if (wc.status != IBV_WC_SUCCESS)
			return false;
		post_recv(ep, 0, 0, LEN);
		sem_post(&replied);
	}
	return true;
}

static void *handle_cq_events(void *argument)
{
	const struct endpoint *ep = argument;
	struct ibv_cq *cq;
	void *context;
	bool up = true;

	while (up && !ibv_get_cq_event(ep->channel, &cq, &context)) {
		check(!ibv_req_notify_cq(cq, 0));
		up = take_replies(ep);
		ibv_ack_cq_events(cq, 1);
	}
	return NULL;
}

/* linux-rdma/rdma-core 93635fa33b41: the CQ is destroyed while its event thread still runs. */
static void cq_destroyed_under_thread(void)
{
	struct endpoint own = connect_with_own_cq(), view = a2;
	pthread_t handler;

	check(!sem_init(&replied, 0, 0) && !ibv_req_notify_cq(own.cq, 0));
	post_recv(&a2, 0, 0, LEN);
	check(!pthread_create(&handler, NULL, handle_cq_events, &view));
	for (int i = 0; i < ROUNDS; i++) {
		perform(&b2, IBV_WR_SEND, .len = LEN);
		check(!sem_wait(&replied));
	}
	ep_move(&a2, IBV_QPS_ERR);
	if (!wrong)
		check(!pthread_join(handler, NULL));
	close_siblings();
	check(!ibv_destroy_cq(own.cq) && !ibv_destroy_comp_channel(own.channel));
	if (wrong) {
		pthread_cancel(handler);
		check(!pthread_join(handler, NULL));
	}
	sem_destroy(&replied);
}

static void sleep_patiently(const struct endpoint *ep)
{
	check(readable(ep->channel->fd, patience_ms()));
	wait_cq_event(ep->channel);
}

/* Returns the length of the next message, or 0 at the end. Immediate data means goodbye. */
static int read_stream(bool *connected)
{
	while (wrong || *connected) {
		struct ibv_wc wc = sleep_for_wc(b, sleep_patiently);

		if (!(wc.wc_flags & IBV_WC_WITH_IMM))
			return wc.byte_len;
		*connected = false;
	}
	return 0;
}

/* linux-rdma/rdma-core 9fe16d42109f: a reader sleeps on the CQ after the peer has said goodbye. */
static void sleep_after_goodbye(void)
{
	bool connected = true;
	int total = 0, len;

	post_receives(b, RX_DEPTH);
	for (int i = 0; i < BURST; i++)
		post(a, IBV_WR_SEND, .len = LEN);
	post(a, IBV_WR_RDMA_WRITE_WITH_IMM, .imm = 1);
	complete(a->cq, BURST + 1);
	while ((len = read_stream(&connected)))
		total += len;
	check(total == BURST * LEN);
}

static void answer_both_clients(void)
{
	post(a, IBV_WR_SEND, .len = LEN);
	await_success(a->cq);
	post(a, IBV_WR_SEND, .len = LEN, .srqn = b2.srqn);
	await_success(a->cq);
	tell_peer();
}

/* linux-rdma/rdma-core 850da777643e: an XRC target QP goes while another client still needs it. */
static void shared_target_closed_early(void)
{
	b2 = *b;
	b2.recv_cq = ep_create_cq(b, b->opts.cqe);
	check(b2.recv_cq && !pipe(pipe_fds));
	ep_add_xrc_srq(&b2);
	post_recv(b, 0, 0, LEN);
	post_recv(&b2, 0, PAGE, LEN);
	start_thread(answer_both_clients);
	complete(b->cq, 1);
	if (!wrong)
		hear_from_peer();
	check(!ibv_destroy_qp(b->qp));
	b->qp = NULL;
	await_success(b2.recv_cq);
	end_thread();
	check(!ibv_destroy_srq(b2.srq) && !ibv_destroy_cq(b2.recv_cq));
	close_pipe();
}

static void on_tick(int signal)
{
}

static void sleep_among_signals(const struct endpoint *ep)
{
	struct ibv_cq *cq;
	void *context;

	while (ibv_get_cq_event(ep->channel, &cq, &context))
		check(!wrong && errno == EINTR);
	ibv_ack_cq_events(cq, 1);
}

static void send_one_by_one(void)
{
	for (int i = 0; i < RX_DEPTH; i++)
		perform(a, IBV_WR_SEND, .len = LEN);
}

/* linux-rdma/rdma-core 4eea770ea0bf: an interrupted wait for a CQ event counts as a broken link. */
static void interruption_taken_for_error(void)
{
	struct sigevent event = { .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGUSR1 };
	struct itimerspec period = { { 0, 1000000 }, { 0, 1000000 } };
	struct sigaction action = { .sa_handler = on_tick };
	timer_t timer;

	post_receives(b, RX_DEPTH);
	check(!sigaction(SIGUSR1, &action, NULL));
	check(!timer_create(CLOCK_MONOTONIC, &event, &timer));
	check(!timer_settime(timer, 0, &period, NULL));
	start_thread(send_one_by_one);
	for (int i = 0; i < RX_DEPTH; i++)
		sleep_for_wc(b, sleep_among_signals);
	check(!timer_delete(timer));
	end_thread();
}

/* spdk/spdk 581e1bb576c5: a request ends at its response, before its send completes. */
static void request_ends_at_response(void)
{
	int sends = 0, responses = 0;

	start_echo(ROUNDS);
	for (int i = 1; i <= ROUNDS; i++) {
		fill_pattern(a->buf + PAGE, LEN, i);
		post_recv(a, 0, 0, LEN);
		post(a, IBV_WR_SEND, .len = LEN, .offset = PAGE);
		while (responses < i || (!wrong && sends < i)) {
			if (await_success(a->cq).opcode == IBV_WC_RECV)
				responses++;
			else
				sends++;
		}
	}
	complete(a->cq, ROUNDS - sends);
	end_thread();
}

/* Handles a batch of receives, each of which must belong to a live QP. */
static int serve_srq(void)
{
	struct ibv_wc wcs[POLL_BATCH];
	int polled = ibv_poll_cq(b->cq, POLL_BATCH, wcs);

	check(polled >= 0);
	for (int i = 0; i < polled; i++) {
		check(b2.qp && wcs[i].qp_num == b2.qp->qp_num);
		post_recv(b, wcs[i].wr_id, wcs[i].wr_id * LEN, LEN);
	}
	return polled;
}

/* spdk/spdk 87ebcb08c19d: a QP on an SRQ is destroyed with completions still in the CQ. */
static void srq_qp_destroyed_undrained(void)
{
	connect_siblings(&a2, &b2);
	post_receives(b, RX_DEPTH);
	for (int i = 0; i < BURST; i++)
		post(&a2, IBV_WR_SEND, .len = LEN);
	complete(a2.cq, BURST);
	serve_srq();
	ep_move(&b2, IBV_QPS_ERR);
	expect_event(b->ctx, IBV_EVENT_QP_LAST_WQE_REACHED);
	while (!wrong && serve_srq())
		;
	close_siblings();
	serve_srq();
}

/* spdk/spdk 5e2101ceb232: the flush of an unsignalled write is counted as a read. */
static void flushed_write_taken_for_read(void)
{
	enum { READ, WRITE, RESPONSE };
	int reads = 1, responses = BURST;

	post_receives(b, BURST);
	post(a, IBV_WR_RDMA_READ, .id = READ, .len = PAGE, .remote_offset = PAGE);
	for (int i = 0; i < BURST; i++) {
		post(a, IBV_WR_RDMA_WRITE, .id = WRITE, .len = PAGE, .offset = PAGE,
		     .remote_offset = (i + 2) * PAGE, .unsignalled = true);
		post(a, IBV_WR_SEND, .id = RESPONSE, .len = LEN, .offset = 2 * PAGE);
	}
	ep_move(a, IBV_QPS_ERR);
	while (responses) {
		struct ibv_wc wc = await_any(a->cq);

		if (wc.wr_id == RESPONSE)
			responses--;
		else if (wrong || wc.wr_id == READ)
			reads--;
	}
	check(!reads);
}

/* spdk/spdk ca693eaba89f: an ID is destroyed while its event waits on the program's list. */
static void listed_event_outlives_id(void)
{
	struct rdma_cm_event *listed;

	request_connection(&conn_param);
	accept_connection();
	check(!rdma_disconnect(server.id));
	/* One poller reads the events of all connections, and lists them for their owners. */
	listed = cm_expect(client.channel, RDMA_CM_EVENT_DISCONNECTED);
	if (!wrong)
		check(!rdma_ack_cm_event(listed));
	close_cm_ends();
}

/* spdk/spdk 2b8672176e28: receives are posted during a disconnect, and their flush is awaited. */
static void receives_posted_while_closing(void)
{
	int posted = RX_DEPTH;

	post_receives(a, RX_DEPTH);
	for (int i = 0; i < BURST; i++)
		post(b, IBV_WR_SEND, .len = LEN);
	complete(b->cq, BURST);
	ep_move(a, IBV_QPS_ERR);
	while (posted) {
		struct ibv_wc wc = await_any(a->cq);

		posted--;
		if (wrong && wc.status == IBV_WC_SUCCESS) {
			post_recv(a, wc.wr_id, wc.wr_id * LEN, LEN);
			posted++;
		}
	}
}

static uint64_t fetch_and_add(const uint64_t *operand)
{
	perform(a, IBV_WR_ATOMIC_FETCH_AND_ADD,
		.compare_add = wrong ? (uintptr_t)operand : *operand);
	return *(uint64_t *)a->buf;
}

/* ofiwg/libfabric 2fc74da2ea23: an atomic gets the address of its operand as the operand. */
static void operand_passed_by_address(void)
{
	uint64_t *step = (uint64_t *)(a->buf + PAGE);

	*step = 1;
	for (int i = 0; i < ROUNDS; i++)
		check(fetch_and_add(step) == i);
}

/* ofiwg/libfabric a7b42e7b7947: the opcode of a failed completion tells sends from receives. */
static void direction_from_failed_opcode(void)
{
	int credits = TX_DEPTH;
	/* The wr_id points to a context, and only that of a send has a counter. */
	int *send_context = &credits, *receive_context = NULL;

	for (int i = 0; i < BURST; i++)
		post_recv(a, (uintptr_t)&receive_context, i * LEN, LEN);
	for (; credits; credits--)
		post(a, IBV_WR_RDMA_WRITE, .id = (uintptr_t)&send_context, .len = LEN,
		     .offset = PAGE);
	ep_move(a, IBV_QPS_ERR);
	for (int i = 0; i < BURST + TX_DEPTH; i++) {
		struct ibv_wc wc = await_any(a->cq);
		int *counter = *(int **)(uintptr_t)wc.wr_id;

		if (wrong ? !(wc.opcode & IBV_WC_RECV) : !!counter)
			++*counter;
	}
	check(credits == TX_DEPTH);
}

/* ofiwg/libfabric eb933bb80969: a full send queue is all that protects the CQ. */
static void full_queue_guards_cq(void)
{
	struct work work = { .op = IBV_WR_RDMA_WRITE, .len = LEN };

	for (int sent = 0, done = 0; done < STREAM;) {
		bool may_post = sent < STREAM && (wrong || sent - done < TX_DEPTH);

		if (may_post && !post_work(a, &work)) {
			sent++;
		} else {
			await_success(a->cq);
			done++;
		}
	}
}

static void reject_request(void)
{
	struct rdma_cm_event *event = cm_expect(listener.channel, RDMA_CM_EVENT_CONNECT_REQUEST);
	struct rdma_cm_id *id = event->id;

	check(!rdma_reject(id, NULL, 0) && !rdma_ack_cm_event(event) && !rdma_destroy_id(id));
	cm_await(&client, RDMA_CM_EVENT_REJECTED);
}

/* ofiwg/libfabric 89ba174c613a: an ID that only asks for a call back gets a QP with no owner. */
static void qp_on_throwaway_id(void)
{
	struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_RC, .cap = { 4, 4, 1, 1 } };
	struct ibv_pd *pd;

	cm_listen(&listener);
	cm_open(&client);
	resolve_listener();
	pd = ibv_alloc_pd(client.id->verbs);
	attr.send_cq = ibv_create_cq(client.id->verbs, RX_DEPTH, NULL, NULL, 0);
	attr.recv_cq = attr.send_cq;
	check(pd && attr.send_cq);
	if (wrong)
		check(!rdma_create_qp(client.id, pd, &attr));
	resolve_route();
	check(!rdma_connect(client.id, &conn_param));
	reject_request();
	check(!rdma_destroy_id(client.id));
	check(!ibv_destroy_cq(attr.send_cq) && !ibv_dealloc_pd(pd));
	rdma_destroy_event_channel(client.channel);
	cm_close(&listener);
}

/* ofiwg/libfabric 790b7b816488: every receive completion is taken for a SEND, even a write's. */
static void write_taken_for_send(void)
{
	post_receives(b, 2);
	fill_pattern(a->buf, LEN, 1);
	perform(a, IBV_WR_SEND_WITH_IMM, .len = LEN, .imm = 1);
	perform(a, IBV_WR_RDMA_WRITE_WITH_IMM, .len = LEN, .remote_offset = PAGE, .imm = 2);
	for (int i = 0; i < 2; i++) {
		struct ibv_wc wc = await_success(b->cq);
		size_t offset;

		if (wrong)
			wc.opcode = IBV_WC_RECV;
		offset = wc.opcode == IBV_WC_RECV ? wc.wr_id * LEN : PAGE;
		check(has_pattern(b->buf + offset, wc.byte_len, 1));
	}
}

/* open-mpi/ompi de934977899a: each query posts two receives and consumes one. */
static void receive_posted_twice_per_query(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		post_recv(b, 0, 0, GRH_SIZE + LEN);
		post_recv(a, 0, 0, GRH_SIZE + LEN);
		post(a, IBV_WR_SEND, .len = LEN, .offset = PAGE);
		complete(b->cq, 1);
		perform(b, IBV_WR_SEND, .len = LEN, .offset = PAGE);
		complete(a->cq, 2);
		if (wrong)
			post_recv(a, 0, 0, GRH_SIZE + LEN);
	}
}

/* open-mpi/ompi 4dc73d7765b5: a queued request takes the SRQ number before the peer has sent it. */
static void srq_number_taken_early(void)
{
	uint32_t remote_srqn = 0;
	struct ibv_send_wr queued;
	struct ibv_sge sge;

	fill_pattern(b->buf, LEN, 1);
	build_send(a, &(struct work){ .op = IBV_WR_RDMA_READ, .len = LEN }, &queued, &sge);
	queued.qp_type.xrc.remote_srqn = remote_srqn;
	/* The first request for a peer starts the connection. */
	connect_siblings(&a2, &b2);
	remote_srqn = b2.srqn;
	if (!wrong)
		queued.qp_type.xrc.remote_srqn = remote_srqn;
	check(!post_send_wr(&a2, &queued));
	await_success(a2.cq);
	check(has_pattern(a->buf, LEN, 1));
	close_siblings();
}

/* open-mpi/ompi fe672f255f19: the send that takes the last shared credit is unsignalled. */
static void last_credit_unsignalled(void)
{
	int credits = TX_DEPTH, covered = 0;

	post_receives(b, RX_DEPTH);
	for (int i = 1; i <= RX_DEPTH; i++) {
		bool signalled = ++covered == SIGNAL_PERIOD || i == RX_DEPTH;

		/* A completion returns the credits of all the sends that it covers. */
		if (!credits)
			credits += await_success(a->cq).wr_id;
		credits--;
		if (!wrong && !credits)
			signalled = true;
		post(a, IBV_WR_SEND, .id = covered, .len = LEN, .flags = IBV_SEND_INLINE,
		     .unsignalled = !signalled);
		if (signalled)
			covered = 0;
	}
	while (credits < TX_DEPTH)
		credits += await_success(a->cq).wr_id;
	complete(b->cq, RX_DEPTH);
}

static void send_when_told(void)
{
	hear_from_peer();
	perform(a, IBV_WR_SEND, .len = LEN);
}

/* open-mpi/ompi fbf7bcd9a94a: an XRC connection is confirmed while the SRQ is empty. */
static void confirmed_with_empty_srq(void)
{
	int posted = 0;

	check(!pipe(pipe_fds));
	start_thread(send_when_told);
	for (; !wrong && posted < RX_DEPTH; posted++)
		post_recv(b, posted, posted * LEN, LEN);
	tell_peer();
	/* Making a target QP, as the next connection does, tops up the SRQ. */
	connect_siblings(&a2, &b2);
	for (; posted < RX_DEPTH; posted++)
		post_recv(b, posted, posted * LEN, LEN);
	complete(b->cq, 1);
	end_thread();
	close_siblings();
	close_pipe();
}

/* open-mpi/ompi a584c60dbe41: a credit from the peer is taken for room in the send queue. */
static void credit_taken_for_send_slot(void)
{
	int sent = 0, completed = 0, credited = 0;

	post_receives(a, TX_DEPTH);
	start_echo(STREAM);
	while (completed < STREAM || credited < STREAM) {
		struct ibv_wc wc;

		for (; sent < STREAM && sent - credited < TX_DEPTH; sent++) {
			if (!wrong && sent - completed == TX_DEPTH)
				break;
			post(a, IBV_WR_SEND, .len = LEN, .offset = PAGE);
		}
		wc = await_success(a->cq);
		if (wc.opcode == IBV_WC_RECV) {
			post_recv(a, wc.wr_id, wc.wr_id * LEN, LEN);
			credited++;
		} else {
			completed++;
		}
	}
	end_thread();
}

struct cq_cache {
	uint64_t keys[2];
	struct ibv_cq *cqs[2];
	int count;
};

static struct ibv_cq *cached_cq(struct cq_cache *cache, struct ibv_pd *pd)
{
	uint64_t key = wrong ? pd->handle : (uintptr_t)pd->context;

	for (int i = 0; i < cache->count; i++)
		if (cache->keys[i] == key)
			return cache->cqs[i];
	cache->keys[cache->count] = key;
	cache->cqs[cache->count] = ibv_create_cq(pd->context, 4, NULL, NULL, 0);
	check(cache->cqs[cache->count]);
	return cache->cqs[cache->count++];
}

/* openucx/ucx 33fb22e70453: CQs are cached by PD handle, which two devices can share. */
static void cq_cached_by_pd_handle(void)
{
	struct ibv_pd *pds[] = { a->pd, b->pd };
	struct cq_cache cache = {};

	for (int i = 0; i < 2; i++) {
		struct ibv_qp_init_attr attr = { .qp_type = IBV_QPT_UD, .cap = { 2, 2, 1, 1 } };
		struct ibv_qp *qp;

		attr.send_cq = cached_cq(&cache, pds[i]);
		attr.recv_cq = attr.send_cq;
		qp = ibv_create_qp(pds[i], &attr);
		check(qp && !ibv_destroy_qp(qp));
	}
	while (cache.count)
		check(!ibv_destroy_cq(cache.cqs[--cache.count]));
}

struct part {
	uint8_t *data;
	uint32_t len;
	struct ibv_mr *mr;
};

/* Leaves out the empty parts. */
static int fill_sges(struct ibv_sge *sges, const struct part *parts, int count)
{
	int used = 0;

	for (int i = 0; i < count; i++) {
		if (!parts[i].len)
			continue;
		sges[used].addr = (uintptr_t)parts[i].data;
		sges[used].length = parts[i].len;
		sges[used].lkey = parts[wrong ? used : i].mr ? parts[i].mr->lkey : 0;
		used++;
	}
	return used;
}

/* openucx/ucx fddc36d61ade: after an empty element, the lkey depends on the wrong element. */
static void lkey_after_empty_part(void)
{
	struct part parts[] = { {}, { a->buf, PAGE, a->mr }, { a->buf + 2 * PAGE, LEN, a->mr } };
	struct ibv_send_wr wr;
	struct ibv_sge sges[3];

	build_send(a, &(struct work){ .op = IBV_WR_RDMA_WRITE }, &wr, sges);
	wr.num_sge = fill_sges(sges, parts, 3);
	check(!post_send_wr(a, &wr));
	await_success(a->cq);
}

struct slot {
	uint64_t length, uses;
	uint8_t packet[GRH_SIZE + 4 * LEN];
};

static void post_slot(int index)
{
	struct slot *slot = (struct slot *)b->buf + index;

	slot->uses++;
	post_recv(b, index, slot->packet - b->buf, wrong ? sizeof(*slot) : sizeof(slot->packet));
}

/* openucx/ucx 037a96198ead: a receive skips its slot's descriptor but has the slot's length. */
static void receive_reaches_next_slot(void)
{
	struct slot *slots = (struct slot *)b->buf;

	for (int i = 0; i < TX_DEPTH; i++)
		post_slot(i);
	for (int i = 0; i < ROUNDS; i++) {
		struct ibv_wc wc;

		fill_pattern(a->buf, 4 * LEN, i);
		perform(a, IBV_WR_SEND, .len = 4 * LEN);
		wc = await_success(b->cq);
		slots[wc.wr_id].length = wc.byte_len - GRH_SIZE;
		check(has_pattern(slots[wc.wr_id].packet + GRH_SIZE, 4 * LEN, i));
		post_slot(wc.wr_id);
	}
}

/* ovis-hpc/ovis 0de4b127d461: only the side that connects is expected to see a rejection. */
static void rejection_after_accept(void)
{
	struct rdma_cm_event *event;

	request_connection(&conn_param);
	check(!rdma_accept(server.id, &conn_param));
	cm_close(&client);
	check(readable(listener.channel->fd, WAIT_MS));
	check(!rdma_get_cm_event(listener.channel, &event));
	if (wrong && event->event == RDMA_CM_EVENT_REJECTED)
		check(event->id != server.id);
	check(!rdma_ack_cm_event(event));
	cm_close(&server);
	cm_close(&listener);
}

/* kvcache-ai/Mooncake bd2d0c56e8a2: shutdown deregisters memory that a retired QP still uses. */
static void retired_qp_outlives_region(void)
{
	struct ibv_mr *mr = ep_reg(a, 0, BURST * PAGE, IBV_ACCESS_LOCAL_WRITE);

	connect_siblings(&a2, &b2);
	for (int i = 0; i < BURST; i++)
		post(&a2, IBV_WR_RDMA_READ, .len = PAGE, .offset = i * PAGE, .lkey = mr->lkey);
	/* The cache of connections has evicted a2, which waits for its work to end. */
	if (!wrong) {
		ep_move(&a2, IBV_QPS_ERR);
		for (int i = 0; i < BURST; i++)
			await_any(a2.cq);
		ep_close(&a2);
	}
	check(!ibv_dereg_mr(mr));
	close_siblings();
}

/* Posts what @peer has room for, and returns how many that is. */
static int submit_slices(int peer, int *depth, int limit)
{
	int count = 0;

	for (; count < limit && *depth < TX_DEPTH; count++, ++*depth)
		post(&as[peer], IBV_WR_RDMA_WRITE, .id = peer, .len = LEN,
		     .remote_offset = peer * LEN);
	return count;
}

/* kvcache-ai/Mooncake dd10d65565e2: work is limited for each QP, but not for their shared CQ. */
static void shared_cq_without_limit(void)
{
	int depths[PEERS] = {}, sent = 0;

	for (int i = 0; i < PEERS; i++)
		connect_siblings(&as[i], &bs[i]);
	for (int done = 0; done < STREAM; done++) {
		for (int i = 0; i < PEERS; i++) {
			int limit = STREAM - sent, room = a->opts.cqe - (sent - done);

			if (!wrong && limit > room)
				limit = room;
			sent += submit_slices(i, &depths[i], limit);
		}
		depths[await_success(a->cq).wr_id]--;
	}
	for (int i = 0; i < PEERS; i++) {
		ep_close(&as[i]);
		ep_close(&bs[i]);
	}
}

/* gluster/glusterfs faabdbcb06a6: a message of two parts goes to a QP that was made for one SGE. */
static void two_parts_for_one_sge(void)
{
	struct ibv_sge sges[] = { ep_sge(a, 0, LEN), ep_sge(a, PAGE, 4 * LEN) };
	struct ibv_send_wr wr = {
		.sg_list = sges,
		.num_sge = 2,
		.opcode = IBV_WR_SEND,
		.send_flags = IBV_SEND_SIGNALED,
	};
	struct endpoint model = *a;

	model.opts.cap = (struct ibv_qp_cap){ TX_DEPTH, TX_DEPTH, wrong ? 1 : 2, 1 };
	connect_like(&model);
	post_recv(&b2, 0, 0, PAGE);
	check(!post_send_wr(&a2, &wr));
	complete(a2.cq, 1);
	complete(b2.cq, 1);
	close_siblings();
}

/* accelio/accelio 990e13816645: zeroed connection parameters allow no retry of either kind. */
static void connected_without_retries(void)
{
	struct rdma_conn_param param = {};

	if (!wrong) {
		param.retry_count = 3;
		param.rnr_retry_count = 3;
	}
	request_connection(&param);
	accept_connection();
	for (int i = 0; i < ROUNDS; i++) {
		check(!rdma_post_recv(server.id, NULL, server.buf, LEN, server.mr));
		check(!rdma_post_send(client.id, NULL, client.buf, LEN, client.mr,
				      IBV_SEND_SIGNALED));
		complete(client.id->send_cq, 1);
		complete(server.id->recv_cq, 1);
	}
	close_cm_ends();
}

static void take_message(int number)
{
	uint64_t slot = await_success(b->cq).wr_id;

	if (wrong)
		post_recv(b, slot, slot * LEN, LEN);
	check(has_pattern(b->buf + slot * LEN, LEN, number));
	if (!wrong)
		post_recv(b, slot, slot * LEN, LEN);
}

/* bytedance/ps-lite 20ac8495515f: a receive buffer is posted again before its message is read. */
static void reposted_before_reading(void)
{
	post_receives(b, 2 * TX_DEPTH);
	for (int first = 0; first < STREAM; first += TX_DEPTH) {
		for (int i = 0; i < TX_DEPTH; i++) {
			fill_pattern(a->buf + i * LEN, LEN, first + i);
			post(a, IBV_WR_SEND, .len = LEN, .offset = i * LEN);
		}
		for (int i = 0; i < TX_DEPTH; i++)
			take_message(first + i);
		complete(a->cq, TX_DEPTH);
	}
}

static void prepare_client(enum rdma_port_space space)
{
	uint8_t timeout = 14;

	client = (struct cm_end){ .channel = rdma_create_event_channel() };
	check(client.channel && !rdma_create_id(client.channel, &client.id, NULL, space));
	resolve_listener();
	if (wrong || space == RDMA_PS_TCP)
		check(!rdma_set_option(client.id, RDMA_OPTION_ID, RDMA_OPTION_ID_ACK_TIMEOUT,
				       &timeout, sizeof(timeout)));
	resolve_route();
	cm_close(&client);
}

/* linux-rdma/perftest 91fadb5f2798: an ACK timeout is set on a datagram ID. */
static void ack_timeout_on_datagrams(void)
{
	cm_listen(&listener);
	prepare_client(RDMA_PS_TCP);
	prepare_client(RDMA_PS_UDP);
	cm_close(&listener);
}

static const struct scene scenes[] = {
	SCENE(shared_cq_destroyed_twice, "use_after_destroy"),
	SCENE(cq_destroyed_under_thread, "use_after_destroy"),
	SCENE(sleep_after_goodbye, "none", FAILS, { .channel = true }),
	SCENE(shared_target_closed_early, "none", SOMETIMES, { .type = IBV_QPT_XRC_SEND }),
	SCENE(interruption_taken_for_error, "failed_request", SOMETIMES, { .channel = true }),
	SCENE(request_ends_at_response, "queues_reordered", NOTED),
	SCENE(srq_qp_destroyed_undrained, "late_completion", NOTED, { .srq = true }),
	SCENE(flushed_write_taken_for_read, "unsignalled_failed", FAILS_NOTED),
	SCENE(listed_event_outlives_id, "unacked_event"),
	SCENE(receives_posted_while_closing, "posted_in_error", NOTED),
	SCENE(operand_passed_by_address, "none", FAILS),
	SCENE(direction_from_failed_opcode, "undefined_fields", FAILS_NOTED),
	SCENE(full_queue_guards_cq, "none", UNSEEN,
	      { .cqe = TX_DEPTH, .cap.max_send_wr = TX_DEPTH }),
	SCENE(qp_on_throwaway_id, "destroy_refused"),
	SCENE(write_taken_for_send, "none", FAILS),
	SCENE(receive_posted_twice_per_query, "cap_exceeded", FAILS_NOTED,
	      { .type = IBV_QPT_UD, .cap.max_recv_wr = 2 }),
	SCENE(srq_number_taken_early, "failed_request", FAILS_NOTED, { .type = IBV_QPT_XRC_SEND }),
	SCENE(last_credit_unsignalled, "never_drained", FAILS_NOTED, { .srq = true }),
	SCENE(confirmed_with_empty_srq, "none", UNSEEN, { .type = IBV_QPT_XRC_SEND }),
	SCENE(credit_taken_for_send_slot, "cap_exceeded", FAILS_NOTED,
	      { .cap.max_send_wr = TX_DEPTH }),
	SCENE(cq_cached_by_pd_handle, "failed_request", FAILS_NOTED),
	SCENE(lkey_after_empty_part, "failed_request", FAILS_NOTED),
	SCENE(receive_reaches_next_slot, "none", UNSEEN, { .type = IBV_QPT_UD }),
	SCENE(rejection_after_accept, "failed_request", FAILS_NOTED),
	SCENE(retired_qp_outlives_region, "region_gone"),
	SCENE(shared_cq_without_limit, "cq_too_small", FOUND,
	      { .cqe = RX_DEPTH, .cap.max_send_wr = TX_DEPTH }),
	SCENE(two_parts_for_one_sge, "cap_exceeded"),
	SCENE(connected_without_retries, "no_retry", NOTED),
	SCENE(reposted_before_reading, "none", UNSEEN),
	SCENE(ack_timeout_on_datagrams, "failed_request", FAILS_NOTED),
};

int main(int argc, char **argv)
{
	return play_scenes(scenes, sizeof(scenes) / sizeof(*scenes), argv);
}
