#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Two hosts talk over every kind of link: rping over IPv4, and a pingpong over IPv6.

. "$(dirname "$0")/../hosts_lib.sh"

# How each host makes eth out of wire, its end of a cable. @ is its number, and % its peer's.
UNDERLAY="link set wire up; address add 198.18.0.@/24 dev wire"
declare -A LINKS=(
	[veth]="link set wire name eth"
	[bridge]="link add eth type bridge; link set wire master eth up"
	[bond]="link add eth type bond mode active-backup; link set wire master eth"
	[macvlan]="link set wire up; link add eth link wire type macvlan"
	[ipvlan]="link set wire up; link add eth link wire type ipvlan mode l2"
	[vlan]="link set wire up; link add eth link wire type vlan id 100"
	[vxlan]="$UNDERLAY; link add eth type vxlan id 100 dstport 4789 remote 198.18.0.% dev wire"
	[vrf]="link add red up type vrf table 10; link set wire name eth master red"
	[gre]="$UNDERLAY; link add eth type gre local 198.18.0.@ remote 198.18.0.%"
)
# The guest has two NICs of each of these drivers, joined by a cable.
declare -A NIC_ADDRESSES=([virtio_net]=52:54:00:47:11:0 [e1000e]=52:54:00:47:21:0)

GLOBAL_IPV6='2001:0db8:*'

build_hosts()
{
	local n commands

	for n in 1 2; do
		commands=${LINKS[$1]//@/$n}
		configure "$n" "${commands//%/$((3 - n))}; $(addresses "$n")"
		add_host_device "$n"
	done
	wait_for port_is_active rlh1
	wait_for port_is_active rlh2
}

cable_hosts()
{
	add_hosts 1 2
	cable 1 wire 2 wire
	build_hosts "$1"
}

talk()
{
	rping_hosts 1 "$NET.1" 2 "$NET.2"
	pingpong_hosts 1 2 "$NET.2" "$GLOBAL_IPV6"
}

link()
{
	cable_hosts "$1"
	talk
}

nic()
{
	local n name path

	modprobe "$1"
	add_hosts 1 2
	for n in 1 2; do
		path=$(grep -lsx "${NIC_ADDRESSES[$1]}$n" /sys/class/net/*/address) ||
			skip "this machine lacks the guest's pair of $1 NICs"
		name=$(basename "${path%/*}")
		ip link set "$name" netns "rlh$n" name wire
		defer ip -n "rlh$n" link set eth netns $$ name "$name"
	done
	build_hosts veth
	talk
	stream -s 1000000 rlh1 rlh2
}

# The pingpong's own TCP connection is let into the VRF; RoCE has to find its way.
vrf()
{
	cable_hosts vrf
	configure 1 "rule add pref 100 ipproto 6 lookup 10"
	on 1 sysctl -qw net.ipv4.tcp_l3mdev_accept=1
	on 2 sysctl -qw net.ipv4.tcp_l3mdev_accept=1
	talk
}

# Beside a device that stays outside, so that two sockets share the port.
joins_a_vrf()
{
	join_hosts 1 2
	configure 2 "link add other up type dummy; address add 198.18.2.1/24 dev other"
	on 2 rdma link add rlh3 type rxe_like netdev other
	configure 2 "link add red up type vrf table 10; link set eth master red"
	wait_for ipv4_gid rlh2 2
	stream rlh1 rlh2
	expect_eq "$(on 2 ss -4Hlun 'sport = 4791' | wc -l)" 2 sockets
}

ipv6()
{
	join_hosts 1 2
	rping_hosts 1 "$NET6:1" 2 "$NET6:2"
	rping_hosts 1 fe80::1%eth 2 fe80::2%eth
}

router()
{
	route_hosts
	rping_hosts 1 198.18.1.1 2 198.18.2.1
	pingpong_hosts 1 2 198.18.2.1 "$GLOBAL_IPV6"
}

dummy()
{
	add_hosts 1
	configure 1 "link add eth type dummy; $(addresses 1)"
	add_host_device 1
	rping_hosts 1 "$NET.1" 1 "$NET.1"
	pingpong_hosts 1 1 "$NET.1" "$GLOBAL_IPV6"
}

# rdma_cm keeps off netdevs that are not Ethernet, as the log says. Plain verbs work.
not_ethernet()
{
	local netdev=$1 peer=rlh1

	mark_log
	if [[ $netdev == gre ]]; then
		cable_hosts gre
		peer=rlh2
	else
		[[ $netdev == lo ]] || modprobe tun
		add_hosts 1
		configure 1 "$([[ $netdev == lo ]] || echo tuntap add tun mode tun); $(addresses 1 "$netdev")"
		add_host_device 1 "$netdev"
	fi
	expect_match "$(driver_log)" 'rdma_cm.*dummy'
	stream rlh1 "$peer"
	stream -6 rlh1 "$peer"
}

run_cases "link "{veth,bridge,bond,macvlan,ipvlan,vlan,vxlan} vrf joins_a_vrf \
	"nic "{virtio_net,e1000e} ipv6 router dummy "not_ethernet "{lo,tun,gre}
