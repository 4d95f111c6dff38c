// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * A program may free a request's context early, if it then ignores the wr_id. So a completion with
 * a dangling wr_id is only a note. The block is kept, filled with a pattern and watched, and it
 * becomes a finding when the program touches it.
 */
#include "heap.h"
#include "hold.h"
#include "pointers.h"
#include "sanitizer.h"
#include "watchpoint.h"

#define QUARANTINE_SIZE	256
#define MAX_KEPT_BLOCK	(64 << 10)

static const char *const verbs[] = {
	[BY_FREE] = "freed", [BY_REALLOC] = "reallocated", [BY_MUNMAP] = "unmapped",
};

static struct freed_block {
	uint8_t *start;
	size_t size;
	struct range range;
	struct site *freed;
	bool is_kept;			/* it has not really been freed */
	bool is_filled;			/* with FREED_BYTE */
	/* Once a completion has pointed into it: */
	struct site *posted, *polled;
	struct check_work work;
	bool is_given;			/* by its poller's last poll */
	pthread_t poller;
	struct watchpoint watchpoint;
} quarantine[QUARANTINE_SIZE];

/* How many blocks have is_given. */
static unsigned int given;

static struct freed_block *block_at(uint64_t address)
{
	struct range *range = range_next(pointers[POINTER_FREED], address, 1, NULL);

	return range ? container_of(range, struct freed_block, range) : NULL;
}

static void blame(struct freed_block *block, const char *role, const struct site *site,
		  const char *use)
{
	if (block->posted)
		report(FINDING(DANGLING_WR_ID, &block->work, { role, site },
			       { "freed", block->freed }, { "posted", block->posted }),
		       "The completion's wr_id pointed to freed memory, and the program %s.", use);
	block->posted = NULL;
}

static void check_untouched(struct freed_block *block)
{
	struct call_stack *use = watchpoint_end(&block->watchpoint);
	struct site *site;

	given -= block->is_given;
	block->is_given = false;
	if (use) {
		check_unlock();
		site = site_of(use);
		check_lock();
		blame(block, "used", site, "used that");
	}
	for (size_t i = 0; block->posted && block->is_filled && i < block->size; i++)
		if (block->start[i] != FREED_BYTE)
			blame(block, "polled", block->polled, "wrote to that");
}

/* The thread has dealt with the completions of its last poll. This may drop the lock. */
void heap_check_contexts(void)
{
	for (struct freed_block *block = quarantine; given && block < (&quarantine)[1]; block++)
		if (block->is_given && block->poller == pthread_self())
			check_untouched(block);
}

void heap_before_poll(void)
{
	if (likely(!load_relaxed(&given)))
		return;
	check_lock();
	heap_check_contexts();
	check_unlock();
}

/* A message has arrived for a receive if @succeeded. */
void heap_check_completion(struct request *request, bool succeeded)
{
	struct freed_block *block;

	if (request->buffer_freed && succeeded && request->count && request->buffers->to &&
	    first_time(&request->is_reported))
		report(FINDING(BUFFER_CHANGED, work_of(request), { "posted", request->site },
			       { "given back", request->buffer_freed }),
		       "A message landed in the receive's buffer after that had been freed or unmapped.");
	if (likely(!request->context_freed))
		return;
	report(NOTE(DANGLING_WR_ID, work_of(request), { "posted", request->site },
		    { "freed", request->context_freed }),
	       "The completion's wr_id points to memory that has been freed.");
	block = block_at(request->work.wr_id);
	if (!block || block->is_given)
		return;
	block->posted = request->site;
	block->polled = NULL;
	block->work = request->work;
	block->poller = pthread_self();
	block->is_given = true;
	given++;
}

void heap_after_poll(void)
{
	struct site *site;

	if (likely(!load_relaxed(&given)))
		return;
	site = site_here();
	check_lock();
	for (struct freed_block *block = quarantine; block < (&quarantine)[1]; block++) {
		if (!block->is_given || block->poller != pthread_self() || block->polled)
			continue;
		block->polled = site;
		if (block->is_filled)
			watchpoint_begin(&block->watchpoint, (uintptr_t)block->work.wr_id,
					 (uintptr_t)block->start + block->size);
	}
	check_unlock();
}

/* AddressSanitizer has reported an access. */
void heap_blame_access(const void *address, const struct site *site)
{
	struct freed_block *block = block_at((uintptr_t)address);

	if (block)
		blame(block, "used", site, "used that");
}

/* Returns a block that is now to be freed, or NULL. */
static void *enter_quarantine(void *start, size_t size, struct site *site, bool keep, bool fill)
{
	static unsigned int next;
	struct freed_block *block = &quarantine[next++ % QUARANTINE_SIZE];
	void *evicted = block->is_kept ? block->start : NULL;

	watchpoint_end(&block->watchpoint);
	given -= block->is_given;
	pointer_remove(POINTER_FREED, &block->range);
	*block = (struct freed_block){
		.start = start, .size = size, .freed = site, .is_kept = keep, .is_filled = fill,
	};
	pointer_add(POINTER_FREED, &block->range, start, size);
	if (fill)
		memset(start, FREED_BYTE, size);
	return evicted;
}

/* Each of these three returns whether anything points into the range. */
static bool check_buffers(uintptr_t start, size_t size, enum giving_back how, struct site *site)
{
	bool is_used = false, is_held = false;

	for_each_overlap(range, pointers[POINTER_BUFFER], start, size) {
		struct request *request = container_of(range, struct buffer, memory)->request;

		is_used = true;
		if (is_inherited(request->queue->object))
			continue;
		if (is_receive(request) && !request_is_taken(request)) {
			request->buffer_freed = request->buffer_freed ?: site;
		} else if (request->direction != NO_DATA && request_is_unstarted(request)) {
			is_held = true;
			if (first_time(&request->is_reported))
				report(FINDING(BUFFER_CHANGED, work_of(request),
					       { "posted", request->site }, { verbs[how], site }),
				       "The request's buffer was %s before the device had %s it.",
				       verbs[how],
				       request->direction == TO_MEMORY ? "filled" : "read");
		}
	}
	if (is_held)
		release_all();
	return is_used;
}

static bool check_contexts(uintptr_t start, size_t size, struct site *site)
{
	bool is_used = false;

	for_each_overlap(range, pointers[POINTER_CONTEXT], start, size) {
		struct request *request = container_of(range, struct request, context);

		request->context_freed = request->context_freed ?: site;
		is_used = true;
	}
	return is_used;
}

static bool check_regions(uintptr_t start, size_t size, enum giving_back how, struct site *site)
{
	bool is_used = false;

	for_each_overlap(range, pointers[POINTER_REGION], start, size) {
		struct region *region = container_of(range, struct region, memory);

		is_used = true;
		/* A block within a larger region belongs to an arena that is registered. */
		if (how != BY_MUNMAP && range->end - range->start > size)
			continue;
		region->unmapped = site;
		if (how != BY_MUNMAP && region->extent.access & IBV_ACCESS_REMOTE_WRITE &&
		    !is_inherited(&region->object))
			report(NOTE(STALE_REGION, NULL, { verbs[how], site },
				    { "registered", region->object.created }),
			       "The memory was %s while peers could still write to it.",
			       verbs[how]);
	}
	return is_used;
}

static bool is_pointed_to(void *start, size_t size)
{
	bool found = false;

	check_lock();
	for (int kind = 0; kind < POINTER_KINDS; kind++)
		found = found || range_next(pointers[kind], (uintptr_t)start, size, NULL);
	check_unlock();
	return found;
}

/* Returns whether the block is one that is kept, which the program frees a second time. */
static bool check_freed(void *start, struct site *site)
{
	struct freed_block *block = block_at((uintptr_t)start);

	if (block && block->is_kept) {
		watchpoint_end(&block->watchpoint);
		blame(block, "freed again", site, "freed that again");
		return true;
	}
	if (block)
		pointer_remove(POINTER_FREED, &block->range);
	return false;
}

bool heap_on_give_back(void *start, size_t size, enum giving_back how)
{
	bool is_dma, keep = false;
	void *evicted = NULL;
	struct site *site;

	if ((how != BY_MUNMAP && !pointers_may_enter(start, size)) || check_is_locked_here() ||
	    !is_pointed_to(start, size))
		return false;
	site = site_interrupting();
	check_lock();
	if (how == BY_FREE && check_freed(start, site)) {
		check_unlock();
		return true;
	}
	is_dma = check_buffers((uintptr_t)start, size, how, site);
	is_dma |= check_regions((uintptr_t)start, size, how, site);
	if (check_contexts((uintptr_t)start, size, site) && how == BY_FREE) {
		/* A sanitizer has a quarantine of its own, and reports the use itself. */
		keep = size <= MAX_KEPT_BLOCK && !sanitizer_is_present();
		evicted = enter_quarantine(start, size, site, keep, keep && !is_dma);
	}
	check_unlock();
	if (evicted)
		free_evicted(runtime.interceptors->real_free, evicted);
	return keep;
}
