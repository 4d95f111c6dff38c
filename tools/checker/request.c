// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The checker's record of a work request, from posting until it is known to have finished. */
#include "state.h"

struct request *request_create(struct queue *queue, struct site *site, size_t max_pieces)
{
	struct request *request = allocate(sizeof(*request) + max_pieces * sizeof(struct piece));
	static uint64_t serial;

	clock_start();
	site->posts++;
	request->queue = queue;
	request->site = site;
	request->work.serial = ++serial;
	request->work.queue = queue->number;
	request->work.stack = site->id;
	request->work.status = CHECK_NO_STATUS;
	return request;
}

/* The request has been accepted, and its completion will name @index. */
void request_track(struct request *request, uint32_t index)
{
	struct queue *queue = request->queue;

	request->index = index;
	queue->by_index[index & queue->mask] = request;
	TAILQ_INSERT_TAIL(&queue->requests, request, in_queue);
	log_work(CHECK_POSTED, request);
	if (request->direction == TO_MEMORY)
		poison(request);
	if (!(request->work.flags & CHECK_SIGNALLED))
		return;
	request->is_expected = !queue->srq;
	if (request->is_expected)
		queue->cq->expected++;
	check_cq_size(queue, request);
}

/* Moves the request to @list, which may be NULL. */
void request_list(struct request *request, struct requests *list)
{
	if (request->list)
		TAILQ_REMOVE(request->list, request, link);
	request->list = list;
	if (list)
		TAILQ_INSERT_TAIL(list, request, link);
}

/* For a request that is not tracked. */
void request_destroy(struct request *request)
{
	cell_return(request);
	for_each_piece(piece, request)
		region_put(piece->region);
	free(request);
}

void request_finish(struct request *request)
{
	struct queue *queue = request->queue;

	log_work(CHECK_FINISHED, request);
	if (request->is_held)
		unhold(request);
	if (request->is_expected)
		queue->cq->expected--;
	unpoison(request);
	request_list(request, NULL);
	queue->by_index[request->index & queue->mask] = NULL;
	TAILQ_REMOVE(&queue->requests, request, in_queue);
	request_destroy(request);
}

/* Two regions may cover the same memory, so mapped pieces are compared by where they are. */
static bool pieces_overlap(const struct piece *a, const struct piece *b)
{
	bool mapped = a->region->is_mapped && b->region->is_mapped;
	uint64_t first = mapped ? (uintptr_t)a->host : a->addr;
	uint64_t second = mapped ? (uintptr_t)b->host : b->addr;

	return (mapped || (a->region == b->region && !a->region->is_null)) &&
	       MAX(first + a->from, second + b->from) < MIN(first + a->to, second + b->to);
}

bool requests_overlap(const struct request *a, const struct request *b)
{
	for (unsigned int i = 0; i < a->count; i++)
		for (unsigned int j = 0; j < b->count; j++)
			if (pieces_overlap(&a->pieces[i], &b->pieces[j]))
				return true;
	return false;
}

bool request_touches(const struct request *request, const void *start, size_t size)
{
	for (const struct piece *piece = request->pieces; piece < request->pieces + request->count;
	     piece++)
		if (piece->region->is_mapped && piece->host < (uint8_t *)start + size &&
		    (uint8_t *)start < piece->host + piece->length)
			return true;
	return false;
}
