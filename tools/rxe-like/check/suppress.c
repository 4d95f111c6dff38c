// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Suppressions: the user's, and those for well-known programs. */
#include <err.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "util/text.h"

#define ANY_KIND	(-1)
#define BLANKS		" \t"
#define UTF8_BOM	"\xef\xbb\xbf"

struct suppression {
	int kind;
	const char *pattern;
	const char *reason;
};

static const struct suppression shipped[] = {
	{ CHECK_OVERLAP, "ib_@(send|read)_@(bw|lat)",
	  "perftest receives into one buffer, and never looks at the data" },
	{ CHECK_OVERLAP, "qperf", "qperf receives into one buffer, and never looks at the data" },
	{ CHECK_OVERLAP, "@(ibv_@(srq|xsrq)_pingpong|ucmatose|udaddy|mckey)",
	  "this example of rdma-core receives into one buffer, and only counts messages" },
};

static struct suppression *given;
static size_t given_count;

static void parse_line(char *line, const char *where)
{
	char *kind, *pattern;
	int value;

	line = trim(strsep(&line, "#"));
	if (!*line)
		return;
	kind = strsep(&line, BLANKS);
	pattern = line ? trim(line) : NULL;
	value = strcmp(kind, "*") ? name_find(&finding_names, kind) : ANY_KIND;
	if (value < 0 && strcmp(kind, "*"))
		errx(EXIT_USAGE, "%s: unknown finding '%s'; choose from: *%s", where,
		     text_escape(kind), name_choices(&finding_names, 0));
	/* Only the names of C++ have blanks, as in "(anonymous namespace)::f". */
	if (!pattern || (strpbrk(pattern, BLANKS) && !strpbrk(pattern, ":<")))
		errx(EXIT_USAGE, "%s: expected a kind of finding and one function", where);
	given = reallocarray(given, given_count + 1, sizeof(*given));
	if (!given)
		err(EXIT_FAILURE, NULL);
	given[given_count++] = (struct suppression){ value, text_escape(pattern), where };
}

void suppressions_read(const char *path)
{
	FILE *file = fopen(path, "re");
	char *text = NULL, *line;
	const char *line_end;
	size_t room = 0;
	ssize_t size;

	size = file ? getdelim(&text, &room, '\0', file) : -1;
	if (!file || ferror(file))
		err(EXIT_USAGE, "cannot read %s", path);
	fclose(file);
	if (size <= 0)
		return;
	if (!text[size - 1])
		errx(EXIT_USAGE, "%s is not UTF-8 text; is it UTF-16?", path);
	if (!strncmp(text, UTF8_BOM, strlen(UTF8_BOM)))
		text += strlen(UTF8_BOM);
	line_end = strchr(text, '\n') ? "\n" : "\r";
	for (int number = 1; (line = strsep(&text, line_end)); number++)
		parse_line(line, format("%s:%d", text_escape(path), number));
}

/* A pattern may leave out any of a function's outer classes and namespaces. */
static bool matches_function(const char *pattern, const char *name)
{
	while (name && fnmatch(pattern, name, FNM_EXTMATCH)) {
		name = strstr(name, "::");
		name = name ? name + strlen("::") : NULL;
	}
	return name;
}

static bool matches(const struct suppression *suppression, enum check_kind kind,
		    struct json_object *calls)
{
	struct json_object *call, *frame;

	if (suppression->kind != ANY_KIND && suppression->kind != (int)kind)
		return false;
	for_each_item(call, calls) {
		for_each_item(frame, json_object_object_get(call, "stack")) {
			if (matches_function(suppression->pattern, get_text(frame, "function")) ||
			    !fnmatch(suppression->pattern, basename(get_text(frame, "object")),
				     FNM_EXTMATCH))
				return true;
		}
	}
	return false;
}

/* Returns why a finding is silenced, or NULL. */
const char *suppression_of(enum check_kind kind, struct json_object *calls)
{
	for (size_t i = 0; i < given_count; i++)
		if (matches(&given[i], kind, calls))
			return given[i].reason;
	for (size_t i = 0; i < ARRAY_SIZE(shipped); i++)
		if (matches(&shipped[i], kind, calls))
			return shipped[i].reason;
	return NULL;
}
