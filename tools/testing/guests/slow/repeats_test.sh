#!/bin/bash
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Deterministic runs repeat while every CPU of the host is busy.

. "$(dirname "$0")/../explore_lib.sh"

# Each of these works and rests in turn, so the load keeps changing.
load_the_host()
{
	local n

	for ((n = 0; n < $(nproc); n++)); do
		spawn python3 -c 'import random, time
while True:
    sum(range(random.randrange(10**6)))
    time.sleep(random.random() / 50)'
	done
}

twenty_runs_are_the_same()
{
	local n

	load_the_host
	for n in {1..20}; do
		run_race "run$n" --check
		cmp run1 "run$n"
	done
}

# QEMU's main thread skips idle time. A monitor that reads zeros makes it look at every moment,
# which a busy host does only now and then.
sleeps_end_at_the_same_time()
{
	local qemu n

	qemu=qemu-system-$(uname -m)
	printf '#!/bin/sh\nexec %q "$@" -chardev pipe,id=zeros,path=/dev/zero -mon zeros\n' \
		"$(command -v "$qemu")" >"$qemu"
	chmod +x "$qemu"
	for n in {1..3}; do
		PATH=$PWD:$PATH expect_status 0 run --deterministic -- python3 -ISc 'import time
print(sum(time.sleep(0.0003) or time.monotonic_ns() for _ in range(50000)))' </dev/null
		mv out "out$n"
		cmp out1 "out$n"
	done
}

ten_seeds_differ()
{
	local n

	for n in {1..10}; do
		run_race "seed$n" --seed "$n"
		head -c 200 "seed$n" && echo
	done | grep '^[ab]*$' >orders
	expect_eq "$(sort -u orders | wc -l)" 10 "different interleavings"
}

each_bug_repeats()
{
	local bug n

	build planted
	expect_status 66 explore --json report.json -- ./planted faulty
	load_the_host
	while read -r bug; do
		for n in $(seq "${REPEATS:-20}"); do
			expect_status 66 bash -c "$bug" </dev/null
			mv out "out$n"
			cmp out1 "out$n"
		done
	done < <(report '(b["repeat"] for b in bugs)')
}

write_race
run_cases twenty_runs_are_the_same sleeps_end_at_the_same_time ten_seeds_differ each_bug_repeats
