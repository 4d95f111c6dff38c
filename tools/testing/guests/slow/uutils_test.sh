#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The runner's tests with uutils in the place of GNU's coreutils, as on Ubuntu 25.10 and later.
# $UUTILS names its program, if that is not "coreutils". The guest sees the same mounts.

HERE=$(dirname "$0")

if [[ ! ${UUTILS_MOUNTED:-} ]]; then
	((EUID == 0)) || as_user=(--map-current-user --keep-caps)
	UUTILS_MOUNTED=1 exec unshare --mount "${as_user[@]}" "$0" "$@"
fi
. "$HERE/../../selftests/rxe_like/lib.sh"

UUTILS=$(command -v "${UUTILS:-coreutils}") || fail "install the package rust-coreutils"
[[ $("$UUTILS" --version 2>&1 || true) =~ ^coreutils\ (0\.[1-9]|[1-9]) ]] ||
	skip "uutils before 0.1 is no distribution's coreutils; use make test-sid, or set UUTILS"
# stdbuf needs a library that an unpacked $UUTILS does not find, and the runner does not use it.
for name in $("$UUTILS" --list | grep -vx stdbuf); do
	[[ ! -f /usr/bin/$name || -L /usr/bin/$name ]] || mount --bind "$UUTILS" "/usr/bin/$name"
done

passes()
{
	dd --version | grep uutils
	"$HERE/../$1_test.sh"
}

run_cases 'passes '{run,verdict,runner,cluster}
