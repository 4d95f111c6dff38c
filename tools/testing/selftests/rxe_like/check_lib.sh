# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash disable=SC2034
#
# net_lib.sh, and what the tests of "rxe-like check" share.

. "$(dirname "${BASH_SOURCE[0]}")/net_lib.sh"

MISTAKES=$TEST_DIR/helpers/mistakes
AWKWARD=$TEST_DIR/helpers/awkward
SCENE_PROGRAMS=(misuses public_bugs{,_2,_3,_4})
FINDINGS=$SCRATCH/findings.json

# checked STATUS [OPTION...] -- COMMAND...: leaves $FINDINGS, and standard error in $report.
checked()
{
	local status=0

	timeout $RUN_SECONDS rxe-like check --json "$FINDINGS" "${@:2}" 2>"$SCRATCH/report" ||
		status=$?
	report=$(<"$SCRATCH/report")
	[[ $status == "$1" ]] || fail "status $status, not $1, after: $report"
}

# tally: "PROGRAM KIND COUNT" for $FINDINGS. It leaves out the notes that most correct programs
# get, or with NO_NOTES=1 all of them.
tally()
{
	python3 -IS - "$FINDINGS" "${NO_NOTES:-}" <<-'EOF'
		import json, sys
		usual = "leak", "queues_reordered", "undefined_fields", "failed_request"
		counts = {}
		for f in json.load(open(sys.argv[1])):
		    if f["note"] and (f["kind"] in usual or sys.argv[2]):
		        continue
		    key = f"{f['program']} {f['kind']}" + " suppressed" * ("suppressed" in f)
		    counts[key] = counts.get(key, 0) + f["count"]
		for key in sorted(counts):
		    print(key, counts[key])
	EOF
}

# caught STYLE RUNS [SCENE...]: every run of every scene draws its finding, and no other.
caught()
{
	checked 66 -- "$MISTAKES" wrong "$@"
	[[ $report != *'wait status'* ]] || fail "$(grep '^#' <<<"$report")"
	diff <("$MISTAKES" list "$@" | sed "s/\$/ $2/" | LC_ALL=C sort) <(tally)
}

# clean STYLE RUNS [OPTION...]
clean()
{
	checked 0 "${@:3}" -- "$MISTAKES" right "$1" "$2"
	expect_eq "$(tally)" ''
}

# played PROGRAM wrong|right RUNS [SCENE...]: every run of every scene shows what it should.
played()
{
	local program=$TEST_DIR/helpers/$1

	"$program" list "${@:3}" >"$SCRATCH/list"
	timeout $RUN_SECONDS rxe-like check --json "$FINDINGS" ${SEED:+--seed "$SEED"} -- \
		"$program" "${@:2}" >"$SCRATCH/failures" 2>"$SCRATCH/report" || (($? == 66))
	report=$(<"$SCRATCH/report")
	python3 -IS "$TEST_DIR/judge_scenes.py" "$2" "$3" "$SCRATCH"/{list,failures} "$FINDINGS" ||
		fail "$(grep -v '^ ' <<<"$report")"
}
