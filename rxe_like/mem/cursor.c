// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Walks scatter/gather lists, checks their keys, and copies to and from their pages. */
#include "compat.h"
#include "mem/cursor.h"
#include "mem/odp.h"

/* A fault fetches no more of a message than this, so that other work gets a turn. */
#define MAX_FAULT_LEN	SZ_256K
/* The bytes that are gathered at a time, when the source cannot be stored from as it lies. */
#define MAX_GATHERED	(4 * RL_LINE)

/* What is written to a null region goes here, and is never read. */
static u8 null_sink[PAGE_SIZE];

/* Gives back the cursor's use of a key. Closing it twice does no harm. */
void rl_cursor_close(struct rl_cursor *cursor)
{
	struct rl_key *key = cursor->key;

	if (!key)
		return;
	if (key->mr->odp)
		rl_odp_unlock(key->mr->odp);
	rl_key_put(key);
	cursor->key = NULL;
	cursor->page = NULL;
}

/* The key must cover the whole SGE, however little of it is touched now. */
static int enter_sge(struct rl_cursor *cursor)
{
	const struct rxe_sge *sge = cursor->sge;

	rl_cursor_close(cursor);
	for (; cursor->sge_offset >= sge->length; sge++)
		cursor->sge_offset -= sge->length;
	cursor->sge = sge;

	cursor->key = rl_key_use(cursor->user, sge->lkey, sge->addr, sge->length, cursor->access,
				 &cursor->why);
	if (!cursor->key)
		return -EACCES;
	if (likely(!cursor->key->mr->odp) || rl_odp_trylock(cursor->key->mr->odp))
		return 0;
	rl_key_put(cursor->key);
	cursor->key = NULL;
	return -EBUSY;
}

static int page_missing(struct rl_cursor *cursor, u64 iova, u64 addr, u32 len)
{
	const struct rl_mr *mr = cursor->key->mr;
	struct rl_page_request request = {
		.addr = addr,
		.length = min_t(u32, len, MAX_FAULT_LEN),
		.key = mr->key.value,
		.write = cursor->access & RL_ACCESS_WRITES,
	};

	cursor->why = RL_WHY(PAGE_FAULT, cursor->key->value, iova, request.write);
	return rl_paging_miss(cursor->paging, mr->odp, &request);
}

/* Points the cursor @offset into @page, for as much of its SGE as lies in that page. */
static void point_at(struct rl_cursor *cursor, u8 *page, unsigned int page_shift, u64 offset)
{
	offset &= BIT_ULL(page_shift) - 1;
	cursor->data = page + offset;
	cursor->len = min_t(u64, cursor->sge->length - cursor->sge_offset,
			    BIT_ULL(page_shift) - offset);
	cursor->sge_offset += cursor->len;
}

/* The position, counted from the start of the region's pages. */
static u64 region_offset(const struct rl_cursor *cursor)
{
	return cursor->key->offset + (cursor->sge->addr + cursor->sge_offset - cursor->key->iova);
}

/* Finds the page in a region that has no list of them. */
static noinline int map_unlisted(struct rl_cursor *cursor)
{
	u64 iova = cursor->sge->addr + cursor->sge_offset, offset = region_offset(cursor);
	bool write = cursor->access & RL_ACCESS_WRITES;
	const struct rl_mr *mr = cursor->key->mr;
	u8 *page;

	if (mr->odp) {
		page = rl_odp_page(mr->odp, offset, write);
		if (!page)
			return page_missing(cursor, iova, offset,
					    cursor->sge->length - cursor->sge_offset);
	} else if (mr->backing == RL_MR_NULL) {
		page = write ? null_sink : page_address(ZERO_PAGE(0));
	} else {
		page = (u8 *)(uintptr_t)(offset & PAGE_MASK);
		/* An unsafe global rkey gives a peer all of RAM, but no other kernel address. */
		if (cursor->access & RL_ACCESS_REMOTE && !virt_addr_valid(page)) {
			cursor->why = RL_WHY(PAGE_FAULT, cursor->key->value, iova, write);
			return -EACCES;
		}
	}
	point_at(cursor, page, PAGE_SHIFT, offset);
	return 0;
}

static noinline int seek(struct rl_cursor *cursor)
{
	const struct rl_mr *mr;
	u64 offset;

	if (!cursor->key || cursor->sge_offset == cursor->sge->length) {
		cursor->err = enter_sge(cursor);
		if (unlikely(cursor->err))
			return cursor->err;
	}
	mr = cursor->key->mr;
	if (unlikely(!mr->pages)) {
		cursor->err = map_unlisted(cursor);
		return cursor->err;
	}
	offset = region_offset(cursor);
	cursor->page = &mr->pages[offset >> mr->page_shift];
	point_at(cursor, *cursor->page, mr->page_shift, offset);
	return 0;
}

/* Moves on from bytes that are used up. Within an SGE, the next ones start the next page. */
int rl_cursor_refill(struct rl_cursor *cursor)
{
	if (!cursor->page || cursor->sge_offset == cursor->sge->length)
		return seek(cursor);
	point_at(cursor, *++cursor->page, cursor->key->mr->page_shift, 0);
	return 0;
}

/* Walks over the @len bytes that follow those at hand, with a cursor of its own. */
static noinline int look_ahead(struct rl_cursor *cursor, u32 len)
{
	struct rl_cursor ahead = *cursor;

	ahead.key = NULL;
	ahead.page = NULL;
	while (len && !rl_cursor_refill(&ahead))
		len -= min(len, ahead.len);
	rl_cursor_close(&ahead);
	cursor->why = ahead.why;
	cursor->err = ahead.err;
	return ahead.err;
}

/* Finds a bad key or a missing page within the next @len bytes, before any of them is touched. */
int rl_cursor_reach(struct rl_cursor *cursor, u32 len)
{
	int err = len ? rl_cursor_fill(cursor) : 0;

	if (err || len <= cursor->len)
		return err;
	len -= cursor->len;
	if (likely(!cursor->key->mr->odp && len <= cursor->sge->length - cursor->sge_offset))
		return 0;
	return look_ahead(cursor, len);
}

/* How many of the next @len bytes are at hand, and within one page. */
static u32 in_page(const struct rl_cursor *cursor, u32 len)
{
	return min3(len, cursor->len, (u32)(PAGE_SIZE - offset_in_page(cursor->data)));
}

/* Copies into a buffer of the device's own. */
int rl_copy_out(void *to, struct rl_cursor *from, u32 len)
{
	while (len) {
		int err = rl_cursor_fill(from);
		u32 n = from->line ? in_page(from, len) : min(len, from->len);

		if (unlikely(err))
			return err;
		if (!from->line)
			memcpy(to, from->data, n);
		else
			from->err = rl_dma_read(to, from->data, n, from->len, from->line);
		if (unlikely(from->err))
			return from->err;
		rl_cursor_advance(from, n);
		to += n;
		len -= n;
	}
	return 0;
}

/* Stores whole lines of the destination, whose bytes come from several pieces or from a read. */
static noinline int copy_gathered(struct rl_cursor *to, struct rl_cursor *from, u32 *len)
{
	u8 buffer[MAX_GATHERED] __aligned(sizeof(long)) __uninitialized;
	int err;

	*len = min_t(u32, *len, sizeof(buffer) - (uintptr_t)to->data % RL_LINE);
	err = rl_copy_out(buffer, from, *len);
	if (!err)
		rl_dma_write(to->data, buffer, *len, to->user->in_order);
	return err;
}

/* Copies up to *@len bytes, for which @to has room in its page, and says how many they were. */
static int copy_piece(struct rl_cursor *to, struct rl_cursor *from, u32 *len)
{
	u32 n = min(*len, from->len);

	if (from->line && !to->user->in_order && IS_ALIGNED(to->data - from->data, sizeof(long)))
		return rl_copy_out(to->data, from, *len);
	/* Where the source ends inside a line of the destination, that line has to wait. */
	if (n < *len)
		n -= min_t(u32, n, ((uintptr_t)to->data + n) % RL_LINE);
	if (from->line || !n)
		return copy_gathered(to, from, len);
	rl_dma_write(to->data, from->data, n, to->user->in_order);
	rl_cursor_advance(from, n);
	*len = n;
	return 0;
}

/* Copies into registered memory. */
int rl_copy(struct rl_cursor *to, struct rl_cursor *from, u32 len)
{
	int err = rl_cursor_reach(from, len) ?: rl_cursor_reach(to, len);

	while (len && !err) {
		u32 n;

		err = rl_cursor_fill(from) ?: rl_cursor_fill(to);
		if (unlikely(err))
			break;
		n = in_page(to, len);
		err = copy_piece(to, from, &n);
		rl_cursor_advance(to, n);
		len -= n;
	}
	return err;
}

int rl_copy_in(struct rl_cursor *to, const void *from, u32 len)
{
	struct rl_cursor flat __uninitialized;

	rl_cursor_flat(&flat, from, len);
	return rl_copy(to, &flat, len);
}

/* Points cursor->data at all of its SGE, which for an atomic has to be aligned to its length. */
int rl_cursor_fill_aligned(struct rl_cursor *cursor)
{
	u64 iova = cursor->sge->addr;
	u32 width = cursor->sge->length;
	int err = IS_ALIGNED(iova, width) ? rl_cursor_fill(cursor) : 0;

	if (err)
		return err;
	/* A zero-based window can put an aligned address on memory that is not. */
	if (cursor->len < width || !IS_ALIGNED((uintptr_t)cursor->data, width)) {
		cursor->why = RL_WHY(MISALIGNED, iova, width);
		cursor->err = -EACCES;
		return -EACCES;
	}
	return 0;
}

/* Checks a list up front, so that a bad entry stops a message before any of it moves. */
bool rl_sges_check(const struct rl_key_user *user, const struct rxe_sge *sges, u32 count,
		   struct rl_why *why)
{
	for (; count; count--, sges++) {
		struct rl_key *key;

		if (!sges->length)
			continue;
		key = rl_key_use(user, sges->lkey, sges->addr, sges->length, 0, why);
		if (!key)
			return false;
		rl_key_put(key);
	}
	return true;
}
