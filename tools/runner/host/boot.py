# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""How the guest starts: from an initramfs, or from the saved state of one that has booted."""

from __future__ import annotations

import stat
import struct
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from . import cache
from .channel import Channel
from .guest import Guest
from .image import EXPAND
from .machine import Machine, version_of
from .process import RUNNER, require
from .qemu import start_qemu
from .spec import TIMED_OUT, Failure
from .verdict import check_console, last_words, qemu_failure

SAVED_GUESTS = 6
# Each copy of a saved guest must reseed its random numbers, which this device brings about.
VMGENID = ["-device", "vmgenid"]
INIT = RUNNER / "guest/init"
PT_INTERP = 3

OpenChannel = Callable[[], AbstractContextManager[Channel]]


@dataclass(frozen=True)
class Boot:
    argv: list[str]
    fds: list[int] = field(default_factory=list)
    # The cache's entry, if the guest is resumed.
    saved: Path | None = None


def is_static(program: Path) -> bool:
    with program.open("rb") as file:
        elf = file.read(4096)
    table, size, count = struct.unpack_from("<Q14xHH", elf, 32)
    return all(struct.unpack_from("<I", elf, table + n * size) != (PT_INTERP,)
               for n in range(count))


def find_busybox(guest: Guest) -> Path:
    own = guest.root / "bin/busybox"
    if guest.root != Path("/") and own.is_file():
        return own
    busybox = Path(require("busybox", "busybox-static", "busybox"))
    if not is_static(busybox):
        raise Failure(f"{busybox} is not static: install the package busybox-static")
    return busybox


def cpio(files: Mapping[str, bytes]) -> Iterator[bytes]:
    """An archive in the "newc" format, which depends on nothing but @files. All are executable."""
    folders = {str(folder) for name in files for folder in Path(name).parents} - {"."}
    members = [*((name, stat.S_IFDIR, b"") for name in sorted(folders)),
               *((name, stat.S_IFREG, data) for name, data in files.items()),
               ("bin/sh", stat.S_IFLNK, b"busybox"), ("TRAILER!!!", 0, b"")]
    for inode, (name, kind, data) in enumerate(members, 1):
        path = bytes(Path(name)) + b"\0"
        fields = inode, kind | 0o755, 0, 0, 1, 0, len(data), 0, 0, 0, 0, len(path), 0
        for part in b"070701" + b"%08x" * len(fields) % fields + path, data:
            yield part + bytes(-len(part) % 4)


def initramfs(guest: Guest, more: Mapping[str, bytes]) -> str:
    files = {"init": INIT.read_bytes(), "bin/busybox": find_busybox(guest).read_bytes()}
    for n, module in enumerate(guest.boot_modules):
        files[f"modules/{n:03}.ko"] = EXPAND.get(module.suffix[1:], bytes)(module.read_bytes())
    with open(guest.scratch / "initramfs", "wb") as archive:
        archive.writelines(cpio({**files, **more}))
    return archive.name


def cold_boot(guest: Guest, channel: Channel) -> Boot:
    return Boot(["-initrd", initramfs(guest, channel.files)])


def qemu_arguments(machine: Machine, channel: Channel, boot: Boot) -> list[str]:
    return [*machine.argv, *channel.devices, *machine.backends, *channel.backends, *boot.argv]


def save_guest(guest: Guest, machine: Machine, open_channel: OpenChannel, path: Path) -> None:
    """Boot until guest/init waits for the host, and save the machine as @path/state.

    Nothing of the host's is mounted yet, so the state suits any later command.
    """
    spec = guest.spec
    with open_channel() as channel:
        argv = qemu_arguments(machine, channel, cold_boot(guest, channel)) + VMGENID
        with start_qemu(argv, channel.fds, spec.console) as qemu:
            booted = channel.wait_until_booted(qemu, spec.timeout)
            check_console(qemu.console(), spec)
            if not booted and qemu.state() == "running":
                raise Failure(f"the guest was still booting after {spec.timeout} seconds",
                              last_words(qemu), TIMED_OUT)
            if not booted:
                raise qemu_failure(qemu)
            with open(path / "state", "wb") as state:
                qemu.save(state)


def can_resume(guest: Guest, machine: Machine) -> bool:
    """With KVM, booting is quick enough."""
    return (guest.spec.resume and (machine.accel, machine.arch) == ("tcg", "x86_64") and
            guest.kernel.config.get("VMGENID") == "y")


@contextmanager
def choose_boot(guest: Guest, machine: Machine, channel: Channel,
                open_channel: OpenChannel) -> Iterator[Boot]:
    if not can_resume(guest, machine):
        yield cold_boot(guest, channel)
        return
    key = cache.key(machine.banner, machine.argv, channel.devices, guest.kernel.key(), INIT,
                    find_busybox(guest), guest.boot_modules, repr(channel.files))
    with cache.entry(f"guests/{key}", "Booting a guest, which later runs will resume",
                     lambda path: save_guest(guest, machine, open_channel, path),
                     keep=SAVED_GUESTS) as saved, open(saved / "state", "rb") as state:
        scheme = "file:/dev/fd/" if version_of(machine.banner) >= (8, 2) else "fd:"
        yield Boot([*VMGENID, "-incoming", f"{scheme}{state.fileno()}"], [state.fileno()], saved)
