# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# What the shell tests share. A test sources this file, defines one function for each case,
# and ends with "run_cases FUNCTION...". A case fails at its first command that fails.
#
# The standard topology is that of "rxe-like run", which network.sh draws: the devices rl0 and rl1,
# on the ends of a veth pair.
#
# RXE_LIKE_TYPE=rxe puts rdma_rxe in the place of rxe_like, for comparison.
# Every packet crosses the network stack, unless RXE_LIKE_SHORTCUT=on.

set -eEuo pipefail

TEST_DIR=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
RXE_LIKE_TYPE=${RXE_LIKE_TYPE:-rxe_like}
DRIVER=${RXE_LIKE_TYPE/%rxe/rdma_rxe}
KSFT_SKIP=4
WAIT_SECONDS=60
IP0=192.0.2.1 IP1=192.0.2.2 IP6_0=2001:db8::1 IP6_1=2001:db8::2

# It is installed with the tests.
NETWORK=$TEST_DIR/network.sh
[[ -f $NETWORK ]] || NETWORK=$TEST_DIR/../../../runner/guest/network.sh
# shellcheck source=../../../runner/guest/network.sh
. "$NETWORK"

# Use the command and the library that were installed with the tests, if any.
if [[ -d $TEST_DIR/usr ]]; then
	export PATH=$TEST_DIR/usr/bin:$PATH LD_LIBRARY_PATH=$TEST_DIR/usr/lib
fi

# Linux before 5.16 lets other users lock only 64 KiB.
[[ $(ulimit -l) != 64 ]] || ulimit -l 8192

chosen_cases=("$@")

fail()
{
	echo "# $*" >&2
	exit 1
}

# skip REASON: skip this case, or the whole test when called outside one.
skip()
{
	echo "$*" >"$SCRATCH/skip"
	((BASHPID != $$)) || echo "1..0 # SKIP $*"
	exit "$KSFT_SKIP"
}

# needs_linux VERSION REASON: skip on an older kernel.
needs_linux()
{
	printf '%s\n' "$1" "$(uname -r)" | sort -CV || skip "needs Linux $1, $2"
}

# expect_eq ACTUAL EXPECTED [WHAT]
expect_eq()
{
	[[ $1 == "$2" ]] || fail "${3:-line ${BASH_LINENO[0]}}: got '$1', expected '$2'"
}

# expect_match TEXT REGEX
expect_match()
{
	[[ $1 =~ $2 ]] || fail "line ${BASH_LINENO[0]}: no /$2/ in: $1"
}

# expect_failure COMMAND...: this is needed because "set -e" ignores the result of "! COMMAND".
expect_failure()
{
	! "$@" || fail "should have failed: $*"
}

# wait_for COMMAND...: repeat COMMAND until it succeeds.
wait_for()
{
	local deadline=$((SECONDS + WAIT_SECONDS))

	until "$@"; do
		((SECONDS < deadline)) || fail "gave up waiting for: $*"
		sleep 0.1
	done
}

# defer COMMAND...: run it when this case, or else this test, ends; the last deferred runs first.
defer()
{
	deferred+=("$(printf '%q ' "$@")")
}

run_deferred()
{
	local i

	trap - ERR
	for ((i = ${#deferred[@]} - 1; i >= 0; i--)); do
		eval "${deferred[i]}" &>/dev/null || true
	done
}

open_scope()
{
	deferred=()
	trap run_deferred EXIT
	trap 'exit 143' INT TERM HUP
	trap 'echo "# ${BASH_SOURCE[0]##*/}:$LINENO: status $? from: $BASH_COMMAND" >&2' ERR
}

stop_process()
{
	kill "$1" && wait "$1"
}

# spawn COMMAND...: start COMMAND in the background, as $!, and stop it when this case ends.
spawn()
{
	"$@" &
	defer stop_process $!
}

# run_case NUMBER 'FUNCTION [ARG...]': its output is shown only if it fails, or with VERBOSE=1.
run_case()
{
	local status command

	read -ra command <<<"$2"
	# Within a condition the subshell would lose "set -e".
	set +e
	trap - ERR
	(
		set -e
		open_scope
		"${command[@]}"
	) &>"$SCRATCH/log"
	status=$?
	set -e

	if ((status == KSFT_SKIP)) && [[ -e $SCRATCH/skip ]]; then
		echo "ok $1 $2 # SKIP $(<"$SCRATCH/skip")"
		rm "$SCRATCH/skip"
		return
	fi
	((status == 0 && ! ${VERBOSE:-0})) || sed 's/^\(# \)\?/# /' "$SCRATCH/log"
	((status == 0)) || { failed_cases=$((failed_cases + 1)); echo -n 'not '; }
	echo "ok $1 $2"
}

# run_cases 'FUNCTION [ARG...]'...: run all, or those whose function the test's arguments name.
run_cases()
{
	local cases=() name number=0 failed_cases=0

	for name in "${chosen_cases[@]}"; do
		[[ " ${*%% *} " == *" $name "* ]] || fail "no case '$name'; choose from: ${*%% *}"
	done
	for name; do
		if ((${#chosen_cases[@]} == 0)) || [[ " ${chosen_cases[*]} " == *" ${name%% *} "* ]]; then
			cases+=("$name")
		fi
	done
	echo "TAP version 13"
	echo "1..${#cases[@]}"
	for name in "${cases[@]}"; do
		run_case $((++number)) "$name"
	done
	exit $((failed_cases > 0))
}

load_driver()
{
	((EUID == 0)) || fail "these tests need root"
	[[ -d /sys/module/$DRIVER ]] || modprobe -a "$DRIVER" rdma_ucm
}

unload()
{
	[[ ! -d /sys/module/$1 ]] || rmmod "$1"
}

# load_test_module NAME [PARAMETER...]: load a module from kmod/.
load_test_module()
{
	insmod "$TEST_DIR/kmod/$1.ko" "${@:2}"
	defer rmmod "$1"
}

add_namespace()
{
	ip netns add "$1"
	defer ip netns delete "$1"
	ip -n "$1" link set lo up
}

# add_device NAME NETDEV
add_device()
{
	load_driver
	rdma link add "$1" type "$RXE_LIKE_TYPE" netdev "$2"
	defer rdma link delete "$1"
	[[ $RXE_LIKE_TYPE != rxe_like ]] ||
		echo "${RXE_LIKE_SHORTCUT:-off}" >"/sys/class/infiniband/$1/shortcut"
}

# counter DEVICE NAME
counter()
{
	echo "$(<"/sys/class/infiniband/$1/ports/1/hw_counters/$2")"
}

# gid_index DEVICE ADDRESS
gid_index()
{
	local gid

	gid=$(ibv_devinfo -v -d "$1" | grep -m1 -E "GID\[.*[[:space:]](::ffff:)?$2,") || return
	gid=${gid#*[}
	echo $((${gid%%]*}))
}

# listening PORT [NAMESPACE]: is there a TCP listener, such as perftest's?
listening()
{
	[[ $(ss ${2:+-N "$2"} -Hltn "sport = $1") ]]
}

# cm_listening PORT: is there an rdma_cm listener, such as rping's?
cm_listening()
{
	[[ $(rdma resource show cm_id) =~ LISTEN[^$'\n']*:$1[[:space:]] ]]
}

# Set up the standard topology's network, without its devices.
setup_links()
{
	link_pair
	defer ip link delete rl0v
	defer each_family unroute_pair
	each_family route_pair
}

setup_topology()
{
	setup_links
	add_device rl0 rl0v
	add_device rl1 rl1v
	wait_for port_is_active rl0
	wait_for port_is_active rl1
}

open_scope
SCRATCH=$(mktemp -d)
defer rm -rf --one-file-system "$SCRATCH"
