/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The widths of atomics, and their arithmetic, for the module and for user space alike.
 *
 * An atomic's memory and its operands are arrays of 64-bit words, in the order of their addresses.
 * The first word is the least significant. An atomic of 4 bytes is the low half of one word.
 */
#ifndef RXE_LIKE_ATOMIC_H
#define RXE_LIKE_ATOMIC_H

#include <linux/types.h>

#include "rxe_like_abi.h"

/* X(bytes, the first of three BTH opcodes): the widths that a masked atomic can have besides 8. */
#define RXE_LIKE_OTHER_WIDTHS(X)	X(4, 0xc8) X(16, 0xd0) X(32, 0xd4)
#define RXE_LIKE_MAX_WIDTH		32
#define RXE_LIKE_MAX_WORDS		(RXE_LIKE_MAX_WIDTH / 8)

/* Widths are powers of two, so this is the set of them all. */
#define RXE_LIKE_WIDTH_BIT(bytes, opcode) | (bytes)
#define RXE_LIKE_WIDTHS			(8 RXE_LIKE_OTHER_WIDTHS(RXE_LIKE_WIDTH_BIT))

static inline int rxe_like_is_width(__u32 width)
{
	return width & RXE_LIKE_WIDTHS && !(width & (width - 1));
}

static inline __u32 rxe_like_words(__u32 width)
{
	return (width + 7) / 8;
}

/* The bits of each word that the atomic covers. */
static inline __u64 rxe_like_word_mask(__u32 width)
{
	return width < 8 ? (1ULL << 8 * width) - 1 : ~0ULL;
}

/* A word as the host has it, or a word of a result with RXE_LIKE_SEND_BIG_ENDIAN, or back. */
static inline __u64 rxe_like_order_word(__u64 word, int big_endian)
{
	return big_endian && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? __builtin_bswap64(word) :
									 word;
}

/* Lays @words out as they are in memory. The @width bytes at @bytes need no alignment. */
static inline void rxe_like_words_to_bytes(__u32 width, const __u64 *words, int big_endian,
					   __u8 *bytes)
{
	__u32 half = words[0], i;

	if (width < 8)
		__builtin_memcpy(bytes, &half, sizeof(half));
	for (i = 0; i < width / 8; i++) {
		__u64 word = rxe_like_order_word(words[i], big_endian);

		__builtin_memcpy(bytes + 8 * i, &word, sizeof(word));
	}
}

/* One word of each operand, named as in struct ib_atomic_wr. A plain atomic has trivial masks. */
struct rxe_like_operands {
	__u64 compare_add;
	__u64 compare_add_mask;
	__u64 swap;
	__u64 swap_mask;
};

/* If all the bits in compare_add_mask match, those in swap_mask are replaced. */
static inline void rxe_like_cmp_swp(__u32 width, const struct rxe_like_operands *op,
				    const __u64 *before, __u64 *after)
{
	__u64 bits = rxe_like_word_mask(width), differ = 0;
	__u32 i;

	for (i = 0; i < rxe_like_words(width); i++)
		differ |= (before[i] ^ op[i].compare_add) & op[i].compare_add_mask & bits;
	for (i = 0; i < rxe_like_words(width); i++) {
		__u64 replaced = differ ? 0 : op[i].swap_mask & bits;

		after[i] = (before[i] & ~replaced) | (op[i].swap & replaced);
	}
}

/*
 * Each bit in compare_add_mask is the top of a field, and its carry is dropped.
 * Adding without those bits stops every carry there; XOR then adds them in.
 */
static inline void rxe_like_fetch_add(__u32 width, const struct rxe_like_operands *op,
				      const __u64 *before, __u64 *after)
{
	__u64 carry = 0;
	__u32 i;

	for (i = 0; i < rxe_like_words(width); i++) {
		__u64 tops = op[i].compare_add_mask, rest = before[i] & ~tops;
		__u64 sum = rest + (op[i].compare_add & ~tops) + carry;

		carry = carry ? sum <= rest : sum < rest;
		after[i] = (sum ^ ((before[i] ^ op[i].compare_add) & tops)) &
			   rxe_like_word_mask(width);
	}
}

/* What an atomic makes of its target. Its requester gets all of @before. */
static inline void rxe_like_atomic_result(int adds, __u32 width, const struct rxe_like_operands *op,
					  const __u64 *before, __u64 *after)
{
	if (adds)
		rxe_like_fetch_add(width, op, before, after);
	else
		rxe_like_cmp_swp(width, op, before, after);
}

/*
 * In a send queue, a masked atomic's send_flags hold its width, or 0 for 8. Its inline data is a
 * struct rxe_like_masked_operands, and then a struct rxe_like_operands for each further word.
 */
#define RXE_LIKE_SEND_BIG_ENDIAN	0x80	/* for each whole word of the result */
#define RXE_LIKE_SEND_WIDTH_SHIFT	8

static inline __u32 rxe_like_masked_width(__u32 send_flags)
{
	__u32 width = send_flags >> RXE_LIKE_SEND_WIDTH_SHIFT & 0xff;

	return width ? width : 8;
}

/* The max_inline_data that a QP needs for masked atomics of @width. Up to 8, every QP has that. */
static inline __u32 rxe_like_masked_size(__u32 width)
{
	return sizeof(struct rxe_like_masked_operands) +
	       (rxe_like_words(width) - 1) * sizeof(struct rxe_like_operands);
}

static inline void rxe_like_masked_unpack(const struct rxe_like_masked_operands *packed,
					  __u32 width, struct rxe_like_operands *op)
{
	const struct rxe_like_operands *further = (const struct rxe_like_operands *)(packed + 1);
	__u32 i;

	__builtin_memcpy(op, packed, sizeof(*op));
	for (i = 1; i < rxe_like_words(width); i++)
		op[i] = further[i - 1];
}

#endif /* RXE_LIKE_ATOMIC_H */
