/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Whatever is printed is first built as JSON, so that both forms hold the same facts. */
#ifndef VALUE_H
#define VALUE_H

#include <json-c/json.h>

#include "rxe_like_atomic.h"
#include "util/lookup.h"

enum form {
	FORM_DECIMAL,	/* or its name, if the field has names */
	FORM_HEX,	/* a string, because many JSON parsers round 64-bit numbers */
	FORM_BITS,
	FORM_BOOL,
	FORM_ERRNO,
	FORM_PPB,
};

struct field {
	const char *key;
	enum form form;
	const struct names *names;
};

struct cursor {
	struct json_object *array;	/* NULL counts as empty */
	size_t index;
};

#define for_each_item(item, items) \
	for (struct cursor cursor_ = { items }; ((item) = cursor_next(&cursor_));)

struct json_object *cursor_next(struct cursor *cursor);

void put_field(struct json_object *object, const struct field *field, uint64_t value);
void put_number(struct json_object *object, const char *key, uint64_t value);
void put_words(struct json_object *object, const char *key, const __u64 words[RXE_LIKE_MAX_WORDS]);
void put_text(struct json_object *object, const char *key, const char *text);
void put_gid(struct json_object *object, const char *key, const void *gid);
struct json_object *append_object(struct json_object *array);

/* These return NULL and 0 for a key that is absent. Any value can be read as text. */
const char *get_text(struct json_object *object, const char *key);
uint64_t get_number(struct json_object *object, const char *key);

#endif
