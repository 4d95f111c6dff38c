// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Parses the numbers, times, probabilities and error names that users type. */
#include <ctype.h>
#include <err.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "rxe_like_netlink.h"
#include "util/number.h"

struct unit {
	const char *suffix;
	double scale;
};

/* Takes decimal or 0x. A leading 0 does not mean octal, because programs pad QP numbers. */
uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max)
{
	uint64_t value;
	char *end;

	errno = 0;
	value = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit((unsigned char)*text) || *end || errno || value < min || value > max)
		errx(EXIT_USAGE, "%s takes a number from %ju to %ju, not '%s'",
		     what, (uintmax_t)min, (uintmax_t)max, text);
	return value;
}

/* Takes ADDRESS+LENGTH, or an ADDRESS alone for the word that starts there. */
struct range parse_range(const char *what, const char *text)
{
	char *length = format("%s", text), *address = trim(strsep(&length, "+"));
	struct range range = { parse_number(what, address, 0, UINT64_MAX) };
	uint64_t room = -range.address ?: UINT64_MAX;

	if (length)
		range.length = parse_number(format("the length in %s", what), trim(length), 1,
					    room);
	else
		range.length = MIN(sizeof(uint64_t), room);
	return range;
}

/* Parses a decimal number and one of @units. Returns 0 unless it rounds to 1 through @max. */
static uint32_t parse_quantity(const char *text, const struct unit *units, uint32_t max)
{
	char *suffix;
	double value = strtod(text, &suffix);

	suffix += strspn(suffix, " ");
	while (units->suffix && strcasecmp(suffix, units->suffix))
		units++;
	value *= units->scale;
	return value > 0 && value <= max ? value + 0.5 : 0;
}

uint32_t parse_duration_us(const char *what, const char *text)
{
	static const struct unit units[] = {
		{ "us", 1 }, { "ms", USEC_PER_MSEC }, { "s", USEC_PER_SEC }, {}
	};
	uint32_t us = parse_quantity(text, units, RXE_LIKE_MAX_DELAY_US);

	if (!us)
		errx(EXIT_USAGE,
		     "%s takes a time from 1us to %ds with its unit (us, ms, s), not '%s'",
		     what, RXE_LIKE_MAX_DELAY_US / USEC_PER_SEC, text);
	return us;
}

uint32_t parse_probability_ppb(const char *what, const char *text)
{
	static const struct unit units[] = {
		{ "", RXE_LIKE_PPB }, { "%", RXE_LIKE_PPB / 100 }, {}
	};
	uint32_t ppb = parse_quantity(text, units, RXE_LIKE_PPB);

	if (!ppb)
		errx(EXIT_USAGE,
		     "%s takes a value above 0 and up to 1, such as 0.01 or 1%%, not '%s'",
		     what, text);
	return ppb;
}

uint32_t parse_errno(const char *what, const char *text)
{
	const char *bare = text + (*text == '-');

	if (isdigit((unsigned char)*bare))
		return parse_number(what, bare, 1, EHWPOISON);
	for (int error = 1; error <= EHWPOISON; error++)
		if (strerrorname_np(error) && !strcasecmp(bare, strerrorname_np(error)))
			return error;
	errx(EXIT_USAGE, "%s takes a number or a name from errno(3), such as ENOMEM, not '%s'",
	     what, text);
}
