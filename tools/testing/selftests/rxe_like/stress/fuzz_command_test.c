// SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
/* Control-path commands with mutated arguments: each is refused or works, and nothing leaks. */
#include "exercise.h"
#include "fixture.h"
#include "seeded.h"
#include "system.h"

static unsigned long mutations;

/* The longer the arguments, the more of them a call ignores. */
static void tweak(void *arguments, size_t size)
{
	if (!one_in(4))
		return;
	for (size_t i = 0; i <= size / 32; i++)
		mutate(arguments, size);
	mutations++;
}

CONNECTED_FIXTURE(commands);

TEST_F_TIMEOUT(commands, mutated, 300 + round_seconds())
{
	unsigned long resources = count_resources(), refused = 0;

	exercise_tweak = tweak;
	for_rounds(600)
		refused += !exercises[random_below(exercise_count)].run(A);
	TH_LOG("%lu mutated arguments, %lu refusals", mutations, refused);
	EXPECT_GT(refused, 0);

	exercise_tweak = NULL;
	for (size_t i = 0; i < exercise_count; i++)
		if (!exercises[i].run(A))
			fail("%s no longer works", exercises[i].name);
	EXPECT_EQ(resources, count_resources());
	perform(A, IBV_WR_RDMA_READ, .len = 64);
}

TEST(dma_bufs_are_exercised)
{
	if (!kernel_has_udmabuf())
		SKIP(return, NO_UDMABUF);
	EXPECT_STREQ("dmabuf_region", exercises[exercise_count - 1].name);
}

TEST_HARNESS_MAIN
