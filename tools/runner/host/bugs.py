# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Judges a trial by its log, beside those of the clean runs."""

from __future__ import annotations

import fnmatch
import os
import re
import signal
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from .failures import Place
from .process import ask
from .spec import Failure, Spec
from .stacks import Stack, function, names_in, outside_provider, own, program, where
from .trial import Kind, Log, Record, Trial

OUTCOMES = "crashed", "hung", "leaked", "finding", "failed"


@dataclass(frozen=True)
class Bug:
    outcome: str
    # Trials with the same cause have found the same bug.
    cause: str
    what: str
    # Each has a few words that introduce it.
    stacks: Sequence[tuple[str, Stack]] = ()
    # The kind of a finding.
    kind: str = ""


def signal_name(number: int) -> str:
    return signal.Signals(number).name if number < signal.SIGRTMIN else f"signal {number}"


def crashes(log: Log) -> Iterator[Bug]:
    """A wrapper such as timeout(1) passes a crash on by dying of the same signal."""
    names, signals = log.names, set()
    for record in log.records:
        if record.kind == Kind.CRASHED:
            crash = record.json
            stack = crash["threads"][0]["stack"] if crash["threads"] else []
            sender = crash.get("sender")
            is_echo = sender and crash["signal"] in signals and record.pid not in names
            signals.add(crash["signal"])
            if sender in (None, record.pid) and not is_echo:
                name = signal_name(crash["signal"])
                program_name = names.get(record.pid, crash["comm"])
                yield Bug("crashed", f"{name} in {where(stack, 2)}",
                          f"{program_name} dies of {name} in {where(stack)}",
                          [("It crashed in", stack)])
        elif record.kind == Kind.EXITED and record.value == signal.SIGPIPE and record.pid in names:
            yield Bug("crashed", f"SIGPIPE in {names[record.pid]}",
                      f"{names[record.pid]} dies of SIGPIPE, as its peer has gone")


def hangs(log: Log) -> Iterator[Bug]:
    processes = log.end.json.get("hung")
    if processes is None:
        return
    failed = {record.pid for record in log.of(Kind.FAILED)}
    processes.sort(key=lambda process: process["pid"] not in failed)
    # A thread that spins is in another line each time, and a stripped program has only those.
    waits = dict.fromkeys(
        f"{process['comm']} in {function(own(thread['stack'])[0])}"
        for process in processes for thread in process["threads"][:1] if thread["stack"])
    what = f"the command never ends: {', '.join(waits) or 'no process can be traced'}"
    if failed and not failed & {process["pid"] for process in processes}:
        what += ", after the process that met the failure has ended"
    threads = {repr(thread["stack"]): (f"{thread['comm']} (pid {process['pid']}) waits in",
                                       outside_provider(thread["stack"]))
               for process in processes for thread in process["threads"]}
    yield Bug("hung", " ".join(sorted(waits)), what, list(threads.values()))


def findings(log: Log) -> Iterator[Bug]:
    for finding in log.end.json["findings"] or ():
        if not finding["note"] and "suppressed" not in finding:
            stacks = [(call["role"].capitalize() + " in", call["stack"] or [])
                      for call in finding["calls"]]
            cause = f"{finding['kind']} in {where(stacks[0][1], 2) if stacks else ''}"
            yield Bug("finding", cause,
                      f"{finding['kind']} in {finding['program']}: {finding['what']}", stacks,
                      finding["kind"])


def kept(log: Log) -> list[Record]:
    """The creation of each object that was never destroyed."""
    live = {}
    for record in log.records:
        if record.kind == Kind.CREATED:
            live[record.pid, record.value] = record
        elif record.kind == Kind.DESTROYED:
            live.pop((record.pid, record.value), None)
    return list(live.values())


def servers(log: Log) -> set[tuple[int, str]]:
    """The ID and name of each process that was still there when it had had time to settle."""
    for settled in log.of(Kind.SETTLED)[:1]:
        earlier = Log([record for record in log.records if record.time_ns < settled.time_ns])
        gone = {record.pid for record in earlier.of(Kind.EXITED)}
        return {(pid, name) for pid, name in earlier.names.items() if pid not in gone}
    return set()


@dataclass
class Normal:
    """What the clean runs have shown."""

    places: Mapping[int, Place]
    # How many objects from each place are never destroyed.
    kept: Counter[int]
    # These do not end by themselves. Any other that stays is still waiting to do its work.
    servers: set[tuple[int, str]]


def carried_on(trial: Trial, log: Log, normal: Normal) -> set[int]:
    """The processes that outlived the failure. One that gives up may leave its objects."""
    assert trial.injection
    failure = log.of(Kind.FAILED)[0]
    after = [record for record in log.records if record.time_ns > failure.time_ns]
    exits = {record.pid: record for record in after if record.kind == Kind.EXITED}
    passed = {pid for pid, record in exits.items() if record.value == 0}
    created = [record for record in after if record.kind == Kind.CREATED]

    pids = passed & {failure.pid, *(record.pid for record in created)}
    if trial.injection.way.error:
        pids |= {failure.pid} & {r.pid for r in created if r.place == trial.injection.place.id}
    pids |= {pid for pid, _ in servers(log) & normal.servers}
    return pids & {failure.pid} if trial.injection.way.is_silent else pids


def leaks(trial: Trial, log: Log, normal: Normal) -> Iterator[Bug]:
    if not trial.injection or "hung" in log.end.json:
        return
    pids, places = carried_on(trial, log, normal), normal.places
    objects = [record for record in kept(log) if record.pid in pids and record.place in places]
    extra = Counter(record.place for record in objects) - normal.kept
    if extra:
        owner = next(log.names[record.pid] for record in objects if record.place in extra)
        what = ", ".join(f"{count} from {places[id].name}" for id, count in extra.items())
        cause = sorted({f"{places[id].name} in {where(places[id].stack)}" for id in extra})
        yield Bug("leaked", ", ".join(cause),
                  f"{owner} carries on, and keeps objects that the clean run released: {what}",
                  [(f"It keeps {count} from {places[id].name} in", places[id].stack)
                   for id, count in extra.items()])


def bugs_in(trial: Trial, log: Log, normal: Normal) -> Iterator[Bug]:
    """The gravest come first."""
    found = [*crashes(log), *findings(log), *hangs(log), *leaks(trial, log, normal)]
    yield from found
    if trial.varies and log.status and not found:
        yield Bug("failed", f"status {log.status}",
                  f"the command fails with status {log.status}, though nothing was made to fail")


@dataclass(frozen=True)
class Suppression:
    kind: str
    pattern: str
    # The file and the line.
    origin: str

    def matches(self, trial: Trial, bug: Bug) -> bool:
        stacks = [stack for _, stack in bug.stacks]
        stacks += [trial.injection.place.stack] if trial.injection else []
        names = {trial.injection.way.name if trial.injection else "", *names_in(stacks)}
        return self.kind in ("*", bug.outcome, bug.kind) and any(
            fnmatch.fnmatchcase(name, self.pattern) for name in names)


def read_suppressions(spec: Spec, path: str) -> Iterator[Suppression]:
    """As for check, each line is KIND FUNCTION."""
    kinds = ["*", *OUTCOMES, *os.fsdecode(ask([program(spec), "names", "finding"]) or b"").split()]
    with open(path, encoding="utf-8-sig", errors="surrogateescape") as file:
        for number, line in enumerate(file, 1):
            origin, words = f"{path}:{number}", re.sub("#.*", "", line).split()
            if "\0" in line:
                raise Failure(f"{path} is not UTF-8 text; is it UTF-16?")
            if words and len(words) != 2:
                raise Failure(f"{origin}: expected a kind of bug and one function")
            if words and words[0].lower() not in kinds:
                raise Failure(f"{origin}: unknown kind '{words[0]}'; choose from: " +
                              " ".join(kinds))
            if words:
                yield Suppression(words[0].lower(), words[1], origin)
