# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Child processes and scratch directories that do not outlive us, even after SIGKILL."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Union

from .spec import Failure

RUNNER = Path(__file__).resolve().parents[1]
QUICK_SECONDS = 120

Argv = Sequence[Union[str, Path]]


def search_path() -> str:
    return os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin"


def require(program: str, package: str, on_fedora: str = "") -> str:
    """Return the program's path."""
    path = shutil.which(program, path=search_path())
    if not path:
        raise Failure(f"{program} is missing: install the package {package}" +
                      (f" ({on_fedora} on Fedora)" if on_fedora else ""))
    return path


@contextmanager
def guard(script: str, *args: str) -> Iterator[IO[bytes]]:
    """Run a shell script, whose input ends if we die. It is out of reach of our signals."""
    with subprocess.Popen(["/bin/sh", "-c", script, "rxe-like-guard", *args],
                          stdin=subprocess.PIPE, stdout=subprocess.DEVNULL,
                          stderr=subprocess.DEVNULL, start_new_session=True) as shell:
        assert shell.stdin
        try:
            yield shell.stdin
        finally:
            shell.kill()


@contextmanager
def scratch_directory() -> Iterator[Path]:
    path = os.path.realpath(tempfile.mkdtemp(prefix="rxe_like-guest."))
    with guard('read -r _; rm -rf -- "$1"', path):
        try:
            yield Path(path)
        finally:
            shutil.rmtree(path, ignore_errors=True)


@contextmanager
def child(argv: Argv, output: int, fds: Sequence[int] = (), cwd: Path | None = None,
          env: Mapping[str, str] | None = None) -> Iterator[subprocess.Popen[bytes]]:
    """Start a program in a process group of its own, and kill that group afterwards."""
    # The child itself tells the guard of its group, so it is never unguarded.
    announce = ["/bin/sh", "-c", 'echo $$ >&0 && exec "$@" </dev/null', "sh"]
    with guard('read -r group && { read -r _; kill -KILL "-$group"; }') as lifeline:
        with subprocess.Popen([*announce, *argv], stdin=lifeline, stdout=output, stderr=output,
                              pass_fds=fds, cwd=cwd, start_new_session=True,
                              env={**os.environ, "PATH": search_path(), **(env or {})}) as process:
            try:
                yield process
            finally:
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(process.pid, signal.SIGKILL)


def call(argv: Argv, failure: str, seconds: int, cwd: Path | None = None,
         env: Mapping[str, str] | None = None) -> None:
    """Run a step that may be long. What it prints goes to our standard error."""
    with child(argv, 2, cwd=cwd, env=env) as process:
        try:
            if process.wait(seconds):
                raise Failure(failure)
        except subprocess.TimeoutExpired:
            raise Failure(f"{failure}: gave up after {seconds} seconds") from None


def ask(argv: Argv, data: bytes = b"") -> bytes | None:
    """Return what a quick program prints, or None if it fails."""
    try:
        done = subprocess.run(argv, input=data, capture_output=True, timeout=QUICK_SECONDS)
    except subprocess.TimeoutExpired:
        raise Failure(f"{argv[0]} did not end within {QUICK_SECONDS} seconds") from None
    return None if done.returncode else done.stdout
