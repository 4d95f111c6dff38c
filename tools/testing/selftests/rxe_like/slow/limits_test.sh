#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# 65,536 QPs, 1,048,576 regions, 4,194,303 completions and 2 GiB messages.

. "$(dirname "$0")/../lib.sh"

scale()
{
	timeout 1500 "$TEST_DIR/helpers/scale" "$@"
}

# The provider maps two rings for each QP.
qps()
{
	defer sysctl -q "vm.max_map_count=$(</proc/sys/vm/max_map_count)"
	sysctl -q vm.max_map_count=262144
	scale qps mthca
}

mrs() { scale mrs; }
cqes() { scale cqes "$@"; }
message() { scale message; }

setup_topology
run_cases qps mrs cqes "cqes mthca" message
