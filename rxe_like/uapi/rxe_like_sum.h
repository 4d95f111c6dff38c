/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The sum by which the device and "rxe-like check" tell that a request's source has changed. */
#ifndef RL_UAPI_RXE_LIKE_SUM_H
#define RL_UAPI_RXE_LIKE_SUM_H

#include <linux/types.h>

static inline __u64 rxe_like_mix(__u64 sum, __u64 value)
{
	sum ^= value;
	return (sum << 29 | sum >> 35) * 0x9e3779b97f4a7c15ULL;
}

static inline __u64 rxe_like_mix_4(__u64 sum, const __u64 *word)
{
	sum = rxe_like_mix(rxe_like_mix(sum, word[0]), word[1]);
	return rxe_like_mix(rxe_like_mix(sum, word[2]), word[3]);
}

/* The result does not depend on how a range is divided, if that is done at aligned addresses. */
static inline __u64 rxe_like_sum(__u64 sum, const __u8 *data, __u32 len)
{
	const __u64 *word;

	for (; len && (unsigned long)data % sizeof(*word); len--)
		sum = rxe_like_mix(sum, *data++);
	for (word = (const __u64 *)data; len >= 8 * sizeof(*word); len -= 8 * sizeof(*word)) {
		sum = rxe_like_mix_4(rxe_like_mix_4(sum, word), word + 4);
		word += 8;
	}
	for (; len >= sizeof(*word); len -= sizeof(*word))
		sum = rxe_like_mix(sum, *word++);
	for (data = (const __u8 *)word; len; len--)
		sum = rxe_like_mix(sum, *data++);
	return sum;
}

static inline __u32 rxe_like_sum_fold(__u64 sum)
{
	return sum >> 32 ^ sum;
}

#endif
