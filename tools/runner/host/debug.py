# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""--gdb: run a deterministic guest a second time, and stop it where the first run failed.

The host's gdb talks to QEMU, so nothing in the guest knows of it. But the guest's clock skips to
the next timer at each breakpoint. So there is only one, and it is reached only at the failure.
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
# In DWARF's order.
REGISTERS = {
    "x86_64": "rax rdx rcx rbx rsi rdi rbp rsp".split() + [f"r{n}" for n in range(8, 16)],
    "aarch64": [f"x{n}" for n in range(31)] + ["sp"],
}


@dataclass(frozen=True)
class Stop:
    what: str
    address: int
    # The process's /proc/PID/maps.
    mappings: str
    # What gdb is to do once it is there.
    commands: Sequence[str] = ()


def crash_stop(start: Checkpoint, crash: dict[str, Any]) -> Stop:
    """The instruction that crashes may run often. So stop in the kernel, and go back from there."""
    thread = crash["threads"][0]
    values = [*zip(REGISTERS[architecture(start.guest)], thread["registers"]), ("pc", thread["pc"])]
    return Stop("the crash", start.coredump, crash["mappings"],
                [f"set ${name} = {value}" for name, value in values])


def load_symbols(mappings: str) -> Iterator[str]:
    """A file that exists only in the guest has none."""
    for start, path in re.findall(r"^(\w+)-\w+ \S+ 0+ \S+ \d+ +(/.*)$", mappings, re.MULTILINE):
        with suppress(OSError), open(path, "rb") as file:
            if (head := file.read(17)).startswith(b"\x7fELF"):
                offset = "0" if head[16] == ET_EXEC else start
                yield f"add-symbol-file {shlex.quote(path)} -o 0x{offset}"


def debug(start: Checkpoint, seed: int, plan: bytes, stop: Stop | None, streams: Streams) -> None:
    if not stop:
        write_all(streams.stderr, b"--gdb: no call failed and no process crashed\n")
        return
    gdb, scratch = require("gdb", "gdb"), start.guest.scratch
    (scratch / "gdbinit").write_bytes(os.fsencode("\n".join((
        "set confirm off", "set pagination off", "set trust-readonly-sections on",
        *(f"pipe {line} | cat >/dev/null" for line in (
            f"target remote {scratch}/gdb", *load_symbols(stop.mappings),
            f"thbreak *{stop.address:#x}", "continue", *stop.commands)),
        f"echo Stopped at {stop.what}.\\n", "backtrace", ""))))
    stub = ("-chardev", f"socket,id=gdb,path={escaped(scratch)}/gdb,server=on,wait=off",
            "-gdb", "chardev:gdb")
    with start.copy(seed, streams, plan, stub):
        # Ctrl-C is for gdb.
        handler = signal.signal(signal.SIGINT, lambda *ignored: None)
        try:
            subprocess.run([gdb, "-q", "-x", scratch / "gdbinit"])
        finally:
            signal.signal(signal.SIGINT, handler)
