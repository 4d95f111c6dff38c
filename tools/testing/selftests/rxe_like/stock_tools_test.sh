#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The programs that come with rdma-core and perftest, unmodified. The server is always on rl1;
# its client is on rl0, across the veth pair, or on rl1 too.

. "$(dirname "$0")/lib.sh"

declare -A ADDRESS=([rl0]=$IP0 [rl1]=$IP1)
declare -A ADDRESS6=([rl0]=$IP6_0 [rl1]=$IP6_1)
PORT=18515

# over_tcp CLIENT_DEVICE PROGRAM [ARG...]: a program whose two ends meet on a TCP port.
over_tcp()
{
	local server

	spawn timeout 120 "${@:2}" -d rl1 -p $PORT
	server=$!
	wait_for listening $PORT
	timeout 120 "${@:2}" -d "$1" -p $PORT 127.0.0.1
	wait $server
}

pingpong()
{
	over_tcp "$2" "ibv_$1_pingpong" -c -g 1 -n 20 >"$SCRATCH/out"
	expect_eq "$(grep -c '^20 iters' "$SCRATCH/out")" 2 "ends that finished"
	# -c reports bad data without failing.
	expect_failure grep 'invalid data' "$SCRATCH/out"
}

perftest()
{
	over_tcp "$2" "ib_$1" -x 1 -n 20 -F
}

# rping_between CLIENT_ADDRESS SERVER_ADDRESS
rping_between()
{
	local server

	spawn timeout 120 rping -s -V -C 10 -S 10000 -a "$2" -p $PORT
	server=$!
	wait_for cm_listening $PORT
	timeout 120 rping -c -V -C 10 -S 10000 -I "$1" -a "$2" -p $PORT
	wait $server
}

rping_ipv4()
{
	rping_between "${ADDRESS[$1]}" $IP1
}

rping_ipv6()
{
	[[ -d /proc/sys/net/ipv6 ]] || skip "this kernel has no IPv6"
	rping_between "${ADDRESS6[$1]}" $IP6_1
}

unload()
{
	rdma link delete rl0
	rdma link delete rl1
	rmmod "$DRIVER"
}

setup_topology
run_cases "pingpong "{rc,ud}" "{rl0,rl1} rping_ipv{4,6}" "{rl0,rl1} \
	"perftest "{send,write,read,atomic}_{bw,lat}" "{rl0,rl1} unload
