#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: sid.sh COMMAND [ARG...]
#
# Run COMMAND in a cached chroot of Debian sid that shows the current directory. It needs root.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

INNER_CACHE=/root/.cache/rxe_like

# The chroot follows this machine's policy on the age of an archive, and starts no service.
make_root()
{
	"$SCRIPTS/setup.sh" sid
	mmdebstrap --variant=apt --include=make \
		--aptopt="$(apt-config dump Acquire::Check-Valid-Until);" sid "$1"
	printf '#!/bin/sh\nexit 101\n' >"$1/usr/sbin/policy-rc.d"
	chmod +x "$1/usr/sbin/policy-rc.d"
}

# enter ROOT KSELFTEST COMMAND...: in a mount namespace of our own.
enter()
{
	mount --rbind /dev "$1/dev"
	mount -t proc proc "$1/proc"
	mount --bind --mkdir "$PWD" "$1$PWD"
	# It comes from the source of Linux 6.12, which sid does not have.
	mount --bind --mkdir "$2" "$1$INNER_CACHE/kselftest"
	exec chroot "$1" env -C "$PWD" -u XDG_CACHE_HOME HOME=/root LC_ALL=C.UTF-8 \
		PATH=/usr/sbin:/usr/bin "${@:3}"
}

case ${1:--h} in
--enter) enter "${@:2}" ;;
-*) usage; exit ;;
esac
((EUID == 0)) || die "a chroot needs root"
root=$(cached sid make_root)
kselftest=$("$SCRIPTS/fetch.sh" kselftest)
exec unshare --mount "$0" --enter "$root" "$kselftest" "$@"
