// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Programs use registered memory while the device does, and rely on how DMA behaves:
 *
 * - Each byte is stored once, and an aligned word in one piece. memcpy() may store a byte
 *   twice, and so release a lock again that a CPU has taken in between.
 * - The end of a message becomes visible last, so that it can be polled.
 * - A read takes each line as it was at one instant, and never half of the device's own write.
 *
 * docs/reference/memory-model.md says the same for users.
 */
#include <linux/hash.h>
#include <linux/mm.h>
#include <linux/vmalloc.h>

#include "compat.h"
#include "mem/dma.h"

#define LOCK_BITS	8
/* A read that finds lines changing this often in one page gives up, and is repeated later. */
#define MAX_REREADS	1024

static struct {
	spinlock_t lock;	/* a leaf; held by whoever writes or reads a page with this hash */
} ____cacheline_aligned_in_smp page_locks[1 << LOCK_BITS] = {
	[0 ... (1 << LOCK_BITS) - 1] = { __SPIN_LOCK_UNLOCKED(page_locks.lock) },
};

/* The lock that keeps the device's other writes and reads out of the page at @addr. */
spinlock_t *rl_dma_lock_of(const void *addr)
{
	/* A dma-buf and a pinned region can have the same page at different addresses. */
	if (unlikely(is_vmalloc_addr(addr)))
		addr = page_address(vmalloc_to_page(addr));
	return &page_locks[hash_long((uintptr_t)addr >> PAGE_SHIFT, LOCK_BITS)].lock;
}

/* Makes the widest store that is aligned and within @len, and returns its size. */
static u32 store_unit(u8 *to, const u8 *from, u32 len)
{
	u32 size = 1U << min(__ffs((uintptr_t)to | sizeof(long)), __fls(len));

	if (size == sizeof(long))
		WRITE_ONCE(*(long *)to, get_unaligned((long *)from));
	else if (size == sizeof(u32))
		WRITE_ONCE(*(u32 *)to, get_unaligned((u32 *)from));
	else if (size == sizeof(u16))
		WRITE_ONCE(*(u16 *)to, get_unaligned((u16 *)from));
	else
		WRITE_ONCE(*to, *from);
	return size;
}

static void store_words(long *to, const long *from, size_t count)
{
	size_t i;

	for (; count >= RL_LINE_WORDS; count -= RL_LINE_WORDS) {
#pragma GCC unroll 16
		for (i = 0; i < RL_LINE_WORDS; i++)
			WRITE_ONCE(to[i], get_unaligned(from + i));
		to += RL_LINE_WORDS;
		from += RL_LINE_WORDS;
	}
	for (i = 0; i < count; i++)
		WRITE_ONCE(to[i], get_unaligned(from + i));
}

/* A program that sees one of the last @ordered bytes also sees all that lie before it. */
static void store_bytes(u8 *to, const u8 *from, u32 len, u32 ordered)
{
	u32 done = 0, words;

	while (done < len) {
		words = len - done > ordered ? (len - done - ordered) / sizeof(long) : 0;
		if (words && IS_ALIGNED((uintptr_t)to + done, sizeof(long))) {
			store_words((long *)(to + done), (const long *)(from + done), words);
			done += words * sizeof(long);
		} else {
			/* Pairs with the program's barrier between its poll and its reads. */
			smp_wmb();
			done += store_unit(to + done, from + done, len - done);
		}
	}
}

/* Within one device a message can land on its own source, which a NIC would have read first. */
static noinline void store_backwards(u8 *to, const u8 *from, u32 len)
{
	while (len) {
		u32 size = min_t(u32, len, ((uintptr_t)to + len - 1) % sizeof(long) + 1);
		u8 word[sizeof(long)];

		len -= size;
		memcpy(word, from + len, size);
		store_bytes(to + len, word, size, 0);
	}
}

/* Places part of a message. With @in_order all bytes become visible in ascending order. */
void rl_dma_write(u8 *to, const u8 *from, u32 len, bool in_order)
{
	spinlock_t *lock = rl_dma_lock_of(to);

	spin_lock(lock);
	if (unlikely((size_t)(to - from) < len))
		store_backwards(to, from, len);
	else
		store_bytes(to, from, len, in_order ? len : sizeof(u64));
	spin_unlock(lock);
}

/*
 * No instruction loads a whole line, and a program's stores take no lock of ours. But if two
 * passes agree, the line held just those words at the instant between them. This fails otherwise.
 */
static bool take_line(unsigned long *to, const unsigned long *from)
{
	unsigned long words[RL_LINE_WORDS] __uninitialized;
	unsigned int i;

#pragma GCC unroll 16
	for (i = 0; i < RL_LINE_WORDS; i++)
		words[i] = READ_ONCE(from[i]);
	/* The first pass ends before the second begins. */
	smp_rmb();
#pragma GCC unroll 16
	for (i = 0; i < RL_LINE_WORDS; i++)
		if (unlikely(words[i] != READ_ONCE(from[i])))
			return false;
#pragma GCC unroll 16
	for (i = 0; i < RL_LINE_WORDS; i++)
		WRITE_ONCE(to[i], words[i]);
	return true;
}

/* Takes whole lines until one is changing. Returns how many bytes that was. */
static u32 take_lines(void *to, const void *from, u32 len)
{
	const void *start = from, *end = from + ALIGN_DOWN(len, RL_LINE);

	if (!IS_ALIGNED((uintptr_t)from, RL_LINE))
		return 0;
	for (; from < end && take_line(to, from); to += RL_LINE)
		from += RL_LINE;
	return from - start;
}

/* Does the same as take_line() for the words that hold @len bytes, whatever others do. */
static bool take_part(struct rl_line *line, const u8 *from, u32 len)
{
	const unsigned long *start = (void *)ALIGN_DOWN((uintptr_t)from, RL_LINE);
	u32 offset = (uintptr_t)from % RL_LINE, first = offset / sizeof(long), i;
	u32 end = DIV_ROUND_UP(offset + len, sizeof(long));

	/* The outer words can reach past a kernel consumer's buffer, though not past its page. */
	for (i = first; i < end; i++)
		line->words[i] = READ_ONCE_NOCHECK(start[i]);
	/* As in take_line(). */
	smp_rmb();
	for (i = first; i < end && end - first > 1; i++)
		if (line->words[i] != READ_ONCE_NOCHECK(start[i]))
			return false;
	return true;
}

/* Reads up to the end of the line at @from. Returns how many bytes, or 0 if it was changing. */
static u32 read_through_line(u8 *to, const u8 *from, u32 len, u32 extent, struct rl_line *line)
{
	u32 offset = (uintptr_t)from % RL_LINE, wanted = min(extent, RL_LINE - offset);

	if (line->next != from && !take_part(line, from, wanted))
		return 0;
	len = min(len, wanted);
	store_bytes(to, (u8 *)line->words + offset, len, 0);
	line->next = len < wanted ? from + len : NULL;
	return len;
}

/**
 * rl_dma_read() - fetch part of the response to a read
 * @to: where to put it; its words are stored whole if it is aligned like @from
 * @from: the registered memory
 * @len: how much to fetch now
 * @extent: how much of the response lies at @from, which is at least @len
 * @line: what the previous part has left over of its last line
 *
 * Return: 0, or -EBUSY if a CPU kept changing a line.
 */
int rl_dma_read(u8 *to, const u8 *from, u32 len, u32 extent, struct rl_line *line)
{
	bool alike = IS_ALIGNED(to - from, sizeof(long));
	spinlock_t *lock = rl_dma_lock_of(from);
	u32 done = 0, rereads = 0, n;

	spin_lock(lock);
	while (done < len && rereads < MAX_REREADS) {
		n = alike ? take_lines(to + done, from + done, len - done) : 0;
		n = n ?: read_through_line(to + done, from + done, len - done, extent - done, line);
		done += n;
		rereads += !n;
	}
	spin_unlock(lock);
	return done < len ? -EBUSY : 0;
}
