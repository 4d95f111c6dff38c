# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A Spec with everything found or made that it needs on the host."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from .kernel import Kernel, find_kernel
from .modules import built_module, prepare_modules
from .process import require, scratch_directory
from .spec import Failure, Spec

# The kernel's options, and the modules to load at boot: for any guest, and for the devices.
OPTIONS = ("BLK_DEV_INITRD BINFMT_SCRIPT DEVTMPFS TMPFS PROC_FS SYSFS UNIX98_PTYS VIRTIO_PCI "
           "VIRTIO_CONSOLE NET_9P_VIRTIO 9P_FS OVERLAY_FS")
DEVICE_OPTIONS = ("INFINIBAND INFINIBAND_USER_ACCESS INFINIBAND_ADDR_TRANS INFINIBAND_VIRT_DMA "
                  "NET_UDP_TUNNEL VETH")
MODULES = ("virtio_pci", "virtio_console", "9pnet_virtio", "9p", "overlay")
DEVICE_MODULES = ("crypto-crc32", "rxe_like", "rdma_ucm", "veth")
CAPTURE = Path("/run/guest/capture")


@dataclass(frozen=True)
class Guest:
    spec: Spec
    kernel: Kernel
    root: Path
    # The run's own directory, from which the guest reads its settings and its /lib/modules.
    scratch: Path
    boot_modules: list[Path]
    # The directories that the guest really writes to: its path for each, and the host's.
    outputs: dict[Path, Path]
    # Where on the host the guest writes a capture.
    pcap: Path | None


def options_needed(spec: Spec) -> list[str]:
    options = [OPTIONS]
    if spec.devices:
        options += DEVICE_OPTIONS, ("BRIDGE NET_NS UTS_NS IPC_NS" if spec.hosts else
                                    "IP_MULTIPLE_TABLES")
    if spec.deterministic:
        options.append("FUSE_FS")
    if spec.huge_pages:
        options.append("HUGETLBFS")
    return " ".join(options).split()


def require_programs(spec: Spec) -> None:
    """The guest runs these from the host's files."""
    if spec.devices:
        require("ip", "iproute2", "iproute")
        require("rdma", "iproute2", "iproute")
    if spec.capture:
        require("tcpdump", "tcpdump")


def make_output(path: Path) -> Path:
    try:
        path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Failure(f"--output: cannot make '{path}': {error.strerror}") from None
    return Path(os.path.realpath(path))


@contextmanager
def prepare(spec: Spec) -> Iterator[Guest]:
    with ExitStack() as stack:
        require_programs(spec)
        kernel = stack.enter_context(find_kernel(spec.kernel))
        kernel.require(options_needed(spec))
        modules = [Path(module) for module in spec.modules]
        if spec.devices and not modules:
            modules = [stack.enter_context(built_module(kernel))]

        scratch = stack.enter_context(scratch_directory())
        load = (*MODULES, *(DEVICE_MODULES if spec.devices else ()), *spec.load,
                *(("fuse",) if spec.deterministic else ()))
        boot_modules = prepare_modules(scratch, kernel, modules, load)
        outputs = {path: path for path in map(make_output, map(Path, spec.outputs))}
        pcap = None
        if spec.capture:
            outputs[CAPTURE] = make_output(scratch / "capture")
            pcap = outputs[CAPTURE] / "pcap"
        own_root = kernel.path / "root"
        root = own_root if own_root.is_dir() and not spec.root else Path(spec.root or "/")
        yield Guest(spec, kernel, root.resolve(), scratch, boot_modules, outputs, pcap)
