// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Unwinds the stacks of a process that hangs, or that is dumping core. */
#include <elfutils/libdwfl.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <link.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/procfs.h>
#include <unistd.h>

#include "host/frames.h"
#include "host/unwind.h"
#include "util/text.h"

#define MAX_FRAMES	64
#define MAX_NOTE	(1 << 20)

/* Where a core file has each of DWARF's registers. */
#if defined(__x86_64__)
static const uint8_t registers[] = { 10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0, 16 };
enum { SP = 19, PC = 16 };
#elif defined(__aarch64__)
static const uint8_t registers[] = {
	0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24,
	25, 26, 27, 28, 29, 30, 31,
};

enum { SP = 31, PC = 32 };
#else
/* No guest is of another architecture. Its stacks come out empty. */
static const uint8_t registers[1];
enum { SP, PC };
#endif

struct crash {
	struct elf_prstatus status;
	siginfo_t signal;
	int memory;
};

/* A program that catches a fault and raises it again has crashed where it was interrupted. */
static bool skips_handlers;

static void put_comm(struct json_object *object, pid_t id)
{
	char *path = format("/proc/%d/comm", id), name[64] = "", *text;
	FILE *file = fopen(path, "re");

	if (file) {
		name[(fread(name, 1, sizeof(name) - 1, file) ?: 1) - 1] = '\0';
		fclose(file);
	}
	text = text_escape(name);
	put_text(object, "comm", text);
	free(text);
	free(path);
}

static bool is_libc(const char *path)
{
	return !fnmatch("*/libc.so*", path, 0);
}

/* Threads share most of their frames, and each is slow to look up. */
static struct json_object *functions_at(Dwfl_Module *module, Dwarf_Addr pc)
{
	const char *path = dwfl_module_info(module, NULL, NULL, NULL, NULL, NULL, NULL, NULL);
	static struct json_object *known;
	struct json_object *frames;
	GElf_Addr bias = 0;
	char *key;

	known = known ?: json_object_new_object();
	dwfl_module_getelf(module, &bias);
	key = format("%llx %s", (unsigned long long)(pc - bias), path);
	if (!json_object_object_get_ex(known, key, &frames)) {
		frames = json_object_new_array();
		/* The C library's debugging information is slow to read, and says little more. */
		if (is_libc(path) || *path != '/')
			frames_add_symbol(frames, path, pc - bias,
					  dwfl_module_addrname(module, pc));
		else
			frames_add(frames, format("%s", path), pc - bias);
		json_object_object_add(known, key, frames);
	}
	free(key);
	return frames;
}

static int take_frame(Dwfl_Frame *state, void *stack)
{
	struct json_object *frame;
	Dwfl_Module *module;
	bool is_innermost;
	Dwarf_Addr pc;

	if (!dwfl_frame_pc(state, &pc, &is_innermost))
		return DWARF_CB_ABORT;
	if (is_innermost && skips_handlers)
		json_object_array_del_idx(stack, 0, json_object_array_length(stack));
	/* A return address may belong to the next line, or even to the next function. */
	pc -= !is_innermost;
	module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(state)), pc);
	if (!module)
		frames_add_symbol(stack, "", pc, NULL);
	for_each_item(frame, module ? functions_at(module, pc) : NULL) {
		const char *function = get_text(frame, "function") ?: "";

		if (!strcmp(function, "__libc_start_main"))
			return DWARF_CB_ABORT;
		json_object_array_add(stack, json_object_get(frame));
		if (!strcmp(function, "main"))
			return DWARF_CB_ABORT;
	}
	return json_object_array_length(stack) < MAX_FRAMES ? DWARF_CB_OK : DWARF_CB_ABORT;
}

/* The C library's outermost frames only start the thread. */
static void trim_start(struct json_object *stack)
{
	size_t length = json_object_array_length(stack), keep = length;

	while (keep && is_libc(get_text(json_object_array_get_idx(stack, keep - 1), "object")))
		keep--;
	if (keep && keep < length)
		json_object_array_del_idx(stack, keep, length - keep);
}

static int take_thread(Dwfl_Thread *state, void *threads)
{
	struct json_object *thread = append_object(threads), *stack = json_object_new_array();

	put_number(thread, "tid", dwfl_thread_tid(state));
	put_comm(thread, dwfl_thread_tid(state));
	/* Unwinding often ends in an error, and the frames before it are good. */
	dwfl_thread_getframes(state, take_frame, stack);
	trim_start(stack);
	json_object_object_add(thread, "stack", stack);
	return DWARF_CB_OK;
}

static int no_debuginfo(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			const char *file, const char *link, GElf_Word crc, char **found)
{
	return -1;
}

static Dwfl *open_process(pid_t pid)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_linux_proc_find_elf,
		.find_debuginfo = no_debuginfo,
	};
	Dwfl *dwfl = dwfl_begin(&callbacks);

	dwfl_linux_proc_report(dwfl, pid);
	dwfl_report_end(dwfl, NULL, NULL);
	return dwfl;
}

static struct json_object *describe_process(Dwfl *dwfl, pid_t pid)
{
	struct json_object *process = json_object_new_object(), *threads = json_object_new_array();

	put_number(process, "pid", pid);
	put_comm(process, pid);
	dwfl_getthreads(dwfl, take_thread, threads);
	json_object_object_add(process, "threads", threads);
	return process;
}

struct json_object *unwind_process(pid_t pid)
{
	Dwfl *dwfl = open_process(pid);
	struct json_object *process = NULL;

	if (!dwfl_linux_proc_attach(dwfl, pid, false))
		process = describe_process(dwfl, pid);
	dwfl_end(dwfl);
	return process;
}

static pid_t crashed_thread(Dwfl *dwfl, void *data, void **thread)
{
	struct crash *crash = data;

	if (*thread)
		return 0;
	*thread = crash;
	return crash->status.pr_pid;
}

static bool read_word(Dwfl *dwfl, Dwarf_Addr address, Dwarf_Word *word, void *data)
{
	struct crash *crash = data;

	return pread(crash->memory, word, sizeof(*word), address) == sizeof(*word);
}

static bool set_registers(Dwfl_Thread *thread, void *data)
{
	Dwarf_Word values[ARRAY_SIZE(registers)];
	struct crash *crash = data;

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++)
		values[i] = crash->status.pr_reg[registers[i]];
	dwfl_thread_state_register_pc(thread, crash->status.pr_reg[PC]);
	return PC && dwfl_thread_state_registers(thread, 0, ARRAY_SIZE(values), values);
}

/* Reads @size bytes and their padding, and keeps as many as @room allows. @core may be a pipe. */
static bool read_padded(FILE *core, size_t size, void *kept, size_t room)
{
	static char buffer[MAX_NOTE];
	size_t padded = (size + 3) & ~3UL;

	if (padded > sizeof(buffer) || fread(buffer, 1, padded, core) != padded)
		return false;
	if (kept)
		memcpy(kept, buffer, size < room ? size : room);
	return true;
}

/* Linux puts the notes after the program headers, and those of the thread that crashed first. */
static bool read_crash(FILE *core, struct crash *crash)
{
	ElfW(Ehdr) head;
	ElfW(Phdr) segment;
	ElfW(Nhdr) note;

	if (!fread(&head, sizeof(head), 1, core) || head.e_type != ET_CORE ||
	    head.e_phentsize != sizeof(segment) || !fread(&segment, sizeof(segment), 1, core))
		return false;
	for (size_t at = sizeof(head) + sizeof(segment); at < segment.p_offset;
	     at += sizeof(segment))
		if (!read_padded(core, sizeof(segment), NULL, 0))
			return false;
	while (fread(&note, sizeof(note), 1, core) && read_padded(core, note.n_namesz, NULL, 0)) {
		if (note.n_type == NT_SIGINFO)
			return read_padded(core, note.n_descsz, &crash->signal, sizeof(siginfo_t));
		if (!read_padded(core, note.n_descsz,
				 note.n_type == NT_PRSTATUS ? &crash->status : NULL,
				 sizeof(crash->status)))
			break;
	}
	return false;
}

const char *mappings_of(pid_t pid)
{
	FILE *file = fopen(format("/proc/%d/maps", pid), "re");
	char *text = NULL;
	bool found = file && getdelim(&text, &(size_t){ 0 }, '\0', file) > 0;

	if (file)
		fclose(file);
	return found ? text : "";
}

static struct json_object *registers_of(const struct crash *crash)
{
	struct json_object *values = json_object_new_array();

	for (size_t i = 0; i < ARRAY_SIZE(registers); i++) {
		unsigned long long value = crash->status.pr_reg[registers[i]];

		json_object_array_add(values, json_object_new_string(format("%#llx", value)));
	}
	return values;
}

static void put_crash(struct json_object *process, const struct crash *crash)
{
	struct json_object *thread;

	put_number(process, "signal", crash->signal.si_signo);
	json_object_object_add(process, "code", json_object_new_int(crash->signal.si_code));
	if (crash->signal.si_code <= SI_USER)
		put_number(process, "sender", crash->signal.si_pid);
	for_each_item(thread, json_object_object_get(process, "threads")) {
		put_field(thread, &(struct field){ "pc", FORM_HEX }, crash->status.pr_reg[PC]);
		put_field(thread, &(struct field){ "sp", FORM_HEX }, crash->status.pr_reg[SP]);
		json_object_object_add(thread, "registers", registers_of(crash));
	}
}

struct json_object *unwind_crash(pid_t pid, FILE *core)
{
	static const Dwfl_Thread_Callbacks callbacks = {
		.next_thread = crashed_thread,
		.memory_read = read_word,
		.set_initial_registers = set_registers,
	};
	struct json_object *process;
	struct crash crash = {};
	char *path;
	Dwfl *dwfl;

	if (!read_crash(core, &crash))
		return NULL;
	path = format("/proc/%d/mem", pid);
	crash.memory = open(path, O_RDONLY | O_CLOEXEC);
	dwfl = open_process(pid);
	dwfl_attach_state(dwfl, NULL, pid, &callbacks, &crash);
	skips_handlers = crash.signal.si_code <= SI_USER && crash.signal.si_pid == pid;
	process = describe_process(dwfl, pid);
	skips_handlers = false;
	put_crash(process, &crash);
	put_text(process, "mappings", mappings_of(pid));
	dwfl_end(dwfl);
	close(crash.memory);
	free(path);
	return process;
}
