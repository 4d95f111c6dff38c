/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Numbers as users type them. A bad one ends the program with a message about @what. */
#ifndef NUMBER_H
#define NUMBER_H

#include "util/util.h"

struct range {
	uint64_t address;
	uint64_t length;
};

uint64_t parse_number(const char *what, const char *text, uint64_t min, uint64_t max);
struct range parse_range(const char *what, const char *text);
uint32_t parse_duration_us(const char *what, const char *text);
uint32_t parse_probability_ppb(const char *what, const char *text);
uint32_t parse_errno(const char *what, const char *text);

#endif
