/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How librxe_like_check.so, which is preloaded, tells the checker of calls into the C library. */
#ifndef CHECK_INTERPOSE_H
#define CHECK_INTERPOSE_H

#include <poll.h>
#include <stdbool.h>
#include <stddef.h>

enum giving_back {
	BY_FREE,
	BY_MUNMAP,
};

enum waiting {
	IN_READ,
	IN_POLL,
	IN_EPOLL,	/* the one descriptor is the epoll instance */
};

struct interposed {
	void (*give_back)(const void *start, size_t size, enum giving_back how);
	/* Returns true if wake() must follow. */
	bool (*wait)(const struct pollfd *fds, size_t count, enum waiting how);
	void (*wake)(void);
};

/* The checker sets this when the program opens a device. */
extern const struct interposed *rxe_like_check_hooks;

#endif
