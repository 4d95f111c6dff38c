#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Many devices, side by side and one after another.

. "$(dirname "$0")/../hosts_lib.sh"

HOSTS=({1..64})
SWITCH=99

has_received()
{
	(($(on "$1" cat "$DEVICES/rlh$1/ports/1/hw_counters/iwInRdmaWrites") > 2))
}

# A host's veth pair goes last, once no device, socket or route refers to it.
switch_is_alone()
{
	[[ ! $(ip -n "rlh$SWITCH" link show type veth) ]]
}

# In exclusive mode and on one bridge, each host streams to the next.
ring_of_hosts()
{
	local n ends=()

	use_exclusive_mode
	add_hosts "$SWITCH" "${HOSTS[@]}"
	configure "$SWITCH" "link add switch up type bridge"
	for n in "${HOSTS[@]}"; do
		configure "$SWITCH" "link add to$n master switch up type veth peer name eth netns rlh$n"
		configure "$n" "$(addresses "$n")"
		add_host_device "$n"
		ends+=("rlh$n:rlh$n" "rlh$((n % ${#HOSTS[@]} + 1)):rlh$((n % ${#HOSTS[@]} + 1))")
	done
	start_stream -k -T 20 "${ends[@]}"
	for n in "${HOSTS[@]}"; do
		WAIT_SECONDS=600 wait_for has_received "$n"
	done
	expect_failure stream_said rlh

	delete_hosts "${HOSTS[@]}"
	WAIT_SECONDS=600 wait_for switch_is_alone
	expect_failure compgen -G '/dev/infiniband/uverbs*'
	stop_stream
	rmmod rxe_like
}

run_cases ring_of_hosts "add_and_bind 200"
