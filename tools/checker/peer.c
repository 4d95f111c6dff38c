// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds sends that come before their receives, or before their peer is ready. */
#include "peer.h"
#include "stall.h"

uint64_t peer_key(const union ibv_gid *gid, uint32_t qpn)
{
	uint64_t key = qpn;

	for (size_t i = 0; i < sizeof(gid->raw); i++)
		key = (key ^ key >> 32 ^ gid->raw[i]) * 0x9e3779b97f4a7c15ULL;
	return key | 1;
}

/* Where two QPs meet in one entry, the earlier is no longer known. */
static struct check_peer *entry_for(uint64_t key)
{
	return &runtime.log->peers[(key >> 32) % CHECK_MAX_PEERS];
}

static struct check_peer *find(uint64_t key)
{
	return key && load_acquire(&entry_for(key)->key) == key ? entry_for(key) : NULL;
}

struct check_peer *peer_self(const struct qp_state *state)
{
	return find(state->key);
}

struct check_peer *peer_other(const struct qp_state *state)
{
	return find(state->peer_key);
}

void peer_publish(const struct qp_state *state)
{
	struct check_peer *self = entry_for(state->key);

	if (!state->key)
		return;
	*self = (struct check_peer){
		.peer_key = state->peer_key, .thread = gettid(), .receives = state->receives_posted,
	};
	self->has_srq = state->receives != &state->rq;
	self->retries_for_ever = state->retries_for_ever;
	store_release(&self->key, state->key);
}

void peer_reset(struct qp_state *state)
{
	struct check_peer *self = peer_self(state);

	if (self)
		store_relaxed(&self->key, 0);
	state->key = 0;
	state->peer_key = 0;
	state->receives_posted = 0;
	state->messages_sent = 0;
	state->has_posted = false;
	state->retries_for_ever = false;
}

void peer_count_receive(struct qp_state *state)
{
	struct check_peer *self = peer_self(state);

	state->receives_posted++;
	if (self)
		__atomic_fetch_add(&self->receives, 1, __ATOMIC_RELEASE);
}

void peer_tell_posted(struct qp_state *state)
{
	struct check_peer *self = first_time(&state->has_posted) ? peer_self(state) : NULL;

	if (self)
		store_relaxed(&self->has_posted, true);
}

static bool has_posted(void *other)
{
	return load_relaxed(&((struct check_peer *)other)->has_posted);
}

/* The QP with @key is about to reach RTR. Lets a peer that is there already post first. */
void peer_before_ready(uint64_t key, uint64_t other_key, struct site *site)
{
	struct check_peer *other = find(other_key);

	if (!other || other->peer_key != key)
		return;
	if (other->thread != (uint32_t)gettid() && may_stall(&site->stalls))
		stall(&site->stalls, has_posted, other);
	if (has_posted(other))
		report(NOTE(PEER_NOT_READY, NULL, { "connected", site }),
		       "The peer had posted a request before this QP reached RTR.");
}

/* Counts a request that takes a receive. If it can fail for want of one, it must not be held. */
bool peer_lacks_receive(struct request *request)
{
	struct qp_state *state = request->queue->qp;
	struct check_peer *self = peer_self(state), *other = peer_other(state);

	state->messages_sent++;
	if (state->retries_for_ever || !self || !other || other->has_srq ||
	    (int32_t)(load_acquire(&other->receives) - state->messages_sent) >= 0)
		return false;
	report(NOTE(NO_RECEIVE, work_of(request), { "posted", request->site }),
	       "The request was posted before the peer had posted a receive for it.");
	request->found_no_receive = true;
	return true;
}

/* The queue's requests have started. A peer that waits in peer_await_send() may go on. */
void peer_tell_started(const struct queue *queue)
{
	struct check_peer *self = peer_self(queue->qp);

	if (self)
		store_relaxed(&self->has_sent, true);
}

static bool has_tried(void *state)
{
	const struct check_peer *other = peer_other(state);

	return other && (load_relaxed(&other->has_sent) ||
			 load_relaxed(&other->retries_for_ever));
}

/* The QP is connected, and about to get its first receive. Lets an eager peer come first. */
void peer_await_send(struct qp_state *state, struct site *site)
{
	if (!state->key || has_tried(state) || !may_stall(&site->stalls))
		return;
	state->object.references++;
	stall(&site->stalls, has_tried, state);
	object_put(&state->object);
}
