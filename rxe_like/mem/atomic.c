// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Carries out atomics of every width. Each holds its page's DMA lock, which makes it atomic with
 * all other atomics, writes and reads of the device. Up to 8 bytes it also stores with the CPU's
 * compare-and-swap, and so is atomic with programs' own instructions.
 *
 * Under "rxe-like check" a region can be loose. Its atomics then keep no more than the promise of
 * IB_ATOMIC_HCA, that they exclude each other, and count what else they run into.
 */
#include <linux/delay.h>

#include "compat.h"
#include "mem/atomic.h"
#include "mem/dma.h"
#include "mem/inspect.h"

/* About as long as a NIC takes to read a word over PCIe and write it back. */
#define LOOSE_WINDOW_US 2

/* Every atomic takes it while any region is loosened. A DMA lock is taken inside it. */
static DEFINE_SPINLOCK(loose_lock);

static u64 load_word(const void *addr, u32 width, u32 i)
{
	return width < sizeof(u64) ? READ_ONCE(*(u32 *)addr) : READ_ONCE(((u64 *)addr)[i]);
}

static bool replace_word(void *addr, u32 width, u32 i, u64 old, u64 new)
{
	if (width < sizeof(u64))
		return cmpxchg((u32 *)addr, (u32)old, (u32)new) == old;
	return cmpxchg64((u64 *)addr + i, old, new) == old;
}

static void prepare(const void *addr, const struct rl_packet *pkt, struct rl_change *change)
{
	u32 width = rl_packet_width(pkt), i;

	for (i = 0; i < rxe_like_words(width); i++)
		change->old[i] = load_word(addr, width, i);
	rxe_like_atomic_result(rl_is_fetch_add(pkt->opcode), width, pkt->atomic, change->old,
			       change->new);
}

/* Stores the words that change. Returns the offset of one that had changed meanwhile, or -1. */
static int overwrite(void *addr, u32 width, const struct rl_change *change)
{
	int raced = -1;
	u64 found;
	u32 i;

	for (i = 0; i < rxe_like_words(width); i++) {
		if (change->new[i] == change->old[i])
			continue;
		do {
			found = load_word(addr, width, i);
		} while (!replace_word(addr, width, i, found, change->new[i]));
		if (found != change->old[i])
			raced = i * sizeof(u64);
	}
	return raced;
}

static noinline void apply_loosely(struct rl_mr *mr, void *addr, const struct rl_packet *pkt,
				   struct rl_change *change)
{
	spinlock_t *lock = rl_dma_lock_of(addr);
	int raced;

	spin_lock(&loose_lock);
	/* This waits for a strict atomic that has yet to learn of loosened regions. */
	spin_lock(lock);
	prepare(addr, pkt, change);
	spin_unlock(lock);
	udelay(LOOSE_WINDOW_US);
	spin_lock(lock);
	raced = overwrite(addr, rl_packet_width(pkt), change);
	spin_unlock(lock);
	spin_unlock(&loose_lock);
	if (raced >= 0)
		rl_mr_count_race(mr, RXE_LIKE_RACE_ATOMIC, pkt->va + raced);
}

/* The caller holds the DMA lock. */
static __always_inline void apply_strictly(void *addr, const struct rl_packet *pkt,
					   struct rl_change *change)
{
	u32 width = rl_packet_width(pkt);

	do {
		prepare(addr, pkt, change);
	} while (width <= sizeof(u64) &&
		 !replace_word(addr, width, 0, change->old[0], change->new[0]));
	if (width > sizeof(u64))
		overwrite(addr, width, change);
}

/**
 * rl_apply_atomic() - carry out an atomic
 * @mr: the region
 * @addr: where the request's bytes are in that, aligned to its width
 * @pkt: the request
 * @change: gets what those bytes held before and afterwards
 *
 * Context: bottom halves are off.
 */
void rl_apply_atomic(struct rl_mr *mr, void *addr, const struct rl_packet *pkt,
		     struct rl_change *change)
{
	spinlock_t *lock = rl_dma_lock_of(addr);

	/* Pairs with loosen(): the region has been counted. */
	if (unlikely(smp_load_acquire(&mr->is_loose))) {
		apply_loosely(mr, addr, pkt, change);
		return;
	}
	spin_lock(lock);
	if (!rl_loose_regions_exist()) {
		apply_strictly(addr, pkt, change);
		spin_unlock(lock);
		return;
	}
	spin_unlock(lock);

	/* A loose region may cover the same bytes. */
	spin_lock(&loose_lock);
	spin_lock(lock);
	apply_strictly(addr, pkt, change);
	spin_unlock(lock);
	spin_unlock(&loose_lock);
}
