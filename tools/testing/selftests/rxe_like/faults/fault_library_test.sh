#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Faults in the calls that reach no driver, rdma_cm's events, and a device's removal, as
# unmodified programs see them. Servers are on rl1, and clients on rl0.

. "$(dirname "$0")/../net_lib.sh"

add_rule()
{
	rxe-like fault add "$1" fail --verb "${@:2}" >/dev/null
	defer rxe-like fault clear "$1"
}

serve()
{
	spawn rping -s -C 1 -a "$IP1" -p "$PORT" &>"$SCRATCH/server"
	wait_for cm_listening "$PORT"
}

ping_once()
{
	timeout 60 rping -c -C 1 -I "$IP0" -a "$IP1" -p "$PORT" 2>&1
}

fired()
{
	[[ $(rxe-like fault show "$1") == *"fired "[1-9]* ]]
}

# client_is_refused VERB WORD...: the client says this. It does not always end.
client_is_refused()
{
	serve
	add_rule rl0 "$1" --errno EMLINK
	spawn rping -c -C 1 -I "$IP0" -a "$IP1" -p "$PORT" &>"$SCRATCH/client"
	wait_for grep "${*:2}" "$SCRATCH/client"
	fired rl0
}

# server_is_refused VERB
server_is_refused()
{
	add_rule rl1 "$1" --errno EMLINK
	expect_match "$(timeout 60 rping -s -a "$IP1" -p "$PORT" 2>&1 || true)" "$1: Too many links"
}

accept_is_refused()
{
	add_rule rl1 rdma_accept --errno EMLINK
	serve
	expect_match "$(ping_once || true)" RDMA_CM_EVENT_REJECTED
	wait_for grep -q 'rdma_accept: Too many links' "$SCRATCH/server"
}

# The server never hears of the first connection, and takes the second.
rejection_is_for_one_connection()
{
	serve
	add_rule rl0 cm_rejected --count 1
	expect_match "$(ping_once || true)" 'RDMA_CM_EVENT_REJECTED, error 8'
	ping_once
}

# The event itself comes after more than a minute. The tests of explore wait for it.
unreachable_peer_hears_nothing()
{
	local before

	serve
	before=$(counter rl1 RxUDP)
	add_rule rl0 cm_unreachable
	spawn rping -c -C 1 -I "$IP0" -a "$IP1" -p "$PORT"
	wait_for counter_exceeds rl1 RxUDP $((before + 1))
	expect_failure grep -qE 'CONNECT ' <<<"$(rdma resource show cm_id link rl1/1)"
	expect_match "$(rxe-like fault show rl0)" 'seen 1 fired 1'
}

# query_is_refused VERB
query_is_refused()
{
	add_rule rl0 "$1"
	expect_failure ibv_devinfo -v -d rl0
	fired rl0
	ibv_devinfo -v -d rl1
}

gid_is_refused()
{
	add_rule rl0 query_gid
	expect_match "$(timeout 60 ibv_rc_pingpong -d rl0 -g 1 2>&1 || true)" "can't read sgid"
}

removal_reaches_rdma_cm()
{
	serve
	defer add_device rl1 rl1v
	rxe-like fault raise rl1 device_removal
	[[ ! -e /sys/class/infiniband/rl1 ]]
	wait_for grep -q 'device removal' "$SCRATCH/server"
}

setup_topology
run_cases "client_is_refused "rdma_{create_id,resolve_addr,resolve_route,connect}" : Too many links" \
	"client_is_refused create_comp_channel ibv_create_comp_channel failed" \
	"client_is_refused get_cq_event Failed to get cq event" \
	"client_is_refused cm_addr_error RDMA_CM_EVENT_ADDR_ERROR, error -31" \
	"client_is_refused cm_route_error RDMA_CM_EVENT_ROUTE_ERROR, error -31" \
	"server_is_refused rdma_"{bind_addr,listen} accept_is_refused rejection_is_for_one_connection \
	unreachable_peer_hears_nothing "query_is_refused query_"{device,port} gid_is_refused \
	removal_reaches_rdma_cm
