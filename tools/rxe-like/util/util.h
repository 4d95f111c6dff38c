/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Constants, exit statuses and small helpers that every subcommand uses. */
#ifndef UTIL_H
#define UTIL_H

#include <stdbool.h>
#include <stdint.h>

#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define BIT(n)			(1U << (n))

#define USEC_PER_MSEC		1000
#define USEC_PER_SEC		1000000
#define NSEC_PER_USEC		1000
#define NSEC_PER_MSEC		1000000
#define NSEC_PER_SEC		1000000000

/* The exit statuses besides EXIT_SUCCESS and EXIT_FAILURE. Scripts rely on the numbers. */
enum {
	EXIT_USAGE = 2,
	EXIT_NOT_FOUND = 3,
	EXIT_DENIED = 4,
};

int exit_status(int error);
__attribute__((format(printf, 1, 2))) char *format(const char *fmt, ...);
char *trim(char *text);
bool exists(const char *path);
void sleep_us(uint64_t us);

#endif
