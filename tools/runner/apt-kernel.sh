#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: apt-kernel.sh DIR SERIES FLAVOUR...
#
# Unpack a kernel and its headers from apt's archives into DIR, in the layout that host/kernel.py
# describes. It takes the first package linux-image-FLAVOUR that is of SERIES, such as 6.12.
# An empty SERIES matches any.

set -euo pipefail
. "$(dirname "$0")/lib.sh"
. "$RUNNER/apt.sh"

# Drivers for hardware that no guest has. Leaving them out saves most of the unpacking.
UNUSED=(sound drivers/{ata,bluetooth,comedi,gpu,hid,hwmon,iio,infiniband/hw,input,isdn,media}
	drivers/{mmc,mtd,net/{can,'ethernet/[!i]*',phy,usb,wireless},platform,staging,usb,video}
	drivers/{accel,accessibility,firewire,leds,mfd,power,regulator,'scsi/*/*',watchdog}
	net/{bluetooth,mac80211,wireless})

# Sets $meta and $release.
choose_release()
{
	for meta in "${@/#/linux-image-}"; do
		release=$(dependencies_of "$meta" | sed -n 's/^linux-image-\([0-9]\)/\1/p') || continue
		[[ $release != "${series:+$series.}"?* ]] || return 0
	done
	die "apt offers no Linux ${series:-image} here; choose the kernel 'distro' or 'host'"
}

# parts_of PACKAGE...: their dependencies that belong to one kernel version, and theirs in turn.
# Each distribution and release splits a kernel in its own way, and the parts may form a circle.
parts_of()
{
	local known=- parts=

	while [[ $parts != "$known" ]]; do
		known=$parts
		# shellcheck disable=SC2086
		parts=$({ echo "$known"; dependencies_of "$@" $known || true; } |
			grep -E '^linux-.*[0-9]\.[0-9]' | sort -u)
	done
	echo "$parts"
}

unpack_packages()
{
	local package packages jobs=() job

	mapfile -t packages < <(parts_of "$meta" "linux-headers-$release")
	private_apt get download "linux-headers-$release" "${packages[@]}"
	mkdir -p usr/lib
	ln -s usr/lib lib
	for package in *.deb; do
		dpkg-deb --fsys-tarfile "$package" | tar -x --no-same-owner --keep-directory-symlink \
			--exclude=./usr/share "${UNUSED[@]/#/--exclude=kernel/}" &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
	rm -f ./*.deb "lib/modules/$release"/{build,source}
}

# An emulated CPU is slow to decompress, so the host does it once.
expand_modules()
{
	find lib/modules/ -name '*.ko.xz' -print0 | xargs -0r -P"$(nproc)" -n100 unxz
	find lib/modules/ -name '*.ko.zst' -print0 | xargs -0r -P"$(nproc)" -n100 unzstd -q --rm
}

prepare_headers()
{
	local compiler

	ln -s "usr/src/linux-headers-$release" build
	[[ -L build/Makefile ]] || sed -i "s|/usr/src/|$PWD&|" build/Makefile
	# Without this file kbuild makes no BTF, which would need pahole and slow every load.
	rm -f build/vmlinux
	# Debian's headers ask for one version of gcc. If that is not installed, use the default.
	compiler=$(grep -som1 'gcc-[0-9]\+' build/.kernelvariables) || return 0
	command -v "$compiler" >/dev/null || sed -i "s/$compiler/gcc/" build/.kernelvariables
}

require apt-get "apt, or choose the kernel 'host'"
require unxz xz-utils
require unzstd zstd
cd "$1"
series=$2
refresh_package_lists
choose_release "${@:3}"
unpack_packages
prepare_headers
image=boot/vmlinuz-$release
[[ -f $image ]] || image=lib/modules/$release/vmlinuz
ln -s "$image" vmlinuz
expand_modules
