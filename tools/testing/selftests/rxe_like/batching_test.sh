#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A long message crosses a veth pair as batches, and reaches the far socket that way.

. "$(dirname "$0")/hosts_lib.sh"

# What host 2's sockets have been handed, be it a packet or a batch.
deliveries()
{
	on 2 nstat -asz UdpInDatagrams Udp6InDatagrams | awk '{ sum += $2 } END { print sum }'
}

# arrives_whole [STREAM_OPTION...]
arrives_whole()
{
	join_hosts 1 2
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

run_cases arrives_whole "arrives_whole -6" can_be_switched_off
