# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# Rounds of teardown under traffic, on top of net_lib.sh. The two settings are those of common/seeded.h.

RXE_LIKE_SEED=${RXE_LIKE_SEED:-1} RXE_LIKE_SECONDS=${RXE_LIKE_SECONDS:-0}

run_round()
{
	open_scope
	RANDOM=$((RXE_LIKE_SEED * 1000 + round))
	"$@"
}

# storm FUNCTION [ARG...]: once, or for RXE_LIKE_SECONDS. The module must unload afterwards.
storm()
{
	local start=$SECONDS round=0

	while ((round == 0 || SECONDS - start < RXE_LIKE_SECONDS)); do
		(run_round "$@")
		round=$((round + 1))
	done
	echo "$round rounds in $((SECONDS - start)) s, seed $RXE_LIKE_SEED"
	unload rxe_like
}

pause_at_random()
{
	sleep "0.0$((RANDOM % 100))"
}

# removing DEVICE COMMAND...: the device must go, however long its users stay.
removing()
{
	local start=${EPOCHREALTIME/./}

	"${@:2}"
	wait_for test ! -e "/sys/class/infiniband/$1"
	echo "removal took $(((${EPOCHREALTIME/./} - start) / 1000)) ms"
}

slab_kib()
{
	echo 3 >/proc/sys/vm/drop_caches
	awk '$1 == "SUnreclaim:" { print $2 }' /proc/meminfo
}

slab_is_below()
{
	(($(slab_kib) < $1))
}

resources_are()
{
	[[ $(rdma resource show) == "$1" ]]
}

# connections ROUNDS: over 10,000 of them, a leak of 105 bytes a round shows.
connections()
{
	local resources slab

	setup_topology
	resources=$(rdma resource show)
	"$TEST_DIR/helpers/reconnect" $(($1 / 10)) "$IP0" "$IP1"
	slab=$(slab_kib)
	"$TEST_DIR/helpers/reconnect" "$1" "$IP0" "$IP1"
	wait_for resources_are "$resources"
	wait_for slab_is_below $((slab + 1024))
	echo "unreclaimable slab: $slab KiB before $1 rounds, $(slab_kib) KiB after"
}
