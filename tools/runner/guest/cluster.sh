# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2154
#
# Part of run.sh: the hosts of --hosts, which are namespaces on one bridge.

# Each file hostN here holds the ID of a process in that host's namespaces.
HOSTS=/run/guest/hosts
SWITCH=/run/guest/switch

# Addresses are usable at once without duplicate address detection.
skip_dad()
{
	! has_ipv6 || echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
}

# mac_of HOST_NUMBER
mac_of()
{
	printf '02:00:00:00:00:%02x' $(($1 + 1))
}

# join_switch NUMBER: give a host its name, link and device. This runs in its namespaces.
join_switch()
{
	echo "host$1" >/proc/sys/kernel/hostname
	skip_dad
	ip -batch - <<-EOF
		link set lo up
		link add eth0 mtu $NETDEV_MTU type veth peer name port$1 mtu $NETDEV_MTU netns $SWITCH
		link set eth0 address $(mac_of "$1") up
		address add 192.0.2.$(($1 + 1))/24 dev eth0
		$(! has_ipv6 || echo "address add 2001:db8::$(($1 + 1))/64 dev eth0 nodad")
	EOF
	rdma link add "rl$1" type rxe_like netdev eth0
}

# be_host NUMBER: turn our new namespaces into a host, and keep them alive.
# Libraries compare boot IDs and /dev/shm to decide whether they may use shared memory.
be_host()
{
	local mount=$OURS/bin/mount

	"$mount" -t sysfs sys /sys
	"$mount" -t tmpfs shm /dev/shm
	echo "$(</proc/sys/kernel/random/uuid)" >"$HOSTS/boot_id$1"
	"$mount" -o bind "$HOSTS/boot_id$1" /proc/sys/kernel/random/boot_id
	join_switch "$1"
	echo -n "host$1" >/proc/self/comm
	echo "$$" >"$HOSTS/host$1"
	echo ready
	exec &>/dev/null
	kill -STOP "$$"
}

start_host()
{
	local code reply

	code="set -e; $(declare -p OURS HOSTS SWITCH NETDEV_MTU; declare -f); be_host $1"
	read -r reply < <(setsid unshare --net --uts --ipc --mount /bin/bash -c "$code" </dev/null)
	[[ $reply == ready ]]
}

# $hosts hosts on a bridge. Host 0 has the initial namespaces, which kernel consumers need.
make_cluster()
{
	local n ports='link add switch up type bridge mcast_snooping 0'

	[[ -d /sys/module/rxe_like ]] || modprobe rxe_like
	# Each namespace then sees only its own device.
	rdma system set netns exclusive
	mkdir "$HOSTS"
	echo "$hosts" >"$HOSTS/count"
	echo 1 >"$HOSTS/host0"
	: >"$SWITCH"
	unshare "--net=$SWITCH" true
	# All namespaces share one neighbour table, which by default holds 1024 entries.
	for n in /proc/sys/net/ipv[46]/neigh/default/gc_thresh[23]; do
		echo 16384 >"$n"
	done
	join_switch 0
	for ((n = 0; n < hosts; n++)); do
		((n == 0)) || start_host "$n"
		ports+=$'\n'"link set port$n master switch addrgenmode none"$'\n'"link set port$n up"
		echo "host$n slots=1" >>"$HOSTS/mpi"
		echo "192.0.2.$((n + 1)) host$n" >>"$HOSTS/names"
	done
	nsenter "--net=$SWITCH" ip -batch - <<<"$ports"
	add_names <"$HOSTS/names"
	wait_for port_is_active rl0
	wait_for nsenter "--net=$SWITCH" bash -c '! bridge link | grep -qv "state forwarding"'
}
