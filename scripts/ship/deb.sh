#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: deb.sh KERNEL DIR
#
# Check the packages in DIR, as root. In a guest whose root holds only their dependencies,
# install them, use a device and purge them. DKMS compiles under emulation, which is slow.

set -euo pipefail
here=$(dirname "$(realpath "$0")")

if [[ $1 == --in-guest ]]; then
	. "$here/device.sh"
	places=(/etc /usr/{bin,include,lib,share,src} /var/lib/dkms)
	expect_nothing_of_ours "${places[@]}"
	apt-get install -y --no-install-recommends "$2"/*.deb
	expect_match "$(dkms status)" 'rxe-like.*installed'
	expect_working_device
	apt-get purge -y '*rxe-like*'
	expect_nothing_of_ours "${places[@]}"
	echo "The packages install, work and leave nothing behind."
	exit
fi

root=$(mktemp -d)
trap 'rm -rf --one-file-system "$root"' EXIT
chmod 755 "$root"
needed=$(for deb in "$2"/*.deb; do dpkg-deb -f "$deb" Depends; done |
	 sed 's/ *([^)]*)//g' | tr -s ', ' '\n' | grep -v rxe-like | sort -u | paste -sd,)
mmdebstrap --variant=apt --include="$needed,libelf1,pkgconf,rdmacm-utils" bookworm "$root"
"$here/../guest.sh" --kernel "$1" --root "$root" --share "$2" --timeout 7200 \
	--env DEBIAN_FRONTEND=noninteractive -- "$here/deb.sh" --in-guest "$2"
