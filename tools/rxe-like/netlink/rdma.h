/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Requests to the kernel's RDMA core. Device names are spelled as they are printed. */
#ifndef RDMA_H
#define RDMA_H

#include <sys/types.h>

#include "util/value.h"

/* A character device, as the kernel has it. */
struct node {
	const char *path;
	dev_t number;
};

bool rdma_has_device(const char *device);
bool rdma_hides_devices(void);
bool rdma_find_node(const char *device, struct node *node);
struct json_object *rdma_counters(const char *device);

/* These return 0 or an errno. */
int rdma_add_link(const char *device, const char *type, const char *netdev);
int rdma_delete_link(const char *device);

#endif
