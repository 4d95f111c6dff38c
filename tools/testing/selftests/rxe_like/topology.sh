#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: topology.sh COMMAND [ARG...]
#
# Run COMMAND while the standard topology, drawn in lib.sh, is up.

. "$(dirname "$0")/lib.sh"

setup_topology
"$@" || exit
