# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# What the scripts on the host share.

SCRIPTS=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
CACHE=${XDG_CACHE_HOME:-$HOME/.cache}/rxe_like
PATH=$PATH:/usr/sbin:/sbin
export SCRIPTS CACHE

die()
{
	echo "${0##*/}: $*" >&2
	exit "${DIE_STATUS:-1}"
}

# Print the comment that opens the running script, which is its manual.
usage()
{
	sed -n '4,/^$/s/^# \?//p' "$0"
}

# private_apt get|cache ARG...
# apt with package lists of our own: they are fresh, and need no root.
private_apt()
{
	local state=$CACHE/apt

	mkdir -p "$state/lists/partial"
	flock "$state" "apt-$1" -qq -o Dir::State::Lists="$state/lists" -o Dir::Cache="$state" \
		-o Dir::Cache::pkgcache=pkgcache.bin -o APT::Sandbox::User="$(id -un)" "${@:2}"
}

# One unreachable archive need not be the one that we want.
refresh_package_lists()
{
	private_apt get update >&2 || true
}

# dependency_of PACKAGE PATTERN
dependency_of()
{
	private_apt cache depends "$1" | awk '/Depends:/ { print $2 }' | grep -m1 -- "$2" ||
		die "apt knows no package $1; is this Debian 12?"
}

# package_contents PACKAGE: write its files to standard output, as a tar archive.
package_contents()
(
	dir=$(mktemp -d)
	trap 'rm -rf "$dir"' EXIT
	cd "$dir" && private_apt get download "$1" >&2 && dpkg-deb --fsys-tarfile ./*.deb
)
