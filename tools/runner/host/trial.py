# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""One trial: its plan for "rxe-like trial" in a copy of the guest, and the log that comes back.

tools/rxe-like/trial/trial.h and tools/provider/faults/trial_format.h define the two.
"""

from __future__ import annotations

import json
import os
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum, auto
from threading import Event
from typing import Any

from .channel import GRACE_SECONDS
from .exact import Checkpoint
from .failures import Injection
from .qemu import contents, memory_file
from .report import epilogue
from .settings import command_line
from .spec import TIMED_OUT, Failure, Spec
from .stacks import program
from .streams import Streams
from .verdict import check_console, judge

PLAN = struct.Struct("=5QiI208s")
RECORD = struct.Struct("=II4Q")
TOTAL = struct.Struct("=Q")
ROOM = 256 << 20
FINDINGS = "/run/guest/findings/json"


class Kind(IntEnum):
    PLACE = auto()
    PROCESS = auto()
    CREATED = auto()
    DESTROYED = auto()
    TIMEOUT = auto()
    FAILED = auto()
    CRASHED = auto()
    EXITED = auto()
    SETTLED = auto()
    ENDED = auto()


@dataclass(frozen=True)
class Record:
    kind: int
    pid: int
    time_ns: int
    place: int
    value: int
    text: bytes

    @property
    def json(self) -> Any:
        return json.loads(os.fsdecode(self.text))


@dataclass(frozen=True)
class Limits:
    total_ns: int = 0
    busy_ns: int = 0
    settle_ns: int = 0


@dataclass(frozen=True)
class Trial:
    """Without limits this is the clean run."""

    id: str
    seed: int
    limits: Limits = Limits()
    injection: Injection | None = None
    # Let "rxe-like check" vary what is legal to vary.
    varies: bool = False

    def __str__(self) -> str:
        return str(self.injection or f"nothing fails, with the seed {self.seed}")

    def plan(self, spec: Spec) -> bytes:
        command = spec.command
        if spec.check or self.varies:
            seed = ("--seed", str(self.seed)) if self.varies else ()
            command = program(spec), "check", "--json", FINDINGS, *seed, "--", *command
        words = command_line(replace(spec, command=command, check=False), Streams())
        limits, chosen = self.limits, self.injection
        head = PLAN.pack(*((chosen.place.id, chosen.occurrence) if chosen else (0, 0)),
                         limits.total_ns, limits.busy_ns, limits.settle_ns,
                         chosen.way.error if chosen else 0, not chosen and limits != Limits(),
                         chosen.way.fault.encode() if chosen else b"")
        return head + b"".join(os.fsencode(word) + b"\0" for word in words)


@dataclass(frozen=True)
class Log:
    records: list[Record] = field(repr=False)
    output: str = ""

    def of(self, kind: Kind) -> list[Record]:
        return [record for record in self.records if record.kind == kind]

    @property
    def end(self) -> Record:
        return self.of(Kind.ENDED)[0]

    @property
    def status(self) -> int:
        """The command's, as a shell gives it."""
        code = os.waitstatus_to_exitcode(self.end.value)
        return code if code >= 0 else 128 - code

    @property
    def names(self) -> dict[int, str]:
        """The processes that used a device."""
        return {record.pid: os.fsdecode(record.text) for record in self.of(Kind.PROCESS)}


def parse(data: bytes) -> Iterator[Record]:
    """A process that was stopped while it added a record leaves zeros."""
    offset = TOTAL.size
    while offset + RECORD.size <= len(data):
        size, *fields = RECORD.unpack_from(data, offset)
        if size:
            kind, pid, time_ns, place, value = fields
            yield Record(kind, pid, time_ns, place, value,
                         data[offset + RECORD.size:offset + size].rstrip(b"\0"))
        offset += size or TOTAL.size


def has_arrived(data: bytes) -> bool:
    if len(data) < TOTAL.size:
        return False
    total: int = TOTAL.unpack_from(data)[0]
    if total > ROOM:
        raise Failure("the command creates too many objects for a trial's log")
    return len(data) >= TOTAL.size + total


class Cancelled(Exception):
    pass


def run_trial(start: Checkpoint, trial: Trial, cancel: Event,
              streams: Streams | None = None) -> Log:
    """Without @streams, the command's output is in the result."""
    spec = start.guest.spec
    with memory_file("output") as output, start.copy(
            trial.seed, streams or Streams(None, output.fileno(), output.fileno()),
            trial.plan(spec)) as copy:
        qemu, ports = copy.session.qemu, copy.ports
        qemu.execute("cont")
        in_time = copy.session.wait(spec.timeout + GRACE_SECONDS,
                                    lambda: cancel.is_set() or has_arrived(ports.outcome))
        if cancel.is_set():
            raise Cancelled
        check_console(qemu.console(), spec)
        if has_arrived(ports.outcome):
            start.seen.update(copy.files.shown)
            return Log(list(parse(ports.outcome)), contents(output))
        if not in_time or ports.ending.timed_out:
            raise Failure(f"the command was still running after {spec.timeout} seconds",
                          contents(output) + epilogue(ports.ending.reports), TIMED_OUT)
        result = judge(spec, ports.ending, qemu)
        raise Failure(result.error or "the trial's supervisor failed",
                      result.log or contents(output))
