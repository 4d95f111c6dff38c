#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The Wireshark dissector, on a capture of the examples.

. "$(dirname "$0")/../lib.sh"

# The host may have the dissector installed, and tshark refuses to load it twice.
decode()
{
	WIRESHARK_PLUGIN_DIR=$SCRATCH tshark -X "lua_script:$TEST_DIR/rxe_like.lua" \
		-r "$SCRATCH/roce.pcap" "$@"
}

# capture_example PACKETS EXAMPLE
capture_example()
{
	spawn tcpdump -Z root -U --immediate-mode -s 200 -c "$1" -i rl0v -w "$SCRATCH/roce.pcap" \
		udp port 4791 2>"$SCRATCH/log.$1"
	wait_for grep -q 'listening on' "$SCRATCH/log.$1"
	"$TEST_DIR/examples/$2" rl0 rl1
	wait $!
}

# The fields must be the ones that the device says it has executed.
shows_the_fields()
{
	local names=(address rkey compare_add compare_add_mask swap swap_mask) values line i watcher

	spawn rxe-like watch rl1 --count 2 >"$SCRATCH/watch" 2>"$SCRATCH/ready"
	watcher=$!
	wait_for grep -q watching "$SCRATCH/ready"
	capture_example 4 masked_atomics
	wait "$watcher"
	decode -Y rxe_like -T fields "${names[@]/#/-erxe_like.}" | uniq >"$SCRATCH/fields"
	expect_eq "$(wc -l <"$SCRATCH/fields")" 2 requests
	while read -ra values && read -r line <&3; do
		((${#values[@]} >= 4)) || fail "too few fields: ${values[*]}"
		for i in "${!values[@]}"; do
			expect_match "$line" " ${names[i]} $(printf 0x%x "${values[i]}") "
		done
	done <"$SCRATCH/fields" 3<"$SCRATCH/watch"
	expect_match "$(decode)" 'RC Masked CmpSwap QP=.*RC Masked FetchAdd QP=0x[0-9a-f]+ Address=0x'
}

# The counter follows the lock word, and is only read and written.
filters_by_address()
{
	local lock counter

	capture_example 300 recovering_lock
	lock=$(decode -Y rxe_like.compare_add -T fields -e rxe_like.address | sort -u)
	counter=$(printf 0x%x $((lock + 8)))
	expect_eq "$(opcodes_of "rxe_like.address == $lock")" '222 223'
	expect_eq "$(opcodes_of "rxe_like.address == $counter")" '10 12'
}

# The first packet is an XRC fetch-and-add, and the second ends within its header.
xrc_and_short_packets()
{
	local bth='40 ff ff 00 00 00 11 80 00 00 01' word='00 00 00 00 00 00 00'

	text2pcap -q -u 49152,4791 - "$SCRATCH/roce.pcap" <<-EOF
		0000 ff $bth 00 00 00 05 $word 08 00 00 00 09 $word 01 $word 80 00 00 00 00
		0000 de $bth $word 08 00 00 00 09 00 00 00 00
	EOF
	expect_match "$(decode -Y 'rxe_like.srq == 5 && rxe_like.compare_add_mask == 0x80')" \
		'XRC Masked FetchAdd QP=0x000011 Address=0x0000000000000008$'
	expect_eq "$(opcodes_of rxe_like.truncated)" 222
}

# The example's first request takes a lock for owner 7, and finds a balance of 100.
other_widths()
{
	local zero=0x0000000000000000

	capture_example 2 wide_lock
	expect_eq "$(decode -T fields -erxe_like.{width,swap,old} | xargs)" \
		"16 0x0000000000000007,$zero 16 $zero,0x0000000000000064"
	text2pcap -q -u 49152,4791 - "$SCRATCH/roce.pcap" <<-EOF
		0000 ea 40 ff ff 00 00 00 11 00 00 00 01 1f 00 00 01 00 00 01 02 00 00 00 00
	EOF
	expect_match "$(decode -Y 'rxe_like.width == 4 && rxe_like.old == 0x102')" \
		'XRC Masked Acknowledge QP=0x000011$'
}

opcodes_of()
{
	decode -Y "$1" -T fields -e infiniband.bth.opcode | sort -nu | xargs
}

setup_topology
run_cases shows_the_fields filters_by_address xrc_and_short_packets other_widths
