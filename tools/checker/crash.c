// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Reports a fatal signal, and then lets it end the process as it would have. */
#include <signal.h>

#include "cm.h"
#include "crash.h"
#include "hazard.h"
#include "heap.h"
#include "hold.h"
#include "log.h"

#define MAX_IN_FLIGHT 16

static const struct fatal_signal {
	int number;
	const char *name;
} fatal_signals[] = {
	{ SIGSEGV, "SIGSEGV" }, { SIGBUS, "SIGBUS" }, { SIGILL, "SIGILL" }, { SIGFPE, "SIGFPE" },
	{ SIGABRT, "SIGABRT" },
};

/* Returns how many there are, and logs the oldest while @room lasts. @queue may be NULL. */
static unsigned int log_in_flight(struct queue *queue, unsigned int *room)
{
	struct request *request;

	if (!queue || is_inherited(queue->object))
		return 0;
	TAILQ_FOREACH(request, &queue->requests, in_queue) {
		hold_check_source(request);
		if (*room)
			log_record(CHECK_IN_FLIGHT, work_of(request), sizeof(request->work));
		*room -= !!*room;
	}
	return queue->count;
}

static struct queue *queue_of(struct object *object, bool sends)
{
	struct qp_state *state = (struct qp_state *)object;
	struct queue *queue = sends ? &state->sq : &state->rq;

	if (object->type == OBJECT_SRQ && !sends)
		return &((struct srq_state *)object)->rq;
	return object->type == OBJECT_QP && queue->wq ? queue : NULL;
}

static bool is_through_null(const siginfo_t *info)
{
	return info->si_signo == SIGSEGV && info->si_code == SEGV_MAPERR &&
	       (uintptr_t)info->si_addr < (uintptr_t)getpagesize();
}

static void report_crash(const siginfo_t *info, const struct site *site)
{
	unsigned int room = MAX_IN_FLIGHT, sends = 0, receives = 0;
	const struct fatal_signal *fatal = fatal_signals;

	while (fatal->number != info->si_signo && fatal + 1 < (&fatal_signals)[1])
		fatal++;
	for_each_object(object)
		sends += log_in_flight(queue_of(object, true), &room);
	for_each_object(object)
		receives += log_in_flight(queue_of(object, false), &room);
	report(NOTE(CRASH, NULL, { "crashed", site }),
	       "The program got %s%s, with %u send requests and %u receives unfinished.",
	       fatal->name, is_through_null(info) ? " through a NULL pointer" : "", sends,
	       receives);
}

static void on_fatal_signal(int number, siginfo_t *info, void *context)
{
	bool is_fault = info->si_code > 0, goes_on;
	struct site *site;

	/* The checker itself may have crashed. A second fault in here ends the process. */
	if (check_is_locked_here())
		check_unlock();
	site = site_interrupting();
	check_lock();
	goes_on = is_fault && cm_blame_fault(info->si_addr, site);
	if (!goes_on) {
		heap_check_contexts();
		report_crash(info, site);
	}
	check_unlock();
	if (goes_on)
		return;
	signal(number, SIG_DFL);
	/* A fault comes again by itself, with its details for a core dump. */
	if (!is_fault)
		raise(number);
}

void crash_init(void)
{
	struct sigaction ours = { .sa_sigaction = on_fatal_signal, .sa_flags = SA_SIGINFO }, before;

	for (size_t i = 0; i < ARRAY_SIZE(fatal_signals); i++)
		if (!sigaction(fatal_signals[i].number, NULL, &before) &&
		    before.sa_handler == SIG_DFL)
			sigaction(fatal_signals[i].number, &ours, NULL);
}

void crash_on_bad_access(const void *address)
{
	struct site *site;

	if (check_is_locked_here())
		return;
	site = site_interrupting();
	check_lock();
	hazard_of_access(address, site);
	heap_blame_access(address, site);
	cm_blame_fault(address, site);
	check_unlock();
}
