// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Asks the RDMA core through netlink, which answers for the caller's network
 * namespace. sysfs would answer for the namespace of whoever mounted it.
 */
#include <errno.h>
#include <rdma/rdma_netlink.h>
#include <string.h>

#include "netlink/family.h"
#include "netlink/rdma.h"
#include "netlink/socket.h"
#include "util/text.h"

/* Collects the attributes of the reply about @name, or of the only reply if that is NULL. */
struct answer {
	const char *name;
	bool found;
	uint32_t index;
	bool shared;
	struct node node;
};

static struct nlmsghdr *start(struct request *request, unsigned int command, uint16_t flags)
{
	struct nlmsghdr *message = mnl_nlmsg_put_header(memset(request, 0, sizeof(*request)));

	message->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	message->nlmsg_flags = NLM_F_REQUEST | flags;
	return message;
}

static void read_answer(const struct nlmsghdr *reply, void *data)
{
	struct answer *wanted = data, answer = { .found = !wanted->name };
	const struct nlattr *attr;

	mnl_attr_for_each(attr, reply, 0) {
		switch (mnl_attr_get_type(attr)) {
		case RDMA_NLDEV_ATTR_DEV_NAME:
			if (wanted->name)
				answer.found = !strcmp(mnl_attr_get_str(attr), wanted->name);
			break;
		case RDMA_NLDEV_ATTR_DEV_INDEX:
			answer.index = mnl_attr_get_u32(attr);
			break;
		case RDMA_NLDEV_SYS_ATTR_NETNS_MODE:
			answer.shared = mnl_attr_get_u8(attr);
			break;
		case RDMA_NLDEV_ATTR_CHARDEV_NAME:
			answer.node.path = format("/dev/infiniband/%s", mnl_attr_get_str(attr));
			break;
		case RDMA_NLDEV_ATTR_CHARDEV:
			answer.node.number = mnl_attr_get_u64(attr);
			break;
		}
	}
	answer.name = wanted->name;
	if (answer.found)
		*wanted = answer;
}

static int ask(const struct nlmsghdr *message, struct answer *answer)
{
	return socket_exchange(NETLINK_RDMA, message, &(struct exchange){ read_answer, answer });
}

static struct answer find_device(const char *device)
{
	struct answer answer = { text_unescape(device) };
	struct request request;

	ask(start(&request, RDMA_NLDEV_CMD_GET, NLM_F_DUMP), &answer);
	return answer;
}

/* Does this namespace see a device of that name, from any driver? */
bool rdma_has_device(const char *device)
{
	return find_device(device).found;
}

/* In exclusive mode, other namespaces may have devices that this one cannot see. */
bool rdma_hides_devices(void)
{
	struct answer answer = {};
	struct request request;

	ask(start(&request, RDMA_NLDEV_CMD_SYS_GET, NLM_F_ACK), &answer);
	return !answer.shared;
}

/* Finds the node through which programs open @device. Fails if ib_uverbs is not available. */
bool rdma_find_node(const char *device, struct node *node)
{
	struct request request;
	struct nlmsghdr *message = start(&request, RDMA_NLDEV_CMD_GET_CHARDEV, NLM_F_ACK);
	struct answer answer = {}, found = find_device(device);

	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, found.index);
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_CHARDEV_TYPE, "uverbs");
	if (!found.found || ask(message, &answer))
		return false;
	*node = answer.node;
	return true;
}

static void read_counter(const struct nlattr *entry, struct json_object *counters)
{
	const struct nlattr *attr;
	const char *name = NULL;

	mnl_attr_for_each_nested(attr, entry) {
		if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_NAME)
			name = mnl_attr_get_str(attr);
		else if (mnl_attr_get_type(attr) == RDMA_NLDEV_ATTR_STAT_HWCOUNTER_ENTRY_VALUE)
			put_number(counters, name, mnl_attr_get_u64(attr));
	}
}

static void read_counters(const struct nlmsghdr *reply, void *counters)
{
	const struct nlattr *attr, *entry;

	mnl_attr_for_each(attr, reply, 0) {
		if (mnl_attr_get_type(attr) != RDMA_NLDEV_ATTR_STAT_HWCOUNTERS)
			continue;
		mnl_attr_for_each_nested(entry, attr)
			read_counter(entry, counters);
	}
}

/* Returns the port's counters by name, as "rdma statistic" has them; none if the device is gone. */
struct json_object *rdma_counters(const char *device)
{
	struct exchange exchange = { read_counters, json_object_new_object() };
	struct request request;
	struct nlmsghdr *message = start(&request, RDMA_NLDEV_CMD_STAT_GET, NLM_F_ACK);
	struct answer found = find_device(device);

	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, found.index);
	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_PORT_INDEX, 1);
	if (found.found)
		socket_exchange(NETLINK_RDMA, message, &exchange);
	return exchange.data;
}

/* @netdev is the kernel's own spelling. */
int rdma_add_link(const char *device, const char *type, const char *netdev)
{
	struct request request;
	struct nlmsghdr *message = start(&request, RDMA_NLDEV_CMD_NEWLINK, NLM_F_ACK);

	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_DEV_NAME, text_unescape(device));
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_LINK_TYPE, type);
	mnl_attr_put_strz(message, RDMA_NLDEV_ATTR_NDEV_NAME, netdev);
	return ask(message, &(struct answer){});
}

int rdma_delete_link(const char *device)
{
	struct request request;
	struct nlmsghdr *message = start(&request, RDMA_NLDEV_CMD_DELLINK, NLM_F_ACK);
	struct answer found = find_device(device);

	mnl_attr_put_u32(message, RDMA_NLDEV_ATTR_DEV_INDEX, found.index);
	return found.found ? ask(message, &(struct answer){}) : ENODEV;
}
