/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Call stacks with names. A stack is a JSON array of frames, innermost first. */
#ifndef FRAMES_H
#define FRAMES_H

#include "util/value.h"

void stack_add(uint32_t id, const char *frames, size_t size);
void stack_add_python(uint32_t id, const char *frame);
struct json_object *stack_get(uint32_t id);
void frames_add(struct json_object *frames, char *path, uint64_t address);
void frames_add_symbol(struct json_object *frames, const char *path, uint64_t address,
		       const char *function);
bool frame_is_library(struct json_object *frame);
char *frame_text(struct json_object *frame);
char *stack_summary(struct json_object *stack, size_t depth);

#endif
