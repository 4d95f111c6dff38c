# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""How files and streams reach the guest, and how its status comes back.

A Channel is all that run() knows of this. LiveChannel serves the host's files by 9p, and has a
virtio port for each stream. The two sides exchange these lines on the control port:

  guest: booted                   It waits now, and may be saved.
  host:  go
  guest: awake
  host:  SECONDS DIR              The time, and the directory that settings.py has filled.
  guest: started
  host:  size ROWS COLUMNS        The terminal was resized.
  host:  closed 1|2               That output cannot be written any more.
  host:  timeout                  Explain, and kill the command.
  guest: report NAME LINE         One line of a report.
  guest: exited STATUS OUT ERR    The command ended, and wrote so many bytes to each output.
  host:  stop                     All of them have arrived.
"""

from __future__ import annotations

import os
import select
import socket
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from threading import Event
from typing import Protocol

from .guest import Guest
from .machine import escaped
from .qemu import Qemu
from .spec import Failure, Spec
from .streams import BLOCK, Input, Output, Streams, raw_terminal, wait_for_events

# How long a guest may take to explain a timeout, or to stop.
GRACE_SECONDS = 60
# A port's number is the descriptor that it carries in the guest, except that the input is 4.
STDOUT, STDERR, CONTROL, STDIN = PORTS = 1, 2, 3, 4
NAMES = {STDOUT: "standard output", STDERR: "standard error"}


@dataclass
class Ending:
    """What a channel saw of a run. verdict.py judges it."""

    # Until then the guest has had no effect, and another may take its place.
    awake: bool = False
    status: int | None = None
    timed_out: bool = False
    # Something went wrong on the host's side, so that the status cannot be trusted.
    error: str = ""
    # An output directory whose disk was full at some time.
    full_output: str = ""
    reports: dict[str, str] = field(default_factory=dict)

    def add_report(self, name: str, *words: str) -> None:
        self.reports[name] = self.reports.get(name, "") + " ".join(words) + "\n"


def full_output(spec: Spec) -> str:
    """The command is not told if the disk fills under a mapping, or in the middle of one write."""
    for path in spec.outputs:
        disk = os.statvfs(path)
        if disk.f_blocks and not (disk.f_bavail if os.geteuid() else disk.f_bfree):
            return path
    return ""


class Channel(Protocol):
    """It serves one start of QEMU."""

    # QEMU's arguments for the devices, which a saved guest depends on, and for their backends.
    devices: list[str]
    backends: list[str]
    # QEMU inherits these descriptors.
    fds: list[int]
    # The initramfs gets these files too, by their paths in it.
    files: dict[str, bytes]

    def wait_until_booted(self, qemu: Qemu, seconds: float) -> bool:
        """Wait for the point at which the guest can be saved."""

    def converse(self, qemu: Qemu, boot_seconds: float) -> Ending:
        """See the run through to the end of QEMU, or to its deadline."""


class LiveChannel:
    def __init__(self, guest: Guest, streams: Streams, cancel: Event, stack: ExitStack) -> None:
        self.guest, self.streams, self.cancel = guest, streams, cancel
        self.devices: list[str] = []
        self.backends: list[str] = []
        self.files: dict[str, bytes] = {}
        self.export("host", "/", ",readonly=on")
        for n, path in enumerate(guest.outputs.values()):
            self.export(f"output{n}", escaped(path))

        self.ports: dict[int, socket.socket] = {}
        self.far_ends: list[socket.socket] = []
        self.devices += "-device", "virtio-serial-pci,max_ports=5"
        for n in PORTS:
            self.ports[n], far_end = (stack.enter_context(end) for end in socket.socketpair())
            self.far_ends.append(far_end)
            self.backends += "-chardev", f"socket,id=port{n},fd={far_end.fileno()}"
            self.devices += "-device", f"virtserialport,nr={n},chardev=port{n}"
        self.fds = [far_end.fileno() for far_end in self.far_ends]

        self.ending = Ending()
        self.unread = b""
        self.outputs: dict[int, Output] = {}
        # From "exited" until "stop": how much each output is to carry.
        self.written: dict[int, int] = {}
        self.closed: set[int] = set()
        self.started = False
        self.size = ""
        self.terminal = stack.enter_context(ExitStack())
        self.deadline = 0.0

    def export(self, tag: str, path: str, options: str = "") -> None:
        self.backends += "-fsdev", (f"local,id={tag},path={path},security_model=none,"
                                    f"multidevs=remap{options}")
        self.devices += "-device", f"virtio-9p-pci,fsdev={tag},mount_tag={tag}"

    def tell(self, *words: object) -> None:
        with suppress(ConnectionError):
            self.ports[CONTROL].sendall(" ".join(map(str, words)).encode() + b"\n")

    def listen(self, qemu: Qemu) -> Iterator[Sequence[str]]:
        """Yield the guest's messages, and an empty one now and then, until QEMU ends."""
        control, last_look = self.ports[CONTROL], time.monotonic()
        for far_end in self.far_ends:
            far_end.close()
        while True:
            if self.cancel.is_set():
                raise Failure("the run was cancelled")
            if wait_for_events({control.fileno(): select.POLLIN}, 0.002 if self.written else 0.2):
                data = b""
                with suppress(ConnectionError):
                    data = control.recv(BLOCK)
                if not data:
                    return
                *lines, self.unread = (self.unread + data).split(b"\n")
                yield from (line.decode(errors="replace").split(" ") for line in lines)
            elif time.monotonic() > last_look + 2:
                last_look = time.monotonic()
                if qemu.state() == "internal-error":
                    self.ending.error = "KVM cannot run the guest"
                    return
            yield ()

    def wait_until_booted(self, qemu: Qemu, seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        for message in self.listen(qemu):
            if message or time.monotonic() > deadline:
                return bool(message)
        return False

    def wake(self) -> None:
        self.ending.awake = True
        # guest/init expands these escapes, so the path may hold any byte.
        self.tell(int(time.time()), "".join(f"\\0{b:03o}" for b in os.fsencode(self.guest.scratch)))
        self.outputs = {STDOUT: Output(self.ports[STDOUT], self.streams.stdout),
                        STDERR: Output(self.ports[STDERR], self.streams.stderr)}
        if self.streams.stdin is None:
            self.ports[STDIN].shutdown(socket.SHUT_WR)
        else:
            Input(self.ports[STDIN], self.streams.stdin)

    def handle(self, event: str = "", *words: str) -> None:
        if event == "awake":
            self.wake()
        elif event == "started":
            self.started = True
            if self.streams.terminal:
                self.terminal.enter_context(raw_terminal(self.streams.stdout))
        elif event == "report":
            self.ending.add_report(*words)
        elif event == "exited":
            self.ending.status, out, err = map(int, words)
            self.written = {STDOUT: out, STDERR: err}

    def watch_streams(self) -> None:
        # Behind a slow reader, the last of the output is still in the guest's memory.
        if self.written and all(self.outputs[n].copied >= self.written[n] for n in self.written):
            self.written = {}
            self.deadline = time.monotonic() + GRACE_SECONDS
            self.tell("stop")
        # The command then gets SIGPIPE, as it would here.
        for n, output in self.outputs.items():
            if output.error and n not in self.closed:
                self.closed.add(n)
                self.tell("closed", n)
                if not isinstance(output.error, ConnectionError):
                    self.ending.error = f"cannot write to {NAMES[n]}: {output.error.strerror}"
        if self.streams.terminal and self.size != (size := self.streams.terminal_size()):
            self.size = size
            self.tell("size", size)

    def extend_deadline(self) -> bool:
        """The time is up. Returns whether the guest gets some more, to explain why."""
        explain = self.started and not self.ending.timed_out and self.ending.status is None
        self.ending.timed_out = True
        self.terminal.close()
        if explain:
            self.tell("timeout")
            self.deadline = time.monotonic() + GRACE_SECONDS
        return explain

    def converse(self, qemu: Qemu, boot_seconds: float) -> Ending:
        start = time.monotonic()
        self.deadline = start + self.guest.spec.timeout
        self.tell("go")
        for message in self.listen(qemu):
            self.handle(*message)
            if self.started or self.written:
                self.watch_streams()
                self.ending.full_output = self.ending.full_output or full_output(self.guest.spec)
            if not self.ending.awake and time.monotonic() > start + boot_seconds:
                self.ending.error = f"the guest did not start within {boot_seconds} seconds"
                break
            if time.monotonic() > self.deadline and not self.extend_deadline():
                break
        if self.ending.timed_out or self.ending.error:
            qemu.process.kill()
        elif self.written:
            self.ending.error = "the guest stopped before all of the output had arrived"
        for output in self.outputs.values():
            output.join(1 if self.ending.timed_out else GRACE_SECONDS)
        self.terminal.close()
        return self.ending


@contextmanager
def live_channel(guest: Guest, streams: Streams, cancel: Event | None = None) -> Iterator[Channel]:
    """Another thread may set @cancel to end the run."""
    with ExitStack() as stack:
        yield LiveChannel(guest, streams, cancel or Event(), stack)
