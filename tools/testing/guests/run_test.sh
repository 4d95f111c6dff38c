#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# "rxe-like run" with its two devices, and the verdicts of guest.sh.

. "$(dirname "$0")/run_lib.sh"

whole_run()
{
	local awkward=$'a \'b\' "c" $d,\ne'

	mkdir "it's, here"
	cd "it's, here"
	cat >program <<-'EOF'
		printf '%s|%s|' "$1" "$VALUE"
		echo complaint >/dev/stderr
		touch lost kept/file
		ibv_rc_pingpong -d rl1 -g 1 -n 10 >/dev/null &
		until ss -Hltn | grep -q :18515; do sleep 0.1; done
		ibv_rc_pingpong -d rl0 -g 1 -n 10 127.0.0.1 >/dev/null || exit
		rxe-like fault show rl0 >kept/faults
		sleep 1000 &
		exit 42
	EOF
	expect_status 42 run --env "VALUE=$awkward" --output kept --capture=roce.pcap \
		--fault 'rl0 duplicate --every 5' --fault 'rl1 drop --opcode atomic' -- bash program "$awkward"
	expect_eq "$(<out)" "$awkward|$awkward|"
	expect_match "$(<err)" 'rl0 recorded:.*duplicated a packet'
	expect_eq "$(sed '/rl0 recorded:/,/fault clear/d' err)" "complaint
rxe-like run: warning: --fault 'rl1 drop --opcode atomic' never fired; it selected 0 events
rxe-like run: written in the guest and now lost: lost
rxe-like run: --output DIR keeps what is written under DIR, and '--output .' keeps all of these"
	[[ -e kept/file && ! -e lost ]]
	grep duplicate kept/faults
	(($(tcpdump -nr - <roce.pcap | grep -c '\.4791:') >= 40))
	expect_eq "$(tcpdump -nr - greater 1200 <roce.pcap)" "" "frames longer than the path MTU"
}

other_users_reach_the_provider()
{
	mkdir -m 700 private
	cp -a "$BUILD/../stage/usr" private
	expect_status 0 private/usr/bin/rxe-like "${RUN[@]:1}" -- \
		setpriv --reuid 65534 --regid 65534 --clear-groups rxe-like check ibv_devinfo -d rl0
	[[ $(<err) != *'now lost'* ]]
	expect_eq "$(stat -c %a private)" 700
}

bad_options()
{
	expect_status 125 run
	grep 'no command' err
	expect_status 125 run --colour red true
	grep 'unknown option --colour' err
	expect_status 125 run --cpus two true
	grep "not 'two'" err
	expect_status 125 run --kernel 2.6 true
	grep 'choose from:.* 6.12' err
	expect_status 125 run --capture nowhere/pcap true
	grep 'cannot write' err
	expect_status 125 run --timeout
	grep 'needs a value' err
	expect_status 125 run --hosts 65 true
	grep 'from 2 to 64' err
	expect_status 125 run --hosts 2 --capture host2:pcap true
	grep 'last host is host1' err
	expect_status 125 "${RUN[0]}" on host1 true
	grep 'only within' err
}

kernel_warning_fails()
{
	expect_status 125 "$GUEST" --cpus 1 bash -c 'echo "<4>WARNING: made up" >/dev/kmsg'
	grep 'WARNING: made up' err
}

silent_guest_fails()
{
	expect_status 125 "$GUEST" --cpus 1 /run/busybox reboot -f
	grep 'without reporting' err
}

hang_fails()
{
	expect_status 124 "$GUEST" --cpus 1 --timeout 1 sleep 1000
}

# The reader starts late, so that the end of the data is still in the guest when the command ends.
pipes_carry_every_byte()
{
	head -c 300000 /dev/urandom >in
	run --output . -- sh -c 'cat /dev/stdin; touch finished' <in |
		{ WAIT_SECONDS=300 wait_for test -e finished; sleep 1; cat; } >back
	cmp in back
}

closed_output_ends_the_command()
{
	expect_status 141 eval 'run yes | head -1'
	expect_eq "$(<out)" y
}

terminal()
{
	gcc -g -include stdio.h -xc -o spin - <<<'int main(void) { puts("spinning"); for (;;) ; }'
	"$HERE/terminal.py" "${RUN[@]}"
}

# One guest serves for several small checks, because each takes seconds to start.
surroundings()
{
	cat >program <<-'EOF'
		getent ahostsv4 "$(hostname)" | head -1 | cut -d' ' -f1
		ulimit -l
		dir=$(pkg-config --variable=includedir librxe_like) && ls "$dir/infiniband/rxe_like.h"
		rping -s -a 2001:db8::2 -C 1 &>/dev/null &
		until rdma resource show cm_id | grep -q LISTEN; do sleep 0.1; done
		rping -c -a 2001:db8::2 -C 1 -V 2>/dev/null
	EOF
	expect_status 0 run bash -e program
	expect_match "$(xargs <out)" '^192.0.2.1 unlimited /.*/rxe_like.h$'
	expect_eq "$(<err)" ""
}

# Both runs start from the same saved guest.
runs_have_own_time_and_randomness()
{
	local first second before

	read -ra first < <(run sh -c 'echo $(date +%s) $(od -An -N8 -tx8 /dev/urandom)')
	before=$EPOCHSECONDS
	read -ra second < <(run sh -c 'echo $(date +%s) $(od -An -N8 -tx8 /dev/urandom)')
	((before <= second[0] && second[0] <= EPOCHSECONDS + 1))
	[[ ${first[1]} != "${second[1]}" ]]
}

crash_leaves_a_core()
{
	expect_status 139 run --output 'my %p' -- bash -c 'kill -SEGV $$'
	expect_match "$(head -1 err)" "^rxe-like run: bash crashed; its core file is ($PWD/my %p/core.bash.[0-9]+)$"
	expect_match "$(gdb -batch -c "${BASH_REMATCH[1]}" 2>&1)" 'terminated with signal SIGSEGV'
}

failure_is_explained()
{
	expect_status 1 run --fault 'rl0 fail --verb create_cq' -- ibv_rc_pingpong -d rl0 -g 1
	expect_match "$(<err)" "Couldn't create CQ.*the failures that rl0 recorded:.*inject"
	expect_eq "$(<out)" ""
}

timeout_shows_qps_and_rules()
{
	local seconds

	# On a busy host the time can run out before the program has made its QP.
	for seconds in 10 40 160; do
		expect_status 124 run --timeout "$seconds" --fault 'rl0 drop --every 7' -- \
			stdbuf -oL ibv_rc_pingpong -d rl0 -g 1
		! grep -q 'local address' out || break
	done
	expect_match "$(<err)" "at the timeout:.*RC state INIT.*drop.*fired 0.*after $seconds seconds"
}

patched_code_is_never_stale()
{
	[[ $(uname -m) == x86_64 && ! -d $KERNEL_DIR/root ]] || skip "the race is x86's"
	gcc -O2 -pthread -o stale_breakpoint "$HERE/stale_breakpoint.c"
	expect_status 0 run ./stale_breakpoint 4
}

kernel_that_lacks_something()
{
	local release

	release=$(ls "$KERNEL_DIR/lib/modules")
	mkdir -p lacking/{build,"lib/modules/$release/kernel"} unbuilt
	ln -s "$KERNEL_DIR/vmlinuz" lacking
	grep -v CONFIG_9P_FS= "$KERNEL_DIR/build/.config" >lacking/build/.config
	expect_status 125 run --kernel lacking true
	expect_eq "$(<err)" "rxe-like run: the kernel lacks CONFIG_9P_FS"
	cp "$KERNEL_DIR/build/.config" lacking/build
	touch "lacking/lib/modules/$release"/modules.{order,builtin,builtin.modinfo}
	expect_status 125 run --kernel lacking true
	grep "is not installed: install the package linux-modules-extra-$release" err
	cp "$KERNEL_DIR/build/.config" unbuilt
	expect_status 125 run --kernel unbuilt true
	grep 'is not built' err
}

# make's command line overrides the kernel's version and configuration.
unfit_kernel_stops_the_build()
{
	local build=(env -u MAKEFLAGS -C "$HERE/../../.." tools/runner/build-module.sh
		"$KERNEL_DIR/build" "$PWD/unfit" rxe_like -s)

	expect_status 2 "${build[@]}" VERSION=5 PATCHLEVEL=4
	grep 'rxe_like needs Linux 5.10 or later, and this is 5.4' err
	expect_status 2 "${build[@]}" CONFIG_INFINIBAND_VIRT_DMA=
	grep 'rxe_like needs a kernel with CONFIG_INFINIBAND_VIRT_DMA' err
}

run_cases whole_run bad_options kernel_warning_fails silent_guest_fails hang_fails \
	pipes_carry_every_byte closed_output_ends_the_command terminal surroundings \
	runs_have_own_time_and_randomness crash_leaves_a_core failure_is_explained \
	timeout_shows_qps_and_rules patched_code_is_never_stale kernel_that_lacks_something \
	unfit_kernel_stops_the_build other_users_reach_the_provider
