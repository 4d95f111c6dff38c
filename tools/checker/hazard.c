// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Requests that use the same bytes, with nothing to order them. */
#include "hazard.h"
#include "sanitizer.h"

#define OFFSET_BITS	43

/* Where unfinished reads and atomics land, where unpolled messages have, and what reads fetch. */
static struct range *results, *messages, *remote_reads;

static struct request *owner_of(struct range *range)
{
	return container_of(range, struct buffer, destination)->request;
}

/* Two regions may cover the same memory, so this is its address. Other memory is given one. */
static uint64_t start_of(const struct buffer *buffer)
{
	const struct region *region = buffer->region;

	if (region->extent.is_mapped)
		return (uintptr_t)buffer->host + buffer->from;
	return 1ULL << 63 | (uint64_t)(region->lkey % CHECK_MAX_LKEYS) << OFFSET_BITS |
	       (buffer->addr + buffer->from) % (1ULL << OFFSET_BITS);
}

static uint32_t length_of(const struct buffer *buffer)
{
	return buffer->region->extent.is_null || buffer->to < buffer->from ? 0 :
	       buffer->to - buffer->from;
}

static void add_destinations(struct range **set, struct request *request)
{
	for_each_buffer(buffer, request)
		if (length_of(buffer))
			range_insert(set, &buffer->destination, start_of(buffer),
				     length_of(buffer));
}

/* A region on demand may cover addresses that a sanitizer has no shadow for. */
static void set_poison(struct request *request, bool is_poisoned)
{
	if (request->is_poisoned == is_poisoned)
		return;
	request->is_poisoned = is_poisoned;
	for_each_buffer(buffer, request) {
		const struct extent *extent = &buffer->region->extent;

		if (!extent->is_mapped || extent->length == SIZE_MAX)
			continue;
		if (is_poisoned)
			buffer->poison = sanitizer_poison(buffer->host, buffer->length);
		else
			sanitizer_unpoison(buffer->host, buffer->length, buffer->poison);
	}
}

/* The peer's answer to a fenced request proves that the reads before it are done. */
static void unpoison_before(struct request *fenced)
{
	struct request *earlier;

	TAILQ_FOREACH_REVERSE(earlier, &fenced->queue->requests, requests, in_queue) {
		set_poison(earlier, false);
		if (earlier->work.serial == fenced->queue->last_fence)
			break;
	}
}

static bool lacks_fence(const struct request *request, const struct request *fetch)
{
	return request_is_unstarted(fetch) &&
	       (request->queue != fetch->queue || request->queue->last_fence <= fetch->work.serial);
}

/* Released together, a request takes its data before the response to an earlier one arrives. */
static void start_together(struct request *first)
{
	for (; first; first = TAILQ_NEXT(first, in_queue))
		first->starts_with_next = true;
}

static void check_source(struct request *request, const struct buffer *source)
{
	for_each_overlap(range, results, start_of(source), length_of(source)) {
		struct request *fetch = owner_of(range);

		request->may_change = true;
		if (!lacks_fence(request, fetch) || !first_time(&request->is_reported))
			continue;
		report(FINDING(MISSING_FENCE, work_of(request), { "posted", request->site },
			       { "the read or atomic was posted", fetch->site }),
		       "The request's source is where an unfinished %s of %s QP lands.",
		       fetch->work.flags & CHECK_ATOMIC ? "atomic" : "read",
		       fetch->queue == request->queue ? "the same" : "another");
		if (fetch->queue == request->queue)
			start_together(fetch);
		return;
	}
}

static bool is_signalled_read(const struct request *request)
{
	return request->work.opcode == IBV_WR_RDMA_READ && is_signalled(request);
}

/* Programs discard the results of atomics and of unsignalled reads into one place, and may. */
static void check_destination(struct request *request, const struct buffer *destination)
{
	for_each_overlap(range, results, start_of(destination), length_of(destination)) {
		struct request *fetch = owner_of(range);

		request->shares_destination = true;
		fetch->shares_destination = true;
		if (!is_signalled_read(request) || !request_is_unstarted(fetch))
			return;
		if (is_signalled_read(fetch)) {
			request->overlaps = fetch->site;
			return;
		}
	}
}

static void check_remote(struct request *request)
{
	const struct check_work *work = &request->work;

	for_each_overlap(range, remote_reads, work->remote_addr, work->length) {
		struct request *read = container_of(range, struct request, remote);

		if (read->queue != request->queue || read->work.rkey != work->rkey)
			continue;
		if (lacks_fence(request, read)) {
			report(NOTE(READ_OVERTAKEN, work_of(request), { "posted", request->site },
				    { "the read was posted", read->site }),
			       "The request changes remote bytes that an earlier read has yet to return.");
			start_together(read);
		}
		return;
	}
}

/* Compares a send request that is not yet in its queue with the unfinished reads and atomics. */
void hazards_of_send(struct request *request)
{
	const struct check_work *work = &request->work;

	assert_locked();
	if (work->opcode == IBV_WR_RDMA_READ)
		range_insert(&remote_reads, &request->remote, work->remote_addr, work->length);
	else if (work->flags & CHECK_REMOTE && request->direction != NO_DATA)
		check_remote(request);
	for_each_buffer(buffer, request) {
		if (request->direction == FROM_MEMORY)
			check_source(request, buffer);
		else if (request->direction == TO_MEMORY)
			check_destination(request, buffer);
	}
	if (request->direction != TO_MEMORY)
		return;
	add_destinations(&results, request);
	set_poison(request, sanitizer_is_present());
}

/* The request has IBV_SEND_FENCE, and is not yet in its queue. */
void hazards_of_fence(struct request *request)
{
	if (sanitizer_is_present())
		unpoison_before(request);
	request->queue->last_fence = request->work.serial;
}

/* Compares a receive whose message has arrived with those that have not been polled. */
void hazards_of_landing(struct request *receive)
{
	assert_locked();
	for_each_buffer(buffer, receive) {
		struct range *other;

		other = range_next(messages, start_of(buffer), length_of(buffer), NULL);
		if (other)
			owner_of(other)->overlaps = receive->site;
	}
	add_destinations(&messages, receive);
}

/* The program is given a successful completion. */
void hazards_of_completion(struct request *request)
{
	if (request->overlaps)
		report(FINDING_IF(is_receive(request) || request->work.length > MAX_DUMMY,
				  OVERLAP, work_of(request), { "posted", request->site },
				  { "the other was posted", request->overlaps }),
		       "Two %ss landed on the same bytes before either was polled.",
		       is_receive(request) ? "receive" : "read");
}

void hazards_end(struct request *request)
{
	set_poison(request, false);
	range_remove(&remote_reads, &request->remote);
	for_each_buffer(buffer, request)
		range_remove(is_receive(request) ? &messages : &results, &buffer->destination);
}

/* AddressSanitizer has reported an access. */
void hazard_of_access(const void *address, const struct site *site)
{
	for_each_overlap(range, results, (uintptr_t)address, 1) {
		struct request *fetch = owner_of(range);

		if (fetch->is_poisoned)
			report(FINDING(RESULT_USED_EARLY, work_of(fetch), { "posted", fetch->site },
				       { "used", site }),
			       "The program used %p before it had polled the completion.", address);
	}
}

void hazard_of_inline(const void *start, size_t size)
{
	struct site *site;

	if (!load_relaxed(&results))
		return;
	site = site_here();
	check_lock();
	for_each_overlap(range, results, (uintptr_t)start, size) {
		struct request *fetch = owner_of(range);

		if (request_is_unstarted(fetch))
			report(FINDING(RESULT_USED_EARLY, work_of(fetch), { "posted", fetch->site },
				       { "used", site }),
			       "The result was posted as inline data, which is copied at once.");
	}
	check_unlock();
}
