/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * A position in registered memory, and the copies between two of them.
 *
 * Every access returns 0, -EACCES with the reason in the cursor that failed, or
 * -EAGAIN when a page is not present. It may have copied a part by then, but has
 * changed nothing else, so the caller can simply repeat it later.
 *
 * All of this runs under RCU with bottom halves off.
 */
#ifndef RL_MEM_CURSOR_H
#define RL_MEM_CURSOR_H

#include <rdma/rdma_user_rxe.h>

#include "mem/region.h"
#include "wire/packet.h"

/* A page that an access missed. Only the key is kept: the region may go away. */
struct rl_page_request {
	const struct ib_pd *pd;
	u64 addr;		/* in the owner's address space */
	u32 length;		/* how much is wanted from there on; 0 if there is no request */
	u32 key;
	bool write;
};

/* The page faults of one QP: what its worker is to fetch, and what it could not. */
struct rl_paging {
	struct rl_page_request wanted;
	struct rl_page_request failed;
};

struct rl_cursor {
	/* The contiguous bytes at the position. */
	u8 *data;
	u32 len;

	const struct rxe_sge *sge;	/* NULL for a plain buffer */
	u32 sge_offset;			/* of what follows those bytes */
	u32 access;
	struct rl_key *key;		/* in use, for sge */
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
	cursor->err = 0;
}

/* The caller never goes beyond the total length of @sges. */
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

void rl_cursor_close(struct rl_cursor *cursor);
int rl_cursor_fill(struct rl_cursor *cursor);
int rl_copy(struct rl_cursor *to, struct rl_cursor *from, u32 len);
int rl_copy_in(struct rl_cursor *to, const void *from, u32 len);
int rl_copy_out(void *to, struct rl_cursor *from, u32 len);
int rl_cursor_word(struct rl_cursor *cursor, u64 **word);
bool rl_sges_check(const struct rl_key_user *user, const struct rxe_sge *sges, u32 count,
		   u32 access, struct rl_why *why);
bool rl_paging_resolve(struct rl_dev *dev, const struct rl_page_request *request);

#endif /* RL_MEM_CURSOR_H */
