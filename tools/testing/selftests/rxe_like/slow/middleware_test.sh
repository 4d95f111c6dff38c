#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# libfabric, UCX and Open MPI, from rl0 to rl1. They are told which device and transport to use,
# and nothing else. Each case has new devices, whose counters start from zero.

. "$(dirname "$0")/../net_lib.sh"

# libfabric PROVIDER ENDPOINT_TYPE SIZE
libfabric()
{
	local pingpong=(fi_pingpong -p "$1" -e "$2" -S "$3" -I 10 -c)

	setup_topology
	start_server "${pingpong[@]}" -d rl1 -B "$PORT"
	wait_for listening "$PORT"
	run_client "${pingpong[@]}" -d rl0 -P "$PORT" "$IP1"
	expect_traffic rl0 rl1
}

# ucx TRANSPORTS TEST SIZE
ucx()
{
	export UCX_TLS=$1
	setup_topology
	start_server env UCX_NET_DEVICES=rl1:1 ucx_perftest -p "$PORT"
	wait_for listening "$PORT"
	run_client env UCX_NET_DEVICES=rl0:1 ucx_perftest -p "$PORT" 127.0.0.1 -t "$2" -s "$3" \
		-n 20 -w 2 -f
	expect_traffic rl0 rl1
	expect_eq "$(counter rl1 ip6InPkts)" 0 "IPv6 packets"
}

# open_mpi TRANSPORTS
open_mpi()
{
	local program=$SCRATCH/mpi_exchange

	setup_topology
	[[ -x $program ]] || mpicc -o "$program" "$TEST_DIR/slow/mpi_exchange.c"
	UCX_TLS=$1,self timeout "$RUN_SECONDS" mpirun --allow-run-as-root --oversubscribe \
		--mca pml ucx --mca pml_ucx_tls any --mca pml_ucx_devices any --mca btl self \
		-np 1 -x UCX_NET_DEVICES=rl0:1 "$program" : -np 1 -x UCX_NET_DEVICES=rl1:1 "$program"
	expect_traffic rl0 rl1
}

run_cases "libfabric "{"verbs msg","verbs;ofi_rxm rdm"}" "{64,1048576} \
	"ucx rc_verbs,ud_verbs "{"tag_bw 65536","ucp_get 65536","ucp_fadd 8"} \
	"ucx ud_verbs tag_bw 65536" "open_mpi "{rc_verbs\,ud_verbs,ud_verbs}
