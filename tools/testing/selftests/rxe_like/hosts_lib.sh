# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# Namespaces as hosts. Host N is the namespace rlhN. Its device, also called rlhN, is added
# from inside, on a netdev called eth. Unless a test says otherwise:
#
#       rlh1                        rlh2
#        eth ------- veth --------- eth
#    198.51.100.1               198.51.100.2
#   2001:db8:1::1              2001:db8:1::2
#       fe80::1                    fe80::2

. "$(dirname "${BASH_SOURCE[0]}")/net_lib.sh"

NET=198.51.100 NET6=2001:db8:1:

# ip_batch [-n NAMESPACE] COMMANDS: separated by semicolons, and run by one process.
ip_batch()
{
	local commands=${*: -1}

	ip "${@:1:$#-1}" -batch - <<<"${commands//;/$'\n'}"
}

# on HOST COMMAND...
on()
{
	ip netns exec "rlh$1" "${@:2}"
}

# configure HOST COMMANDS
configure()
{
	ip_batch -n "rlh$1" "$2"
}

delete_hosts()
{
	printf 'netns delete rlh%s\n' "$@" | ip -force -batch -
}

add_hosts()
{
	defer delete_hosts "$@"
	ip_batch "$(printf 'netns add rlh%s;' "$@")"
}

# cable HOST NETDEV HOST NETDEV
cable()
{
	ip link add "$2" netns "rlh$1" type veth peer name "$4" netns "rlh$3"
}

# addresses NUMBER [NETDEV]: the commands that give a netdev its addresses and bring it up.
addresses()
{
	local netdev=${2:-eth}
	local ipv4="link set lo up; link set $netdev up; address add $NET.$1/24 dev $netdev"

	[[ -d /proc/sys/net/ipv6 ]] || { echo "$ipv4"; return; }
	echo "link set $netdev addrgenmode none; $ipv4"
	echo "address add $NET6:$1/64 dev $netdev nodad; address add fe80::$1/64 dev $netdev nodad"
}

# add_host_device HOST [NETDEV]
add_host_device()
{
	load_driver
	on "$1" rdma link add "rlh$1" type rxe_like netdev "${2:-eth}"
	defer on "$1" rdma link delete "rlh$1"
}

# join_hosts HOST HOST: as drawn above, with the addresses ending in 1 and 2.
join_hosts()
{
	add_hosts "$1" "$2"
	cable "$1" eth "$2" eth
	configure "$1" "$(addresses 1)"
	configure "$2" "$(addresses 2)"
	add_host_device "$1"
	add_host_device "$2"
}

# Hosts 1 and 2 on either side of host 9, a router whose netdevs are called to1 and to2.
# Host N has 198.18.N.1 and 2001:db8:N::1.
route_hosts()
{
	local n router=

	add_hosts 1 2 9
	for n in 1 2; do
		cable $n eth 9 to$n
		# Without a link-local address that is past DAD, a host cannot look for its router.
		configure $n "link set eth addrgenmode none; link set eth up
			address add fe80::1/64 dev eth nodad
			address add 198.18.$n.1/24 dev eth; route add default via 198.18.$n.9
			address add 2001:db8:$n::1/64 dev eth nodad; route add ::/0 via 2001:db8:$n::9"
		router+="link set to$n up; address add 198.18.$n.9/24 dev to$n;"
		router+="address add 2001:db8:$n::9/64 dev to$n nodad; address add fe80::9/64 dev to$n nodad;"
		add_host_device $n
	done
	configure 9 "$router"
	on 9 sysctl -qw net.ipv4.ip_forward=1 net.ipv6.conf.all.forwarding=1
}

device_is_gone()
{
	[[ ! -e $DEVICES/$1 ]]
}

# find_gid DEVICE PATTERN [NETDEV]: the index of the first GID that matches, as sysfs writes it.
find_gid()
{
	local port=$DEVICES/$1/ports/1 i

	for ((i = 0; i < 32; i++)); do
		# shellcheck disable=SC2053
		[[ $(<"$port/gids/$i") == $2 ]] || continue
		[[ ! ${3:-} || $(<"$port/gid_attrs/ndevs/$i") == "$3" ]] || continue
		echo $i
		return
	done
	return 1
}

# ipv4_gid DEVICE NUMBER [NETDEV]: the index of 198.51.100.NUMBER.
ipv4_gid()
{
	find_gid "$1" "*:ffff:c633:64$(printf %02x "$2")" "${3:-}"
}

rping_listens()
{
	[[ $(on "$1" rdma resource show cm_id) == *LISTEN* ]]
}

# rping_hosts CLIENT_HOST CLIENT_ADDRESS SERVER_HOST SERVER_ADDRESS
rping_hosts()
{
	local rping=(rping -V -C 3 -S 10000)

	start_server ip netns exec "rlh$3" "${rping[@]}" -s -a "$4"
	wait_for rping_listens "$3"
	run_client ip netns exec "rlh$1" "${rping[@]}" -c -I "$2" -a "$4"
}

# pingpong_hosts CLIENT_HOST SERVER_HOST SERVER_ADDRESS GID_PATTERN
pingpong_hosts()
{
	local pingpong=(ibv_rc_pingpong -c -e -n 5 -s 10000 -p "$PORT")

	{
		start_server ip netns exec "rlh$2" "${pingpong[@]}" -d "rlh$2" -g "$(find_gid "rlh$2" "$4")"
		wait_for listening "$PORT" "rlh$2"
		run_client ip netns exec "rlh$1" "${pingpong[@]}" -d "rlh$1" -g "$(find_gid "rlh$1" "$4")" "$3"
	} >"$SCRATCH/out"
	expect_pingpongs 5
}

# add_and_bind ROUNDS: librdmacm starts only if there is a device, hence the second netdev.
add_and_bind()
{
	add_hosts 1
	configure 1 "link add eth type dummy; link add other type dummy; $(addresses 1)"
	add_host_device 1 other
	on 1 "$TEST_DIR/helpers/add_and_bind" "$1" eth $NET.1 "$NET6:1"
}

# Only while the initial namespace is the only one, and deleted ones take a moment to go.
set_netns_mode()
{
	wait_for rdma system set netns "$1" 2>/dev/null
}

use_exclusive_mode()
{
	(($(lsns -nt net | wc -l) == 1)) || skip "this machine has network namespaces of its own"
	load_driver
	set_netns_mode exclusive
	defer set_netns_mode shared
}

# start_capture HOST NETDEV [OPTION...]: of RoCE, into $SCRATCH/NETDEV.pcap.
start_capture()
{
	spawn ip netns exec "rlh$1" tcpdump -Z root -U --immediate-mode -B 16384 -s 4400 -i "$2" \
		"${@:3}" -w "$SCRATCH/$2.pcap" 'udp port 4791 or udp port 9' 2>"$SCRATCH/$2.log"
	wait_for grep -q 'listening on' "$SCRATCH/$2.log"
}

# flush_capture NETDEV HOST ADDRESS: what precedes a datagram from HOST to ADDRESS is then in it.
flush_capture()
{
	local mark="flushed $SRANDOM"

	on "$2" bash -c "echo $mark >/dev/udp/$3/9"
	wait_for grep -qa "$mark" "$SCRATCH/$1.pcap"
}

# captured NETDEV [FILTER]: one line for each RoCE packet.
captured()
{
	tcpdump -Z root -ntv -r "$SCRATCH/$1.pcap" "udp port 4791 ${2:+and ($2)}" 2>/dev/null |
		sed -z 's/\n  */ /g'
}
