// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Turns the addresses of a program's stacks into functions, files and lines. */
#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <err.h>
#include <fnmatch.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "host/frames.h"
#include "util/text.h"

#define LIBC	"*/libc.so*"
#define PYTHON	"?(lib)python*"
/* What lies between a program's own code and the checker. */
#define LIBRARIES "*/@(lib@(c|stdc++|gcc_s|ibverbs|rdmacm|rxe_like_check|asan|ffi).so|" \
		  "_ctypes|_cffi|pyverbs/)*"

char *__cxa_demangle(const char *mangled, char *buffer, size_t *size, int *status);

struct stack {
	uint32_t id;
	char *raw;			/* as logged */
	size_t size;
	struct json_object *python;	/* or NULL */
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
	const char *directory;		/* that a relative file is in, or NULL */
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

static struct stack *stack_for(uint32_t id)
{
	struct stack stack = { id }, **known = tfind(&id, &stacks, compare_stacks);

	known = known ?: tsearch(copy_of(&stack, sizeof(stack)), &stacks, compare_stacks);
	return *known;
}

/* Appends frames, each of which is "OFFSET FILE" and a NUL. */
void stack_add(uint32_t id, const char *frames, size_t size)
{
	struct stack *stack = stack_for(id);

	stack->raw = realloc(stack->raw, stack->size + size + 1);
	if (!stack->raw)
		err(EXIT_FAILURE, NULL);
	*(char *)mempcpy(stack->raw + stack->size, frames, size) = '\0';
	stack->size += size;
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

/* Cuts the parameters and the return type off a demangled name. */
static const char *qualified_part(char *name)
{
	char *end = strrchr(name, ')'), *start = name;
	int depth = 0;

	while (end && end > name && (depth += (*end == ')') - (*end == '(')))
		end--;
	if (end && end > name)
		*end = '\0';
	for (char *c = name; *c && strncmp(c, "operator", strlen("operator")); c++) {
		depth += !!strchr("<({", *c) - !!strchr(">)}", *c);
		if (*c == ' ' && !depth)
			start = c + 1;
	}
	return start;
}

static void put_function(struct json_object *frame, const char *name)
{
	char *demangled = name && !strncmp(name, "_Z", 2) ? __cxa_demangle(name, NULL, NULL, NULL) :
							    NULL;

	put_escaped(frame, "function", demangled ? qualified_part(demangled) : name);
	free(demangled);
}

static void add_frame(struct json_object *frames, const char *path, uint64_t address,
		      const char *function, struct line line)
{
	struct json_object *frame = append_object(frames);

	put_function(frame, function);
	put_escaped(frame, "file", line.file);
	if (line.file)
		put_number(frame, "line", line.number);
	if (line.file && *line.file != '/')
		put_escaped(frame, "directory", line.directory);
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

static const char *text_attribute(Dwarf_Die *die, unsigned int name)
{
	Dwarf_Attribute attr;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attr));
}

/* Only a mangled name says which class and namespace a function is in. @symbol may be NULL. */
static const char *name_of_function(Dwarf_Die *function, const char *symbol)
{
	const char *mangled = text_attribute(function, DW_AT_linkage_name) ?: symbol;

	return mangled && !strncmp(mangled, "_Z", 2) ? mangled : dwarf_diename(function);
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
	return (struct line){ dwarf_filesrc(files, file, NULL, NULL), number,
			      text_attribute(unit, DW_AT_comp_dir) };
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
		line.directory = text_attribute(unit, DW_AT_comp_dir);
		dwarf_lineno(row, &line.number);
		if (dwarf_getscopes(unit, address - bias, &innermost) > 0)
			count = dwarf_getscopes_die(innermost, &scopes);
	}
	for (int i = 0; i < count && !function; i++) {
		if (dwarf_tag(&scopes[i]) == DW_TAG_subprogram) {
			function = name_of_function(&scopes[i],
						    dwfl_module_addrname(module, address));
		} else if (dwarf_tag(&scopes[i]) == DW_TAG_inlined_subroutine) {
			add_frame(frames, path, address, name_of_function(&scopes[i], NULL), line);
			line = caller_of(unit, &scopes[i]);
		}
	}
	add_frame(frames, path, address,
		  function ?: module ? dwfl_module_addrname(module, address) : NULL, line);
	free(innermost);
	free(scopes);
}

/* Appends a Python frame, which is "LINE FUNCTION FILE". */
void stack_add_python(uint32_t id, const char *text)
{
	char *copy = format("%s", text), *file = copy, *line = strsep(&file, " ");
	const char *function = strsep(&file, " ");
	struct stack *stack = stack_for(id);

	stack->python = stack->python ?: json_object_new_array();
	if (file)
		add_frame(stack->python, file, 0, function, (struct line){ file, atoi(line) });
	free(copy);
}

/* Stacks share most of their frames, and each is slow to look up. */
static struct json_object *frames_at(char *raw)
{
	static struct json_object *known;
	struct json_object *frames;
	uint64_t address;
	char *path;

	known = known ?: json_object_new_object();
	if (json_object_object_get_ex(known, raw, &frames))
		return frames;
	frames = json_object_new_array();
	address = strtoull(raw, &path, 16);
	path = format("%s", path + !!*path);
	/* The C library's debugging information is the slowest, and says the least. */
	if (!fnmatch(LIBC, path, 0))
		frames_add_symbol(frames, path, address, NULL);
	else
		frames_add(frames, path, address);
	json_object_object_add(known, raw, frames);
	return frames;
}

/*
 * Python's own frames stand for those of the interpreter. The last frames in the C library only
 * start the program or the thread, as does one that may follow them.
 */
static char *end_of_interest(const struct stack *stack)
{
	char *end = stack->raw + stack->size, *startup = NULL;

	for (char *raw = stack->raw; raw < end; raw += strlen(raw) + 1) {
		if (stack->python && !fnmatch(PYTHON, basename(raw), FNM_EXTMATCH))
			return raw;
		if (!fnmatch(LIBC, raw, 0))
			startup = startup ?: raw;
		else if (raw + strlen(raw) + 1 < end)
			startup = NULL;
	}
	return startup ?: end;
}

/* Returns NULL for a stack that was never logged. */
struct json_object *stack_get(uint32_t id)
{
	struct stack **known = tfind(&id, &stacks, compare_stacks), *stack = known ? *known : NULL;
	struct json_object *frame;
	char *raw, *end;

	if (!stack || stack->frames)
		return stack ? stack->frames : NULL;
	stack->frames = json_object_new_array();
	end = end_of_interest(stack);
	raw = stack->raw;
	/* Only a signal handler is called by the C library, and that frame is no call. */
	if (raw < end && !fnmatch(LIBC, raw, 0))
		raw += strlen(raw) + 1;
	for (; raw < end; raw += strlen(raw) + 1)
		for_each_item(frame, frames_at(raw))
			json_object_array_add(stack->frames, json_object_get(frame));
	for_each_item(frame, stack->python)
		json_object_array_add(stack->frames, json_object_get(frame));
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

bool frame_is_library(struct json_object *frame)
{
	return !fnmatch("*/infiniband/verbs*.h", get_text(frame, "file") ?: "", 0) ||
	       !fnmatch(LIBRARIES, get_text(frame, "object"), FNM_EXTMATCH);
}

/* The program's own @depth innermost frames, on one line. */
char *stack_summary(struct json_object *stack, size_t depth)
{
	struct json_object *frame;
	char *summary = NULL;

	for_each_item(frame, stack) {
		char *inner = summary, *text;

		if (!summary && frame_is_library(frame))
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
