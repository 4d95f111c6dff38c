/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* A device as a verbs program finds it. */
#ifndef PORT_H
#define PORT_H

#include <infiniband/verbs.h>

#include "util/value.h"

/* How useful an address is to a program, from worst to best. */
enum reach {
	REACH_NONE,
	REACH_LINK,
	REACH_IPV6,
	REACH_IPV4,
};

struct ibv_device *port_find(const char *device);
struct ibv_context *port_open(const char *device);
enum reach port_best_address(unsigned int ifindex);
enum reach port_best_gid(struct ibv_context *context, unsigned int ifindex,
			 struct json_object *result);

#endif
