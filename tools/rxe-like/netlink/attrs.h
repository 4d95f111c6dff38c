/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Writes and reads the module's netlink attributes. */
#ifndef ATTRS_H
#define ATTRS_H

#include <libmnl/libmnl.h>

#include "rxe_like_netlink.h"
#include "util/value.h"

void attr_put(struct nlmsghdr *message, enum rxe_like_attr type, uint64_t value);
void attr_put_range(struct nlmsghdr *message, const char *text);
void attrs_decode(const struct nlmsghdr *message, struct json_object *object);

#endif
