# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What a run is, and what came of it. Both are plain values that can be saved as JSON."""

from __future__ import annotations

import dataclasses
import json
from dataclasses import dataclass, field
from typing import TypeVar

STRICT_FAILURE = 1
TIMED_OUT = 124
RUNNER_FAILED = 125

V = TypeVar("V", bound="Value")


@dataclass(frozen=True)
class Value:
    def to_json(self) -> str:
        return json.dumps(dataclasses.asdict(self), indent=2)

    @classmethod
    def from_json(cls: type[V], text: str) -> V:
        def restore(value: object) -> object:
            return tuple(value) if isinstance(value, list) else value

        return cls(**{name: restore(value) for name, value in json.loads(text).items()})


@dataclass(frozen=True)
class Spec(Value):
    """One run. options.py describes the fields that an option sets. Paths are absolute."""

    command: tuple[str, ...]
    directory: str
    env: tuple[str, ...] = ()
    user: str = ""
    timeout: int = 3600
    check: bool = False
    strict: bool = False
    outputs: tuple[str, ...] = ()
    deterministic: bool = False
    seed: int = 0
    gdb: bool = False
    # "rxe-like trial" starts the command, for explore.
    trial: bool = False

    # Without devices the guest is bare: it has no network, and reports only a status.
    devices: bool = True
    hosts: int = 0
    profile: str = ""
    faults: tuple[str, ...] = ()
    capture: str = ""
    capture_host: int | None = None

    kernel: str = ""
    modules: tuple[str, ...] = ()
    accel: str = "auto"
    cpus: int = 2
    memory: int = 2048
    huge_pages: int = 0

    # Where rxe-like and librxe_like are. Of several directories in @path, the last comes first.
    path: tuple[str, ...] = ()
    libdir: str = ""
    shares: tuple[str, ...] = ()
    resume: bool = True

    # For the project's own tests.
    root: str = ""
    load: tuple[str, ...] = ()
    append: tuple[str, ...] = ()
    qemu: tuple[str, ...] = ()
    icount: bool = False
    parallel: bool = False
    console: str = ""
    listen: str = ""
    connect: str = ""
    nic_pairs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Result(Value):
    # The verdict, which is 0 only if the command ran and passed.
    status: int
    # None unless the command ran and ended by itself.
    command_status: int | None = None
    # Why the verdict is not the command's status, and what the kernel or QEMU said about it.
    error: str = ""
    log: str = ""
    # The files that the guest left in /run/guest/reports. guest/report.sh lists them.
    reports: dict[str, str] = field(default_factory=dict)
    accel: str = ""
    seconds: float = 0


class Failure(Exception):
    """The run cannot go on, through no fault of the command."""

    def __init__(self, message: str, log: str = "", status: int = RUNNER_FAILED) -> None:
        super().__init__(message)
        self.log = log
        self.status = status
