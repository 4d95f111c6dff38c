#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: testbed.sh PLAN
#
# Run PLAN, a list of calls to the steps below, as root on the machine under test.
#
#   device bench0 -- benchveth0 192.0.2.1 ===== 192.0.2.2 benchveth1 -- device bench1
#
# Both ends are in the initial namespace, as rdma_rxe works nowhere else.

set -eu

ADDRESSES=(192.0.2.1 192.0.2.2)
TABLE=4791
PERFTEST_PORT=18515
NQN=nqn.2024-01.example:rxe-like-bench
SUBSYSTEM=/sys/kernel/config/nvmet/subsystems/$NQN
NVME_PORT=/sys/kernel/config/nvmet/ports/4792
declare -A LINK_TYPE=([rxe_like]=rxe_like [rdma_rxe]=rxe [siw]=siw)
loaded='' lossy=0

# Policy rules ahead of the local table send each address out through its own end.
create_link()
{
	local end

	ip link add benchveth0 type veth peer name benchveth1
	for end in 0 1; do
		echo 1 >"/proc/sys/net/ipv4/conf/benchveth$end/accept_local"
		ip -batch - <<-END
			link set benchveth$end addrgenmode none
			link set benchveth$end up
			address add ${ADDRESSES[end]}/24 dev benchveth$end
			route add default dev benchveth$end table $((TABLE + end))
			rule add pref 0 iif lo from ${ADDRESSES[end]} to ${ADDRESSES[!end]} \
				table $((TABLE + end))
		END
	done
	ip rule del pref 0 table local
	ip rule add pref 0 table local
}

remove_link()
{
	ip link del benchveth0
	ip rule del table $TABLE
	ip rule del table $((TABLE + 1))
}

unload()
{
	[[ $loaded ]] || return 0
	rdma link delete bench0
	rdma link delete bench1
	rmmod "$loaded"
	loaded=
}

# Step: load DRIVER [FILE]
load()
{
	local end

	unload
	if (($# > 1)); then
		modinfo -F depends "$2" | tr , '\n' | xargs modprobe -a
		insmod "$2"
	else
		modprobe "$1"
	fi
	loaded=$1
	for end in 0 1; do
		rdma link add "bench$end" type "${LINK_TYPE[$1]}" netdev "benchveth$end"
	done
}

# Step: shape MTU LOSS_PERCENT
# Without segmentation offload, netem loses single packets, whoever sends them.
shape()
{
	local dev

	for dev in benchveth0 benchveth1; do
		ip link set "$dev" mtu "$1" gso_max_segs $(($2 ? 1 : 65535))
		((!lossy)) || tc qdisc del dev "$dev" root
		((!$2)) || tc qdisc add dev "$dev" root netem loss "$2%" limit 100000
	done
	lossy=$2
}

# Step: record PEER ROW COMMAND...
# The figure is the last word that COMMAND prints.
record()
{
	local figure

	# The kernel may still be freeing the previous row's objects.
	sleep 1
	figure=$("${@:3}") || figure=failed
	echo "$1 $2 ${figure##*[[:space:]]}"
}

# Step: save_symbols FILE
save_symbols()
{
	cat /proc/kallsyms >"$1"
}

# A command for record: without_shortcut COMMAND...
without_shortcut()
{
	local status=0

	echo off | tee /sys/class/infiniband/bench[01]/shortcut >/dev/null
	"$@" || status=$?
	echo on | tee /sys/class/infiniband/bench[01]/shortcut >/dev/null
	return "$status"
}

# A command for record: perftest SERVER_DEVICE PROGRAM [ARG...]
# Its two processes spin. At idle priority they do not starve a driver's own threads.
perftest()
{
	local command=(timeout 120 chrt --idle 0 "${@:2}" -F -x 1 -p "$PERFTEST_PORT")
	local server status=0

	"${command[@]}" -d "$1" >/dev/null &
	server=$!
	until [[ $(ss -Hltn "sport = $PERFTEST_PORT") ]]; do
		kill -0 "$server" || return
		sleep 0.1
	done
	"${command[@]}" -d bench0 127.0.0.1 || {
		status=$?
		kill "$server"
	}
	wait "$server" && return "$status"
}

# offer_disk FILE
offer_disk()
{
	modprobe -a nvmet-rdma nvme-rdma
	mountpoint -q /sys/kernel/config || mount -t configfs none /sys/kernel/config
	mkdir $SUBSYSTEM{,/namespaces/1} $NVME_PORT
	echo 1 >$SUBSYSTEM/attr_allow_any_host
	echo -n "$1" >$SUBSYSTEM/namespaces/1/device_path
	echo 1 >$SUBSYSTEM/namespaces/1/buffered_io
	echo 1 >$SUBSYSTEM/namespaces/1/enable
	echo rdma >$NVME_PORT/addr_trtype
	echo ipv4 >$NVME_PORT/addr_adrfam
	echo "${ADDRESSES[1]}" >$NVME_PORT/addr_traddr
	echo 4420 >$NVME_PORT/addr_trsvcid
	ln -s $SUBSYSTEM $NVME_PORT/subsystems/
}

# Goes by the subsystem's name, since the workload must never write to one of the machine's disks.
find_disk()
{
	local subsystem disk

	for _ in {1..100}; do
		subsystem=$(grep -lsx $NQN /sys/class/nvme-subsystem/*/subsysnqn) &&
			disk=$(compgen -G "${subsystem%/*}/nvme*n1") && [[ -b /dev/${disk##*/} ]] &&
			echo "/dev/${disk##*/}" && return
		sleep 0.1
	done
	return 1
}

# A command for record: on_nvme COMMAND...
# COMMAND's standard input is a disk on bench0, which an NVMe target on bench1 keeps in memory.
on_nvme()
{
	local image disk controller status=0

	image=$(mktemp -p /dev/shm)
	truncate -s 16M "$image"
	offer_disk "$image"
	echo "transport=rdma,nqn=$NQN,host_traddr=${ADDRESSES[0]},traddr=${ADDRESSES[1]}" \
		>/dev/nvme-fabrics && disk=$(find_disk) && "$@" <>"$disk" || status=$?
	controller=$(grep -lsx $NQN /sys/class/nvme/*/subsysnqn) &&
		echo 1 >"${controller%/*}/delete_controller"
	rm $NVME_PORT/subsystems/$NQN "$image"
	rmdir $SUBSYSTEM{/namespaces/1,} $NVME_PORT
	return "$status"
}

ulimit -l unlimited
modprobe -a ib_uverbs rdma_ucm
create_link
trap 'unload; remove_link' EXIT
# shellcheck source=/dev/null
. "$1"
