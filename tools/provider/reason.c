// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The names of reasons. */
#include "context.h"

#define REASON(number, id, name) { number, #id, name },

static const struct {
	uint8_t number;
	const char *id, *name;
} reasons[] = { RXE_LIKE_REASONS(REASON) };

const char *rxe_like_reason_str(uint32_t vendor_err)
{
	for (size_t i = 0; i < ARRAY_SIZE(reasons); i++)
		if (reasons[i].number == vendor_err)
			return reasons[i].name;
	return NULL;
}
