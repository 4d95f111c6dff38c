#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The main tests of the verbs once more, on rdma-core's stock provider.

. "$(dirname "$0")/../lib.sh"

export RXE_LIKE_PROVIDER=stock

# again NAME [HARNESS-OPTION...]
again()
{
	(cd "$TEST_DIR" && "bin/$1_test" "${@:2}")
}

# What the stock provider does in place of the parts of cq_test and qp_test that are left out below.
entries_stay()
{
	"$TEST_DIR/helpers/stock_bug" rl0 leftovers
}

polling_loop_is_explained()
{
	"$TEST_DIR/helpers/stock_bug" rl0 poll
	expect_match "$(rxe-like why rl0)" stock_poll_bug
}

setup_topology
run_cases "again rc -V loopback" "again unreliable" "again memory" \
	"again qp -T destroyed_with_work_in_flight" \
	"again cq -F cleaning -T next_poll" "again checks -f corrupt" "again fuzz_ring" \
	"again masked_atomic -f any_provider" "again experimental -f any_provider" \
	entries_stay polling_loop_is_explained
