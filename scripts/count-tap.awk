# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Sum up the output of run_kselftest.sh, where each test's cases are nested in comments and its
# own result follows them. A test that fails with no failed case, that passes without running
# any, or that runs fewer than it planned, is one failure.

function fail(what)
{
	failures[++failed] = what
}

function forget_test()
{
	cases = planned = bad = 0
}

FNR == 1 { forget_test() }
/^# 1\.\.[0-9]+/ { planned += substr($2, 4) }
/^# time: / { times = times sprintf("%6d s  %s\n", $3, $5) }
/^# not ok / { cases++; bad++; fail(substr($0, 3)) }
/^# ok / { cases++; if (/# SKIP/) skipped++; else passed++ }

/^not ok / { if (bad) failures[failed] = failures[failed] "\n      in " $0; else fail($0) }
/^ok / {
	if (!cases && /# SKIP/)
		skipped++
	else if (!cases || cases < planned)
		fail($0 " ran " cases " of " planned " cases")
}
/^(not )?ok / { forget_test() }

END {
	if (!passed && !failed && !skipped)
		fail("no test ran")
	printf "\n%s", times
	for (i = 1; i <= failed; i++)
		print "FAILED: " failures[i]
	printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
	exit failed > 0
}
