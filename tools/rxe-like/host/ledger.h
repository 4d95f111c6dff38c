/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The list of what "up" has made, so that "down" removes that and nothing else. */
#ifndef LEDGER_H
#define LEDGER_H

#include "util/value.h"

void ledger_lock(void);

/* Each of these returns the entry that would stand for the thing as it exists now. */
const char *ledger_module(const char *name);
const char *ledger_netdev(const char *name);
const char *ledger_device(struct json_object *device);

void ledger_add(const char *entry);
bool ledger_has(const char *entry);
void ledger_remove(const char *entry);

#endif
