#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# tools/runner/bare-guest, with the kernels in scripts/kernels to choose from as well.

. "$(dirname "$0")/lib.sh"
exec "$RUNNER/bare-guest" "$@"
