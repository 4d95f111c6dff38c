// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Finds regions whose pages are no longer the program's, and lets the device reorder accesses. */
#include <sys/mman.h>
#include <sys/syscall.h>

#include "inspect.h"
#include "rxe_like_sum.h"
#include "sanitizer.h"

/* Older versions of <infiniband/verbs.h> lack it. */
#define ACCESS_RELAXED_ORDERING	(1 << 20)
#define MAX_OWN_SUM		(16 << 10)
#define ACCESS_BY_PEERS		(IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE | \
				 IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)

static struct rxe_like_inspection inspect(const struct region *region, struct rxe_like_inspect ask)
{
	struct rxe_like_inspection answer = { .pages = RXE_LIKE_PAGES_UNKNOWN };
	struct ib_uverbs_attr attrs[] = {
		{ .attr_id = RXE_LIKE_CHECK_ATTR_HANDLE, .data = region->handle },
		attr_in(RXE_LIKE_CHECK_ATTR_IN, &ask, sizeof(ask)),
		ATTR_OUT(RXE_LIKE_CHECK_ATTR_OUT, answer),
	};

	assert_locked();
	/* The handle of a region that is gone may be another's by now. */
	if (!region->object.is_changing)
		call_method(region->object.ibctx, UVERBS_OBJECT_MR, RXE_LIKE_METHOD_INSPECT, attrs,
			    ARRAY_SIZE(attrs));
	return answer;
}

static bool is_mapped(const struct buffer *buffer)
{
	uintptr_t start = (uintptr_t)buffer->host, page = start & -(uintptr_t)getpagesize();

	return !syscall(SYS_msync, page, start - page + buffer->to, MS_ASYNC);
}

static bool is_intact(const struct region *region)
{
	return region->is_tracked && region->extent.is_mapped && !region->object.is_changing &&
	       !is_inherited(&region->object) &&
	       !load_relaxed(&to_context(region->object.ibctx)->status->disturbed_regions);
}

/* Whether the device could find anything wrong with the request's pages. */
bool may_be_stale(const struct request *request)
{
	for (unsigned int i = 0; i < request->count; i++)
		if (!is_intact(request->buffers[i].region))
			return true;
	return false;
}

/* Sums a short source that cannot be stale, unless a sanitizer would blame the program for it. */
bool sum_source(struct request *request)
{
	uint64_t sum = 0;

	if (request->is_partial || request->work.length > MAX_OWN_SUM || sanitizer_is_present())
		return false;
	for_each_buffer(buffer, request)
		sum = rxe_like_sum(sum, buffer->host, buffer->length);
	hold_of(request)->sum = rxe_like_sum_fold(sum);
	return true;
}

/* Says what has become of the memory that a buffer's region has pinned. NULL if nothing has. */
static const char *fate_of(const struct buffer *buffer)
{
	static const char inherited[] = "copied by fork()";
	struct rxe_like_inspect ask = { buffer->addr, buffer->to, 0, 0 };
	const struct region *region = buffer->region;

	if (!buffer->to || !region->extent.is_mapped || is_intact(region))
		return NULL;
	switch (inspect(region, ask).pages) {
	case RXE_LIKE_PAGES_REPLACED:
		return "replaced";
	case RXE_LIKE_PAGES_ABSENT:
		/* The device cannot tell memory that is protected from memory that is gone. */
		return is_mapped(buffer) ? NULL : "unmapped";
	case RXE_LIKE_PAGES_COPIED:
		return buffer->request->direction == TO_MEMORY && !is_receive(buffer->request) ?
		       inherited : NULL;
	case RXE_LIKE_PAGES_FOREIGN:
		return inherited;
	default:
		return NULL;
	}
}

/* For a send request that has been posted, or a receive that has its message. */
void inspect_pages(struct request *request)
{
	for_each_buffer(buffer, request) {
		const struct region *region = buffer->region;
		/* A region on demand follows the mapping, or else fails the request. */
		const char *fate = region->extent.access & IBV_ACCESS_ON_DEMAND ? NULL :
										   fate_of(buffer);

		if (fate && first_time(&request->is_reported))
			report(FINDING(STALE_REGION, work_of(request), { "posted", request->site },
				       { "registered", region->object.created },
				       { "given back", region->unmapped }),
			       "The memory at %#jx has been %s since its region was registered.",
			       (uintmax_t)buffer->addr, fate);
	}
}

/* For a request that was held until now. */
void inspect_pages_again(struct request *request)
{
	for_each_buffer(buffer, request) {
		const char *fate = fate_of(buffer);

		if (fate && first_time(&request->is_reported))
			report(FINDING(BUFFER_CHANGED, work_of(request),
				       { "posted", request->site }),
			       "The request's buffer, at %#jx, was %s before the device had used it.",
			       (uintmax_t)buffer->addr, fate);
	}
}

/* Notes what an atomic found, unless another result may have overwritten that. */
void inspect_result(struct request *request)
{
	struct check_work *work = &request->work;
	const struct buffer *result = request->buffers;
	struct rxe_like_inspection answer;

	if (!request->count || result->length < work->length || request->shares_destination)
		return;
	answer = inspect(result->region, (struct rxe_like_inspect){
		result->addr, work->length, RXE_LIKE_INSPECT_READ, 0 });
	if (answer.pages > RXE_LIKE_PAGES_FOREIGN)
		return;
	work->flags |= CHECK_HAS_OLD;
	if (work->length == sizeof(uint32_t)) {
		work->old[0] = *(uint32_t *)answer.first_words;
		return;
	}
	for (int i = 0; i < RXE_LIKE_MAX_WORDS; i++)
		work->old[i] = rxe_like_order_word(answer.first_words[i],
						   work->flags & CHECK_BIG_ENDIAN);
}

/* The device counts races in the command's memory, so the process need not live to report them. */
static struct rxe_like_tally *race_tallies(const struct site *site)
{
	struct rxe_like_tally *races = tallies_reserve(RXE_LIKE_RACES);

	if (!races)
		return NULL;
	tally_describe(&races[RXE_LIKE_RACE_ATOMIC],
		       FINDING(ATOMIC_RACE, NULL, { "registered", site }),
		       "A word changed in the middle of a peer's atomic, which undid that.");
	tally_describe(&races[RXE_LIKE_RACE_LINES], NOTE(TORN_READ, NULL, { "registered", site }),
		       "A peer's read got some lines from before a change, and others from after it.");
	tally_describe(&races[RXE_LIKE_RACE_READS],
		       NOTE(READS_REORDERED, NULL, { "registered", site }),
		       "A peer's read got older bytes than the read that it had posted before.");
	tally_describe(&races[RXE_LIKE_RACE_WRITES],
		       NOTE(RELAXED_WRITE, NULL, { "registered", site }),
		       "The first line of a peer's write arrived after later bytes.");
	return races;
}

/* Has the device loosen a region, and track it unless it has been registered again. */
void inspect_registered(struct region *region, bool is_new)
{
	struct rxe_like_inspect ask = { .flags = is_new ? RXE_LIKE_INSPECT_TRACK : 0 };
	struct site *site = region->object.created;

	if (region->extent.access & ACCESS_BY_PEERS) {
		site->races = site->races ?: race_tallies(site);
		ask.tallies = (uintptr_t)site->races;
	}
	if (ask.tallies)
		ask.flags |= RXE_LIKE_INSPECT_LOOSEN;
	if (region->extent.access & ACCESS_RELAXED_ORDERING)
		ask.flags |= RXE_LIKE_INSPECT_RELAXED;
	region->is_tracked = inspect(region, ask).is_tracked;
}
