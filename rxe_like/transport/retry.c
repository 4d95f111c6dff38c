// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include "transport/complete.h"
#include "transport/requester.h"
#include "transport/retry.h"

#define TIMEOUT_UNIT_NS		4096ULL
#define MIN_TIMEOUT		8	/* 1 ms; NICs have a floor too */
#define RNR_FOREVER		7
#define RNR_UNIT_NS		(10 * NSEC_PER_USEC)
#define MAX_RNR_STREAK		10	/* the least wait doubles up to 10 ms */

/* On a link that loses nothing, a late ACK is only a busy CPU. */
#define CLEAN_PROBE_NS		(16 * NSEC_PER_MSEC)
#define LOSSY_PROBE_NS		(500 * NSEC_PER_USEC)
#define LOSSY_ACKS		1024
#define MAX_BACKOFF		16

/* The RNR NAK's timer field, in units of 10 us. */
static const u32 rnr_waits[RL_AETH_VALUE + 1] = {
	65536, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256, 384, 512, 768,
	1024, 1536, 2048, 3072, 4096, 6144, 8192, 12288, 16384, 24576, 32768, 49152,
};

void rl_retry_refill(struct rl_qp *qp)
{
	qp->req.retry.retries_left = qp->attr.retry_cnt;
	qp->req.retry.rnr_retries_left = qp->attr.rnr_retry;
}

/* More has been acknowledged. */
void rl_retry_progress(struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;
	struct rl_retry *retry = &req->retry;

	/* After a repeat, nobody knows which copy was answered. */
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

static void go_back(struct rl_qp *qp)
{
	struct rl_requester *req = &qp->req;

	req->window = max(req->window / 2, RL_MIN_WINDOW);
	req->retry.recovering = true;
	req->retry.probed = false;
	req->retry.waiting_since = 0;
	rl_request_rewind(qp);
}

static bool retry(struct rl_qp *qp, bool naked)
{
	struct rl_requester *req = &qp->req;

	if (!req->retry.retries_left) {
		rl_count(qp->stats, RL_CNT_RETRIES_EXCEEDED);
		rl_fail_oldest(qp, IB_WC_RETRY_EXC_ERR,
			       &RL_WHY(RETRY_EXCEEDED, qp->attr.retry_cnt, qp->attr.timeout,
				       req->unacked, naked));
		return false;
	}
	req->retry.retries_left--;
	req->retry.lossy = LOSSY_ACKS;
	go_back(qp);
	return true;
}

/* The peer has said, or shown, that the oldest packet did not arrive. */
void rl_retry_nak(struct rl_qp *qp)
{
	if (!qp->req.retry.rnr_until)
		retry(qp, true);
}

void rl_retry_rnr(struct rl_qp *qp, u8 timer)
{
	struct rl_retry *retry = &qp->req.retry;
	u32 wait = rnr_waits[timer];

	if (retry->rnr_until)
		return;
	if (qp->attr.rnr_retry == RNR_FOREVER) {
		/* This may never end, so it must not keep a CPU busy. */
		wait = max(wait, 1U << retry->rnr_streak);
		retry->rnr_streak += retry->rnr_streak < MAX_RNR_STREAK;
	} else if (!retry->rnr_retries_left--) {
		rl_count(qp->stats, RL_CNT_RNR_RETRIES_EXCEEDED);
		rl_fail_oldest(qp, IB_WC_RNR_RETRY_EXC_ERR,
			       &RL_WHY(RNR_RETRY_EXCEEDED, qp->attr.rnr_retry, qp->req.unacked));
		return;
	}
	/* The peer is there, whatever was lost before. */
	retry->retries_left = qp->attr.retry_cnt;
	retry->rnr_until = ktime_get_ns() + (u64)wait * RNR_UNIT_NS;
	go_back(qp);
}

static u32 bytes_drained(const struct rl_qp *qp)
{
	return qp->token->charged - rl_token_bytes(qp->token);
}

static u64 probe_interval(const struct rl_retry *retry)
{
	return ((retry->lossy ? LOSSY_PROBE_NS : CLEAN_PROBE_NS) + 3ULL * retry->usual_wait) <<
	       retry->backoff;
}

static u64 timeout_at(const struct rl_qp *qp)
{
	return qp->req.retry.waiting_since +
	       (TIMEOUT_UNIT_NS << max_t(u8, qp->attr.timeout, MIN_TIMEOUT));
}

static bool awaits_ack(const struct rl_qp *qp)
{
	return qp->req.unacked != qp->req.unsent && qp->attr.timeout;
}

/* When rl_retry_expire() has something to do, or 0. Starts the wait for an ACK. */
u64 rl_retry_deadline(struct rl_qp *qp)
{
	struct rl_retry *retry = &qp->req.retry;

	if (!rl_qp_sends(qp))
		return 0;
	if (retry->rnr_until || !awaits_ack(qp))
		return retry->rnr_until;
	if (!retry->waiting_since) {
		retry->waiting_since = ktime_get_ns();
		retry->drained = bytes_drained(qp);
		/* Whoever asks for no retries gets no probes either. */
		retry->probe_at = qp->attr.retry_cnt ?
				  retry->waiting_since + probe_interval(retry) : U64_MAX;
	}
	return min(timeout_at(qp), retry->probe_at);
}

static void probe(struct rl_qp *qp, u64 now)
{
	struct rl_retry *retry = &qp->req.retry;

	rl_count(qp->stats, RL_CNT_PROBES);
	retry->backoff += retry->backoff < MAX_BACKOFF;
	retry->probe_at = now + probe_interval(retry);
	retry->lossy = LOSSY_ACKS;
	if (rl_wqe_oldest(&qp->req)->type->flags & RL_WR_ANSWERED) {
		/* Its response would say nothing about the requests after it. */
		retry->recovering = true;
		rl_request_rewind(qp);
	} else {
		retry->probed = true;
		retry->probe_due = true;
	}
}

void rl_retry_expire(struct rl_qp *qp)
{
	struct rl_retry *state = &qp->req.retry;
	u64 deadline = rl_retry_deadline(qp);
	u64 now = ktime_get_ns();

	if (!deadline || now < deadline)
		return;
	if (state->rnr_until) {
		state->rnr_until = 0;
	} else if (rl_token_bytes(qp->token) && state->drained != bytes_drained(qp)) {
		/* Our own qdisc is still working through the packets. */
		state->waiting_since = 0;
	} else if (now < timeout_at(qp)) {
		probe(qp, now);
	} else if (retry(qp, false)) {
		rl_count(qp->stats, RL_CNT_ACK_TIMEOUTS);
	}
}
