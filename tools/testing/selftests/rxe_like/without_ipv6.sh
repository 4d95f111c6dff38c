#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# A test for a kernel that was booted with ipv6.disable=1.

. "$(dirname "$0")/hosts_lib.sh"

ipv4()
{
	rping_hosts 1 "$NET.1" 2 "$NET.2"
	stream rlh1 rlh2 rlh1 rlh1
}

# The RDMA core makes GID 0, a link-local IPv6 address, all the same. It then refuses to use it.
default_gid()
{
	expect_match "$(expect_failure stream rlh1/0 rlh2/0 2>&1)" 'Address family not supported'
}

[[ ! -d /proc/sys/net/ipv6 ]] || fail "this kernel has IPv6"
join_hosts 1 2
run_cases ipv4 default_gid
