#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: tap.sh 'PROGRAM [ARG...]'...
#
# Run each as one TAP case. Its output is shown only if it fails.

status=0 number=0
echo "TAP version 13"
echo "1..$#"
for line; do
	read -ra command <<<"$line"
	if ! output=$("${command[@]}" 2>&1); then
		tail -n 60 <<<"$output" | sed 's/^\(# \)\?/# /'
		echo -n 'not '
		status=1
	fi
	echo "ok $((++number)) ${command[0]##*/}"
done
exit $status
