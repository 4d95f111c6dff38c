// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Call sites. Unwinding a stack costs several times as much as a request, so it is
 * done once for each site and stack pointer. That leaves a *trail*: the words of the
 * stack that held the return addresses. While they hold the same, so does the site.
 */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <search.h>
#include <stdio.h>
#include <unwind.h>

#include "state.h"

#define BUCKETS		1024
#define MAX_TRAILS	16384
#define MAX_MARKS	(2 * CHECK_MAX_FRAMES)
#define MAX_FRAME_SIZE	(16 << 20)
/* /proc/self/exe goes with the main thread. */
#define OWN_PROGRAM	"/proc/thread-self/exe"

/* Inspecting a request costs its length and a constant. Each request earns a little. */
#define FIRST_CREDIT	(4 << 20)
#define INSPECTION_COST	768
#define EARNINGS	192

struct trail {
	struct trail *next;
	const uintptr_t *base;
	struct site *site;
	unsigned int count;
	struct mark {
		const uintptr_t *word;
		uintptr_t value;
	} marks[MAX_MARKS];
};

struct walk {
	struct site site;
	struct trail trail;
	const uintptr_t *bottom;	/* of the frame that was called last */
	bool is_lost;			/* the trail is incomplete */
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static struct trail *buckets[BUCKETS];	/* read without the lock; trails never change */

void sites_lock(void)
{
	pthread_mutex_lock(&mutex);
}

void sites_unlock(void)
{
	pthread_mutex_unlock(&mutex);
}

/* A stale copy of the address cannot be told from the real one, so every copy is marked. */
static bool mark_frame(struct walk *walk, const uintptr_t *top, uintptr_t address)
{
	struct trail *trail = &walk->trail;
	unsigned int before = trail->count;

	if ((uintptr_t)top - (uintptr_t)walk->bottom > MAX_FRAME_SIZE)
		return false;
	for (const uintptr_t *word = walk->bottom; word < top; word++) {
		if (*word != address)
			continue;
		if (trail->count == MAX_MARKS)
			return false;
		trail->marks[trail->count++] = (struct mark){ word, address };
	}
	return trail->count > before;
}

static _Unwind_Reason_Code visit_frame(struct _Unwind_Context *frame, void *data)
{
	const uintptr_t *top = (const uintptr_t *)_Unwind_GetCFA(frame);
	uintptr_t address = _Unwind_GetIP(frame);
	struct walk *walk = data;

	if (!address || walk->site.depth == CHECK_MAX_FRAMES)
		return _URC_END_OF_STACK;
	if (top <= walk->trail.base && !walk->site.depth)
		return _URC_NO_REASON;
	walk->site.frames[walk->site.depth++] = address;
	walk->is_lost = walk->is_lost || !mark_frame(walk, top, address);
	walk->bottom = top;
	return _URC_NO_REASON;
}

static struct link_map *object_at(uintptr_t address)
{
	struct link_map *object;
	Dl_info unused;

	return dladdr1((void *)address, &unused, (void **)&object, RTLD_DL_LINKMAP) ? object : NULL;
}

/* The command reads the files' debugging information, maybe after this process has ended. */
static void log_site(const struct site *site)
{
	struct link_map *object, *last = NULL, *provider = object_at((uintptr_t)log_site);
	char *text, *path = NULL;
	size_t size;
	FILE *out = open_memstream(&text, &size);

	if (!out)
		return;
	fwrite(&site->id, sizeof(site->id), 1, out);
	for (size_t i = 0; i < site->depth; i++) {
		uintptr_t call = site->frames[i] - 1;

		object = object_at(call);
		if (!object || object == provider)
			continue;
		if (object != last) {
			free(path);
			path = realpath(*object->l_name ? object->l_name : OWN_PROGRAM, NULL);
			last = object;
		}
		fprintf(out, "%" PRIxPTR " %s%c", call - object->l_addr, path ?: object->l_name, 0);
	}
	free(path);
	fclose(out);
	log_record(CHECK_STACK, text, size);
	free(text);
}

static int compare_sites(const void *a, const void *b)
{
	const struct site *first = a, *second = b;

	return memcmp(first->frames, second->frames, sizeof(first->frames));
}

static struct site *find_site(const struct site *wanted)
{
	struct site *site, **known;
	static void *sites;

	sites_lock();
	known = tfind(wanted, &sites, compare_sites);
	site = known ? *known : NULL;
	sites_unlock();
	if (site)
		return site;

	/* It is logged before any other thread can name it. Two threads may make it twice. */
	site = memcpy(allocate(sizeof(*site)), wanted, sizeof(*site));
	site->id = __atomic_add_fetch(&checker.head->stacks, 1, __ATOMIC_RELAXED);
	log_site(site);
	sites_lock();
	tsearch(site, &sites, compare_sites);
	sites_unlock();
	return site;
}

static __attribute__((noinline)) struct site *unwind(const uintptr_t *base, struct trail **bucket)
{
	struct walk walk = {
		.site = { .patience_ms = PATIENCE_MS, .credit = FIRST_CREDIT },
		.trail.base = base,
		.bottom = base,
	};
	int error = errno, cancel_state;
	static unsigned int trails;

	pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
	__atomic_fetch_add(&checker.unwinding, 1, __ATOMIC_RELAXED);
	_Unwind_Backtrace(visit_frame, &walk);
	walk.trail.site = find_site(&walk.site);
	sites_lock();
	if (!walk.is_lost && trails < MAX_TRAILS) {
		trails++;
		walk.trail.next = *bucket;
		store_release(bucket, memcpy(allocate(sizeof(walk.trail)), &walk.trail,
					     sizeof(walk.trail)));
	}
	sites_unlock();
	__atomic_fetch_sub(&checker.unwinding, 1, __ATOMIC_RELAXED);
	pthread_setcancelstate(cancel_state, NULL);
	errno = error;
	return walk.trail.site;
}

/* The marks go outwards, so each is read only if the frames within it are as they were. */
static bool is_on(const struct trail *trail)
{
	for (unsigned int i = 0; i < trail->count; i++)
		if (*trail->marks[i].word != trail->marks[i].value)
			return false;
	return true;
}

/* The caller's site. Not under the checker's lock. */
__attribute__((noinline)) struct site *site_here(void)
{
	const uintptr_t *base = __builtin_frame_address(0);
	struct trail **bucket = &buckets[(uintptr_t)base / 16 % BUCKETS];
	struct trail *trail = load_acquire(bucket);
	struct site *site;

	sanitizer_mute(true);
	while (trail && !(trail->base == base && is_on(trail)))
		trail = trail->next;
	site = trail ? trail->site : unwind(base, bucket);
	sanitizer_mute(false);
	return site;
}

/* Whether to inspect a request of @length bytes: each at first, and then a sample. */
bool site_affords(struct site *site, uint64_t length)
{
	site->credit += EARNINGS;
	if (site->credit <= 0)
		return false;
	site->credit -= length + INSPECTION_COST;
	return true;
}
