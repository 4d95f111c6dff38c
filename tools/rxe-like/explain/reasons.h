/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What each reason means, and what to do about it. */
#ifndef REASONS_H
#define REASONS_H

#include "rxe_like_reason.h"
#include "util/value.h"

struct explanation {
	/* In these, {key} stands for one of @values, a value from @derive, or a record's field. */
	const char *sentence;
	const char *remedy;
	struct field values[RXE_LIKE_REASON_VALUES];
	void (*derive)(struct json_object *values, const uint64_t *raw);
	/* Returns a better remedy for this record, or NULL to keep the general one. */
	const char *(*advise)(struct json_object *record, const uint64_t *raw);
};

extern const struct names reason_names;

const struct explanation *explanation_of(uint64_t reason);

#endif
