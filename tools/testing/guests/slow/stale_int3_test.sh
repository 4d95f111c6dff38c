#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The selftests' guest, whose CPUs run in parallel, survives patching the scheduler while that runs.

. "$(dirname "$0")/../run_lib.sh"

recovers()
{
	[[ $(uname -m) == x86_64 ]] || skip "only x86 patches by way of a breakpoint"
	! grep -qw 'vmx\|svm' /proc/cpuinfo || skip "KVM has no stale translations"
	cat >patching <<-'EOF'
		insmod "$1" || exit
		taskset -c 1 bash -c 'dd bs=4k if=/dev/zero | dd bs=64k of=/dev/null' &
		while ((SECONDS < 20)); do
			echo 1 >/sys/kernel/tracing/events/sched/sched_switch/enable
			echo 0 >/sys/kernel/tracing/events/sched/sched_switch/enable
		done
		cat /sys/module/stale_int3/parameters/recoveries
	EOF
	expect_status 0 "$GUEST" --parallel -- taskset -c 0 bash patching \
		"$BUILD/kselftest/rxe_like/kmod/stale_int3.ko" </dev/null
	(($(<out) > 0))
}

run_cases recovers
