#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: ci-run.sh [OPTION...] [--] COMMAND [ARG...]
#
# "rxe-like run" from a bare checkout: install and build what it needs first.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

"$SCRIPTS/setup.sh" build guest
env -u MAKEFLAGS make -s -C "$SCRIPTS/.." O=build tools >&2
exec "$SCRIPTS/../build/rxe-like/rxe-like" run "$@"
