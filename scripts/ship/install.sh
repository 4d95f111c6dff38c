#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: install.sh KERNEL
#
# Check "make install" and "make uninstall" from a fresh clone, in a guest. The host compiles.

set -euo pipefail
here=$(dirname "$(realpath "$0")")

if [[ $1 == --in-guest ]]; then
	# shellcheck source=device.sh
	. "$here/device.sh"
	expect_failure modinfo rxe_like
	make -s install KDIR="$2"
	expect_working_device
	make -s uninstall KDIR="$2"
	expect_nothing_of_ours /usr/local/{bin,include,lib,share} "/lib/modules/$(uname -r)/updates"
	# A prefix that bears our name can still hold the user's files.
	install -D /dev/null /opt/rxe_like/theirs
	make -s uninstall KDIR="$2" PREFIX=/opt/rxe_like
	ls /opt/rxe_like/theirs
	echo "make install works, and make uninstall leaves nothing behind."
	exit
fi

kdir=$("$here/../fetch.sh" kernel "$1")/build
clone=$(mktemp -d)
trap 'rm -rf "$clone"' EXIT
git clone -q "file://$(git rev-parse --show-toplevel)" "$clone"
cd "$clone"
env -u MAKEFLAGS -u O make -s -j"$(nproc)" KDIR="$kdir"
"$here/../guest.sh" --kernel "$1" --timeout 3600 -- "$here/install.sh" --in-guest "$kdir"
