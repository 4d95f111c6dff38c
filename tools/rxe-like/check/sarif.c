// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Writes findings as SARIF 2.1.0, which GitHub shows on the lines of a pull request. */
#include <ctype.h>
#include <libgen.h>
#include <string.h>
#include <unistd.h>

#include "check/check.h"
#include "util/text.h"

static struct json_object *put_object(struct json_object *parent, const char *key)
{
	struct json_object *object = json_object_new_object();

	json_object_object_add(parent, key, object);
	return object;
}

static struct json_object *put_array(struct json_object *parent, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(parent, key, array);
	return array;
}

static void put_message(struct json_object *parent, const char *key, const char *text)
{
	put_text(put_object(parent, key), "text", text);
}

/* The top of the git work tree that holds the current directory, or else that directory. */
static const char *source_root(void)
{
	static char *root;

	if (root)
		return root;
	root = getcwd(NULL, 0) ?: format("/");
	for (char *path = format("%s", root); strlen(path) > 1; path = dirname(path)) {
		if (exists(format("%s/.git", path))) {
			root = path;
			break;
		}
	}
	return root;
}

/* A frame's source file, relative to the root if it lies there. NULL if it has none. */
static const char *source_of(struct json_object *frame)
{
	const char *file = get_text(frame, "file"), *directory = get_text(frame, "directory");
	size_t length = strlen(source_root());
	char *path;

	if (!file)
		return NULL;
	path = text_unescape(directory ? format("%s/%s", directory, file) : file);
	path = realpath(path, NULL) ?: path;
	return strncmp(path, source_root(), length) || path[length] != '/' ? path :
									     path + length + 1;
}

static char *uri_of(const char *path)
{
	char *uri = format("%s", *path == '/' ? "file://" : "");

	for (const unsigned char *c = (const unsigned char *)path; *c; c++)
		uri = format(isalnum(*c) || strchr("/-._~", *c) ? "%s%c" : "%s%%%02X", uri, *c);
	return uri;
}

static void put_location(struct json_object *location, struct json_object *frame)
{
	struct json_object *physical = put_object(location, "physicalLocation");
	const char *source = source_of(frame);

	put_text(put_object(physical, "artifactLocation"), "uri",
		 uri_of(source ?: text_unescape(get_text(frame, "object") ?: "unknown")));
	put_number(put_object(physical, "region"), "startLine", get_number(frame, "line") ?: 1);
}

/* The innermost frame in the project's own sources, or else in the program. It may be NULL. */
static struct json_object *frame_to_show(struct json_object *call)
{
	struct json_object *frame, *fallback = NULL;

	for_each_item(frame, json_object_object_get(call, "stack")) {
		if (frame_is_library(frame))
			continue;
		if (source_of(frame) && *source_of(frame) != '/')
			return frame;
		fallback = fallback ?: frame;
	}
	return fallback;
}

static void add_calls(struct json_object *result, struct json_object *calls)
{
	struct json_object *related = put_array(result, "relatedLocations"), *call, *frame;
	struct json_object *stacks = put_array(result, "stacks");

	for_each_item(call, calls) {
		struct json_object *location = append_object(related);
		struct json_object *stack = append_object(stacks);
		struct json_object *frames = put_array(stack, "frames");

		put_number(location, "id", json_object_array_length(related));
		put_message(location, "message", get_text(call, "role"));
		put_location(location, frame_to_show(call));
		put_message(stack, "message", get_text(call, "role"));
		for_each_item(frame, json_object_object_get(call, "stack")) {
			location = put_object(append_object(frames), "location");
			put_message(location, "message", get_text(frame, "function") ?: "?");
			put_location(location, frame);
		}
	}
}

static void add_result(struct json_object *results, struct json_object *finding)
{
	struct json_object *result = append_object(results), *call;
	struct json_object *calls = json_object_object_get(finding, "calls");
	char *text = format("%s %s", get_text(finding, "what"), get_text(finding, "fix"));
	int id = 0;

	/* GitHub shows a related location only where the message links to it. */
	for_each_item(call, calls)
		text = format("%s [%s here](%d).", text, get_text(call, "role"), ++id);
	put_text(result, "ruleId", get_text(finding, "kind"));
	put_text(result, "level", get_number(finding, "note") ? "note" : "error");
	put_message(result, "message", text);
	put_number(result, "occurrenceCount", get_number(finding, "count") ?: 1);
	put_location(append_object(put_array(result, "locations")),
		     frame_to_show(json_object_array_get_idx(calls, 0)));
	add_calls(result, calls);
}

/* GitHub ignores a result's suppressions, so those that have one are left out. */
struct json_object *sarif_of(struct json_object *findings)
{
	struct json_object *sarif = json_object_new_object();
	struct json_object *run, *driver, *rules, *results, *finding;

	put_text(sarif, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
	put_text(sarif, "version", "2.1.0");
	run = append_object(put_array(sarif, "runs"));
	driver = put_object(put_object(run, "tool"), "driver");
	put_text(driver, "name", "rxe-like check");
	rules = put_array(driver, "rules");
	for (const struct kind *kind = finding_kinds; kind < finding_kinds + CHECK_KINDS; kind++) {
		struct json_object *rule = append_object(rules);

		put_text(rule, "id", kind->name);
		put_message(rule, "shortDescription", kind->name);
		put_message(rule, "fullDescription", kind->why);
		put_message(rule, "help", kind->fix);
	}
	results = put_array(run, "results");
	for_each_item(finding, findings)
		if (!get_text(finding, "suppressed"))
			add_result(results, finding);
	return sarif;
}
