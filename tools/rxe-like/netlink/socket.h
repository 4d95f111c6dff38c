/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* One netlink request and its replies. */
#ifndef SOCKET_H
#define SOCKET_H

#include <libmnl/libmnl.h>

struct exchange {
	void (*on_reply)(const struct nlmsghdr *reply, void *data);
	void *data;
	const char *error_text;		/* the kernel's own, or NULL; valid until the next call */
};

/* Returns 0, or the errno with which the kernel refused. */
int socket_exchange(int protocol, const struct nlmsghdr *message, struct exchange *exchange);

#endif
