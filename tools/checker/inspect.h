/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Looking at registered memory. The device does the looking: only it knows which pages it has
 * pinned, and it cannot crash on an address that is unmapped. Under the checker's lock.
 */
#ifndef CHECKER_INSPECT_H
#define CHECKER_INSPECT_H

#include "request.h"

bool may_be_stale(const struct request *request);
bool sum_source(struct request *request);
void inspect_pages(struct request *request);
void inspect_pages_again(struct request *request);
void inspect_result(struct request *request);
void inspect_registered(struct region *region, bool is_new);

#endif
