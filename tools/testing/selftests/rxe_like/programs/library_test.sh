#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The examples, and unmodified programs under librxe_like_preload.so.

. "$(dirname "$0")/../net_lib.sh"

PRELOAD=(env LD_PRELOAD=librxe_like_preload.so)

example()
{
	timeout 120 "$TEST_DIR/examples/$1" rl0 rl1
}

masked_atomics()
{
	local output

	output=$(example masked_atomics)
	expect_match "$output" 'returned +0x1122334455667788.  word after +0xabcd334455667788'
	expect_match "$output" 'returned +0x0001ffff00ffffff.  word after +0x0002000001000000'
}

rwlock()
{
	expect_eq "$(example rwlock)" "\
a reader locks     done     0x0000000000000001
a reader locks     done     0x0000000000000002
writer 7 locks     refused  0x0000000000000002
the readers unlock done     0x0000000000000000
writer 7 locks     done     0x0000000700000000
a reader locks     refused  0x0000000700000000
writer 8 unlocks   refused  0x0000000700000000
writer 7 unlocks   done     0x0000000000000000"
}

wide_lock()
{
	expect_eq "$(example wide_lock)" "\
7 locks          done     owner 7 balance 100
8 locks          refused  owner 7 balance 100
8 unlocks        refused  owner 7 balance 100
7 adds 20        done     owner 0 balance 120
8 locks          done     owner 8 balance 120
8 takes 50       done     owner 0 balance 70"
}

# A request's place is the example's own call, and its result is read as big-endian words.
check_sees_through_them()
{
	local output

	output=$(rxe-like check --trace "$SCRATCH/trace" -- "$TEST_DIR/examples/wide_lock" rl0 rl1)
	expect_match "$output" 'owner 0 balance 70$'
	grep -q '"swap_if_owner ' "$SCRATCH/trace"
	grep -q '"old": *"0x640000000000000000", *"new": *"0x640000000000000007"' "$SCRATCH/trace"
}

experimental_verbs_in_cxx()
{
	expect_eq "$("$TEST_DIR/helpers/exp_in_cxx" rl0)" "rc sizes 60: Invalid argument"
}

recovering_lock()
{
	local output

	defer rxe-like fault clear rl0
	output=$("$TEST_DIR/examples/recovering_lock_ci" 2>&1) || fail "$output"
	echo "$output"
	expect_match "$output" 'write_unlock counter 30, lock word 0, 4 reconnections'
	expect_match "$output" 'culprit: .*masked_atomic_fetch_and_add: .* compare_add_mask 0x100 '
	expect_match "$output" 'is stuck: [^:]*PASSED$'
}

packed_counters()
{
	expect_eq "$(example packed_counters)" "\
after 20 failed requests: errors 4 requests 20 bytes 30000
less 5 requests, errors cleared: errors 0 requests 15 bytes 30000"
}

raw_ring()
{
	expect_match "$(example raw_ring)" "\
slot 3: wr_id 3 wqe 0x300 opcode 0x15 byte_cnt 8
slot 0: wr_id 4 wqe 0x000 opcode 0x15 byte_cnt 8
slot 1: wr_id 5 wqe 0x100 opcode 0xff syndrome 0x13 .peer_access.$"
}

any_link_order()
{
	expect_match "$(LD_PRELOAD=libibverbs.so.1 example raw_ring)" 'slot 3: wr_id 3 '
}

the_variable_chooses_the_provider()
{
	expect_eq "$("$TEST_DIR/helpers/which_ring" rl0)" "mthca mthca"
	expect_eq "$(RXE_LIKE_PROVIDER=stock "$TEST_DIR/helpers/which_ring" rl0)" "stock stock"
}

pingpong()
{
	over_tcp rl0 "${PRELOAD[@]}" "ibv_$1_pingpong" "${@:2}" -c -g 1 -n 20 >"$SCRATCH/out"
	expect_pingpongs 20
}

perftest()
{
	over_tcp rl0 "${PRELOAD[@]}" "ib_$1" -x 1 -n 200 -s 8 -F
}

# Its QPs are made and destroyed inside librdmacm.
rping_preloaded()
{
	start_cm_server "${PRELOAD[@]}" rping -s -V -C 10 -a "$IP1" -p "$PORT"
	run_client "${PRELOAD[@]}" rping -c -V -C 10 -I "$IP0" -a "$IP1" -p "$PORT"
}

# rdma_rxe has the same provider, so nothing could be easier to mistake for this device.
other_devices_are_left_alone()
{
	rdma link delete rl0
	rdma link delete rl1
	rmmod rxe_like
	modprobe rdma_rxe
	defer rmmod rdma_rxe
	rdma link add rxe0 type rxe netdev rl0v
	defer rdma link delete rxe0
	expect_eq "$("${PRELOAD[@]}" "$TEST_DIR/helpers/which_ring" rxe0)" "stock stock"
	expect_eq "$("$TEST_DIR/helpers/exp_in_cxx" rxe0)" "rc sizes 0: Operation not supported"
}

setup_topology
run_cases masked_atomics rwlock recovering_lock packed_counters raw_ring any_link_order \
	wide_lock check_sees_through_them experimental_verbs_in_cxx \
	the_variable_chooses_the_provider "pingpong "{"rc -N -e",uc,ud,"srq -q 4"} \
	"perftest "{send_bw,write_lat,read_bw,atomic_bw} rping_preloaded other_devices_are_left_alone
