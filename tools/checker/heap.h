/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Memory that the program frees or unmaps while a request or a region still points to it. */
#ifndef CHECKER_HEAP_H
#define CHECKER_HEAP_H

#include "interceptors.h"
#include "request.h"

/* The interceptors' hook. Returns true if the checker keeps the block, and will free it itself. */
bool heap_on_give_back(void *start, size_t size, enum giving_back how);

/* Under the checker's lock. */
void heap_check_completion(struct request *request, bool succeeded);
void heap_check_contexts(void);
void heap_blame_access(const void *address, const struct site *site);

/* Not under it, around a poll. */
void heap_before_poll(void);
void heap_after_poll(void);

#endif
