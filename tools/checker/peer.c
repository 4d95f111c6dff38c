// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Finds sends that come before their receives, or before their peer is ready.
 *
 * A connected QP's receives and its peer's messages are counted exactly. An SRQ or a UD QP is a
 * *pool* for many senders, whose messages may be lost. So its count starts afresh at each post,
 * and errs towards having enough.
 */
#include "peer.h"
#include "stall.h"

/* The latest AHs, by number. A slot does not say where its AH leads. */
static struct address {
	const struct ibv_context *ibctx;
	uint32_t number;
	union ibv_gid gid;
} addresses[1024];

bool holds_early_messages;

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

static void publish(uint64_t key, struct check_peer entry)
{
	entry.process = runtime.pid;
	*entry_for(key) = entry;
	store_release(&entry_for(key)->key, key);
}

/* A raw reader's receives are not followed, so its pool never runs out. */
static uint32_t pool_level(const struct queue *queue, uint32_t unlinked)
{
	return has_raw_readers(queue->object->ibctx) ? INT32_MAX : queue->count + unlinked;
}

/* Returns the key of the pool from which the QP takes its receives, or 0 if it has its own. */
static uint64_t publish_pool(const struct qp_state *state)
{
	struct queue *queue = state->receives;
	union ibv_gid name = { .global = { now_ns(), (uintptr_t)queue } };

	if (queue->qp && state->qp->verbs.qp.qp_type != IBV_QPT_UD)
		return 0;
	queue->pool_key = queue->pool_key ?: peer_key(&name, runtime.pid);
	if (!find(queue->pool_key))
		publish(queue->pool_key, (struct check_peer){ .receives = pool_level(queue, 0) });
	return queue->pool_key;
}

void peer_publish(const struct qp_state *state)
{
	if (state->key)
		publish(state->key, (struct check_peer){
			.peer_key = state->peer_key,
			.pool = publish_pool(state),
			.thread = gettid(),
			.receives = state->receives_posted,
			.messages = state->messages_sent,
			.retries_for_ever = state->retries_for_ever,
		});
}

void peer_publish_datagrams(const struct qp_state *state, const union ibv_gid *gid)
{
	struct check_peer peer = { .pool = publish_pool(state) };

	publish(peer_key(gid, state->sq.number), peer);
}

/* Each device numbers its AHs from the start. */
static struct address *address_for(const struct ibv_context *ibctx, uint32_t number)
{
	return &addresses[(number + 97U * ibctx->cmd_fd) % ARRAY_SIZE(addresses)];
}

void peer_note_address(const struct ibv_context *ibctx, uint32_t number, const union ibv_gid *gid)
{
	*address_for(ibctx, number) = (struct address){ ibctx, number, *gid };
}

void peer_address(struct request *datagram, uint32_t qpn)
{
	const struct ibv_context *ibctx = datagram->queue->object->ibctx;
	const struct address *address = address_for(ibctx, datagram->ah);

	if (address->ibctx == ibctx && address->number == datagram->ah)
		datagram->destination = peer_key(&address->gid, qpn);
}

static void retract(uint64_t key)
{
	if (find(key))
		store_relaxed(&entry_for(key)->key, 0);
}

void peer_reset(struct qp_state *state)
{
	retract(state->key);
	retract(state->rq.pool_key);
	state->key = 0;
	state->peer_key = 0;
	state->receives_posted = 0;
	state->messages_sent = 0;
	state->has_posted = false;
	state->retries_for_ever = false;
}

/* A receive is about to be linked. */
void peer_count_receive(struct queue *queue)
{
	struct check_peer *pool = find(queue->pool_key);
	struct check_peer *self = queue->qp ? peer_self(queue->qp) : NULL;

	if (queue->qp)
		queue->qp->receives_posted++;
	if (pool)
		store_release(&pool->receives, pool_level(queue, 1));
	if (self)
		__atomic_fetch_add(&self->receives, 1, __ATOMIC_RELEASE);
}

/* Whether the other end has posted a message for each of the QP's receives. */
bool peer_has_sent_enough(const struct qp_state *state)
{
	const struct check_peer *other = peer_other(state);

	return other && (int32_t)(load_relaxed(&other->messages) - state->receives_posted) >= 0;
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

static bool take_from_pool(struct check_peer *pool)
{
	return (int32_t)load_acquire(&pool->receives) > 0 &&
	       (int32_t)__atomic_sub_fetch(&pool->receives, 1, __ATOMIC_RELAXED) >= 0;
}

/* A pool whose entry has been displaced is taken to have enough. */
static bool finds_receive(const struct qp_state *state, const struct check_peer *other)
{
	struct check_peer *pool = find(other->pool);

	if (other->pool)
		return !pool || take_from_pool(pool);
	return (int32_t)(load_acquire(&other->receives) - state->messages_sent) >= 0;
}

/*
 * Counts a request that takes a receive. Returns true if it must start at once, to fail for want
 * of one. One that is only dropped can wait until this process posts that receive.
 */
bool peer_count_message(struct request *request)
{
	struct qp_state *state = request->queue->qp;
	enum ibv_qp_type type = state->qp->verbs.qp.qp_type;
	struct check_peer *self = peer_self(state);
	struct check_peer *other = self ? peer_other(state) : find(request->destination);

	state->messages_sent++;
	if (self)
		store_relaxed(&self->messages, state->messages_sent);
	if (state->retries_for_ever || !other || finds_receive(state, other))
		return false;
	report(NOTE(NO_RECEIVE, work_of(request), { "posted", request->site }),
	       "The request was posted before the peer had posted a receive for it.");
	request->found_no_receive = true;
	if (type == IBV_QPT_RC || other->process != (uint32_t)runtime.pid)
		return true;
	store_relaxed(&holds_early_messages, true);
	return false;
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
