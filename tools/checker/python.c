// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Asks CPython, if the process has it, for the frames of the calling thread. */
#include <dlfcn.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "python.h"
#include "runtime.h"

#define MAX_FRAMES	8
#define MAX_DUMP	2048

static struct {
	int (*is_initialized)(void);
	void *(*thread_state)(void);
	int (*has_lock)(void);
	void (*dump)(int fd, void *thread_state);
	void *(*frame_of)(void *thread_state);
	void *(*caller_of)(void *frame);
	void *(*code_of)(void *frame);
	int (*line_of)(void *frame);
	void *(*attribute)(void *object, const char *name);
	const char *(*text_of)(void *string);
	void *(*has_error)(void);
	void (*clear_error)(void);
	void (*put)(void *object);
	int (*disable_gc)(void);
	int (*enable_gc)(void);
} python;

bool python_init(void)
{
	python.is_initialized = dlsym(RTLD_DEFAULT, "Py_IsInitialized");
	if (!python.is_initialized)
		return false;
	python.thread_state = dlsym(RTLD_DEFAULT, "PyGILState_GetThisThreadState");
	python.has_lock = dlsym(RTLD_DEFAULT, "PyGILState_Check");
	python.dump = dlsym(RTLD_DEFAULT, "_Py_DumpTraceback");
	python.frame_of = dlsym(RTLD_DEFAULT, "PyThreadState_GetFrame");
	python.caller_of = dlsym(RTLD_DEFAULT, "PyFrame_GetBack");
	python.code_of = dlsym(RTLD_DEFAULT, "PyFrame_GetCode");
	python.line_of = dlsym(RTLD_DEFAULT, "PyFrame_GetLineNumber");
	python.attribute = dlsym(RTLD_DEFAULT, "PyObject_GetAttrString");
	python.text_of = dlsym(RTLD_DEFAULT, "PyUnicode_AsUTF8");
	python.has_error = dlsym(RTLD_DEFAULT, "PyErr_Occurred");
	python.clear_error = dlsym(RTLD_DEFAULT, "PyErr_Clear");
	python.put = dlsym(RTLD_DEFAULT, "Py_DecRef");
	python.disable_gc = dlsym(RTLD_DEFAULT, "PyGC_Disable");
	python.enable_gc = dlsym(RTLD_DEFAULT, "PyGC_Enable");
	return python.thread_state && python.has_lock;
}

/* Returns the size, or 0 if it does not fit. */
static size_t put_frame(char *text, size_t room, int line, const char *function, const char *file)
{
	size_t size = snprintf(text, room, "%d %s %s", line, function ?: "?", file ?: "?") + 1;

	return size <= room ? size : 0;
}

/* For an extension module, such as pyverbs. A collection could destroy verbs objects meanwhile. */
static size_t walk_frames(void *thread_state, char *text, size_t room)
{
	bool collected = python.disable_gc();
	void *frame = python.frame_of(thread_state), *caller;
	size_t size = 0;

	for (int depth = 1; frame; depth++, frame = caller) {
		void *code = python.code_of(frame);
		void *function = python.attribute(code, "co_name");
		void *file = python.attribute(code, "co_filename");

		if (function && file)
			size += put_frame(text + size, room - size, python.line_of(frame),
					  python.text_of(function), python.text_of(file));
		python.clear_error();
		caller = depth < MAX_FRAMES ? python.caller_of(frame) : NULL;
		python.put(file);
		python.put(function);
		python.put(code);
		python.put(frame);
	}
	if (collected)
		python.enable_gc();
	return size;
}

/*
 * ctypes and cffi give up the interpreter's lock, and waiting for it could deadlock. Only the
 * function behind the faulthandler module works without it, and that writes to a file.
 */
static size_t dump_frames(void *thread_state, char *text, size_t room)
{
	char dump[MAX_DUMP + 1] = {}, *rest = dump, *row, *end, *function;
	int fd = memfd_create("traceback", MFD_CLOEXEC), depth = 0;
	size_t size = 0;

	if (fd < 0)
		return 0;
	python.dump(fd, thread_state);
	if (lseek(fd, 0, SEEK_SET) || syscall(SYS_read, fd, dump, MAX_DUMP) < 0)
		rest = NULL;
	syscall(SYS_close, fd);
	/* Each row is:  File "FILE", line LINE in FUNCTION */
	while ((row = strsep(&rest, "\n")) && rest && depth < MAX_FRAMES) {
		end = strstr(row, "\", line ");
		function = end ? strstr(end, " in ") : NULL;
		if (!function)
			continue;
		*end = '\0';
		size += put_frame(text + size, room - size, atoi(end + strlen("\", line ")),
				  function + strlen(" in "), row + strlen("  File \""));
		depth++;
	}
	return size;
}

size_t python_frames(char *text, size_t room, bool may_call)
{
	void *thread_state = python.is_initialized() ? python.thread_state() : NULL;

	if (!thread_state)
		return 0;
	if (may_call && python.disable_gc && python.has_lock() && !python.has_error())
		return walk_frames(thread_state, text, room);
	return python.dump ? dump_frames(thread_state, text, room) : 0;
}
