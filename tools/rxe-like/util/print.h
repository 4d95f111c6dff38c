/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Output. A command builds its result as JSON, and gives a function that prints it as text. */
#ifndef PRINT_H
#define PRINT_H

#include "util/value.h"

typedef void print_fn(struct json_object *object);

void print_as_json(void);
void print_one(struct json_object *object, print_fn *as_text);
void print_each(struct json_object *array, print_fn *as_text);
void print_all(struct json_object *array, print_fn *as_text);
void print_pairs(struct json_object *object, const char *except);
void print_time(uint64_t ns, const char *layout, int decimals);
void print_paragraph(const char *text);

#endif
