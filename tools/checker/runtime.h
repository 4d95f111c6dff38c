/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The checker's lock, memory and clock. It runs within free(), signal handlers and children of
 * fork(), so it uses none of the program's: no malloc(), no stdio, no thread-local storage.
 *
 * One lock covers all of the checker's state. It is a leaf: it is taken after the provider's
 * locks, and nothing that could take another lock is called under it.
 */
#ifndef CHECKER_RUNTIME_H
#define CHECKER_RUNTIME_H

#include <assert.h>
#include <inttypes.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#include "context.h"
#include "log_format.h"

#define NSEC_PER_USEC	1000ULL
#define NSEC_PER_MSEC	1000000ULL

extern struct runtime {
	struct check_log *log;		/* NULL unless the process is checked */
	struct provider_ops real;	/* the verbs that the checker's wrap */
	struct interceptors *interceptors;	/* NULL if the process has lost LD_PRELOAD */
	pid_t pid;
	uint64_t random;
} runtime;

/* These keep errno as it was. */
void check_lock(void);
void check_unlock(void);
/* True within the checker's own calls to the C library, and in a handler that interrupts it. */
bool check_is_locked_here(void);

#define assert_locked() assert(check_is_locked_here())

/* Under the lock. The memory is zeroed, and there is always some. */
void *check_alloc(size_t size);
void check_free(void *memory, size_t size);
/* Not under the lock. Gives the program's allocator a block that has left a quarantine. */
void free_evicted(void (*release)(void *block), void *block);

uint64_t now_ns(void);
void sleep_ns(uint64_t ns);
bool one_in(unsigned int n);
bool is_only_thread(void);

#endif
