/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * Programs for "rxe-like check". A scene is a mistake and its correct twin, on two connected
 * endpoints, and each run has a process of its own.
 */
#ifndef COMMON_SCENE_H
#define COMMON_SCENE_H

#include <rdma/rdma_cma.h>

#include "work.h"

#define LEN	64
#define PAGE	4096

/* What the wrong twin shows under the checker. */
enum outcome {
	FOUND,		/* a finding of its kind */
	FAILS_NOTED,	/* it fails, and there is a note of its kind */
	NOTED,
	FAILS,
	SOMETIMES,	/* it fails in some runs, as timing has it */
	UNSEEN,
};

struct scene {
	const char *name;
	void (*play)(void);
	const char *kind;
	enum outcome outcome;
	struct ep_opts opts;
};

#define SCENE(name, ...) { #name, name, __VA_ARGS__ }

extern struct endpoint *const a, *const b;
extern bool wrong;

/* Usage: PROGRAM list|wrong|right RUNS [SCENE...]. Prints "SCENE failed" for each such run. */
int play_scenes(const struct scene *scenes, size_t count, char **argv);

/* Waits for @count successful completions. */
void complete(struct ibv_cq *cq, int count);
/* How long to wait for what a wrong twin never gets. */
int patience_ms(void);
/* These two poll without a pause. The second fails after patience_ms(). */
struct ibv_wc spin_for_wc(struct ibv_cq *cq);
void spin_briefly(struct ibv_cq *cq);
/* Connects two more QPs, which share all else with a and b. */
void connect_siblings(struct endpoint *a2, struct endpoint *b2);
/* A scene can have one more thread. */
void start_thread(void (*function)(void));
void end_thread(void);
bool thread_should_end(void);

/* One end of a connection through rdma_cm. Its QP uses the PD and CQ that librdmacm makes. */
struct cm_end {
	struct rdma_event_channel *channel;
	struct rdma_cm_id *id;
	struct ibv_mr *mr;
	char buf[2 * LEN];
};

/* The caller acknowledges the event, which must be of this @type. */
struct rdma_cm_event *cm_expect(struct rdma_event_channel *channel, enum rdma_cm_event_type type);
/* The same on @end's channel, and acknowledges it. */
void cm_await(struct cm_end *end, enum rdma_cm_event_type type);
void cm_open(struct cm_end *end);
void cm_bind(struct cm_end *listener);
void cm_listen(struct cm_end *listener);
/* Leaves @client with a QP, ready to connect. */
void cm_resolve(struct cm_end *client, const struct cm_end *listener);
/* Takes a connection request, and leaves @server with a QP, ready to accept. */
void cm_take(struct cm_end *server, const struct cm_end *listener);
void cm_close(struct cm_end *end);

#endif
