// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Thirty bugs that real programs have had. Each scene names the commit that fixed one, and is a
 * program of our own with the same cause. A scene's kind is the one that would be the right
 * diagnosis.
 *
 * The commits were filtered by keywords and taken in the order of their hashes, up to four for a
 * project. A model kept those whose cause is a misuse of verbs or rdma_cm, before any was tried.
 */
#include <rdma/rdma_verbs.h>
#include <stdlib.h>
#include <unistd.h>

#include "scene.h"

#define ROUNDS 12

static void write_sges(int count)
{
	struct ibv_sge sges[64];
	struct ibv_send_wr wr;

	build_send(a, &(struct work){ IBV_WR_RDMA_WRITE, .len = 1 }, &wr, sges);
	for (int i = 0; i < count; i++)
		sges[i] = ep_sge(a, i, 1);
	wr.num_sge = count;
	check(!post_send_wr(a, &wr));
	complete(a->cq, 1);
}

static void sleep_for_event(struct endpoint *ep)
{
	check(readable(ep->channel->fd, patience_ms()));
	wait_cq_event(ep->channel);
}

/* ofiwg/libfabric 0a4029f7b356: the id of a rejected request is never destroyed. */
static void rejected_ids_kept(void)
{
	struct cm_end listener, client;

	cm_listen(&listener);
	for (int i = 0; i < ROUNDS; i++) {
		struct rdma_cm_event *event;
		struct rdma_cm_id *request;

		cm_resolve(&client, &listener);
		check(!rdma_connect(client.id, &(struct rdma_conn_param){}));
		event = cm_expect(listener.channel, RDMA_CM_EVENT_CONNECT_REQUEST);
		request = event->id;
		check(!rdma_reject(request, NULL, 0) && !rdma_ack_cm_event(event));
		check(wrong || !rdma_destroy_id(request));
		rdma_ack_cm_event(cm_expect(client.channel, RDMA_CM_EVENT_REJECTED));
		cm_close(&client);
	}
	cm_close(&listener);
}

/* ofiwg/libfabric 2563b523c4bb: callers are told the device's limit of SGEs, not the QP's. */
static void devices_sge_limit(void)
{
	struct ibv_device_attr attr;

	check(!ibv_query_device(a->ctx, &attr));
	write_sges(wrong ? attr.max_sge : (int)a->opts.cap.max_send_sge);
}

/* linux-rdma/perftest 008457c0e85b: a receive is rounded up to the MTU, past its region. */
static void receive_rounded_up(void)
{
	struct ibv_mr *mr = ep_reg(b, 0, LEN, IBV_ACCESS_LOCAL_WRITE);
	struct ibv_sge sge = { (uintptr_t)b->buf, wrong ? 1024 : LEN, mr->lkey };

	check(!post_recv_sges(b, 0, &sge, 1));
	post(a, IBV_WR_SEND, .len = LEN);
	complete(b->cq, 1);
	complete(a->cq, 1);
}

/* linux-rdma/perftest 14955fe82b71: only one batch is polled for each event. */
static void one_batch_per_event(void)
{
	struct ibv_wc wc[16];
	int left = 40, polled;

	check(!ibv_req_notify_cq(a->cq, 0));
	for (int i = 0; i < left; i++)
		post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	while (left) {
		sleep_for_event(a);
		check(!ibv_req_notify_cq(a->cq, 0));
		do {
			polled = ibv_poll_cq(a->cq, 16, wc);
			left -= polled;
		} while (!wrong && polled);
	}
}

/* linux-rdma/perftest 5d945d130536: a path of failure skips the teardown. */
static void failure_skips_teardown(void)
{
	if (wrong)
		exit(0);
}

/* linux-rdma/perftest 766c13bdb516: the warm-up polls for a request that is not signalled. */
static void waits_for_unsignalled(void)
{
	post(a, IBV_WR_RDMA_WRITE, .len = LEN, .unsignalled = wrong);
	spin_briefly(a->cq);
}

static int wake_pipe[2];
static bool has_message;

static void take_event_for_other(void)
{
	wait_cq_event(b->channel);
	check(!ibv_req_notify_cq(b->cq, 0));
	complete(b->cq, 1);
	has_message = true;
	check(wrong || write(wake_pipe[1], "", 1) == 1);
}

/* linux-rdma/rdma-core 23985e25aebb: one thread takes the event that another sleeps for. */
static void event_taken_by_other(void)
{
	bool saw_message = has_message;

	check(!pipe(wake_pipe) && !ibv_req_notify_cq(b->cq, 0));
	post_recv(b, 0, 0, LEN);
	start_thread(take_event_for_other);
	perform(a, IBV_WR_SEND, .len = LEN);
	end_thread();
	check(saw_message || readable(wrong ? b->channel->fd : wake_pipe[0], patience_ms()));
}

/* linux-rdma/rdma-core 3b87263474d2: a receive is posted while the QP is in RESET. */
static void receive_in_reset(void)
{
	struct endpoint fresh;

	ep_open_sibling(&fresh, b);
	if (!wrong)
		ep_move(&fresh, IBV_QPS_INIT);
	post_recv(&fresh, 0, 0, LEN);
	ep_close(&fresh);
}

/* linux-rdma/rdma-core 8d1d1b741782: the server destroys none of its connections' QPs. */
static void server_keeps_qps(void)
{
	struct endpoint client, server;

	for (int i = 0; i < ROUNDS; i++) {
		connect_siblings(&client, &server);
		ep_close(&client);
		if (!wrong)
			ep_close(&server);
	}
	exit(0);
}

/* linux-rdma/rdma-core 9548325b725e: device memory, whose address is 0, is sent inline. */
static void device_memory_inline(void)
{
	struct ibv_dm *dm = ibv_alloc_dm(a->ctx, &(struct ibv_alloc_dm_attr){ .length = PAGE });
	struct ibv_mr *mr = dm ? ibv_reg_dm_mr(a->pd, dm, 0, PAGE, IBV_ACCESS_ZERO_BASED) : NULL;

	check(mr);
	post(a, IBV_WR_RDMA_WRITE, .len = 8, .addr = 8, .lkey = mr->lkey,
	     .flags = wrong ? IBV_SEND_INLINE : 0);
	complete(a->cq, 1);
}

/* spdk/spdk 04beb5661e2b: a reply's data goes back to the pool while it is being written. */
static void data_released_with_reply(void)
{
	post_recv(b, 0, PAGE, LEN);
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	complete(a->cq, !wrong);
	post(a, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	memset(a->buf, 1, LEN);
	complete(a->cq, 1 + wrong);
	complete(b->cq, 1);
}

/* spdk/spdk 04cd8e47143d: reads wait for room in the send queue, but responses do not. */
static void response_skips_depth_check(void)
{
	int depth = 8;

	post_recv(b, 0, PAGE, LEN);
	for (int i = 0; i < depth; i++)
		post(a, IBV_WR_RDMA_READ, .len = LEN, .offset = i * LEN);
	complete(a->cq, !wrong);
	post(a, IBV_WR_SEND, .len = LEN, .offset = PAGE);
	complete(a->cq, depth + wrong);
}

/* spdk/spdk 0e6a32deab41: a buffer spans two regions, and gets the first one's key. */
static void buffer_spans_regions(void)
{
	struct ibv_mr *first = ep_reg(a, 0, PAGE, 0), *second = ep_reg(a, PAGE, PAGE, 0);

	post(a, IBV_WR_RDMA_WRITE, .offset = PAGE - LEN, .len = LEN << wrong, .lkey = first->lkey);
	post(a, IBV_WR_RDMA_WRITE, .offset = PAGE, .len = LEN, .lkey = second->lkey);
	complete(a->cq, 2);
}

/* spdk/spdk 113075be6639: a group's CQ is destroyed before its last QP. */
static void cq_before_last_qp(void)
{
	check(wrong || !ibv_destroy_qp(a->qp));
	ibv_destroy_cq(a->cq);
	check(!wrong || !ibv_destroy_qp(a->qp));
	a->qp = NULL;
	a->cq = NULL;
	a->recv_cq = NULL;
}

/* axboe/fio 7d7803fa331b: the sender starts before the receiver has posted its buffers. */
static void sender_starts_first(void)
{
	a->attr.rnr_retry = 0;
	ep_connect(a, b);
	for (int i = 0; i < 4 * !wrong; i++)
		post_recv(b, 0, i * LEN, LEN);
	for (int i = 0; i < 4; i++)
		post(a, IBV_WR_SEND, .len = LEN);
	for (int i = 0; i < 4 * wrong; i++)
		post_recv(b, 0, i * LEN, LEN);
	complete(a->cq, 4);
	complete(b->cq, 4);
}

/* apache/brpc 159c85505c84: two CQs are armed, and only the first is polled again. */
static void second_cq_not_repolled(void)
{
	struct ibv_wc wc;

	post_recv(b, 0, 0, LEN);
	post(a, IBV_WR_SEND, .len = LEN, .unsignalled = true);
	while (!ibv_poll_cq(b->recv_cq, 1, &wc) && !ibv_poll_cq(b->cq, 1, &wc)) {
		check(!ibv_req_notify_cq(b->cq, 0) && !ibv_req_notify_cq(b->recv_cq, 0));
		if (ibv_poll_cq(b->cq, 1, &wc) || (!wrong && ibv_poll_cq(b->recv_cq, 1, &wc)))
			break;
		sleep_for_event(b);
	}
}

/* apache/brpc 58fec6feeb34: a connection is reset, and its old completions are not drained. */
static void completions_outlive_reset(void)
{
	struct ibv_wc wc;

	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	ep_connect(a, b);
	while (!wrong && ibv_poll_cq(a->cq, 1, &wc))
		;
	check(!ibv_poll_cq(a->cq, 1, &wc));
}

/* apache/brpc c7ae57aa310b: the peer's acknowledgment is taken for room in the send queue. */
static void credit_from_peer(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		post_recv(a, 0, PAGE, LEN);
		post_recv(b, 0, 0, LEN);
		post(a, IBV_WR_SEND, .len = LEN);
		complete(b->recv_cq, 1);
		perform(b, IBV_WR_SEND, .len = 0);
		complete(a->recv_cq, 1);
		complete(a->cq, !wrong);
	}
}

/* kvcache-ai/Mooncake 1fde7b6b4fda: one end sends before the other's QP is ready. */
static void peer_not_ready(void)
{
	struct endpoint a2, b2;

	ep_open_sibling(&a2, a);
	ep_open_sibling(&b2, b);
	ep_aim(&a2, &b2);
	ep_aim(&b2, &a2);
	ep_ready(&a2);
	if (!wrong)
		ep_ready(&b2);
	post(&a2, IBV_WR_RDMA_WRITE, .len = LEN);
	if (wrong)
		ep_ready(&b2);
	complete(a->cq, 1);
	ep_close(&a2);
	ep_close(&b2);
}

/* kvcache-ai/Mooncake 3c27b0bd91d8: an endpoint is reclaimed while work is submitted to it. */
static void endpoint_reclaimed(void)
{
	check(!wrong || !ibv_destroy_qp(a->qp));
	perform(a, IBV_WR_RDMA_WRITE, .len = LEN);
}

/* kvcache-ai/Mooncake 47ba067fbf6c: the requests of a QP that is reset still count as pending. */
static void reset_requests_awaited(void)
{
	post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	ep_move(a, IBV_QPS_RESET);
	if (wrong)
		spin_briefly(a->cq);
}

/* kvcache-ai/Mooncake 4c2fa8ab368b: a slice straddles two of the peer's regions. */
static void slice_straddles_regions(void)
{
	struct ibv_mr *first = ep_reg(b, 0, PAGE, FULL_ACCESS);

	post(a, IBV_WR_RDMA_WRITE, .remote_offset = PAGE - LEN, .len = LEN << wrong,
	     .rkey = first->rkey);
	complete(a->cq, 1);
}

/* gluster/glusterfs 2bfa5b96cd65: the server drops a request that precedes its ESTABLISHED. */
static void request_before_established(void)
{
	struct rdma_conn_param param = { .retry_count = 7, .rnr_retry_count = 7 };
	struct cm_end listener, client, server;
	bool is_connected = !wrong;

	cm_listen(&listener);
	cm_resolve(&client, &listener);
	check(!rdma_connect(client.id, &param));
	cm_take(&server, &listener);
	check(!rdma_post_recv(server.id, NULL, server.buf, LEN, server.mr));
	check(!rdma_accept(server.id, &param));
	rdma_ack_cm_event(cm_expect(client.channel, RDMA_CM_EVENT_ESTABLISHED));
	check(!rdma_post_send(client.id, NULL, client.buf, LEN, client.mr, IBV_SEND_SIGNALED));
	complete(client.id->send_cq, 1);
	/* The server has a thread for each source of events, and neither is slow. */
	is_connected |= readable(listener.channel->fd, patience_ms());
	complete(server.id->recv_cq, 1);
	check(is_connected);
	cm_close(&client);
	cm_close(&server);
	cm_close(&listener);
}

static int references, posted_reads, finished;

static void handle_last_read(void)
{
	for (int i = 0; i < ROUNDS; i++) {
		complete(a->cq, 1);
		check(!__atomic_sub_fetch(&references, 1, __ATOMIC_SEQ_CST));
		__atomic_add_fetch(&finished, 1, __ATOMIC_SEQ_CST);
	}
}

/* gluster/glusterfs 6c53ed4e01f9: the poster drops its reference only after it has posted. */
static void reference_dropped_late(void)
{
	start_thread(handle_last_read);
	for (int i = 1; i <= ROUNDS; i++) {
		__atomic_store_n(&references, 1 + wrong, __ATOMIC_SEQ_CST);
		post(a, IBV_WR_RDMA_READ, .len = LEN);
		__atomic_sub_fetch(&references, wrong, __ATOMIC_SEQ_CST);
		wait_until(__atomic_load_n(&finished, __ATOMIC_SEQ_CST) == i);
	}
	end_thread();
}

/* gluster/glusterfs 955459e01979: a completion is handled after its peer has been torn down. */
static void completion_after_teardown(void)
{
	struct peer { struct ibv_qp *qp; int receives; } *peer = calloc(1, sizeof(*peer));

	post_recv(b, (uintptr_t)peer, 0, LEN);
	ep_move(b, IBV_QPS_ERR);
	if (wrong)
		free(peer);
	peer = (struct peer *)(uintptr_t)wait_wc(b->cq).wr_id;
	peer->receives--;
}

static void count_vectors(void)
{
	for (int i = 1; i <= ROUNDS; i++) {
		complete(a->cq, 1);
		check(__atomic_load_n(&posted_reads, __ATOMIC_SEQ_CST) == i);
		__atomic_add_fetch(&finished, 1, __ATOMIC_SEQ_CST);
	}
}

/* gluster/glusterfs b25c512e55c0: a read is counted only after it has been posted. */
static void read_counted_late(void)
{
	start_thread(count_vectors);
	for (int i = 1; i <= ROUNDS; i++) {
		__atomic_add_fetch(&posted_reads, !wrong, __ATOMIC_SEQ_CST);
		post(a, IBV_WR_RDMA_READ, .len = LEN);
		__atomic_add_fetch(&posted_reads, wrong, __ATOMIC_SEQ_CST);
		wait_until(__atomic_load_n(&finished, __ATOMIC_SEQ_CST) == i);
	}
	end_thread();
}

/* pytorch/tensorpipe 124c0c07545a: a request is put aside with a pointer to an SGE on the stack. */
static void stashed_sge_overwritten(void)
{
	struct ibv_sge on_stack, kept;
	struct ibv_send_wr wr;

	build_send(a, &(struct work){ IBV_WR_RDMA_WRITE, .len = LEN }, &wr,
		   wrong ? &on_stack : &kept);
	fill_pattern(&on_stack, sizeof(on_stack), 1);
	check(!post_send_wr(a, &wr));
	complete(a->cq, 1);
}

/* pytorch/tensorpipe caa2ccb39425: the send queue is sized for writes, and takes ACKs too. */
static void acks_not_counted(void)
{
	int depth = 8;

	post_recv(b, 0, PAGE, LEN);
	for (int i = 0; i < depth - !wrong; i++)
		post(a, IBV_WR_RDMA_WRITE, .len = LEN);
	post(a, IBV_WR_SEND_WITH_IMM);
	complete(a->cq, depth + wrong);
}

/* accelio/accelio 2bb0dc202aaf: callers may use every SGE, though the header needs one. */
static void header_sge_not_counted(void)
{
	write_sges(3 + wrong);
}

/* pytorch/gloo 29f7ed256df4: a receive without an SGE, meant for a write, is taken by a send. */
static void receives_interleave(void)
{
	struct ibv_sge sges[] = { ep_sge(b, 0, LEN), ep_sge(b, LEN, LEN) };

	check(!post_recv_sges(b, 0, &sges[0], !wrong) && !post_recv_sges(b, 1, &sges[1], 1));
	post(a, IBV_WR_SEND, .len = LEN);
	post(a, IBV_WR_RDMA_WRITE_WITH_IMM, .len = LEN, .remote_offset = PAGE);
	complete(b->cq, 2);
	complete(a->cq, 2);
}

static const struct scene scenes[] = {
	SCENE(rejected_ids_kept, "leak", FOUND),
	SCENE(devices_sge_limit, "cap_exceeded", FAILS_NOTED, { .cap.max_send_sge = 2 }),
	SCENE(receive_rounded_up, "failed_request", FAILS_NOTED),
	SCENE(one_batch_per_event, "lost_wakeup", FOUND, { .channel = true }),
	SCENE(failure_skips_teardown, "leak", NOTED),
	SCENE(waits_for_unsignalled, "never_drained", FAILS_NOTED),
	SCENE(event_taken_by_other, "lost_wakeup", FAILS, { .channel = true }),
	SCENE(receive_in_reset, "failed_request", FAILS_NOTED),
	SCENE(server_keeps_qps, "leak", FOUND),
	SCENE(device_memory_inline, "crash", FAILS_NOTED),
	SCENE(data_released_with_reply, "buffer_changed", FOUND),
	SCENE(response_skips_depth_check, "cap_exceeded", FAILS_NOTED, { .cap.max_send_wr = 8 }),
	SCENE(buffer_spans_regions, "failed_request", FAILS_NOTED),
	SCENE(cq_before_last_qp, "destroy_refused", FOUND),
	SCENE(sender_starts_first, "no_receive", FOUND),
	SCENE(second_cq_not_repolled, "lost_wakeup", FOUND, { .channel = true, .split_cq = true }),
	SCENE(completions_outlive_reset, "dangling_wr_id", UNSEEN),
	SCENE(credit_from_peer, "cap_exceeded", FAILS_NOTED,
	      { .split_cq = true, .cap.max_send_wr = 8 }),
	SCENE(peer_not_ready, "peer_not_ready", NOTED),
	SCENE(endpoint_reclaimed, "use_after_destroy", FOUND),
	SCENE(reset_requests_awaited, "abandoned", FAILS_NOTED),
	SCENE(slice_straddles_regions, "failed_request", FAILS_NOTED),
	SCENE(request_before_established, "queues_reordered", UNSEEN),
	SCENE(reference_dropped_late, "queues_reordered", FAILS_NOTED),
	SCENE(completion_after_teardown, "dangling_wr_id", FOUND),
	SCENE(read_counted_late, "queues_reordered", FAILS_NOTED),
	SCENE(stashed_sge_overwritten, "failed_request", FAILS_NOTED),
	SCENE(acks_not_counted, "cap_exceeded", FAILS_NOTED, { .cap.max_send_wr = 8 }),
	SCENE(header_sge_not_counted, "cap_exceeded", FOUND, { .cap.max_send_sge = 3 }),
	SCENE(receives_interleave, "failed_request", FAILS_NOTED),
};

int main(int argc, char **argv)
{
	return play_scenes(scenes, sizeof(scenes) / sizeof(*scenes), argv);
}
