// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Verbs programs spin, since with a NIC each has a core to itself. In a test they seldom have, and
 * a spinner would keep its peer from answering for a whole time slice. So a thread that seems to
 * wait gives way: by the CPU's hint for spin loops, on which an emulator turns to its next CPU,
 * and by sched_yield(). Neither blocks. The module does as much for those that spin on memory.
 */
#include <sys/resource.h>

#include "spin.h"
#include "util.h"

/* A program that drains its CQs between other work makes fewer empty polls in a row than this. */
#define POLLS_OF_WORK	6
#define MAX_BACKOFF	10

static __thread struct {
	unsigned int empty_polls;	/* since the thread last posted or found something */
	unsigned int backoff;		/* how often the polls between two yields have doubled */
	long sleeps, preemptions;	/* at the last yield */
} thread;

static void relax_cpu(void)
{
#if defined(__x86_64__)
	__builtin_ia32_pause();
#elif defined(__aarch64__)
	asm volatile("yield");
#endif
}

/*
 * A thread that has a CPU to itself finds nobody to yield to, and tries less and less often.
 * One that has slept since the last time may not be spinning at all, and starts counting again.
 */
static void yield_cpu(void)
{
	struct rusage usage;

	getrusage(RUSAGE_THREAD, &usage);
	if (usage.ru_nivcsw != thread.preemptions)
		thread.backoff = 0;
	else if (thread.backoff < MAX_BACKOFF)
		thread.backoff++;
	thread.preemptions = usage.ru_nivcsw;
	if (usage.ru_nvcsw == thread.sleeps)
		sched_yield();
	else
		thread.empty_polls = 0;
	thread.sleeps = usage.ru_nvcsw;
}

void spin_after_poll(int polled)
{
	thread.empty_polls = polled ? 0 : thread.empty_polls + 1;
	if (thread.empty_polls < POLLS_OF_WORK)
		return;
	relax_cpu();
	if (!((thread.empty_polls - POLLS_OF_WORK + 1) & ((1U << thread.backoff) - 1)))
		yield_cpu();
}

void spin_after_work(void)
{
	thread.empty_polls = 0;
}
