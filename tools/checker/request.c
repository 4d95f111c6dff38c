// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* The record of a work request, and the keys in its SGEs. */
#include "log.h"
#include "pointers.h"
#include "request.h"

#define NO_KEY		0
/* A smaller wr_id is no pointer. */
#define MIN_POINTER	0x10000

static uint64_t last_serial;

static size_t index_size(uint32_t mask)
{
	return (mask + 1) * sizeof(struct request *);
}

void queue_free_index(struct queue *queue)
{
	if (queue->by_index)
		check_free(queue->by_index, index_size(queue->mask));
	queue->by_index = NULL;
}

/* An SRQ that grows gets more WQEs, and the old ones keep their numbers. */
void queue_fit_index(struct queue *queue)
{
	struct request **larger;

	if (likely(queue->by_index && queue->wq->mask <= queue->mask))
		return;
	larger = check_alloc(index_size(queue->wq->mask));
	if (queue->by_index)
		memcpy(larger, queue->by_index, index_size(queue->mask));
	queue_free_index(queue);
	queue->by_index = larger;
	queue->mask = queue->wq->mask;
}

struct request *request_create(struct queue *queue, struct site *site, uint32_t position,
			       size_t max_buffers)
{
	size_t size = sizeof(struct request) + max_buffers * sizeof(struct buffer);
	struct request *request = check_alloc(size);

	request->size = size;
	request->queue = queue;
	request->site = site;
	request->position = position;
	request->work.serial = ++last_serial;
	request->work.queue = queue->number;
	request->work.stack = site->id;
	request->work.status = CHECK_NO_STATUS;
	return request;
}

const struct check_work *work_of(struct request *request)
{
	strcpy(request->work.device, request->queue->object->ibctx->device->name);
	return &request->work;
}

static uint32_t explain_key(struct request *request, const struct region *region, uint32_t key)
{
	if (region && region->object.destroyed) {
		request->is_reported = true;
		report(FINDING(USE_AFTER_DESTROY, work_of(request), { "posted", request->site },
			       { "deregistered", region->object.destroyed },
			       { "registered", region->object.created }),
		       "The request gives the lkey of a region that has been deregistered.");
		return NO_KEY;
	}
	region = rxe_like_is_check_lkey(key) ? NULL : region_with_rkey(key);
	if (!region)
		return device_key(key);
	request->is_reported = true;
	report(FINDING(WRONG_KEY, work_of(request), { "posted", request->site },
		       { "registered", region->object.created }),
	       "The request gives a region's rkey, %#x, where its lkey, %#x, belongs.", key,
	       region->lkey);
	return NO_KEY;
}

/* Returns the key that the device is to be given for the SGE. */
uint32_t request_add_sge(struct request *request, uint64_t addr, uint32_t length, uint32_t lkey)
{
	struct region *region = region_of(lkey);

	if (!length)
		return device_key(lkey);
	if (!region || region->object.destroyed || !extent_covers(&region->extent, addr, length)) {
		request->is_partial = true;
		return explain_key(request, region, lkey);
	}
	region->object.references++;
	request->buffers[request->count++] = (struct buffer){
		request, region, addr, extent_host(&region->extent, addr), length, .to = length,
	};
	return region->key;
}

/* Also puts the device's keys in the slot. */
void request_add_sges(struct request *request, struct rxe_dma_info *dma)
{
	struct rxe_sge *sge, *end = dma->sge + dma->num_sge;

	for (sge = dma->sge; sge < end; sge++)
		request->work.length += MIN(sge->length, UINT32_MAX - request->work.length);
	for (sge = dma->sge; sge < end; sge++) {
		if (unlikely(!sge->length) && request->direction == FROM_MEMORY)
			report(NOTE(EMPTY_SGE, work_of(request), { "posted", request->site }),
			       "The request has an SGE of length 0.");
		sge->lkey = request_add_sge(request, sge->addr, sge->length, sge->lkey);
	}
}

static void count_completion(const struct request *request, int change)
{
	struct queue *queue = request->queue;

	queue->count += change;
	if (queue->qp && is_signalled(request))
		*(is_receive(request) ? &queue->cq->receives : &queue->cq->sends) += change;
}

/* The request has been accepted, and its completion will name @index. */
void request_link(struct request *request, uint32_t index)
{
	struct queue *queue = request->queue;

	if (queue->qp && unlikely(queue->qp->qp->verbs.qp.state == IBV_QPS_ERR))
		report(NOTE(POSTED_IN_ERROR, work_of(request), { "posted", request->site }),
		       "The request was posted to a QP that was known to be in the error state.");
	request->index = index;
	queue->by_index[index & queue->mask] = request;
	TAILQ_INSERT_TAIL(&queue->requests, request, in_queue);
	count_completion(request, 1);
	for_each_buffer(buffer, request)
		if (buffer->region->extent.is_mapped)
			pointer_add(POINTER_BUFFER, &buffer->memory, buffer->host, buffer->length);
	if (request->work.wr_id >= MIN_POINTER && request->work.wr_id < UINTPTR_MAX)
		pointer_add(POINTER_CONTEXT, &request->context,
			    (void *)(uintptr_t)request->work.wr_id, 1);
	if (runtime.log->tracing)
		log_record(CHECK_POSTED, work_of(request), sizeof(request->work));
}

void request_unlink(struct request *request)
{
	struct queue *queue = request->queue;

	if (runtime.log->tracing)
		log_record(CHECK_FINISHED, work_of(request), sizeof(request->work));
	count_completion(request, -1);
	pointer_remove(POINTER_CONTEXT, &request->context);
	for_each_buffer(buffer, request) {
		pointer_remove(POINTER_BUFFER, &buffer->memory);
		if (!is_receive(request) || !request->has_landed || !buffer->to)
			continue;
		buffer->region->landed_start = buffer->addr;
		buffer->region->landed_end = buffer->addr + buffer->to;
		buffer->region->landed_after = last_serial;
	}
	queue->by_index[request->index & queue->mask] = NULL;
	TAILQ_REMOVE(&queue->requests, request, in_queue);
}

void request_destroy(struct request *request)
{
	for_each_buffer(buffer, request)
		object_put(&buffer->region->object);
	check_free(request, request->size);
}

/* Whether a region of @extent would let the request use @buffer, and have the same memory there. */
bool buffer_fits(const struct buffer *buffer, const struct extent *extent)
{
	const struct request *request = buffer->request;

	return extent_covers(extent, buffer->addr, buffer->length) &&
	       extent_host(extent, buffer->addr) == buffer->host &&
	       extent->pd_handle == request->queue->pd_handle &&
	       (request->direction != TO_MEMORY || extent->access & IBV_ACCESS_LOCAL_WRITE);
}

/* Whether a message may have landed in a send request's source since it was posted. */
bool request_shares_with_receive(struct request *request)
{
	for_each_buffer(buffer, request) {
		const struct region *region = buffer->region;

		if (region->landed_after >= request->work.serial &&
		    region->landed_start < buffer->addr + buffer->length &&
		    buffer->addr < region->landed_end)
			return true;
		for_each_overlap(range, pointers[POINTER_BUFFER], buffer->memory.start,
				 buffer->memory.end - buffer->memory.start) {
			const struct buffer *other = container_of(range, struct buffer, memory);

			if (is_receive(other->request) && request_is_taken(other->request))
				return true;
		}
	}
	return false;
}

/* Whether a send request's source is a word that is also registered for peers to write to. */
bool request_shares_with_peer(const struct request *request)
{
	const struct buffer *source = request->buffers;

	if (request->work.length > MAX_DUMMY || !source->region->extent.is_mapped)
		return false;
	for_each_overlap(range, pointers[POINTER_REGION], (uintptr_t)source->host, source->length) {
		const struct region *region = container_of(range, struct region, memory);

		if (region != source->region && region->extent.length <= MAX_DUMMY &&
		    region->extent.access & IBV_ACCESS_REMOTE_WRITE)
			return true;
	}
	return false;
}

/* Whether the device is done with a send request's slot, or has found a message for a receive. */
bool request_is_taken(const struct request *request)
{
	const struct wq *wq = request->queue->wq;

	return request->has_landed || request->queue->object->is_changing || !wq->ring ||
	       (int32_t)(wq_consumed(wq) - request->position) > 0;
}

/* Whether the device has certainly neither started nor flushed a send request, at this moment. */
bool request_is_unstarted(const struct request *request)
{
	return request->is_held && !request_is_taken(request) &&
	       load_acquire(&hold_of(request)->state) == RXE_LIKE_HELD &&
	       !load_relaxed(&qp_status(request->queue->qp->qp)->flushing);
}
