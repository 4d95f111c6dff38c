#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: guest-selftests.sh DIR [COLLECTION:TEST ARGUMENTS]...
#
# In the guest: run these tests, which are installed in DIR, and time each.

set -o pipefail
shopt -s nullglob

dir=$1 selection=()
shift
while (($#)); do
	name=${1#*:}
	name=${name//[^[:alnum:]]/_}
	export "KSELFTEST_${name^^}_ARGS=$2"
	selection+=(-t "$1")
	shift 2
done

# Linux patches itself as it boots too, so it has run on one CPU until this module is there.
[[ $(uname -m) != x86_64 ]] || insmod "$dir/rxe_like/kmod/stale_int3.ko" || exit
tee /sys/devices/system/cpu/cpu[1-9]*/online <<<1 >/dev/null

# run_kselftest.sh is slow to start in an emulator, so one call runs all the tests.
"$dir/run_kselftest.sh" "${selection[@]}" | while IFS= read -r line; do
	printf '%s\n' "$line"
	case $line in
	'# selftests: '*)
		start=$SECONDS name=${line##* }
		# The name goes to the console too, so that a kernel warning can be traced to its test.
		echo "<4>${line#\# }" >/dev/kmsg
		;;
	'ok '* | 'not ok '*) echo "# time: $((SECONDS - start)) s $name" ;;
	esac
done
