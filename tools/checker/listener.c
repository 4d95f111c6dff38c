// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A thread that is about to listen is stalled, and says so in the log. A peer that connects
 * meanwhile has nothing to order it after the listening. Many programs would try again, so that is
 * only a note, and the peer waits instead of being rejected.
 */
#include "finding.h"
#include "listener.h"
#include "stall.h"

/* An entry that is older was left by a thread that has died. */
#define MAX_WAIT_NS (300 * NSEC_PER_MSEC)

static struct check_listener *entry_for(__be16 port)
{
	return &runtime.log->listeners[be16toh(port) % CHECK_MAX_LISTENERS];
}

static bool has_peer(void *listener)
{
	return load_relaxed(&((struct check_listener *)listener)->has_peer);
}

void listener_begin(__be16 port)
{
	struct check_listener *listener = entry_for(port);
	struct site *site;

	if (!port)
		return;
	store_relaxed(&listener->port, port);
	store_relaxed(&listener->has_peer, false);
	store_release(&listener->since, now_ns());
	site = site_here();
	check_lock();
	if (may_stall(&site->stalls))
		stall(&site->stalls, has_peer, listener);
	check_unlock();
}

void listener_end(__be16 port)
{
	if (load_relaxed(&entry_for(port)->port) == port)
		store_relaxed(&entry_for(port)->since, 0);
}

static bool is_late(__be16 port, const struct site *site)
{
	struct check_listener *listener = entry_for(port);
	uint64_t since = load_acquire(&listener->since);

	if (!since || now_ns() - since > MAX_WAIT_NS || load_relaxed(&listener->port) != port)
		return false;
	if (__atomic_exchange_n(&listener->has_peer, true, __ATOMIC_RELAXED))
		return true;
	check_lock();
	report(NOTE(NO_LISTENER, NULL, { "connected", site }),
	       "rdma_connect() was called before the peer's rdma_listen() on port %u had returned.",
	       be16toh(port));
	check_unlock();
	return true;
}

/* A thread that is stalled elsewhere may be on its way to listen. A site allows for that once. */
void listener_await(__be16 port)
{
	struct site *site = site_here();
	bool is_first = !__atomic_exchange_n(&site->has_connected, true, __ATOMIC_RELAXED);
	uint64_t end = now_ns() + MAX_WAIT_NS;

	while (now_ns() < end && (is_late(port, site) || (is_first && is_any_thread_behind())))
		sleep_ns(NSEC_PER_MSEC);
}
