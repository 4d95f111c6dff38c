// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Small helpers that every subcommand uses. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "util/util.h"

int exit_status(int error)
{
	if (error == ENODEV || error == ENOENT || error == ESRCH)
		return EXIT_NOT_FOUND;
	if (error == EPERM || error == EACCES)
		return EXIT_DENIED;
	return EXIT_FAILURE;
}

/* Returns a string from the heap. Only commands that keep running need to free it. */
char *format(const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	if (vasprintf(&text, fmt, args) < 0)
		err(EXIT_FAILURE, NULL);
	va_end(args);
	return text;
}

char *trim(char *text)
{
	size_t len = strlen(text);

	while (len && isspace((unsigned char)text[len - 1]))
		text[--len] = '\0';
	while (isspace((unsigned char)*text))
		text++;
	return text;
}

bool exists(const char *path)
{
	return !access(path, F_OK);
}

void sleep_us(uint64_t us)
{
	struct timespec time = { us / USEC_PER_SEC, us % USEC_PER_SEC * NSEC_PER_USEC };

	nanosleep(&time, NULL);
}
