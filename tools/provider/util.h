/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Small helpers that the whole library uses. */
#ifndef UTIL_H
#define UTIL_H

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdlib.h>

#include "checker/checker.h"

#define ARRAY_SIZE(array)		(sizeof(array) / sizeof((array)[0]))
#define container_of(ptr, type, member)	((type *)((char *)(ptr) - offsetof(type, member)))
#define likely(x)			__builtin_expect(!!(x), 1)
#define unlikely(x)			__builtin_expect(!!(x), 0)

/* For words that the device or another thread accesses at the same time. */
#define load_relaxed(ptr)		__atomic_load_n(ptr, __ATOMIC_RELAXED)
#define load_acquire(ptr)		__atomic_load_n(ptr, __ATOMIC_ACQUIRE)
#define store_relaxed(ptr, value)	__atomic_store_n(ptr, value, __ATOMIC_RELAXED)
#define store_release(ptr, value)	__atomic_store_n(ptr, value, __ATOMIC_RELEASE)
#define full_barrier()			__atomic_thread_fence(__ATOMIC_SEQ_CST)

struct lock {
	bool held;
	bool needed;		/* false if the program has promised to use only one thread */
};

static inline void lock_init(struct lock *l, bool needed)
{
	*l = (struct lock){ .needed = needed };
}

/* The holder may have been preempted, and a small guest has no other CPU to run it on. */
static inline void lock(struct lock *l)
{
	while (l->needed && unlikely(__atomic_test_and_set(&l->held, __ATOMIC_ACQUIRE)))
		sched_yield();
}

static inline void unlock(struct lock *l)
{
	if (l->needed)
		__atomic_clear(&l->held, __ATOMIC_RELEASE);
}

/* How a verb that creates an object fails. @object may be NULL. */
static inline void *discard(void *object, int err)
{
	free(object);
	errno = err;
	return NULL;
}

/* How a verb that destroys an object ends. */
static inline int free_unless(int err, void *object)
{
	if (!err)
		checker_free(object);
	return err;
}

#endif /* UTIL_H */
