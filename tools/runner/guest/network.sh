# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# The network of "rxe-like run" without --hosts, which the selftests use too:
#
#        rl0                   rl1
#       rl0v ------ veth ----- rl1v
#     192.0.2.1             192.0.2.2       GID index 1
#    2001:db8::1           2001:db8::2
#
# Both ends are in the initial namespace. The first address is the machine's own, and the second
# plays a peer: a program that names no source reaches either of them from the first.

NETDEV_MTU=4200

has_ipv6()
{
	[[ -d /proc/sys/net/ipv6 ]]
}

port_is_active()
{
	[[ $(<"/sys/class/infiniband/$1/ports/1/state") == *ACTIVE ]]
}

# Both addresses are local, so only rules ahead of the "local" table send packets over the pair.
# pair_rules add|delete ADDRESS0 ADDRESS1
pair_rules()
{
	printf "rule $1 pref %s\n" \
		"10 to $2 iif rl0v lookup local" \
		"10 to $3 iif rl1v lookup local" \
		"11 to $3 from $3 lookup local" \
		"12 to $2 from $3 lookup 4791" \
		"12 to $2 oif rl1v lookup 4791" \
		"12 to $3 lookup 4791" \
		"13 lookup local"
}

# route_pair -4|-6 ADDRESS0 ADDRESS1 PREFIX_AND_FLAGS
route_pair()
{
	ip "$1" -batch - <<-EOF
		link set rl0v up
		link set rl1v up
		address add $2$4 dev rl0v
		address add $3$4 dev rl1v
		route add $3 dev rl0v src $2 table 4791
		route add $2 dev rl1v src $3 table 4791
		$(pair_rules add "$2" "$3")
		rule delete pref 0 lookup local
	EOF
}

# unroute_pair -4|-6 ADDRESS0 ADDRESS1
unroute_pair()
{
	ip "$1" -force -batch - <<-EOF
		rule add pref 0 lookup local
		$(pair_rules delete "$2" "$3")
	EOF
}

# each_family route_pair|unroute_pair
each_family()
{
	"$1" -4 192.0.2.1 192.0.2.2 /24
	! has_ipv6 || "$1" -6 2001:db8::1 2001:db8::2 '/64 nodad'
}

# route_pair brings it up, which saves an emulated guest one start of ip.
link_pair()
{
	local netdev

	ip link add rl0v mtu "$NETDEV_MTU" type veth peer name rl1v mtu "$NETDEV_MTU"
	for netdev in rl0v rl1v; do
		echo 1 >"/proc/sys/net/ipv4/conf/$netdev/accept_local"
		! has_ipv6 || echo 0 >"/proc/sys/net/ipv6/conf/$netdev/accept_dad"
	done
}
