#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Every QP and CQ that is advertised, 1,048,576 regions, 4,194,303 completions and 2 GiB messages.

. "$(dirname "$0")/../lib.sh"

scale()
{
	timeout 1500 "$TEST_DIR/helpers/scale" "$@"
}

qps() { scale qps mthca; }
cqs() { scale cqs; }
mrs() { scale mrs; }
cqes() { scale cqes "$@"; }
message() { scale message; }

setup_topology
run_cases qps cqs mrs cqes "cqes mthca" message
