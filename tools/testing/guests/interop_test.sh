#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# rxe_like in one guest against rdma_rxe in another, each as the client of the other.
# $GUEST starts a guest.

. "$(dirname "$0")/../selftests/rxe_like/lib.sh"

PROGRAMS=(rping ib_{send,write,read,atomic}_bw)

# boot_end TYPE PEER_TYPE --listen|--connect
boot_end()
{
	"$GUEST" --cpus 1 --memory 1024 --append slub_debug=FZP --output "$SCRATCH" \
		--env "RXE_LIKE_TYPE=$1" "$3" "$SCRATCH/cable" -- \
		"$(dirname "$0")/interop_end.sh" "$SCRATCH" "$2" "${PROGRAMS[@]}" &>"$SCRATCH/$1.log"
	touch "$SCRATCH/$1.clean"
}

guest_ends_cleanly()
{
	cat "$SCRATCH/$1.log"
	[[ -e $SCRATCH/$1.clean ]]
}

# passes PROGRAM CLIENT_TYPE SERVER_TYPE
passes()
{
	cat "$SCRATCH/$1".{"client.$2","server.$3"}
	[[ -e $SCRATCH/$1.client.$2.ok && -e $SCRATCH/$1.server.$3.ok ]]
}

spawn boot_end rxe_like rxe --listen
spawn boot_end rxe rxe_like --connect
wait

cases=()
for program in "${PROGRAMS[@]}"; do
	cases+=("passes $program "{"rxe_like rxe","rxe rxe_like"})
done
run_cases "${cases[@]}" "guest_ends_cleanly "{rxe_like,rxe}
