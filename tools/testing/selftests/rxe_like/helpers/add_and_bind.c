// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: add_and_bind ROUNDS NETDEV ADDRESS...
 *
 * Add a device, bind to the next ADDRESS with no delay, and delete the device.
 * The rdma command would take longer to exit than the race lasts.
 */
#include <err.h>
#include <linux/netlink.h>
#include <netdb.h>
#include <rdma/rdma_cma.h>
#include <rdma/rdma_netlink.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "check.h"

#define DEVICE "rlrace"

struct text_attribute {
	struct nlattr header;
	char text[16];
};

#define TEXT(type, ...) { { sizeof(struct text_attribute), RDMA_NLDEV_ATTR_##type }, __VA_ARGS__ }

static void add_device(const char *netdev)
{
	struct {
		struct nlmsghdr header;
		struct text_attribute name, type, netdev;
	} request = {
		{ sizeof(request), RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, RDMA_NLDEV_CMD_NEWLINK),
		  NLM_F_REQUEST | NLM_F_ACK },
		TEXT(DEV_NAME, DEVICE), TEXT(LINK_TYPE, "rxe_like"), TEXT(NDEV_NAME),
	};
	struct {
		struct nlmsghdr header;
		struct nlmsgerr result;
	} reply;
	int fd = socket(AF_NETLINK, SOCK_RAW, NETLINK_RDMA);

	strncpy(request.netdev.text, netdev, sizeof(request.netdev.text) - 1);
	check(send(fd, &request, sizeof(request), 0) == sizeof(request));
	check(recv(fd, &reply, sizeof(reply), 0) == sizeof(reply));
	if (reply.result.error)
		errx(1, "link add: %s", strerror(-reply.result.error));
}

static void bind_at_once(const char *netdev, const char *address)
{
	struct addrinfo *info, hints = { .ai_flags = AI_NUMERICHOST };
	struct rdma_cm_id *id;

	check(!getaddrinfo(address, NULL, &hints, &info));
	check(!rdma_create_id(NULL, &id, NULL, RDMA_PS_TCP));
	add_device(netdev);
	if (rdma_bind_addr(id, info->ai_addr))
		err(1, "bind to %s", address);
	check(!strcmp(ibv_get_device_name(id->verbs->device), DEVICE));
}

int main(int argc, char **argv)
{
	if (argc < 4)
		errx(2, "usage: add_and_bind ROUNDS NETDEV ADDRESS...");

	for (int round = 0; round < atoi(argv[1]); round++) {
		int status;

		/* In a child, since librdmacm holds on to every device that it has seen. */
		if (!fork()) {
			bind_at_once(argv[2], argv[3 + round % (argc - 3)]);
			return 0;
		}
		wait(&status);
		run("rdma link delete " DEVICE);
		if (status)
			errx(1, "round %d failed", round);
	}
	return 0;
}
