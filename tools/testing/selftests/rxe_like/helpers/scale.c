// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Usage: scale qps|cqs|mrs|cqes|message [mthca]: uses a device up to one of its stated limits. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <unistd.h>

#include "transfer.h"

#define QPS		(262144 - 2)	/* QP 1 and the endpoint have the others */
#define MRS		1048576
#define CQES		4194303
#define RECEIVES	65535
#define MESSAGE		(1UL << 31)
#define CHUNK		(1UL << 20)

static struct endpoint a, b;

static void many_qps(void)
{
	struct endpoint *eps = calloc(QPS, sizeof(*eps));

	for (int i = 0; i < QPS; i++)
		ep_open_sibling(&eps[i], &a);
	for (int i = 0; i < QPS / 2; i += 64) {
		ep_connect(&eps[i], &eps[QPS - 1 - i]);
		perform(&eps[i], IBV_WR_ATOMIC_FETCH_AND_ADD, .remote_offset = 8, .compare_add = 1);
	}
	check(*ep_word(&a, 8) == howmany(QPS / 2, 64));
}

/* The kernel's consumers and the endpoint have a few. */
static void many_cqs(void)
{
	struct ibv_device_attr attr;
	int made = 0;

	check(!ibv_query_device(a.ctx, &attr));
	while (ep_create_cq(&a, 1))
		made++;
	check(errno == ENOMEM && made > attr.max_cq - 16);
}

/* The endpoint's own region is one of them. */
static void many_mrs(void)
{
	for (int i = 1; i < MRS; i++) {
		uint32_t rkey = ep_reg(&b, 0, 8, FULL_ACCESS)->rkey;

		if (i % 1024 == 1023)
			perform(&a, IBV_WR_ATOMIC_FETCH_AND_ADD, .rkey = rkey, .compare_add = 1);
	}
	check(*ep_word(&b, 0) == MRS / 1024);
	check(!ibv_reg_mr(b.pd, b.buf, 8, 0) && errno == ENOMEM);
}

/* Flushing is the quickest way to fill a CQ. A receive keeps its slot until it is polled. */
static void flush_receives(uint64_t first, uint64_t end)
{
	uint64_t flushed = read_counter(DEV_A, "resp_cqe_flush_error");
	struct endpoint ep;

	a.opts.cap = (struct ibv_qp_cap){ .max_recv_wr = RECEIVES };
	ep_open_sibling(&ep, &a);
	ep_move(&ep, IBV_QPS_INIT);
	for (uint64_t id = first; id < end; id++)
		check(!post_recv_sges(&ep, id, NULL, 0));
	ep_move(&ep, IBV_QPS_ERR);
	wait_until(read_counter(DEV_A, "resp_cqe_flush_error") == flushed + end - first);
}

static void many_cqes(void)
{
	check(!ibv_resize_cq(a.cq, CQES) && a.cq->cqe == CQES);
	for (uint64_t id = 0; id < CQES; id += RECEIVES)
		flush_receives(id, MIN(id + RECEIVES, CQES));
	for (uint64_t id = 0; id < CQES; id++)
		expect_flush(a.cq, id);
	check(!readable(a.ctx->async_fd, 0));
}

/* 2 GiB of addresses in 3 MiB of memory: every chunk but the first and the last is the same. */
static struct ibv_mr *map_message(struct endpoint *ep)
{
	uint8_t *base = mmap(NULL, MESSAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	int fd = memfd_create("message", 0);
	struct ibv_mr *mr;

	check(!ftruncate(fd, 3 * CHUNK));
	for (size_t at = 0; at < MESSAGE; at += CHUNK)
		check(mmap(base + at, CHUNK, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
			   (!!at + (at == MESSAGE - CHUNK)) * CHUNK) != MAP_FAILED);
	mr = ibv_reg_mr(ep->pd, base, MESSAGE, FULL_ACCESS);
	check(mr);
	return mr;
}

static struct ibv_wc wait_long(struct ibv_cq *cq)
{
	struct ibv_wc wc;

	while (!ibv_poll_cq(cq, 1, &wc))
		usleep(100000);
	if (wc.status)
		fail("%s", ibv_wc_status_str(wc.status));
	return wc;
}

static void largest_message(void)
{
	static const size_t chunks[] = { 0, CHUNK, MESSAGE - CHUNK };

	a.mr = map_message(&a);
	a.buf = a.mr->addr;
	b.mr = map_message(&b);
	b.buf = b.mr->addr;
	for (int i = 0; i < 3; i++)
		fill_pattern(a.buf + chunks[i], CHUNK, i);

	post_recv(&b, 0, 0, MESSAGE);
	post(&a, IBV_WR_SEND, .len = MESSAGE);
	wait_long(a.cq);
	check(wait_long(b.cq).byte_len == MESSAGE);
	for (int i = 0; i < 3; i++)
		memset(a.buf + chunks[i], 0, CHUNK);

	post(&a, IBV_WR_RDMA_READ, .len = MESSAGE);
	check(wait_long(a.cq).byte_len == MESSAGE);
	for (int i = 0; i < 3; i++)
		check(has_pattern(a.buf + chunks[i], CHUNK, i));
}

static const struct {
	const char *name;
	void (*run)(void);
	uint32_t depth;
} cases[] = {
	{ "qps", many_qps, 1 },
	{ "cqs", many_cqs, 1 },
	{ "mrs", many_mrs, 1 },
	{ "cqes", many_cqes, 65535 },
	{ "message", largest_message, 1 },
	{}
};

int main(int argc, char **argv)
{
	for (size_t i = 0; argc > 1 && cases[i].name; i++) {
		struct ep_opts opts = { .mthca = argc > 2, .cap = { 1, cases[i].depth, 1, 1, 1 } };

		if (strcmp(argv[1], cases[i].name))
			continue;
		ep_open_pair(&a, &b, &opts);
		a.attr.path_mtu = IBV_MTU_4096;
		b.attr.path_mtu = IBV_MTU_4096;
		ep_connect(&a, &b);
		cases[i].run();
		return 0;
	}
	fail("usage: scale qps|cqs|mrs|cqes|message [mthca]");
}
