#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: install-selftests.sh KDIR BUILD OBJECTS PREFIX
#
# Make BUILD/kselftest, as "make kselftest-install" would in a kernel tree. Programs are
# compiled in OBJECTS against the library under PREFIX, and the test module for KDIR.

set -euo pipefail
. "$(dirname "$0")/lib.sh"
shopt -s nullglob

kdir=$1 build=$2 objects=$3 prefix=$4
source=tools/testing/selftests/rxe_like
framework=$("$SCRIPTS/fetch.sh" kselftest)/tools/testing/selftests
dest=$build/kselftest

selftests()
{
	PKG_CONFIG_PATH=$prefix/lib/pkgconfig make -C "$source" KSELFTEST="$framework" \
		OUTPUT="$objects" \
		USERCFLAGS="-I$prefix/include" USERLDFLAGS="-L$prefix/lib" "$@"
}

rm -rf "$dest"
mkdir -p "$objects" "$dest/rxe_like/kmod"
selftests -s install INSTALL_PATH="$dest/rxe_like"
if [[ -d $source/kmod ]]; then
	"$RUNNER/build-module.sh" "$kdir" "$build" "$source/kmod"
	cp "$build/$source"/kmod/*.ko "$dest/rxe_like/kmod"
fi
cp -R "$framework"/{run_kselftest.sh,kselftest} "$dest"
# A real host may not have the command and the library installed, so lib.sh looks for them here.
cp -a "$prefix" "$dest/rxe_like/usr"
cd "$dest"
for test in rxe_like{,/slow}/*_test{,.sh}; do
	echo "${test%/*}:${test##*/}"
done >kselftest-list.txt
