# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The options, each spelled out once: how it is read, which field of Spec it sets, and its help."""

from __future__ import annotations

import os
import re
import sys
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from . import kernel
from .spec import Failure, Spec

MAX_HOSTS = 64
MAX_SEED = 999999999
NO_LIMIT = 9999999


@dataclass(frozen=True)
class Option:
    # Such as "--cpus N". An option without a word for its value is a switch.
    usage: str
    field: str
    help: str
    # It raises ValueError with the rest of a sentence that begins with the option's name.
    convert: Callable[[str], object] = str
    repeats: bool = False

    @property
    def name(self) -> str:
        return self.usage.split()[0]


def number(low: int = 1, high: int = NO_LIMIT) -> Callable[[str], int]:
    def convert(text: str) -> int:
        if not re.fullmatch(r"\s*[0-9]{1,9}\s*", text) or not low <= int(text) <= high:
            raise ValueError(f"takes a whole number from {low} to {high}, not '{text}'")
        return int(text)

    return convert


def choice(*names: str) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if text.strip().lower() not in names:
            raise ValueError(f"takes one of {', '.join(names)}, not '{text}'")
        return text.strip().lower()

    return convert


def existing(kind: str, test: Callable[[str], bool]) -> Callable[[str], str]:
    def convert(text: str) -> str:
        if not test(text):
            raise ValueError(f"takes a {kind}, and there is no {kind} '{text}'")
        return os.path.join(os.path.realpath(os.path.dirname(text)), os.path.basename(text))

    return convert


def writable(text: str) -> str:
    path = os.path.join(os.getcwd(), text)
    if os.path.isdir(path) or not os.access(path if os.path.exists(path) else os.path.dirname(path),
                                            os.W_OK):
        raise ValueError(f"cannot write to '{text}'")
    return path


def variable(text: str) -> str:
    if not re.match(r"[A-Za-z_][A-Za-z0-9_]*=", text):
        raise ValueError(f"takes NAME=VALUE, not '{text}'")
    return text


def kernel_name(text: str) -> str:
    return os.path.realpath(text) if not kernel.is_name(text) and os.path.isdir(text) else text


SHARED = (
    Option("--output DIR", "outputs", "let the guest really write to DIR; core files go to the "
           "first one", os.path.realpath, repeats=True),
    Option("--env NAME=VALUE", "env", "set a variable", variable, repeats=True),
    Option("--user NAME", "user", "run COMMAND as this user, not as root", str.strip),
    Option("--kernel KERNEL", "kernel", '6.12 or 6.1 from Debian; "distro" for the '
           'distribution\'s standard kernel; "host" for the installed one; or a built kernel tree',
           kernel_name),
    Option("--accel auto|kvm|tcg", "accel", "use KVM, or emulate with TCG (auto: KVM if it works)",
           choice("auto", "kvm", "tcg")),
    Option("--cpus N", "cpus", "the guest's CPUs (2)", number(1, 255)),
    Option("--memory MIB", "memory", "the guest's memory, half of which may hold the files that "
           "it writes (2048)", number()),
)

RUN_OPTIONS = (
    Option("--hosts N", "hosts", "make hosts host0, host1, ... on one switch, with one device "
           f'each, and run COMMAND on host0; see "rxe-like on --help" (2 to {MAX_HOSTS})',
           number(2, MAX_HOSTS)),
    Option("--profile NAME", "profile", 'give the devices the limits of that NIC; "connectx" also '
           "names them mlx5_N, and adds an IPv4 GID at index 3", choice("connectx", "e810")),
    Option("--fault 'DEVICE KIND...'", "faults",
           'add a fault first, in the words of "rxe-like fault add"', repeats=True),
    Option("--check", "check", 'run COMMAND under "rxe-like check"'),
    Option("--strict", "strict", "fail if a --fault never fires, or if any process crashes"),
    Option("--deterministic", "deterministic", "make the run repeat exactly, on one emulated CPU"),
    Option("--seed N", "seed", "with --deterministic: choose the random numbers and the "
           "interleaving of threads (0)", number(0, MAX_SEED)),
    Option("--gdb", "gdb", "with --deterministic: repeat the run under gdb, up to its failure"),
    Option("--capture [HOST:]FILE", "capture", "save all RoCE packets, or one host's, as pcap"),
    *SHARED,
    Option("--huge-pages N", "huge_pages", "reserve N huge pages of that memory", number(0)),
    Option("--module FILE", "modules", "use this rxe_like.ko instead of building one",
           lambda text: (existing("file", os.path.isfile)(text),)),
    Option("--timeout SECONDS", "timeout", "stop the guest after this long (3600, and no limit "
           "for the default shell)", number()),
)

BARE_OPTIONS = (
    *SHARED,
    Option("--timeout SECONDS", "timeout", "stop the guest after this long (600)", number()),
    Option("--module FILE", "modules", "let modprobe find this module",
           existing("file", os.path.isfile), repeats=True),
    Option("--load NAME", "load", "load this module while booting", repeats=True),
    Option("--resume", "resume", "without KVM: save the booted guest, and resume it on later runs"),
    Option("--path DIR", "path", "put DIR at the front of COMMAND's PATH", os.path.realpath,
           repeats=True),
    Option("--libdir DIR", "libdir", "use librxe_like, and its provider for libibverbs, from DIR",
           os.path.realpath),
    Option("--append ARGS", "append", "add to the kernel's command line", repeats=True),
    Option("--qemu ARG", "qemu", "add one argument to QEMU's", repeats=True),
    Option("--icount", "icount", "one emulated CPU, whose clock counts instructions"),
    Option("--parallel", "parallel",
           "one thread for each emulated x86 CPU, which can crash the guest"),
    Option("--console FILE", "console", "keep the kernel's console in FILE", writable),
    Option("--listen SOCKET", "listen", "add eth0, and take another guest's connection to it on "
           "a unix socket", os.path.abspath),
    Option("--connect SOCKET", "connect", "add eth0, joined to the guest that listens on SOCKET",
           os.path.abspath),
    Option("--nic-pair MODEL", "nic_pairs", "add two such NICs joined by a cable; pair N is "
           "52:54:00:47:N1:01 and :02", repeats=True),
    Option("--root DIR", "root", "the guest's root directory (the kernel's, or else /)",
           existing("directory", os.path.isdir)),
    Option("--share DIR", "shares", "with another root: show DIR too, as the current directory is "
           "shown", lambda text: os.path.realpath(existing("directory", os.path.isdir)(text)),
           repeats=True),
)


def describe(options: Sequence[Option]) -> str:
    return "\n".join(
        textwrap.fill(option.help + ("; may be repeated" if option.repeats else ""), 96,
                      initial_indent=f"  {option.usage:26}", subsequent_indent=" " * 28)
        for option in options)


def parse(argv: Sequence[str], options: Sequence[Option], manual: str) -> dict[str, Any]:
    """Read [OPTION...] [--] COMMAND... into fields. --help prints @manual, with its {options}.

    argparse would look for options within COMMAND, and refuse values that begin with a dash.
    """
    by_name = {option.name: option for option in options}
    fields: dict[str, Any] = {}
    rest = list(argv)
    while rest and rest[0].startswith("-") and (word := rest.pop(0)) != "--":
        if word in ("-h", "--help"):
            print(manual.format(options=describe(options)), end="", flush=True)
            sys.exit(0)
        name, equals, text = word.partition("=")
        if not (option := by_name.get(name)):
            raise Failure(f"unknown option {name}; try --help")
        if option.usage == name:
            if equals:
                raise Failure(f"{name} takes no value")
            fields[option.field] = True
            continue
        if not (text := text if equals or not rest else rest.pop(0)):
            raise Failure(f"{name} needs a value")
        try:
            value = option.convert(text)
        except ValueError as error:
            raise Failure(f"{name} {error}") from None
        fields[option.field] = (*fields.get(option.field, ()), value) if option.repeats else value
    return {**fields, "command": tuple(rest)}


def current_directory() -> str:
    """By the name that the user's shell has for it."""
    try:
        real, named = os.getcwd(), os.environ.get("PWD", "")
    except FileNotFoundError:
        raise Failure("the current directory has been removed") from None
    return named if os.path.isabs(named) and os.path.realpath(named) == real else real


def split_capture(text: str, hosts: int) -> dict[str, Any]:
    host = None
    if hosts and (match := re.match(r"host([0-9]{1,9}):", text, re.IGNORECASE)):
        host, text = int(match[1]), text[match.end():]
        if host >= hosts:
            raise Failure(f"--capture: the last host is host{hosts - 1}")
    try:
        return {"capture": writable(text), "capture_host": host}
    except ValueError as error:
        raise Failure(f"--capture {error}") from None


def check_deterministic(fields: dict[str, Any]) -> None:
    if not fields.get("deterministic"):
        for name in sorted(fields.keys() & {"seed", "gdb"}):
            raise Failure(f"--{name} needs --deterministic")
    elif fields.get("cpus", 1) != 1 or fields.get("accel") == "kvm":
        raise Failure("a deterministic guest has one emulated CPU; leave out --cpus and --accel")


def run_spec(fields: dict[str, Any], program: str) -> Spec:
    """The Spec for RUN_OPTIONS. @program lies beside rxe-like, with the library in ../lib."""
    check_deterministic(fields)
    bindir = os.path.realpath(os.path.dirname(program))
    prefix = os.path.dirname(bindir)
    fields = {**fields, "env": (f"PATH={bindir}:{os.environ.get('PATH', os.defpath)}",
                                f"PKG_CONFIG_PATH={prefix}/lib/pkgconfig", *fields.get("env", ()))}
    if "capture" in fields:
        fields.update(split_capture(fields["capture"], fields.get("hosts", 0)))
    return Spec(directory=current_directory(), path=(bindir,), libdir=f"{prefix}/lib",
                shares=(prefix,), **fields)


def bare_spec(fields: dict[str, Any]) -> Spec:
    """The Spec for BARE_OPTIONS."""
    fields = {"timeout": 600, "resume": False, **fields}
    return Spec(directory=current_directory(), devices=False, **fields)
