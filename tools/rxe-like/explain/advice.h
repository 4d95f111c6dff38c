/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Remedies that depend on a record's values. Each function fits explanation.advise. */
#ifndef ADVICE_H
#define ADVICE_H

#include "util/value.h"

const char *advise_on_argument(struct json_object *record, const uint64_t *raw);
const char *advise_on_key(struct json_object *record, const uint64_t *raw);
const char *advise_on_limit(struct json_object *record, const uint64_t *raw);
const char *advise_on_memory(struct json_object *record, const uint64_t *raw);
const char *advise_on_transition(struct json_object *record, const uint64_t *raw);

#endif
