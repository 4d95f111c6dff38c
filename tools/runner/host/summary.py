# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What explore has found so far, grouped by cause: as text, as JSON and as JUnit XML."""

from __future__ import annotations

import json
import os
import re
import shlex
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

from .bugs import OUTCOMES, Bug, Suppression
from .stacks import Stack, describe, where
from .streams import write_all
from .trial import Trial

PROGRAM = "rxe-like explore"
PROGRESS_SECONDS = 10
FRAMES_SHOWN = 12
OTHERS_SHOWN = 12
LINES_SHOWN = 6
LINES_SAVED = 100


@dataclass(frozen=True)
class Outcome:
    trial: Trial
    bugs: Sequence[Bug] = ()
    status: int | None = None
    output: str = ""
    # Why the trial says nothing about the command.
    error: str = ""
    seconds: float = 0

    @property
    def name(self) -> str:
        return self.bugs[0].outcome if self.bugs else "error" if self.error else "handled"


@dataclass(frozen=True)
class Group:
    """The trials that have one cause. Without @bug, that is an error."""

    bug: Bug | None
    outcomes: list[Outcome]
    # Where the line is that suppresses the bug.
    suppressed: str = ""


def printable(text: str) -> str:
    """A program's own words must not steer the terminal, and XML cannot hold them all."""
    return re.sub("[\0-\b\v-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]", "?", text)


def last_lines(text: str, count: int) -> list[str]:
    return [printable(line[:500]) for line in text.rstrip().splitlines()[-count:]]


def count_of(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def describe_stack(title: str, stack: Stack) -> Iterator[str]:
    yield f"  {title}:"
    yield from (f"    #{n} {describe(frame)}" for n, frame in enumerate(stack[:FRAMES_SHOWN]))


def describe_bug(bug: Bug) -> Iterator[str]:
    for title, stack in bug.stacks:
        yield from describe_stack(title, stack)


def brief(trial: Trial) -> str:
    return f"{trial}" + (f", in {where(trial.injection.place.stack, 2)}" if trial.injection else "")


@dataclass
class Summary:
    # The words that repeat a trial, before and after "--only ID".
    before: Sequence[str]
    command: Sequence[str]
    suppressions: Sequence[Suppression] = ()
    json_file: str = ""
    junit_file: str = ""

    places: int = 0
    trials: Sequence[Trial] = ()
    outcomes: list[Outcome] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    told: set[str] = field(default_factory=set)
    started: float = field(default_factory=time.monotonic)
    last_shown: float = 0

    def say(self, text: str) -> None:
        with suppress(OSError):
            write_all(2, printable(f"{PROGRAM}: {text}\n").encode())

    def begin(self, places: int, trials: Sequence[Trial]) -> None:
        self.places, self.trials, self.last_shown = places, trials, time.monotonic()
        self.say(f"{count_of(places, 'place')}, {count_of(len(trials), 'trial')}")

    def add(self, outcome: Outcome) -> None:
        self.outcomes.append(outcome)
        for bug in outcome.bugs:
            if bug.cause not in self.told and not self.suppressed(outcome.trial, bug):
                self.told.add(bug.cause)
                if len(self.trials) > 1:
                    self.say(f"{bug.outcome}: {bug.what}, when {brief(outcome.trial)}")
                self.save(last=False)

    def show_progress(self) -> None:
        if time.monotonic() >= self.last_shown + PROGRESS_SECONDS:
            self.last_shown = time.monotonic()
            self.say(f"{len(self.trials) - len(self.left())} of {len(self.trials)} trials, "
                     f"{count_of(len(self.told), 'bug')}, {self.last_shown - self.started:.0f} s")
            self.save(last=False)

    def suppressed(self, trial: Trial, bug: Bug) -> str:
        return next((suppression.origin for suppression in self.suppressions
                     if suppression.matches(trial, bug)), "")

    def in_order(self) -> list[Outcome]:
        """As they were planned, however the jobs took turns."""
        order = {trial.id: n for n, trial in enumerate(self.trials)}
        return sorted(self.outcomes, key=lambda outcome: order.get(outcome.trial.id, -1))

    def bugs(self, suppressed: bool = False) -> list[Group]:
        groups: dict[tuple[int, str], Group] = {}
        for outcome in self.in_order():
            for bug in outcome.bugs:
                if bool(origin := self.suppressed(outcome.trial, bug)) == suppressed:
                    key = OUTCOMES.index(bug.outcome), bug.cause
                    groups.setdefault(key, Group(bug, [], origin)).outcomes.append(outcome)
        return [groups[key] for key in sorted(groups, key=lambda key: key[0])]

    def errors(self) -> list[Group]:
        groups: dict[str, Group] = {}
        for outcome in self.in_order():
            if outcome.error:
                groups.setdefault(outcome.error, Group(None, [])).outcomes.append(outcome)
        return list(groups.values())

    def left(self) -> list[Trial]:
        done = {outcome.trial.id for outcome in self.outcomes} | {"clean"}
        return [trial for trial in self.trials if trial.id not in done]

    def repeat(self, trial: Trial) -> str:
        return shlex.join((*self.before, "--only", trial.id, "--", *self.command))

    def coverage(self) -> dict[str, int]:
        def places(outcomes: Iterator[Outcome]) -> set[int]:
            return {o.trial.injection.place.id for o in outcomes if o.trial.injection}

        tried = places(o for o in self.outcomes if not o.error)
        counts = Counter(outcome.name for outcome in self.outcomes)
        return {"places": self.places, "places_tried": len(tried),
                "places_handled": len(tried - places(o for o in self.outcomes if o.bugs)),
                "trials": len(self.trials), "trials_left": len(self.left()),
                **{name: counts[name] for name in ("handled", *OUTCOMES, "error")}}

    def describe(self, group: Group) -> Iterator[str]:
        bug, first, trial = group.bug, group.outcomes[0], group.outcomes[0].trial
        yield f"{bug.outcome}: {bug.what}" if bug else f"error: {first.error}"
        if trial.injection:
            yield from describe_stack(f"When {trial}, in", trial.injection.place.stack)
        else:
            yield f"  When {trial}."
        yield from describe_bug(bug) if bug else ()
        if lines := last_lines(first.output, LINES_SHOWN if bug else LINES_SAVED):
            yield "  Its output ends:"
            yield from (f"    | {line}" for line in lines)
        others: dict[object, Trial] = {}
        for other in (outcome.trial for outcome in group.outcomes):
            others.setdefault(other.injection.place.id if other.injection else other.id, other)
        if (count := len(group.outcomes)) > 1:
            yield f"  {count} trials end so" + (", also when:" if len(others) > 1 else ".")
        yield from (f"    {brief(other)}" for other in [*others.values()][1:OTHERS_SHOWN + 1])
        if len(others) > OTHERS_SHOWN + 1:
            yield f"    and {len(others) - OTHERS_SHOWN - 1} more, which --json lists"
        yield "  To repeat it:"
        yield f"    {self.repeat(trial)}"

    def conclusion(self) -> Iterator[str]:
        coverage = self.coverage()
        yield from self.notes
        if left := Counter(t.injection.place.name if t.injection else "seeds" for t in self.left()):
            yield (f"{count_of(coverage['trials_left'], 'trial')} not run: " +
                   ", ".join(f"{count} of {name}" for name, count in left.most_common()))
        counts = ", ".join(f"{coverage[name]} {name}" for name in ("handled", *OUTCOMES, "error")
                           if coverage[name])
        accepted = len(self.bugs(suppressed=True))
        yield (count_of(len(self.bugs()), "bug") +
               (f" and {accepted} suppressed" if accepted else "") +
               f" in {count_of(len(self.outcomes), 'trial')}" + (f" ({counts})" if counts else ""))
        yield (f"{count_of(self.places, 'place')} found, {coverage['places_tried']} tried, "
               f"{coverage['places_handled']} handled")

    def text(self) -> str:
        parts = ["\n".join(self.describe(group)) for group in self.bugs() + self.errors()]
        parts.append("\n".join(f"{PROGRAM}: {line}" for line in self.conclusion()))
        return printable("\n" + "\n\n".join(parts) + "\n")

    def as_json(self) -> str:
        def of_trial(outcome: Outcome) -> dict[str, Any]:
            chosen = outcome.trial.injection
            return {"id": outcome.trial.id, "outcome": outcome.name, "status": outcome.status,
                    "failure": str(outcome.trial), "error": outcome.error or None,
                    "seconds": round(outcome.seconds, 2),
                    "stack": chosen.place.stack if chosen else [],
                    "repeat": self.repeat(outcome.trial)}

        def of_bug(group: Group) -> dict[str, Any]:
            bug, first = group.bug, group.outcomes[0]
            assert bug
            return {**of_trial(first), "outcome": bug.outcome, "what": bug.what, "cause": bug.cause,
                    "stacks": [{"role": role, "stack": stack} for role, stack in bug.stacks],
                    "output": last_lines(first.output, LINES_SAVED),
                    "suppressed": group.suppressed or None,
                    "trials": [outcome.trial.id for outcome in group.outcomes]}

        return json.dumps({
            "command": self.command, "seconds": round(time.monotonic() - self.started, 1),
            "coverage": self.coverage(), "notes": self.notes,
            "bugs": [of_bug(group) for group in self.bugs() + self.bugs(suppressed=True)],
            "trials": [of_trial(outcome) for outcome in self.in_order()],
            "left": [trial.id for trial in self.left()]}, indent=2)

    def as_junit(self) -> str:
        suite = ElementTree.Element("testsuite", name=PROGRAM)

        def add_case(trial: Trial, tag: str, message: str, text: str = "") -> None:
            case = ElementTree.SubElement(suite, "testcase", classname=trial.id.partition(":")[0],
                                          name=printable(f"{brief(trial)} [{trial.id}]"))
            if tag:
                ElementTree.SubElement(case, tag, message=printable(message)).text = printable(text)

        for outcome in self.in_order():
            trial = outcome.trial
            bugs = [bug for bug in outcome.bugs if not self.suppressed(trial, bug)]
            if outcome.bugs and not bugs:
                add_case(trial, "skipped",
                         f"suppressed by {self.suppressed(trial, outcome.bugs[0])}")
                continue
            groups = [Group(bug, [outcome]) for bug in bugs] or [Group(None, [outcome])]
            lines = [line for group in groups for line in self.describe(group)]
            add_case(trial, "failure" if bugs else outcome.error and "error", lines[0],
                     "\n".join(lines))
        for trial in self.left():
            add_case(trial, "skipped", "not run")
        suite.set("tests", str(len(suite)))
        for name, tag in ("failures", "failure"), ("errors", "error"), ("skipped", "skipped"):
            suite.set(name, str(len(suite.findall(f"*/{tag}"))))
        return ElementTree.tostring(suite, encoding="unicode")

    def save(self, last: bool) -> None:
        """A file is rewritten as results come, in case we are killed. A pipe gets only the last."""
        for path, render in (self.json_file, self.as_json), (self.junit_file, self.as_junit):
            if path and (last or os.path.isfile(path) or not os.path.exists(path)):
                Path(path).write_text(render() + "\n", encoding="utf-8")
