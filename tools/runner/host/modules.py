# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The guest's modules: our own, and a /lib/modules in which modprobe finds it."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from . import cache
from .kernel import Kernel
from .process import RUNNER, ask, call, require
from .spec import Failure

BUILD_SECONDS = 1800
SOURCE = RUNNER.parents[1]
# Debugging information takes a while to make and to load.
MAKE_ARGUMENTS = ("-s", "KCFLAGS=-g0", "CONFIG_DEBUG_INFO_BTF_MODULES=", "RL_PRECOMPILE=1")


def source_key(folder: Path) -> str:
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return cache.key([(str(path.relative_to(folder)), path) for path in files])


@contextmanager
def built_module(kernel: Kernel) -> Iterator[Path]:
    """There is one build for each kernel and each version of the source."""
    def build(path: Path) -> None:
        call([RUNNER / "build-module.sh", kernel.build, path, "rxe_like", *MAKE_ARGUMENTS],
             "the module does not build for this kernel", BUILD_SECONDS, cwd=SOURCE,
             env={"MAKEFLAGS": ""})
        (path / "rxe_like/rxe_like.ko").rename(path / "rxe_like.ko")
        shutil.rmtree(path / "rxe_like")
        if source_key(SOURCE / "rxe_like") != source:
            raise Failure("the module's source changed while it was being built")

    source = source_key(SOURCE / "rxe_like")
    key = cache.key(kernel.key(), kernel.build / "Module.symvers", source, MAKE_ARGUMENTS)
    with cache.entry(f"modules/{key}", "Building the module", build, keep=16) as path:
        yield path / "rxe_like.ko"


def link_tree(base: Path, kernel: Kernel, modules: Sequence[Path]) -> Path:
    """Make and return @base/lib/modules/RELEASE, with the kernel's modules and ours."""
    tree = base / "lib/modules" / kernel.release
    (tree / "updates").mkdir(parents=True)
    for name in "kernel", "modules.order", "modules.builtin", "modules.builtin.modinfo":
        (tree / name).symlink_to(kernel.modules / name)
    (tree / "build").symlink_to(kernel.build)
    for module in modules:
        shutil.copyfile(module, tree / "updates" / module.name)
    return tree


def index_key(kernel: Kernel, modules: Sequence[Path]) -> str:
    """What depmod's result depends on. An installed kernel may have gained packages."""
    def needs(module: Path) -> list[str]:
        info = ask([require("modinfo", "kmod"), module])
        if info is None:
            raise Failure(f"'{module}' is no kernel module")
        return re.findall(r"^(?:alias|depends|softdep):.*", os.fsdecode(info), re.MULTILINE)

    lists = [kernel.modules / name for name in ("modules.order", "modules.dep")]
    return cache.key(kernel.key(), [path for path in lists if path.exists()],
                     sorted(path.name for path in kernel.modules.glob("kernel/*/*")),
                     [(module.name, needs(module)) for module in modules])


def files_to_load(base: Path, kernel: Kernel, names: Sequence[str]) -> list[Path]:
    def resolve(*names: str) -> bytes | None:
        return ask([require("modprobe", "kmod"), "-C", "/dev/null", "-d", base,
                    "-S", kernel.release, "-qaD", *names])

    # An algorithm may be built in, or not be needed, without modprobe knowing of it.
    algorithms = [name for name in names if name.startswith("crypto-")]
    others = [name for name in names if name not in algorithms]
    steps = resolve(*others)
    if steps is None:
        missing = next((name for name in others if resolve(name) is None), "")
        raise Failure(f"the kernel's module {missing} is not installed: install the package "
                      f"linux-modules-extra-{kernel.release} (kernel-modules on Fedora)")
    steps = b"".join(resolve(name) or b"" for name in algorithms) + steps
    tree = base / "lib/modules" / kernel.release
    files = re.findall(rf"^insmod {re.escape(str(tree))}/(.*?) *$", os.fsdecode(steps),
                       re.MULTILINE)
    return [tree / file for file in dict.fromkeys(files)]


def prepare_modules(scratch: Path, kernel: Kernel, modules: Sequence[Path],
                    load: Sequence[str]) -> list[Path]:
    """Make the guest's /lib/modules under @scratch. Return the files that @load needs, in order."""
    def index(path: Path) -> None:
        tree = link_tree(path, kernel, modules)
        call([require("depmod", "kmod"), "-b", path, kernel.release], "depmod failed",
             BUILD_SECONDS)
        for file in tree.glob("modules.*"):
            if not file.is_symlink():
                file.rename(path / file.name)
        shutil.rmtree(path / "lib")

    tree = link_tree(scratch, kernel, modules)
    with cache.entry(f"indexes/{index_key(kernel, modules)}", "Indexing the kernel's modules",
                     index, keep=32) as path:
        for file in path.glob("modules.*"):
            shutil.copyfile(file, tree / file.name)
    files = [file.resolve() for file in files_to_load(scratch, kernel, load)]
    # The guest mounts this tree over /lib/modules, so it reaches the original by another path.
    (tree / "kernel").unlink()
    (tree / "kernel").symlink_to(f"/run/guest/host{(kernel.modules / 'kernel').resolve()}")
    return files
