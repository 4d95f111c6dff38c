// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The sets of pointers, behind a counting filter of the addresses at which they start. */
#include "pointers.h"
#include "runtime.h"

#define GRANULE_SHIFT	7
#define COUNTERS	(1 << 15)
#define MAX_PROBES	64

struct range *pointers[POINTER_KINDS];

static uint32_t counters[COUNTERS];

void pointer_add(enum pointer_kind kind, struct range *range, const void *start, size_t size)
{
	assert_locked();
	range_insert(&pointers[kind], range, (uintptr_t)start, size);
	counters[(range->start >> GRANULE_SHIFT) % COUNTERS]++;
}

void pointer_remove(enum pointer_kind kind, struct range *range)
{
	if (!range->serial)
		return;
	counters[(range->start >> GRANULE_SHIFT) % COUNTERS]--;
	range_remove(&pointers[kind], range);
}

bool pointers_may_enter(const void *block, size_t size)
{
	uintptr_t first = (uintptr_t)block >> GRANULE_SHIFT;
	uintptr_t last = ((uintptr_t)block + size) >> GRANULE_SHIFT;

	if (last - first > MAX_PROBES)
		return true;
	for (; first <= last; first++)
		if (load_relaxed(&counters[first % COUNTERS]))
			return true;
	return false;
}
