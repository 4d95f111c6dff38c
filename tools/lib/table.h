/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A sparse array of pointers with 24-bit keys. Readers take no lock, because a
 * leaf stays until the whole table goes.
 */
#ifndef TABLE_H
#define TABLE_H

#include <stddef.h>
#include <stdint.h>

#define TABLE_FANOUT 4096

struct table {
	void **leaves[TABLE_FANOUT];
};

static inline void *table_get(struct table *table, uint32_t key)
{
	void **leaf;

	if (key >= TABLE_FANOUT * TABLE_FANOUT)
		return NULL;
	leaf = __atomic_load_n(&table->leaves[key / TABLE_FANOUT], __ATOMIC_ACQUIRE);
	return leaf ? __atomic_load_n(&leaf[key % TABLE_FANOUT], __ATOMIC_ACQUIRE) : NULL;
}

int table_set(struct table *table, uint32_t key, void *value);
void table_remove(struct table *table, uint32_t key, void *value);
void table_destroy(struct table *table, void (*destroy)(void *value));

#endif /* TABLE_H */
