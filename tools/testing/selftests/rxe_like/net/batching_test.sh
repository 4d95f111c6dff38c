#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A long message crosses a veth pair as batches, and reaches the far socket that way.

. "$(dirname "$0")/../hosts_lib.sh"

# What host 2's sockets have been handed, be it a packet or a batch.
deliveries()
{
	on 2 nstat -asz UdpInDatagrams Udp6InDatagrams | awk '{ sum += $2 } END { print sum }'
}

# arrives_whole [STREAM_OPTION...]
arrives_whole()
{
	needs_linux 5.11 "whose veth takes a batch whole"
	join_hosts 1 2
	echo off >"$DEVICES/rlh1/shortcut"
	stream "$@" -s 200000 rlh1 rlh2
	((4 * $(deliveries) < $(counter rlh2 rcvd_pkts)))
}

can_be_switched_off()
{
	join_hosts 1 2
	echo off >"$DEVICES/rlh1/batch"
	stream -s 200000 rlh1 rlh2
	(($(deliveries) >= 3 * 200000 / 1024))
}

# captured_singly HOST NETDEV: host 1's veth ends in host 2's bridge. A batch would be one frame.
captured_singly()
{
	add_hosts 1 2
	cable 1 eth 2 wire
	configure 1 "$(addresses 1)"
	configure 2 "link add eth type bridge; link set wire master eth up; $(addresses 2)"
	add_host_device 1
	add_host_device 2
	wait_for port_is_active rlh2
	start_capture "$1" "$2"
	stream -n 1 -s 65536 rlh1 rlh2
	flush_capture "$2" 1 "$NET.2"
	expect_eq "$(captured "$2" "src $NET.1 and greater 1515")" "" "giant frames"
	(($(captured "$2" "src $NET.1 and greater 1024" | wc -l) >= 64)) || fail "packets are missing"
}

# Single packets show how many cross, since a batch would count as one.
a_bare_bridge_is_gone_round()
{
	local n before

	add_hosts 1 2 9
	configure 9 "link add switch up type bridge"
	for n in 1 2; do
		cable $n eth 9 port$n
		configure 9 "link set port$n master switch up"
		configure $n "$(addresses $n); link set eth gso_max_segs 1"
		add_host_device $n
	done
	wait_for port_is_active rlh2
	stream -n 300 -s 2048 rlh1 rlh2
	before=$(deliveries)
	((before < 600))
	on 9 nft 'table bridge t { chain c { type filter hook forward priority 0; }; }'
	stream -n 300 -s 2048 rlh1 rlh2
	(($(deliveries) - before >= 900))
}

run_cases a_bare_bridge_is_gone_round arrives_whole "arrives_whole -6" can_be_switched_off \
	"captured_singly "{"1 eth","2 wire","2 eth"}
