// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * librxe_like_check.so: lets the checker see a program give memory back, sleep and fork. Every
 * child of "rxe-like check" has it preloaded, so it depends on nothing but the C library, and only
 * passes calls on until a device is opened.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <dlfcn.h>
#include <limits.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include "interceptors.h"
#include "log_format.h"

/* Some releases of the C library declare that poll() only writes its array. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#define shared	rxe_like_check_interceptors

/* The function that ours hides. */
#define NEXT(name) ({						\
	static typeof(name) *next_;				\
								\
	next_ = next_ ?: dlsym(RTLD_NEXT, #name);		\
})

/* Makes @call, which sleeps as the members of a struct sleep that follow say. */
#define SLEEP(call, ...) ({							\
	struct sleep sleep_ = { __VA_ARGS__ };					\
	bool watched_ = HOOKS && sleep_.timeout_ms && HOOKS->sleep(&sleep_);	\
	typeof(call) result_ = (call);						\
										\
	if (watched_)								\
		HOOKS->wake(!result_);						\
	result_;								\
})

struct interceptors shared;
__thread void *spared_block;

void free(void *block)
{
	static bool finding_next;

	/* dlsym() may free an old error message. That one is lost. */
	if (!shared.real_free) {
		if (__atomic_exchange_n(&finding_next, true, __ATOMIC_SEQ_CST))
			return;
		shared.real_free = dlsym(RTLD_NEXT, "free");
	}
	if (block == spared_block)
		spared_block = NULL;
	else if (!block || !HOOKS || !HOOKS->give_back(block, malloc_usable_size(block), BY_FREE))
		shared.real_free(block);
}

/* A block that stays where it is has not been given back. */
void *realloc(void *block, size_t size)
{
	size_t old_size = block && HOOKS ? malloc_usable_size(block) : 0;
	uintptr_t old = (uintptr_t)block;
	void *moved = NEXT(realloc)(block, size);

	if (old_size && moved && (uintptr_t)moved != old)
		HOOKS->give_back((void *)old, old_size, BY_REALLOC);
	return moved;
}

static typeof(munmap) *next_munmap(void)
{
	return NEXT(munmap);
}

int munmap(void *start, size_t size)
{
	if (HOOKS)
		HOOKS->give_back(start, size, BY_MUNMAP);
	return next_munmap()(start, size);
}

static void before_fork(void)
{
	if (HOOKS)
		HOOKS->before_fork();
}

static void in_parent(void)
{
	if (HOOKS)
		HOOKS->after_fork(false);
}

static void in_child(void)
{
	if (HOOKS)
		HOOKS->after_fork(true);
}

/*
 * pthread_atfork() calls this. The handlers that were registered first prepare last, so the
 * checker's lock is taken after any that the program's handlers take, as it is at other times.
 */
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *dso)
{
	typeof(__register_atfork) *next = NEXT(__register_atfork);
	static bool has_ours;

	if (!__atomic_exchange_n(&has_ours, true, __ATOMIC_RELAXED))
		next(before_fork, in_parent, in_child, NULL);
	return next(prepare, parent, child, dso);
}

static __attribute__((constructor)) void start(void)
{
	int error = errno;

	shared.log = check_log_attach();
	__register_atfork(NULL, NULL, NULL, NULL);
	/* The checker unmaps under its lock, where dlsym() could deadlock with a dlopen(). */
	next_munmap();
	errno = error;
}

static unsigned int to_ms(time_t seconds, long nanoseconds)
{
	if (seconds > INT_MAX / 1000)
		return UINT_MAX;
	return seconds * 1000 + (nanoseconds + 999999) / 1000000;
}

static unsigned int timespec_ms(const struct timespec *timeout)
{
	return timeout ? to_ms(timeout->tv_sec, timeout->tv_nsec) : UINT_MAX;
}

ssize_t read(int fd, void *buf, size_t size)
{
	return SLEEP(NEXT(read)(fd, buf, size), IN_READ, UINT_MAX, .fd = fd);
}

int poll(struct pollfd *fds, nfds_t count, int timeout)
{
	return SLEEP(NEXT(poll)(fds, count, timeout), IN_POLL, timeout, .count = count, .fds = fds);
}

int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t room)
{
	return SLEEP(NEXT(__poll_chk)(fds, count, timeout, room), IN_POLL, timeout, .count = count,
		     .fds = fds);
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
	return SLEEP(NEXT(ppoll)(fds, count, timeout, mask), IN_POLL, timespec_ms(timeout),
		     .count = count, .fds = fds);
}

int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t room)
{
	return SLEEP(NEXT(__ppoll_chk)(fds, count, timeout, mask, room), IN_POLL,
		     timespec_ms(timeout), .count = count, .fds = fds);
}

int select(int end, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout)
{
	return SLEEP(NEXT(select)(end, reads, writes, errors, timeout), IN_SELECT,
		     timeout ? to_ms(timeout->tv_sec, timeout->tv_usec * 1000) : UINT_MAX,
		     .count = end, .reads = reads);
}

int pselect(int end, fd_set *reads, fd_set *writes, fd_set *errors, const struct timespec *timeout,
	    const sigset_t *mask)
{
	return SLEEP(NEXT(pselect)(end, reads, writes, errors, timeout, mask), IN_SELECT,
		     timespec_ms(timeout), .count = end, .reads = reads);
}

int epoll_wait(int fd, struct epoll_event *events, int max, int timeout)
{
	return SLEEP(NEXT(epoll_wait)(fd, events, max, timeout), IN_EPOLL, timeout, .fd = fd);
}

int epoll_pwait(int fd, struct epoll_event *events, int max, int timeout, const sigset_t *mask)
{
	return SLEEP(NEXT(epoll_pwait)(fd, events, max, timeout, mask), IN_EPOLL, timeout,
		     .fd = fd);
}

int epoll_pwait2(int fd, struct epoll_event *events, int max, const struct timespec *timeout,
		 const sigset_t *mask)
{
	/* Where the C library is too old for it, this fails as a call that does not exist. */
	if (!NEXT(epoll_pwait2))
		return syscall(-1);
	return SLEEP(NEXT(epoll_pwait2)(fd, events, max, timeout, mask), IN_EPOLL,
		     timespec_ms(timeout), .fd = fd);
}
