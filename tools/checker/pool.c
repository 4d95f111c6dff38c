// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Cells: memory that stands in for a request's own, so that the checker decides
 * when that is read or written. A request that gets no cell uses its memory directly.
 */
#include <sys/mman.h>

#include "state.h"

#define MAX_CELLS	64
#define MIN_CELL	4096
#define POOL_SIZE	(256 << 10)
#define MAX_PINNED	(16 << 20)
#define SHARE_OF_LIMIT	16

static size_t pinned;

/*
 * Pools count towards the program's limit on locked memory, so they take only a little of it.
 * Only the kernel knows whether the limit applies, and an inaccessible mapping asks it for free.
 */
static bool may_pin(size_t size)
{
	size_t needed = (pinned + size) * SHARE_OF_LIMIT;
	void *trial;

	if (pinned + size > MAX_PINNED)
		return false;
	trial = mmap(NULL, needed, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_LOCKED, -1, 0);
	return trial != MAP_FAILED && !munmap(trial, needed);
}

static void pool_create(struct pool *pool, struct ibv_pd *pd, size_t cell_size, size_t depth)
{
	size_t cells = MIN(MIN(POOL_SIZE / cell_size, MAX_CELLS), depth), size = cells * cell_size;
	void *start;

	/* The registration would use up a fault rule that is meant for the program. */
	if (!cells || !may_pin(size) || has_rules(pd->context, RXE_LIKE_VERB_REG_MR))
		return;
	/* It is shared, so that a child of fork() can go on with the queue. */
	start = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	if (start == MAP_FAILED)
		return;
	pool->mr = checker.real.reg_mr(pd, start, size, (uintptr_t)start, IBV_ACCESS_LOCAL_WRITE);
	if (!pool->mr) {
		munmap(start, size);
		return;
	}
	pool->mr->addr = start;
	pool->mr->length = size;
	pool->cell_size = cell_size;
	pool->free = UINT64_MAX >> (MAX_CELLS - cells);
	pinned += size;
}

/* A region that is not deregistered goes when the last process closes its context. */
void pool_destroy(struct pool *pool, bool deregister)
{
	if (!pool->mr)
		return;
	munmap(pool->mr->addr, pool->mr->length);
	pinned -= pool->mr->length;
	if (deregister)
		checker.real.dereg_mr(pool->mr);
	else
		checker.real.unimport_mr(pool->mr);
}

/* A request that the device would refuse must reach it as it is. */
static bool is_plain(struct request *request)
{
	for_each_piece(piece, request) {
		const struct region *region = piece->region;

		if (!region->is_mapped || region->access & IBV_ACCESS_ON_DEMAND ||
		    region->object.ibctx != request->queue->object.ibctx ||
		    !piece_is_allowed(request, piece))
			return false;
	}
	return request->count && !request->is_partial;
}

bool cell_take(struct request *request)
{
	struct queue *queue = request->queue;
	struct pool *pool = &queue->pool;
	size_t length = request->work.length;

	if (length > POOL_SIZE || queue->may_lose_entries || !is_plain(request))
		return false;
	if (first_time(&pool->tried))
		pool_create(pool, queue->pd, MAX(length, MIN_CELL), queue->wq->depth);
	if (!pool->free || length > pool->cell_size)
		return false;
	request->cell = (uint8_t *)pool->mr->addr + __builtin_ctzll(pool->free) * pool->cell_size;
	pool->free &= pool->free - 1;
	checker.cells++;
	return true;
}

/* Copies in the request's direction. inspect_fresh() must have found its memory. */
void cell_copy(struct request *request)
{
	uint8_t *cell = request->cell;

	for_each_piece(piece, request) {
		if (request->direction == TO_MEMORY)
			memcpy(piece->host, cell, piece->to);
		else
			memcpy(cell, piece->host, piece->to);
		cell += piece->length;
	}
}

void cell_return(struct request *request)
{
	struct pool *pool = &request->queue->pool;

	if (!request->cell)
		return;
	pool->free |= 1ULL << (request->cell - (uint8_t *)pool->mr->addr) / pool->cell_size;
	request->cell = NULL;
	checker.cells--;
}
