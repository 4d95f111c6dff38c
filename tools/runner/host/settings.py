# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Write down what the guest is to do. It reads two files once it has booted:

  mounts     calls of guest/init's functions, which assemble the root
  settings   variables for guest/supervise and guest/run.sh, the command among them
"""

from __future__ import annotations

import os
import pwd
import shlex
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from .guest import CAPTURE, Guest
from .process import RUNNER, require
from .spec import Failure, Spec
from .streams import Streams

SYSTEM_PATH = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"
# Open MPI starts its daemons through "rxe-like on". Left alone, it would use TCP between the
# hosts, because it trusts UCX only on NVIDIA's devices.
MPI = {
    "OMPI_MCA_plm_rsh_agent": "rxe-like-on --shell",
    "PRTE_MCA_plm_ssh_agent": "rxe-like-on --shell",
    "OMPI_MCA_orte_default_hostfile": "/run/guest/hosts/mpi",
    "PRTE_MCA_prte_default_hostfile": "/run/guest/hosts/mpi",
    "OMPI_MCA_pml": "ucx",
    "OMPI_MCA_pml_ucx_tls": "any",
    "OMPI_MCA_pml_ucx_devices": "any",
    "UCX_TLS": "^tcp",
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_mpi_yield_when_idle": "1",
}


def find_user(name: str) -> pwd.struct_passwd:
    """The host looks the user up, because the guest cannot reach a directory service."""
    try:
        return pwd.getpwuid(int(name)) if name.isdecimal() else pwd.getpwnam(name)
    except (KeyError, OverflowError):
        raise Failure(f"--user: no user '{name}'") from None


def environment(spec: Spec, streams: Streams) -> list[str]:
    variables = {
        "HOME": "/root",
        "LANG": "C.UTF-8",
        "PATH": ":".join((*reversed(spec.path), SYSTEM_PATH)),
        "PWD": spec.directory,
        "TERM": os.environ.get("TERM", "dumb") if streams.terminal else "linux",
    }
    if spec.libdir:
        variables["LD_LIBRARY_PATH"] = spec.libdir
    if spec.user:
        user = find_user(spec.user)
        variables.update(HOME=user.pw_dir, USER=user.pw_name, LOGNAME=user.pw_name)
    if spec.hosts:
        variables.update(MPI)
    for setting in spec.env:
        name, _, variables[name] = setting.partition("=")
    return [f"{name}={value}" for name, value in variables.items()]


def command_line(spec: Spec, streams: Streams) -> list[str]:
    """The command gets its environment last, so that no shell of ours reads or changes it."""
    command = list(spec.command)
    if spec.check:
        command[:0] = os.path.join(*spec.path[-1:], "rxe-like"), "check", "--"
    credentials = []
    if spec.user:
        user = find_user(spec.user)
        groups = ",".join(map(str, os.getgrouplist(user.pw_name, user.pw_gid)))
        credentials = [f"--reuid={user.pw_uid}", f"--regid={user.pw_gid}", f"--groups={groups}"]
    # env would take a program with "=" in its path for one more variable.
    if credentials or "=" in command[0]:
        command[:0] = require("setpriv", "util-linux"), *credentials, "--"
    return ["/usr/bin/env", "-i", "--", *environment(spec, streams), *command]


def closed_directories(spec: Spec) -> list[Path]:
    """Those that keep other users from the provider, or --user from the current directory."""
    wanted = [Path(path).resolve() for path in (spec.libdir, spec.user and spec.directory) if path]
    on_the_way = {folder for path in wanted for folder in (path, *path.parents)}
    return sorted(folder for folder in on_the_way
                  if os.path.isdir(folder) and not folder.stat().st_mode & stat.S_IXOTH)


def mounts(guest: Guest) -> Iterator[Iterable[object]]:
    spec, kernel = guest.spec, guest.kernel
    workdir = Path(spec.directory).resolve()
    yield "mount_root", guest.root, workdir
    if not os.access(guest.root / "root", os.X_OK):
        yield "mount_home",
    for path in workdir, kernel.path, kernel.build.resolve(), RUNNER, *spec.shares:
        yield "mount_share", path
    yield "mount_modules", kernel.release
    for n, path in enumerate(guest.outputs):
        yield "mount_output", f"output{n}", path
    yield "hand_over", RUNNER / "guest/supervise"


def settings(guest: Guest, streams: Streams) -> dict[str, object]:
    spec = guest.spec
    return {
        "command": ["rxe-like", "trial"] if spec.trial else command_line(spec, streams),
        "deterministic": int(spec.deterministic),
        "trial": int(spec.trial),
        "timeout": spec.timeout,
        "workdir": Path(spec.directory).resolve(),
        "terminal_size": streams.terminal_size() if streams.terminal else "",
        "stderr_is_terminal": int(streams.terminal and os.isatty(streams.stderr)),
        "outputs": list(guest.outputs),
        "bin": ":".join(reversed(spec.path)),
        "libdir": spec.libdir,
        "closed_dirs": closed_directories(spec),
        "joined": int(bool(spec.listen or spec.connect)),
        "devices": int(spec.devices),
        "hosts": spec.hosts,
        "profile": spec.profile,
        "huge_pages": spec.huge_pages,
        "faults": list(spec.faults),
        "pcap": CAPTURE / guest.pcap.name if guest.pcap else "",
        "capture_host": "" if spec.capture_host is None else spec.capture_host,
        "core_dir": next(iter(guest.outputs)) if spec.outputs else "",
    }


def words(values: Iterable[object]) -> str:
    return shlex.join(map(str, values))


def write_settings(guest: Guest, streams: Streams) -> None:
    def write(name: str, lines: Iterable[str]) -> None:
        (guest.scratch / name).write_bytes(os.fsencode("\n".join((*lines, ""))))

    if streams.terminal:
        require("script", "bsdutils", "util-linux-script")
    write("mounts", map(words, mounts(guest)))
    write("settings", (f"{name}=({words(value)})" if isinstance(value, list) else
                       f"{name}={words([value])}"
                       for name, value in settings(guest, streams).items()))
