/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The parts of rxe-like check. A record goes from log.c to places.c, which decides when it counts,
 * and on to findings.c, which prints it. tools/checker has the other end.
 */
#ifndef CHECK_H
#define CHECK_H

#include <stdio.h>

#include "checker/log_format.h"
#include "host/frames.h"

/* kinds.c */
struct kind {
	const char *name;
	const char *why;
	const char *fix;
};

extern const struct kind finding_kinds[CHECK_KINDS];
extern const struct names finding_names;

/* log.c */
struct check_log *log_create(void);
bool log_read(struct check_log *log);

/* places.c */
void in_flight_add(uint32_t pid, const struct check_work *work);
void place_add(const struct check_record *record, const struct check_finding *logged);
bool places_judge(const struct check_log *log, bool is_end);
void places_count(const struct check_log *log);

/* sarif.c */
struct json_object *sarif_of(struct json_object *findings);

/* suppress.c */
void suppressions_read(const char *path);
const char *suppression_of(enum check_kind kind, struct json_object *calls);

/* findings.c */
struct json_object *work_describe(const struct check_work *work);
void process_add(uint32_t pid, const char *name);
bool is_quiet(const struct check_finding *logged);
struct json_object *finding_add(const struct check_finding *logged, uint32_t pid,
				struct json_object *in_flight, uint64_t address);
struct json_object *findings_list(void);
unsigned int findings_summarize(struct json_object *list);

/* trace.c */
void trace_begin(FILE *file);
void trace_process(const struct check_record *record, const char *name);
void trace_work(const struct check_record *record, const struct check_work *work);
void trace_finding(const struct check_record *record, struct json_object *finding);
void trace_end(void);

#endif
