/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The file through which checked processes report to "rxe-like check". All of
 * them map its head, and append records to it. So nothing waits in a process
 * that may crash, and no process waits for the command.
 */
#ifndef CHECK_LOG_FORMAT_H
#define CHECK_LOG_FORMAT_H

#include <linux/types.h>

#define CHECK_VARIABLE	"RXE_LIKE_CHECK"	/* holds the file's name */
#define CHECK_VERSION	1
#define CHECK_STATUS	66

#define CHECK_MAX_LKEYS		(1 << 20)
#define CHECK_MAX_PLACES	(1 << 16)
#define CHECK_MAX_FRAMES	24
#define CHECK_MAX_CALLS		3

enum check_kind {
	CHECK_BUFFER_CHANGED,
	CHECK_RESULT_USED_EARLY,
	CHECK_REGION_GONE,
	CHECK_STALE_REGION,
	CHECK_MISSING_FENCE,
	CHECK_OVERLAP,
	CHECK_NEVER_DRAINED,
	CHECK_CQ_TOO_SMALL,
	CHECK_LOST_WAKEUP,
	CHECK_WRONG_KEY,
	CHECK_UNACKED_EVENT,
	CHECK_ATOMIC_RACE,
	CHECK_READ_OVERTAKEN,
	CHECK_ABANDONED,
	CHECK_LEAK,
	CHECK_KINDS
};

struct check_head {
	__u32 version;
	__u32 tracing;
	__u32 seeded;
	__u32 contexts;				/* that have been opened */
	__aligned_u64 seed;
	__u32 stacks, places, lkeys;		/* how many numbers have been given out */
	__u32 keys[CHECK_MAX_LKEYS];		/* the device's key behind each lkey, or 0 */
	__aligned_u64 counts[CHECK_MAX_PLACES];	/* how often each place has occurred */
};

enum check_record_type {
	CHECK_PROCESS,		/* the program's name */
	CHECK_STACK,		/* a __u32 number, then "OFFSET FILE" and a NUL for each frame */
	CHECK_FINDING,		/* struct check_finding */
	CHECK_POSTED,		/* struct check_work */
	CHECK_FINISHED,		/* struct check_work */
};

struct check_record {
	__aligned_u64 time;	/* like all times: CLOCK_MONOTONIC, in nanoseconds */
	__u32 type;
	__u32 pid;
	__u32 size;		/* of what follows */
	__u32 reserved;
};

#define CHECK_OP_RECV		0xff		/* beside IBV_WR_* */
#define CHECK_NO_STATUS		0xff		/* no completion of its own was polled */

enum check_work_flags {
	CHECK_SIGNALLED		= 1 << 0,
	CHECK_REMOTE		= 1 << 1,	/* it has remote_addr and rkey */
	CHECK_ATOMIC		= 1 << 2,	/* it has the operands */
	CHECK_ADDS		= 1 << 3,
	CHECK_HAS_OLD		= 1 << 4,
	CHECK_ON_SRQ		= 1 << 5,	/* queue is the handle of an SRQ */
};

/* A work request. */
struct check_work {
	__aligned_u64 serial;	/* counts the process's requests, from 1 */
	__aligned_u64 wr_id;
	__aligned_u64 remote_addr;
	__aligned_u64 compare_add, compare_add_mask, swap, swap_mask, old;
	__aligned_u64 started, completed;
	__u32 queue;
	__u32 length;
	__u32 rkey;
	__u32 stack;
	__u8 opcode;
	__u8 status;
	__u16 flags;
	char device[68];
};

/* The first occurrence of a finding at a place. */
struct check_finding {
	struct check_work work;	/* the request concerned, if its serial is not 0 */
	__u32 kind;
	__u32 place;
	struct {
		__u32 stack;	/* or 0 */
		char role[44];
	} calls[CHECK_MAX_CALLS];
	char text[256];
};

#endif
