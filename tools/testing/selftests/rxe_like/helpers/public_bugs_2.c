// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A second sample of thirty bugs that real programs have had. Each scene names the commit that
 * fixed one, and is a program of our own with the same cause.
 *
 * The commits were filtered by path and keywords, newest first. A model that had neither read nor
 * run the checker kept those whose cause is a misuse of verbs or rdma_cm, up to four for a project
 * and three for a mechanism.
 */
#include <arpa/inet.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <rdma/rdma_verbs.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <unistd.h>

#include "scene.h"

#define ROUNDS	12
#define PEERS	4
#define CLIENTS	16

static struct rdma_conn_param conn_param = { .retry_count = 7, .rnr_retry_count = 7 };
static struct cm_end listener, client, server, clients[CLIENTS];
static int pipe_fds[2];

static void sleep_and_rearm(struct ibv_cq *cq)
{
	check(readable(cq->channel->fd, patience_ms()));
	wait_cq_event(cq->channel);
	check(!ibv_req_notify_cq(cq, 0));
}

static bool poll_one(struct ibv_cq *cq, struct ibv_wc *wc)
{
	int polled = ibv_poll_cq(cq, 1, wc);

	check(!polled || (polled == 1 && wc->status == IBV_WC_SUCCESS));
	return polled;
}

/* Like cm_resolve(), but makes no QP. */
static void resolve_client(void)
{
	struct sockaddr_in source = { AF_INET, 0, { inet_addr("192.0.2.1") } };

	cm_open(&client);
	check(!rdma_resolve_addr(client.id, (void *)&source, rdma_get_local_addr(listener.id),
				 WAIT_MS / 4));
	cm_await(&client, RDMA_CM_EVENT_ADDR_RESOLVED);
	check(!rdma_resolve_route(client.id, WAIT_MS));
	cm_await(&client, RDMA_CM_EVENT_ROUTE_RESOLVED);
}

static struct ibv_qp_init_attr small_qp(struct ibv_cq *cq)
{
	return (struct ibv_qp_init_attr){
		.send_cq = cq, .recv_cq = cq, .qp_type = IBV_QPT_RC, .cap = { 4, 4, 1, 1 },
	};
}

static void accept_client(void)
{
	cm_take(&server, &listener);
	check(!rdma_accept(server.id, &conn_param));
}

static void connect_client(void)
{
	check(!rdma_connect(client.id, &conn_param));
	accept_client();
	cm_await(&client, RDMA_CM_EVENT_ESTABLISHED);
	cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);
}

/* The server's side of a disconnection that the client began. */
static void follow_disconnect(void)
{
	cm_await(&listener, RDMA_CM_EVENT_DISCONNECTED);
	check(!rdma_disconnect(server.id));
}

/* openucx/ucx 7de57ad9f9c6: a completion's SL is read as the IP version, as one vendor has it. */
static void sl_taken_for_ip_version(void)
{
	struct ibv_wc wc;
	bool is_ipv4;
	size_t len;

	post_recv(b, 0, 0, GRH_SIZE + LEN);
	perform(a, IBV_WR_SEND, .len = LEN);
	wc = spin_for_wc(b->cq);
	check(wc.status == IBV_WC_SUCCESS && (wc.wc_flags & IBV_WC_GRH));
	is_ipv4 = wrong ? (wc.sl & 7) == 2 : IN6_IS_ADDR_V4MAPPED((struct in6_addr *)&b->gid);
	len = is_ipv4 ? 4 : 16;
	/* A datagram for another address would be dropped. */
	check(!memcmp(b->buf + GRH_SIZE - len, b->gid.raw + 16 - len, len));
}

static void send_header_alone(uint32_t payload_lkey, uint32_t grh_size)
{
	struct ibv_sge sges[2];
	struct ibv_send_wr wr;
	struct ibv_wc wc;

	post_recv(b, 0, 0, PAGE);
	build_send(a, &(struct work){ IBV_WR_SEND, .len = 8 }, &wr, sges);
	sges[1] = (struct ibv_sge){ (uintptr_t)a->buf + PAGE, 0, payload_lkey };
	wr.num_sge = 1 + wrong;
	check(!post_send_wr(a, &wr));
	complete(a->cq, 1);
	wc = spin_for_wc(b->cq);
	check(wc.status == IBV_WC_SUCCESS && wc.byte_len == grh_size + 8);
}

/* openucx/ucx f80c0694b470: a datagram without a payload still has an SGE for one, of length 0. */
static void empty_sge_in_datagram(void)
{
	send_header_alone(0, GRH_SIZE);
}

/* openucx/ucx 9901722a95c9: an RC send without a payload still has an SGE for one, of length 0. */
static void empty_sge_in_send(void)
{
	send_header_alone(a->mr->lkey, 0);
}

/* openucx/ucx 54c1cf5dbe2d: the send queue is shorter than the interval between signals. */
static void queue_shorter_than_interval(void)
{
	int depth = 16, credits = depth, interval = depth << wrong, total = 3 * depth;

	for (int i = 0; i < total; i++)
		post_recv(b, i, i * 2 * LEN, GRH_SIZE + LEN);
	for (int i = 1; i <= total; i++) {
		post(a, IBV_WR_SEND, .len = LEN, .unsignalled = i % interval);
		if (--credits)
			continue;
		spin_briefly(a->cq);
		credits += interval;
	}
	complete(b->cq, total);
}

/* pmem/rpma 1b2b739754fb: a log's new length is put in the buffer of the record being written. */
static void source_reused_for_length(void)
{
	size_t length_at = wrong ? 0 : LEN;
	uint64_t used = LEN;

	for (int i = 0; i < ROUNDS; i++) {
		fill_pattern(a->buf, LEN, i);
		post(a, IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = used, .unsignalled = true);
		post(a, IBV_WR_RDMA_READ, .len = 8, .offset = PAGE, .remote_offset = used,
		     .unsignalled = true);
		used += LEN;
		memcpy(a->buf + length_at, &used, 8);
		post(a, IBV_WR_RDMA_WRITE, .len = 8, .offset = length_at, .flags = IBV_SEND_FENCE,
		     .unsignalled = true);
		perform(a, IBV_WR_RDMA_READ, .len = 8, .offset = PAGE + 8);
	}
	for (int i = 0; i < ROUNDS; i++)
		check(has_pattern(b->buf + (i + 1) * LEN, LEN, i));
}

/* pmem/rpma a4e0cd3db274: a path of failure destroys a connection's CQ and id, but not its QP. */
static void error_path_keeps_qp(void)
{
	struct ibv_qp_init_attr attr;
	struct ibv_cq *cq;

	cm_listen(&listener);
	resolve_client();
	cq = ibv_create_cq(client.id->verbs, 8, NULL, NULL, 0);
	attr = small_qp(cq);
	check(cq && !rdma_create_qp(client.id, NULL, &attr));
	connect_client();
	check(!rdma_disconnect(client.id));
	follow_disconnect();
	cm_await(&client, RDMA_CM_EVENT_DISCONNECTED);

	/* An earlier step of the teardown has failed, so later results are ignored. */
	if (!wrong)
		rdma_destroy_qp(client.id);
	ibv_destroy_cq(cq);
	rdma_destroy_id(client.id);
	rdma_destroy_event_channel(client.channel);
	cm_close(&server);
	cm_close(&listener);
}

static void take_completions(struct endpoint *ep, int count)
{
	struct ibv_wc wc;

	while (count) {
		if (wrong) {
			sleep_and_rearm(ep->cq);
			check(poll_one(ep->cq, &wc));
			count--;
		} else if (poll_one(ep->cq, &wc)) {
			count--;
		} else {
			sleep_and_rearm(ep->cq);
		}
	}
}

static void answer_pings(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		take_completions(b, i ? 2 : 1);
		if (i + 1 < ROUNDS)
			post_recv(b, 0, PAGE, 8);
		post(b, IBV_WR_SEND, .len = 8);
	}
	take_completions(b, 1);
}

/* pmem/rpma 49bb27f5e6f3: a ping-pong expects one event for each send and each receive. */
static void event_per_completion(void)
{
	check(!ibv_req_notify_cq(a->cq, 0) && !ibv_req_notify_cq(b->cq, 0));
	post_recv(b, 0, PAGE, 8);
	start_thread(answer_pings);
	for (int i = 0; i < ROUNDS; i++) {
		post_recv(a, 0, PAGE, 8);
		post(a, IBV_WR_SEND, .len = 8);
		take_completions(a, 2);
	}
	end_thread();
}

/* pmem/rpma bdaee6a0d403: a region for receives is registered without the right to write. */
static void receive_region_read_only(void)
{
	struct ibv_mr *mr = ep_reg(b, 0, LEN, wrong ? 0 : IBV_ACCESS_LOCAL_WRITE);
	struct ibv_sge sge = { (uintptr_t)b->buf, LEN, mr->lkey };

	check(!post_recv_sges(b, 0, &sge, 1));
	post(a, IBV_WR_SEND, .len = LEN);
	complete(b->cq, 1);
	complete(a->cq, 1);
	check(!ibv_dereg_mr(mr));
}

static sem_t announced, taken;

static void read_cm_events(void)
{
	struct rdma_event_channel *channel = client.channel;
	struct pollfd fds[] = { { pipe_fds[0], POLLIN }, { channel->fd, POLLIN } };
	struct rdma_cm_event *event;

	while (wrong || (poll(fds, 2, -1) > 0 && !fds[0].revents)) {
		check(!rdma_get_cm_event(channel, &event));
		if (event->event == RDMA_CM_EVENT_DISCONNECTED)
			sem_post(&announced);
		rdma_ack_cm_event(event);
	}
}

/* linux-rdma/rdma-core f3ae6534ad93: an event channel is destroyed under the thread reading it. */
static void channel_destroyed_under_reader(void)
{
	check(!pipe(pipe_fds) && !sem_init(&announced, 0, 0));
	cm_listen(&listener);
	cm_resolve(&client, &listener);
	connect_client();
	start_thread(read_cm_events);
	check(!rdma_disconnect(client.id));
	follow_disconnect();
	check(!sem_wait(&announced));
	if (!wrong) {
		check(write(pipe_fds[1], "", 1) == 1);
		end_thread();
	}
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

static struct rdma_cm_id *latest_request;

static void announce_requests(void)
{
	for (int i = 0; i < CLIENTS; i++) {
		struct rdma_cm_event *event;

		event = cm_expect(listener.channel, RDMA_CM_EVENT_CONNECT_REQUEST);
		check(wrong || !sem_wait(&taken));
		latest_request = event->id;
		sem_post(&announced);
		rdma_ack_cm_event(event);
	}
}

static void *connect_all(void *unused)
{
	for (int i = 0; i < CLIENTS; i++)
		check(!rdma_connect(clients[i].id, &conn_param));
	return NULL;
}

/* linux-rdma/rdma-core 6f8e0056e52b: requests share one variable, so an id is accepted twice. */
static void request_accepted_twice(void)
{
	struct cm_end servers[CLIENTS];
	pthread_t connector;

	check(!sem_init(&announced, 0, 0) && !sem_init(&taken, 0, 1));
	cm_bind(&listener);
	check(!rdma_listen(listener.id, CLIENTS));
	for (int i = 0; i < CLIENTS; i++)
		cm_resolve(&clients[i], &listener);
	start_thread(announce_requests);
	check(!pthread_create(&connector, NULL, connect_all, NULL));
	for (int i = 0; i < CLIENTS; i++) {
		struct ibv_qp_init_attr attr = small_qp(NULL);

		check(!sem_wait(&announced));
		servers[i] = (struct cm_end){ .id = latest_request };
		sem_post(&taken);
		check(!rdma_create_qp(servers[i].id, NULL, &attr));
		check(!rdma_accept(servers[i].id, &conn_param));
	}
	check(!pthread_join(connector, NULL));
	end_thread();
	for (int i = 0; i < CLIENTS; i++) {
		cm_await(&clients[i], RDMA_CM_EVENT_ESTABLISHED);
		cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);
	}
	for (int i = 0; i < CLIENTS; i++) {
		cm_close(&clients[i]);
		cm_close(&servers[i]);
	}
	cm_close(&listener);
}

static void move_own_qp(struct ibv_qp *qp, enum ibv_qp_state state)
{
	struct ibv_qp_attr attr = { .qp_state = state };
	int mask = IBV_QP_STATE;

	check(state == IBV_QPS_ERR || !rdma_init_qp_attr(client.id, &attr, &mask));
	check(!ibv_modify_qp(qp, &attr, mask));
}

/* linux-rdma/rdma-core b1ec2acc561a: rdma_disconnect() is to flush a QP that the id lacks. */
static void own_qp_not_flushed(void)
{
	struct rdma_conn_param param = conn_param;
	struct ibv_comp_channel *channel;
	struct ibv_recv_wr wr = {}, *bad;
	struct ibv_qp_init_attr attr;
	struct ibv_cq *cq;
	struct ibv_qp *qp;

	cm_listen(&listener);
	resolve_client();
	channel = ibv_create_comp_channel(client.id->verbs);
	cq = ibv_create_cq(client.id->verbs, 8, NULL, channel, 0);
	check(channel && cq && !ibv_req_notify_cq(cq, 0));
	attr = small_qp(cq);
	qp = ibv_create_qp(client.id->pd, &attr);
	check(qp);
	move_own_qp(qp, IBV_QPS_INIT);
	check(!ibv_post_recv(qp, &wr, &bad));
	param.qp_num = qp->qp_num;
	check(!rdma_connect(client.id, &param));
	accept_client();
	cm_await(&client, RDMA_CM_EVENT_CONNECT_RESPONSE);
	for (enum ibv_qp_state state = IBV_QPS_INIT; state <= IBV_QPS_RTS; state++)
		move_own_qp(qp, state);
	check(!rdma_establish(client.id));
	cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);

	if (!wrong)
		move_own_qp(qp, IBV_QPS_ERR);
	check(!rdma_disconnect(client.id));
	follow_disconnect();
	sleep_and_rearm(cq);
	check(spin_for_wc(cq).status == IBV_WC_WR_FLUSH_ERR);
	cm_await(&client, RDMA_CM_EVENT_DISCONNECTED);
	check(!ibv_destroy_qp(qp) && !ibv_destroy_cq(cq) && !ibv_destroy_comp_channel(channel));
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

static void handle_notices(void)
{
	take_completions(b, ROUNDS);
}

/* linux-rdma/rdma-core cd6c61c4a9d1: a daemon sleeps before each datagram, even in a burst. */
static void sleeps_within_burst(void)
{
	for (int i = 0; i < ROUNDS; i++)
		post_recv(b, i, i * 2 * LEN, GRH_SIZE + LEN);
	check(!ibv_req_notify_cq(b->cq, 0));
	start_thread(handle_notices);
	for (int i = 0; i < ROUNDS; i++)
		post(a, IBV_WR_SEND, .len = LEN);
	complete(a->cq, ROUNDS);
	end_thread();
}

static void connect_when_told(void)
{
	char byte;

	check(read(pipe_fds[0], &byte, 1) == 1);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &conn_param));
	cm_await(&client, RDMA_CM_EVENT_ESTABLISHED);
}

/* linux-rdma/qperf 118a571efb3e: the server tells the client its port before it listens. */
static void port_told_before_listen(void)
{
	check(!pipe(pipe_fds));
	start_thread(connect_when_told);
	cm_bind(&listener);
	check(wrong || !rdma_listen(listener.id, 0));
	check(write(pipe_fds[1], "", 1) == 1);
	check(!wrong || !rdma_listen(listener.id, 0));
	accept_client();
	cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);
	end_thread();
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

/* linux-rdma/qperf 83bc16e5fcc8: the server destroys the QP of its listener, which has none. */
static void listeners_qp_destroyed(void)
{
	cm_listen(&listener);
	cm_resolve(&client, &listener);
	connect_client();
	check(!rdma_disconnect(client.id));
	follow_disconnect();
	cm_await(&client, RDMA_CM_EVENT_DISCONNECTED);
	rdma_destroy_qp(wrong ? listener.id : server.id);
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

/* pytorch/gloo 80e88a88eddd: a queue has one entry for each buffer, and a buffer needs two. */
static void two_receives_per_buffer(void)
{
	struct endpoint a2, b2;
	int buffers = 8;

	b->opts.cap.max_recv_wr = buffers << !wrong;
	connect_siblings(&a2, &b2);
	/* One takes the peer's description of the buffer, and one the notice of a write. */
	for (int i = 0; i < 2 * buffers; i++)
		post_recv(&b2, i, i * LEN, i < buffers ? LEN : 0);
	for (int i = 0; i < buffers; i++)
		post(&a2, IBV_WR_SEND, .len = LEN);
	for (int i = 0; i < buffers; i++)
		post(&a2, IBV_WR_RDMA_WRITE_WITH_IMM, .len = LEN, .remote_offset = PAGE + i * LEN);
	complete(b->cq, 2 * buffers);
	complete(a->cq, 2 * buffers);
	ep_close(&a2);
	ep_close(&b2);
}

/* spdk/spdk 16d092ad23de: a completion channel is destroyed before its CQ, and so is leaked. */
static void channel_before_cq(void)
{
	check(!ibv_destroy_qp(a->qp));
	if (wrong)
		ibv_destroy_comp_channel(a->channel);
	check(!ibv_destroy_cq(a->cq));
	check(wrong || !ibv_destroy_comp_channel(a->channel));
	a->qp = NULL;
	a->cq = NULL;
	a->recv_cq = NULL;
	a->channel = NULL;
}

/* spdk/spdk ff2cdbc6eed3: a connection's regions and PD are released before its QP. */
static void pd_before_qp(void)
{
	post_recv(b, 0, 0, LEN);
	ep_move(b, IBV_QPS_ERR);
	check(spin_for_wc(b->cq).status == IBV_WC_WR_FLUSH_ERR);
	check(wrong || !ibv_destroy_qp(b->qp));
	check(!ibv_dereg_mr(b->mr));
	ibv_dealloc_pd(b->pd);
	check(!wrong || !ibv_destroy_qp(b->qp));
	b->qp = NULL;
}

struct slot {
	struct ibv_sge sge;
	bool has_failed;
};

static struct slot *post_slots(struct endpoint *ep)
{
	struct slot *slots = calloc(ROUNDS, sizeof(*slots));

	check(slots);
	for (int i = 0; i < ROUNDS; i++) {
		slots[i].sge = ep_sge(ep, i * LEN, LEN);
		check(!post_recv_sges(ep, (uintptr_t)&slots[i], &slots[i].sge, 1));
	}
	return slots;
}

/* Returns whether the next receive succeeded. */
static bool handle_slot(void)
{
	struct ibv_wc wc = spin_for_wc(b->cq);

	((struct slot *)(uintptr_t)wc.wr_id)->has_failed = wc.status != IBV_WC_SUCCESS;
	return wc.status == IBV_WC_SUCCESS;
}

/* spdk/spdk f364e3f8728a: a reconnection frees requests whose flushes are in a shared CQ. */
static void flushes_outlive_requests(void)
{
	struct endpoint a2, b2;
	struct slot *slots;

	connect_siblings(&a2, &b2);
	slots = post_slots(&b2);
	ep_move(&b2, IBV_QPS_ERR);
	for (int i = 0; i < ROUNDS * !wrong; i++)
		handle_slot();
	ep_close(&a2);
	ep_close(&b2);
	free(slots);

	connect_siblings(&a2, &b2);
	slots = post_slots(&b2);
	perform(&a2, IBV_WR_SEND, .len = LEN);
	while (!handle_slot())
		;
	for (int i = 0; i < ROUNDS; i++)
		check(!slots[i].has_failed);
	ep_move(&b2, IBV_QPS_ERR);
	for (int i = 1; i < ROUNDS; i++)
		handle_slot();
	ep_close(&a2);
	ep_close(&b2);
	free(slots);
}

/* spdk/spdk 564294f3789c: a receive goes back to the SRQ with its old link to the next ones. */
static void reposted_with_old_link(void)
{
	struct ibv_recv_wr wrs[PEERS], *bad;
	struct ibv_sge sges[PEERS];
	struct endpoint a2, b2;
	struct ibv_wc wc;

	for (int i = 0; i < PEERS; i++) {
		sges[i] = ep_sge(b, i * LEN, LEN);
		wrs[i] = (struct ibv_recv_wr){ i, i + 1 < PEERS ? &wrs[i + 1] : NULL, &sges[i], 1 };
	}
	check(!ibv_post_srq_recv(b->srq, wrs, &bad));

	/* Only the path for a connection that has gone forgets to cut the link. */
	connect_siblings(&a2, &b2);
	perform(&a2, IBV_WR_SEND, .len = LEN);
	wc = spin_for_wc(b->cq);
	ep_close(&a2);
	ep_close(&b2);
	if (!wrong)
		wrs[wc.wr_id].next = NULL;
	check(!ibv_post_srq_recv(b->srq, &wrs[wc.wr_id], &bad));

	for (int round = 0; round < 3; round++) {
		for (int i = 0; i < PEERS; i++) {
			fill_pattern(a->buf + i * LEN, LEN, round * PEERS + i);
			post(a, IBV_WR_SEND, .len = LEN, .offset = i * LEN);
		}
		complete(a->cq, PEERS);
		for (int i = 0; i < PEERS; i++) {
			wc = spin_for_wc(b->cq);
			check(wc.status == IBV_WC_SUCCESS);
			check(has_pattern(b->buf + wc.wr_id * LEN, LEN, round * PEERS + i));
			wrs[wc.wr_id].next = NULL;
			check(!ibv_post_srq_recv(b->srq, &wrs[wc.wr_id], &bad));
		}
	}
}

/* linux-rdma/perftest 5ff3afad742e: the signal of a short last batch counts as a whole batch. */
static void short_batch_counted_whole(void)
{
	int batch = 4, each = 2 * batch + 1, sent[PEERS] = {}, done[PEERS] = {};
	int all_sent = 0, all_done = 0, total = PEERS * each;
	struct endpoint from[PEERS], to[PEERS];
	uint64_t deadline;
	struct ibv_wc wc;

	for (int i = 0; i < PEERS; i++)
		connect_siblings(&from[i], &to[i]);
	deadline = now_ms() + patience_ms();
	while (all_sent < total || all_done < total) {
		check(now_ms() < deadline);
		for (int i = 0; i < PEERS; i++) {
			while (sent[i] < each && sent[i] - done[i] < batch) {
				sent[i]++;
				all_sent++;
				post(&from[i], IBV_WR_RDMA_WRITE, .id = i, .len = LEN,
				     .remote_offset = i * LEN,
				     .unsignalled = sent[i] % batch && sent[i] < each);
			}
		}
		if (all_done < total && poll_one(a->cq, &wc)) {
			int left = each - done[wc.wr_id];
			int count = wrong || left > batch ? batch : left;

			done[wc.wr_id] += count;
			all_done += count;
		}
	}
	for (int i = 0; i < PEERS; i++) {
		check(done[i] >= each);
		ep_close(&from[i]);
		ep_close(&to[i]);
	}
}

/* ofiwg/libfabric 42866c4e1eae: a sender without room in its queue polls the CQ of receives. */
static void credit_sought_in_wrong_cq(void)
{
	uint64_t deadline = now_ms() + patience_ms();
	int depth = 8, credits = depth;
	struct ibv_wc wc;

	for (int i = 0; i < ROUNDS; i++) {
		while (!credits) {
			check(now_ms() < deadline);
			credits += poll_one(wrong ? a->recv_cq : a->cq, &wc);
		}
		post(a, IBV_WR_RDMA_WRITE, .len = LEN);
		credits--;
	}
	complete(a->cq, depth - credits);
}

/* ofiwg/libfabric 4ed15b009bf3: the kind of a failed request is taken from its completion. */
static void opcode_of_failed_request(void)
{
	enum ibv_wc_opcode noted[] = { IBV_WC_RDMA_READ, IBV_WC_RDMA_WRITE };

	ep_move(a, IBV_QPS_ERR);
	post(a, IBV_WR_RDMA_READ, .id = 0, .len = LEN);
	post(a, IBV_WR_RDMA_WRITE, .id = 1, .len = LEN, .offset = PAGE, .remote_offset = PAGE);
	for (int i = 0; i < 2; i++) {
		struct ibv_wc wc = spin_for_wc(a->cq);

		check(wc.status == IBV_WC_WR_FLUSH_ERR);
		check((wrong ? wc.opcode & ~IBV_WC_RECV : noted[wc.wr_id]) == noted[i]);
	}
}

/* ofiwg/libfabric de5b92d00eec: a request is rejected after its endpoint has destroyed the id. */
static void reject_after_destroy(void)
{
	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &conn_param));
	cm_take(&server, &listener);
	check(wrong || !rdma_reject(server.id, NULL, 0));
	cm_close(&server);
	check(!wrong || !rdma_reject(server.id, NULL, 0));
	cm_await(&client, RDMA_CM_EVENT_REJECTED);
	cm_close(&client);
	cm_close(&listener);
}

/* ofiwg/libfabric 0a5beca6eaa3: the read-only source of a write is registered as writable. */
static void constant_source_writable(void)
{
	void *source = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct ibv_mr *mr;

	check(source != MAP_FAILED);
	mr = ibv_reg_mr(a->pd, source, PAGE, wrong ? IBV_ACCESS_LOCAL_WRITE : 0);
	check(mr);
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN, .addr = (uintptr_t)source, .lkey = mr->lkey);
	check(!ibv_dereg_mr(mr) && !munmap(source, PAGE));
}

static void watch_async_events(void)
{
	struct epoll_event edge = { .events = EPOLLIN | EPOLLET };
	int epoll = epoll_create1(0), fd = b->ctx->async_fd;
	struct ibv_async_event event;

	check(!fcntl(fd, F_SETFL, O_NONBLOCK) && !epoll_ctl(epoll, EPOLL_CTL_ADD, fd, &edge));
	sem_post(&announced);
	for (int seen = 0; seen < ROUNDS;) {
		check(epoll_wait(epoll, &edge, 1, patience_ms()) == 1);
		while (!ibv_get_async_event(b->ctx, &event)) {
			seen += event.event_type == IBV_EVENT_COMM_EST;
			ibv_ack_async_event(&event);
			if (wrong)
				break;
		}
	}
	close(epoll);
}

/* kvcache-ai/Mooncake 012af11cf0ef: one async event is read for each edge that epoll reports. */
static void one_async_event_per_edge(void)
{
	struct endpoint from[ROUNDS], to[ROUNDS];

	for (int i = 0; i < ROUNDS; i++) {
		ep_open_sibling(&from[i], a);
		ep_open_sibling(&to[i], b);
		ep_aim(&from[i], &to[i]);
		ep_aim(&to[i], &from[i]);
		ep_move(&to[i], IBV_QPS_INIT);
		ep_move(&to[i], IBV_QPS_RTR);
		ep_ready(&from[i]);
	}
	check(!sem_init(&announced, 0, 0));
	start_thread(watch_async_events);
	check(!sem_wait(&announced));
	for (int i = 0; i < ROUNDS; i++)
		post(&from[i], IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = i * LEN);
	complete(a->cq, ROUNDS);
	end_thread();
	for (int i = 0; i < ROUNDS; i++) {
		ep_close(&from[i]);
		ep_close(&to[i]);
	}
}

/* kvcache-ai/Mooncake 7a938fb35988: a region is cut to a limit, and advertised at full length. */
static void region_cut_to_limit(void)
{
	int access = IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
	size_t limit = 4 * PAGE;
	struct ibv_mr *mrs[2];

	mrs[0] = ep_reg(b, 0, limit, access);
	mrs[1] = wrong ? mrs[0] : ep_reg(b, limit, limit, access);
	for (size_t at = 0; at < 2 * limit; at += PAGE)
		perform(a, IBV_WR_RDMA_WRITE, .len = PAGE, .remote_offset = at,
			.rkey = mrs[at / limit]->rkey);
	check(!ibv_dereg_mr(mrs[0]) && (wrong || !ibv_dereg_mr(mrs[1])));
}

/* kvcache-ai/Mooncake d07531519434: the cleanup after a failure to create a CQ destroys that CQ. */
static void missing_cq_destroyed(void)
{
	struct ibv_device_attr attr;
	struct ibv_cq *cq;

	check(!ibv_query_device(a->ctx, &attr));
	cq = ibv_create_cq(a->ctx, attr.max_cqe + 1, NULL, NULL, 0);
	if (wrong || cq)
		check(!ibv_destroy_cq(cq));
}

/* NVIDIA/nccl ffa3a0794506: a region stays registered when the exchange of its key fails. */
static void region_kept_on_failure(void)
{
	struct ibv_pd *pd = ibv_alloc_pd(a->ctx);
	struct ibv_mr *mr = pd ? ibv_reg_mr(pd, a->buf, PAGE, FULL_ACCESS) : NULL;
	uint32_t peer_key;

	/* The peer goes away instead of sending its key. */
	check(mr && !pipe(pipe_fds) && !close(pipe_fds[1]));
	check(read(pipe_fds[0], &peer_key, sizeof(peer_key)) != sizeof(peer_key));
	check(wrong || !ibv_dereg_mr(mr));
	check(!ibv_dealloc_pd(pd));
}

/* NVIDIA/nccl a9a6d4cd380e: a connection that was half set up deregisters a region it never had. */
static void missing_region_deregistered(void)
{
	struct endpoint half = { .cq = ep_create_cq(a, 8) };

	check(half.cq && !ibv_destroy_cq(half.cq));
	if (wrong || half.mr)
		check(!ibv_dereg_mr(half.mr));
}

/* apache/brpc 1e5d06a6341c: the window reopens while unsignalled sends still hold their entries. */
static void unsignalled_hold_entries(void)
{
	int window = 16, interval = window / 4, bursts[] = { interval - 1, window };
	int sent = 0, total = bursts[0] + bursts[1];
	struct endpoint a2, b2;

	a->opts.cap.max_send_wr = window + (wrong ? 0 : interval);
	connect_siblings(&a2, &b2);
	for (int i = 0; i < 2; i++) {
		int signals = 0;

		post_recv(&a2, 0, PAGE, 0);
		for (int j = 0; j < bursts[i]; j++)
			post_recv(&b2, j, j * LEN, LEN);
		for (int j = 0; j < bursts[i]; j++) {
			bool is_signalled = ++sent % interval == 0 || sent == total;

			post(&a2, IBV_WR_SEND, .len = LEN, .unsignalled = !is_signalled);
			signals += is_signalled;
		}
		complete(b->cq, bursts[i]);
		perform(&b2, IBV_WR_SEND_WITH_IMM, .imm = bursts[i]);
		complete(a->cq, signals + 1);
	}
	ep_close(&a2);
	ep_close(&b2);
}

static const struct scene scenes[] = {
	SCENE(sl_taken_for_ip_version, "none", UNSEEN, { .type = IBV_QPT_UD }),
	SCENE(empty_sge_in_datagram, "empty_sge", NOTED, { .type = IBV_QPT_UD }),
	SCENE(empty_sge_in_send, "empty_sge", NOTED),
	SCENE(queue_shorter_than_interval, "never_drained", FAILS_NOTED,
	      { .type = IBV_QPT_UD, .cap.max_send_wr = 16 }),
	SCENE(source_reused_for_length, "buffer_changed"),
	SCENE(error_path_keeps_qp, "destroy_refused"),
	SCENE(event_per_completion, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(receive_region_read_only, "failed_request", FAILS_NOTED),
	SCENE(channel_destroyed_under_reader, "use_after_destroy", NOTED),
	SCENE(request_accepted_twice, "failed_request", FAILS_NOTED),
	SCENE(own_qp_not_flushed, "none", FAILS),
	SCENE(sleeps_within_burst, "lost_wakeup", FOUND, { .type = IBV_QPT_UD, .channel = true }),
	SCENE(port_told_before_listen, "no_listener", NOTED),
	SCENE(listeners_qp_destroyed, "failed_request", FAILS_NOTED),
	SCENE(two_receives_per_buffer, "cap_exceeded", FAILS_NOTED),
	SCENE(channel_before_cq, "destroy_refused", FOUND, { .channel = true }),
	SCENE(pd_before_qp, "destroy_refused"),
	SCENE(flushes_outlive_requests, "late_completion", NOTED),
	SCENE(reposted_with_old_link, "overlap", FOUND, { .srq = true }),
	SCENE(short_batch_counted_whole, "none", FAILS),
	SCENE(credit_sought_in_wrong_cq, "never_drained", FAILS_NOTED,
	      { .split_cq = true, .cap.max_send_wr = 8 }),
	SCENE(opcode_of_failed_request, "undefined_fields", FAILS_NOTED),
	SCENE(reject_after_destroy, "use_after_destroy"),
	SCENE(constant_source_writable, "failed_request", FAILS_NOTED),
	SCENE(one_async_event_per_edge, "lost_wakeup", FAILS_NOTED),
	SCENE(region_cut_to_limit, "failed_request", FAILS_NOTED),
	SCENE(missing_cq_destroyed, "failed_request", FAILS_NOTED),
	SCENE(region_kept_on_failure, "destroy_refused"),
	SCENE(missing_region_deregistered, "crash", FAILS_NOTED),
	SCENE(unsignalled_hold_entries, "cap_exceeded", FAILS_NOTED),
};

int main(int argc, char **argv)
{
	return play_scenes(scenes, sizeof(scenes) / sizeof(*scenes), argv);
}
