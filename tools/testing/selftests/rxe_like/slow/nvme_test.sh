#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# NVMe over RDMA, with the target on rl1 and the host on rl0, or on rl1 too.

. "$(dirname "$0")/nvme_lib.sh"

data()
{
	connect "${ADDRESS[$1]}"
	verify_disk
	cmp "$disk" "$IMAGE"
	expect_traffic "$1" rl1
}

# disturbed TIMES COMMAND: fio keeps verifying meanwhile.
disturbed()
{
	local round before load

	connect "$IP0" --reconnect-delay 1
	repeat_in_background verify_disk
	load=$!
	for ((round = 0; round < $1; round++)); do
		before=$(counter rl1 iwOutRdmaReads)
		wait_for counter_exceeds rl1 iwOutRdmaReads "$before"
		"$2"
		wait_for controller_is live
	done
	finish_repeating "$load"
}

reset()
{
	nvme reset "/dev/${controller##*/}"
}

lose_target()
{
	withdraw
	wait_for controller_is connecting
	offer
}

setup_topology
setup_target
run_cases "data "{rl0,rl1} "disturbed 3 reset" "disturbed 50 lose_target"
