// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Puts numbers, names and addresses into JSON objects, and reads them back. */
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "rxe_like_netlink.h"
#include "util/value.h"

static struct json_object *new_text(char *text)
{
	struct json_object *value = json_object_new_string(text);

	free(text);
	return value;
}

static struct json_object *new_name(const char *name, uint64_t value)
{
	return name ? json_object_new_string(name) : json_object_new_uint64(value);
}

static struct json_object *new_bits(const struct names *names, uint64_t bits)
{
	char *list = NULL;

	for (size_t bit = 0; bit < names->count; bit++) {
		char *head = list;

		if (!(bits & BIT(bit)))
			continue;
		list = format("%s%s%s", head ?: "", head ? "|" : "", name_of(names, bit));
		free(head);
	}
	return new_text(list ?: format("none"));
}

static struct json_object *new_fraction(double value)
{
	char text[32];

	snprintf(text, sizeof(text), "%.9g", value);
	return json_object_new_double_s(value, text);
}

static struct json_object *new_value(const struct field *field, uint64_t value)
{
	switch (field->form) {
	case FORM_HEX:
		return new_text(format("0x%jx", (uintmax_t)value));
	case FORM_BITS:
		return new_bits(field->names, value);
	case FORM_BOOL:
		return json_object_new_boolean(!!value);
	case FORM_ERRNO:
		return new_name(strerrorname_np(value), value);
	case FORM_PPB:
		return new_fraction((double)value / RXE_LIKE_PPB);
	default:
		return new_name(field->names ? name_of(field->names, value) : NULL, value);
	}
}

void put_field(struct json_object *object, const struct field *field, uint64_t value)
{
	json_object_object_add(object, field->key, new_value(field, value));
}

void put_number(struct json_object *object, const char *key, uint64_t value)
{
	json_object_object_add(object, key, json_object_new_uint64(value));
}

/* Writes an atomic's operand or value as one hexadecimal number. Unused words are 0. */
void put_words(struct json_object *object, const char *key, const __u64 words[RXE_LIKE_MAX_WORDS])
{
	char text[sizeof("0x") + 2 * RXE_LIKE_MAX_WIDTH];
	int i = RXE_LIKE_MAX_WORDS - 1, length;

	while (i && !words[i])
		i--;
	length = sprintf(text, "0x%jx", (uintmax_t)words[i]);
	while (i--)
		length += sprintf(text + length, "%016jx", (uintmax_t)words[i]);
	put_text(object, key, text);
}

void put_text(struct json_object *object, const char *key, const char *text)
{
	json_object_object_add(object, key, json_object_new_string(text));
}

/* Writes a GID as an IPv4 or IPv6 address. */
void put_gid(struct json_object *object, const char *key, const void *gid)
{
	char text[INET6_ADDRSTRLEN];
	struct in6_addr address;

	memcpy(&address, gid, sizeof(address));
	if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, &address.s6_addr32[3], text, sizeof(text));
	else
		inet_ntop(AF_INET6, &address, text, sizeof(text));
	put_text(object, key, text);
}

struct json_object *append_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

struct json_object *cursor_next(struct cursor *cursor)
{
	return cursor->array ? json_object_array_get_idx(cursor->array, cursor->index++) : NULL;
}

const char *get_text(struct json_object *object, const char *key)
{
	return json_object_get_string(json_object_object_get(object, key));
}

uint64_t get_number(struct json_object *object, const char *key)
{
	return json_object_get_uint64(json_object_object_get(object, key));
}
