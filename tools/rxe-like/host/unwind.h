/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The stacks of another process. The result has "pid", "comm" and "threads", each of which has
 * "tid", "comm", and a "stack" of frames as rxe-like check gives them.
 */
#ifndef UNWIND_H
#define UNWIND_H

#include <stdio.h>
#include <sys/types.h>

#include "util/value.h"

/* Every thread is stopped for a moment. Returns NULL if the process cannot be traced. */
struct json_object *unwind_process(pid_t pid);

/*
 * For a handler in core_pattern: the thread that crashed. Only the head of @core is read, since
 * the memory is still in the process. The result also has "signal", "code" and, if a process sent
 * the signal, "sender", and "mappings". The thread also has "pc", "sp" and DWARF's
 * "registers". Returns NULL if @core is no core file.
 */
struct json_object *unwind_crash(pid_t pid, FILE *core);

/* The text of /proc/PID/maps, or an empty one. */
const char *mappings_of(pid_t pid);

#endif
