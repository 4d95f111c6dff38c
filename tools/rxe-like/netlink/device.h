/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The module's devices, each as a JSON object. */
#ifndef DEVICE_H
#define DEVICE_H

#include "util/value.h"

struct json_object *device_list(void);
struct json_object *device_on(unsigned int ifindex);
bool device_is_local(struct json_object *device);
struct json_object *device_find(const char *name);
const char *device_name(const char *name);
struct json_object *device_survey(const char *name);

#endif
