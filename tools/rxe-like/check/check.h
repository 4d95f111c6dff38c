/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts of rxe-like check. */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>

#include "checker/log_format.h"
#include "util/value.h"

/* check_kinds.c */
struct kind {
	const char *name;
	const char *why;
	const char *fix;
	bool is_note;		/* it is unwise but legal */
};

extern const struct kind finding_kinds[CHECK_KINDS];
extern const struct names finding_names;

/* check_stack.c. A stack is a JSON array of frames, innermost first. */
void stack_add(uint32_t id, const char *frames, size_t size);
struct json_object *stack_get(uint32_t id);
void frames_add(struct json_object *frames, char *path, uint64_t address);
void frames_add_symbol(struct json_object *frames, const char *path, uint64_t address,
		       const char *function);
char *frame_text(struct json_object *frame);
char *stack_summary(struct json_object *stack, size_t depth);

/* check_suppress.c */
void suppressions_read(const char *path);
const char *suppression_of(enum check_kind kind, struct json_object *calls);

/* check_findings.c */
struct json_object *work_describe(const struct check_work *work);
void process_add(uint32_t pid, const char *name);
struct json_object *finding_add(const struct check_finding *finding, uint32_t pid);
struct json_object *findings_count(const struct check_head *head);
unsigned int findings_summarize(struct json_object *findings);

/* check_trace.c */
void trace_begin(FILE *file);
void trace_process(const struct check_record *record, const char *name);
void trace_work(const struct check_record *record, const struct check_work *work);
void trace_finding(const struct check_record *record, struct json_object *finding);
void trace_end(void);

#endif
