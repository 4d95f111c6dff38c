// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * librxe_like_check.so: lets the checker see a program give memory back, and go
 * to sleep. Every child of "rxe-like check" has it preloaded, so it depends on
 * nothing but the C library, and only passes calls on until a device is opened.
 */
#undef _FORTIFY_SOURCE
#undef _FILE_OFFSET_BITS
#undef _TIME_BITS
#include <dlfcn.h>
#include <malloc.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/select.h>
#include <unistd.h>

#include "interpose.h"

/* Some releases of the C library declare that poll() only writes its array. */
#ifndef __clang__
#pragma GCC diagnostic ignored "-Wmaybe-uninitialized"
#endif

#define hooks rxe_like_check_hooks

/* The function that ours hides. */
#define NEXT(name) ({						\
	static typeof(name) *next_;				\
								\
	next_ = next_ ?: dlsym(RTLD_NEXT, #name);		\
})

/* Makes @call, which sleeps on @fds if @blocks. */
#define WAIT(blocks, fds, count, how, call) ({					\
	bool watched_ = hooks && (blocks) && hooks->wait(fds, count, how);	\
	typeof(call) result_ = (call);						\
										\
	if (watched_)								\
		hooks->wake();							\
	result_;								\
})

#define ONE_FD(number) (&(struct pollfd){ .fd = (number), .events = POLLIN })

const struct interposed *hooks;

void free(void *block)
{
	static bool finding_next;
	static void (*next)(void *block);

	/* dlsym() may free an old error message. That one is lost. */
	if (!next) {
		if (__atomic_exchange_n(&finding_next, true, __ATOMIC_SEQ_CST))
			return;
		next = dlsym(RTLD_NEXT, "free");
	}
	if (hooks && block)
		hooks->give_back(block, malloc_usable_size(block), BY_FREE);
	next(block);
}

static typeof(munmap) *next_munmap(void)
{
	return NEXT(munmap);
}

/* The checker unmaps under its lock. dlsym() would then wait for a dlopen() that calls free(). */
static __attribute__((constructor)) void find_munmap(void)
{
	next_munmap();
}

int munmap(void *start, size_t size)
{
	if (hooks)
		hooks->give_back(start, size, BY_MUNMAP);
	return next_munmap()(start, size);
}

ssize_t read(int fd, void *buf, size_t size)
{
	return WAIT(true, ONE_FD(fd), 1, IN_READ, NEXT(read)(fd, buf, size));
}

int poll(struct pollfd *fds, nfds_t count, int timeout)
{
	return WAIT(timeout, fds, count, IN_POLL, NEXT(poll)(fds, count, timeout));
}

int ppoll(struct pollfd *fds, nfds_t count, const struct timespec *timeout, const sigset_t *mask)
{
	return WAIT(!timeout || timeout->tv_sec || timeout->tv_nsec, fds, count, IN_POLL,
		    NEXT(ppoll)(fds, count, timeout, mask));
}

int epoll_wait(int fd, struct epoll_event *events, int max, int timeout)
{
	return WAIT(timeout, ONE_FD(fd), 1, IN_EPOLL, NEXT(epoll_wait)(fd, events, max, timeout));
}

int epoll_pwait(int fd, struct epoll_event *events, int max, int timeout, const sigset_t *mask)
{
	return WAIT(timeout, ONE_FD(fd), 1, IN_EPOLL,
		    NEXT(epoll_pwait)(fd, events, max, timeout, mask));
}

int select(int end, fd_set *reads, fd_set *writes, fd_set *errors, struct timeval *timeout)
{
	struct pollfd fds[64];
	size_t count = 0;

	for (int fd = 0; hooks && reads && fd < MIN(end, FD_SETSIZE); fd++)
		if (FD_ISSET(fd, reads) && count < sizeof(fds) / sizeof(*fds))
			fds[count++] = *ONE_FD(fd);
	return WAIT(!timeout || timeout->tv_sec || timeout->tv_usec, fds, count, IN_POLL,
		    NEXT(select)(end, reads, writes, errors, timeout));
}
