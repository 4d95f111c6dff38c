#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# "rxe-like run --deterministic". slow/repeats_test.sh has many more runs, on a loaded host.

. "$(dirname "$0")/explore_lib.sh"

a_race_repeats()
{
	write_race
	run_race first
	run_race second
	cmp first second
	run_race other --seed 1
	[[ $(head -c 200 first) != "$(head -c 200 other)" ]] || fail "the same interleaving"
	[[ $(head -1 first | cut -c 201-) != "$(head -1 other | cut -c 201-)" ]]
}

# The second run gets the same input in other pieces, and a file that has changed.
files_and_input()
{
	cat >program <<-'EOF'
		cat data - && cd kept && mkdir a && echo text >a/b && mv a c && ln -s c/b link &&
			chmod 600 link && exec 3<>gone && rm gone && echo more >&3 && cat link - <&3 && exit 7
	EOF
	echo one >data
	expect_status 7 run --deterministic --output kept -- bash program <<<$'in\nput'
	expect_eq "$(<out)" $'one\nin\nput\ntext'
	expect_eq "$(ls kept) $(stat -Lc %a kept/link) $(<kept/c/b)" $'c\nlink 600 text'
	rm -r kept
	echo two >data
	expect_status 7 run --deterministic --output kept -- bash program < <(printf i && echo $'n\nput')
	expect_match "$(<err)" "differs from the last with these options, since these have changed: $PWD/data\$"
}

the_guest_keeps_the_time()
{
	expect_status 124 run --deterministic --timeout 3000 -- sleep 5000 </dev/null
	grep 'sleep: pid' err
}

bad_options()
{
	expect_status 125 run --seed 1 true
	grep 'needs --deterministic' err
	expect_status 125 run --deterministic --cpus 2 true
	grep 'one emulated CPU' err
	expect_status 125 run --deterministic --fault 'rl0 melt' true
	grep "unknown action 'melt'" err
}

run_cases a_race_repeats files_and_input the_guest_keeps_the_time bad_options
