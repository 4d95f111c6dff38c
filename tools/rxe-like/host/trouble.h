/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The troubles that both "up" and "doctor" report. */
#ifndef TROUBLE_H
#define TROUBLE_H

#include "util/value.h"

/* There is no trouble if @message is NULL. */
struct trouble {
	const char *message;
	const char *remedy;
};

struct trouble trouble_with_node(const char *path);
struct trouble trouble_with_uverbs(const char *device);
struct trouble trouble_with_provider(int error);
struct trouble trouble_with_link_type(struct json_object *device);
struct trouble trouble_with_hardware(struct json_object *device);

#endif
