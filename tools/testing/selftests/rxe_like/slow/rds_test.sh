#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# RDS over RDMA, from rl0 to rl1.

. "$(dirname "$0")/../net_lib.sh"

rds()
{
	timeout "$RUN_SECONDS" "$TEST_DIR/helpers/rds" "$1" "$IP0" "$IP1"
	expect_traffic rl0 rl1
}

setup_topology
modprobe rds_rdma
# RDS goes on using a device that is deleted under its connections, and crashes.
defer rmmod rds_rdma
run_cases "rds "{datagrams,write,read,atomic}
