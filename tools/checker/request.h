/* SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause */
/* The record of a work request, from its posting until it is known to have finished. */
#ifndef CHECKER_REQUEST_H
#define CHECKER_REQUEST_H

#include "queue.h"
#include "region.h"

/* Programs flush and notify through a word that they never look at. */
#define MAX_DUMMY	8

enum direction {
	NO_DATA,
	FROM_MEMORY,
	TO_MEMORY,
};

/* An SGE that lies within a known region. */
struct buffer {
	struct request *request;
	struct region *region;
	uint64_t addr;
	uint8_t *host;			/* where that is, if the region is mapped */
	uint32_t length;
	uint32_t from, to;		/* the part of it that the request uses */
	uint32_t poison;		/* the sanitizer's handle */
	struct range memory;		/* in pointers[] */
	struct range destination;	/* in one of hazard.c's */
};

struct request {
	TAILQ_ENTRY(request) in_queue;
	struct queue *queue;
	struct site *site;
	size_t size;
	uint32_t position;		/* counted like its queue's head */
	uint32_t index;			/* that its completion names */
	enum direction direction;
	uint32_t ah;
	bool is_message;		/* it takes a receive at the peer */
	bool is_partial;		/* some SGEs have no buffer */
	bool has_landed;		/* its completion is in the CQ */
	bool is_reported;		/* its buffer has had its finding */

	/* hold.c */
	bool is_held, is_hurried;
	bool starts_with_next;
	bool is_postponed;		/* a younger request of another QP goes first */
	bool polled_several;		/* its poster has found more than one CQ empty */
	pthread_t poster;
	unsigned int empty_polls, empty_own_polls;
	uint64_t last_poll;
	const void *last_polled;
	/* completion.c */
	bool is_reordered, has_waited;
	uint32_t receives_taken;	/* by its QP, when it was posted */
	/* hazard.c */
	bool is_poisoned, shares_destination, may_change;
	struct range remote;
	struct site *overlaps;		/* posted a request that lands on the same bytes */
	/* heap.c */
	struct range context;		/* where its wr_id points */
	struct site *buffer_freed, *context_freed;
	/* peer.c */
	uint64_t destination;		/* the key of a datagram's QP, or 0 */
	bool found_no_receive;

	struct check_work work;
	unsigned int count;
	struct buffer buffers[];
};

#define for_each_buffer(buffer, request)				\
	for (struct buffer *buffer = (request)->buffers;		\
	     buffer < (request)->buffers + (request)->count; buffer++)

/* All of these are under the checker's lock. */
void queue_fit_index(struct queue *queue);
void queue_free_index(struct queue *queue);
struct request *request_create(struct queue *queue, struct site *site, uint32_t position,
			       size_t max_buffers);
uint32_t request_add_sge(struct request *request, uint64_t addr, uint32_t length, uint32_t lkey);
void request_add_sges(struct request *request, struct rxe_dma_info *dma);
void request_link(struct request *request, uint32_t index);
void request_unlink(struct request *request);
void request_destroy(struct request *request);
const struct check_work *work_of(struct request *request);
bool buffer_fits(const struct buffer *buffer, const struct extent *extent);
bool request_shares_with_receive(struct request *request);
bool request_shares_with_peer(const struct request *request);
bool request_is_taken(const struct request *request);
bool request_is_unstarted(const struct request *request);

static inline bool is_receive(const struct request *request)
{
	return request->work.opcode == CHECK_OP_RECV;
}

static inline bool is_signalled(const struct request *request)
{
	return request->work.flags & CHECK_SIGNALLED;
}

/* Of a send request. It is valid until the request has finished, or its QP is changing. */
static inline struct rxe_like_hold *hold_of(const struct request *request)
{
	struct rxe_send_wqe *slot = wq_slot(request->queue->wq, request->position);

	return RXE_LIKE_HOLD_OF(slot);
}

#endif
