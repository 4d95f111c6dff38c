// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <stdio.h>
#include <string.h>

#include "rings.h"

static bool is_known(const struct mapped_rings *rings, const void *start)
{
	for (int i = 0; i < rings->count; i++)
		if (rings->ring[i].start == start)
			return true;
	return false;
}

static struct mapped_ring describe(void *start, void *end)
{
	struct mapped_ring ring = { .start = start, .size = end - start };

	if (ring.queue->log2_elem_size >= 6 && ring.queue->log2_elem_size < 16) {
		ring.slot_size = 1 << ring.queue->log2_elem_size;
		ring.slots = ring.queue->index_mask + 1;
	}
	return ring;
}

void find_rings(struct mapped_rings *rings)
{
	FILE *maps = fopen("/proc/self/maps", "r");
	void *start, *end;
	char line[512];

	check(maps);
	while (fgets(line, sizeof(line), maps)) {
		if (!strstr(line, "/uverbs") || sscanf(line, "%p-%p", &start, &end) != 2 ||
		    is_known(rings, start))
			continue;
		check(rings->count < MAX_RINGS);
		rings->ring[rings->count++] = describe(start, end);
	}
	fclose(maps);
}
