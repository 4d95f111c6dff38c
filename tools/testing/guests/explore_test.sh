#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# "rxe-like explore" on planted.c. slow/explore_programs_test.sh has its correct twin, a client and
# a server, and the other options.

. "$(dirname "$0")/explore_lib.sh"

finds_each_planted_bug()
{
	echo $'# accepted\r\nLeaked set_*\r' >known
	expect_status 66 explore --json report.json --junit report.xml --suppress known -- ./planted faulty
	expect_eq "$(bugs_found)" "crashed ibv_post_send not_executed
crashed ibv_reg_mr refused
hung ibv_post_send refused
leaked ibv_create_qp refused"
	expect_match "$(<out)" 'SIGSEGV in post_write planted.c.*When ibv_reg_mr fails with ENOMEM.* main '
	expect_match "$(<out)" 'When ibv_post_send \(call 5 of 5\) completes with IBV_WC_RETRY_EXC_ERR'
	expect_match "$(<out)" '3 bugs and 1 suppressed in'
	expect_match "$(<out)" '9 places found, 9 tried, [0-9] handled$'
	expect_eq "$(report '(t["id"] for t in trials if t["error"])')" ""
	expect_eq "$(python3 -c 'import xml.etree.ElementTree as x
print(len(x.parse("report.xml").findall("*/failure")))')" \
		"$(report '[coverage["crashed"] + coverage["hung"]]')"
}

repeats_under_gdb()
{
	local repeat

	repeat=$(report '(b["repeat"] for b in bugs if "reg_mr" in b["id"])')
	expect_status 66 bash -c "${repeat/--only/--gdb --only}" <<<'print mr'
	expect_match "$(<out)" 'Stopped at the crash.* post_write.*\(struct ibv_mr \*\) 0x0'
}

needs_a_clean_run()
{
	expect_status 1 explore -- sh -c 'echo broken; exit 66'
	expect_match "$(<err)" 'broken.*the clean run failed, with status 66'
	expect_status 3 explore -- true
	grep 'used no device' err
}

bad_options()
{
	expect_status 125 explore --budget soon true
	grep "not 'soon'" err
	expect_status 125 explore --shard 3/2 true
	grep "not '3/2'" err
	echo 'crushed main' >known
	expect_status 125 explore --suppress known true
	grep "known:1: unknown kind 'crushed'" err
}

build planted
run_cases finds_each_planted_bug repeats_under_gdb needs_a_clean_run bad_options
