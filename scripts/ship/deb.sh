#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: deb.sh KERNEL DIR
#
# Check the packages in DIR, as root: install them in a new Debian root, boot a guest on it and
# use a device there, and purge them. apt runs in a chroot, as DKMS is too slow when emulated.

set -euo pipefail
here=$(dirname "$(realpath "$0")")
# shellcheck source=device.sh
. "$here/device.sh"

if [[ $1 == --in-guest ]]; then
	expect_working_device
	exit
fi

in_root()
{
	unshare --mount --pid --fork --root="$root" --mount-proc \
		env -i PATH=/usr/sbin:/usr/bin DEBIAN_FRONTEND=noninteractive "$@"
}

release=$(ls "$("$here/../fetch.sh" kernel "$1")/lib/modules")
root=$SCRATCH/root
mmdebstrap --variant=apt --include="linux-headers-$release,linux-image-$release,tiny-initramfs" \
	--include=pkgconf,rdmacm-utils bookworm "$root"
expect_nothing_of_ours "$root"

cp "$2"/*.deb "$root/tmp"
in_root sh -c 'apt-get update && apt-get install -y --no-install-recommends /tmp/*.deb && rm /tmp/*.deb'
expect_match "$(in_root dkms status)" 'rxe-like.*installed'
"$here/../guest.sh" --kernel "$1" --root "$root" \
	--module "$root$(in_root modinfo -k "$release" -n rxe_like)" -- "$here/deb.sh" --in-guest

in_root apt-get purge -y '*rxe-like*'
expect_nothing_of_ours "$root"
echo "The packages install, work and leave nothing behind."
