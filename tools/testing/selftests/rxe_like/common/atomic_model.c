// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The reference for masked atomics, and random cases for it. */
#include "atomic_model.h"
#include "seeded.h"

static uint64_t bit(const uint64_t *words, unsigned int n)
{
	return words[n / 64] >> n % 64 & 1;
}

static void model_cmp_swp(struct atomic_case *c)
{
	bool matches = true;

	for (unsigned int n = 0; n < 8 * c->width; n++)
		if (bit(c->compare_add_mask, n) && bit(c->old, n) != bit(c->compare_add, n))
			matches = false;
	for (unsigned int n = 0; n < 8 * c->width; n++) {
		bool replaced = matches && bit(c->swap_mask, n);

		c->new[n / 64] |= bit(replaced ? c->swap : c->old, n) << n % 64;
	}
}

static void model_fetch_add(struct atomic_case *c)
{
	uint64_t carry = 0;

	for (unsigned int n = 0; n < 8 * c->width; n++) {
		uint64_t sum = bit(c->old, n) + bit(c->compare_add, n) + carry;

		c->new[n / 64] |= (sum & 1) << n % 64;
		carry = bit(c->compare_add_mask, n) ? 0 : sum >> 1;
	}
}

/* Uniformly random words would hardly ever compare equal, or make long carries. */
static uint64_t random_word(void)
{
	uint64_t sparse = one_in(2) ? mutated(0) : random_bits() & random_bits() & random_bits();

	if (one_in(3))
		sparse = 0;
	return one_in(2) ? sparse : ~sparse;
}

struct atomic_case random_atomic(unsigned int width)
{
	struct atomic_case c = { .width = width, .adds = one_in(2) };
	unsigned int words = (width + 7) / 8;

	for (unsigned int i = 0; i < MODEL_WORDS; i++) {
		c.old[i] = i < words ? random_word() : 0;
		c.compare_add[i] = c.adds || one_in(2 * words) ? random_word() : c.old[i];
		c.compare_add_mask[i] = random_word();
		c.swap[i] = random_word();
		c.swap_mask[i] = random_word();
	}
	if (width == 4) {
		c.old[0] = (uint32_t)c.old[0];
		c.compare_add[0] ^= random_bits() << 32;
	}
	if (c.adds)
		model_fetch_add(&c);
	else
		model_cmp_swp(&c);
	return c;
}
