/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The parts of "rxe-like trial", which is the guest's half of explore and is not for users. */
#ifndef TRIAL_H
#define TRIAL_H

#include <stdio.h>
#include <sys/types.h>

#include "faults/trial_format.h"
#include "util/value.h"

/* What the host wants of this trial: see tools/runner/host/trial.py. The command's words follow. */
struct plan {
	uint64_t place, occurrence;
	uint64_t total_ns;	/* the command hangs if it takes this long after the failure */
	uint64_t busy_ns;	/* it is taken to spin once it has used this much CPU time */
	/* How long the processes that use a device are left alone before they are killed. */
	uint64_t settle_ns;
	int32_t error;		/* the call fails with this, unless it is 0 */
	uint32_t from_start;	/* no call fails, and the limits apply from the start */
	char fault[208];	/* words for "rxe-like fault", with DEVICE, QPN and PID */
};

int trial_main(char **argv);

/* log.c */
struct trial_log *log_map(bool create);
void log_add(enum trial_record_type type, pid_t pid, uint64_t value, const char *text);
size_t log_live_users(pid_t **pids);
void log_send(const char *path);

/* failure.c */
int failure_listen(void);
void failure_inject(int listener, const struct plan *plan);

/* events.c */
struct held_kill {
	uint64_t id;
	pid_t victim;
};

bool set(const char *path, const char *value);
FILE *faults_listen(void);
pid_t faults_next(FILE *listener);
int exits_listen(void);
void exits_log(int listener);
int kills_listen(void);
bool kill_hold(int listener, struct held_kill *kill);
void kill_release(int listener, const struct held_kill *kill);

#endif
