# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""rxe-like run --deterministic: one run of exact.py, and whatever keeps it from repeating."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any

from . import cache
from .debug import crash_stop, debug
from .exact import Checkpoint, Copy, checkpoint, finish
from .guest import Guest
from .report import note, of_kind
from .spec import Result
from .streams import Streams

RUNS_REMEMBERED = 200
FILES_NAMED = 5


def some_of(paths: Iterable[str]) -> str:
    first = sorted(paths)
    more = len(first) - FILES_NAMED
    return ", ".join(first[:FILES_NAMED]) + (f" and {more} more" if more > 0 else "")


def exchange(name: str, record: dict[str, Any]) -> dict[str, Any] | None:
    """Keep @record, and return the one that had its name."""
    folder, last = cache.directory() / "runs", None
    with suppress(OSError, ValueError):
        last = json.loads((folder / name).read_text())
    with suppress(OSError):
        folder.mkdir(exist_ok=True)
        (folder / name).write_text(json.dumps(record))
        by_age = sorted(folder.iterdir(), key=lambda path: path.stat().st_mtime)
        for old in by_age[:-RUNS_REMEMBERED]:
            old.unlink()
    return last


def differences(start: Checkpoint, copy: Copy) -> Iterator[str]:
    """Compare with the last run that had the same options."""
    ports, files = copy.ports, copy.files
    if ports.read_terminal:
        yield "this run repeats only if the same is typed, since it read the terminal"
    if changed := files.changed():
        yield f"this run may not repeat, since these changed while it ran: {some_of(changed)}"
    if ports.ending.status is None:
        return
    now = {"guest": start.key, "files": files.shown, "end_ns": files.now_ns,
           **{name: digest.hexdigest() for name, digest in ports.digests.items()}}
    last = exchange(cache.key(replace(start.guest.spec, gdb=False).to_json()), now)
    if not last or all(last[name] == now[name] for name in ("end_ns", "output")):
        return
    causes = [path for path, seen in files.shown.items() if last["files"].get(path, seen) != seen]
    causes += (cause for name, cause in (("guest", "the kernel, the module or QEMU"),
                                         ("input", "the input")) if last[name] != now[name])
    yield "this run differs from the last with these options" + (
        f", since these have changed: {some_of(causes)}" if causes else
        ", though none of the files that it read has changed")


def run_exactly(guest: Guest, streams: Streams) -> Result:
    if guest.spec.gdb:
        streams = replace(streams, stdin=None)
    with checkpoint(guest, streams) as start:
        with start.copy(guest.spec.seed, streams) as copy:
            copy.session.qemu.execute("cont")
            result = replace(finish(guest, copy), accel="tcg")
        notes = [*differences(start, copy)]
        if guest.spec.gdb:
            crashes = [json.loads(text) for text in of_kind(result.reports, "stop").values()]
            stop = crash_stop(start, crashes[0]) if crashes else None
            debug(start, guest.spec.seed, b"", stop, streams)
    told = {"repeat": "".join(note(text) + "\n" for text in notes)} if notes else {}
    return replace(result, reports={**result.reports, **told})
