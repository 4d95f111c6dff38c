#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: in-tree.sh DIR
#
# Check add-to-kernel.sh: use it on a copy of Linux 6.12 in DIR, and compile the driver there.

set -euo pipefail
. "$(dirname "$0")/../lib.sh"

source=$("$SCRIPTS/fetch.sh" source)
rm -rf "$1"
mkdir -p "$1"
cp -a "$source/." "$1"
"$SCRIPTS/add-to-kernel.sh" "$1"

cd "$1"
unset MAKEFLAGS O
{
	printf 'CONFIG_%s=y\n' 64BIT SMP MODULES NET INET NETDEVICES NET_CORE
	cat tools/testing/selftests/rxe_like/config
} >wanted.config
make -s KCONFIG_ALLCONFIG=wanted.config allnoconfig
grep -x CONFIG_RDMA_RXE_LIKE=m .config
make -s drivers/infiniband/sw/
grep rxe_like/rxe_like drivers/infiniband/sw/modules.order
echo "The driver compiles in the tree."
