#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# The commands and the changes of docs/start/tutorial.md, as they stand there.

. "$(dirname "$0")/../explore_lib.sh"

tutorial()
{
	local top=$HERE/../../..

	cp "$top/examples/greet.c" .
	python3 "$HERE/slow/tutorial.py" "$top/docs/start/tutorial.md" "${RUN[0]}" "${RUN[@]:2}"
}

run_cases tutorial
