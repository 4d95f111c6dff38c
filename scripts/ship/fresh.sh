#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: fresh.sh
#
# Run "make demo" and "make test" on the last commit, in a minimal Debian 12 that has only make
# added to it. Needs root. $TEST picks tests, as it does for "make test".

set -euo pipefail

# shellcheck disable=SC2016
mmdebstrap --variant=minbase --include=make --format=null \
	--customize-hook='git archive --prefix=root/rxe_like/ HEAD | tar -x -C "$1"' \
	--customize-hook='chroot "$1" env -i HOME=/root PATH=/usr/sbin:/usr/bin TEST="${TEST:-}" \
		sh -c "cd /root/rxe_like && make demo && make test"' \
	bookworm -
