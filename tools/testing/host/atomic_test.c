// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Checks the arithmetic of atomics, at every width, against a bit-by-bit model. */
#include "atomic_model.h"
#include "check.h"
#include "seeded.h"
#include "wire/packet.h"

/* Where a standard opcode is chosen, any peer gives the same result. */
static void check_standard_opcode(const struct atomic_case *c, const struct rxe_like_operands *op)
{
	u8 masked = c->adds ? RL_MASKED_FETCH_ADD : RL_MASKED_CMP_SWP;
	u8 opcode = rl_atomic_opcode(masked, c->width, op);

	check(rl_packet_width(&(struct rl_packet){ opcode }) == c->width);
	check(rl_is_fetch_add(opcode) == c->adds);
	if (opcode == RL_CMP_SWP)
		check(c->new[0] == (c->old[0] == op->compare_add ? op->swap : c->old[0]));
	if (opcode == RL_FETCH_ADD)
		check(c->new[0] == c->old[0] + op->compare_add);
}

static void against_the_model(u32 width)
{
	unsigned long swapped = 0, refused = 0;

	for_rounds(50000) {
		struct atomic_case c = random_atomic(width);
		struct rxe_like_operands op[MODEL_WORDS];
		__u64 old[MODEL_WORDS], new[MODEL_WORDS] = {};

		for (int i = 0; i < MODEL_WORDS; i++) {
			old[i] = c.old[i];
			op[i] = (struct rxe_like_operands){ c.compare_add[i], c.compare_add_mask[i],
							    c.swap[i], c.swap_mask[i] };
		}
		rxe_like_atomic_result(c.adds, width, op, old, new);
		check(!memcmp(new, c.new, sizeof(new)));
		check_standard_opcode(&c, op);
		if (!c.adds)
			++*(memcmp(new, old, sizeof(new)) ? &swapped : &refused);
	}
	check(swapped > 5000 && refused > 5000);
}

static u64 added(u64 old, u64 addend, u64 tops)
{
	__u64 before = old, after;

	rxe_like_fetch_add(8, &(struct rxe_like_operands){ addend, tops }, &before, &after);
	return after;
}

static void a_mask_bit_is_the_top_of_its_field(void)
{
	check(added(0xff, 1, 0x80) == 0);
	check(added(0xff, 1, 0x100) == 0x100);
	check(added(0xff, 1, 0x40) == 0x80);
}

static void a_carry_crosses_words_up_to_a_boundary(void)
{
	struct rxe_like_operands op[4] = { { 1 } };
	__u64 old[4] = { U64_MAX, U64_MAX, U64_MAX, 5 }, new[4];

	rxe_like_fetch_add(32, op, old, new);
	check(!new[0] && !new[1] && !new[2] && new[3] == 6);
	op[1].compare_add_mask = 1ULL << 63;
	rxe_like_fetch_add(32, op, old, new);
	check(!new[0] && !new[1] && new[2] == U64_MAX && new[3] == 5);
}

static void trivial_masks_take_the_standard_opcodes(void)
{
	struct rxe_like_operands add = { 1, 1ULL << 63 }, swap = { 1, U64_MAX, 2, U64_MAX };

	check(rl_atomic_opcode(RL_MASKED_FETCH_ADD, 8, &add) == RL_FETCH_ADD);
	check(rl_atomic_opcode(RL_MASKED_CMP_SWP, 8, &swap) == RL_CMP_SWP);
}

int main(void)
{
	for (u32 width = 0; width < 256; width++) {
		check(!!rxe_like_is_width(width) ==
		      (width == 4 || width == 8 || width == 16 || width == 32));
		if (rxe_like_is_width(width))
			against_the_model(width);
	}
	a_mask_bit_is_the_top_of_its_field();
	a_carry_crosses_words_up_to_a_boundary();
	trivial_masks_take_the_standard_opcodes();
	return 0;
}
