/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A position in registered memory, and the copies between two of them.
 *
 * Every access returns 0 or one of these errors, which it also leaves in the cursor that failed:
 *   -EACCES  the key or the address is bad, and the cursor has the reason
 *   -EAGAIN  a page is being fetched, after which the QP's worker will run
 *   -EBUSY   the page table of an on-demand region is being changed, or a line keeps changing
 *   -ENOMEM  a page is missing, and the fault could not be started
 * A copy looks for these before it stores its first byte, and changes nothing else, so the
 * caller can simply repeat it later.
 *
 * All of this runs under RCU with bottom halves off.
 */
#ifndef RL_MEM_CURSOR_H
#define RL_MEM_CURSOR_H

#include <rdma/rdma_user_rxe.h>

#include "mem/dma.h"
#include "mem/paging.h"
#include "mem/region.h"
#include "wire/packet.h"

struct rl_cursor {
	/* The contiguous bytes at the position. */
	u8 *data;
	u32 len;

	const struct rxe_sge *sge;	/* NULL for a plain buffer */
	u32 sge_offset;			/* where the bytes after those lie in sge */
	u32 access;
	struct rl_key *key;		/* sge's, of which the cursor holds a use */
	void *const *page;		/* the position's entry in the region's list, or NULL */
	struct rl_line *line;		/* set if this is the source of an RDMA read */
	const struct rl_key_user *user;
	struct rl_paging *paging;
	int err;
	struct rl_why why;
};

static inline void rl_cursor_flat(struct rl_cursor *cursor, const void *data, u32 len)
{
	cursor->data = (u8 *)data;
	cursor->len = len;
	cursor->sge = NULL;
	cursor->key = NULL;
	cursor->page = NULL;
	cursor->line = NULL;
	cursor->err = 0;
}

/* Starts at @offset in the list @sges. The caller must not go beyond their total length. */
static inline void rl_cursor_open(struct rl_cursor *cursor, const struct rl_key_user *user,
				  struct rl_paging *paging, const struct rxe_sge *sges,
				  u32 offset, u32 access)
{
	rl_cursor_flat(cursor, NULL, 0);
	cursor->sge = sges;
	cursor->sge_offset = offset;
	cursor->access = access;
	cursor->user = user;
	cursor->paging = paging;
}

static inline void rl_cursor_advance(struct rl_cursor *cursor, u32 len)
{
	cursor->data += len;
	cursor->len -= len;
}

int rl_cursor_refill(struct rl_cursor *cursor);

/* Makes at least one byte available at the position. */
static inline int rl_cursor_fill(struct rl_cursor *cursor)
{
	return cursor->len ? 0 : rl_cursor_refill(cursor);
}

void rl_cursor_close(struct rl_cursor *cursor);
int rl_cursor_reach(struct rl_cursor *cursor, u32 len);
int rl_copy(struct rl_cursor *to, struct rl_cursor *from, u32 len);
int rl_copy_in(struct rl_cursor *to, const void *from, u32 len);
int rl_copy_out(void *to, struct rl_cursor *from, u32 len);
int rl_cursor_fill_aligned(struct rl_cursor *cursor);
bool rl_sges_check(const struct rl_key_user *user, const struct rxe_sge *sges, u32 count,
		   struct rl_why *why);

#endif /* RL_MEM_CURSOR_H */
