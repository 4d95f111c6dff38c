#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: coverage.sh DIR
#
# Print the module's line coverage, and the lines never run, from all that watch.sh left in DIR.

set -euo pipefail

# DIR/GUEST/PATH.gcda holds the counts for the object that was compiled as /PATH.o.
find "$1" -name '*.gcda' -printf '%P\0' | while IFS= read -rd '' counts; do
	object=/${counts#*/}
	ln -sf "${object%.gcda}.gcno" "$1/${counts%.gcda}.gcno"
done
gcovr --root "$1/../rxe_like" "$1"
