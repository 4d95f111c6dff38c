# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Stacks, as lists of the frames that "rxe-like check --json" has, innermost first."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from typing import Any

from .process import ask
from .spec import Failure, Spec

Frame = dict[str, Any]
Stack = list[Frame]

C_LIBRARY = r"/libc\.so"
LIBRARIES = (r"/(lib(c|pthread|ibverbs|rdmacm|rxe_like\w*|stdc\+\+|gcc_s|[a-z]+san)|"
             r"ld-linux.*)\.so|^\[|^$")
HEADERS = r"/(infiniband|rdma)/\w+\.h$"


def program(spec: Spec) -> str:
    return os.path.join(*spec.path[-1:], "rxe-like")


def name_frames(spec: Spec, calls: Iterable[bytes]) -> dict[bytes, Stack]:
    """Look up each "OFFSET FILE". With inlined functions that makes several frames."""
    unique = list(dict.fromkeys(calls))
    lines = ask([program(spec), "trial", "frames"], b"".join(call + b"\0" for call in unique))
    if lines is None:
        raise Failure("cannot read the program's symbols")
    return dict(zip(unique, map(json.loads, lines.splitlines())))


def own(stack: Stack) -> Stack:
    """The frames of the program itself, or all if there are none."""
    return [frame for frame in stack if not re.search(LIBRARIES, frame.get("object", "")) and
            not re.search(HEADERS, frame.get("file", ""))] or stack


def outside_provider(stack: Stack) -> Stack:
    """From the program's call of the provider outwards. A crash within it keeps its frames."""
    inside = [n for n, frame in enumerate(stack) if "/librxe_like" in frame.get("object", "")]
    return stack[inside[-1] + 1:] if inside else stack


def function(frame: Frame) -> str:
    """A name that is the same wherever the file lies."""
    return str(frame.get("function") or
               f"{os.path.basename(frame.get('object', ''))}+{frame.get('offset')}")


def describe(frame: Frame) -> str:
    if "file" in frame:
        return f"{function(frame)} {frame['file']}:{frame['line']}"
    return f"{frame.get('function', '?')} {frame.get('object')}+{frame.get('offset')}"


def where(stack: Stack, depth: int = 1) -> str:
    """The program's innermost frames, in a few words."""
    def short(frame: Frame) -> str:
        line = f" {os.path.basename(frame['file'])}:{frame['line']}" if "file" in frame else ""
        return function(frame) + line

    return ", ".join(map(short, own(stack)[:depth])) or "?"


def names_in(stacks: Sequence[Stack]) -> set[str]:
    """What a suppression can match."""
    return {name for stack in stacks for frame in stack
            for name in (frame.get("function", ""), os.path.basename(frame.get("object", "")))}
