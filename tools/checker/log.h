/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Writing records for the command. Under the checker's lock. */
#ifndef CHECKER_LOG_H
#define CHECKER_LOG_H

#include "runtime.h"

void log_record(enum check_record_type type, const void *data, size_t size);
void log_process(void);
/* Adds a frame to the stack @id. @text is as the record's type says. */
void log_frame(enum check_record_type type, uint32_t id, const char *text);

#endif
