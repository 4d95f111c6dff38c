// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Uid 0 of a container learns nothing about the programs of the host's root. */
#include <linux/capability.h>
#include <sys/syscall.h>

#include "fault_fixture.h"

/* The one that it keeps only lets it reach a program that was built in a private directory. */
#define NO_CAPS		"setpriv --bounding-set=-all,+dac_read_search "

FIXTURE(container) {
	struct endpoint a, b;
};

FIXTURE_VARIANT(container) {
	const char *enter;
};

FIXTURE_VARIANT_ADD(container, no_capabilities) { NO_CAPS };
FIXTURE_VARIANT_ADD(container, user_namespace) { "unshare --user --map-root-user " };
/* It has every capability that the program under test has kept. */
FIXTURE_VARIANT_ADD(container, pid_namespace) { "unshare --pid --fork --kill-child " NO_CAPS };

FIXTURE_SETUP(container)
{
	struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct all[2], none[2];

	check(!syscall(SYS_capget, &header, all));
	for (int i = 0; i < 2; i++)
		none[i] = (struct __user_cap_data_struct){ .permitted = all[i].permitted };
	check(!syscall(SYS_capset, &header, strstr(variant->enter, "--pid") ? none : all));
	ep_open_pair(A, B, NULL);
	check(!syscall(SYS_capset, &header, all));
	ep_connect(A, B);
}

FIXTURE_TEARDOWN_PARENT(container)
{
	rxe_like("fault clear " DEV_A);
}

#define inside(command) capture(0, "%srxe-like " command, variant->enter)

TEST_F(container, watches_no_memory)
{
	char line[256];
	FILE *output;
	pid_t pid;

	snprintf(line, sizeof(line), "%stimeout --preserve-status 2 rxe-like watch " DEV_B,
		 variant->enter);
	pid = start_program(line, &output);
	ASSERT_NE(NULL, fgets(line, sizeof(line), output));
	expect_text(line, "watching " DEV_B);
	perform(A, IBV_WR_ATOMIC_FETCH_AND_ADD, .compare_add = 1);
	EXPECT_STREQ("", finish_program(pid, output, 0, "watch"));
}

TEST_F(container, sees_no_qp_failure_or_address)
{
	add_fault("drop --address %p", B->buf);
	post(A, IBV_WR_SEND, .len = 8, .lkey = 0xbad007, .id = 1);
	expect_error(A->cq, 1, IBV_WC_LOC_PROT_ERR, KEY_UNKNOWN);
	expect_why(A, "0xbad007");
	expect_no_text(inside("why " DEV_A), "0xbad007");
	expect_no_text(inside("show " DEV_A), "qp %u:", A->qp->qp_num);
	expect_no_text(inside("fault show " DEV_A), "%p", B->buf);
}

TEST_HARNESS_MAIN
