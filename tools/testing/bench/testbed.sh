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

	figure=$("${@:3}") || figure=failed
	echo "$1 $2 ${figure##*[[:space:]]}"
}

# Step: save_symbols FILE
save_symbols()
{
	cat /proc/kallsyms >"$1"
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

ulimit -l unlimited
modprobe -a ib_uverbs rdma_ucm
create_link
trap 'unload; remove_link' EXIT
# shellcheck source=/dev/null
. "$1"
