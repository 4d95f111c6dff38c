/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* What the benchmark's files share: the job, the workloads and the helpers. */
#ifndef BENCH_H
#define BENCH_H

#include <err.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))

struct job {
	struct sockaddr_in address[2];	/* of the initiator, then of the target */
	unsigned long size;		/* bytes in one operation */
	unsigned long depth;		/* operations in flight */
	unsigned long count;		/* operations timed */
	unsigned long mtu;
	unsigned long qps;		/* on each side */
	unsigned long mrs;		/* on each side */
	unsigned long xrc;		/* 1 for XRC in place of RC */
	unsigned long flows;		/* copies that run at once, or 0 for one on any CPU */
	pthread_barrier_t *start;	/* the flows wait here for each other */
	const char *samples;		/* where to write a profile, or NULL */
};

/* Each of these returns nanoseconds per operation, unless its name gives another unit. */
double rc_round_trip(const struct job *job);
double rc_write(const struct job *job);
double rc_read(const struct job *job);
double rc_fetch_add(const struct job *job);
double rc_masked_fetch_add(const struct job *job);
double rc_read_beside_bulk(const struct job *job);
double rc_turns(const struct job *job);
double ud_round_trip(const struct job *job);
double cm_connection(const struct job *job);
double cm_ping_pong(const struct job *job);
double qp_cycle(const struct job *job);
double registration(const struct job *job);
double disk_read(const struct job *job);
double idle_wakeups_per_second(const struct job *job);
double idle_bytes_per_qp(const struct job *job);
double udp_round_trip(const struct job *job);
double udp_stream(const struct job *job);
double udp_segmented_stream(const struct job *job);

/* flows.c */
pid_t start_child(void);
double run_flows(const struct job *job, double (*run)(const struct job *job));

/* measure.c */
uint64_t now_ns(void);
double measure(const struct job *job, void (*run)(void *state, unsigned long count), void *state);

/* sampler.c */
void sampler_start(void);
void sampler_finish(const char *path);

/* payload.c */
void *payload_alloc(size_t size, unsigned int seed);
void payload_stamp(void *message, size_t size, uint64_t stamp);
void payload_check_stamp(const void *message, size_t size, uint64_t stamp);
void payload_compare(const void *sent, const void *received, size_t size);

/* These exit if a call fails. There is one for each way in which a call can report failure. */
#define need(call) ({				\
	__auto_type result = (call);		\
	if (!result)				\
		err(1, "%s", #call);		\
	result;					\
})

#define sys(call) ({				\
	__auto_type result = (call);		\
	if (result < 0)				\
		err(1, "%s", #call);		\
	result;					\
})

#define verb(call) do {				\
	int error = (call);			\
	if (error) {				\
		errno = error;			\
		err(1, "%s", #call);		\
	}					\
} while (0)

#endif
