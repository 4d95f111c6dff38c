# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Usage: tutorial.py PAGE RXE_LIKE OPTION...

Follow the page's diffs and commands. Each line shown must be printed, but for its numbers.
The last command must pass.
"""

import re
import shlex
import subprocess
import sys
from pathlib import Path

page, program, *options = sys.argv[1:]
source = Path("greet.c")


def apply(diff: str) -> None:
    old, new = ("".join(line[1:] for line in diff.splitlines(True) if line[0] != other)
                for other in "+-")
    assert source.read_text().count(old) == 1, old
    source.write_text(source.read_text().replace(old, new))


def follow(command: str, *shown: str) -> int:
    for name, more in ("run", options), ("explore", [*options, "--jobs", "1"]):
        if command.startswith(f"rxe-like {name} "):
            command = f"{shlex.join([program, name, *more])} {command.split(' ', 2)[2]}"
    done = subprocess.run(command, shell=True, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                          stderr=subprocess.STDOUT, text=True)
    print(f"$ {command}\n{done.stdout}", flush=True)
    printed = re.sub(r"\d+", "N", done.stdout)
    for line in shown:
        assert line.strip() == "..." or re.sub(r"\d+", "N", line) in printed, line
    assert shown or not done.returncode
    return done.returncode


statuses = []
for kind, block in re.findall(r"```(diff|console)\n(.*?)```", Path(page).read_text(), re.DOTALL):
    if kind == "diff":
        apply(block)
    else:
        statuses += [follow(*step.splitlines()) for step in re.split(r"(?m)^\$ ", block)[1:]]
assert statuses.count(66) == 2 and statuses[-1] == 0, statuses
