#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Usage: run-tests.sh BUILD COLLECTION [NAME[:CASE]...]
#
# Run the selftests of COLLECTION that are installed in BUILD, in $JOBS guests started with
# $GUEST_ARGS, and count their cases. Each collection comes with tests that are driven from the
# host: the scripts in tools/testing/guests or its slow/, and for rxe_like also "host".

set -euo pipefail
. "$(dirname "$0")/lib.sh"
shopt -s nullglob

build=$(realpath "$1") collection=$2 jobs=${JOBS:-$(($(nproc) > 1 ? 2 : 1))}
shift 2
logs=$build/logs
read -ra guest_args <<<"${GUEST_ARGS:-}"
timeout=2400 memory=2048
# A million regions take gigabytes once slub_debug has padded their objects.
[[ $collection != */slow ]] || timeout=14400 memory=8192
declare -A cases
available=() in_guest=() on_host=() alone=()

short_name()
{
	local name=${1##*/}

	name=${name%.sh}
	name=${name%.c}
	echo "${name%_test}"
}

list_tests()
{
	mapfile -t available < <(sed -n "s|^$collection:||p" "$build/kselftest/kselftest-list.txt")
	[[ $collection != rxe_like ]] || available+=(tools/testing/host)
	available+=(tools/testing/guests"${collection#rxe_like}"/*_test.sh)
}

# Harness programs take "-f FIXTURE", "-t TEST" or "-r FULL.NAME"; scripts take bare names.
case_arguments()
{
	[[ $2 =~ ^[A-Za-z0-9_.-]+$ ]] || die "'$2' is not the name of a case"
	case $1:$2 in
	*.sh:*) echo "$2" ;;
	*:*.*) echo "-r $2" ;;
	*) echo "-f $2 -t $2 -v $2" ;;
	esac
}

# choose NAME[:CASE]
choose()
{
	local wanted test names=() found=

	wanted=$(short_name "${1%%:*}")
	for test in "${available[@]}"; do
		names+=("$(short_name "$test")")
		[[ ${names[-1]} == "${wanted,,}" ]] || continue
		found=1
		cases[$test]+=
		[[ $1 != *:* ]] || cases[$test]+=" $(case_arguments "$test" "${1#*:}")"
	done
	[[ $found ]] || die "no test '${1%%:*}'; choose from: ${names[*]}"
}

# run_guest JOB: run this job's share of the tests in one guest.
run_guest()
{
	local i args=()

	for ((i = $1; i < ${#in_guest[@]}; i += jobs)); do
		args+=("$collection:${in_guest[i]}" "${cases[${in_guest[i]}]}")
	done
	((${#args[@]})) || return 0
	"$build/guest" --parallel --append maxcpus=1 --append slub_debug=FZP \
		--console "$logs/console-$1" --nic-pair virtio-net-pci --nic-pair e1000e \
		--timeout "$timeout" --memory "$memory" \
		--env "RXE_LIKE_TYPE=${RXE_LIKE_TYPE:-rxe_like}" \
		--env "RXE_LIKE_SHORTCUT=${RXE_LIKE_SHORTCUT:-off}" "${guest_args[@]}" \
		-- "$SCRIPTS/guest-selftests.sh" "$build/kselftest" "${args[@]}" 2>&1 ||
		echo "not ok 1 guest $1 # exit=$?"
}

# Report as run_kselftest.sh does: the test's own TAP is nested in comments.
run_on_host()
{
	local start=$SECONDS result=ok command

	read -ra command <<<"$1 ${cases[$1]}"
	[[ ! -d $1 ]] || command=(make -s -C "$1" O="${build%/*}/host-tests" check)
	GUEST=$build/guest KERNEL_DIR=$(realpath "$build/kernel") "${command[@]}" 2>&1 |
		sed -u 's/^/# /' || result='not ok'
	echo "$result 1 $1"
	echo "# time: $((SECONDS - start)) s $1"
}

# run_job JOB: its guest, and then whichever of the host's tests no other job has claimed.
run_job()
{
	local i

	run_guest "$1"
	for i in "${!on_host[@]}"; do
		! mkdir "$logs/claims/$i" 2>/dev/null || run_on_host "${on_host[i]}"
	done
}

# A guest would read our input.
exec </dev/null
[[ $jobs =~ ^[1-9][0-9]?$ ]] || die "JOBS is a number of guests, not '$jobs'"
list_tests
(($#)) || set -- "${available[@]}"
IFS=', ' read -ra names <<<"$*"
for name in "${names[@]}"; do
	choose "$name"
done
for test in "${available[@]}"; do
	[[ -v cases[$test] ]] || continue
	case $test in
	*/interop_test.sh) alone+=("$test") ;; # It starts two guests.
	*/*) on_host+=("$test") ;;
	*) in_guest+=("$test") ;;
	esac
done

rm -rf "$logs"
mkdir -p "$logs/claims"
for ((job = 1; job < jobs; job++)); do
	run_job "$job" >"$logs/job-$job.tap" &
done
run_job 0 | tee "$logs/job-0.tap"
wait
for ((job = 1; job < jobs; job++)); do
	cat "$logs/job-$job.tap"
done
for test in "${alone[@]}"; do
	run_on_host "$test"
done | tee "$logs/alone.tap"
rm -r "$logs/claims"
awk -f "$SCRIPTS/count-tap.awk" "$logs"/*.tap
