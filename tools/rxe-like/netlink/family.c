// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Sends requests to the module's generic netlink family, and returns the replies as JSON. */
#include <err.h>
#include <errno.h>
#include <linux/genetlink.h>
#include <stdlib.h>
#include <string.h>

#include "netlink/family.h"
#include "netlink/socket.h"
#include "util/text.h"

#define DUMPS (BIT(RXE_LIKE_CMD_DEV_GET) | BIT(RXE_LIKE_CMD_QP_GET) | \
	       BIT(RXE_LIKE_CMD_FAULT_GET) | BIT(RXE_LIKE_CMD_WHY_GET) | \
	       BIT(RXE_LIKE_CMD_WATCH_GET) | BIT(RXE_LIKE_CMD_UNCHECKED_GET))

static uint16_t family;

static struct nlmsghdr *start(struct request *request, uint8_t command, uint16_t flags)
{
	struct nlmsghdr *message = memset(request, 0, sizeof(*request));
	struct genlmsghdr *genl;

	mnl_nlmsg_put_header(message)->nlmsg_flags = NLM_F_REQUEST | flags;
	genl = mnl_nlmsg_put_extra_header(message, sizeof(*genl));
	genl->cmd = command;
	genl->version = RXE_LIKE_GENL_VERSION;
	return message;
}

static void read_family(const struct nlmsghdr *reply, void *data)
{
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, GENL_HDRLEN) {
		if (mnl_attr_get_type(attr) == CTRL_ATTR_FAMILY_ID)
			family = mnl_attr_get_u16(attr);
	}
}

bool module_present(void)
{
	struct exchange exchange = { read_family };
	struct request request;
	struct nlmsghdr *message;

	if (family)
		return true;
	message = start(&request, CTRL_CMD_GETFAMILY, NLM_F_ACK);
	message->nlmsg_type = GENL_ID_CTRL;
	mnl_attr_put_strz(message, CTRL_ATTR_FAMILY_NAME, RXE_LIKE_GENL_NAME);
	socket_exchange(NETLINK_GENERIC, message, &exchange);
	return family;
}

/* This asks nothing of the kernel yet, so that mistyped arguments are reported first. */
struct nlmsghdr *request_start(struct request *request, enum rxe_like_cmd command)
{
	return start(request, command, BIT(command) & DUMPS ? NLM_F_DUMP : NLM_F_ACK);
}

static void collect(const struct nlmsghdr *reply, void *replies)
{
	attrs_decode(reply, append_object(replies));
}

/* Returns an array with an object for each reply. @device is spelled as it is printed. */
struct json_object *request_send(struct nlmsghdr *message, const char *device)
{
	struct exchange exchange = { collect, json_object_new_array() };
	int error;

	if (!module_present())
		errx(EXIT_NOT_FOUND, "the rxe_like module is not loaded; try 'rxe-like up'");
	message->nlmsg_type = family;
	if (device) {
		char *bytes = text_unescape(device);

		mnl_attr_put_strz(message, RXE_LIKE_A_DEV, bytes);
		free(bytes);
	}
	error = socket_exchange(NETLINK_GENERIC, message, &exchange);
	if (error)
		errx(exit_status(error), "%s: %s", device ?: RXE_LIKE_GENL_NAME,
		     exchange.error_text ?: strerror(error));
	return exchange.data;
}

struct json_object *request_dump(enum rxe_like_cmd command, const char *device)
{
	struct request request;

	return request_send(request_start(&request, command), device);
}
