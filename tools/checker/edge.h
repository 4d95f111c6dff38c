/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Events that are left unread behind an edge-triggered epoll. All under the checker's lock. */
#ifndef CHECKER_EDGE_H
#define CHECKER_EDGE_H

#include "finding.h"

/* A sleep loses a wake-up if it times out after the first of these, or outlasts the second. */
#define MIN_SLEEP_MS	20
#define HANG_MS		1000

enum edge_source {
	EDGE_ASYNC,
	EDGE_CM,
	EDGE_CQS,	/* a completion channel that has several */
};

/* The thread has got an event from @fd. */
void edge_on_event(int fd, enum edge_source source);
/* The thread is about to sleep on @epoll. Returns whether that is a risk; a @site suspects it. */
bool edge_find_risks(int epoll, struct site *site);
void edge_on_wake(bool timed_out);
/* Needs no lock. False if no thread can be at risk. */
bool edge_is_watching(void);

/* What @epoll waits for on @fd, or 0. EPOLLONESHOT disables a member by clearing its events. */
uint32_t epoll_events_of(int epoll, int fd);

#endif
