// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Decides when the RC requester sends again, and when it gives up. It has three
 * clocks. The scheduler asks for the earliest, and runs the QP's timer until then.
 *
 * - The ACK timeout is the specification's. It lasts as long as the QP's timeout
 *   attribute says, spends one of retry_cnt, and goes back N.
 * - The tail probe comes long before that and spends nothing. It repeats one packet
 *   to learn how far the peer has come, since no NAK reports the loss of the last.
 * - The RNR wait follows an RNR NAK and spends one of rnr_retry. rl_retry_rnr()
 *   decides its length.
 */
#include "transport/complete.h"
#include "transport/retry.h"

#define TIMEOUT_UNIT_NS		4096ULL
#define MIN_TIMEOUT		8	/* 1 ms; NICs have a floor too */
#define RNR_FOREVER		7
#define RNR_UNIT_NS		(10 * NSEC_PER_USEC)
#define MAX_RNR_STREAK		10	/* the shortest wait doubles up to 10 ms */

/* On a link that has lost nothing, a late ACK usually means a busy CPU, so probe late. */
#define CLEAN_PROBE_NS		(16 * NSEC_PER_MSEC)
#define LOSSY_PROBE_NS		(500 * NSEC_PER_USEC)
#define LOSSY_ACKS		1024
#define MAX_BACKOFF		16

/* The specification's encoding of the RNR NAK's timer field, in units of 10 us. */
static const u32 rnr_waits[RL_AETH_VALUE + 1] = {
	65536, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768,
	1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152,
};

/* Sets both retry counters back to what the QP's attributes allow. */
void rl_retry_refill(struct rl_qp *qp)
{
	qp->req.retry.retries_left = qp->attr.retry_cnt;
	qp->req.retry.rnr_retries_left = qp->attr.rnr_retry;
}

/* The peer has acknowledged more. This restarts the clocks and widens the window. */
void rl_retry_progress(struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;
	struct rl_retry *retry = &req->retry;

	lockdep_assert_held(&qp->lock);

	/* A repeated packet gives no measurement, since the ACK may be for either copy. */
	if (!retry->probed && !retry->recovering) {
		u64 wait = retry->waiting_since ? ktime_get_ns() - retry->waiting_since : 0;

		retry->usual_wait = clamp_t(u64, wait, retry->usual_wait - retry->usual_wait / 16,
					    U32_MAX);
		retry->backoff = 0;
	}
	retry->waiting_since = 0;
	retry->recovering = false;
	retry->rnr_streak = 0;
	if (retry->lossy)
		retry->lossy--;
	if (req->window < RL_MAX_WINDOW)
		req->window++;
	rl_retry_refill(qp);
}

static void go_back_n(struct rl_requester *req)
{
	req->window = max(req->window / 2, RL_MIN_WINDOW);
	req->retry.recovering = true;
	req->retry.probed = false;
	req->retry.waiting_since = 0;
	rl_requester_rewind(req);
}

/* Returns false if no retry was left, and the oldest request has failed. */
static bool spend_retry(struct rl_qp *qp, bool after_nak)
{
	struct rl_requester *req = &qp->req;

	if (!req->retry.retries_left) {
		rl_count(qp->stats, RL_CNT_RETRIES_EXCEEDED);
		rl_fail_oldest(qp, IB_WC_RETRY_EXC_ERR,
			       &RL_WHY(RETRY_EXCEEDED, qp->attr.retry_cnt, qp->attr.timeout,
				       req->unacked, after_nak));
		return false;
	}
	req->retry.retries_left--;
	req->retry.lossy = LOSSY_ACKS;
	go_back_n(req);
	return true;
}

/* A NAK, or a gap in the responses, has shown that the oldest packet did not arrive. */
void rl_retry_nak(struct rl_qp *qp)
{
	lockdep_assert_held(&qp->lock);

	if (!qp->req.retry.rnr_until)
		spend_retry(qp, true);
}

/**
 * rl_retry_rnr() - start the wait that an RNR NAK asks for
 * @qp: the QP that has received the NAK
 * @timer: the NAK's timer field, which is the responder's min_rnr_timer
 *
 * The specification makes that time a minimum. With endless retries the wait also
 * doubles with each NAK, so that a peer without receives does not keep a CPU busy.
 *
 * Context: the QP's lock.
 */
void rl_retry_rnr(struct rl_qp *qp, u8 timer)
{
	struct rl_retry *retry = &qp->req.retry;
	u32 wait = rnr_waits[timer];

	lockdep_assert_held(&qp->lock);

	if (retry->rnr_until)
		return;
	if (qp->attr.rnr_retry == RNR_FOREVER) {
		wait = max(wait, 1U << retry->rnr_streak);
		retry->rnr_streak += retry->rnr_streak < MAX_RNR_STREAK;
	} else if (!retry->rnr_retries_left--) {
		rl_count(qp->stats, RL_CNT_RNR_RETRIES_EXCEEDED);
		rl_fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR,
			       &RL_WHY(RNR_RETRY_EXCEEDED, qp->attr.rnr_retry, qp->req.unacked));
		return;
	}
	/* The NAK proves that the peer is alive, so earlier losses no longer count. */
	retry->retries_left = qp->attr.retry_cnt;
	retry->rnr_until = ktime_get_ns() + (u64)wait * RNR_UNIT_NS;
	go_back_n(&qp->req);
}

static u64 probe_interval(const struct rl_retry *retry)
{
	return ((retry->lossy ? LOSSY_PROBE_NS : CLEAN_PROBE_NS) + 3ULL * retry->usual_wait) <<
	       retry->backoff;
}

static u64 ack_timeout_at(const struct rl_qp *qp)
{
	return qp->req.retry.waiting_since +
	       (TIMEOUT_UNIT_NS << max_t(u8, qp->attr.timeout, MIN_TIMEOUT));
}

/* The specification has a timeout attribute of 0 mean "wait for ever". */
static bool is_timing_ack(const struct rl_qp *qp)
{
	return qp->req.unacked != qp->req.unsent && qp->attr.timeout;
}

/**
 * rl_retry_deadline() - find the earliest of the requester's clocks
 * @qp: the QP
 *
 * This also starts the wait for an ACK. Doing so here, and not when a packet is sent,
 * saves reading the clock whenever the ACK arrives before the timer is needed.
 *
 * Context: the QP's lock.
 * Return: when rl_retry_expire() will have something to do, or 0 for never.
 */
u64 rl_retry_deadline(struct rl_qp *qp)
{
	struct rl_retry *retry = &qp->req.retry;

	lockdep_assert_held(&qp->lock);

	if (!rl_qp_sends(qp))
		return 0;
	if (retry->rnr_until || !is_timing_ack(qp))
		return retry->rnr_until;
	if (!retry->waiting_since) {
		retry->waiting_since = ktime_get_ns();
		retry->drained = rl_credit_returned(qp->credit);
		/* A consumer that asks for no retries gets no probes either. */
		retry->probe_at = qp->attr.retry_cnt ?
				  retry->waiting_since + probe_interval(retry) : U64_MAX;
	}
	return min(ack_timeout_at(qp), retry->probe_at);
}

static void start_probe(struct rl_qp *qp, u64 now)
{
	struct rl_retry *retry = &qp->req.retry;

	rl_count(qp->stats, RL_CNT_PROBES);
	retry->backoff += retry->backoff < MAX_BACKOFF;
	retry->probe_at = now + probe_interval(retry);
	retry->lossy = LOSSY_ACKS;
	if (rl_wqe_oldest(&qp->req)->type->flags & RL_WR_NEEDS_RESPONSE) {
		/* Its response would say nothing about later requests, so repeat those too. */
		retry->recovering = true;
		rl_requester_rewind(&qp->req);
	} else {
		retry->probed = true;
		retry->probe_due = true;
	}
}

/* The peer is not late while the packets wait for our own worker, or leave our own qdisc. */
static bool is_still_sending(struct rl_qp *qp)
{
	if (qp->req.next == qp->req.unacked && work_pending(&qp->schedule.work))
		return true;
	return rl_credit_used(qp->credit) &&
	       qp->req.retry.drained != rl_credit_returned(qp->credit);
}

/*
 * Nor is a peer in this kernel while its responses wait for a worker, which may be behind a
 * thousand others.
 */
static bool is_peer_queued(const struct rl_qp *qp)
{
	struct rl_qp *peer = xa_load(&rl_all_qps, qp->attr.dest_qpn);

	if (!peer || !work_pending(&peer->schedule.work))
		return false;
	/* The peer is not locked, but a wrong answer only moves one timeout. */
	return data_race(rl_qp_leads_to(peer, qp) && rl_responses_unsent(&peer->resp));
}

/* Acts on the clock that has run out, if any has. The timer may call this early. Needs RCU. */
void rl_retry_expire(struct rl_qp *qp)
{
	struct rl_retry *retry = &qp->req.retry;
	u64 deadline = rl_retry_deadline(qp);
	u64 now = ktime_get_ns();

	if (!deadline || now < deadline)
		return;
	if (retry->rnr_until)
		retry->rnr_until = 0;
	else if (is_still_sending(qp) || is_peer_queued(qp))
		retry->waiting_since = 0;
	else if (now < ack_timeout_at(qp))
		start_probe(qp, now);
	else if (spend_retry(qp, false))
		rl_count(qp->stats, RL_CNT_ACK_TIMEOUTS);
}
