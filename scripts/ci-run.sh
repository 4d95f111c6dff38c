#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: ci-run.sh [--explore] [OPTION...] [--] COMMAND [ARG...]
#
# "rxe-like run" or "rxe-like explore" from a bare checkout: install and build what it needs first.

set -euo pipefail
. "$(dirname "$0")/lib.sh"

subcommand=run
[[ ${1:-} != --explore ]] || { subcommand=explore && shift; }
"$SCRIPTS/setup.sh" build guest </dev/null
env -u MAKEFLAGS make -s -C "$SCRIPTS/.." O="${O:-build}" stage </dev/null >&2
exec "$(cd "$SCRIPTS/.." && realpath "${O:-build}")/stage/usr/bin/rxe-like" "$subcommand" "$@"
