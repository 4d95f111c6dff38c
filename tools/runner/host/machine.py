# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The computer that QEMU provides: its accelerator, CPUs, kernel arguments and network cards."""

from __future__ import annotations

import functools
import os
import re
from dataclasses import dataclass
from pathlib import Path

from .guest import Guest
from .process import ask, require
from .spec import Failure, Spec

KERNEL_ARGUMENTS = (
    "loglevel=5 panic=-1 oops=panic "
    # A busy host must not look like a broken timer or a stuck CPU.
    "no_timer_check nowatchdog tsc=reliable rcupdate.rcu_cpu_stall_timeout=120 "
    "mitigations=off cryptomgr.notests initcall_blacklist=jent_mod_init")
# Hardening is slow under emulation, and a program at a fixed address is translated only once.
# Benchmarks keep the kernel's defaults.
NO_HARDENING = "norandmaps init_on_alloc=0 audit=0 lsm=capability"
# QEMU's main thread moves the clock on when the CPU halts. If it looks before the CPU's thread has
# counted its last instructions, the clock goes too far by those. The two threads exclude each other
# only while QEMU records. The recording itself is of no use here.
RECORD = ",rr=record,rrfile=/dev/null"
PACKAGES = {
    "x86_64": ("qemu-system-x86", "qemu-system-x86-core"),
    "aarch64": ("qemu-system-arm", "qemu-system-aarch64-core"),
}


@dataclass(frozen=True)
class Machine:
    arch: str
    accel: str
    # The first line of "qemu --version".
    banner: str
    # What the guest can tell, and so what a saved guest depends on.
    argv: list[str]
    # The host's ends of the network cards.
    backends: list[str]


def escaped(path: Path | str) -> str:
    """QEMU splits an option's value at single commas."""
    return str(path).replace(",", ",,")


def architecture(guest: Guest) -> str:
    return "aarch64" if "ARM64" in guest.kernel.config else "x86_64"


@functools.lru_cache(maxsize=None)
def banner_of(qemu: str) -> str:
    return os.fsdecode(ask([qemu, "--version"]) or b"").partition("\n")[0]


def version_of(banner: str) -> tuple[int, int]:
    match = re.search(r"version (\d+)\.(\d+)", banner)
    if not match:
        raise Failure("QEMU does not run: it cannot even tell its version")
    return int(match[1]), int(match[2])


def why_no_kvm(guest: Guest) -> str:
    """Empty if KVM is worth trying."""
    arch = architecture(guest)
    if arch != os.uname().machine:
        return f"the kernel is for {arch}"
    if not os.path.exists("/dev/kvm"):
        return "there is no /dev/kvm"
    if not os.access("/dev/kvm", os.R_OK | os.W_OK):
        return "you may not open /dev/kvm"
    # On x86, /dev/kvm may open although the CPU cannot run a guest.
    if arch == "x86_64" and not re.search(r"\b(vmx|svm)\b", Path("/proc/cpuinfo").read_text()):
        return "the CPU has neither vmx nor svm"
    return ""


def emulator(spec: Spec, arch: str) -> list[str]:
    if spec.icount or spec.deterministic:
        # At 8 ns an instruction, the clock of a busy guest runs about as fast as the host's.
        return ["-accel", "tcg", "-icount", f"shift={0 if spec.icount else 3},sleep=off" +
                (RECORD if spec.deterministic else "")]
    # An emulated CPU can keep a stale translation of code that another one rewrites in
    # parallel. Linux on x86 patches itself by way of a breakpoint, and dies with
    # "Oops: int3" if it meets one that it has removed. QEMU 7.2 and 10.0 both do this.
    parallel = spec.parallel or spec.cpus == 1 or arch != "x86_64"
    return ["-accel", f"tcg,thread={'multi' if parallel else 'single'}"]


def network_cards(guest: Guest) -> tuple[list[str], list[str]]:
    """QEMU's arguments for the cards, and for their backends."""
    spec = guest.spec
    cards: list[str] = []
    backends: list[str] = []
    for path, server, byte in (spec.listen, "on", 1), (spec.connect, "off", 2):
        if path:
            backends += "-netdev", (f"stream,id=peer,server={server},"
                                    f"addr.type=unix,addr.path={escaped(path)}")
            cards += "-device", f"virtio-net-pci,netdev=peer,romfile=,mac=52:54:00:00:00:0{byte}"
    for n, model in enumerate(spec.nic_pairs, 1):
        cable = escaped(guest.scratch / f"nic{n}")
        for end in 1, 2:
            backends += "-netdev", (f"dgram,id=nic{n}{end},local.type=unix,local.path={cable}{end},"
                                    f"remote.type=unix,remote.path={cable}{3 - end}")
            cards += "-device", f"{model},netdev=nic{n}{end},romfile=,mac=52:54:00:47:{n}1:0{end}"
    return cards, backends


def describe_machine(guest: Guest, accel: str) -> Machine:
    """@accel is "kvm" or "tcg"."""
    spec, arch = guest.spec, architecture(guest)
    qemu = require(f"qemu-system-{arch}", *PACKAGES[arch])
    banner = banner_of(qemu)
    version = version_of(banner)
    if arch == "aarch64":
        board, serial = "virt,gic-version=max", "ttyAMA0"
        cpu = "neoverse-n1" if version >= (7, 1) else "cortex-a72"
    else:
        board = "q35,sata=off,smbus=off" + (",i8042=off" if version >= (7, 1) else "")
        serial = "ttyS0"
        # Emulated string instructions go byte by byte, so the guest is faster without ERMS.
        cpu = "max,erms=off" + ("" if spec.icount else ",la57=off")
    processor = (["-accel", "kvm", "-cpu", "host"] if accel == "kvm" else
                 [*emulator(spec, arch), "-cpu", cpu])
    arguments = (f"console={serial}", KERNEL_ARGUMENTS, *(() if spec.icount else (NO_HARDENING,)),
                 *spec.append)
    cards, backends = network_cards(guest)
    if cards and version < (7, 2):
        raise Failure("network cards, which the selftests use, need QEMU 7.2 or later")
    cpus = 1 if spec.icount or spec.deterministic else spec.cpus
    return Machine(arch, accel, banner, [
        qemu, "-machine", board, *processor, "-smp", str(cpus),
        "-m", str(spec.memory), "-nodefaults", "-display", "none", "-no-reboot",
        "-kernel", str(guest.kernel.image), "-append", " ".join(arguments),
        "-serial", "chardev:console", *cards, *spec.qemu], backends)
