#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Which provider a program gets that knows nothing of rxe_like, and what the command says of it.

. "$(dirname "$0")/../lib.sh"

WHICH=$TEST_DIR/helpers/which_provider
OURS=$(sed -n 's/^driver //p' /etc/libibverbs.d/rxe_like.driver)

# with_drivers 'NAME...' COMMAND...: libibverbs loads only these, the last one first.
with_drivers()
{
	local names

	read -ra names <<<"$1"
	mkdir -p "$SCRATCH/drivers"
	printf 'driver %s\n' "${names[@]}" >"$SCRATCH/drivers/all.driver"
	# shellcheck disable=SC2016
	unshare -m sh -c 'mount --bind "$0" /etc/libibverbs.d && exec "$@"' "$SCRATCH/drivers" "${@:2}"
}

by_default()
{
	! ldd "$WHICH" | grep -E 'ibverbs|librxe' || fail "the helper is linked with them"
	expect_eq "$("$WHICH" rl0 2>&1)" rxe_like
	expect_match "$(rxe-like doctor rl0)" "ok +rl0: programs get rxe_like's own provider"
	expect_match "$(rxe-like show rl0)" " provider rxe_like"
}

in_either_order()
{
	expect_eq "$(with_drivers "rxe $OURS" "$WHICH" rl0 2>&1)" rxe_like
	expect_eq "$(with_drivers "$OURS siw rxe" "$WHICH" rl0 2>&1)" rxe_like
	expect_eq "$(with_drivers "$OURS" "$WHICH" rl0 2>&1)" rxe_like
}

by_the_variable()
{
	expect_eq "$(RXE_LIKE_PROVIDER=$' Stock\r' with_drivers "rxe $OURS" "$WHICH" rl0 2>&1)" stock
	expect_match "$(RXE_LIKE_PROVIDER=stok with_drivers "rxe $OURS" "$WHICH" rl0 2>&1)" \
		'must be "rxe_like" or "stock".*rxe_like$'
	expect_match "$(RXE_LIKE_PROVIDER=stock with_drivers "rxe $OURS" rxe-like doctor rl0)" \
		'stock provider, because RXE_LIKE_PROVIDER asks for it'
}

not_installed()
{
	local release report

	expect_eq "$(with_drivers rxe "$WHICH" rl0 2>&1)" stock
	expect_eq "$(with_drivers rxe env LD_PRELOAD=librxe_like_preload.so "$WHICH" rl0)" rxe_like
	expect_match "$(with_drivers rxe rxe-like show rl0)" " provider stock"

	report=$(with_drivers rxe rxe-like doctor rl0)
	expect_match "$report" "stock provider, because rxe_like's own is not installed"
	release=$(realpath "$(libibverbs)" | cut -d. -f5)
	expect_eq "$(grep -c 'ibv_next_poll' <<<"$report")" $((release < 55))
}

libibverbs()
{
	ldd "$(command -v rxe-like)" | awk '/libibverbs/ { print $3 }'
}

# Copies of libibverbs and the stock provider get the private version of a future release.
unknown_version()
{
	local file

	mkdir "$SCRATCH/future"
	for file in "$(libibverbs)" "$(dirname "$(libibverbs)")"/libibverbs/librxe-rdmav*.so; do
		LC_ALL=C sed 's/IBVERBS_PRIVATE_[0-9][0-9]/IBVERBS_PRIVATE_98/g' "$file" \
			>"$SCRATCH/future/${file##*/}"
	done
	local -x LD_LIBRARY_PATH=$SCRATCH/future:${LD_LIBRARY_PATH-}
	expect_eq "$(with_drivers "$SCRATCH/future/librxe $OURS" "$WHICH" rl0 2>&1)" stock
	expect_match "$(with_drivers "$SCRATCH/future/librxe $OURS" rxe-like doctor rl0)" \
		"does not know this version of libibverbs"
}

registers_by_attributes()
{
	local result

	result=$("$TEST_DIR/helpers/reg_mr_ex")
	[[ $result != absent ]] || skip "needs rdma-core 59"
	expect_eq "$result" works
}

# Measuring looks up ibv_import_dm(), and reordering libibverbs' list begins with dlinfo().
intrusions()
{
	LD_DEBUG=symbols LD_PRELOAD=librxe_like_preload.so "$WHICH" rl0 2>&1 |
		grep -oE '(symbol=ibv_import_dm|calling dlinfo);' | sort -u | wc -l || true
}

other_devices_programs_are_left_alone()
{
	expect_eq "$(intrusions)" 2
	rdma link delete rl0
	rdma link delete rl1
	expect_eq "$(intrusions)" 0
}

setup_topology
run_cases by_default in_either_order by_the_variable not_installed unknown_version \
	registers_by_attributes other_devices_programs_are_left_alone
