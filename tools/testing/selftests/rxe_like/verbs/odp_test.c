// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* On-demand paging. */
#include <fcntl.h>
#include <infiniband/verbs.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include "command.h"
#include "fixture.h"
#include "raw_verbs.h"
#include "system.h"

#define PAGE		4096UL
#define SIZE		65536
#define ODP_ACCESS	(IBV_ACCESS_ON_DEMAND | IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)
#define ANONYMOUS	(MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE)

static struct ibv_mr *reg_odp(struct endpoint *ep, void *addr, size_t len)
{
	struct ibv_mr *mr = ibv_reg_mr(ep->pd, addr, len, ODP_ACCESS);

	check(mr);
	return mr;
}

static void *map_pages(void *addr, size_t len)
{
	void *pages = mmap(addr, len, PROT_READ | PROT_WRITE, ANONYMOUS | (addr ? MAP_FIXED : 0),
			   -1, 0);

	check(pages != MAP_FAILED);
	return pages;
}

/* In place of the first page of the buffer. */
static void map_file_page(struct endpoint *ep, int fd, int page)
{
	check(mmap(ep->buf, PAGE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd,
		   page * PAGE) == ep->buf);
}

static void discard(struct endpoint *ep)
{
	check(!madvise(ep->buf, SIZE, MADV_DONTNEED));
}

static void page_on_demand(struct endpoint *ep, bool implicit)
{
	check(!ibv_dereg_mr(ep->mr));
	discard(ep);
	ep->mr = implicit ? reg_odp(ep, NULL, SIZE_MAX) : reg_odp(ep, ep->buf, SIZE);
}

FIXTURE(odp) {
	struct endpoint a, b;		/* each one's region is paged on demand */
};

FIXTURE_VARIANT(odp) {
	bool implicit;
	struct ep_opts opts;
};

FIXTURE_VARIANT_ADD(odp, explicit) { false, { .send_ops = ALL_SEND_OPS } };
FIXTURE_VARIANT_ADD(odp, implicit_mthca) { true, { .send_ops = ALL_SEND_OPS, .mthca = true } };
FIXTURE_VARIANT_ADD(odp, loopback_srq) {
	false, { .send_ops = ALL_SEND_OPS, .one_device = true, .srq = true }
};

FIXTURE_SETUP(odp)
{
	ep_open_pair(A, B, &variant->opts);
	page_on_demand(A, variant->implicit);
	page_on_demand(B, variant->implicit);
	ep_connect(A, B);
}

FIXTURE_TEARDOWN(odp)
{
	ep_close(A);
	ep_close(B);
}

/* The first page is present. Were the write begun there, it would be stored again afterwards. */
TEST_F(odp, a_write_waits_for_all_of_its_pages)
{
	char line[512];
	FILE *output;
	pid_t watch;

	snprintf(line, sizeof(line), "rxe-like watch %s --count 2", ep_device(B));
	perform(A, IBV_WR_RDMA_WRITE, .len = 16);
	watch = start_program(line, &output);
	ASSERT_NE(NULL, fgets(line, sizeof(line), output));
	check(!madvise(B->buf + PAGE, PAGE, MADV_DONTNEED));
	perform(A, IBV_WR_RDMA_WRITE, .len = 16, .remote_offset = PAGE - 8);
	expect_text(finish_program(watch, output, 0, "watch"), "address %p ", B->buf + PAGE);
}

TEST_F(odp, every_transfer_faults_at_both_ends)
{
	for (enum ibv_wr_opcode op = IBV_WR_RDMA_WRITE; op <= IBV_WR_RDMA_READ; op++) {
		discard(A);
		discard(B);
		transfer(A, op, 20000);
		transfer(A, op, 30000);
	}

	/* Pages that not even the CPU has touched. */
	discard(A);
	discard(B);
	perform(A, IBV_WR_RDMA_READ, .len = 20000);
	perform(A, IBV_WR_RDMA_WRITE, .len = 20000, .offset = 30000, .remote_offset = 30000);
	EXPECT_TRUE(is_zero(A->buf, SIZE) && is_zero(B->buf, SIZE));
}

TEST_F(odp, every_atomic_runs_once)
{
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_ATOMIC_CMP_AND_SWP, OP_MASKED_CMP_SWP,
		IBV_WR_ATOMIC_FETCH_AND_ADD, OP_MASKED_FETCH_ADD,
	};

	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		*ep_word(B, i * PAGE) = 5;
		post(A, ops[i], .id = i, .offset = i * PAGE, .remote_offset = i * PAGE,
		     .compare_add = 5, .compare_add_mask = 0x80, .swap = 10, .swap_mask = 0xff);
	}
	for (size_t i = 0; i < ARRAY_SIZE(ops); i++) {
		expect_ok(A->cq, i);
		EXPECT_EQ(5, *ep_word(A, i * PAGE));
		EXPECT_EQ(10, *ep_word(B, i * PAGE));
	}
	if (has_atomic_write(A)) {
		post_atomic_write(A, 9, B->mr->rkey, 9 * PAGE, 42);
		expect_ok(A->cq, 9);
		EXPECT_EQ(42, *ep_word(B, 9 * PAGE));
	}
}

TEST_F(odp, faults_keep_order)
{
	fill_pattern(A->buf, 3 * PAGE, 1);
	post(A, IBV_WR_RDMA_WRITE, .id = 1, .len = 3 * PAGE, .remote_offset = 4 * PAGE);
	post(A, IBV_WR_RDMA_READ, .id = 2, .len = 3 * PAGE, .remote_offset = 4 * PAGE,
	     .offset = 8 * PAGE);
	post(A, IBV_WR_RDMA_WRITE, .id = 3, .len = 3 * PAGE, .offset = 8 * PAGE,
	     .remote_offset = 12 * PAGE, .flags = IBV_SEND_FENCE);
	for (int id = 1; id <= 3; id++)
		expect_ok(A->cq, id);
	EXPECT_TRUE(has_pattern(B->buf + 12 * PAGE, 3 * PAGE, 1));
}

TEST_F(odp, follows_mremap)
{
	uint8_t *moved = map_pages(NULL, SIZE);

	transfer(A, IBV_WR_RDMA_WRITE, 20000);
	ASSERT_EQ(moved, mremap(B->buf, SIZE, SIZE, MREMAP_MAYMOVE | MREMAP_FIXED, moved));
	map_pages(B->buf, SIZE);
	memset(moved, 0, SIZE);
	transfer(A, IBV_WR_RDMA_WRITE, 20000);
	EXPECT_TRUE(is_zero(moved, SIZE));
}

TEST_F(odp, fork_gives_the_child_a_copy)
{
	int go[2], status;

	fill_pattern(A->buf, 20000, 1000);
	perform(A, IBV_WR_RDMA_WRITE, .len = 20000);
	ASSERT_EQ(0, pipe(go));
	if (!fork())
		_exit(read(go[0], &status, 1) != 1 || !has_pattern(B->buf, 20000, 1000));

	/* The device, not the CPU, has to break the sharing of B's pages. */
	fill_pattern(A->buf, 20000, 1001);
	perform(A, IBV_WR_RDMA_WRITE, .len = 20000);
	EXPECT_TRUE(has_pattern(B->buf, 20000, 1001));
	ASSERT_EQ(1, write(go[1], "", 1));
	ASSERT_GT(wait(&status), 0);
	EXPECT_EQ(0, status);
}

TEST_F(odp, unmapped_and_read_only_addresses)
{
	transfer(A, IBV_WR_RDMA_WRITE, 8);
	ASSERT_EQ(0, mprotect(B->buf, PAGE, PROT_READ));
	perform(A, IBV_WR_RDMA_READ, .len = 8);

	post_recv(B, 1, 0, 8);
	post(A, IBV_WR_SEND, .id = 2, .len = 8);
	expect_error(B->cq, 1, IBV_WC_LOC_PROT_ERR, PAGE_FAULT);
	expect_error(A->cq, 2, IBV_WC_REM_OP_ERR, PEER_OPERATION);

	ep_connect(A, B);
	post(B, IBV_WR_RDMA_READ, .id = 3, .len = 8);
	expect_error(B->cq, 3, IBV_WC_LOC_PROT_ERR, PAGE_FAULT);

	for (int add = 0; add < 2; add++) {
		ep_connect(A, B);
		post(A, add ? IBV_WR_ATOMIC_FETCH_AND_ADD : IBV_WR_RDMA_WRITE, .id = 4, .len = 8,
		     .compare_add = 1);
		expect_error(A->cq, 4, IBV_WC_REM_ACCESS_ERR, PEER_ACCESS);
	}
	EXPECT_EQ(*ep_word(A, 0), *ep_word(B, 0));

	ASSERT_EQ(0, munmap(B->buf, PAGE));
	ep_connect(A, B);
	post(A, IBV_WR_RDMA_READ, .id = 5, .len = 8);
	expect_error(A->cq, 5, IBV_WC_REM_ACCESS_ERR, PEER_ACCESS);
	ep_connect(A, B);
	post(B, IBV_WR_RDMA_WRITE, .id = 6, .len = 8);
	expect_error(B->cq, 6, IBV_WC_LOC_PROT_ERR, PAGE_FAULT);

	map_pages(B->buf, PAGE);
	ep_connect(A, B);
	transfer(A, IBV_WR_RDMA_WRITE, 8);
}

/*
 * The region's first page is one of PAGES pages of a file in turn. Each has its
 * number in word 0, a counter in word 1 and a place for writes in word 2.
 */
#define PAGES 60

struct peer_work {
	struct endpoint *ep;
	uint64_t mapped;		/* the newest page whose mmap() has returned */
	uint64_t rounds;
};

static void *read_write_and_add(void *arg)
{
	struct peer_work *work = arg;
	uint64_t oldest;

	do {
		oldest = __atomic_load_n(&work->mapped, __ATOMIC_ACQUIRE);
		*ep_word(work->ep, 16) = work->rounds + 1;
		post(work->ep, IBV_WR_ATOMIC_FETCH_AND_ADD, .offset = 8, .remote_offset = 8,
		     .compare_add = 1, .unsignalled = true);
		post(work->ep, IBV_WR_RDMA_WRITE, .offset = 16, .remote_offset = 16, .len = 8,
		     .unsignalled = true);
		perform(work->ep, IBV_WR_RDMA_READ, .len = 8);
		check(*ep_word(work->ep, 0) >= oldest);
		__atomic_fetch_add(&work->rounds, 1, __ATOMIC_RELEASE);
	} while (oldest < PAGES - 1);
	return NULL;
}

TEST_F(odp, remapping_under_traffic)
{
	uint64_t (*file)[PAGE / 8], left[PAGES][3], sum = 0, rounds;
	struct peer_work work = { .ep = A };
	int fd = memfd_create("pages", 0);
	pthread_t thread;

	ASSERT_EQ(0, ftruncate(fd, PAGES * PAGE));
	file = mmap(NULL, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	for (int page = 0; page < PAGES; page++) {
		file[page][0] = page;
		map_file_page(B, fd, page);
		if (page)
			memcpy(left[page - 1], file[page - 1], sizeof(left[0]));
		else
			ASSERT_EQ(0, pthread_create(&thread, NULL, read_write_and_add, &work));
		rounds = __atomic_load_n(&work.rounds, __ATOMIC_ACQUIRE);
		__atomic_store_n(&work.mapped, page, __ATOMIC_RELEASE);
		wait_until(page % 3 || __atomic_load_n(&work.rounds, __ATOMIC_ACQUIRE) > rounds);
	}
	pthread_join(thread, NULL);

	for (int page = 0; page < PAGES; page++) {
		sum += file[page][1];
		if (page < PAGES - 1)
			EXPECT_EQ(0, memcmp(left[page], file[page], sizeof(left[0])));
	}
	EXPECT_EQ(work.rounds, sum);
}

/* Runs in a child, which exits with reads of and writes to its fresh pages under way. */
static void exit_under_traffic(const struct ep_opts *opts, bool implicit, int delay_us)
{
	struct endpoint a, b;

	ep_open_pair(&a, &b, opts);
	page_on_demand(&a, implicit);
	page_on_demand(&b, implicit);
	ep_connect(&a, &b);
	for (int i = 0; i < 16; i++)
		post(&a, i & 1 ? IBV_WR_RDMA_READ : IBV_WR_RDMA_WRITE, .len = SIZE);
	usleep(delay_us);
	_exit(0);
}

TEST_F(odp, exit_under_traffic)
{
	int status;

	for (int delay_us = 0; delay_us < 3000; delay_us += 1000) {
		if (!fork())
			exit_under_traffic(&variant->opts, variant->implicit, delay_us);
		ASSERT_GT(wait(&status), 0);
		EXPECT_EQ(0, status);
	}
	transfer(A, IBV_WR_SEND, 100);
}

CONNECTED_FIXTURE(paging);

TEST_F(paging, capabilities)
{
	uint32_t basic = IBV_ODP_SUPPORT_SEND | IBV_ODP_SUPPORT_RECV | IBV_ODP_SUPPORT_SRQ_RECV;
	uint32_t rdma = IBV_ODP_SUPPORT_WRITE | IBV_ODP_SUPPORT_READ | IBV_ODP_SUPPORT_ATOMIC;
	struct ibv_device_attr_ex attr;

	ASSERT_EQ(0, ibv_query_device_ex(A->ctx, NULL, &attr));
	EXPECT_EQ(IBV_ODP_SUPPORT | IBV_ODP_SUPPORT_IMPLICIT, attr.odp_caps.general_caps);
	EXPECT_EQ(basic | rdma, attr.odp_caps.per_transport_caps.rc_odp_caps & (basic | rdma));
	EXPECT_EQ(attr.odp_caps.per_transport_caps.rc_odp_caps, attr.xrc_odp_caps);
}

/* Nothing would send these again, so a fault must not cost a packet. */
TEST_F(paging, unreliable_transports)
{
	struct ibv_device_attr_ex attr;
	struct endpoint a, b;

	ASSERT_EQ(0, ibv_query_device_ex(A->ctx, NULL, &attr));
	for (enum ibv_qp_type type = IBV_QPT_UC; type <= IBV_QPT_UD; type++) {
		uint32_t caps = type == IBV_QPT_UC ? attr.odp_caps.per_transport_caps.uc_odp_caps :
						     attr.odp_caps.per_transport_caps.ud_odp_caps;

		ep_open_pair(&a, &b, &(struct ep_opts){ .type = type });
		ep_connect(&a, &b);
		EXPECT_TRUE(caps & IBV_ODP_SUPPORT_SEND && caps & IBV_ODP_SUPPORT_RECV);
		EXPECT_EQ(type == IBV_QPT_UC, !!(caps & IBV_ODP_SUPPORT_WRITE));
		page_on_demand(&a, false);
		page_on_demand(&b, false);
		transfer(&a, IBV_WR_SEND, 4090);
		if (caps & IBV_ODP_SUPPORT_WRITE)
			transfer(&a, IBV_WR_RDMA_WRITE, 20000);
		ep_close(&a);
		ep_close(&b);
	}
}

#define FOR_WRITING	IBV_ADVISE_MR_ADVICE_PREFETCH_WRITE
#define SYNCHRONOUS	IBV_ADVISE_MR_FLAG_FLUSH

static void drop_capability(int capability)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct data[2];

	check(!syscall(SYS_capget, &header, data));
	data[0].effective &= ~(1 << capability);
	check(!syscall(SYS_capset, &header, data));
}

/* After MADV_FREE a page is writable and clean, and is thrown away unless somebody dirties it. */
TEST_F(paging, written_pages_are_dirty)
{
	page_on_demand(B, false);
	memset(B->buf, 1, SIZE);
	ASSERT_EQ(0, madvise(B->buf, SIZE, MADV_FREE));
	fill_pattern(A->buf, SIZE, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = SIZE);
	ASSERT_EQ(0, madvise(B->buf, SIZE, MADV_PAGEOUT));
	EXPECT_TRUE(has_pattern(B->buf, SIZE, 1));
}

TEST_F(paging, pins_nothing)
{
	uint64_t pinned = memory_figure("/proc/self/status", "VmPin:");

	ASSERT_EQ(0, setrlimit(RLIMIT_MEMLOCK, &(struct rlimit){}));
	drop_capability(CAP_IPC_LOCK);
	EXPECT_NULL(ibv_reg_mr(B->pd, B->buf, SIZE, 0));
	B->mr = reg_odp(B, B->buf, SIZE);
	/* The core refuses doorbells once the caller's credentials have changed. */
	EXPECT_EQ(0, advise(B, FOR_WRITING, SYNCHRONOUS, ep_sge(B, 0, SIZE)));
	EXPECT_EQ(pinned, memory_figure("/proc/self/status", "VmPin:"));
}

TEST_F(paging, sparse_64_gib)
{
	size_t size = 64UL << 30, stride = size / 128 + PAGE;
	uint8_t *region = map_pages(NULL, size);
	uint64_t usage, available;
	struct ibv_mr *mr;

	/* A kernel without transparent huge pages does not know this advice. */
	ASSERT_TRUE(!madvise(region, size, MADV_NOHUGEPAGE) || errno == EINVAL);
	enter_memcg();
	usage = memcg_usage();
	available = memory_figure("/proc/meminfo", "MemAvailable:");
	mr = reg_odp(B, region, size);
	for (uint64_t at = 0; at < size; at += stride) {
		*ep_word(A, 0) = ~at;
		perform(A, IBV_WR_RDMA_WRITE, .len = 8, .rkey = mr->rkey,
			.remote_addr = (uintptr_t)region + at);
		EXPECT_EQ(~at, *(uint64_t *)(region + at));
	}

	/* 128 pages, their page tables and the device's. A flat table would take 128 MiB. */
	EXPECT_GE(memcg_usage() - usage, 128 * PAGE);
	EXPECT_LE(memcg_usage() - usage, 8 << 20);
	EXPECT_GE(memory_figure("/proc/meminfo", "MemAvailable:") + (64 << 20), available);
	leave_memcg();
}

TEST_F(paging, huge_pages)
{
	uint8_t *huge = map_huge_pages(2 << 20);
	struct ibv_mr *mr = ibv_reg_mr(B->pd, huge, 2 << 20, ODP_ACCESS | IBV_ACCESS_HUGETLB);

	ASSERT_NE(NULL, mr);
	fill_pattern(A->buf, 20000, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = 20000, .rkey = mr->rkey,
		.remote_addr = (uintptr_t)huge + 1000001);
	EXPECT_TRUE(has_pattern(huge + 1000001, 20000, 1));
}

struct statistics {
	unsigned long faults, invalidations, prefetches;
};

/* B's is the only region that has any. */
static struct statistics statistics(void)
{
	const char *text = capture(0, "rdma statistic show mr");

	return (struct statistics){ number_after(text, "page_faults "),
				    number_after(text, "page_invalidations "),
				    number_after(text, "page_prefetch ") };
}

TEST_F(paging, prefetch_and_statistics)
{
	struct statistics seen;

	page_on_demand(B, false);
	ASSERT_EQ(0, advise(B, FOR_WRITING, SYNCHRONOUS, ep_sge(B, 0, 3 * PAGE)));
	perform(A, IBV_WR_RDMA_WRITE, .len = 3 * PAGE);
	ASSERT_EQ(0, advise(B, IBV_ADVISE_MR_ADVICE_PREFETCH, 0, ep_sge(B, 3 * PAGE, 2 * PAGE)));
	wait_until((seen = statistics()).prefetches == 5);
	perform(A, IBV_WR_RDMA_READ, .len = 5 * PAGE);
	EXPECT_EQ(0, seen.faults);

	perform(A, IBV_WR_RDMA_WRITE, .len = 2 * PAGE, .remote_offset = 14 * PAGE);
	discard(B);
	seen = statistics();
	EXPECT_EQ(2, seen.faults);
	EXPECT_EQ(7, seen.invalidations);
}

TEST_F(paging, empty_prefetch_outside_the_region)
{
	struct ibv_sge sge;

	B->mr = reg_odp(B, B->buf, PAGE);
	sge = ep_sge(B, 2 * PAGE + 1, 0);
	EXPECT_EQ(0, advise(B, FOR_WRITING, SYNCHRONOUS, sge));
	EXPECT_EQ(0, statistics().prefetches);
}

/* The kernel has no mapping of such a page. */
TEST_F(paging, secret_memory)
{
	int fd = syscall(SYS_memfd_secret, 0);

	if (fd < 0)
		SKIP(return, "this kernel has memfd_secret() switched off: %m");
	ASSERT_EQ(0, ftruncate(fd, PAGE));
	page_on_demand(B, false);
	map_file_page(B, fd, 0);
	post(A, IBV_WR_RDMA_READ, .id = 1, .len = 8);
	expect_error(A->cq, 1, IBV_WC_REM_ACCESS_ERR, PEER_ACCESS);
}

TEST_F(paging, bad_prefetches)
{
	struct ibv_sge pinned = ep_sge(B, 0, PAGE);

	B->mr = reg_odp(B, B->buf, SIZE);
	EXPECT_NE(0, advise(B, FOR_WRITING, SYNCHRONOUS, pinned));
	EXPECT_NE(0, advise(B, FOR_WRITING, SYNCHRONOUS, ep_sge(B, 1, SIZE)));
	EXPECT_NE(0, advise(B, 99, SYNCHRONOUS, ep_sge(B, 0, PAGE)));
	ASSERT_EQ(0, mprotect(B->buf, PAGE, PROT_READ));
	EXPECT_EQ(EFAULT, advise(B, FOR_WRITING, SYNCHRONOUS, ep_sge(B, 0, PAGE)));
	EXPECT_EQ(0, advise(B, IBV_ADVISE_MR_ADVICE_PREFETCH_NO_FAULT, SYNCHRONOUS,
			    ep_sge(B, 0, SIZE)));

	/* The region goes while its prefetch may still be waiting. */
	EXPECT_EQ(0, advise(B, FOR_WRITING, 0, ep_sge(B, PAGE, SIZE - PAGE)));
	EXPECT_EQ(0, ibv_dereg_mr(B->mr));
}

FIXTURE(disk) {
	struct endpoint a, b;
	char zram[16];
};

FIXTURE_SETUP(disk)
{
	run("modprobe zram num_devices=0");
	sprintf(self->zram, "%lu", read_number("/sys/class/zram-control/hot_add"));
	write_text("4M", "/sys/block/zram%s/disksize", self->zram);
	ep_open_pair(A, B, NULL);
	ep_connect(A, B);
	page_on_demand(B, false);
}

FIXTURE_TEARDOWN_PARENT(disk)
{
	run("swapoff /dev/zram%s 2>&- || :", self->zram);
	/* The file system stays until the last mapping of its file has gone. */
	run("until echo %s >/sys/class/zram-control/hot_remove; do sleep 0.1; done 2>&-",
	    self->zram);
}

/* A page of a frozen file system cannot be made writable, so the fault lasts as long as we like. */
TEST_F(disk, other_qps_carry_on)
{
	char dir[] = "/tmp/odp.XXXXXX";
	struct endpoint a2, b2;
	struct ibv_wc wc;
	int fd, early;

	ep_open_pair(&a2, &b2, NULL);
	ep_connect(&a2, &b2);
	page_on_demand(&b2, false);
	ASSERT_NE(NULL, mkdtemp(dir));
	run("mkfs.ext2 -q /dev/zram%s && mount /dev/zram%s %s", self->zram, self->zram, dir);
	fd = open(dir, O_TMPFILE | O_RDWR, 0600);
	ASSERT_EQ(0, umount2(dir, MNT_DETACH) ?: rmdir(dir) ?: ftruncate(fd, PAGE));
	map_file_page(B, fd, 0);

	ASSERT_EQ(0, ioctl(fd, FIFREEZE));
	post(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .id = 1, .compare_add = 1);
	usleep(QUIET_MS * 1000);
	transfer(&a2, IBV_WR_SEND, 20000);
	early = ibv_poll_cq(A->cq, 1, &wc);
	ASSERT_EQ(0, ioctl(fd, FITHAW));

	ASSERT_EQ(0, early);
	expect_ok(A->cq, 1);
	EXPECT_EQ(1, *ep_word(B, 0));
}

TEST_F(disk, swapping)
{
	run("mkswap -q /dev/zram%s && swapon /dev/zram%s", self->zram, self->zram);
	/* The second time, only the device has dirtied them. */
	for (int seed = 1; seed <= 2; seed++) {
		fill_pattern(A->buf, SIZE, seed);
		perform(A, IBV_WR_RDMA_WRITE, .len = SIZE);
		/* This drains the other CPU's page lists, which madvise() cannot reach. */
		write_text("1", "/proc/sys/vm/compact_memory");
		wait_until(!madvise(B->buf, SIZE, MADV_PAGEOUT) &&
			   memory_figure("/proc/self/status", "VmSwap:") >= SIZE / 2);
		memset(A->buf, 0, SIZE);
		perform(A, IBV_WR_RDMA_READ, .len = SIZE);
		EXPECT_TRUE(has_pattern(A->buf, SIZE, seed));
	}
}

TEST_HARNESS_MAIN
