// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Follows the receives that the provider posts. */
#include "checker.h"
#include "completion.h"
#include "crowd.h"
#include "hold.h"
#include "peer.h"
#include "receive.h"

/* A message is waiting for this receive, whose buffer still holds the one that was polled last. */
static bool is_risky_repost(const struct request *request)
{
	const struct queue *queue = request->queue;

	return queue->qp && request->count && request->buffers->addr == queue->last_polled &&
	       has_gatherings(&request->site->stalls) && peer_has_sent_enough(queue->qp);
}

void checker_receive(struct wq *wq, uint32_t position)
{
	struct rxe_recv_wqe *slot = wq_slot(wq, position);
	struct site *site = site_here();
	struct queue *queue = wq->check;
	uint32_t index = queue->qp ? position : slot->RXE_LIKE_SRQ_WQE >> wq->slot_shift;
	struct request *request;

	check_lock();
	queue_fit_index(queue);
	request = request_create(queue, site, position, slot->dma.num_sge);
	request->direction = TO_MEMORY;
	request->work.opcode = CHECK_OP_RECV;
	request->work.wr_id = slot->wr_id;
	request->work.flags = CHECK_SIGNALLED | (queue->qp ? 0 : CHECK_ON_SRQ);
	request_add_sges(request, &slot->dma);
	peer_count_receive(queue);
	if (is_risky_repost(request))
		store_relaxed(&queue->reposted, site);
	/* Its completion may have gone with a QP, or to another process. */
	if (queue->by_index[index & queue->mask])
		request_finish(queue->by_index[index & queue->mask]);
	if (has_raw_readers(queue->object->ibctx)) {
		request_destroy(request);
	} else {
		check_shared_buffer(request);
		request_link(request, index);
		check_cq_size(request);
	}
	check_unlock();
}

static bool refuses(const struct queue *queue, const char *verb, struct ibv_recv_wr *wr,
		    struct ibv_recv_wr **bad_wr)
{
	if (!queue || likely(!queue->object->destroyed) ||
	    !is_destroyed(queue->object->handle, verb))
		return false;
	if (bad_wr)
		*bad_wr = wr;
	return true;
}

static void before_posting(void)
{
	if (likely(!load_relaxed(&holds_early_messages)))
		return;
	check_lock();
	release_early_messages();
	check_unlock();
}

static bool are_all_taken(void *data)
{
	const struct queue *queue = data;

	return queue->object->is_changing || receives_taken(queue) == queue->wq->head;
}

/* Lets the message land before the post returns, in case the program has yet to read the last. */
static void let_message_land(struct queue *queue)
{
	struct site *site;

	check_lock();
	site = queue->reposted;
	store_relaxed(&queue->reposted, NULL);
	queue->object->references++;
	if (site && may_stall(&site->stalls)) {
		release_on_sleep();
		if (stall(&site->stalls, are_all_taken, queue))
			report(NOTE(EARLY_REPOST, NULL, { "posted", site }),
			       "The buffer of the last message was posted again, and got another before that post had returned.");
	}
	object_put(queue->object);
	check_unlock();
}

static int post_recv(struct ibv_qp *ibqp, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	struct queue *queue = to_qp(ibqp)->rq.check;
	struct site *site;
	int err;

	if (refuses(queue, "ibv_post_recv", wr, bad_wr))
		return EINVAL;
	if (queue && unlikely(!queue->qp->receives_posted) && queue->qp->key) {
		site = site_here();
		check_lock();
		peer_await_send(queue->qp, site);
		check_unlock();
	}
	before_posting();
	err = runtime.real.post_recv(ibqp, wr, bad_wr);
	if (queue && unlikely(load_relaxed(&queue->reposted)))
		let_message_land(queue);
	return err;
}

static int post_srq_recv(struct ibv_srq *ibsrq, struct ibv_recv_wr *wr, struct ibv_recv_wr **bad_wr)
{
	if (refuses(to_srq(ibsrq)->rq.check, "ibv_post_srq_recv", wr, bad_wr))
		return EINVAL;
	before_posting();
	return runtime.real.post_srq_recv(ibsrq, wr, bad_wr);
}

void receives_wrap(struct provider_ops *ops)
{
	ops->post_recv = post_recv;
	ops->post_srq_recv = post_srq_recv;
}
