// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Prints a result as text or as JSON. */
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/print.h"

#define PARAGRAPH_WIDTH 76

static bool json;

void print_as_json(void)
{
	json = true;
}

static void flush(void)
{
	if (fflush(stdout) || ferror(stdout))
		err(EXIT_FAILURE, "cannot write the output");
}

/* JSON takes one line, so that a stream of it can be read line by line. */
static void print_line(struct json_object *object, print_fn *as_text)
{
	if (json)
		puts(json_object_to_json_string_ext(object, JSON_C_TO_STRING_NOSLASHESCAPE));
	else
		as_text(object);
}

void print_one(struct json_object *object, print_fn *as_text)
{
	print_line(object, as_text);
	flush();
}

/* Prints a part of a stream, in which each object is a result of its own. */
void print_each(struct json_object *array, print_fn *as_text)
{
	struct json_object *object;

	for_each_item(object, array)
		print_line(object, as_text);
	flush();
}

void print_all(struct json_object *array, print_fn *as_text)
{
	(json ? print_one : print_each)(array, as_text);
}

/* Finishes a line with "key value" pairs, as ip(8) does. Skips nested objects and arrays. */
void print_pairs(struct json_object *object, const char *except)
{
	json_object_object_foreach(object, key, value)
		if (strcmp(key, except) && !json_object_is_type(value, json_type_object) &&
		    !json_object_is_type(value, json_type_array))
			printf(" %s %s", key, json_object_get_string(value));
	putchar('\n');
}

/* @layout is strftime()'s, and ends with the seconds. */
void print_time(uint64_t ns, const char *layout, int decimals)
{
	time_t seconds = ns / NSEC_PER_SEC;
	char clock[32], fraction[16];
	struct tm local;

	strftime(clock, sizeof(clock), layout, localtime_r(&seconds, &local));
	snprintf(fraction, sizeof(fraction), "%09d", (int)(ns % NSEC_PER_SEC));
	printf("%s.%.*s", clock, decimals, fraction);
}

/* Prints @text indented. It wraps only on a terminal, so that grep finds whole sentences. */
void print_paragraph(const char *text)
{
	bool wrap = isatty(STDOUT_FILENO);

	while (*text) {
		const char *end = text + strlen(text);

		if (wrap && end - text > PARAGRAPH_WIDTH)
			end = memrchr(text, ' ', PARAGRAPH_WIDTH) ?: end;
		printf("    %.*s\n", (int)(end - text), text);
		text = end + !!*end;
	}
}
