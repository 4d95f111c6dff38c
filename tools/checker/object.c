// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The lives of the program's objects. */
#include "checker.h"
#include "object.h"

#define QUARANTINE_SIZE	1024
/* A leak grows if a site's objects have risen in number after so many connections have ended. */
#define LEAKING_RISES	8

struct objects live_objects = TAILQ_HEAD_INITIALIZER(live_objects);

static const char *const names[] = {
	[OBJECT_PD] = "PD", [OBJECT_CQ] = "CQ", [OBJECT_QP] = "QP", [OBJECT_SRQ] = "SRQ",
	[OBJECT_REGION] = "region", [OBJECT_WINDOW] = "window", [OBJECT_AH] = "AH",
	[OBJECT_CHANNEL] = "completion channel", [OBJECT_CM_CHANNEL] = "event channel",
	[OBJECT_CM_ID] = "rdma_cm_id",
};

static struct range *handles;
static uint64_t connections_ended;

/* LeakSanitizer does not look into the checker's memory, so the handles are here too. */
static struct {
	struct object *object;
	void *handle;
} quarantine[QUARANTINE_SIZE];

const char *object_name(const struct object *object)
{
	return names[object->type];
}

void connection_ended(void)
{
	connections_ended++;
}

static void count_creation(const struct object *object)
{
	typeof(object->created->objects) *count = &object->created->objects;

	if (++count->live <= count->peak)
		return;
	count->peak = count->live;
	if (count->last_rise == connections_ended || count->has_destroyed)
		return;
	count->last_rise = connections_ended;
	if (++count->rises == LEAKING_RISES)
		count->leak = suspect(FINDING(LEAK, NULL, { "created", object->created }),
				      CHECK_AT_END,
				      "Connections come and go, and each leaves another %s behind.",
				      object_name(object));
}

static void count_destruction(struct object *object)
{
	withdraw(&object->refusal);
	withdraw(&object->created->objects.leak);
	object->created->objects.has_destroyed = true;
}

void *object_create(enum object_type type, size_t size, void *handle, struct ibv_context *ibctx,
		    struct site *site)
{
	struct object *object = check_alloc(size), *gone = object_find(handle);

	/* The memory of one that was destroyed unseen, as within librdmacm, is used again. */
	if (gone) {
		withdraw(&gone->refusal);
		object_drop(gone);
	}
	*object = (struct object){
		.type = type, .size = size, .references = 1, .handle = handle, .ibctx = ibctx,
		.pid = runtime.pid, .created = site,
	};
	TAILQ_INSERT_TAIL(&live_objects, object, link);
	range_insert(&handles, &object->by_handle, (uintptr_t)handle, 1);
	count_creation(object);
	return object;
}

struct object *object_create_unseen(enum object_type type, void *handle)
{
	static struct site unseen;

	return object_create(type, sizeof(struct object), handle, NULL, &unseen);
}

struct object *object_find(const void *handle)
{
	struct range *range = range_next(handles, (uintptr_t)handle, 1, NULL);

	assert_locked();
	return range ? container_of(range, struct object, by_handle) : NULL;
}

struct object *object_find_destroyed(bool (*matches)(const struct object *, uint32_t), uint32_t id)
{
	for (int i = 0; i < QUARANTINE_SIZE; i++)
		if (quarantine[i].object && matches(quarantine[i].object, id))
			return quarantine[i].object;
	return NULL;
}

void object_put(struct object *object)
{
	if (!--object->references)
		check_free(object, object->size);
}

void object_use(struct object *user, int which, const void *handle)
{
	struct object *old = user->uses[which], *used = handle ? object_find(handle) : NULL;

	user->uses[which] = used;
	if (used) {
		used->holders++;
		used->references++;
	}
	if (old) {
		old->holders--;
		object_put(old);
	}
}

void object_report_use(const struct object *object, const struct site *site, const char *verb)
{
	report(FINDING(USE_AFTER_DESTROY, NULL, { "used", site },
		       { "destroyed", object->destroyed }, { "created", object->created }),
	       "The %s that %s() uses has been destroyed.", object_name(object), verb);
}

bool is_destroyed(const void *handle, const char *verb)
{
	struct object *object;
	struct site *site;

	check_lock();
	object = object_find(handle);
	if (object && object->destroyed)
		object->references++;
	else
		object = NULL;
	check_unlock();
	if (!object)
		return false;
	site = site_here();
	check_lock();
	object_report_use(object, site, verb);
	object_put(object);
	check_unlock();
	errno = EINVAL;
	return true;
}

void *note_failure(const char *function, int err)
{
	const char *text = strerror(err);
	struct site *site = site_here();

	check_lock();
	report(NOTE(FAILED_REQUEST, NULL, { "called", site }), "%s() failed: %s.", function, text);
	check_unlock();
	errno = err;
	return NULL;
}

static const struct object *holder_of(const struct object *held)
{
	for_each_object(object)
		for (int i = 0; i < OBJECT_MAX_USES; i++)
			if (object->uses[i] == held)
				return object;
	return NULL;
}

/* A program may well try, be refused, and come back. It is wrong only if it never does. */
static void suspect_refusal(struct object *object, const struct site *site)
{
	const struct object *holder = holder_of(object);

	withdraw(&object->refusal);
	object->refusal =
		suspect(FINDING(DESTROY_REFUSED, NULL, { "refused", site },
				{ "its holder was created", holder ? holder->created : NULL },
				{ "created", object->created }), CHECK_AT_END,
			"The %s was never destroyed: its destruction was refused while some %s held it.",
			object_name(object),
			holder ? object_name(holder) :
			object->type == OBJECT_QP ? "multicast group" :
			object->type == OBJECT_REGION ? "window" : "other object");
}

static void end_life(struct object *object)
{
	TAILQ_REMOVE(&live_objects, object, link);
	for (int i = 0; i < OBJECT_MAX_USES; i++)
		object_use(object, i, NULL);
	object->created->objects.live--;
	object->is_changing = true;
}

static void forget(struct object *object)
{
	range_remove(&handles, &object->by_handle);
	if (object->forget)
		object->forget(object);
	object_put(object);
}

/* The provider's verb has returned @err. After a success, the caller frees nothing. */
void object_end_destroy(struct object *object, struct site *site, int err)
{
	static unsigned int next;
	typeof(*quarantine) *slot, oldest;

	assert_locked();
	object->is_changing = false;
	if (err == EBUSY)
		suspect_refusal(object, site);
	if (err)
		return;
	count_destruction(object);
	object->destroyed = site;
	end_life(object);

	slot = &quarantine[next++ % QUARANTINE_SIZE];
	oldest = *slot;
	slot->object = object;
	slot->handle = object->handle;
	if (!oldest.object)
		return;
	forget(oldest.object);
	check_unlock();
	free_evicted(free, oldest.handle);
	check_lock();
}

void checker_free(void *handle)
{
	struct object *object;
	bool is_kept = false;

	if (runtime.log) {
		check_lock();
		object = object_find(handle);
		is_kept = object && object->is_changing;
		check_unlock();
	}
	if (!is_kept)
		free(handle);
}

void object_note_leak(const struct object *object, const char *when)
{
	if (!is_inherited(object))
		report(NOTE(LEAK, NULL, { "created", object->created }),
		       "The %s still existed when %s.", object_name(object), when);
}

/* For an object that the process lets go of without destroying it. */
void object_drop(struct object *object)
{
	end_life(object);
	forget(object);
}

/* For one that another library is about to destroy, and whose memory may then be reused. */
void object_drop_destroyed(struct object *object)
{
	count_destruction(object);
	object_drop(object);
}
