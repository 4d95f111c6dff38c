// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests that use the same bytes, with nothing to order them. */
#include "state.h"

static bool is_fenced_from(const struct request *request, const struct request *fetch)
{
	return request->queue == fetch->queue && request->queue->last_fence > fetch->work.serial;
}

static bool is_signalled_read(const struct request *request)
{
	return request->work.opcode == IBV_WR_RDMA_READ && request->work.flags & CHECK_SIGNALLED;
}

/* Programs discard the results of atomics and of unsignalled reads into one place, and may. */
static void compare_targets(struct request *request, struct request *fetch)
{
	request->shares_target = true;
	fetch->shares_target = true;
	if (fetch->is_held && is_signalled_read(fetch) && is_signalled_read(request))
		request->rival = request->rival ?: fetch->site;
}

static void compare_remote(struct request *request, const struct request *fetch)
{
	const struct check_work *later = &request->work, *read = &fetch->work;

	if (fetch->is_held && request->queue == fetch->queue && read->opcode == IBV_WR_RDMA_READ &&
	    (request->direction == FROM_MEMORY || later->flags & CHECK_ATOMIC) &&
	    later->flags & CHECK_REMOTE && later->rkey == read->rkey &&
	    MAX(later->remote_addr, read->remote_addr) <
	    MIN(later->remote_addr + later->length, read->remote_addr + read->length) &&
	    !is_fenced_from(request, fetch))
		report(CHECK_READ_OVERTAKEN, request,
		       CALLS({ "posted", request->site }, { "the read was posted", fetch->site }),
		       "The request changes remote bytes that an earlier read has yet to return.");
}

/* Compares a new request with the unfinished reads and atomics. True if it lacks a fence. */
bool find_hazards(struct request *request)
{
	unsigned int reach = reach_of(request->site);
	bool steady = true, unfenced = false;
	struct request *fetch;

	if (request->direction == NO_DATA)
		return false;
	TAILQ_FOREACH_REVERSE(fetch, &checker.fetching, requests, link) {
		if (!reach--)
			break;
		compare_remote(request, fetch);
		if (!requests_overlap(request, fetch))
			continue;
		steady = false;
		if (request->direction == TO_MEMORY) {
			compare_targets(request, fetch);
		} else if (fetch->is_held && !is_fenced_from(request, fetch) && !unfenced) {
			report(CHECK_MISSING_FENCE, request,
			       CALLS({ "posted", request->site },
				     { "the read or atomic was posted", fetch->site }),
			       "The request's source is where an unfinished %s of %s QP lands.",
			       fetch->work.flags & CHECK_ATOMIC ? "atomic" : "read",
			       fetch->queue == request->queue ? "the same" : "another");
			unfenced = true;
		}
	}
	if (request->direction == TO_MEMORY)
		request_list(request, &checker.fetching);
	else
		/* A source that the device itself may yet write is allowed to change. */
		request->is_inspected = steady && !fetch;
	return unfenced;
}

/* Compares a receive that has just landed with those that have not been polled. */
void find_overlap(struct request *request)
{
	unsigned int reach = reach_of(request->site);
	struct request *earlier;

	TAILQ_FOREACH_REVERSE(earlier, &checker.landed, requests, link) {
		if (requests_overlap(request, earlier))
			request->rival = earlier->site;
		if (request->rival || !--reach)
			return;
	}
}

/* The program is about to post these bytes inline. Not under the checker's lock. */
void find_inline_hazard(const void *start, size_t size)
{
	struct request *fetch;
	unsigned int reach;
	struct site *site;

	if (!size || TAILQ_EMPTY(&checker.fetching))
		return;
	site = site_here();
	enter();
	site->posts++;
	reach = reach_of(site);
	TAILQ_FOREACH_REVERSE(fetch, &checker.fetching, requests, link) {
		if (fetch->is_held && request_touches(fetch, start, size))
			report(CHECK_RESULT_USED_EARLY, fetch,
			       CALLS({ "posted", fetch->site }, { "used", site }),
			       "The result was posted as inline data, which is copied at once.");
		if (!--reach)
			break;
	}
	leave();
}
