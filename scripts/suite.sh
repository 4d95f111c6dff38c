#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: suite.sh [--root] [--without-apt] 12|13|sid COMMAND [ARG...]
#
# Run COMMAND in a cached chroot of that Debian suite, in the current directory. The chroot has
# the packages for "make test". COMMAND runs as an ordinary user, with O=build/SUITE.
# This script needs root.
#
#   --root         run COMMAND as root
#   --without-apt  use a temporary copy of the chroot, from which apt and dpkg are removed

set -euo pipefail
. "$(dirname "$0")/lib.sh"

declare -A CODENAME=([12]=bookworm [13]=trixie [sid]=sid)
FLAGS='--root --without-apt'
TESTER=4791
user=$TESTER without_apt=

parse_option()
{
	case $1 in
	--root) user=0 ;;
	--without-apt) without_apt=1 ;;
	*) die "unknown option $1; try --help" ;;
	esac
}

# The chroot follows this machine's policy on the age of an archive, and starts no service.
# make_root CODENAME DIR
make_root()
{
	"$SCRIPTS/setup.sh" suite
	mmdebstrap --variant=apt --include=make --dpkgopt=force-unsafe-io \
		--aptopt="$(apt-config dump Acquire::Check-Valid-Until);" "$1" "$2"
	install /dev/stdin "$2/usr/sbin/policy-rc.d" <<<$'#!/bin/sh\nexit 101'
}

# enter UID COMMAND...
enter()
{
	local home=/home/tester

	(($1)) || home=/root
	# shellcheck disable=SC2016
	unshare --mount sh -ec '
		mount --bind "$0" "$0"
		mount --rbind /dev "$0/dev"
		mount -t proc proc "$0/proc"
		mount --bind --mkdir "$PWD" "$0$PWD"
		exec chroot "$@"' "$root" --userspec="$1:$1" "$root" \
		env -C "$PWD" -u XDG_CACHE_HOME -u RUNNER -u TMPDIR HOME="$home" LC_ALL=C.UTF-8 \
		PATH=/usr/sbin:/usr/bin O="build/$suite" "${@:2}"
}

add_tester()
{
	mkdir -p "$root/home/tester" "build/$suite"
	chown "$TESTER:$TESTER" "$root/home/tester" "build/$suite"
	grep -q ^tester: "$root/etc/passwd" ||
		echo "tester:*:$TESTER:$TESTER::/home/tester:/bin/sh" >>"$root/etc/passwd"
}

# The copy is made of hard links, and has an empty cache.
remove_apt()
{
	local copy

	copy=$(mktemp -d "$root.XXXXXX")
	cp -al "$root/." "$copy"
	root=$copy
	trap 'rm -rf --one-file-system "$root"' EXIT
	rm -rf "$root"/usr/{bin,sbin,lib}/{apt,dpkg}* "$root"/{etc,var/lib}/{apt,dpkg} \
		"$root/home/tester/.cache"
}

parse_options "$@"
((${#command[@]} > 1)) || { usage >&2; exit 2; }
suite=${command[0]}
[[ -v CODENAME[$suite] ]] || die "no suite '$suite'; choose from: 12 13 sid"
((EUID == 0)) || die "a chroot needs root"
root=$(cached "roots/$suite" "Making a root of Debian $suite" make_root "${CODENAME[$suite]}")
add_tester
enter 0 "$SCRIPTS/setup.sh" build guest test </dev/null
[[ ! $without_apt ]] || remove_apt
enter "$user" "${command[@]:1}"
