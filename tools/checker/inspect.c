// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Watching registered memory. The device does the looking: only it knows which
 * pages it has pinned, and it cannot crash on an address that has been unmapped.
 */
#include <rdma/ib_user_ioctl_cmds.h>
#include <sys/mman.h>

#include "state.h"

/* The C library gives blocks of this size back to the kernel. */
#define LARGE_BLOCK (128 << 10)

/* The state is RXE_LIKE_PAGES_UNKNOWN after any failure. */
static struct rxe_like_inspection inspect(const struct region *region, uint64_t addr,
					  uint32_t length, uint32_t flags)
{
	struct rxe_like_inspect ask = { addr, length, flags };
	struct rxe_like_inspection answer = {};
	struct ib_uverbs_attr attrs[] = {
		{ .attr_id = RXE_LIKE_INSPECT_ATTR_MR, .data = region->handle },
		attr_in(RXE_LIKE_INSPECT_ATTR_IN, &ask, sizeof(ask)),
		ATTR_OUT(RXE_LIKE_INSPECT_ATTR_OUT, answer),
	};

	if (!region->is_forgotten)
		call_method(region->object.ibctx, UVERBS_OBJECT_MR, RXE_LIKE_METHOD_INSPECT, attrs,
			    ARRAY_SIZE(attrs));
	/* Another process's pages can be read, though not at an address of ours. */
	if (answer.state == RXE_LIKE_PAGES_FOREIGN)
		answer.state = flags & RXE_LIKE_INSPECT_SUM ? RXE_LIKE_PAGES_FRESH :
							      RXE_LIKE_PAGES_UNKNOWN;
	return answer;
}

static bool is_mapped(const struct piece *piece)
{
	uintptr_t start = (uintptr_t)piece->host, page = start & -(uintptr_t)getpagesize();

	return piece->region->is_mapped && !msync((void *)page, start - page + piece->to, MS_ASYNC);
}

/* Returns the first piece that is not as the program sees it, or NULL. Leaves its @state. */
static struct piece *inspect_pieces(struct request *request, uint32_t *sum, uint32_t *state)
{
	for_each_piece(piece, request) {
		struct rxe_like_inspection answer;

		if (!piece->to || piece->region->is_null)
			continue;
		answer = inspect(piece->region, piece->addr, piece->to,
				 sum ? RXE_LIKE_INSPECT_SUM : 0);
		*state = answer.state;
		/* A device that has been removed may have left messages to be placed. */
		if (*state == RXE_LIKE_PAGES_UNKNOWN && !sum && is_mapped(piece))
			continue;
		/* It cannot tell memory that is protected from memory that is gone. */
		if (*state == RXE_LIKE_PAGES_ABSENT &&
		    (!piece->region->is_mapped || is_mapped(piece)))
			*state = RXE_LIKE_PAGES_UNKNOWN;
		if (*state != RXE_LIKE_PAGES_FRESH)
			return piece;
		if (sum)
			*sum = *sum * 31 + answer.sum;
	}
	return NULL;
}

static bool is_fresh(struct request *request, uint32_t *sum)
{
	uint32_t state;
	struct piece *piece = inspect_pieces(request, sum, &state);
	struct region *region = piece ? piece->region : NULL;

	/* A region on demand follows the mapping, and fails a request where there is none. */
	if (piece && state != RXE_LIKE_PAGES_UNKNOWN && !(region->access & IBV_ACCESS_ON_DEMAND))
		report(CHECK_STALE_REGION, request,
		       CALLS({ "posted", request->site }, { "registered", region->object.created },
			     { "given back", region->unmapped }),
		       "The memory at %#" PRIx64 " has been %s since its region was registered.",
		       piece->addr, state == RXE_LIKE_PAGES_ABSENT ? "unmapped" : "replaced");
	return !piece;
}

/* Whether the program and the device see the same memory in @request. Reports it if not. */
bool inspect_fresh(struct request *request)
{
	return is_fresh(request, NULL);
}

static bool is_suspect(struct request *request)
{
	for_each_piece(piece, request)
		if (piece->region->unmapped)
			return true;
	return false;
}

/* Looks for a stale region, and notes the source's sum if is_inspected asks for that. */
void inspect_posted(struct request *request)
{
	bool sums = request->is_inspected;

	request->is_inspected = false;
	if (!request->count || request->direction == NO_DATA)
		return;
	if (site_affords(request->site, sums ? request->work.length : request->work.length / 64))
		request->is_inspected = is_fresh(request, sums ? &request->sum : NULL) && sums;
	else if (is_suspect(request))
		inspect_fresh(request);
}

/* A held request is about to start. */
void inspect_again(struct request *request)
{
	uint32_t sum = 0, state;
	struct piece *piece;

	if (!request->is_inspected)
		return;
	piece = inspect_pieces(request, &sum, &state);
	if (piece ? state == RXE_LIKE_PAGES_UNKNOWN : sum == request->sum)
		return;
	report(CHECK_BUFFER_CHANGED, request, CALLS({ "posted", request->site }),
	       "The request's source, at %#" PRIx64 ", was %s before the device had read it.",
	       (piece ?: request->pieces)->addr, piece ? "unmapped" : "written");
}

/* Notes what an atomic found, unless another result may have overwritten that. */
void inspect_result(struct request *request)
{
	struct rxe_like_inspection answer;

	if (!request->count || request->pieces->length < sizeof(uint64_t) || request->shares_target)
		return;
	answer = inspect(request->pieces->region, request->pieces->addr, sizeof(uint64_t),
			 RXE_LIKE_INSPECT_SUM);
	request->work.old = answer.first_word;
	if (answer.state == RXE_LIKE_PAGES_FRESH)
		request->work.flags |= CHECK_HAS_OLD;
}

/* The device does so only if it reports IBV_ATOMIC_HCA. */
void loosen_atomics(struct region *region)
{
	if (!(region->access & (IBV_ACCESS_REMOTE_ATOMIC | IBV_ACCESS_MW_BIND)) &&
	    !region->is_loose)
		return;
	region->is_loose = inspect(region, 0, 0, RXE_LIKE_INSPECT_LOOSEN).is_loose;
	if (region->is_loose) {
		TAILQ_REMOVE(&checker.regions, &region->object, link);
		TAILQ_INSERT_HEAD(&checker.regions, &region->object, link);
	}
}

void inspect_races(struct region *region)
{
	struct rxe_like_inspection answer;

	if (!region->is_loose || region->object.pid != getpid())
		return;
	answer = inspect(region, 0, 0, 0);
	for (; region->races < answer.races; region->races++)
		report(CHECK_ATOMIC_RACE, NULL, CALLS({ "registered", region->object.created }),
		       "The word at %#llx changed in the middle of a peer's atomic, which undid that.",
		       (unsigned long long)answer.race_addr);
}

/* Counts what the range is part of. With a @site, also reports it. */
static bool find_owners(const void *start, size_t size, enum giving_back how, struct site *site)
{
	const char *verb = how == BY_FREE ? "freed" : "unmapped";
	bool in_flight = false, registered = false;
	struct queue *queue;

	TAILQ_FOREACH(queue, &checker.holding, holding) {
		for_each_held(request, queue) {
			if (request->direction == NO_DATA || !request_touches(request, start, size))
				continue;
			if (!site)
				return true;
			report(CHECK_BUFFER_CHANGED, request,
			       CALLS({ "posted", request->site }, { verb, site }),
			       "The request's buffer was %s before the device had %s it.", verb,
			       request->direction == TO_MEMORY ? "filled" : "read");
			request->is_inspected = false;
			in_flight = true;
		}
	}
	if (in_flight)
		release_all();
	if (how == BY_FREE && size < LARGE_BLOCK)
		return false;
	for_each_object(struct region, region, &checker.regions) {
		if (!region->is_mapped || region->access & IBV_ACCESS_ON_DEMAND ||
		    region->host >= (uint8_t *)start + size ||
		    region->host + region->length <= (uint8_t *)start)
			continue;
		region->unmapped = site ?: region->unmapped;
		registered = true;
	}
	return registered;
}

/* The program is about to free or unmap a range. */
void on_give_back(const void *start, size_t size, enum giving_back how)
{
	struct site *site;
	bool matters;

	if ((how == BY_FREE && size < LARGE_BLOCK && TAILQ_EMPTY(&checker.holding)) || is_inside())
		return;
	enter();
	matters = find_owners(start, size, how, NULL);
	leave();
	if (!matters)
		return;
	site = site_here();
	enter();
	find_owners(start, size, how, site);
	leave();
}
