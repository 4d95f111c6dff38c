// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A thread that is about to listen is stalled, and says so in the log. A peer that connects
 * meanwhile has nothing to order it after the listening. Many programs would try again, so that is
 * only a note, and the peer waits instead of being rejected.
 */
#include "finding.h"
#include "listener.h"
#include "stall.h"

#define PORT_MASK	0xffff
#define PEER_HAS_COME	(1U << 16)
#define MAX_WAIT_NS	(300 * NSEC_PER_MSEC)

static bool has_peer(const void *unused)
{
	return load_relaxed(&runtime.log->late_listener) & PEER_HAS_COME;
}

void listener_begin(__be16 port)
{
	struct site *site;

	store_relaxed(&runtime.log->late_listener, be16toh(port));
	site = site_here();
	check_lock();
	if (port && may_stall(site))
		stall(site, has_peer, NULL);
	check_unlock();
}

void listener_end(void)
{
	store_relaxed(&runtime.log->late_listener, 0);
}

static bool is_late(uint16_t port, const struct site *site)
{
	uint32_t late = port;

	if (!__atomic_compare_exchange_n(&runtime.log->late_listener, &late, port | PEER_HAS_COME,
					 false, __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		return (late & PORT_MASK) == port;
	check_lock();
	report(NOTE(NO_LISTENER, NULL, { "connected", site }),
	       "rdma_connect() was called before the peer's rdma_listen() on port %u had returned.",
	       port);
	check_unlock();
	return true;
}

/* A thread that is stalled elsewhere may be on its way to listen. A site allows for that once. */
void listener_await(__be16 port)
{
	struct site *site = site_here();
	bool is_first = !__atomic_exchange_n(&site->has_connected, true, __ATOMIC_RELAXED);
	uint64_t end = now_ns() + MAX_WAIT_NS;

	while (port && now_ns() < end &&
	       (is_late(be16toh(port), site) || (is_first && is_any_thread_behind())))
		sleep_ns(NSEC_PER_MSEC);
}
