# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""From what was seen of a run to its Result. The status is 0 only if all of it went well."""

from __future__ import annotations

import re

from .channel import Ending, full_output
from .qemu import Qemu
from .report import of_kind, unfired
from .spec import STRICT_FAILURE, TIMED_OUT, Failure, Result, Spec

BUGS = (r"WARNING:|BUG[: ]|Oops|UBSAN:|blocked for more than|detected stall|"
        r"waiting for .* to become free")
# Running out of memory leads to these too.
SYMPTOMS = r"Kernel panic|Call [Tt]race:"
OUT_OF_MEMORY = r"Out of memory|deadlocked on memory|page allocation failure: order:0"
NO_9P = r"virtio-9p.* is not a valid device|fsdev.*(disabled|not supported)|no option group 'fsdev'"


def has_trouble(console: str) -> re.Match[str] | None:
    return re.search(f"{BUGS}|{SYMPTOMS}", console)


def check_console(console: str, spec: Spec) -> None:
    if re.search(OUT_OF_MEMORY, console) and not re.search(BUGS, console):
        victim = re.search(r"Killed process \d+ \((.*?)\)", console)
        raise Failure("the guest ran out of memory" + (f" and killed {victim[1]}" if victim else "")
                      + f"; give it more than --memory {spec.memory}")
    if trouble := has_trouble(console):
        line = console.count("\n", 0, trouble.start())
        raise Failure("the guest's kernel reported trouble",
                      "\n".join(console.split("\n")[max(line - 5, 0):line + 150]))


def last_words(qemu: Qemu) -> str:
    return "\n".join(qemu.console().splitlines()[-30:] + qemu.messages().splitlines())


def qemu_failure(qemu: Qemu) -> Failure:
    status = qemu.wait()
    if re.search(NO_9P, qemu.messages()):
        return Failure("this QEMU lacks 9p, by which the guest sees your files; "
                       "use the container image", qemu.messages())
    if status == 0:
        return Failure("the guest stopped without reporting a status", last_words(qemu))
    return Failure(f"QEMU was killed by signal {-status}" if status and status < 0 else
                   "QEMU failed", last_words(qemu))


def check_room(spec: Spec, ending: Ending) -> None:
    if path := ending.full_output or full_output(spec):
        raise Failure(f"the disk of --output {path} is full, so files may be cut short")


def check_ending(spec: Spec, ending: Ending, qemu: Qemu) -> None:
    if ending.timed_out:
        try:
            check_console(qemu.console(), spec)
            cause = "" if ending.status is not None else last_words(qemu)
        except Failure as failure:
            cause = failure.log or str(failure)
        raise Failure(f"the guest was still running after {spec.timeout} seconds", cause, TIMED_OUT)
    failed = not ending.error and (qemu.wait() != 0 or ending.status is None)
    check_console(qemu.console(), spec)
    if failed:
        raise qemu_failure(qemu)
    if ending.error:
        raise Failure(ending.error, "" if ending.status is not None else last_words(qemu))
    if "error" in ending.reports:
        raise Failure(ending.reports["error"].partition("\n")[0])


def check_strictly(ending: Ending) -> None:
    if of_kind(ending.reports, "crash"):
        raise Failure("--strict: a process crashed", status=STRICT_FAILURE)
    if any(unfired(ending.reports)):
        raise Failure("--strict: a --fault never fired", status=STRICT_FAILURE)


def judge(spec: Spec, ending: Ending, qemu: Qemu) -> Result:
    ran = not ending.timed_out and "error" not in ending.reports
    command_status = ending.status if ran else None
    try:
        check_ending(spec, ending, qemu)
        if ending.status == 0:
            check_room(spec, ending)
            if spec.strict:
                check_strictly(ending)
    except Failure as failure:
        return Result(failure.status, command_status, str(failure), failure.log, ending.reports)
    assert command_status is not None
    return Result(command_status, command_status, reports=ending.reports)
