// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends a netlink request and reads its replies. Sockets stay open until the program ends. */
#include <err.h>
#include <stdlib.h>

#include "netlink/socket.h"

/* The kernel sends no larger batch of a dump. */
#define RECEIVE_SIZE 32768

static struct mnl_socket *get_socket(int protocol)
{
	static struct mnl_socket *sockets[MAX_LINKS];
	struct mnl_socket *sock = sockets[protocol];
	int on = 1;

	if (sock)
		return sock;
	sock = mnl_socket_open2(protocol, SOCK_CLOEXEC);
	if (!sock || mnl_socket_setsockopt(sock, NETLINK_EXT_ACK, &on, sizeof(on)) ||
	    mnl_socket_setsockopt(sock, NETLINK_CAP_ACK, &on, sizeof(on)))
		err(EXIT_FAILURE, "cannot open a netlink socket");
	sockets[protocol] = sock;
	return sock;
}

/* An ACK and the end of a dump both start with an error number, and may explain it. */
static int read_error(const struct nlmsghdr *reply, struct exchange *exchange)
{
	size_t fixed = reply->nlmsg_type == NLMSG_DONE ? sizeof(int) : sizeof(struct nlmsgerr);
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, fixed) {
		if (mnl_attr_get_type(attr) == NLMSGERR_ATTR_MSG)
			exchange->error_text = mnl_attr_get_str(attr);
	}
	return -*(int *)mnl_nlmsg_get_payload(reply);
}

int socket_exchange(int protocol, const struct nlmsghdr *message, struct exchange *exchange)
{
	static struct nlmsghdr buffer[RECEIVE_SIZE / sizeof(struct nlmsghdr)];
	struct mnl_socket *sock = get_socket(protocol);

	if (mnl_socket_sendto(sock, message, message->nlmsg_len) < 0)
		err(EXIT_FAILURE, "cannot send to the kernel");
	for (;;) {
		int len = mnl_socket_recvfrom(sock, buffer, sizeof(buffer));
		const struct nlmsghdr *reply = buffer;

		if (len < 0)
			err(EXIT_FAILURE, "cannot receive from the kernel");
		for (; mnl_nlmsg_ok(reply, len); reply = mnl_nlmsg_next(reply, &len)) {
			if (reply->nlmsg_type < NLMSG_MIN_TYPE)
				return read_error(reply, exchange);
			exchange->on_reply(reply, exchange->data);
		}
	}
}
