# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
#
# Sum up the output of run_kselftest.sh, where each test's cases are nested in comments and its
# own result follows them. A test that fails with no failed case, that passes without running
# any, or that runs fewer than it planned, is one failure. A failed case is shown with the last
# lines that it printed.

function fail(what)
{
	failures[++failed] = what
}

function last_words(    i, text)
{
	for (i = said > 8 ? said - 7 : 1; i <= said; i++)
		text = text "\n      " words[i]
	return text
}

function forget_test()
{
	cases = planned = bad = said = 0
}

FNR == 1 { forget_test() }
/^# 1\.\.[0-9]+/ { planned += substr($2, 4) }
/^# time: / { times = times sprintf("%6d s  %s\n", $3, $5) }
/^# # / { words[++said] = substr($0, 3) }
/^# not ok / { cases++; bad++; fail(substr($0, 3) last_words()) }
/^# ok / { cases++; if (/# SKIP/) skipped++; else passed++ }
/^# (not )?ok / { said = 0 }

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
