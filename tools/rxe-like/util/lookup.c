// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Looks names up as users type them: in any case, with - for _, and with or without a prefix. */
#include <ctype.h>
#include <err.h>
#include <stdlib.h>

#include "util/lookup.h"

const char *name_of(const struct names *names, uint64_t value)
{
	if (value >= names->count)
		return NULL;
	return *(const char *const *)((const char *)names->table + value * names->entry_size);
}

static int fold(unsigned char c)
{
	return c == '-' || c == ' ' ? '_' : tolower(c);
}

/* Returns what follows @start in @text, or NULL if @text starts otherwise. */
static const char *skip(const char *text, const char *start)
{
	while (*start)
		if (fold(*text++) != fold(*start++))
			return NULL;
	return text;
}

static bool is_name(const char *text, const char *name)
{
	const char *rest = name ? skip(text, name) : NULL;

	return rest && !*rest;
}

static int find_bare(const struct names *names, const char *text)
{
	for (size_t value = 0; value < names->count; value++)
		if (is_name(text, name_of(names, value)))
			return value;
	for (const struct alias *alias = names->aliases; alias && alias->name; alias++)
		if (is_name(text, alias->name))
			return alias->value;
	return -1;
}

/* Returns the value that @text names, or -1. */
int name_find(const struct names *names, const char *text)
{
	for (size_t i = 0; i < ARRAY_SIZE(names->prefixes) && names->prefixes[i]; i++) {
		const char *rest = skip(text, names->prefixes[i]);

		if (rest)
			return find_bare(names, rest);
	}
	return find_bare(names, text);
}

/* Lists the names, each after a space. @mask has a bit for each value wanted, or is 0 for all. */
const char *name_choices(const struct names *names, unsigned int mask)
{
	const char *choices = "";

	for (size_t value = 0; value < names->count; value++)
		if (name_of(names, value) && (!mask || (value < 32 && mask & BIT(value))))
			choices = format("%s %s", choices, name_of(names, value));
	return choices;
}

/* Exits with the list of valid names. @text is NULL if the user gave none. */
void name_refuse(const struct names *names, const char *text)
{
	const char *choices = name_choices(names, 0);

	if (!text)
		errx(EXIT_USAGE, "missing %s; choose from:%s", names->what, choices);
	errx(EXIT_USAGE, "unknown %s '%s'; choose from:%s", names->what, text, choices);
}

unsigned int name_parse(const struct names *names, const char *text)
{
	int value = text ? name_find(names, text) : -1;

	if (value < 0)
		name_refuse(names, text);
	return value;
}
