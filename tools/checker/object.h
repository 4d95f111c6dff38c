/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/*
 * The lives of the program's objects: who holds them, whether they leak, and their use after they
 * are destroyed. A destroyed object stays in quarantine for a while, so that a use finds it.
 */
#ifndef CHECKER_OBJECT_H
#define CHECKER_OBJECT_H

#include "finding.h"
#include "ranges.h"

#define OBJECT_MAX_USES	4
/* As a pointer, a word of these bytes is never valid. */
#define FREED_BYTE	0xdb

/* An AH in quarantine has this in its number, so that a slot shows it. */
#define DESTROYED_AH (1U << 31)

enum object_type {
	OBJECT_PD,
	OBJECT_CQ,
	OBJECT_QP,
	OBJECT_SRQ,
	OBJECT_REGION,
	OBJECT_WINDOW,
	OBJECT_AH,
	OBJECT_CHANNEL,
	OBJECT_CM_CHANNEL,	/* those in quarantine */
	OBJECT_CM_ID,		/* those of connection requests, and those in quarantine */
};

/* The start of the checker's record of an object. */
struct object {
	TAILQ_ENTRY(object) link;
	struct range by_handle;
	enum object_type type;
	size_t size;			/* of the whole record */
	unsigned int references;
	unsigned int holders;		/* live objects that use it */
	void *handle;			/* what the program has */
	struct ibv_context *ibctx;
	struct object *uses[OBJECT_MAX_USES];	/* those that must outlive it */
	pid_t pid;
	struct site *created, *destroyed;
	/* The provider is destroying or resizing it, or has destroyed it: its rings may be gone. */
	bool is_changing;
	uint32_t async_events;		/* that the program has got */
	struct place *refusal;
	void (*forget)(struct object *object);	/* when it leaves the quarantine; may be NULL */
};

extern TAILQ_HEAD(objects, object) live_objects;

/* @pos may be removed meanwhile. */
#define for_each_object(pos)								\
	for (struct object *pos = TAILQ_FIRST(&live_objects), *next_;			\
	     pos && (next_ = TAILQ_NEXT(pos, link), true); pos = next_)

/* Under the checker's lock. */
void *object_create(enum object_type type, size_t size, void *handle, struct ibv_context *ibctx,
		    struct site *site);
/* For one whose creation was not seen, so that it can go into quarantine. */
struct object *object_create_unseen(enum object_type type, void *handle);
/* @handle may be NULL, or of an object that is not followed. */
void object_use(struct object *user, int which, const void *handle);
struct object *object_find(const void *handle);
struct object *object_find_destroyed(bool (*matches)(const struct object *, uint32_t), uint32_t id);
const char *object_name(const struct object *object);
void object_put(struct object *object);
void object_report_use(const struct object *object, const struct site *site, const char *verb);
void object_end_destroy(struct object *object, struct site *site, int err);
void object_note_leak(const struct object *object, const char *when);
void object_drop(struct object *object);
void object_drop_destroyed(struct object *object);
void connection_ended(void);

/* Not under it. Returns whether @handle, which may be NULL, is destroyed, and reports that. */
bool is_destroyed(const void *handle, const char *verb);
/* Nor under it. Notes that a call has failed, and leaves @err in errno. Returns NULL. */
void *note_failure(const char *function, int err);

static inline bool is_inherited(const struct object *object)
{
	return object->pid != runtime.pid;
}

#endif
