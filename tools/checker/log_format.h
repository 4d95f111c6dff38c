/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The memory that checked processes share with "rxe-like check". They append records to its ring,
 * so nothing waits in a process that may crash. It is a System V segment, which needs no file
 * descriptor and no room on a disk, and goes when the last process does.
 */
#ifndef CHECKER_LOG_FORMAT_H
#define CHECKER_LOG_FORMAT_H

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/shm.h>
#include <unistd.h>

#include "rxe_like_check.h"

#define CHECK_VARIABLE	"RXE_LIKE_CHECK"	/* the segment and the command, as ID:PID */
#define CHECK_MAGIC	0x726c636b0004ULL	/* ends with a version */
#define CHECK_STATUS	66

#define CHECK_MAX_LKEYS		(1 << 20)
#define CHECK_MAX_PLACES	(1 << 18)
#define CHECK_MAX_PEERS		(1 << 16)
#define CHECK_MAX_LISTENERS	256
#define CHECK_MAX_CALLS		3
#define CHECK_MAX_RECORD	8192
#define CHECK_RING_SIZE		(4 << 20)

enum check_kind {
#define KIND(constant, ...) CHECK_##constant,
#include "kinds.def"
#undef KIND
	CHECK_KINDS
};

/* What a connected QP tells the checker at its other end. */
struct check_peer {
	__aligned_u64 key;		/* of its GID and number, or 0 */
	__aligned_u64 peer_key;
	__aligned_u64 pool;		/* the key of another entry that counts its receives */
	__u32 process, thread;		/* that connected it */
	__u32 receives;			/* posted since its last reset; or those left in a pool */
	__u32 messages;			/* posted since its last reset */
	__u8 has_posted;		/* a send request */
	__u8 retries_for_ever;		/* after an RNR NAK */
	__u8 has_sent;			/* a request that found no receive */
	__u8 has_overtaken;		/* its last request started before another QP's older one */
};

/* A thread that is about to listen. Where two meet in one entry, the earlier is no longer known. */
struct check_listener {
	__aligned_u64 since;		/* or 0 */
	__be16 port;
	__u8 has_peer;			/* that wants to connect */
};

struct check_log {
	/* These two arrays have an entry for each place: a kind of finding and its stacks. */
	struct rxe_like_tally tallies[CHECK_MAX_PLACES];
	struct check_suspicion {
		__u32 standing;		/* how many have been raised and not withdrawn */
		__u32 raised;
	} suspicions[CHECK_MAX_PLACES];

	__aligned_u64 magic;
	__aligned_u64 seed;
	__aligned_u64 stalled_at;	/* when a stalled thread last went to sleep */
	__aligned_u64 lull_until;	/* see stall.h */
	__u32 seeded;
	__u32 tracing;
	__u32 contexts;			/* that have been opened */
	__u32 stacks, places, lkeys;	/* how many numbers have been given out */
	__u32 keys[CHECK_MAX_LKEYS];	/* the device's key behind each lkey, or 0 */
	struct check_peer peers[CHECK_MAX_PEERS];
	struct check_listener listeners[CHECK_MAX_LISTENERS];

	__u32 is_closed;		/* the command reads no more */
	__u32 written, read;		/* free-running counts of the ring's bytes */
	char ring[CHECK_RING_SIZE];
	union {
		pthread_mutex_t writer;	/* robust, since a writer may be killed */
		__aligned_u64 room[8];
	};
};

enum check_record_type {
	CHECK_PROCESS,		/* the program's name */
	CHECK_FRAME,		/* a stack's __u32 number, and "OFFSET FILE" for its next frame */
	CHECK_PYTHON_FRAME,	/* the same with "LINE FUNCTION FILE" */
	CHECK_FINDING,		/* struct check_finding */
	CHECK_IN_FLIGHT,	/* struct check_work, for the process's next crash */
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
	CHECK_ATOMIC		= 1 << 2,	/* it has operands, and length is its width */
	CHECK_HAS_OLD		= 1 << 3,
	CHECK_BIG_ENDIAN	= 1 << 4,	/* its result is stored so */
	CHECK_ON_SRQ		= 1 << 5,	/* queue is the handle of an SRQ */
};

/* A work request. */
struct check_work {
	__aligned_u64 serial;	/* counts the process's requests, from 1 */
	__aligned_u64 wr_id;
	__aligned_u64 remote_addr;
	__aligned_u64 started, completed;
	__aligned_u64 old[RXE_LIKE_MAX_WORDS];
	struct rxe_like_operands operands[RXE_LIKE_MAX_WORDS];
	__u32 queue;
	__u32 length;
	__u32 rkey;
	__u32 stack;
	__u8 opcode;
	__u8 status;
	__u16 flags;
	char device[68];
};

/* A suspicion with one of these counts only if it still stands when the command ends, or never. */
#define CHECK_AT_END	(-1U)
#define CHECK_NEVER	(-2U)

/* Describes a place. It counts once its tally is not 0, or a suspicion has stood for timeout_ms. */
struct check_finding {
	struct check_work work;	/* the request concerned, if its serial is not 0 */
	__u32 kind;
	__u32 place;
	__u32 is_note;
	__u32 timeout_ms;	/* 0 if it has happened */
	struct {
		__u32 stack;	/* or 0 */
		char role[44];
	} calls[CHECK_MAX_CALLS];
	char text[256];
};

static inline struct check_log *check_log_map(int id)
{
	struct check_log *log;
	struct shmid_ds segment;

	if (shmctl(id, IPC_STAT, &segment) || segment.shm_segsz != sizeof(*log))
		return NULL;
	log = shmat(id, NULL, 0);
	if (log == (void *)-1)
		return NULL;
	if (log->magic == CHECK_MAGIC)
		return log;
	shmdt(log);
	return NULL;
}

/* Each host of "rxe-like run --hosts" has its own IPC namespace, so visit that of @command. */
static inline struct check_log *check_log_map_from(pid_t command, int id)
{
	int own = open("/proc/thread-self/ns/ipc", O_RDONLY | O_CLOEXEC), theirs;
	struct check_log *log = NULL;
	char path[32];

	if (own < 0)
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/ns/ipc", command);
	theirs = open(path, O_RDONLY | O_CLOEXEC);
	if (theirs >= 0 && !setns(theirs, CLONE_NEWIPC)) {
		log = check_log_map(id);
		setns(own, CLONE_NEWIPC);
	}
	if (theirs >= 0)
		close(theirs);
	close(own);
	return log;
}

/* Maps the log of the command that this process runs under. NULL if there is none. */
static inline struct check_log *check_log_attach(void)
{
	const char *text = secure_getenv(CHECK_VARIABLE);
	int id, command;

	if (!text || sscanf(text, "%d:%d", &id, &command) != 2)
		return NULL;
	return check_log_map(id) ?: check_log_map_from(command, id);
}

#endif
