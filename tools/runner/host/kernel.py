# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Find a guest's kernel. Wherever it comes from, it ends up as a directory that holds:

  vmlinuz              an image for QEMU's -kernel
  lib/modules/RELEASE  its modules
  build                its headers, to be used as KDIR
  root                 optional: the guest's root, in place of the host's

A recipe is a script that fills such a directory. Recipes are in ../kernels, and in the directory
that $MORE_KERNELS names.
"""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path

from . import cache
from .image import expand_image
from .process import RUNNER, ask, call
from .spec import Failure

FETCH_SECONDS = 1800
MODULES = Path("/lib/modules")


def read_config(tree: Path) -> dict[str, str]:
    """The options that are on, without CONFIG_, and "y" or "m" for each."""
    text = (tree / ".config").read_text(errors="replace")
    return dict(re.findall(r"^CONFIG_(\w+)=([ym])$", text, re.MULTILINE))


class Kernel:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.image = path / "vmlinuz"
        self.build = path / "build"
        self.config = read_config(self.build)
        releases = os.listdir(path / "lib/modules")
        if len(releases) != 1:
            raise Failure(f"{path}/lib/modules must hold the modules of one kernel")
        self.release = releases[0]
        self.modules = path / "lib/modules" / self.release

    def require(self, options: Iterable[str]) -> None:
        missing = [f"CONFIG_{name}" for name in options if name not in self.config]
        if missing:
            raise Failure(f"the kernel lacks {' '.join(missing)}")

    def key(self) -> str:
        """Hashing an expanded image is slow, so the cache's kernels have the result beside it."""
        saved = self.path / "key"
        return saved.read_text() if saved.exists() else cache.key(self.image)


def cached(name: str, what: str, fill: Callable[[Path], None],
           keep: int = 0) -> AbstractContextManager[Path]:
    def fill_and_finish(path: Path) -> None:
        fill(path)
        (path / "key").write_text(cache.key(path / "vmlinuz"))
        expand_image(path / "vmlinuz", read_config(path / "build"))

    return cache.entry(name, what, fill_and_finish, keep)


def recipes() -> dict[str, Path]:
    folders = filter(None, (f"{RUNNER}/kernels", os.environ.get("MORE_KERNELS")))
    return {path.name: path for folder in folders for path in sorted(Path(folder).iterdir())}


def fetched(recipe: Path) -> AbstractContextManager[Path]:
    def fill(path: Path) -> None:
        # The developers' recipes may build a whole kernel.
        seconds = FETCH_SECONDS if recipe.parent.parent == RUNNER else cache.LOCK_SECONDS
        call([recipe, path], f"cannot fetch the kernel '{recipe.name}'", seconds,
             env={"RUNNER": str(RUNNER)})

    return cached(f"kernels/{recipe.name}", f"Fetching the kernel '{recipe.name}'", fill)


def installed_release() -> str:
    """The running kernel if its headers are installed, or else the newest one whose headers are."""
    def version(release: str) -> list[int]:
        return [int(number) for number in re.findall(r"\d+", release)]

    newest_first = sorted((path.name for path in MODULES.glob("*")), key=version, reverse=True)
    for release in (os.uname().release, *newest_first):
        if all((MODULES / release / name).exists() for name in ("build/Makefile", "kernel")):
            return release
    raise Failure("no kernel is installed with its headers: install the packages "
                  "linux-image-RELEASE and linux-headers-RELEASE "
                  "(kernel-core, kernel-modules and kernel-devel-matched on Fedora)")


def installed() -> AbstractContextManager[Path]:
    def fill(path: Path) -> None:
        (path / "lib/modules").mkdir(parents=True)
        (path / "lib/modules" / release).symlink_to(MODULES / release)
        (path / "build").symlink_to((MODULES / release / "build").resolve())
        (path / "vmlinuz").symlink_to(image)

    release = installed_release()
    image = MODULES / release / "vmlinuz"
    if not image.exists():
        image = Path(f"/boot/vmlinuz-{release}")
    if not image.exists():
        raise Failure(f"no {image}: install the package linux-image-{release}")
    if not os.access(image, os.R_OK):
        raise Failure(f"cannot read {image}: make it readable, or choose the kernel 'distro'")
    return cached(f"kernels/host-{cache.key(release, image)}", f"Preparing Linux {release}", fill)


def built(tree: Path) -> AbstractContextManager[Path]:
    def fill(path: Path) -> None:
        """As "make modules_install" would lay it out, but with links."""
        release = (tree / "include/config/kernel.release").read_text().strip()
        modules = path / "lib/modules" / release
        names = [Path(name).with_suffix(".ko") for name in order.read_text().split()]
        (modules / "kernel").mkdir(parents=True)
        (modules / "modules.order").write_text("".join(f"kernel/{name}\n" for name in names))
        for name in names:
            (modules / "kernel" / name).parent.mkdir(parents=True, exist_ok=True)
            (modules / "kernel" / name).symlink_to(tree / name)
        for listing in "modules.builtin", "modules.builtin.modinfo":
            shutil.copy(tree / listing, modules)
        (path / "build").symlink_to(tree)
        (path / "vmlinuz").symlink_to(image)

    if not (tree / ".config").is_file():
        raise Failure(f"'{tree}' is no built kernel tree: it has no .config")
    config = read_config(tree)
    if "MODULES" not in config:
        raise Failure(f"the kernel in '{tree}' lacks CONFIG_MODULES")
    image = tree / ("arch/arm64/boot/Image" if "ARM64" in config else "arch/x86/boot/bzImage")
    order, symbols = tree / "modules.order", tree / "Module.symvers"
    if not all(file.is_file() for file in (image, order, symbols)):
        raise Failure(f"the kernel in '{tree}' is not built: run make there")
    return cached(f"trees/{cache.key(str(tree), image, order, symbols)}",
                  f"Preparing the kernel in {tree}", fill, keep=8)


def is_name(kernel: str) -> bool:
    return kernel.lower() in ("", "host", *recipes())


def locate(kernel: str) -> AbstractContextManager[Path]:
    if is_name(kernel):
        name = kernel.lower() or os.fsdecode(ask([RUNNER / "default-kernel.sh"]) or b"").strip()
        return installed() if name == "host" else fetched(recipes()[name])
    path = Path(kernel).resolve()
    if (path / "vmlinuz").is_file() and (path / "lib/modules").is_dir():
        return nullcontext(path)
    if path.is_dir():
        return built(path)
    raise Failure(f"no kernel '{kernel}'; choose from: {' '.join(recipes())} host, "
                  "or name a built kernel tree")


@contextmanager
def find_kernel(kernel: str) -> Iterator[Kernel]:
    """@kernel is a recipe's name, "host", a directory, or empty for what suits this machine."""
    with locate(kernel) as path:
        yield Kernel(path)
