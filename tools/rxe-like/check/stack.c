// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns the addresses of a checked program's stacks into functions, files and lines. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "check/check.h"
#include "util/text.h"

struct stack {
	uint32_t id;
	char *raw;			/* as logged */
	size_t size;
	struct json_object *frames;	/* made when first wanted */
};

struct binary {
	char *path;
	Dwfl_Module *module;		/* NULL if it cannot be read */
};

/* A place in a source file. */
struct line {
	const char *file;
	int number;
};

static void *stacks;

static void *copy_of(const void *data, size_t size)
{
	return memcpy(format("%*s", (int)size, ""), data, size);
}

static int compare_stacks(const void *a, const void *b)
{
	return memcmp(a, b, sizeof(uint32_t));
}

static int compare_binaries(const void *a, const void *b)
{
	return strcmp(((const struct binary *)a)->path, ((const struct binary *)b)->path);
}

void stack_add(uint32_t id, const char *frames, size_t size)
{
	struct stack stack = { id, copy_of(frames, size), size };

	tsearch(copy_of(&stack, sizeof(stack)), &stacks, compare_stacks);
}

/* Each file is taken as if it were loaded at 0, since the addresses are relative to it. */
static Dwfl_Module *module_of(char *path)
{
	static const Dwfl_Callbacks callbacks = {
		.find_debuginfo = dwfl_standard_find_debuginfo,
		.section_address = dwfl_offline_section_address,
	};
	struct binary binary = { path }, **known;
	static void *binaries;
	Dwfl *dwfl;

	known = tfind(&binary, &binaries, compare_binaries);
	if (known)
		return (*known)->module;
	dwfl = dwfl_begin(&callbacks);
	binary.module = dwfl_report_elf(dwfl, path, path, -1, 0, true);
	dwfl_report_end(dwfl, NULL, NULL);
	tsearch(copy_of(&binary, sizeof(binary)), &binaries, compare_binaries);
	return binary.module;
}

static void put_escaped(struct json_object *frame, const char *key, const char *bytes)
{
	char *text = bytes ? text_escape(bytes) : NULL;

	if (text)
		put_text(frame, key, text);
	free(text);
}

static void add_frame(struct json_object *frames, const char *path, uint64_t address,
		      const char *function, struct line line)
{
	struct json_object *frame = append_object(frames);

	put_escaped(frame, "function", function);
	put_escaped(frame, "file", line.file);
	if (line.file)
		put_number(frame, "line", line.number);
	put_escaped(frame, "object", path);
	put_field(frame, &(struct field){ "offset", FORM_HEX }, address);
}

/* Adds a frame of which no more than a symbol is known, if that. */
void frames_add_symbol(struct json_object *frames, const char *path, uint64_t address,
		       const char *function)
{
	add_frame(frames, path, address, function, (struct line){});
}

/* dwfl_module_addrdie() needs a table that clang does not write. */
static Dwarf_Die *unit_at(Dwfl_Module *module, uint64_t address, Dwarf_Addr *bias)
{
	Dwarf_Die *unit = NULL;

	do {
		unit = dwfl_module_nextcu(module, unit, bias);
	} while (unit && dwarf_haspc(unit, address - *bias) != 1);
	return unit;
}

static struct line caller_of(Dwarf_Die *unit, Dwarf_Die *inlined)
{
	Dwarf_Word file, number;
	Dwarf_Attribute attr;
	Dwarf_Files *files;

	if (dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attr), &file) ||
	    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attr), &number) ||
	    dwarf_getsrcfiles(unit, &files, NULL))
		return (struct line){};
	return (struct line){ dwarf_filesrc(files, file, NULL, NULL), number };
}

/* Adds a frame for the function at @address, and for each that it was inlined into. */
void frames_add(struct json_object *frames, char *path, uint64_t address)
{
	Dwfl_Module *module = module_of(path);
	Dwarf_Die *unit, *innermost = NULL, *scopes = NULL;
	const char *function = NULL;
	struct line line = {};
	Dwarf_Addr bias;
	int count = 0;

	unit = module ? unit_at(module, address, &bias) : NULL;
	if (unit) {
		Dwarf_Line *row = dwarf_getsrc_die(unit, address - bias);

		line.file = dwarf_linesrc(row, NULL, NULL);
		dwarf_lineno(row, &line.number);
		if (dwarf_getscopes(unit, address - bias, &innermost) > 0)
			count = dwarf_getscopes_die(innermost, &scopes);
	}
	for (int i = 0; i < count && !function; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
			function = dwarf_diename(&scopes[i]);
		} else if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
			add_frame(frames, path, address, dwarf_diename(&scopes[i]), line);
			line = caller_of(unit, &scopes[i]);
		}
	}
	add_frame(frames, path, address,
		  function ?: module ? dwfl_module_addrname(module, address) : NULL, line);
	free(innermost);
	free(scopes);
}

/* Returns NULL for a stack that was never logged. */
struct json_object *stack_get(uint32_t id)
{
	struct stack **known = tfind(&id, &stacks, compare_stacks), *stack = known ? *known : NULL;

	if (!stack || stack->frames)
		return stack ? stack->frames : NULL;
	stack->frames = json_object_new_array();
	for (char *raw = stack->raw; raw < stack->raw + stack->size; raw += strlen(raw) + 1) {
		char *path;
		uint64_t address = strtoull(raw, &path, 16);

		/* What follows only starts the program or the thread, and is slow to look up. */
		if (!fnmatch("*/libc.so*", path, 0))
			break;
		frames_add(stack->frames, path + !!*path, address);
	}
	return stack->frames;
}

char *frame_text(struct json_object *frame)
{
	const char *function = get_text(frame, "function") ?: "?";

	if (get_text(frame, "file"))
		return format("%s %s:%s", function, get_text(frame, "file"),
			      get_text(frame, "line"));
	return format("%s %s+%s", function, get_text(frame, "object"), get_text(frame, "offset"));
}

static bool is_library(struct json_object *frame)
{
	return !fnmatch("*/infiniband/verbs*.h", get_text(frame, "file") ?: "", 0) ||
	       !fnmatch("*/lib@(ibverbs|rxe_like_check).so*", get_text(frame, "object"),
			FNM_EXTMATCH);
}

/* The program's own @depth innermost frames, on one line. */
char *stack_summary(struct json_object *stack, size_t depth)
{
	struct json_object *frame;
	char *summary = NULL;

	for_each_item(frame, stack) {
		char *inner = summary, *text;

		if (!summary && is_library(frame))
			continue;
		text = frame_text(frame);
		summary = format("%s%s%s", inner ?: "", inner ? ", " : "", text);
		free(inner);
		free(text);
		if (!--depth)
			break;
	}
	return summary ?: format("?");
}
