# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# lib.sh, and what the tests of networks and of other people's programs add to it.

. "$(dirname "${BASH_SOURCE[0]}")/lib.sh"

declare -A ADDRESS=([rl0]=$IP0 [rl1]=$IP1)
DEVICES=/sys/class/infiniband
STREAM=$TEST_DIR/helpers/stream
PORT=18515
RUN_SECONDS=300

# set_for_now FILE VALUE: a setting in /proc or /sys, until this case ends.
set_for_now()
{
	defer write_to "$1" "$(<"$1")"
	write_to "$@"
}

write_to()
{
	echo "$2" >"$1"
}

# mount_for_now TYPE SOURCE DIRECTORY [OPTION...]
mount_for_now()
{
	mkdir -p "$3"
	mount -t "$@"
	defer umount "$3"
}

start_server()
{
	spawn timeout $RUN_SECONDS "$@"
	server=$!
}

# run_client COMMAND...: it must succeed, and then so must the server.
run_client()
{
	timeout $RUN_SECONDS "$@"
	wait "$server"
}

# start_cm_server COMMAND...: one that listens on $PORT with rdma_cm.
start_cm_server()
{
	start_server "$@"
	wait_for cm_listening $PORT
}

# over_tcp CLIENT_DEVICE PROGRAM [ARG...]: its server is on rl1, and they meet on a TCP port.
over_tcp()
{
	start_server "${@:2}" -d rl1 -p $PORT
	wait_for listening $PORT
	run_client "${@:2}" -d "$1" -p $PORT 127.0.0.1
}

# repeat_in_background COMMAND...: as $!, until it fails or finish_repeating is called.
repeat_in_background()
{
	: >"$SCRATCH/repeat"
	while [[ -e $SCRATCH/repeat ]]; do "$@"; done &
	defer finish_repeating $!
}

finish_repeating()
{
	rm -f "$SCRATCH/repeat"
	wait "$1"
}

# counter_exceeds DEVICE NAME VALUE
counter_exceeds()
{
	(($(<"$DEVICES/$1/ports/1/hw_counters/$2") > $3))
}

# expect_traffic DEVICE...: a program that has a choice of transports did use these devices.
expect_traffic()
{
	local device

	for device; do
		wait_for counter_exceeds "$device" rcvd_pkts 0
	done
}

# keeps_receiving DEVICE: two more writes, so a whole round of a stream, arrive from now on.
keeps_receiving()
{
	wait_for counter_exceeds "$1" iwInRdmaWrites $(($(counter "$1" iwInRdmaWrites) + 2))
}

# stream ARG...: a few rounds of helpers/stream.
stream()
{
	timeout $RUN_SECONDS "$STREAM" -n 3 "$@"
}

# expect_unreachable ARG...: a stream that must run out of retries.
expect_unreachable()
{
	expect_failure stream -T 12 "$@" >"$SCRATCH/stream"
	stream_said 'transport retry counter exceeded'
}

# start_stream ARG...: an endless one.
start_stream()
{
	spawn "$STREAM" "$@" >"$SCRATCH/stream"
	stream_pid=$!
	defer cat "$SCRATCH/stream"
}

# stop_stream: it must have been running, and have seen no wrong data.
stop_stream()
{
	stop_process "$stream_pid"
}

stream_said()
{
	[[ $(<"$SCRATCH/stream") == *"$1"* ]]
}

# expect_pingpongs COUNT: in $SCRATCH/out, since -c reports bad data without failing.
expect_pingpongs()
{
	local finished="$1 iters in"

	expect_match "$(<"$SCRATCH/out")" "$finished.*$finished"
	[[ $(<"$SCRATCH/out") != *'invalid data'* ]] || fail "$(<"$SCRATCH/out")"
}

mark_log()
{
	log_mark="selftest mark $SRANDOM"
	echo "<7>$log_mark" >/dev/kmsg
}

# driver_log: the driver's lines since mark_log.
driver_log()
{
	dmesg -t | sed -n "/^$log_mark/,\${/rxe_like/p}"
}
