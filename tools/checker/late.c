// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A thread that handles events usually runs before the others have got far. Stalling it lets them
 * take a message from a connection that it has not seen established, or destroy what it still uses.
 */
#include "late.h"

/* The channel that has last lost a CQ, and the thread that destroyed that. */
static const struct ibv_comp_channel *closing;
static pthread_t closer;

static bool may_be_late(const struct stall_budget *budget)
{
	return may_gather(budget) && !is_only_thread();
}

static bool is_gone(void *handle)
{
	const struct object *object = object_find(handle);

	return !object || object->destroyed;
}

void late_on_flush(struct cq_state *state)
{
	if (state)
		store_relaxed(&state->flusher, pthread_self());
}

void late_before_poll(struct cq_state *state)
{
	static struct stall_budget budget;
	pthread_t flusher;

	check_lock();
	flusher = state->flusher;
	store_relaxed(&state->flusher, 0);
	if (flusher && flusher != pthread_self() && may_gather(&budget))
		stall(&budget, is_gone, state->object.handle);
	check_unlock();
}

static bool has_message(void *receives)
{
	return receives_taken(receives);
}

/* Of the live ids, only those of connection requests have records. */
static struct qp_state *accepting_qp(const struct rdma_cm_id *id)
{
	struct object *object = id->qp && object_find(id) ? object_find(id->qp) : NULL;

	if (!object || object->type != OBJECT_QP)
		return NULL;
	return container_of(object, struct qp_state, object);
}

/* The side that accepts hears of the connection only after its peer does, and may hear late. */
static void let_message_come(const struct rdma_cm_id *id, const struct site *site)
{
	struct qp_state *state = accepting_qp(id);
	static struct stall_budget budget;

	if (!state || is_only_thread())
		return;
	state->object.references++;
	if (state->rq.count && may_gather(&budget))
		stall(&budget, has_message, &state->rq);
	if (has_message(&state->rq))
		report(NOTE(EARLY_MESSAGE, NULL, { "got the event", site }),
		       "A message arrived before the program had got its connection's ESTABLISHED event.");
	object_put(&state->object);
}

void late_on_cm_event(const struct rdma_cm_event *event, const struct site *site)
{
	static struct stall_budget budget;

	if (event->event == RDMA_CM_EVENT_ESTABLISHED)
		let_message_come(event->id, site);
	else if (event->event == RDMA_CM_EVENT_DISCONNECTED && may_be_late(&budget))
		stall(&budget, NULL, NULL);
}

static bool has_unread_event(const struct cq_state *state)
{
	return state->expects_event && !state->object.is_changing && !is_armed(state);
}

static bool is_event_read(void *state)
{
	return !has_unread_event(state);
}

/* Destroying the CQ would take back an event for which its thread is just waking. */
void late_before_destroy(struct cq_state *state)
{
	static struct stall_budget budget;

	closer = pthread_self();
	store_relaxed(&closing, state->cq->ibcq.channel);
	if (has_unread_event(state) && state->poller != pthread_self() && may_be_late(&budget))
		stall(&budget, is_event_read, state);
}

void late_before_wait(const struct ibv_comp_channel *channel)
{
	static struct stall_budget budget;

	if (likely(load_relaxed(&closing) != channel))
		return;
	check_lock();
	store_relaxed(&closing, NULL);
	if (closer != pthread_self() && may_gather(&budget))
		stall(&budget, is_gone, (void *)channel);
	check_unlock();
}
