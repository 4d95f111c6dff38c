/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sets of names: what a user may type for a number, and what is printed for it. */
#ifndef LOOKUP_H
#define LOOKUP_H

#include <stddef.h>

#include "util/util.h"

struct alias {
	const char *name;
	unsigned int value;
};

/* Each entry of @table starts with a name or NULL, and the entry's index is that name's value. */
struct names {
	const char *what;
	const void *table;
	size_t entry_size;
	size_t count;
	const char *prefixes[3];	/* such as "IBV_WC_", which users may type */
	const struct alias *aliases;	/* accepted but not listed; ends with an empty one */
};

#define NAMES(kind, ...)							\
	.what = kind, .table = __VA_ARGS__, .entry_size = sizeof(*(__VA_ARGS__)),	\
	.count = ARRAY_SIZE(__VA_ARGS__)

const char *name_of(const struct names *names, uint64_t value);
int name_find(const struct names *names, const char *text);
const char *name_choices(const struct names *names, unsigned int mask);
unsigned int name_parse(const struct names *names, const char *text);
__attribute__((noreturn)) void name_refuse(const struct names *names, const char *text);

#endif
