// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A third sample of thirty bugs that real programs have had. Each scene names the commit that fixed
 * one, and is a program of our own with the same cause.
 *
 * The commits were filtered by path and keywords. A model that had neither read nor run the checker
 * picked some by their subjects, read the diffs, and kept those whose cause is a misuse of verbs or
 * rdma_cm, up to five for a project and three for a mechanism.
 */
#include <fcntl.h>
#include <poll.h>
#include <rdma/rdma_verbs.h>
#include <string.h>
#include <unistd.h>

#include "scene.h"

#define ROUNDS		12
#define PEERS		8
#define BURST		10
#define STREAM		256
#define ECHO_ROUNDS	3
#define CM_DEPTH	4
#define CM_SLOT		16
#define TX_DEPTH	8
#define RX_DEPTH	32
#define POLL_BATCH	8

static struct rdma_conn_param conn_param = { .retry_count = 7, .rnr_retry_count = 7 };
static struct cm_end listener, client, server;
static struct endpoint a2, b2, as[PEERS], bs[PEERS];
static int pipe_fds[2], echoes;

/* Leaves the server ready to accept. */
static void request_connection(void)
{
	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &conn_param));
	cm_take(&server, &listener);
}

static void accept_connection(struct rdma_conn_param *param)
{
	check(!rdma_accept(server.id, param));
	cm_await(&client, RDMA_CM_EVENT_ESTABLISHED);
	cm_await(&listener, RDMA_CM_EVENT_ESTABLISHED);
}

static void close_cm_ends(void)
{
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

static void connect_like(const struct endpoint *a_model, const struct endpoint *b_model)
{
	ep_open_sibling(&a2, a_model);
	ep_open_sibling(&b2, b_model);
	ep_connect(&a2, &b2);
}

static void close_siblings(void)
{
	ep_close(&a2);
	ep_close(&b2);
}

static void close_peers(int count)
{
	for (int i = 0; i < count; i++) {
		ep_close(&as[i]);
		ep_close(&bs[i]);
	}
}

/* Returns how many of @max completions there were. They must be successes. */
static int poll_batch(struct ibv_cq *cq, int max)
{
	struct ibv_wc wcs[max];
	int polled = ibv_poll_cq(cq, max, wcs);

	check(polled >= 0);
	for (int i = 0; i < polled; i++)
		check(wcs[i].status == IBV_WC_SUCCESS);
	return polled;
}

/* After this, b may look at what a has written. */
static void announce_writes(void)
{
	post_recv(b, 0, 0, 0);
	perform(a, IBV_WR_SEND);
	complete(b->cq, 1);
}

static void count_burst(struct ibv_cq *cq)
{
	uint64_t deadline = now_ms() + patience_ms();

	for (int done = 0; done < BURST; done += poll_batch(cq, POLL_BATCH))
		check(now_ms() < deadline);
}

static void answer_burst(void)
{
	complete(a2.recv_cq, BURST);
	for (int i = 0; i < BURST; i++)
		post(&a2, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	complete(a2.cq, BURST);
}

/* linux-rdma/rdma-core 62c2bddeaf52: a poll that counts sends also swallows receives. */
static void receives_counted_as_sends(void)
{
	struct endpoint model = *b;

	if (wrong)
		model.recv_cq = model.cq;
	connect_like(a, &model);
	for (int i = 0; i < BURST; i++) {
		post_recv(&a2, i, i * LEN, LEN);
		post_recv(&b2, i, i * LEN, LEN);
	}
	start_thread(answer_burst);
	for (int i = 0; i < BURST; i++)
		post(&b2, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	count_burst(b2.cq);
	count_burst(b2.recv_cq);
	end_thread();
	close_siblings();
}

static void send_when_told(void)
{
	check(readable(pipe_fds[0], WAIT_MS));
	perform(a, IBV_WR_SEND, .len = LEN);
}

/* linux-rdma/rdma-core 1af90a30d8be: the CQ is first armed after the peer is told to start. */
static void armed_after_start(void)
{
	check(!pipe(pipe_fds));
	start_thread(send_when_told);
	post_recv(b, 0, 0, LEN);
	if (!wrong)
		check(!ibv_req_notify_cq(b->cq, 0));
	check(write(pipe_fds[1], "", 1) == 1);
	if (wrong)
		check(!ibv_req_notify_cq(b->cq, 0));
	check(readable(b->channel->fd, patience_ms()));
	wait_cq_event(b->channel);
	complete(b->cq, 1);
	end_thread();
}

static void send_on_each_qp(void)
{
	for (int i = 0; i < PEERS; i++)
		post(&as[i], IBV_WR_SEND, .len = LEN);
	complete(a->cq, PEERS);
}

/* linux-rdma/rdma-core 91f6faf31920: an event yields two completions, however many QPs report. */
static void two_completions_per_event(void)
{
	for (int i = 0; i < PEERS; i++) {
		connect_siblings(&as[i], &bs[i]);
		post_recv(b, i, i * LEN, LEN);
	}
	check(!ibv_req_notify_cq(b->cq, 0));
	start_thread(send_on_each_qp);
	for (int done = 0; done < PEERS; done += poll_batch(b->cq, wrong ? 2 : PEERS + 1)) {
		check(readable(b->channel->fd, patience_ms()));
		wait_cq_event(b->channel);
		check(!ibv_req_notify_cq(b->cq, 0));
	}
	end_thread();
	close_peers(PEERS);
}

static void echo(void)
{
	for (int i = 0; i < 2 * echoes; i++) {
		struct ibv_wc wc = spin_for_wc(b->cq);
		struct endpoint *ep = bs;

		check(wc.status == IBV_WC_SUCCESS);
		if (wc.opcode != IBV_WC_RECV)
			continue;
		while (ep->qp->qp_num != wc.qp_num)
			ep++;
		post_recv(ep, wc.wr_id, wc.wr_id * LEN, LEN);
		post(ep, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	}
}

/* Each of @qps QPs has @depth calls under way, and all report to one CQ of @cqe entries. */
static void call_through_one_cq(int cqe, int qps, int depth)
{
	struct endpoint model = *a;
	int calls = qps * depth;

	model.cq = ep_create_cq(a, cqe);
	check(model.cq);
	model.recv_cq = model.cq;
	model.opts.cap.max_send_wr = depth;
	model.opts.cap.max_recv_wr = depth;
	for (int i = 0; i < qps; i++) {
		ep_open_sibling(&as[i], &model);
		ep_open_sibling(&bs[i], b);
		ep_connect(&as[i], &bs[i]);
	}
	for (int i = 0; i < calls; i++)
		post_recv(&bs[i % qps], i, i * LEN, LEN);
	echoes = ECHO_ROUNDS * calls;
	start_thread(echo);
	for (int round = 0; round < ECHO_ROUNDS; round++) {
		for (int i = 0; i < calls; i++)
			post_recv(&as[i % qps], i, i * LEN, LEN);
		for (int i = 0; i < calls; i++)
			post(&as[i % qps], IBV_WR_SEND, .len = LEN, .offset = PAGE);
		for (int i = 0; i < 2 * calls; i++)
			spin_briefly(model.cq);
	}
	end_thread();
	close_peers(qps);
	check(!ibv_destroy_cq(model.cq));
}

/* linux-rdma/rdma-core 1497ebe17877: a CQ has room for an SRQ and one send, not one for each QP. */
static void cq_sized_for_one_sender(void)
{
	call_through_one_cq(PEERS + (wrong ? 1 : PEERS), PEERS, 1);
}

/* linux-rdma/rdma-core acd8f452908c: a UC QP is given limits for reads, which only RC has. */
static void read_limits_on_uc(void)
{
	int rtr_mask, rts_mask;

	ep_open_sibling(&a2, a);
	ep_open_sibling(&b2, b);
	ep_aim(&a2, &b2);
	ep_aim(&b2, &a2);
	ep_ready(&b2);
	ep_move(&a2, IBV_QPS_INIT);
	rtr_mask = ep_attr_mask(&a2, IBV_QPS_RTR) | (wrong ? IBV_QP_MAX_DEST_RD_ATOMIC : 0);
	rts_mask = ep_attr_mask(&a2, IBV_QPS_RTS) | (wrong ? IBV_QP_MAX_QP_RD_ATOMIC : 0);
	a2.attr.max_dest_rd_atomic = 1;
	a2.attr.max_rd_atomic = 1;
	a2.attr.qp_state = IBV_QPS_RTR;
	check(!ibv_modify_qp(a2.qp, &a2.attr, rtr_mask));
	a2.attr.qp_state = IBV_QPS_RTS;
	check(!ibv_modify_qp(a2.qp, &a2.attr, rts_mask));
	close_siblings();
}

/* linux-rdma/perftest ff1a84a85b81: a region made in every mode is released in only one. */
static void credit_region_outlives_pd(void)
{
	struct ibv_pd *pd = ibv_alloc_pd(a->ctx);
	struct ibv_mr *data, *credits;

	check(pd);
	data = ibv_reg_mr(pd, a->buf, PAGE, IBV_ACCESS_LOCAL_WRITE);
	credits = ibv_reg_mr(pd, a->buf + PAGE, LEN,
			     IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE);
	check(data && credits);

	check(!ibv_dereg_mr(data));
	if (!wrong)
		check(!ibv_dereg_mr(credits));
	check(!ibv_dealloc_pd(pd));
}

/* linux-rdma/perftest 869f96161be0: a sender forgets its unused CQ of receives on the channel. */
static void idle_cq_left_on_channel(void)
{
	struct endpoint model = *a;

	model.channel = ibv_create_comp_channel(a->ctx);
	check(model.channel);
	model.cq = ep_create_cq(&model, 64);
	model.recv_cq = ep_create_cq(&model, 64);
	check(model.cq && model.recv_cq);
	connect_like(&model, b);
	perform(&a2, IBV_WR_RDMA_WRITE, .len = LEN);

	close_siblings();
	check(!ibv_destroy_cq(model.cq));
	if (!wrong)
		check(!ibv_destroy_cq(model.recv_cq));
	check(!ibv_destroy_comp_channel(model.channel));
}

/* linux-rdma/perftest c53d8d7f23c1: an event whose handler fails is never acknowledged. */
static void failed_event_not_acked(void)
{
	struct rdma_cm_event *event;

	request_connection();
	check(!rdma_reject(server.id, NULL, 0));
	event = cm_expect(client.channel, RDMA_CM_EVENT_REJECTED);
	if (!wrong)
		check(!rdma_ack_cm_event(event));
	close_cm_ends();
}

static void stream_through_cm(void)
{
	for (int i = 0; i < STREAM; i++) {
		if (i >= CM_DEPTH)
			complete(client.id->send_cq, 1);
		check(!rdma_post_send(client.id, NULL, client.buf, CM_SLOT, client.mr,
				      IBV_SEND_SIGNALED));
	}
	complete(client.id->send_cq, CM_DEPTH);
}

static void post_server_slot(int slot)
{
	check(!rdma_post_recv(server.id, NULL, server.buf + slot * CM_SLOT, CM_SLOT, server.mr));
}

/* linux-rdma/perftest 4ab4c9f3d62f: a stream without flow control is accepted with no RNR retry. */
static void accepted_without_rnr_retry(void)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = wrong ? 0 : 7 };

	request_connection();
	for (int i = 0; i < CM_DEPTH; i++)
		post_server_slot(i);
	accept_connection(&param);
	start_thread(stream_through_cm);
	for (int i = 0; i < STREAM; i++) {
		complete(server.id->recv_cq, 1);
		if (i + CM_DEPTH < STREAM)
			post_server_slot(i % CM_DEPTH);
	}
	end_thread();
	check(!rdma_disconnect(client.id));
	cm_await(&listener, RDMA_CM_EVENT_DISCONNECTED);
	check(!rdma_disconnect(server.id));
	cm_await(&client, RDMA_CM_EVENT_DISCONNECTED);
	close_cm_ends();
}

static void stream(void)
{
	for (int i = 0; i < STREAM; i++) {
		if (i >= TX_DEPTH)
			complete(a2.cq, 1);
		post(&a2, IBV_WR_SEND, .len = LEN);
	}
	complete(a2.cq, TX_DEPTH);
}

/* linux-rdma/perftest 70a9048f2603: a receiver's only CQ is sized by the depth for sends. */
static void receive_cq_sized_for_sends(void)
{
	struct endpoint model = *b;

	model.cq = ep_create_cq(b, wrong ? TX_DEPTH : RX_DEPTH);
	check(model.cq);
	model.recv_cq = model.cq;
	connect_like(a, &model);
	for (int i = 0; i < RX_DEPTH; i++)
		post_recv(&b2, i, i * LEN, LEN);
	start_thread(stream);
	for (int i = 0; i < STREAM; i++) {
		spin_briefly(model.cq);
		if (i + RX_DEPTH < STREAM)
			post_recv(&b2, i, i % RX_DEPTH * LEN, LEN);
	}
	end_thread();
	close_siblings();
	check(!ibv_destroy_cq(model.cq));
}

/* accelio/accelio abd2ecb41830: a batch is linked on at a reply's write, which drops its send. */
static void chain_linked_at_head(void)
{
	struct ibv_send_wr wrs[2][2];
	struct ibv_sge sges[2][2];

	for (int i = 0; i < 2; i++) {
		struct work data = { IBV_WR_RDMA_WRITE, .len = LEN, .unsignalled = true,
				     .remote_offset = PAGE + i * LEN };

		post_recv(b, i, i * LEN, LEN);
		build_send(a, &data, &wrs[i][0], &sges[i][0]);
		build_send(a, &(struct work){ IBV_WR_SEND, .len = 8 }, &wrs[i][1], &sges[i][1]);
		wrs[i][0].next = &wrs[i][1];
	}
	wrs[0][wrong ? 0 : 1].next = wrs[1];
	check(!post_send_wr(a, wrs[0]));
	for (int i = 0; i < 2; i++) {
		spin_briefly(b->cq);
		spin_briefly(a->cq);
	}
}

/* accelio/accelio d2308b360d96: a connection's share of a CQ covers its sends but no receives. */
static void cq_share_omits_receives(void)
{
	int qps = 4;

	call_through_one_cq(qps * (TX_DEPTH + (wrong ? 0 : TX_DEPTH)), qps, TX_DEPTH);
}

/* accelio/accelio 6d8dd8a2563c: a write counts one SGE too many, left over from an earlier one. */
static void stale_sge_counted(void)
{
	struct ibv_send_wr wr;
	struct ibv_sge sges[3];

	fill_pattern(a->buf, PAGE, 1);
	for (int pieces = 3; pieces >= 2; pieces--) {
		build_send(a, &(struct work){ IBV_WR_RDMA_WRITE, .remote_offset = pieces * PAGE },
			   &wr, sges);
		for (int i = 0; i < pieces; i++)
			sges[i] = ep_sge(a, 2 * i * LEN, LEN);
		/* Only a list that is shorter than its target is miscounted. */
		wr.num_sge = pieces + (wrong && pieces < 3);
		check(!post_send_wr(a, &wr));
		complete(a->cq, 1);
	}
	announce_writes();
	check(is_zero(b->buf + 2 * PAGE + 2 * LEN, LEN));
}

/* accelio/accelio adb80e624800: control messages go inline, whatever the QP has room for. */
static void inline_without_room(void)
{
	struct endpoint model = *a;
	bool is_inline;

	model.opts.cap.max_inline_data = 0;
	connect_like(&model, b);
	is_inline = wrong || LEN <= a2.opts.cap.max_inline_data;
	post_recv(&b2, 0, 0, LEN);
	perform(&a2, IBV_WR_SEND, .len = LEN,
		.flags = IBV_SEND_FENCE | (is_inline ? IBV_SEND_INLINE : 0));
	complete(b->cq, 1);
	close_siblings();
}

static void leave_after_reply(void)
{
	complete(client.id->recv_cq, 1);
	check(!rdma_disconnect(client.id));
}

/* cea-hpc/mooshika 0982134aa27c: DISCONNECTED ends the polling, with a reply still to complete. */
static void disconnect_overtakes_completion(void)
{
	struct pollfd fds[2] = { { .events = POLLIN }, { .events = POLLIN } };
	int held = 1;

	request_connection();
	check(!rdma_post_recv(client.id, NULL, client.buf, LEN, client.mr));
	accept_connection(&conn_param);
	fds[0].fd = listener.channel->fd;
	fds[1].fd = server.id->send_cq_channel->fd;
	check(!ibv_req_notify_cq(server.id->send_cq, 0));
	start_thread(leave_after_reply);
	check(!rdma_post_send(server.id, NULL, server.buf, LEN, server.mr, IBV_SEND_SIGNALED));
	for (;;) {
		struct ibv_wc wc;

		check(poll(fds, 2, WAIT_MS) > 0);
		if (fds[0].revents)
			break;
		check(!ibv_req_notify_cq(wait_cq_event(server.id->send_cq_channel), 0));
		held -= ibv_poll_cq(server.id->send_cq, 1, &wc) == 1;
	}
	cm_await(&listener, RDMA_CM_EVENT_DISCONNECTED);
	check(!rdma_disconnect(server.id));
	for (; held && !wrong; held--)
		spin_for_wc(server.id->send_cq);
	check(!held);
	end_thread();
	cm_await(&client, RDMA_CM_EVENT_DISCONNECTED);
	close_cm_ends();
}

/* microsoft/mscclpp fc12947c5b01: the wait for a write also ends when the CQ is empty. */
static void empty_poll_ends_flush(void)
{
	int pending = 0;

	for (int i = 0; i < ROUNDS; i++) {
		fill_pattern(a->buf, LEN, i);
		post(a, IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = i * LEN);
		if (wrong)
			pending += 1 - poll_batch(a->cq, POLL_BATCH);
		else
			complete(a->cq, 1);
	}
	complete(a->cq, pending);
	announce_writes();
	for (int i = 0; i < ROUNDS; i++)
		check(has_pattern(b->buf + i * LEN, LEN, i));
}

/* microsoft/mscclpp 88426ad83a33: a source's region is looked up by the peer's device. */
static void lkey_of_other_device(void)
{
	static uint8_t source[LEN];
	struct ibv_mr *mrs[] = {
		ibv_reg_mr(a->pd, source, LEN, IBV_ACCESS_LOCAL_WRITE),
		ibv_reg_mr(b->pd, source, LEN, IBV_ACCESS_LOCAL_WRITE),
	};

	check(mrs[0] && mrs[1]);
	fill_pattern(source, LEN, 1);
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN, .addr = (uintptr_t)source,
		.lkey = mrs[wrong]->lkey);
	announce_writes();
	check(has_pattern(b->buf, LEN, 1));
	check(!ibv_dereg_mr(mrs[0]) && !ibv_dereg_mr(mrs[1]));
}

static void post_staged(struct ibv_send_wr *wrs, int *staged)
{
	if (*staged || wrong)
		check(!post_send_wr(a, wrs));
	*staged = 0;
}

/* microsoft/mscclpp 68a258fce5a5: with nothing staged, the last batch is posted once more. */
static void empty_batch_reposts_last(void)
{
	struct ibv_send_wr wr;
	struct ibv_sge sge;
	int staged;

	for (int i = 0; i < ROUNDS; i++) {
		struct work work = { IBV_WR_RDMA_WRITE, i, LEN, .remote_offset = i * LEN };

		fill_pattern(a->buf, LEN, i);
		build_send(a, &work, &wr, &sge);
		staged = 1;
		post_staged(&wr, &staged);
		/* A request to synchronize stages nothing, and takes the same path. */
		post_staged(&wr, &staged);
		complete(a->cq, 1);
	}
	announce_writes();
	for (int i = 0; i < ROUNDS; i++)
		check(has_pattern(b->buf + i * LEN, LEN, i));
}

/* microsoft/mscclpp 80abce59ef75: a proxy polls only when asked to, however much it has posted. */
static void writes_without_limit(void)
{
	unsigned int pending = 0;

	for (int i = 0; i < STREAM; i++) {
		post(a, IBV_WR_RDMA_WRITE, .len = LEN, .remote_offset = i * LEN);
		if (++pending == a->opts.cap.max_send_wr && !wrong) {
			complete(a->cq, pending);
			pending = 0;
		}
	}
	complete(a->cq, pending);
}

/* pytorch/tensorpipe ed4bbe52b740: the opcode of a flush decides which queue regains a slot. */
static void slot_returned_by_opcode(void)
{
	static const enum ibv_wc_opcode posted[] = { IBV_WC_RECV, IBV_WC_SEND };
	int sends = 1, receives = 1;

	post_recv(a, 0, 0, LEN);
	post(a, IBV_WR_SEND, .id = 1, .len = LEN, .offset = PAGE);
	ep_move(a, IBV_QPS_ERR);
	for (int i = 0; i < 2; i++) {
		struct ibv_wc wc = spin_for_wc(a->cq);
		enum ibv_wc_opcode opcode = wrong ? wc.opcode : posted[wc.wr_id];

		sends -= opcode == IBV_WC_SEND;
		receives -= opcode == IBV_WC_RECV;
	}
	check(!sends && !receives);
}

/* gluster/glusterfs af6eac70b25c: the cleanup after a failure to allocate a PD frees that PD. */
static void missing_pd_deallocated(void)
{
	struct ibv_comp_channel *channel = ibv_create_comp_channel(a->ctx);
	struct ibv_cq *cq = ibv_create_cq(a->ctx, 8, NULL, channel, 0);
	/* Stands for an ibv_alloc_pd() that has failed. */
	struct ibv_pd *pd = NULL;

	check(channel && cq);
	if (pd || wrong)
		ibv_dealloc_pd(pd);
	check(!ibv_destroy_cq(cq) && !ibv_destroy_comp_channel(channel));
}

/* spdk/spdk a333974e53dc: a teardown awaits the flush of sends that were batched, never posted. */
static void unposted_sends_awaited(void)
{
	struct ibv_send_wr batched;
	struct ibv_sge sge;

	post_recv(b, 0, 0, LEN);
	post_recv(b, 1, LEN, LEN);
	post(a, IBV_WR_SEND, .len = LEN);
	build_send(a, &(struct work){ IBV_WR_SEND, 1, LEN }, &batched, &sge);

	if (!wrong)
		check(!post_send_wr(a, &batched));
	ep_move(a, IBV_QPS_ERR);
	spin_briefly(a->cq);
	spin_briefly(a->cq);
}

/* spdk/spdk c71f33ee50df: a failed send returns its request's previous response to the SRQ. */
static void old_response_posted_twice(void)
{
	int slots = 2, messages = 3, response;
	struct ibv_wc wc;

	connect_siblings(&a2, &b2);
	for (int i = 0; i < slots; i++)
		post_recv(a, i, i * LEN, LEN);
	post_recv(b, 0, 0, LEN);
	perform(&a2, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	complete(b->cq, 1);
	perform(&b2, IBV_WR_SEND, .len = LEN);
	response = spin_for_wc(a->cq).wr_id;
	post_recv(a, response, response * LEN, LEN);
	if (!wrong)
		response = -1;

	/* The request is used again, and its connection fails before there is a response. */
	post(&a2, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	ep_move(&a2, IBV_QPS_ERR);
	check(spin_for_wc(a->cq).status != IBV_WC_SUCCESS);
	if (response >= 0)
		post_recv(a, response, response * LEN, LEN);
	expect_event(a->ctx, IBV_EVENT_QP_LAST_WQE_REACHED);
	close_siblings();

	for (int i = 0; i < messages; i++) {
		fill_pattern(b->buf + PAGE + i * LEN, LEN, i);
		post(b, IBV_WR_SEND, .len = LEN, .offset = PAGE + i * LEN);
	}
	for (int i = 0; i < messages; i++) {
		wc = spin_for_wc(a->cq);
		check(wc.status == IBV_WC_SUCCESS && has_pattern(a->buf + wc.wr_id * LEN, LEN, i));
		post_recv(a, wc.wr_id, wc.wr_id * LEN, LEN);
	}
	complete(b->cq, messages);
}

/* spdk/spdk b3e1db32a364: a handler takes every QP event of a shared device for one of its own. */
static void event_of_foreign_qp(void)
{
	struct ibv_async_event event;
	bool *is_drained;

	/* Another part of the program owns this QP, and gives it no context. */
	connect_siblings(&a2, &b2);
	ep_move(&a2, IBV_QPS_ERR);

	event = expect_event(a->ctx, IBV_EVENT_QP_LAST_WQE_REACHED);
	is_drained = event.element.qp->qp_context;
	if (is_drained || wrong)
		__atomic_store_n(is_drained, true, __ATOMIC_RELAXED);
	close_siblings();
}

static void release_last_qp(struct ibv_cq **cq)
{
	ep_close(&a2);
	check(!ibv_destroy_cq(*cq));
	*cq = NULL;
}

/* spdk/spdk 0e4b13dc5328: a QP and its CQ are destroyed, and then their flushes are awaited. */
static void drained_after_destroy(void)
{
	struct ibv_cq *cq = ep_create_cq(a, 128);
	struct endpoint model = *a;
	int pending = BURST;
	uint64_t deadline;
	struct ibv_wc wc;

	check(cq);
	model.cq = cq;
	model.recv_cq = cq;
	connect_like(&model, b);
	for (int i = 0; i < pending; i++)
		post_recv(&a2, i, i * LEN, LEN);
	ep_move(&a2, IBV_QPS_ERR);
	if (wrong)
		release_last_qp(&cq);
	for (deadline = now_ms() + patience_ms(); pending && now_ms() < deadline;)
		pending -= cq && ibv_poll_cq(cq, 1, &wc) == 1;
	check(!pending);
	if (!wrong)
		release_last_qp(&cq);
	ep_close(&b2);
}

/* ofiwg/libfabric 62ef1ffdcde8: a request that fails before it has a QP has its QP destroyed. */
static void missing_qp_destroyed(void)
{
	struct rdma_cm_event *event;
	struct rdma_cm_id *id;

	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &conn_param));
	event = cm_expect(listener.channel, RDMA_CM_EVENT_CONNECT_REQUEST);
	id = event->id;
	check(!rdma_ack_cm_event(event));

	/* There is no memory for the connection's buffers. */
	check(!rdma_reject(id, NULL, 0));
	if (id->qp || wrong)
		rdma_destroy_qp(id);
	check(!rdma_destroy_id(id));
	cm_await(&client, RDMA_CM_EVENT_REJECTED);
	cm_close(&client);
	cm_close(&listener);
}

/* ofiwg/libfabric 1b54f0b72583: closing a domain destroys its listener, but not their channel. */
static void event_channel_leaked(void)
{
	int fd;

	cm_listen(&listener);
	fd = listener.channel->fd;
	rdma_destroy_ep(listener.id);
	if (!wrong)
		rdma_destroy_event_channel(listener.channel);
	check(fcntl(fd, F_GETFD) < 0);
}

/* ofiwg/libfabric a32602cdee4f: the test for whether a message fits inline omits its header. */
static void inline_test_omits_header(void)
{
	uint32_t limit = a->opts.cap.max_inline_data, header = 8;

	for (uint32_t payload = 4; payload < 2 * limit; payload += 8) {
		uint32_t len = header + payload;

		post_recv(b, 0, 0, PAGE);
		perform(a, IBV_WR_SEND, .len = len,
			.flags = (wrong ? payload : len) < limit ? IBV_SEND_INLINE : 0);
		complete(b->cq, 1);
	}
}

/* ofiwg/libfabric 16a61628e609: receives have the default length, not the configured one. */
static void receive_of_default_length(void)
{
	uint32_t preset = PAGE / 4, configured = PAGE;

	for (int i = 0; i < 2; i++)
		post_recv(b, i, i * configured, wrong ? preset : configured);
	perform(a, IBV_WR_SEND, .len = LEN);
	perform(a, IBV_WR_SEND, .len = configured);
	complete(b->cq, 2);
}

/* ofiwg/libfabric 5c6badfd6469: after an error the whole array is handled, not what was polled. */
static void unpolled_entries_handled(void)
{
	struct endpoint *eps[] = { &a2, a };
	struct ibv_wc wcs[POLL_BATCH] = {};
	int pending[] = { 4, 1 };

	connect_siblings(&a2, &b2);
	for (int i = 0; i < 2; i++) {
		uint64_t deadline = now_ms() + patience_ms();

		for (int j = 0; j < pending[i]; j++)
			post_recv(eps[i], i, i * PAGE + j * LEN, LEN);
		ep_move(eps[i], IBV_QPS_ERR);
		while (pending[i] > 0) {
			int polled = ibv_poll_cq(a->cq, POLL_BATCH, wcs);

			check(polled >= 0 && now_ms() < deadline);
			for (int j = 0; polled && j < (wrong ? POLL_BATCH : polled); j++)
				pending[wcs[j].wr_id] -= wcs[j].status != IBV_WC_SUCCESS;
		}
	}
	check(!pending[0] && !pending[1]);
	close_siblings();
}

static const struct scene scenes[] = {
	SCENE(receives_counted_as_sends, "queues_reordered", FAILS_NOTED, { .split_cq = true }),
	SCENE(armed_after_start, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(two_completions_per_event, "lost_wakeup", FOUND, { .channel = true, .srq = true }),
	SCENE(cq_sized_for_one_sender, "cq_too_small", FOUND,
	      { .srq = true, .cap.max_recv_wr = PEERS }),
	SCENE(read_limits_on_uc, "failed_request", FAILS_NOTED, { .type = IBV_QPT_UC }),
	SCENE(credit_region_outlives_pd, "destroy_refused"),
	SCENE(idle_cq_left_on_channel, "destroy_refused"),
	SCENE(failed_event_not_acked, "unacked_event"),
	SCENE(accepted_without_rnr_retry, "no_receive"),
	SCENE(receive_cq_sized_for_sends, "cq_too_small"),
	SCENE(chain_linked_at_head, "none", FAILS),
	SCENE(cq_share_omits_receives, "cq_too_small"),
	SCENE(stale_sge_counted, "none", FAILS),
	SCENE(inline_without_room, "cap_exceeded"),
	SCENE(disconnect_overtakes_completion, "none", FAILS),
	SCENE(empty_poll_ends_flush, "buffer_changed"),
	SCENE(lkey_of_other_device, "failed_request", FAILS_NOTED),
	SCENE(empty_batch_reposts_last, "buffer_changed"),
	SCENE(writes_without_limit, "cap_exceeded", FAILS_NOTED),
	SCENE(slot_returned_by_opcode, "undefined_fields", FAILS_NOTED),
	SCENE(missing_pd_deallocated, "crash", FAILS_NOTED),
	SCENE(unposted_sends_awaited, "never_drained", FAILS_NOTED),
	SCENE(old_response_posted_twice, "overlap", FOUND, { .srq = true }),
	SCENE(event_of_foreign_qp, "crash", FAILS_NOTED, { .srq = true }),
	SCENE(drained_after_destroy, "none", FAILS),
	SCENE(missing_qp_destroyed, "failed_request", FAILS_NOTED),
	SCENE(event_channel_leaked, "none", FAILS),
	SCENE(inline_test_omits_header, "cap_exceeded", FAILS_NOTED),
	SCENE(receive_of_default_length, "failed_request", FAILS_NOTED),
	SCENE(unpolled_entries_handled, "none", FAILS),
};

int main(int argc, char **argv)
{
	return play_scenes(scenes, sizeof(scenes) / sizeof(*scenes), argv);
}
