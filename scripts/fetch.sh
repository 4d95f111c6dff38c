#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: fetch.sh kernel KERNEL | default-kernel | kselftest | source
#
# Put something in the cache, unless it is there, and print its directory.
#
#   kernel KERNEL   a guest's kernel; tools/runner/host/kernel.py says how to add one
#   default-kernel  print only the name of the kernel that suits this machine
#   kselftest       the kselftest framework and checkpatch.pl, laid out as in a kernel tree
#   source          the whole source of Linux
#
# The last two are those of 6.12 where apt has it, and otherwise of the distribution's kernel.
# If $LINUX_SOURCE names a source tree, that is used and nothing is fetched.

set -euo pipefail
. "$(dirname "$0")/lib.sh"
# shellcheck source=../tools/runner/apt.sh
. "$RUNNER/apt.sh"

# unpack_source [MEMBER...] DIR
unpack_source()
{
	local members=("${@:1:$#-1}") package=linux-source-6.12

	require apt-get "apt, or set LINUX_SOURCE to a kernel's source tree"
	refresh_package_lists
	[[ $(dependencies_of "$package") ]] || package=$(dependencies_of linux-source)
	mkdir "${!#}/package" && cd "${!#}" &&
		(cd package && private_apt get download "$package" && dpkg-deb -x ./*.deb .) &&
		tar -xf "$(find package -type f -name "$package.tar.*")" --no-same-owner \
			--strip-components=1 --wildcards --no-wildcards-match-slash \
			"${members[@]/#/$package/}" &&
		rm -r package
}

case ${1:-}:${LINUX_SOURCE:+given} in
kernel:*) exec "$RUNNER/cached" kernel "${2:-}" ;;
default-kernel:*) exec "$RUNNER/default-kernel.sh" ;;
kselftest:given | source:given)
	[[ -f $LINUX_SOURCE/tools/testing/selftests/lib.mk ]] ||
		die "LINUX_SOURCE: '$LINUX_SOURCE' is no kernel source tree"
	realpath "$LINUX_SOURCE"
	;;
kselftest:)
	cached kselftest "Fetching the kselftest framework" unpack_source LICENSES \
		scripts/{checkpatch.pl,spelling.txt,const_structs.checkpatch} \
		tools/testing/selftests/{lib.mk,run_kselftest.sh,kselftest,'kselftest*.h'}
	;;
source:) cached source "Fetching the source of Linux" unpack_source ;;
*)
	usage >&2
	exit 2
	;;
esac
