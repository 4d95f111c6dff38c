# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""rxe-like explore: find the places in a clean run, and fail each in a copy of the same guest.

  failures.py   says how each place can fail, and in which order that is tried
  trial.py      runs one trial, on exact.py's guest
  bugs.py       judges it
  summary.py    groups the outcomes by cause, and writes the reports
"""

from __future__ import annotations

import os
import re
import time
import zlib
from collections import Counter
from collections.abc import Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from dataclasses import dataclass, replace
from itertools import takewhile
from threading import Event

from .bugs import Normal, bugs_in, crashes, findings, kept, servers
from .cache import progress
from .debug import Stop, crash_stop, debug
from .exact import Checkpoint, checkpoint
from .failures import Injection, Place, injections, ways_of
from .guest import prepare
from .hostfs import NS, signature
from .repeat import some_of
from .settings import write_settings
from .spec import Failure, Spec
from .stacks import C_LIBRARY, name_frames
from .streams import Streams
from .summary import PROGRAM, Outcome, Summary, describe_bug, last_lines
from .trial import Cancelled, Kind, Limits, Log, Trial, run_trial

CLEAN_RUN_FAILED = 1
NO_DEVICE = 3
BUG = 66

SLOWDOWN = 10
CHECK_SLOWDOWN = 4
# Sleeping is free, so a command may wait out rdma_cm's retries, of 70 s, and timeouts of its own.
SLEEP_NS = 180 * NS
BUSY_NS = NS // 4
SETTLE_NS = 10 * NS
RDMA_CM_NS = 80 * NS


@dataclass(frozen=True)
class Choices:
    """What to try. rxe-like-explore describes each."""

    jobs: int
    seeds: int = 0
    budget: float = float("inf")
    hang_after: float = 0
    shard: tuple[int, int] = (1, 1)
    only: str = ""
    early: bool = False


def find_places(spec: Spec, log: Log) -> dict[int, Place]:
    """The C library's frames only start the program or a thread, and are slow to look up."""
    def calls(text: bytes) -> list[bytes]:
        return list(takewhile(lambda call: not re.search(C_LIBRARY, os.fsdecode(call)),
                              text.split(b"\0")[1:]))

    counts: Counter[int] = Counter()
    texts = {}
    for record in log.of(Kind.PLACE):
        counts[record.place] += record.value
        texts[record.place] = record.text
    frames = name_frames(spec, (call for text in texts.values() for call in calls(text)))
    return {id: Place(id, text.partition(b"\0")[0].decode(), counts[id],
                      [frame for call in calls(text) for frame in frames[call]])
            for id, text in texts.items()}


class Explorer:
    def __init__(self, start: Checkpoint, choices: Choices, summary: Summary) -> None:
        self.start, self.choices, self.summary = start, choices, summary
        self.spec = start.guest.spec
        self.cancel = Event()
        clean = Trial("clean", self.spec.seed)
        self.clean = self.run_clean(clean)
        self.places = find_places(self.spec, self.clean)
        self.normal = Normal(self.places, Counter(r.place for r in kept(self.clean)), set())
        # A test may crash a child on purpose, and check's findings are told once.
        self.known = {bug.cause for bug in (*crashes(self.clean), *findings(self.clean))}
        if found := list(findings(self.clean)):
            summary.add(Outcome(clean, found, self.clean.status, self.clean.output))
        self.let_settle()

    def run_clean(self, trial: Trial) -> Log:
        with progress(f"{PROGRAM}: the clean run"):
            log = run_trial(self.start, trial, self.cancel)
        if log.status and not any(findings(log)):
            told = [line for bug in crashes(log) for line in describe_bug(bug)]
            raise Failure(f"the clean run failed, with status {log.status}; explore needs a "
                          "command that passes", "\n".join((*last_lines(log.output, 50), *told)),
                          CLEAN_RUN_FAILED)
        if not log.of(Kind.CREATED):
            raise Failure("the clean run used no device with rxe_like's own provider",
                          "\n".join(last_lines(log.output, 50)), NO_DEVICE)
        return log

    def let_settle(self) -> None:
        """A server that is killed at once keeps objects which it was about to release."""
        passed = {record.pid for record in self.clean.of(Kind.EXITED) if record.value == 0}
        if any(record.pid not in passed for record in kept(self.clean)):
            settled = Trial("settled", self.spec.seed, self.limits())
            log = run_trial(self.start, settled, self.cancel)
            if "hung" not in log.end.json and log.status == self.clean.status:
                self.normal.kept &= Counter(record.place for record in kept(log))
                self.normal.servers = servers(log)

    def limits(self, slowdown: int = 1, is_silent: bool = False) -> Limits:
        end = self.clean.end.json
        retries_ns = min(max((r.value for r in self.clean.of(Kind.TIMEOUT)), default=0), 3600 * NS)
        settle_ns = SETTLE_NS + retries_ns + (RDMA_CM_NS if is_silent else 0)
        if given_ns := int(self.choices.hang_after * NS):
            return Limits(given_ns, given_ns, settle_ns)
        return Limits(SLOWDOWN * slowdown * end["total_ns"] + retries_ns + SLEEP_NS,
                      SLOWDOWN * slowdown * end["busy_ns"] + BUSY_NS, settle_ns)

    def failing(self, injection: Injection) -> Trial:
        return Trial(injection.id, self.spec.seed, self.limits(is_silent=injection.way.is_silent),
                     injection)

    def varying(self, seed: int) -> Trial:
        return Trial(f"seed:{seed}", seed, replace(self.limits(CHECK_SLOWDOWN), settle_ns=0),
                     varies=True)

    def trials(self) -> list[Trial]:
        """Seeds take turns with places. A shard's share does not depend on the other trials."""
        places = [place for place in self.places.values() if place.count]
        failing = enumerate(map(self.failing, injections(places)))
        seeds = ((4 * n, self.varying(self.spec.seed + n))
                 for n in range(1, self.choices.seeds + 1))
        index, count = self.choices.shard
        return [trial for _, trial in sorted((*failing, *seeds), key=lambda pair: pair[0])
                if zlib.crc32(trial.id.encode()) % count == index - 1]

    def find_trial(self, name: str) -> Trial:
        if name == "clean":
            return Trial(name, self.spec.seed)
        if match := re.fullmatch(r"seed:([0-9]{1,10})", name):
            return self.varying(int(match[1]))
        match = re.fullmatch(r".*:([1-9][0-9]{0,17}):\w+", name)
        for place in self.places.values():
            for way in ways_of(place):
                if match and (chosen := Injection(place, int(match[1]), way)).id.lower() == name:
                    return self.failing(chosen)
        raise Failure(f"--only: the clean run has no '{name}'; was the program built again?")

    def judge(self, trial: Trial, log: Log) -> Outcome:
        if trial.injection and not log.of(Kind.FAILED):
            return Outcome(trial, error="the place was not reached again", output=log.output)
        bugs = {bug.cause: bug for bug in bugs_in(trial, log, self.normal)
                if bug.cause not in self.known}
        # The others often wait for a process that has crashed, or for what check has found.
        told = [bug for n, bug in enumerate(bugs.values()) if not n or bug.outcome != "hung"]
        return Outcome(trial, told, None if "hung" in log.end.json else log.status, log.output)

    def attempt(self, trial: Trial) -> Outcome | None:
        began = time.monotonic()
        try:
            outcome = self.judge(trial, run_trial(self.start, trial, self.cancel))
        except Cancelled:
            return None
        except Failure as failure:
            outcome = Outcome(trial, error=str(failure), output=failure.log)
        return replace(outcome, seconds=time.monotonic() - began)

    def run_all(self, trials: Sequence[Trial], deadline: float) -> None:
        waiting = iter(trials)
        with ThreadPoolExecutor(self.choices.jobs) as pool:
            try:
                running = {pool.submit(self.attempt, trial)
                           for _, trial in zip(range(self.choices.jobs), waiting)}
                while running and (left := deadline - time.monotonic()) > 0:
                    done, running = wait(running, min(left, 1), FIRST_COMPLETED)
                    running |= {pool.submit(self.attempt, trial) for _, trial in zip(done, waiting)}
                    for outcome in filter(None, (future.result() for future in done)):
                        self.summary.add(outcome)
                    self.summary.show_progress()
            finally:
                self.cancel.set()

    def repeat(self, trial: Trial, streams: Streams) -> None:
        """One trial, with its output, or under gdb."""
        log = run_trial(self.start, trial, self.cancel, None if self.spec.gdb else streams)
        if trial.id != "clean":
            self.summary.add(self.judge(trial, log))
        if self.spec.gdb:
            debug(self.start, trial.seed, trial.plan(self.spec), self.stop_in(log), streams)

    def stop_in(self, log: Log) -> Stop | None:
        crashed, failed = log.of(Kind.CRASHED), log.of(Kind.FAILED)
        if crashed and not (failed and self.choices.early):
            return crash_stop(self.start, crashed[0].json)
        if failed:
            return Stop("the injected failure", failed[0].value, os.fsdecode(failed[0].text))
        return None


def explore(spec: Spec, choices: Choices, summary: Summary) -> None:
    """The results are in @summary, even after an exception."""
    streams = Streams()
    with prepare(spec) as guest:
        write_settings(guest, streams)
        with checkpoint(guest, streams) as start:
            deadline = time.monotonic() + choices.budget
            explorer = Explorer(start, choices, summary)
            trials = [explorer.find_trial(choices.only)] if choices.only else explorer.trials()
            summary.begin(sum(bool(place.count) for place in explorer.places.values()), trials)
            if choices.only:
                explorer.repeat(trials[0], streams)
            else:
                explorer.run_all(trials, deadline)
            if changed := [path for path, seen in start.seen.items() if signature(path) != seen]:
                summary.notes.append("these files changed meanwhile, so trials may not repeat: " +
                                     some_of(changed))
