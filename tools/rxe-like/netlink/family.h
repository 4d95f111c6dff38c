/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Requests to the module, one at a time. A refusal ends the program. */
#ifndef FAMILY_H
#define FAMILY_H

#include "netlink/attrs.h"

struct request {
	struct nlmsghdr header;
	char payload[1024];	/* enough for every attribute once */
};

bool module_present(void);
struct nlmsghdr *request_start(struct request *request, enum rxe_like_cmd command);
struct json_object *request_send(struct nlmsghdr *message, const char *device);
struct json_object *request_dump(enum rxe_like_cmd command, const char *device);

#endif
