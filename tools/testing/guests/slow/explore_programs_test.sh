#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# "rxe-like explore" finds every planted bug, and nothing in the correct twins.

. "$(dirname "$0")/../explore_lib.sh"

# shellcheck disable=SC2016
PAIR=(sh -c 'rxe-like on host1 ./planted_cm server $0 & sleep 1
	./planted_cm client $0; status=$?; kill $!; exit $status')

correct_twin()
{
	expect_status 0 explore --check --seeds 2 -- ./planted
	expect_match "$(<out)" '9 places found, 9 tried, 9 handled$'
}

# The server's bugs show only after the script has set about killing it.
faulty_client_and_server()
{
	expect_status 66 explore --hosts 2 --json report.json -- "${PAIR[@]}" faulty
	expect_eq "$(report '(b["outcome"] for b in bugs)' | xargs)" "crashed crashed hung leaked"
	expect_match "$(<out)" 'SIGSEGV in keep_alive'
	expect_match "$(<out)" 'SIGABRT in visit.*becomes RDMA_CM_EVENT_ROUTE_ERROR'
	expect_match "$(<out)" 'never ends: planted_cm in next_event.*RDMA_CM_EVENT_UNREACHABLE'
	expect_match "$(<out)" 'carries on.* from ibv_create_qp'
}

correct_client_and_server()
{
	expect_status 0 explore --hosts 2 -- "${PAIR[@]}" correct
}

# Its server holds objects while it waits for a client that has given up.
waiting_is_no_leak()
{
	# shellcheck disable=SC2016
	explore --budget 20s --json report.json -- sh -c 'rping -s -C 1 -a 192.0.2.2 & sleep 1
		rping -c -C 1 -a 192.0.2.2; status=$?; kill $!; exit $status' || (($? == 66))
	expect_eq "$(report '(t["outcome"] for t in trials if "resolve_addr" in t["id"])')" handled
}

signals_of_others_are_no_crashes()
{
	# shellcheck disable=SC2016
	expect_status 0 explore --user nobody -- \
		sh -c './planted || { sleep 9 & sleep 1; kill -SEGV $!; wait; }'
}

seeds_find_what_check_finds()
{
	cc -g -I"$BUILD/../stage/usr/include" "$HERE/../../../examples/reused_buffer.c" -o reused \
		-L"$BUILD/../stage/usr/lib" -lrxe_like -libverbs
	expect_status 66 explore --seeds 1 --only seed:1 -- ./reused rl0 rl1
	expect_match "$(<out)" 'finding: buffer_changed in reused.* --only seed:1 '
}

shards_share_the_trials()
{
	local n

	for n in 1 2 3; do
		expect_status 0 explore --shard $n/3 --budget 0.1s --json report.json -- ./planted
		expect_match "$(<out)" 'trials not run: [0-9]+ of ibv_'
		report left >>shares
	done
	expect_status 0 explore --budget 0.1s --json report.json -- ./planted
	expect_eq "$(sort shares)" "$(report left | sort)"
}

an_interrupt_keeps_the_results()
{
	spawn "${RUN[0]}" explore "${RUN[@]:2}" --jobs 1 --json kept.json -- ./planted faulty >out 2>err
	WAIT_SECONDS=300 wait_for grep -q 'explore: crashed' err
	kill $!
	expect_failure wait $!
	expect_match "$(<out)" 'crashed: planted dies.*trials not run'
	grep -q '"outcome": "crashed"' kept.json
}

# A breakpoint of the user's is reached from the failed call.
gdb_stops_early()
{
	expect_status 66 explore --json report.json --budget 20s -- ./planted faulty
	expect_status 66 bash -c "$(report '(b["repeat"] for b in bugs if "reg_mr" in b["id"])' |
		sed 's/--only/--gdb --early &/')" <<<$'break ibv_create_qp\ncontinue\nup'
	expect_match "$(<out)" 'Stopped at the injected failure.* ibv_reg_mr.*Breakpoint 2[.,].* in set_up'
}

gdb_stops_a_run_at_its_crash()
{
	expect_status 139 run --deterministic --gdb --fault 'rl0 fail --verb reg_mr' \
		--fault 'rl1 fail --verb reg_mr' -- ./planted faulty <<<'print mr'
	expect_match "$(<out)" 'Stopped at the crash.* post_write.*\(struct ibv_mr \*\) 0x0'
}

build planted
build planted_cm
chmod o+x .
run_cases correct_twin {faulty,correct}_client_and_server signals_of_others_are_no_crashes \
	seeds_find_what_check_finds shards_share_the_trials an_interrupt_keeps_the_results \
	waiting_is_no_leak gdb_stops_early gdb_stops_a_run_at_its_crash
