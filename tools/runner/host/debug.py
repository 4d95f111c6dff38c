# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""--gdb: run a deterministic guest a second time, and stop it where the first run failed.

The host's gdb talks to QEMU, so nothing in the guest knows of it and no instruction changes.
"""

from __future__ import annotations

import os
import re
import shlex
import signal
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from .exact import Checkpoint
from .machine import architecture, escaped
from .process import require
from .streams import Streams, write_all

ET_EXEC = 2
SYSTEM_CALL_SIZE = {"x86_64": 2, "aarch64": 4}


@dataclass(frozen=True)
class Stop:
    what: str
    pc: int
    # If the instruction may have been executed before.
    sp: int | None
    # The process's /proc/PID/maps.
    mappings: str
    # The process signalled itself, and so never got past the system call before @pc.
    is_after_call: bool = False


def crash_stop(crash: dict[str, Any]) -> Stop:
    thread = crash["threads"][0]
    return Stop(f"the crash of {crash['comm']}", int(thread["pc"], 16), int(thread["sp"], 16),
                crash["mappings"], "sender" in crash)


def load_symbols(mappings: str) -> Iterator[str]:
    """A file that exists only in the guest has none."""
    yield "symbol-file"
    for start, path in re.findall(r"^(\w+)-\w+ \S+ 0+ \S+ \d+ +(/.*)$", mappings, re.MULTILINE):
        with suppress(OSError), open(path, "rb") as file:
            if (head := file.read(17)).startswith(b"\x7fELF"):
                offset = "0" if head[16] == ET_EXEC else start
                yield f"add-symbol-file {shlex.quote(path)} -o 0x{offset}"


def script(stops: Sequence[Stop], arch: str) -> Iterator[str]:
    """Each stop brings the symbols of its own process."""
    for number, stop in enumerate(stops, 1):
        pc = stop.pc - stop.is_after_call * SYSTEM_CALL_SIZE[arch]
        yield f"hbreak *{pc:#x}" + (f" if $sp == {stop.sp:#x}" if stop.sp else "")
        yield from (f"commands {number}", "silent")
        yield from (f"pipe {line} | :" for line in load_symbols(stop.mappings))
        yield from (f"echo \\nStopped at {re.sub(r'[^ -Z_a-z]', '?', stop.what)}.\\n", "backtrace",
                    "end")


def debug(start: Checkpoint, seed: int, plan: bytes, stops: Sequence[Stop],
          streams: Streams) -> None:
    if not stops:
        write_all(streams.stderr, b"--gdb: no call failed and no process crashed\n")
        return
    gdb, scratch = require("gdb", "gdb"), start.guest.scratch
    (scratch / "gdbinit").write_bytes(os.fsencode("\n".join((
        "set confirm off", "set pagination off", "set trust-readonly-sections on",
        f"target remote {scratch}/gdb", *script(stops, architecture(start.guest)), ""))))
    stub = ("-chardev", f"socket,id=gdb,path={escaped(scratch)}/gdb,server=on,wait=off",
            "-gdb", "chardev:gdb")
    with start.copy(seed, streams, plan, stub):
        # Ctrl-C is for gdb.
        handler = signal.signal(signal.SIGINT, lambda *ignored: None)
        try:
            subprocess.run([gdb, "-q", "-x", scratch / "gdbinit", "-ex", "continue"])
        finally:
            signal.signal(signal.SIGINT, handler)
