# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
# shellcheck shell=bash
#
# For tests of deterministic runs and of "rxe-like explore". They start one guest at a time.

# shellcheck source=run_lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/run_lib.sh"

explore()
{
	"${RUN[0]}" explore "${RUN[@]:2}" --jobs 1 "$@" </dev/null
}

# build NAME: a program of this folder.
build()
{
	cc -g -O1 -Wall -Werror "$HERE/$1.c" -o "$1" -libverbs -lrdmacm
}

# report EXPRESSION: print what Python makes of report.json, whose keys are variables.
report()
{
	python3 -c 'import json, sys; print(*eval(sys.argv[1], json.load(open("report.json"))), sep="\n")' "$1"
}

# Each bug's outcome, the call that failed, and the way in which it did.
bugs_found()
{
	report '(" ".join((b["outcome"], *b["id"].split(":")[::3])) for b in bugs)' | sort
}

# A client and a server that race for one file, and for their terminal, over a network that loses
# packets. The server waits out a long timeout.
write_race()
{
	cat >race <<-'EOF'
		for who in a b; do
			for n in {1..100}; do printf $who; done &
		done
		wait
		echo " $SRANDOM"
		rxe-like on host1 ibv_rc_pingpong -g 1 -n 20 &
		sleep 1
		ibv_rc_pingpong -g 1 -n 20 host1
		wait
		sleep 1000
		echo "$EPOCHREALTIME"
	EOF
}

# run_race NAME OPTION...: its output and its packets go to NAME.
run_race()
{
	run --deterministic --hosts 2 --timeout 2000 --fault 'rl0 drop --probability 5%' \
		--capture race.pcap "${@:2}" -- bash race </dev/null >"$1" 2>err
	cat "$1" err
	expect_eq "$(grep -c '^20 iters' "$1")" 2
	expect_failure grep 'this run' err
	(($(tcpdump -nr - <race.pcap | wc -l) > 100))
	cat race.pcap >>"$1"
}
