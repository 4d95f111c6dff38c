/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Each function fits explanation.derive: it adds values computed from a record's raw ones. */
#ifndef DERIVE_H
#define DERIVE_H

#include "util/value.h"

void derive_connected_address(struct json_object *values, const uint64_t *raw);
void derive_missing_qp_rights(struct json_object *values, const uint64_t *raw);
void derive_missing_key_rights(struct json_object *values, const uint64_t *raw);
void derive_excess(struct json_object *values, const uint64_t *raw);
void derive_gid(struct json_object *values, const uint64_t *raw);
void derive_gid_and_source(struct json_object *values, const uint64_t *raw);
void derive_writing_rights(struct json_object *values, const uint64_t *raw);
void derive_timeout(struct json_object *values, const uint64_t *raw);
void derive_injection(struct json_object *values, const uint64_t *raw);

#endif
