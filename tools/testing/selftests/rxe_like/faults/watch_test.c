// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* rxe-like watch: what it shows, what it leaves out, and to whom. */
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "command.h"
#include "fixture.h"
#include "rxe_like_netlink.h"

#define WATCH	"rxe-like watch "
#define MTU	1024
#define PAGE	4096

#define CAPS		"+net_admin,+dac_read_search "
#define AS_NET_ADMIN	"setpriv --reuid=65533 --inh-caps=" CAPS "--ambient-caps=" CAPS

struct watch {
	pid_t pid;
	FILE *output;
};

/* @program ends with "watch ". The watch is on the device of @ep. */
static struct watch start_watch(const char *program, const struct endpoint *ep, const char *options)
{
	struct watch watch;
	char line[512];

	snprintf(line, sizeof(line), "%s%s%s", program, ep_device(ep), options);
	watch.pid = start_program(line, &watch.output);
	check(fgets(line, sizeof(line), watch.output));
	expect_text(line, "watching %s\n", ep_device(ep));
	return watch;
}

static struct watch watch_range(const struct endpoint *ep, size_t offset, const char *more)
{
	char options[128];

	snprintf(options, sizeof(options), " --address %p%s", ep->buf + offset, more);
	return start_watch(WATCH, ep, options);
}

static const char *end_watch(struct watch watch)
{
	check(!kill(watch.pid, SIGTERM) && !kill(watch.pid, SIGCONT));
	return finish_program(watch.pid, watch.output, 0, WATCH);
}

CONNECTED_FIXTURE(seen);
VARIANT(seen, two_devices, .send_ops = ALL_SEND_OPS);
VARIANT(seen, one_device, .send_ops = ALL_SEND_OPS, .one_device = true);

TEST_F(seen, atomics)
{
	struct watch watch = start_watch(WATCH, B, "");
	const char *text;

	*ep_word(B, 0) = 0xff;
	perform(A, OP_MASKED_FETCH_ADD, .compare_add = 1, .compare_add_mask = 0x100);
	perform(A, OP_MASKED_CMP_SWP, .compare_add = 0x100, .compare_add_mask = 0xf00, .swap = 0x55,
		.swap_mask = 0xf);
	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 2);
	perform(A, IBV_WR_ATOMIC_CMP_AND_SWP, .compare_add = 1, .swap = 2);
	perform(A, IBV_WR_RDMA_READ, .len = 8);
	post_atomic_write(A, 0, B->mr->rkey, 0, 9);
	expect_ok(A->cq, 0);

	text = end_watch(watch);
	EXPECT_EQ(5, occurrences(text, "\n"));
	expect_text(text, " masked_atomic_fetch_and_add: address %p length 8 rkey %#x ", B->buf,
		    B->mr->rkey);
	expect_text(text, "compare_add 0x1 compare_add_mask 0x100 old 0xff new 0x100 qp %u ",
		    B->qp->qp_num);
	expect_text(text, " peer 192.0.2.1 peer_qp %u psn %u\n", A->qp->qp_num, A->attr.sq_psn);
	expect_text(text, "compare_add_mask 0xf00 swap 0x55 swap_mask 0xf old 0x100 new 0x105 ");
	expect_text(text, "compare_add 0x2 compare_add_mask 0x0 old 0x105 new 0x107 ");
	expect_text(text, "swap 0x2 swap_mask 0xffffffffffffffff old 0x107 new 0x107 ");
	expect_text(strstr(text, " atomic_write: ") ?: "", " old 0x107 new 0x9 ");
}

TEST_F(seen, a_write_in_packets_and_pages)
{
	static const unsigned int parts[][2] = { { 0, MTU }, { MTU, 8 }, { MTU + 8, 92 } };
	struct watch watch = start_watch(WATCH, B, " --json");
	size_t start = PAGE - MTU - 8;
	const char *text;

	fill_pattern(A->buf, MTU + 100, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = MTU + 100, .remote_offset = start);
	perform(A, IBV_WR_RDMA_WRITE);
	EXPECT_TRUE(has_pattern(B->buf + start, MTU + 100, 1));
	EXPECT_TRUE(is_zero(B->buf, start) && is_zero(B->buf + start + MTU + 100, PAGE));

	text = end_watch(watch);
	EXPECT_EQ(ARRAY_SIZE(parts), occurrences(text, "\n"));
	for (int i = 0; i < ARRAY_SIZE(parts); i++) {
		uint8_t *part = B->buf + start + parts[i][0];

		expect_text(text, "\"rdma_write\",\"address\":\"%p\",\"length\":%u,", part,
			    parts[i][1]);
		expect_text(text, "\"word\":\"%p\",\"old\":\"0x0\",\"new\":\"%#lx\"", part,
			    *(uint64_t *)part);
	}
}

TEST_F(seen, by_address)
{
	struct watch word = watch_range(B, 64, ""), byte = watch_range(B, 79, "+1");

	for (int offset = 56; offset <= 80; offset += 8)
		perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .remote_offset = offset);
	perform(A, IBV_WR_RDMA_WRITE, .len = 64);
	perform(A, IBV_WR_RDMA_WRITE, .len = 65);
	perform(A, IBV_WR_RDMA_WRITE, .len = 7, .remote_offset = 72);
	EXPECT_EQ(2, occurrences(end_watch(word), "\n"));
	EXPECT_EQ(1, occurrences(end_watch(byte), "\n"));
}

/* A write counts as a change only if it changes the watched bytes. */
TEST_F(seen, changes)
{
	struct watch watch = watch_range(B, 64, "+16 --changes");
	const char *text;

	perform(A, IBV_WR_ATOMIC_CMP_AND_SWP, .remote_offset = 64, .compare_add = 1, .swap = 2);
	*ep_word(A, 56) = 1;
	*ep_word(A, 80) = 1;
	perform(A, IBV_WR_RDMA_WRITE, .len = 128);
	*ep_word(A, 72) = 0x700;
	perform(A, IBV_WR_RDMA_WRITE, .len = 128);
	perform(A, IBV_WR_RDMA_WRITE, .len = 128);
	text = end_watch(watch);
	EXPECT_EQ(1, occurrences(text, "\n"));
	expect_text(text, " word %p old 0x0 new 0x700 ", B->buf + 72);
}

TEST_F(seen, refusals_and_page_faults_are_as_without_it)
{
	uint8_t *pages = mmap(NULL, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			      -1, 0);
	struct ibv_mr *mr = ibv_reg_mr(B->pd, pages, 2 * PAGE, FULL_ACCESS | IBV_ACCESS_ON_DEMAND);
	struct watch watch = start_watch(WATCH, B, " --changes");

	ASSERT_NE(NULL, mr);
	fill_pattern(A->buf, 16, 1);
	perform(A, IBV_WR_RDMA_WRITE, .len = 16, .remote_addr = (uintptr_t)pages + PAGE - 8,
		.rkey = mr->rkey);
	EXPECT_TRUE(has_pattern(pages + PAGE - 8, 16, 1));
	post(A, IBV_WR_RDMA_WRITE, .len = 8, .remote_offset = B->opts.size, .id = 1);
	expect_access_error(A, 1);
	EXPECT_EQ(2, occurrences(end_watch(watch), "\n"));
}

CONNECTED_FIXTURE(watches);

TEST_F(watches, show_a_repeated_atomic_once)
{
	struct watch watch = start_watch(WATCH, B, ""), other = start_watch(WATCH, A, "");

	rxe_like("fault add " DEV_A " duplicate --direction tx");
	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 1);
	rxe_like("fault clear " DEV_A);
	EXPECT_EQ(1, occurrences(end_watch(watch), "\n"));
	EXPECT_STREQ("", end_watch(other));
}

TEST_F(watches, keep_the_oldest_and_count_the_lost)
{
	unsigned int packets = B->opts.size / MTU, writes = RXE_LIKE_WATCH_RECORDS / packets + 2;
	struct watch watch = start_watch(WATCH, B, "");
	const char *text;
	int status;

	check(!kill(watch.pid, SIGSTOP) && waitpid(watch.pid, &status, WUNTRACED) == watch.pid);
	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 0xbad);
	for (int i = 0; i < writes; i++)
		perform(A, IBV_WR_RDMA_WRITE, .len = B->opts.size);
	text = end_watch(watch);
	expect_text(text, "new 0xbad");
	EXPECT_EQ(RXE_LIKE_WATCH_RECORDS, occurrences(text, " address "));
	EXPECT_EQ(1 + writes * packets - RXE_LIKE_WATCH_RECORDS, number_after(text, "\nlost "));
}

/* The raw call changes only this thread, which can then never be root again. */
static void *open_as_nobody(void *ep)
{
	check(!syscall(SYS_setresuid, NOBODY, NOBODY, NOBODY));
	ep_open(ep, DEV_B, NULL);
	return NULL;
}

TEST_F(watches, show_users_only_their_own_memory)
{
	struct watch net_admin = start_watch(AS_NET_ADMIN WATCH, B, "");
	struct watch user = start_watch(AS_NOBODY "watch ", B, "");
	struct watch root = start_watch(WATCH, B, "");
	struct endpoint own, setuid_root;
	const char *text;
	pthread_t thread;

	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 0x111);
	perform(A, IBV_WR_RDMA_WRITE, .len = 8);
	ASSERT_EQ(0, setresuid(NOBODY, NOBODY, 0));
	ep_open(&setuid_root, DEV_B, NULL);
	ASSERT_EQ(0, setresuid(0, 0, 0));
	ep_connect(A, &setuid_root);
	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 0x333);
	check(!pthread_create(&thread, NULL, open_as_nobody, &own) && !pthread_join(thread, NULL));
	ep_connect(A, &own);
	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 0x222);

	text = end_watch(user);
	EXPECT_EQ(1, occurrences(text, "\n"));
	expect_text(text, "new 0x222");
	EXPECT_STREQ("", end_watch(net_admin));
	EXPECT_EQ(4, occurrences(end_watch(root), "\n"));
}

TEST_F(watches, are_limited_and_end_with_their_program)
{
	struct watch watches[RXE_LIKE_MAX_WATCHES];

	for (int i = 0; i < ARRAY_SIZE(watches); i++)
		watches[i] = start_watch(WATCH, B, " --count 1");
	expect_text(capture(1, WATCH DEV_B), "too many watches");
	check(!kill(watches[0].pid, SIGKILL) && waitpid(watches[0].pid, NULL, 0) > 0);
	watches[0] = start_watch(WATCH, B, " --count 1");
	for (int i = 0; i < 2; i++)
		perform(A, IBV_WR_RDMA_WRITE, .len = 8);
	for (struct watch *w = watches; w < watches + ARRAY_SIZE(watches); w++)
		EXPECT_EQ(1, occurrences(finish_program(w->pid, w->output, 0, WATCH), "\n"));
}

TEST_HARNESS_MAIN
