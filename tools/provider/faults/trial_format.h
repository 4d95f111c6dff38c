/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The file that all processes of one of explore's trials map, and that "rxe-like trial" makes.
 * It says which call is to fail, and collects what happens. tools/runner/host/trial.py reads it.
 */
#ifndef FAULTS_TRIAL_FORMAT_H
#define FAULTS_TRIAL_FORMAT_H

#include <stdint.h>
#include <string.h>
#include <time.h>

/* The names are fixed, so that a program is reached whatever becomes of its environment. */
#define TRIAL_LOG	"/run/guest/trial"
#define TRIAL_SOCKET	"/run/guest/trial.socket"

#define TRIAL_MAX_PLACES	(1 << 16)
#define TRIAL_ROOM		(256 << 20)

enum trial_record_type {
	TRIAL_PLACE = 1,	/* value: its count of calls; text: the call, then its stack */
	TRIAL_PROCESS,		/* text: the name of a program that uses a device */
	TRIAL_CREATED,		/* value: the object's address */
	TRIAL_DESTROYED,	/* value: the same */
	TRIAL_TIMEOUT,		/* value: the nanoseconds after which a QP gives up */
	TRIAL_FAILED,		/* value: the question's next; text: the process's mappings */
	TRIAL_CRASHED,		/* text: JSON, as from unwind_crash() */
	TRIAL_EXITED,		/* value: a status, as from wait() */
	TRIAL_SETTLED,		/* the processes that still run have had time to clean up */
	TRIAL_ENDED,		/* value: the command's status; text: JSON with the rest */
};

struct trial_record {
	uint32_t size;		/* with the text, and its padding to 8 bytes */
	uint32_t type;
	uint64_t pid;
	uint64_t time_ns;	/* CLOCK_MONOTONIC */
	uint64_t place;
	uint64_t value;
	char text[];
};

struct trial_log {
	uint64_t place;		/* the call that fails is the @occurrence-th at this place */
	uint64_t occurrence;
	uint32_t slots[TRIAL_MAX_PLACES];	/* hashed: 1 + the offset of each TRIAL_PLACE */
	uint64_t used;		/* more than TRIAL_ROOM if something was lost */
	char records[TRIAL_ROOM];
};

/* What a process sends to TRIAL_SOCKET from the chosen call. It gets an int: an errno, or 0. */
struct trial_question {
	uint64_t next;		/* an address that the process is about to execute */
	uint32_t qpn;
	char device[64];
};

/* Returns NULL if the log is full. */
static inline struct trial_record *trial_append(struct trial_log *log, struct trial_record *record,
						const void *text, size_t length)
{
	struct trial_record *added;
	struct timespec now;
	uint64_t offset;

	clock_gettime(CLOCK_MONOTONIC, &now);
	record->time_ns = now.tv_sec * 1000000000ULL + now.tv_nsec;
	record->size = sizeof(*record) + (length + 7) / 8 * 8;
	offset = __atomic_fetch_add(&log->used, record->size, __ATOMIC_RELAXED);
	if (offset + record->size > TRIAL_ROOM)
		return NULL;
	added = (struct trial_record *)(log->records + offset);
	*added = *record;
	memcpy(added->text, text, length);
	return added;
}

#endif /* FAULTS_TRIAL_FORMAT_H */
