# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
#
# Part of run.sh: --profile, which makes the devices look like a NIC to programs written for one.

# A ConnectX lists each address for RoCE v1 and again for v2, so programs expect IPv4 at index 3.
has_fourth_gid()
{
	[[ $(on_host "$1" cat "/sys/class/infiniband/$2/ports/1/gids/3") == *:ffff:* ]]
}

# add_fourth_gid HOST_NUMBER DEVICE_NUMBER NETDEV: a new address takes the first free index.
add_fourth_gid()
{
	has_ipv6 || on_host "$1" ip address add "198.51.100.$(($2 + 1))/24" dev "$3"
	on_host "$1" ip address add "192.0.2.$(($2 + 101))/24" dev "$3"
	wait_for has_fourth_gid "$1" "$prefix$2"
}

# Like route_pair, for the added addresses: with each other, and with the first ones.
route_fourth_gids()
{
	ip -4 -batch - <<-EOF
		route add 192.0.2.102 dev rl0v src 192.0.2.1 table 4791
		route add 192.0.2.101 dev rl1v src 192.0.2.2 table 4791
		$(pair_rules add 192.0.2.101 192.0.2.102 | grep -v 'pref 13')
		rule add pref 11 to 192.0.2.102 from 192.0.2.2 lookup local
		rule add pref 11 to 192.0.2.2 from 192.0.2.102 lookup local
		rule add pref 12 to 192.0.2.101 from 192.0.2.2 lookup 4791
		rule add pref 12 to 192.0.2.1 from 192.0.2.102 lookup 4791
	EOF
}

apply_profile()
{
	local n host netdev

	[[ $profile != connectx ]] || prefix=mlx5_
	for ((n = 0; n < (hosts ? hosts : 2); n++)); do
		if ((hosts)); then host=$n netdev=eth0; else host=0 netdev=rl${n}v; fi
		on_host "$host" rxe-like set "rl$n" profile "$profile" >/dev/null
		[[ $profile == connectx ]] || continue
		on_host "$host" rdma dev set "rl$n" name "$prefix$n"
		add_fourth_gid "$host" "$n" "$netdev"
	done
	((hosts)) || [[ $profile != connectx ]] || route_fourth_gids
}
