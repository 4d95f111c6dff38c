// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * Usage: waiting polls|naps|sleeps|spins write|read|send BYTES DEPTH COUNT
 *
 * Prints the nanoseconds that an operation takes a program which waits in that way. It polls
 * without a pause or with one, sleeps on a channel, or spins on the memory that it writes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "scene.h"

static const char *how;

static uint64_t now_ns(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static void await(struct endpoint *ep)
{
	struct ibv_wc wc;

	if (*how == 'n')
		wait_until(ibv_poll_cq(ep->cq, 1, &wc));
	while (*how != 'n' && !ibv_poll_cq(ep->cq, 1, &wc)) {
		if (strcmp(how, "sleeps"))
			continue;
		check(!ibv_req_notify_cq(ep->cq, 0));
		if (ibv_poll_cq(ep->cq, 1, &wc))
			break;
		wait_cq_event(ep->channel);
	}
	check(!wc.status);
}

static void operate(enum ibv_wr_opcode op, uint32_t length, int depth, int count)
{
	for (int i = 0; i < count + depth - 1; i++) {
		size_t offset = i % depth * length;

		if (i < count && op == IBV_WR_SEND)
			post_recv(b, 0, offset, length);
		if (i < count) {
			a->buf[offset + length - 1]++;
			post(a, op, .len = length, .offset = offset, .remote_offset = offset);
		}
		if (i < depth - 1)
			continue;
		offset = (i + 1) % depth * length + length - 1;
		while (!strcmp(how, "spins") &&
		       __atomic_load_n(&b->buf[offset], __ATOMIC_ACQUIRE) != a->buf[offset])
			;
		await(a);
		if (op == IBV_WR_SEND)
			await(b);
	}
}

int main(int argc, char **argv)
{
	struct ep_opts opts = { .channel = true, .cap = { 64, 64 } };
	enum ibv_wr_opcode op;
	int length, depth, count;
	uint64_t start = 0;

	check(argc == 6);
	how = argv[1];
	op = *argv[2] == 'w' ? IBV_WR_RDMA_WRITE : *argv[2] == 'r' ? IBV_WR_RDMA_READ : IBV_WR_SEND;
	length = atoi(argv[3]);
	depth = atoi(argv[4]);
	count = atoi(argv[5]);
	opts.size = length * depth;
	ep_open_pair(a, b, &opts);
	ep_connect(a, b);
	/* The first pass pays for page faults, and for unwinding each call site. */
	for (int pass = 0; pass < 2; pass++) {
		start = now_ns();
		operate(op, length, depth, pass ? count : depth);
	}
	printf("%ju\n", (uintmax_t)(now_ns() - start) / count);
	return 0;
}
