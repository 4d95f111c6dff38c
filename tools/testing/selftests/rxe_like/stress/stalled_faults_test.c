// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/*
 * One user's page faults are stalled on a frozen file system, in more QPs than a
 * workqueue has workers. Nobody else may notice.
 */
#define _GNU_SOURCE
#include <fcntl.h>
#include <linux/fs.h>
#include <sched.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/wait.h>

#include "command.h"
#include "fixture.h"
#include "system.h"

#define SPARE		"rlstall"
#define STALLED_QPS	530
/* At an MTU of 256 each QP parks 32 packets, and together they pass the device's limit. */
#define STALLED_BYTES	8192
#define MESSAGE		(256 * 1024)
#define STALLER_UID	65533

FIXTURE(stalled) {
	int zram, file;
	pid_t staller;
};

static struct ibv_mr *register_on_demand(struct endpoint *ep, void *addr, size_t len)
{
	struct ibv_mr *mr = ibv_reg_mr(ep->pd, addr, len, FULL_ACCESS | IBV_ACCESS_ON_DEMAND);

	check(mr);
	return mr;
}

/* Each QP writes to the file through a connection to itself. */
static void stall_faults(int file, int ready)
{
	void *target = mmap(NULL, STALLED_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
	static struct endpoint qps[STALLED_QPS];
	struct endpoint ep;
	struct ibv_mr *mr;

	check(target != MAP_FAILED && !setresuid(STALLER_UID, 0, 0));
	ep_open(&ep, SPARE, &(struct ep_opts){ .type = IBV_QPT_UC, .cap = { 1, 1, 1, 1 } });
	mr = register_on_demand(&ep, target, STALLED_BYTES);
	for (struct endpoint *qp = qps; qp < qps + STALLED_QPS; qp++) {
		ep_open_sibling(qp, &ep);
		qp->attr.path_mtu = IBV_MTU_256;
		ep_aim(qp, qp);
		ep_ready(qp);
	}
	/* From here on the faults hold this process's mmap lock. */
	for (struct endpoint *qp = qps; qp < qps + STALLED_QPS; qp++)
		post(qp, IBV_WR_RDMA_WRITE, .len = STALLED_BYTES, .rkey = mr->rkey,
		     .remote_addr = (uintptr_t)target, .unsignalled = true);
	check(write(ready, "", 1) == 1);
	pause();
}

static int open_frozen_file(int zram)
{
	char dir[] = "/tmp/stalled.XXXXXX";
	int fd;

	check(mkdtemp(dir));
	write_text("4M", "/sys/block/zram%d/disksize", zram);
	run("mkfs.ext2 -q /dev/zram%d && mount /dev/zram%d %s", zram, zram, dir);
	fd = open(dir, O_TMPFILE | O_RDWR, 0600);
	check(fd >= 0 && !umount2(dir, MNT_DETACH) && !rmdir(dir) && !ftruncate(fd, STALLED_BYTES));
	check(!ioctl(fd, FIFREEZE));
	return fd;
}

/* The message is long enough to need a QP's worker, and every page of its target faults. */
static void expect_others_unharmed(void)
{
	void *target = mmap(NULL, MESSAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, -1, 0);
	struct endpoint a, b;
	struct ibv_mr *mr;

	ep_open_pair(&a, &b, &(struct ep_opts){ .type = IBV_QPT_UC, .size = MESSAGE });
	ep_connect(&a, &b);
	mr = register_on_demand(&b, target, MESSAGE);
	fill_pattern(a.buf, MESSAGE, 1);
	post_recv(&b, 1, 0, 0);
	perform(&a, IBV_WR_RDMA_WRITE_WITH_IMM, .len = MESSAGE, .rkey = mr->rkey,
		.remote_addr = (uintptr_t)target);
	expect_ok(b.recv_cq, 1);
	check(has_pattern(target, MESSAGE, 1));
}

static bool succeeds_in_child(void (*function)(void))
{
	pid_t child = fork();
	int status;

	if (!child) {
		function();
		_exit(0);
	}
	return waitpid(child, &status, 0) == child && !status;
}

static void expect_backlog_full(void)
{
	expect_device_why(SPARE, "16384 packets were already waiting for a page fault");
}

static void remove_spare_device(void)
{
	/* A removal that hangs cannot be killed, so watch it from outside. */
	run("rdma link delete " SPARE " & %s",
	    "for i in $(seq 300); do kill -0 $! || exit 0; sleep .1; done 2>&-; exit 1");
}

FIXTURE_SETUP(stalled)
{
	run("modprobe zram num_devices=0 && ip link add " SPARE " up type dummy");
	run("ip address add 198.51.100.1/24 dev " SPARE);
	run("rdma link add " SPARE " type rxe_like netdev " SPARE);
	self->zram = read_number("/sys/class/zram-control/hot_add");
	self->file = open_frozen_file(self->zram);
}

FIXTURE_TEARDOWN(stalled)
{
	ioctl(self->file, FITHAW);
	close(self->file);
	if (self->staller && !kill(self->staller, SIGKILL))
		waitpid(self->staller, NULL, 0);
	run("ip link delete " SPARE);
	run("until echo %d >/sys/class/zram-control/hot_remove; do sleep .1; done 2>&-",
	    self->zram);
}

/* The checks run in children, because a failure must not skip the teardown that thaws the file. */
TEST_F(stalled, others_and_removal_go_on)
{
	int ready[2];
	char byte;

	stay_on(0);
	ASSERT_EQ(0, pipe(ready));
	self->staller = fork();
	if (!self->staller)
		stall_faults(self->file, ready[1]);
	close(ready[1]);
	ASSERT_EQ(1, read(ready[0], &byte, 1));

	EXPECT_TRUE(succeeds_in_child(expect_backlog_full));
	EXPECT_TRUE(succeeds_in_child(expect_others_unharmed));
	EXPECT_TRUE(succeeds_in_child(remove_spare_device));
}

TEST_HARNESS_MAIN
