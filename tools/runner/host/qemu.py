# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A running QEMU: its process, its monitor (QMP), and the guest's console."""

from __future__ import annotations

import json
import os
import socket
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import IO, Any

from .process import child
from .spec import Failure

# QEMU answers at once, unless the host is very busy.
MONITOR_SECONDS = 120


class Gone(Failure):
    """QEMU has ended, or no longer answers."""


class Qemu:
    def __init__(self, process: subprocess.Popen[bytes], monitor: socket.socket,
                 console: IO[bytes], messages: IO[bytes]) -> None:
        self.process = process
        self.monitor = monitor
        self.replies = monitor.makefile("rb")
        self.console_file = console
        self.messages_file = messages
        self.greeted = False

    def execute(self, command: str, fds: Sequence[int] = (), **arguments: object) -> Any:
        """Send a QMP command and return its result. Write "_" for "-" in an argument's name."""
        if not self.greeted:
            self.greeted = True
            self.execute("qmp_capabilities")
        request = {"execute": command,
                   "arguments": {k.replace("_", "-"): v for k, v in arguments.items()}}
        try:
            socket.send_fds(self.monitor, [json.dumps(request).encode()], fds)
            for reply in map(json.loads, self.replies):
                if "error" in reply:
                    raise Failure(f"QEMU refused {command}: {reply['error']['desc']}")
                if "return" in reply:
                    return reply["return"]
        except (OSError, ValueError):
            pass
        raise Gone(f"QEMU did not answer {command}", self.messages())

    def state(self) -> str:
        """Such as "running". After an error of KVM, QEMU lives on in "internal-error"."""
        try:
            return str(self.execute("query-status")["status"])
        except Gone:
            return "gone"

    def save(self, file: IO[bytes]) -> None:
        """Write the whole state of the machine, for -incoming."""
        ours, theirs = socket.socketpair()
        with ours:
            with theirs:
                self.execute("getfd", [theirs.fileno()], fdname="state")
            self.execute("migrate-set-parameters", max_bandwidth=1 << 40)
            self.execute("migrate", uri="fd:state")
            ours.settimeout(MONITOR_SECONDS)
            while data := ours.recv(1 << 20):
                file.write(data)
        deadline = time.monotonic() + MONITOR_SECONDS
        while (state := self.execute("query-migrate")["status"]) != "completed":
            if state == "failed" or time.monotonic() > deadline:
                raise Failure("QEMU cannot save the booted guest", self.messages())
            time.sleep(0.01)

    def wait(self) -> int | None:
        """The exit status of a QEMU that is ending, or None if it does not."""
        try:
            return self.process.wait(MONITOR_SECONDS)
        except subprocess.TimeoutExpired:
            return None

    def console(self) -> str:
        return contents(self.console_file).replace("\r", "")

    def messages(self) -> str:
        return contents(self.messages_file)


def contents(file: IO[bytes]) -> str:
    return os.pread(file.fileno(), os.fstat(file.fileno()).st_size, 0).decode(errors="replace")


def memory_file(name: str) -> IO[bytes]:
    """A full disk must not hide a warning of the kernel, or QEMU's last words."""
    return open(os.memfd_create(name), "w+b")


@contextmanager
def start_qemu(argv: Sequence[str], fds: Sequence[int], console_path: str = "") -> Iterator[Qemu]:
    """QEMU inherits @fds, and has the character device "console". It is killed afterwards."""
    with ExitStack() as stack:
        console = stack.enter_context(open(console_path, "w+b") if console_path else
                                      memory_file("console"))
        messages = stack.enter_context(memory_file("messages"))
        monitor, theirs = (stack.enter_context(end) for end in socket.socketpair())
        monitor.settimeout(MONITOR_SECONDS)
        process = stack.enter_context(child(
            [*argv, "-chardev", f"file,id=console,path=/proc/self/fd/{console.fileno()}",
             "-chardev", f"socket,id=monitor,fd={theirs.fileno()}",
             "-mon", "chardev=monitor,mode=control"],
            messages.fileno(), [*fds, console.fileno(), theirs.fileno()]))
        theirs.close()
        qemu = Qemu(process, monitor, console, messages)
        with qemu.replies:
            yield qemu
