#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: programs.sh PLAN
#
# In the guest of "rxe-like run": run PLAN, a list of calls to the steps below. They time stock
# programs, each as a server and a client, and print microseconds for each operation.

set -euo pipefail

declare -A LINK_TYPE=([rxe_like]=rxe_like [rdma_rxe]=rxe)
loaded=rxe_like port=18600 server_device=rl1 launcher=()

# Step: load DRIVER
load()
{
	[[ $1 != "$loaded" ]] || return 0
	printf 'link delete rl%s\n' 0 1 | rdma -b -
	rmmod "$loaded"
	modprobe "$1"
	loaded=$1
	printf "link add rl%s type ${LINK_TYPE[$1]} netdev rl%sv\n" 0 0 1 1 | rdma -b -
}

# Step: record PEER ROW COMMAND...
record()
{
	local figure

	port=$((port + 16))
	figure=$("${@:3}") || figure=failed
	echo "$1 $2 $figure"
}

# pairs N PROGRAM [ARG...]: run N servers and N clients at once, and print what the clients do.
pairs()
{
	local command=(timeout 300 "${launcher[@]}" "${@:2}") n clients=()

	for ((n = port; n < port + $1; n++)); do
		"${command[@]}" -d "$server_device" -p "$n" >/dev/null &
	done
	until (($(ss -Hltn "sport >= $port" | wc -l) >= $1)); do
		[[ $(jobs -pr) ]] || return
		sleep 0.1
	done
	for ((n = port; n < port + $1; n++)); do
		"${command[@]}" -d rl0 -p "$n" 127.0.0.1 &
		clients+=($!)
	done
	wait "${clients[@]}" && wait
}

# mean EXPRESSION: of each line for which that is a number. perftest sometimes prints "inf".
mean()
{
	awk "{ x = $1 } x ~ /[0-9]/ { sum += x; n++ } END { if (!n) exit 1; print sum / n }"
}

# The rest are commands for record. pingpong PAIRS ITERATIONS [ARG...]
pingpong()
{
	# shellcheck disable=SC2016
	pairs "$1" ibv_rc_pingpong -g 1 -s 64 -n "${@:2}" | mean '/usec.iter/ ? $(NF - 1) : ""'
}

# write_lat PAIRS ITERATIONS. perftest gives the time one way.
write_lat()
{
	# shellcheck disable=SC2016
	pairs "$1" ib_write_lat -F -x 1 -n "$2" --output=latency | mean 'NF == 1 ? 2 * $1 : ""'
}

# write_bw ITERATIONS. perftest gives MiB a second.
write_bw()
{
	# shellcheck disable=SC2016
	pairs 1 ib_write_bw -F -x 1 -s 65536 -n "$1" --noPeak --output=bandwidth |
		mean 'NF == 1 ? 62500 / $1 : ""'
}

# turns WORKLOAD WRITES ITERATIONS
turns()
{
	# shellcheck disable=SC2016
	timeout 300 "${launcher[@]}" "$1" -d "$2" -n "$3" turns 192.0.2.{1,2} | mean '$1 / 1000'
}

# allreduce PROGRAM ITERATIONS
allreduce()
{
	timeout 600 mpirun "$@"
}

# Each of these runs a command for record under some condition.
in_one_device()
{
	server_device=rl0 "$@"
}

checked()
{
	local launcher=(rxe-like check --)

	"$@" 2>/dev/null
}

# then_undo UNDO COMMAND...: a trap would not do, as bash 5.2 can skip it in a substitution.
then_undo()
{
	local status=0

	"${@:2}" || status=$?
	$1
	return "$status"
}

without_shortcut()
{
	rxe-like set rl0 shortcut off
	then_undo 'rxe-like set rl0 shortcut on' "$@"
}

with_idle_rule()
{
	rxe-like fault add rl0 drop --qp 16777215 >/dev/null
	then_undo 'rxe-like fault clear rl0' "$@"
}

# beside WATCHER COMMAND...
beside()
{
	# shellcheck disable=SC2086
	$1 &>/dev/null &
	sleep 2
	then_undo "kill $!" "${@:2}"
}

ulimit -l unlimited
# shellcheck source=/dev/null
. "$1"
load rxe_like
