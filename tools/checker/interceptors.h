/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* How librxe_like_check.so, which is preloaded, tells the checker of calls to other libraries. */
#ifndef CHECKER_INTERCEPTORS_H
#define CHECKER_INTERCEPTORS_H

#include <poll.h>
#include <rdma/rdma_cma.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/epoll.h>
#include <sys/select.h>

enum giving_back {
	BY_FREE,
	BY_REALLOC,
	BY_MUNMAP,
};

struct sleep {
	enum { IN_READ, IN_POLL, IN_SELECT, IN_EPOLL } call;
	unsigned int timeout_ms;	/* UINT_MAX for none */
	int fd;				/* that is read, or the epoll instance */
	size_t count;			/* of one of these two */
	const struct pollfd *fds;
	const fd_set *reads;
};

enum cm_purpose {
	CM_CONNECT,
	CM_ACCEPT,
	CM_REJECT,
	CM_LISTEN,
	CM_MIGRATE,
	CM_DESTROY,
	CM_DESTROY_QP,
	CM_OTHER,
};

struct cm_call {
	const char *function;
	struct rdma_cm_id *id;		/* another thread may destroy it once a message is out */
	enum cm_purpose purpose;
	size_t private_data;
	bool is_spared;			/* the destroyed id's memory is the checker's to free */
	/* The checker's own: */
	bool is_datagram;
	__be16 port;			/* that the id is bound to */
	struct place *hang;
};

struct channel_call {
	const char *function;
	void *channel;
	bool is_cm;			/* it is an event channel of rdma_cm */
	bool is_spared;			/* it is destroyed, and the checker frees its memory */
};

struct checker_hooks {
	/* Returns true if the block must not be freed. */
	bool (*give_back)(void *start, size_t size, enum giving_back how);
	/* Returns true if wake() must follow. */
	bool (*sleep)(const struct sleep *sleep);
	void (*wake)(bool timed_out);
	void (*before_fork)(void);
	void (*after_fork)(bool is_child);

	void (*channel_created)(struct ibv_comp_channel *channel);
	/* These two return false, with errno set, if the call must not be made. */
	bool (*before_wait)(const struct channel_call *call);
	bool (*before_destroy)(const struct channel_call *call);
	void (*after_destroy)(const struct channel_call *call, int err);
	void *(*failed)(const char *function, int err);

	struct rdma_cm_event *(*cm_event)(struct rdma_cm_event *event, int fd);
	struct rdma_cm_event *(*cm_ack)(struct rdma_cm_event *event);
	/* This one does the same as before_wait(). */
	bool (*cm_begin)(struct cm_call *call);
	void (*cm_end)(struct cm_call *call, int err);
};

struct interceptors {
	/* Mapped as the process starts, before it can change its user. NULL if that failed. */
	struct check_log *log;
	void (*real_free)(void *block);
	/* The checker sets this when the program opens a device. */
	const struct checker_hooks *hooks;
};

/* The C library declares these only for some programs, or in later releases. */
int __poll_chk(struct pollfd *fds, nfds_t count, int timeout, size_t room);
int __ppoll_chk(struct pollfd *fds, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t room);
int epoll_pwait2(int fd, struct epoll_event *events, int max, const struct timespec *timeout,
		 const sigset_t *mask);
int __register_atfork(void (*prepare)(void), void (*parent)(void), void (*child)(void), void *dso);

/* These are for the preloaded library's own files. */
extern struct interceptors rxe_like_check_interceptors;
/* This thread's free() of it only clears this. */
extern __thread void *spared_block __attribute__((visibility("hidden"), tls_model("initial-exec")));

#define HOOKS __atomic_load_n(&rxe_like_check_interceptors.hooks, __ATOMIC_ACQUIRE)

#endif
