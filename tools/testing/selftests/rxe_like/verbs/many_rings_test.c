// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* A process can have more queues than Linux allows it mappings. slow/limits_test.sh has all. */
#include "fixture.h"

#define DEFAULT_MAX_MAP_COUNT 65530

OPEN_FIXTURE(rings);

TEST_F(rings, outnumber_the_mappings)
{
	struct endpoint a, b;

	ASSERT_EQ(DEFAULT_MAX_MAP_COUNT, read_number("/proc/sys/vm/max_map_count"));
	for (int i = 0; i < DEFAULT_MAX_MAP_COUNT; i++)
		ASSERT_NE(NULL, ep_create_cq(A, 1));

	ep_open_pair(&a, &b, &(struct ep_opts){ .srq = true, .channel = true });
	ep_connect(&a, &b);
	transfer(&a, IBV_WR_SEND, 64);
	ASSERT_EQ(0, ibv_resize_cq(b.cq, 1000));
	transfer(&a, IBV_WR_SEND, 64);
	ep_close(&a);
	ep_close(&b);
}

TEST_HARNESS_MAIN
