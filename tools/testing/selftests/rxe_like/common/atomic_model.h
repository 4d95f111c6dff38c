/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Masked atomics of any width, one bit at a time. This shares no code with the product. */
#ifndef COMMON_ATOMIC_MODEL_H
#define COMMON_ATOMIC_MODEL_H

#include <stdbool.h>
#include <stdint.h>

#define MODEL_WORDS 4

/* Bit n of each value is bit n % 64 of word n / 64. Operands have junk beyond the width. */
struct atomic_case {
	unsigned int width;
	bool adds;
	uint64_t compare_add[MODEL_WORDS], compare_add_mask[MODEL_WORDS];
	uint64_t swap[MODEL_WORDS], swap_mask[MODEL_WORDS];
	uint64_t old[MODEL_WORDS], new[MODEL_WORDS];
};

/* Draws an operation and its target from seeded.h's sequence, and works out the result. */
struct atomic_case random_atomic(unsigned int width);

#endif /* COMMON_ATOMIC_MODEL_H */
