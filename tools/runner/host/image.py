# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Take a kernel out of its wrapper, where QEMU then starts it sooner, or only then at all."""

from __future__ import annotations

import gzip
import lzma
import struct
from collections.abc import Callable, Mapping
from pathlib import Path

from .process import ask, require
from .spec import Failure


def unzstd(data: bytes) -> bytes:
    expanded = ask([require("zstd", "zstd"), "-dc"], data)
    if expanded is None:
        raise Failure("zstd cannot expand a file of the kernel")
    return expanded


# By the format's name in the kernel's configuration, and by its suffix.
EXPAND: dict[str, Callable[[bytes], bytes]] = {
    "gzip": gzip.decompress, "gz": gzip.decompress,
    "xz": lzma.decompress, "xzkern": lzma.decompress, "lzma": lzma.decompress,
    "zstd": unzstd, "zstd22": unzstd, "zst": unzstd,
}


def from_bzimage(image: bytes, config: Mapping[str, str]) -> bytes | None:
    """QEMU can enter the ELF file inside by PVH, which saves an emulated CPU several seconds."""
    method = next((name for name in EXPAND if f"KERNEL_{name.upper()}" in config), None)
    if "PVH" not in config or not method:
        return None
    # These fields of the x86 boot header locate the payload, which ends with its expanded size.
    offset, length = struct.unpack_from("<II", image, 0x248)
    start = (image[0x1f1] + 1) * 512 + offset
    return EXPAND[method](image[start:start + length - (0 if method == "gzip" else 4)])


def from_zboot(image: bytes) -> bytes:
    """An arm64 kernel in an EFI program that expands it. The guest has no firmware to run that."""
    offset, length, name = struct.unpack_from("<II8x32s", image, 8)
    method = name.partition(b"\0")[0].decode(errors="replace")
    if method not in EXPAND:
        raise Failure(f"the kernel is an EFI program compressed with {method}; choose another")
    return EXPAND[method](image[offset:offset + length])


def from_unified(image: bytes) -> bytes:
    """The section .linux of an EFI stub, such as systemd's. Any other image is left as it is."""
    header, = struct.unpack_from("<I", image, 0x3c)
    if image[header:header + 4] != b"PE\0\0":
        return image
    sections, optional = struct.unpack_from("<H12xH", image, header + 6)
    for n in range(sections):
        name, size, offset = struct.unpack_from("<8sI8xI", image, header + 24 + optional + 40 * n)
        if name == b".linux\0\0":
            return image[offset:offset + size]
    return image


def expand_image(path: Path, config: Mapping[str, str]) -> None:
    """Replace the image at @path, which may be a link, by the kernel inside it."""
    image = original = path.read_bytes()
    if image.startswith(b"MZ"):
        image = from_unified(image)
    if image.startswith(b"MZ\0\0zimg"):
        image = from_zboot(image)
    elif image[0x202:0x206] == b"HdrS":
        image = from_bzimage(image, config) or image
    if image is not original:
        path.unlink()
        path.write_bytes(image)
