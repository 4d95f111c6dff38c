#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: add-to-kernel.sh TREE
#
# Copy the driver into the Linux source in TREE, as drivers/infiniband/sw/rxe_like, with its
# selftests. Run it again to bring the copy up to date.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

[[ $# == 1 && $1 != -* ]] || { usage >&2; exit 2; }
[[ -f $1/drivers/infiniband/sw/Makefile ]] || die "'$1' is not a Linux source tree"
top=${SCRIPTS%/*}
driver=drivers/infiniband/sw/rxe_like
selftests=tools/testing/selftests/rxe_like

# add_line FILE AFTER_PATTERN LINE
add_line()
{
	grep -qxF "$3" "$1" || sed -i "\\|$2|a $3" "$1"
	grep -qxF "$3" "$1" || die "found no place in $1 for: $3"
}

cd "$1"
rm -rf "$driver" "$selftests"
cp -R "$top/rxe_like" "$driver"
cp "$top/Kconfig" "$driver"
add_line drivers/infiniband/Kconfig sw/rxe/Kconfig "source \"$driver/Kconfig\""
add_line drivers/infiniband/sw/Makefile CONFIG_RDMA_RXE\) \
	"obj-\$(CONFIG_RDMA_RXE_LIKE)"$'\t\t+= rxe_like/'

cp -R "$top/$selftests" "$selftests"
cp -R "$top/examples" "$top"/docs/testing/{check,faults}.md "$top/tools/wireshark/rxe_like.lua" \
	"$top/tools/runner/guest/network.sh" "$top"/scripts/modprobe.d/*.conf "$selftests"
sed -i -e "s|^DRIVER ?= .*|DRIVER ?= ../../../../$driver|" \
	-e 's|^EXAMPLES ?= .*|EXAMPLES ?= examples|' \
	-e '/^TEST_FILES += .*network.sh$/d' \
	-e 's|^RECIPES ?= .*|RECIPES ?= faults.md|' \
	-e 's|^DISSECTOR ?= .*|DISSECTOR ?= rxe_like.lua|' \
	-e 's|[./]*/scripts/modprobe.d/||' "$selftests/Makefile"
add_line tools/testing/selftests/Makefile '^TARGETS += rtc$' 'TARGETS += rxe_like'
