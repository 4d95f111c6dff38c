/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The stack of a crash, and the requests that were in flight. */
#ifndef CHECKER_CRASH_H
#define CHECKER_CRASH_H

/* Handles those fatal signals that the program does not handle itself. */
void crash_init(void);
/* AddressSanitizer has reported an access. */
void crash_on_bad_access(const void *address);

#endif
