#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# rxe-like check catches each mistake in 20 runs of 20, and never its correct twin.

. "$(dirname "$0")/../check_lib.sh"

RUN_SECONDS=3000

valgrind_sees_early_use()
{
	local valgrind=(valgrind -q --undef-value-errors=no --error-exitcode=9 "$MISTAKES")

	checked 1 -- "${valgrind[@]}" wrong post 1 read_used_early
	expect_match "$report" 'Invalid read.*read_used_early.*unfinished RDMA request'
	checked 0 -- "${valgrind[@]}" right post 1 read_used_early one_buffer_for_both
}

memory_is_steady()
{
	checked 0 -- "$MISTAKES" right wr 1 memory_is_steady
	checked 66 -- "$MISTAKES" wrong wr 1 memory_is_steady
	[[ $report != *'wait status'* ]] || fail "$report"
}

seeded()
{
	local program

	clean post 1 --seed "$1"
	for program in "${SCENE_PROGRAMS[@]}"; do
		SEED=$1 played "$program" right 1
	done
}

setup_topology
plays=("${SCENE_PROGRAMS[@]/#/played }")
run_cases {caught,clean}" "{post,wr,threads,srq,xrc}" 20" "seeded "{1..5} valgrind_sees_early_use \
	memory_is_steady "${plays[@]/%/ wrong 20}" "${plays[@]/%/ right 20}"
