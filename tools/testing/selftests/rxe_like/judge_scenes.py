# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: judge_scenes.py wrong|right RUNS LIST FAILURES FINDINGS

Compares what the scenes of common/scene.h have shown under rxe-like check with what they should.
"""
import json
import sys

twin, runs = sys.argv[1], int(sys.argv[2])
failures = open(sys.argv[4]).read().split()
findings = json.load(open(sys.argv[5]))


def outcome(name, kind, expected):
    own = [f for f in findings if f["program"] == name]
    found = {f["kind"] for f in own if not f["note"]}
    failed = failures.count(name)
    if found - {kind} or (twin == "right" and found):
        return f"findings of {sorted(found)}"
    if found:
        count = sum(f["count"] for f in own if not f["note"])
        return "found" if count >= runs else f"found {count} times"
    if expected == "sometimes":
        return expected
    if failed not in (0, runs):
        return f"failed {failed} times"
    noted = twin == "wrong" and any(f["kind"] == kind for f in own)
    return "_".join(["fails"] * bool(failed) + ["noted"] * noted) or "unseen"


status = 0
for name, kind, expected in map(str.split, open(sys.argv[3])):
    expected = expected if twin == "wrong" else "unseen"
    shown = outcome(name, kind, expected)
    if shown != expected:
        print(f"{name}: {shown}, not {expected}")
        status = 1
sys.exit(status)
