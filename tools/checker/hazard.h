/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Requests that use the same bytes, with nothing to order them. */
#ifndef CHECKER_HAZARD_H
#define CHECKER_HAZARD_H

#include "request.h"

/* Under the checker's lock. */
void hazards_of_fence(struct request *request);
void hazards_of_send(struct request *request);
void hazards_of_landing(struct request *receive);
void hazards_of_completion(struct request *request);
void hazards_end(struct request *request);
void hazard_of_access(const void *address, const struct site *site);

/* Not under it. The program is about to post these bytes inline. */
void hazard_of_inline(const void *start, size_t size);

#endif
