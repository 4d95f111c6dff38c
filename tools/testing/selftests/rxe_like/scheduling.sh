#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The guest's half of guests/scheduling_test.sh. Its clock counts instructions, so what the
# scheduler decides does not depend on how busy the host is.

. "$(dirname "$0")/net_lib.sh"

POSTING=$TEST_DIR/helpers/posting
TRACING=/sys/kernel/tracing
PROBE=/sys/module/rxe_like_latency/parameters
LONGEST_STRETCH=300000

# The sizes that RXE_LIKE_FULL_SIZE=1 selects are the documented limits.
if ((${RXE_LIKE_FULL_SIZE:-0})); then
	WORK=("resize_cq 4194303" "resize_srq 65535" {unmap,deregister}" 4096" "multicast 4096"
	      "flush 65535")
else
	WORK=("resize_cq 262143" "resize_srq 16383" {unmap,deregister}" 256" "multicast 400"
	      "flush 16383")
fi

# skbs_for WAY: how many skbs its 250 requests leave in.
skbs_for()
{
	local sent=/sys/class/net/rl0v/statistics/tx_packets before

	before=$(<"$sent")
	"$POSTING" "$1"
	skbs=$(($(<"$sent") - before))
	echo "$skbs skbs"
}

small_requests_are_gathered()
{
	skbs_for unsignalled
	((skbs < 40))
}

gathered_requests_need_no_system_call()
{
	local calls

	: >"$TRACING/trace"
	set_for_now "$TRACING/events/syscalls/sys_enter_ioctl/enable" 1
	"$POSTING" unsignalled
	calls=$(grep -c ' posting-' "$TRACING/trace")
	echo "$calls calls, setting up included, for 250 requests"
	((calls < 125))
}

nothing_is_gathered_with_batching_off()
{
	set_for_now "$DEVICES/rl0/batch" off
	skbs_for unsignalled
	((skbs >= 250))
}

a_program_that_waits_is_not_kept_waiting()
{
	skbs_for waiting
	((skbs >= 250))
}

posting_a_deep_queue_does_not_wait_for_it()
{
	local early

	early=$("$POSTING" deep_reads)
	echo "$early of 250 reads completed before the last was posted"
	((early < 125))
}

# ACKs arrive in softirq. If each one sent the next packets, the transfer would stay there.
a_backlog_stays_with_the_worker()
{
	local event=$TRACING/events/rxe_like/rxe_like_packet all in_softirq

	: >"$TRACING/trace"
	set_for_now "$event/enable" 1
	"$POSTING" long_write
	grep ' tx .*payload=1024' "$TRACING/trace" >"$SCRATCH/sent"
	all=$(wc -l <"$SCRATCH/sent")
	in_softirq=$(grep -c '\] ..s' "$SCRATCH/sent" || true)
	echo "$in_softirq of $all packets were sent in softirq"
	((all == 4096 && in_softirq < all / 10))
}

# outwaits QDISC: one that drops a packet for having waited too long, on a slow link.
outwaits()
{
	defer tc qdisc delete dev rl0v root
	if [[ $1 == cake ]]; then
		tc qdisc add dev rl0v root cake bandwidth 10mbit
	else
		tc qdisc add dev rl0v root handle 1: tbf rate 10mbit burst 8k limit 8k
		tc qdisc add dev rl0v parent 1:1 "$1"
	fi
	"$POSTING" uc_send
}

start_probe()
{
	load_test_module rxe_like_latency
	# The end of a stretch may be left to this thread, whose wait for the CPU must not count.
	chrt --fifo --pid 1 "$(pgrep -x ksoftirqd/0)"
}

# the_probe_notices bh|irq: a stall of 1,000,000 instructions.
the_probe_notices()
{
	start_probe
	echo "$1" >"$PROBE/stall"
	echo "it measured $(<"$PROBE/longest_ns") instructions"
	(($(<"$PROBE/longest_ns") > LONGEST_STRETCH))
}

# is_done_in_pieces OPERATION SIZE
is_done_in_pieces()
{
	local longest

	start_probe
	longest=$("$TEST_DIR/helpers/long_work" "$@")
	echo "the module kept bottom halves off for at most $longest instructions"
	((longest < LONGEST_STRETCH))
}

setup_topology
run_cases small_requests_are_gathered gathered_requests_need_no_system_call \
	nothing_is_gathered_with_batching_off \
	a_program_that_waits_is_not_kept_waiting posting_a_deep_queue_does_not_wait_for_it \
	a_backlog_stays_with_the_worker "outwaits "{cake,fq_codel} "the_probe_notices "{bh,irq} \
	"${WORK[@]/#/is_done_in_pieces }"
