// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Entries that are in a CQ when it is armed raise no event. A thread that then sleeps on the CQ's
 * channel is suspected, and the finding stands if nothing ends that sleep soon.
 */
#include "crowd.h"
#include "edge.h"
#include "hold.h"
#include "stall.h"
#include "wakeup.h"

/* Another thread might be the one that polls. */
#define OTHER_POLLER_MS	2000
#define MAX_FDS		65536

/* The descriptors that have delivered events. This keeps most calls of read() from the lock. */
static uint8_t event_fds[MAX_FDS / NBBY];
/* The CQs that were armed over a backlog, or not since their last event. */
static LIST_HEAD(, cq_state) suspects;
/* An arming site's own budget may be spent before there is any traffic. */
static struct stall_budget coalescing;

void wakeup_note_fd(int fd)
{
	setbit(event_fds, (unsigned int)fd % MAX_FDS);
}

static void set_suspect(struct cq_state *state, bool is_suspect)
{
	if (is_suspect && !state->is_suspect)
		LIST_INSERT_HEAD(&suspects, state, suspects);
	else if (!is_suspect && state->is_suspect)
		LIST_REMOVE(state, suspects);
	state->is_suspect = is_suspect;
}

void wakeup_forget(struct cq_state *state)
{
	withdraw(&state->lost_wakeup);
	set_suspect(state, false);
}

void wakeup_on_poll(struct cq_state *state)
{
	store_relaxed(&state->poller, pthread_self());
	if (likely(!load_relaxed(&state->is_unpolled) && !load_relaxed(&state->lost_wakeup)))
		return;
	check_lock();
	if (state->is_unpolled)
		store_relaxed(&state->armed->polls_after_arming, true);
	state->is_unpolled = false;
	withdraw(&state->lost_wakeup);
	check_unlock();
}

/* Unless the site is known to poll again, this lets completions come just before the arming. */
static void widen_window(struct cq_state *state, struct site *site)
{
	bool is_new = !state->armed && state->is_connected;

	release_on_sleep();
	if ((state->is_drained || is_new) && cq_may_complete(state) && may_stall(&site->stalls))
		let_cq_fill(&site->stalls, state, 1);
}

/* One event can stand for many completions. Lets others join the one that has woken the thread. */
static void coalesce(struct cq_state *state)
{
	uint32_t possible = state->has_srq ? UINT32_MAX : MAX(state->sends + state->receives, 1);

	if (state->events && has_entry_at(state, 0) && !has_entry_at(state, possible - 1) &&
	    may_gather(&coalescing))
		let_cq_fill(&coalescing, state, possible);
}

static void before_arming(struct cq_state *state, struct site *site)
{
	if (load_relaxed(&site->polls_after_arming) && !has_gatherings(&coalescing))
		return;
	check_lock();
	if (!site->polls_after_arming)
		widen_window(state, site);
	coalesce(state);
	check_unlock();
}

static int arm(struct ibv_cq *ibcq, int solicited_only)
{
	struct cq_state *state = to_cq(ibcq)->check;
	uint32_t waiting = 0;
	struct site *site;
	int err;

	if (unlikely(state->object.destroyed) && is_destroyed(ibcq, "ibv_req_notify_cq"))
		return EINVAL;
	if (!ibcq->channel || has_raw_readers(ibcq->context))
		return runtime.real.req_notify_cq(ibcq, solicited_only);
	site = site_here();
	if (!solicited_only)
		before_arming(state, site);
	err = runtime.real.req_notify_cq(ibcq, solicited_only);
	if (err)
		return err;

	check_lock();
	while (!solicited_only && has_entry_at(state, waiting))
		waiting++;
	state->backlog_end = waiting ? ring_index(&state->cq->ring) + waiting : 0;
	state->armed = site;
	state->is_unpolled = true;
	state->expects_event = true;
	withdraw(&state->lost_wakeup);
	set_suspect(state, waiting);
	check_unlock();
	return 0;
}

/* libibverbs calls this from ibv_get_cq_event(). */
static void got_event(struct ibv_cq *ibcq)
{
	struct cq_state *state = to_cq(ibcq)->check;

	check_lock();
	state->events++;
	if (ibcq->channel->refcnt > 1)
		edge_on_event(ibcq->channel->fd, EDGE_CQS);
	if (state->is_unpolled)
		store_relaxed(&state->armed->polls_after_arming, false);
	state->is_unpolled = false;
	state->is_drained = false;
	/* The event may be from before the last arming. */
	state->expects_event = is_armed(state);
	withdraw(&state->lost_wakeup);
	if (!state->expects_event)
		set_suspect(state, state->armed && !state->object.is_changing);
	check_unlock();
}

void wakeups_wrap(struct provider_ops *ops)
{
	ops->cq_event = got_event;
	ops->req_notify_cq = arm;
}

/* How many entries from before the arming still wait, if the event has not been raised. */
static uint32_t backlog(const struct cq_state *state)
{
	if (!has_entry_at(state, 0) || !state->expects_event || !is_armed(state))
		return 0;
	return MAX((int32_t)(state->backlog_end - ring_index(&state->cq->ring)), 0);
}

static bool sleeps_on(const struct sleep *sleep, int fd)
{
	switch (sleep->call) {
	case IN_READ:
		return sleep->fd == fd;
	case IN_EPOLL:
		return epoll_events_of(sleep->fd, fd) & EPOLLIN;
	case IN_SELECT:
		return sleep->reads && (size_t)fd < sleep->count && fd < FD_SETSIZE &&
		       FD_ISSET(fd, sleep->reads);
	default:
		for (size_t i = 0; i < sleep->count; i++)
			if (sleep->fds[i].fd == fd && sleep->fds[i].events & (POLLIN | POLLRDNORM))
				return true;
		return false;
	}
}

/* A program that polls a CQ between short sleeps has no need to arm it. */
static bool is_at_risk(const struct cq_state *state, const struct sleep *sleep)
{
	if (is_inherited(&state->object))
		return false;
	if (state->expects_event)
		return sleep->timeout_ms >= MIN_SLEEP_MS && backlog(state);
	return sleep->timeout_ms > HANG_MS && state->poller == pthread_self() &&
	       cq_may_complete(state);
}

static bool polls_alone(const struct cq_state *state)
{
	return state->poller == pthread_self() || is_only_thread();
}

static void suspect_sleep(struct cq_state *state, struct site *site)
{
	uint32_t waiting = backlog(state);

	withdraw(&state->lost_wakeup);
	state->sleeper = pthread_self();
	state->slept_at = now_ns();
	if (state->expects_event)
		state->lost_wakeup =
			suspect(FINDING(LOST_WAKEUP, NULL, { "armed", state->armed },
					{ "slept", site }),
				polls_alone(state) ? HANG_MS : OTHER_POLLER_MS,
				"The program sleeps on a CQ that held %u completion%s already when it was armed.",
				waiting, waiting == 1 ? "" : "s");
	else
		state->lost_wakeup =
			suspect(FINDING_IF(has_entry_at(state, 0) && is_only_thread(), LOST_WAKEUP,
					   NULL, { "slept", site }, { "last armed", state->armed }),
				HANG_MS,
				"The program sleeps on a CQ that it has not armed since its last event.");
}

/* With a @site, suspects the CQs that are at risk. Returns whether there are any. */
static bool find_risks(const struct sleep *sleep, struct site *site)
{
	bool found = sleep->call == IN_EPOLL && sleep->timeout_ms >= MIN_SLEEP_MS &&
		     edge_find_risks(sleep->fd, site);
	struct cq_state *state, *next;

	for (state = LIST_FIRST(&suspects); state; state = next) {
		next = LIST_NEXT(state, suspects);
		if (state->expects_event && !backlog(state))
			wakeup_forget(state);
		if (!state->is_suspect || !is_at_risk(state, sleep) ||
		    !sleeps_on(sleep, state->cq->ibcq.channel->fd))
			continue;
		if (!site)
			return true;
		suspect_sleep(state, site);
		found = true;
	}
	return found;
}

/* Most sleeps are decided here, without the lock. */
static bool is_harmless(const struct sleep *sleep)
{
	if (sleep->call == IN_READ && isclr(event_fds, (unsigned int)sleep->fd % MAX_FDS))
		return true;
	return !load_relaxed(&LIST_FIRST(&suspects)) && !anything_is_held() &&
	       !(sleep->call == IN_EPOLL && edge_is_watching());
}

bool wakeup_on_sleep(const struct sleep *sleep)
{
	struct site *site;
	bool found;

	if (is_harmless(sleep) || check_is_locked_here())
		return false;
	check_lock();
	site = release_on_sleep();
	/* The thread may wake so late that what its request has caused is on other descriptors. */
	if (site && !site->stalls.count && sleep->call != IN_READ && sleep->count != 1 &&
	    may_stall(&site->stalls))
		stall(&site->stalls, NULL, NULL);
	found = find_risks(sleep, NULL);
	check_unlock();
	if (!found)
		return false;
	site = site_interrupting();
	check_lock();
	found = find_risks(sleep, site);
	check_unlock();
	return found;
}

static bool has_slept_too_long(const struct cq_state *state)
{
	return now_ns() - state->slept_at >=
	       (polls_alone(state) ? MIN_SLEEP_MS : OTHER_POLLER_MS) * NSEC_PER_MSEC;
}

void wakeup_on_wake(bool timed_out)
{
	struct cq_state *state;

	check_lock();
	edge_on_wake(timed_out);
	LIST_FOREACH(state, &suspects, suspects) {
		if (!state->lost_wakeup || state->sleeper != pthread_self())
			continue;
		if (timed_out && backlog(state) && has_slept_too_long(state)) {
			confirm(&state->lost_wakeup);
			state->backlog_end = ring_index(&state->cq->ring);
		}
		withdraw(&state->lost_wakeup);
	}
	check_unlock();
}
