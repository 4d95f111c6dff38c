/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the device does for the provider under "rxe-like check". */
#ifndef RL_UAPI_RXE_LIKE_CHECK_H
#define RL_UAPI_RXE_LIKE_CHECK_H

#include <linux/types.h>

#include "rxe_like_atomic.h"

/* The checker gives programs lkeys from this range, so the device issues no key in it. */
#define RXE_LIKE_CHECK_LKEY		0xcec00000
#define RXE_LIKE_CHECK_LKEY_MASK	0xfff00000

static inline int rxe_like_is_check_lkey(__u32 key)
{
	return (key & RXE_LIKE_CHECK_LKEY_MASK) == RXE_LIKE_CHECK_LKEY;
}

enum rxe_like_check_methods {
	RXE_LIKE_METHOD_INSPECT = 0x1000,	/* of UVERBS_OBJECT_MR */
	RXE_LIKE_METHOD_HOLD = 0x1000,		/* of UVERBS_OBJECT_QP */
};

enum rxe_like_check_attrs {
	RXE_LIKE_CHECK_ATTR_HANDLE = 0x1000,
	RXE_LIKE_CHECK_ATTR_IN,		/* struct rxe_like_inspect or struct rxe_like_hold_cmd */
	RXE_LIKE_CHECK_ATTR_OUT,	/* struct rxe_like_inspection */
};

/* How a region's pages compare with those that the caller has at their address. Worst last. */
enum rxe_like_pages {
	RXE_LIKE_PAGES_FRESH,		/* the same; or the region's memory has no address */
	RXE_LIKE_PAGES_COPIED,		/* another process pinned them; the bytes are the same */
	RXE_LIKE_PAGES_FOREIGN,		/* another process pinned them, and the bytes differ */
	RXE_LIKE_PAGES_UNKNOWN,
	RXE_LIKE_PAGES_ABSENT,		/* the caller can read nothing there */
	RXE_LIKE_PAGES_REPLACED,
};

/* What the device does to a loosened region that it otherwise never does. */
enum rxe_like_race {
	RXE_LIKE_RACE_ATOMIC,		/* an atomic undid a change to its destination */
	RXE_LIKE_RACE_LINES,		/* a read returned lines from before and after a change */
	RXE_LIKE_RACE_READS,		/* a read returned older bytes than the read before it */
	RXE_LIKE_RACE_WRITES,		/* later bytes were placed before a write's first line */
	RXE_LIKE_RACES
};

struct rxe_like_tally {
	__aligned_u64 count;
	__aligned_u64 addr;		/* of the last */
};

enum rxe_like_inspect_flags {
	RXE_LIKE_INSPECT_READ		= 1 << 0,	/* return the first bytes */
	/*
	 * Fetch the lines of reads out of order. If the device reports IBV_ATOMIC_HCA, also let
	 * atomics race with the CPUs.
	 */
	RXE_LIKE_INSPECT_LOOSEN		= 1 << 1,
	RXE_LIKE_INSPECT_RELAXED	= 1 << 2,	/* with that: place writes out of order */
	/* The region is new. Count it in disturbed_regions once the caller may have other pages. */
	RXE_LIKE_INSPECT_TRACK		= 1 << 3,
};

struct rxe_like_inspect {
	__aligned_u64 addr;		/* as in an SGE */
	__u32 length;
	__u32 flags;
	/* For loosening: a tally for each race, aligned to their total size. It stays pinned. */
	__aligned_u64 tallies;
};

struct rxe_like_inspection {
	__aligned_u64 first_words[RXE_LIKE_MAX_WORDS];
	__u32 pages;			/* enum rxe_like_pages */
	__u32 is_tracked;		/* that was asked for, and can be done */
};

enum rxe_like_hold_state {
	RXE_LIKE_RELEASED,
	RXE_LIKE_HELD,			/* the device does not start it before its deadline */
	RXE_LIKE_OVERDUE,		/* the deadline has released it */
};

enum rxe_like_hold_flags {
	RXE_LIKE_HOLD_PAGES	= 1 << 0,	/* compare the pages of its SGEs */
	RXE_LIKE_HOLD_SUM	= 1 << 1,	/* and their bytes when it is posted and starts */
	RXE_LIKE_HOLD_POSTING	= 1 << 2,	/* a post is under way, so it cannot be overdue */
};

/* The part of a send queue's slot that the checker and the device share. */
struct rxe_like_hold {
	__aligned_u64 deadline;		/* the device's clock, in ns; the checker may add to it */
	__u32 sum;
	__u8 state;			/* enum rxe_like_hold_state */
	__u8 flags;			/* the device clears those that it cannot serve */
	__u8 pages;			/* enum rxe_like_pages, as last seen */
	__u8 has_changed;		/* the sum was another when the request started */
};

/* It takes the place of four members of struct rxe_send_wqe that no provider uses. */
#define RXE_LIKE_HOLD_OF(slot) ((struct rxe_like_hold *)&(slot)->mask)

/*
 * Inspects slots that the checker has published as held, and rings the doorbell. After the last
 * delay that it was given the device looks at the queue again, even if that has become empty.
 */
struct rxe_like_hold_cmd {
	__u32 first;
	__u32 count;
	__u32 delay_ns;			/* until their deadline; 0 releases them */
	__u32 reserved;
};

#endif
