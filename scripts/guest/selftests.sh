#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: selftests.sh DIR [COLLECTION:TEST ARGUMENTS]...
#
# In the guest: run and time each of these tests, which are installed in DIR.

dir=$1
shift
while (($#)); do
	start=$SECONDS
	name=${1#*:}
	name=${name//[^[:alnum:]]/_}
	# To the console too, so that a kernel warning can be traced to its test.
	echo "<4>selftests: $1" >/dev/kmsg
	env "KSELFTEST_${name^^}_ARGS=$2" "$dir/run_kselftest.sh" -t "$1" || exit
	echo "# time: $((SECONDS - start)) s ${1#*:}"
	shift 2
done
