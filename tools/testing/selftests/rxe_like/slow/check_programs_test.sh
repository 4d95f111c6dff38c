#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The tests of other people's programs, under rxe-like check. Each must still pass, and may
# draw only the findings that docs/testing/check.md lists for it.

. "$(dirname "$0")/../check_lib.sh"

RUN_SECONDS=3000

# passes TEST [REGEX]: REGEX matches the "PROGRAM KIND" of the findings that are known.
passes()
{
	local status=0

	# shellcheck disable=SC2016
	rxe-like check --json "$FINDINGS" -- bash -c '"$@" && touch "$0"' "$SCRATCH/passed" \
		"$TEST_DIR/$1" || status=$?
	rm "$SCRATCH/passed"
	((status == 0 || status == 66))
	tally
	expect_eq "$(NO_NOTES=1 tally | grep -vE "suppressed|^(${2:-}) ")" ''
}

stock_tools() { passes programs/stock_tools_test.sh 'mckey region_gone'; }
perftest() { passes slow/perftest_test.sh; }
benchmarks() { passes slow/benchmarks_test.sh '(fio|qperf) destroy_refused'; }
middleware() { passes slow/middleware_test.sh; }
rdma_core() { passes slow/rdma_core_test.sh 'python3 (region_gone|cq_too_small|cap_exceeded)'; }

run_cases stock_tools perftest benchmarks middleware rdma_core
