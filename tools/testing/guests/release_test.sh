#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The examples of the last release, built against that release, run with today's library and module.

. "$(dirname "$0")/run_lib.sh"

LAST_RELEASE=a9cb454
OLD=$(realpath "$BUILD/..")/release-$LAST_RELEASE

build_release()
{
	mkdir -p "$OLD"
	git -C "$HERE/../../.." archive "$LAST_RELEASE" | tar -x -C "$OLD" ||
		fail "this test needs the project's git history, back to $LAST_RELEASE"
	unset MAKEFLAGS
	make -s -C "$OLD/tools/lib" install CFLAGS=-O0 PREFIX="$OLD/usr" SYSCONFDIR="$OLD/etc"
	PKG_CONFIG_PATH=$OLD/usr/lib/pkgconfig make -s -C "$OLD/examples"
}

exports()
{
	nm -D --defined-only "$1/lib/librxe_like.so.1" | awk '$2 == "T" { print $3 }' | sort
}

no_function_is_gone()
{
	expect_match "$(exports "$OLD/usr")" rxe_like_post_masked_cmp_swp@
	expect_eq "$(comm -23 <(exports "$OLD/usr") <(exports "$BUILD/../stage/usr"))" ''
}

its_examples_run()
{
	# shellcheck disable=SC2016
	expect_status 0 run -- sh -ec 'cd "$0"
		ldd raw_ring
		for name in masked_atomics rwlock packed_counters raw_ring recovering_lock; do
			./$name rl0 rl1
		done
		./reconnect 192.0.2.1
		rxe-like check -- ./reused_buffer rl0 rl1 || echo "check said $?"' "$OLD/examples"
	expect_match "$(<out)" 'librxe_like.so.1 => [^ ]*/stage/'
	expect_match "$(<out)" 'returned +0x1122334455667788.  word after +0xabcd334455667788'
	expect_match "$(<out)" 'writer 7 unlocks +done +0x0{16}'
	expect_match "$(<out)" 'errors cleared: errors 0 requests 15 bytes 30000'
	expect_match "$(<out)" 'slot 1: wr_id 5 wqe 0x100 opcode 0xff syndrome 0x13'
	expect_match "$(<out)" '100 records.*check said 66'
}

build_release
run_cases no_function_is_gone its_examples_run
