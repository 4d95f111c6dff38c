# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For tests of "rxe-like run" as it is installed, from outside the checkout.
# $GUEST starts a guest, and lies in the build directory of the kernel $KERNEL_DIR.

HERE=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
# shellcheck source=../selftests/rxe_like/lib.sh
. "$HERE/../selftests/rxe_like/lib.sh"

BUILD=$(dirname "$GUEST")
RUN=("$BUILD/../stage/usr/bin/rxe-like" run --kernel "$KERNEL_DIR" --timeout "${RUN_SECONDS:-600}"
	--module "$BUILD/rxe_like/rxe_like.ko")

run()
{
	"${RUN[@]}" "$@"
}

# expect_status STATUS COMMAND...: its output is left in out and err, without progress reports
# and the line about emulation.
expect_status()
{
	local status=0

	"${@:2}" >out 2>err || status=$?
	cat out err
	sed -Ei '/^(Booting|Indexing) .*\.\.\.( [0-9]+ s)?$/d; /^rxe-like run: the guest is emulated/d' err
	expect_eq "$status" "$1" "status of ${*:2}"
}

cd "$SCRATCH" || exit
