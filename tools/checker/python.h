/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The Python lines that a call comes from. */
#ifndef CHECKER_PYTHON_H
#define CHECKER_PYTHON_H

#include <stdbool.h>
#include <stddef.h>

/* Returns whether the process has an interpreter. */
bool python_init(void);
/*
 * Writes "LINE FUNCTION FILE" and a NUL for the thread's innermost frames, and returns the size.
 * Without @may_call, the interpreter may be in any state, as it is within free().
 */
size_t python_frames(char *text, size_t room, bool may_call);

#endif
