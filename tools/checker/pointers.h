/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The program's memory that the device, or a completion that is to come, points to. Each call of
 * free() asks about it, so most are answered without the checker's lock.
 */
#ifndef CHECKER_POINTERS_H
#define CHECKER_POINTERS_H

#include <stddef.h>

#include "ranges.h"

enum pointer_kind {
	POINTER_BUFFER,		/* struct buffer's memory */
	POINTER_CONTEXT,	/* struct request's context */
	POINTER_REGION,		/* struct region's memory */
	POINTER_FREED,		/* a block that heap.c keeps */
	POINTER_KINDS
};

extern struct range *pointers[POINTER_KINDS];

/* Under the checker's lock. */
void pointer_add(enum pointer_kind kind, struct range *range, const void *start, size_t size);
void pointer_remove(enum pointer_kind kind, struct range *range);

/* False if no range starts within the block. */
bool pointers_may_enter(const void *block, size_t size);

#endif
