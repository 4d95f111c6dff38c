# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The command's standard streams: where they are on the host, and threads that relay them."""

from __future__ import annotations

import os
import select
import socket
import termios
import threading
import tty
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

BLOCK = 1 << 16


@dataclass(frozen=True)
class Streams:
    """Descriptors, which stay the caller's. Without @stdin the command's input is empty."""

    stdin: int | None = None
    stdout: int = 1
    stderr: int = 2
    # Whether the command gets a terminal, which @stdin and @stdout must then be.
    terminal: bool = False

    @classmethod
    def inherited(cls) -> Streams:
        """Our own. A background job must leave the terminal alone."""
        if not os.isatty(0):
            return cls(0)
        with suppress(OSError):
            if os.tcgetpgrp(0) == os.getpgrp():
                return cls(0, terminal=os.isatty(1))
        return cls()

    def terminal_size(self) -> str:
        columns, rows = os.get_terminal_size(self.stdout)
        return f"{rows} {columns}"


@contextmanager
def raw_terminal(fd: int) -> Iterator[None]:
    """The guest's terminal does the echo and the line editing, and handles Ctrl-C."""
    modes = termios.tcgetattr(fd)
    tty.setraw(fd, termios.TCSANOW)
    try:
        yield
    finally:
        with suppress(termios.error):
            termios.tcsetattr(fd, termios.TCSANOW, modes)


def wait_for_events(events: dict[int, int], seconds: float | None = None) -> list[int]:
    """Return the descriptors that are ready, or hung up. select() has a limit on their numbers."""
    poller = select.poll()
    for fd, mask in events.items():
        poller.register(fd, mask)
    return [fd for fd, _ in poller.poll(None if seconds is None else seconds * 1000)]


def write_all(fd: int, data: bytes) -> None:
    """Whoever shares @fd with us may have made it non-blocking."""
    while data:
        try:
            data = data[os.write(fd, data):]
        except BlockingIOError:
            wait_for_events({fd: select.POLLOUT})


class Relay(threading.Thread):
    """Copies between a port and a descriptor until QEMU ends. It has its own handles of both."""

    def __init__(self, port: socket.socket, fd: int) -> None:
        super().__init__(daemon=True)
        self.port = port.dup()
        self.fd = os.dup(fd)
        self.error: OSError | None = None
        self.start()

    def copy(self) -> None:
        raise NotImplementedError

    def run(self) -> None:
        with self.port, suppress(ConnectionError):
            try:
                self.copy()
            finally:
                os.close(self.fd)


class Input(Relay):
    def copy(self) -> None:
        port = self.port.fileno()
        while port not in wait_for_events({self.fd: select.POLLIN, port: 0}):
            try:
                data = os.read(self.fd, BLOCK)
            except BlockingIOError:
                continue
            except OSError:
                # nohup leaves an input that is open only for writing.
                data = b""
            if not data:
                self.port.shutdown(socket.SHUT_WR)
                return
            self.port.sendall(data)


class Output(Relay):
    """After an error it discards the rest, so that the guest is not held up."""

    copied = 0

    def copy(self) -> None:
        while data := self.port.recv(BLOCK):
            try:
                if not self.error:
                    write_all(self.fd, data)
            except OSError as error:
                self.error = error
            self.copied += len(data)
