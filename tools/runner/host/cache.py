# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The cache of kernels, modules and booted guests, which any number of runs may share.

An entry is a directory. Its file .complete is written last, and lists the sizes of the files
beside it, so an entry that is half made or cut short is made again. NAME.lock is held to make,
check or remove an entry. A run that uses one holds a shared lock on the directory itself.
"""

from __future__ import annotations

import fcntl
import functools
import hashlib
import json
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .spec import Failure

# Another run may be building a whole kernel.
LOCK_SECONDS = 6 * 3600


def directory() -> Path:
    base = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return Path(os.path.realpath(base), "rxe_like")


@functools.lru_cache(maxsize=1024)
def hash_file(path: Path, version: tuple[int, ...]) -> str:
    """@version only keeps a process that makes many runs from reading the file for each."""
    state = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 18):
            state.update(block)
    return state.hexdigest()


def key(*parts: object) -> str:
    """A short name for @parts. A Path stands for its contents, never for its name or time."""
    def contents(path: Path) -> str:
        stat = path.stat()
        return hash_file(path, (stat.st_ino, stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns))

    return hashlib.sha256(json.dumps(parts, default=contents).encode()).hexdigest()[:16]


@contextmanager
def progress(what: str) -> Iterator[None]:
    """Say what is going on, and repeat it every ten seconds."""
    def tick() -> None:
        while not done.wait(10):
            print(f"{what}... {time.monotonic() - start:.0f} s", file=sys.stderr, flush=True)

    done, start = threading.Event(), time.monotonic()
    print(f"{what}...", file=sys.stderr, flush=True)
    threading.Thread(target=tick, daemon=True).start()
    try:
        yield
    finally:
        done.set()


@contextmanager
def opened(path: Path, flags: int = 0) -> Iterator[int]:
    fd = os.open(path, os.O_RDONLY | flags, 0o666)
    try:
        yield fd
    finally:
        os.close(fd)


def try_lock(fd: int) -> bool:
    try:
        fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def lock_file(path: Path) -> Path:
    return path.with_name(path.name + ".lock")


@contextmanager
def locked(path: Path, seconds: float = LOCK_SECONDS) -> Iterator[None]:
    deadline = time.monotonic() + seconds
    while True:
        with opened(lock_file(path), os.O_CREAT) as fd:
            # Whoever held the lock may have removed the entry, and this file with it.
            if try_lock(fd) and os.fstat(fd).st_nlink:
                yield
                return
        if time.monotonic() >= deadline:
            raise Failure(f"another process still holds {lock_file(path)}")
        time.sleep(0.02)


def is_complete(path: Path) -> bool:
    try:
        files = (line.split(" ", 1) for line in (path / ".complete").read_text().splitlines())
        return all((path / name).stat().st_size == int(size) for size, name in files)
    except (OSError, ValueError):
        return False


def mark_complete(path: Path) -> None:
    sizes = [f"{file.stat().st_size} {file.name}\n" for file in path.iterdir() if file.is_file()]
    (path / ".sizes").write_text("".join(sizes))
    (path / ".sizes").rename(path / ".complete")


def discard(path: Path) -> None:
    """Have the entry made again when it is next wanted."""
    (path / ".complete").unlink(missing_ok=True)


def remove(path: Path) -> None:
    discard(path)
    if path.exists():
        shutil.rmtree(path)


def evict(parent: Path, keep: int) -> None:
    """Remove all but the entries that were used last, or are in use."""
    last_used = {}
    for path in parent.iterdir():
        with suppress(OSError):
            last_used[path] = (path / ".complete").stat().st_mtime
    for path in sorted(last_used, key=last_used.__getitem__)[:-keep]:
        with suppress(Failure, OSError), locked(path, 0), opened(path) as fd:
            if try_lock(fd):
                remove(path)
                lock_file(path).unlink()


@contextmanager
def entry(name: str, what: str, fill: Callable[[Path], None], keep: int = 0) -> Iterator[Path]:
    """Hold the entry @name. If need be @fill makes it, and @what tells the user.

    With @keep, only so many entries stay in its folder.
    """
    path = directory() / name
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Failure(f"cannot write to the cache {path.parent}: {error.strerror}; "
                      "set XDG_CACHE_HOME") from None
    with locked(path):
        if not is_complete(path):
            make(path, what, fill)
            if keep:
                evict(path.parent, keep)
        # A container's cache may be read-only.
        with suppress(OSError):
            os.utime(path / ".complete")
        in_use = os.open(path, os.O_RDONLY)
        fcntl.flock(in_use, fcntl.LOCK_SH)
    try:
        yield path
    finally:
        os.close(in_use)


def make(path: Path, what: str, fill: Callable[[Path], None]) -> None:
    remove(path)
    path.mkdir()
    try:
        with progress(what):
            fill(path)
        mark_complete(path)
    except BaseException:
        shutil.rmtree(path, ignore_errors=True)
        raise
