#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# rxe-like check. helpers/{mistakes,misuses,public_bugs*,awkward}.c have the programs, and
# slow/check_runs_test.sh repeats them.

. "$(dirname "$0")/../check_lib.sh"

# Among threads, an event that is not acknowledged takes seconds to be sure of.
caught_among_threads()
{
	local scenes

	mapfile -t scenes < <("$MISTAKES" list threads | awk '$2 != "unacked_event" { print $1 }')
	caught threads 1 "${scenes[@]}"
}

dmabuf()
{
	[[ -e /dev/udmabuf ]] || skip "this kernel has no udmabuf"
	checked 0 -- "$MISTAKES" right post 1 dmabuf_written
	checked 66 -- "$MISTAKES" wrong post 1 dmabuf_written
	expect_eq "$(tally)" 'dmabuf_written buffer_changed 1'
}

finding_reads_well()
{
	local source='examples/reused_buffer\.c:[0-9]+'

	checked 66 -- "$TEST_DIR/examples/reused_buffer" rl0 rl1 >"$SCRATCH/out"
	expect_eq "$(<"$SCRATCH/out")" 'wrote 1, and the server got 2'
	expect_match "$report" 'buffer_changed in reused_buffer .*rdma_write of 8.*Why: .*Fix: '
	expect_match "$report" "posted at:.*#0 ibv_post_send .*#1 post_write [^ ]*$source.*#2 main "
	expect_match "$report" "1 finding, 0 notes.*1 x buffer_changed at post_write [^ ]*$source\$"
}

once_for_each_place()
{
	checked 66 -- "$MISTAKES" wrong post 3 source_freed
	expect_eq "$(grep -c '^rxe-like check: buffer_changed' <<<"$report")" 1
	expect_match "$report" 'freed at:.*source_freed.* 3 x buffer_changed'
}

exit_statuses()
{
	checked 0 ibv_devinfo -d rl0 >/dev/null
	checked 7 -- sh -c 'ibv_devinfo -d rl0 >/dev/null; exit 7'
	checked 1 -- true
	expect_match "$report" 'nothing was checked'
	checked 1 -- env RXE_LIKE_PROVIDER=stock ibv_devinfo -d rl0 >/dev/null
	checked 127 -- no-such-program
	checked 0 -- "$MISTAKES" wrong post 1 closed_at_once
	expect_match "$report" '0 findings.*note: abandoned.*note: leak'
}

names_the_unchecked()
{
	# shellcheck disable=SC2016
	checked 0 -- sh -c 'RXE_LIKE_PROVIDER=stock ibv_devinfo -d rl0; env -u RXE_LIKE_CHECK "$0" "$@"
		"$0" "$@"' "$AWKWARD" only_makes_a_cq >/dev/null
	expect_eq "$(awk '/used a device unchecked/ { print $3 }' <<<"$report" | sort | xargs)" \
		'awkward ibv_devinfo'
}

reaches_another_ipc_namespace()
{
	checked 0 -- unshare --ipc "$MISTAKES" wrong post 1 closed_at_once
	expect_match "$report" 'note: abandoned'
}

bad_usage()
{
	checked 2 --
	checked 2 --seed many -- true
	checked 2 --colour -- true
	checked 2 --trace -- true
	checked 2 --trace "$SCRATCH/no/such" -- true
	checked 2 --suppress "$SCRATCH/none" -- true
	printf 'overlap f\nbuffer_chained g\n' >"$SCRATCH/list"
	checked 2 --suppress "$SCRATCH/list" -- true
	expect_match "$report" "list:2: unknown finding 'buffer_chained'"
	expect_match "$(rxe-like names finding)" 'buffer_changed.*lost_wakeup'
}

suppressions()
{
	printf '%b\r\n' '\xef\xbb\xbf# x' '' ' Buffer-Changed\tsource_wr* # y' 'overlap source_freed' \
		>"$SCRATCH/list"
	checked 0 --suppress "$SCRATCH/list" -- "$MISTAKES" wrong post 1 source_written
	expect_eq "$(tally)" 'source_written buffer_changed suppressed 1'
	checked 66 --suppress "$SCRATCH/list" -- "$MISTAKES" wrong post 1 source_freed
}

survives_a_crash()
{
	checked 66 -- "$MISTAKES" wrong post 1 crashes
	expect_eq "$(tally)" 'crashes buffer_changed 1'
}

survives_a_killed_hang()
{
	local status=0

	setsid rxe-like check --json "$FINDINGS" "$MISTAKES" wrong post 1 sleeps_for_ever \
		2>"$SCRATCH/hang" &
	defer kill -- -$!
	wait_for grep -q 'slept at' "$SCRATCH/hang"
	kill -- -$!
	wait $! || status=$?
	expect_eq $status 66
	expect_eq "$(tally)" 'sleeps_for_ever lost_wakeup 1'
}

# undisturbed SCENE [OPTION...]
undisturbed()
{
	[[ $1 != *region_changes ]] || needs_linux 5.12 "to register a region again"
	[[ $1 != *a_key ]] || grep -qw ospke /proc/cpuinfo || skip "the CPU has no protection keys"
	checked 0 "${@:2}" -- "$AWKWARD" "$1"
	expect_eq "$(tally)" ''
}

# Each packet then takes a place in the CPU's backlog. Whether ksoftirqd is awake varies by run.
deadlines_lose_nothing()
{
	defer rxe-like set rl0 batch on
	rxe-like set rl0 batch off
	for _ in 1 2 3; do
		undisturbed many_queues_fall_due
	done
}

dummies_are_a_note()
{
	checked 0 -- "$AWKWARD" flushes_into_one_byte
	expect_eq "$(tally)" 'awkward overlap 3'
	checked 0 -- "$AWKWARD" notifies_through_one_word
	expect_eq "$(tally)" 'awkward overlap 1'
}

needs_no_tmpdir()
{
	TMPDIR=/dev/full checked 66 -- "$MISTAKES" wrong post 1 source_written
}

after_removal()
{
	local netdev

	netdev=$(</sys/class/infiniband/rl0/ports/1/gid_attrs/ndevs/0)
	defer rdma link add rl0 type rxe_like netdev "$netdev"
	undisturbed posts_after_removal
}

# under SANITIZER COMMAND...: prints a command that preloads the sanitizer's library.
under()
{
	echo "LD_PRELOAD=\$LD_PRELOAD:$(gcc -print-file-name="lib$1.so") ${*:2}"
}

# As under Valgrind, the checker's free() is then never called.
another_allocator()
{
	checked 0 -- bash -c "LD_PRELOAD=$(gcc -print-file-name=libasan.so):\$LD_PRELOAD \
		$AWKWARD channel_destroyed_again"
	expect_eq "$(tally)" ''
}

thread_sanitizer()
{
	checked 0 -- bash -c "$(under tsan "$AWKWARD" child_opens_device)"
}

without_root()
{
	local status=0

	cp "$TEST_DIR/examples/reused_buffer" "$(command -v rxe-like)" "$SCRATCH"
	chmod 755 "$SCRATCH"
	set_mode_for_now 666 /dev/infiniband/uverbs*
	setpriv --reuid 65534 --regid 65534 --clear-groups "$SCRATCH/rxe-like" check \
		"$SCRATCH/reused_buffer" rl0 rl1 || status=$?
	expect_eq $status 66
}

set_mode_for_now()
{
	defer chmod "$(stat -c %a "$2")" "${@:2}"
	chmod "$@"
}

# The scenes use memcpy(), which the library checks even in a program built without it.
address_sanitizer()
{
	export ASAN_OPTIONS=symbolize=0
	checked 66 -- bash -c "$(under asan "$MISTAKES" wrong post 1 read_used_early)"
	expect_match "$report" 'use-after-poison'
	expect_eq "$(tally)" 'read_used_early result_used_early 1'
	checked 0 -- bash -c "$(under asan "$AWKWARD" only_makes_a_cq)"
	checked 0 -- bash -c "$(under asan "$MISTAKES" right post 1 read_used_early one_buffer_for_both)"
}

refusal_names_the_holder()
{
	played misuses wrong 1 refusal_ignored
	expect_match "$report" 'while some region held it.*its holder was created at:.*refusal_ignored'
}

crash_has_stack_and_requests()
{
	checked 139 -- sh -c "$TEST_DIR/helpers/misuses wrong 1 crashes_with_work; kill -SEGV \$\$"
	expect_match "$report" 'got SIGSEGV.*In flight: rdma_read of 64 bytes, wr_id 0x77'
	expect_match "$report" 'crashed at:.*#0 crashes_with_work [^ ]*misuses.c:[0-9]+'
}

cplusplus_names()
{
	checked 66 -- "$MISTAKES" wrong post 1 in_a_namespace
	expect_match "$report" '#[0-9] store::Pair<int>::send<char> [^ ]*mistakes.c'
	for pattern in 'store::Pair<*>::send*' 'send<char>'; do
		echo "buffer_changed $pattern" >"$SCRATCH/list"
		checked 0 --suppress "$SCRATCH/list" -- "$MISTAKES" wrong post 1 in_a_namespace
	done
}

# PyDLL keeps the interpreter's lock during a call, as an extension module does. CDLL does not.
python_lines()
{
	cat >"$SCRATCH/a script.py" <<-'EOF'
		from ctypes import CDLL, POINTER, PyDLL, c_void_p
		def close(verbs, pd):
		    verbs.ibv_dealloc_pd(pd)
		for verbs in CDLL("libibverbs.so.1"), PyDLL("libibverbs.so.1"):
		    verbs.ibv_get_device_list.restype = POINTER(c_void_p)
		    verbs.ibv_open_device.restype = verbs.ibv_alloc_pd.restype = c_void_p
		    context = verbs.ibv_open_device(c_void_p(verbs.ibv_get_device_list(None)[0]))
		    pd = c_void_p(verbs.ibv_alloc_pd(c_void_p(context)))
		    verbs.ibv_dealloc_pd(pd)
		    close(verbs, pd)
	EOF
	checked 66 -- python3 -IS "$SCRATCH/a script.py"
	expect_match "$report" 'used at:.*close [^:]*a script.py:3.*<module> [^:]*py:10.*destroyed at:.*py:9'
	expect_match "$report" '2 x use_after_destroy at close [^:]*a script.py:3'
}

sarif()
{
	cd "$(dirname "$(addr2line -e "$MISTAKES" "0x$(nm "$MISTAKES" | awk '$3 == "main" { print $1 }')")")" ||
		return
	checked 66 --sarif "$SCRATCH/sarif" -- "$MISTAKES" wrong post 1 source_freed
	python3 -IS - "$SCRATCH/sarif" <<-'EOF'
		import json, sys
		sarif = json.load(open(sys.argv[1]))
		run, = sarif["runs"]
		error, = (result for result in run["results"] if result["level"] == "error")
		assert sarif["version"] == "2.1.0" and error["ruleId"] == "buffer_changed"
		assert error["ruleId"] in [rule["id"] for rule in run["tool"]["driver"]["rules"]]
		assert "[freed here](2)" in error["message"]["text"], error
		freed = error["relatedLocations"][1]["physicalLocation"]
		uri = freed["artifactLocation"]["uri"]
		assert uri.endswith("mistakes.c") and not uri.startswith(("/", "file:")), uri
		assert "free(block)" in open("mistakes.c").readlines()[freed["region"]["startLine"] - 1]
	EOF
}

# A kind needs a scene that provokes it, and its place in the manual.
every_kind_has_a_scene()
{
	local kind known program

	known=$("$MISTAKES" list post; declare -f cpu_atomics
		for program in "${SCENE_PROGRAMS[@]}"; do "$TEST_DIR/helpers/$program" list 1; done)
	for kind in $(rxe-like names finding); do
		grep -qw "$kind" <<<"$known" || fail "no scene draws $kind"
		grep -qw "$kind" "$TEST_DIR/check.md" || fail "check.md does not explain $kind"
	done
}

cpu_atomics()
{
	local scene=(post 1 server_uses_cpu_atomics)

	(($(nproc) > 1)) || skip "a race needs two CPUs"
	checked 0 -- "$MISTAKES" wrong "${scene[@]}" >"$SCRATCH/out"
	defer rxe-like set rl1 global_atomics 1
	rxe-like set rl1 global_atomics 0
	{
		"$MISTAKES" wrong "${scene[@]}"
		checked 0 -- "$MISTAKES" right "${scene[@]}"
		UNTIL_LOST=1 checked 66 -- "$MISTAKES" wrong "${scene[@]}"
	} >>"$SCRATCH/out"
	expect_eq "$(xargs <"$SCRATCH/out")" 'none lost none lost none lost some lost'
	expect_match "$(tally)" '^server_uses_cpu_atomics atomic_race [0-9]+$'
}

trace()
{
	checked 66 --trace "$SCRATCH/trace" -- "$MISTAKES" wrong post 1 for_the_trace
	python3 -IS - "$SCRATCH/trace" <<-'EOF'
		import json, sys
		events = json.load(open(sys.argv[1]))
		requests = {}
		for event in events:
		    if event.get("cat") == "request":
		        requests.setdefault(event["id2"]["local"], []).append(event)
		atomic, receive, send = requests.values()
		for request in atomic, receive, send:
		    times = [event["ts"] for event in request]
		    assert times == sorted(times), request
		    assert request[-2]["args"]["status"] == "success", request
		assert "".join(event["ph"] for event in atomic) == "bbbebeee"
		assert atomic[0]["name"] == send[0]["name"] != receive[0]["name"]
		assert "work.c" in atomic[1]["args"]["site"]
		done = atomic[-2]["args"]
		assert (done["wr_id"], done["compare_add_mask"]) == ("0x7", "0x80"), done
		assert (done["old"], done["new"]) == ("0x1ff", "0x100"), done
		assert (send[1]["name"], send[1]["args"]["length"]) == ("send", 64)
		assert "buffer_changed" in [event["name"] for event in events if event["ph"] == "i"]
	EOF
}

setup_topology
plays=("${SCENE_PROGRAMS[@]/#/played }")
run_cases "${plays[@]/%/ wrong 1}" "${plays[@]/%/ right 1}" \
	"caught "{post,wr,srq}" 1" caught_among_threads "clean "{post,threads,xrc}" 1" \
	"clean srq 1 --seed 1" dmabuf finding_reads_well once_for_each_place exit_statuses \
	names_the_unchecked bad_usage suppressions survives_a_crash survives_a_killed_hang without_root \
	address_sanitizer thread_sanitizer cpu_atomics trace refusal_names_the_holder \
	crash_has_stack_and_requests cplusplus_names python_lines sarif every_kind_has_a_scene \
	"undisturbed "{cq_gains_qps,qps_go_while_region_changes} \
	"undisturbed "{child_closes_device,main_thread_ends_first,handler_exits} \
	"undisturbed "{receive_is_protected,fork_handler_locks,unshares_user_namespace} \
	"undisturbed "{source_is_protected,source_has_a_key,polls_and_then_spins,cause_precedes_flush} \
	"undisturbed "{errno_survives_cleanup,raw_reader_has_receives} another_allocator \
	"undisturbed stops_after_short_poll --seed 1" dummies_are_a_note needs_no_tmpdir \
	deadlines_lose_nothing after_removal reaches_another_ipc_namespace
