// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Opens a device as a program would, and picks the address and GID index to use. */
#include <err.h>
#include <errno.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>

#include "host/port.h"
#include "util/text.h"

#define PORT 1

/* Fails with ENODEV if libibverbs does not list the device, as when it has no provider. */
struct ibv_device *port_find(const char *device)
{
	struct ibv_device **list = ibv_get_device_list(NULL);

	for (; list && *list; list++)
		if (!strcmp(ibv_get_device_name(*list), text_unescape(device)))
			return *list;
	errno = ENODEV;
	return NULL;
}

struct ibv_context *port_open(const char *device)
{
	struct ibv_device *found = port_find(device);

	return found ? ibv_open_device(found) : NULL;
}

/* Converts an IP address to the form of a GID. Returns false for any other address. */
static bool to_gid(const struct sockaddr *address, struct in6_addr *gid)
{
	if (address && address->sa_family == AF_INET6) {
		*gid = ((const struct sockaddr_in6 *)address)->sin6_addr;
		return true;
	}
	if (!address || address->sa_family != AF_INET)
		return false;
	*gid = (struct in6_addr){ .s6_addr16[5] = 0xffff };
	gid->s6_addr32[3] = ((const struct sockaddr_in *)address)->sin_addr.s_addr;
	return true;
}

static enum reach reach_of(const struct in6_addr *address)
{
	if (IN6_IS_ADDR_V4MAPPED(address))
		return REACH_IPV4;
	return IN6_IS_ADDR_LINKLOCAL(address) ? REACH_LINK : REACH_IPV6;
}

/* The best reach among a netdev's addresses in this namespace. With a @gid, only that counts. */
static enum reach best_reach(unsigned int ifindex, const union ibv_gid *gid)
{
	enum reach best = REACH_NONE;
	struct in6_addr address;
	struct ifaddrs *all;

	if (getifaddrs(&all))
		err(EXIT_FAILURE, "cannot list the network interfaces");
	for (const struct ifaddrs *ifa = all; ifa; ifa = ifa->ifa_next)
		if (to_gid(ifa->ifa_addr, &address) && reach_of(&address) > best &&
		    (!gid || !memcmp(gid, &address, sizeof(address))) &&
		    if_nametoindex(ifa->ifa_name) == ifindex)
			best = reach_of(&address);
	freeifaddrs(all);
	return best;
}

enum reach port_best_address(unsigned int ifindex)
{
	return best_reach(ifindex, NULL);
}

/*
 * Puts the "address" and the "gid_index" that a program should use into @result. The table
 * also holds the GIDs of other namespaces, which do not count. Unless @ifindex is 0, only
 * the GIDs of that netdev do.
 */
enum reach port_best_gid(struct ibv_context *context, unsigned int ifindex,
			 struct json_object *result)
{
	enum reach best = REACH_NONE;
	struct ibv_port_attr port;

	if (ibv_query_port(context, PORT, &port))
		return REACH_NONE;
	for (int index = 0; index < port.gid_tbl_len; index++) {
		struct ibv_gid_entry entry;
		enum reach reach;

		if (ibv_query_gid_ex(context, PORT, index, &entry, 0) ||
		    (ifindex && entry.ndev_ifindex != ifindex))
			continue;
		reach = best_reach(entry.ndev_ifindex, &entry.gid);
		if (reach <= best)
			continue;
		best = reach;
		put_gid(result, "address", &entry.gid);
		put_number(result, "gid_index", index);
	}
	return best;
}
