/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* Moving bytes in and out of registered memory as a NIC's DMA does. dma.c has the rules. */
#ifndef RL_MEM_DMA_H
#define RL_MEM_DMA_H

#include <linux/spinlock.h>

/* Programs lay their data out for the 64 bytes of a PCIe transfer, whatever the CPU's line is. */
#define RL_LINE		64
#define RL_LINE_WORDS	(RL_LINE / sizeof(long))

/* A line as it was at one instant. It is kept because a packet or an SGE can end inside it. */
struct rl_line {
	const u8 *next;		/* the address of the first byte not yet handed out, or NULL */
	unsigned long words[RL_LINE_WORDS];
};

/* The memory that each of these is given lies within one page. Bottom halves are off. */
spinlock_t *rl_dma_lock_of(const void *addr);
void rl_dma_write(u8 *to, const u8 *from, u32 len, bool in_order);
int rl_dma_read(u8 *to, const u8 *from, u32 len, u32 extent, struct rl_line *line);

#endif /* RL_MEM_DMA_H */
