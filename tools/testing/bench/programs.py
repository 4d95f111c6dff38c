# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Time stock programs by the clock, in the default guest of "rxe-like run"."""

import shlex
import statistics
import subprocess
import sys
from pathlib import Path
from typing import Iterator

from report import Figures
from rows import Row

HERE = Path(__file__).resolve().parent
GUEST_TIMEOUT_S = 3600
# A peer whose spinning processes take a time slice for each turn gets fewer iterations.
SLOW_PEER_DIVISOR = 10


def steps(rows: list[Row], peers: list[str], rounds: int,
          paths: dict[str, Path]) -> Iterator[list[object]]:
    """The peers take turns, so that a change in the host's load meets them alike."""
    for peer in peers * rounds:
        for row in rows:
            if peer in row.peers:
                slow = peer != "rxe_like" and "-e" not in row.program
                count = row.count // (SLOW_PEER_DIVISOR if slow else 1)
                values: dict[str, object] = {"COUNT": count, **paths}
                yield ["load", peer]
                yield ["record", peer, row.name, *(values.get(w, w) for w in row.program)]


def measure(run: list[str], rows: list[Row], peers: list[str], rounds: int,
            workload: Path, scratch: Path) -> Figures:
    """Returns medians in microseconds. Rows with the same options for run share a guest."""
    allreduce, plan = scratch / "allreduce", scratch / "programs"
    paths = {"ALLREDUCE": allreduce, "WORKLOAD": workload}
    if any("ALLREDUCE" in row.program for row in rows):
        subprocess.run(["mpicc", "-O2", "-o", allreduce, HERE / "mpi/allreduce.c"], check=True)
    printed: dict[tuple[str, str], list[str]] = {
        (row.name, peer): [] for row in rows for peer in peers if peer in row.peers}
    for options in dict.fromkeys(row.guest for row in rows):
        chosen = [row for row in rows if row.guest == options]
        plan.write_text("".join(shlex.join(map(str, step)) + "\n"
                                for step in steps(chosen, peers, rounds, paths)))
        command = [*run, *options, "--timeout", str(GUEST_TIMEOUT_S), "--output", str(scratch),
                   "--", str(HERE / "programs.sh"), str(plan)]
        with subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                              text=True) as guest:
            for line in guest.stdout or ():
                print(line.strip(), file=sys.stderr)
                peer, name, figure = line.split()
                printed[name, peer].append(figure)

    figures: Figures = {}
    for (name, peer), texts in printed.items():
        whole = len(texts) == rounds and "failed" not in texts
        figures.setdefault(name, {})[peer] = statistics.median(map(float, texts)) if whole else None
    return figures
