#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The programs that come with rdma-core and perftest, unmodified. The server is always on rl1;
# its client is on rl0, across the veth pair, or on rl1 too.

. "$(dirname "$0")/../net_lib.sh"

declare -A ADDRESS6=([rl0]=$IP6_0 [rl1]=$IP6_1)

pingpong()
{
	over_tcp "$2" "ibv_$1_pingpong" -c -g 1 -n 20 "${@:3}" >"$SCRATCH/out"
	expect_pingpongs 20
}

perftest()
{
	over_tcp "$2" "ib_$1" -x 1 -n 20 -F "${@:3}"
}

xsrq_pingpong()
{
	over_tcp rl0 ibv_xsrq_pingpong -g 1 -n 20
}

xrc_through_rdma_cm()
{
	[[ ! -v RXE_LIKE_CHECK ]] || skip "rdma_xclient sends inline data that it has not asked for"
	start_cm_server rdma_xserver -c x -p "$PORT"
	run_client rdma_xclient -c x -s "$IP1" -p "$PORT"
}

# rping_between CLIENT_ADDRESS SERVER_ADDRESS
rping_between()
{
	start_cm_server rping -s -V -C 10 -S 10000 -a "$2" -p "$PORT"
	run_client rping -c -V -C 10 -S 10000 -I "$1" -a "$2" -p "$PORT"
}

rping_ipv4()
{
	rping_between "${ADDRESS[$1]}" "$IP1"
}

rping_ipv6()
{
	[[ -d /proc/sys/net/ipv6 ]] || skip "this kernel has no IPv6"
	rping_between "${ADDRESS6[$1]}" "$IP6_1"
}

# cm_example ucmatose|udaddy
cm_example()
{
	local -A default_port=([ucmatose]=7471 [udaddy]=7174)

	PORT=${default_port[$1]} start_cm_server "$1" -b "$IP1"
	run_client "$1" -b "$IP0" -s "$IP1"
}

in_group()
{
	[[ $(ip maddress show dev rl1v) == *01:00:5e:01:01:01* ]]
}

# mckey gives the network three seconds between joining and sending.
multicast()
{
	start_server mckey -m 239.1.1.1 -b "$IP1"
	wait_for in_group
	run_client mckey -m 239.1.1.1 -b "$IP0" -s
	expect_failure in_group
}

rsockets()
{
	start_cm_server rstream -T v -S 10000 -C 10 -I 2 -b "$IP1" -p "$PORT"
	run_client rstream -T v -S 10000 -C 10 -I 2 -s "$IP1" -p "$PORT"
}

setup_topology
run_cases "pingpong "{rc,ud}" "{rl0,rl1} "pingpong "{uc,srq}" rl0" "pingpong rc rl0 -o" \
	rping_ipv{4,6}" "{rl0,rl1} "perftest "{send,write,read,atomic}_{bw,lat}" "{rl0,rl1} \
	"perftest write_bw rl0 --odp" "cm_example "{ucmatose,udaddy} multicast rsockets \
	xsrq_pingpong xrc_through_rdma_cm
