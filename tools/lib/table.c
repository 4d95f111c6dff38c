// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#include "table.h"

int table_set(struct table *table, uint32_t key, void *value)
{
	void **leaf, **fresh;

	if (key >= TABLE_FANOUT * TABLE_FANOUT)
		return ENOMEM;
	leaf = __atomic_load_n(&table->leaves[key / TABLE_FANOUT], __ATOMIC_ACQUIRE);
	if (!leaf) {
		fresh = calloc(TABLE_FANOUT, sizeof(*fresh));
		if (!fresh)
			return ENOMEM;
		if (__atomic_compare_exchange_n(&table->leaves[key / TABLE_FANOUT], &leaf, fresh,
						false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE))
			leaf = fresh;
		else
			free(fresh);
	}
	__atomic_store_n(&leaf[key % TABLE_FANOUT], value, __ATOMIC_RELEASE);
	return 0;
}

/* Once the kernel has freed a key, another thread may already have put it to new use. */
void table_remove(struct table *table, uint32_t key, void *value)
{
	void **slot = &table->leaves[key / TABLE_FANOUT][key % TABLE_FANOUT];

	__atomic_compare_exchange_n(slot, &value, NULL, false, __ATOMIC_RELEASE, __ATOMIC_RELAXED);
}

void table_destroy(struct table *table, void (*destroy)(void *value))
{
	for (int i = 0; i < TABLE_FANOUT; i++) {
		void **leaf = table->leaves[i];

		for (int j = 0; leaf && j < TABLE_FANOUT; j++)
			if (leaf[j])
				destroy(leaf[j]);
		free(leaf);
	}
}
