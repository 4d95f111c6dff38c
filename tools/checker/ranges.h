/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Sets of address ranges that may overlap, in which a search takes logarithmic time. */
#ifndef CHECKER_RANGES_H
#define CHECKER_RANGES_H

#include <stdbool.h>
#include <stdint.h>

/* A node of an interval tree. A set is a pointer to its root. */
struct range {
	uint64_t start, end;
	uint64_t highest_end;		/* in its subtree */
	uint64_t serial;		/* 0 while it is in no set */
	struct range *child[2];
};

void range_insert(struct range **set, struct range *range, uint64_t start, uint64_t length);
/* Does nothing if the range is in no set. */
void range_remove(struct range **set, struct range *range);
/*
 * Returns the first range that overlaps the given one and follows @after, which may be NULL.
 * Of those that start alike, the newest comes first.
 */
struct range *range_next(struct range *set, uint64_t start, uint64_t length,
			 const struct range *after);

#define for_each_overlap(range, set, start, length)			\
	for (struct range *range = NULL;				\
	     (range = range_next(set, start, length, range));)

#endif
