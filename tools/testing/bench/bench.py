#!/usr/bin/python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Measure rxe_like beside rdma_rxe, siw and plain UDP, on one kernel."""

import argparse
import json
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Iterable

import chart
import hotspots
import plan
import programs
import report
from rows import GROUPS, PEERS, ROWS, Row

HERE = Path(__file__).resolve().parent
GUEST = HERE.parents[2] / "scripts/guest.sh"
GUEST_TIMEOUT_S = 7200


def names(text: str, known: Iterable[str]) -> list[str]:
    chosen = text.lower().replace(",", " ").split()
    for name in chosen or [""]:
        if name not in known:
            raise argparse.ArgumentTypeError(
                f"no '{name}'; choose from: {' '.join(known)}")
    return list(dict.fromkeys(chosen))


def chosen_rows(text: str) -> list[Row]:
    groups = GROUPS | {row.name: [row] for row in ROWS}
    wanted = {row for name in names(text, groups) for row in groups[name]}
    return [row for row in ROWS if row in wanted]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--workload", type=Path, required=True, metavar="FILE",
        help="the program built from this directory")
    add("--module", type=Path, action="append", default=[], metavar="FILE",
        help="a driver to load from FILE rather than by modprobe")
    add("--kernel", default="6.12", help="the guest's kernel")
    add("--peers", type=lambda text: names(text, PEERS), default=list(PEERS),
        help=f"some of: {', '.join(PEERS)}")
    add("--rows", type=chosen_rows, default=ROWS,
        help=f"some of: {', '.join([*GROUPS, *(r.name for r in ROWS)])}")
    add("--perftest", action="store_true",
        help="time stock perftest by the clock, on two vCPUs")
    add("--clock", action="store_true",
        help="time the workloads by the clock, on two vCPUs")
    add("--host", action="store_true",
        help="use this machine and its clock: loads modules, needs root")
    add("--run", type=Path, metavar="FILE",
        help="the installed rxe-like, with which to time the group 'programs'")
    add("--rounds", type=int, default=5, metavar="N",
        help="how often that group runs, for its medians")
    add("--profile", type=int, nargs="?", const=25, default=0, metavar="N",
        help="list the N costliest functions of each row")
    add("--json", type=Path, metavar="FILE", help="write the figures to FILE")
    add("--chart", type=Path, metavar="FILE", help="draw the ratios in FILE")
    args = parser.parse_args()
    args.icount = not (args.perftest or args.clock or args.host)
    args.modules = {path.stem: path.resolve() for path in args.module}
    if args.profile and not args.icount:
        parser.error("--profile counts instructions, and so needs no clock")
    args.programs = [row for row in args.rows if row.program and args.run]
    args.rows = [row for row in args.rows if not row.program]
    return args


def run(args: argparse.Namespace, method: plan.Workloads,
        scratch: Path) -> tuple[report.Figures, bool]:
    """Returns the figures, and whether all went well."""
    steps = plan.steps(method, args.peers, args.rows, args.modules)
    (scratch / "plan").write_text(
        "".join(shlex.join(map(str, step)) + "\n" for step in steps))
    command = [str(HERE / "testbed.sh"), str(scratch / "plan")]
    if not args.host:
        command = [str(GUEST), "--kernel", args.kernel, "--output",
                   str(scratch), "--timeout", str(GUEST_TIMEOUT_S),
                   "--icount" if args.icount else "--parallel", *command]

    rows = {row.name: row for row in args.rows}
    figures: report.Figures = {}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as bed:
        for line in bed.stdout or ():
            print(line.strip(), file=sys.stderr)
            peer, name, printed = line.split()
            figures.setdefault(name, {})[peer] = (
                None if printed == "failed"
                else method.figure(rows[name], float(printed)))
    failed = any(None in row.values() for row in figures.values())
    return figures, not (bed.returncode or failed)


def print_profiles(args: argparse.Namespace, figures: report.Figures,
                   scratch: Path) -> None:
    for peer in args.peers:
        if not (kallsyms := scratch / f"{peer}.kallsyms").exists():
            continue
        symbols = hotspots.read_symbols(kallsyms)
        for name, row in figures.items():
            samples = scratch / f"{peer}.{name}"
            if (cost := row.get(peer)) and samples.exists():
                print(f"\n{peer}, {name}: {cost:,.0f}")
                print(hotspots.profile(samples, symbols, cost, args.profile,
                                       args.modules.get(peer)))


def time_programs(args: argparse.Namespace, scratch: Path) -> report.Figures:
    run = [str(args.run), "run", "--kernel", args.kernel,
           "--module", str(args.modules["rxe_like"])]
    return programs.measure(run, args.programs, args.peers, args.rounds,
                            args.workload.resolve(), scratch)


def main() -> int:
    args = parse_arguments()
    figures: report.Figures = {}
    succeeded = True
    with tempfile.TemporaryDirectory(prefix="rxe_like-bench.") as directory:
        scratch = Path(directory)
        method = (plan.Perftest if args.perftest else plan.Workloads)(
            args.workload.resolve(), scratch if args.profile else None,
            by_clock=not args.icount)
        times = time_programs(args, scratch) if args.programs else {}
        if any(method.covers(peer, row) for peer in args.peers for row in args.rows):
            figures, succeeded = run(args, method, scratch)
            print_profiles(args, figures, scratch)
    if not figures and not times:
        sys.exit("bench: none of those rows applies to those peers")

    timed = [row for row in args.programs if row.name in times]
    if timed:
        print("\nMicroseconds per operation, by the clock; fewer is better.\n")
        print(report.table(timed, times, targets=True))
    rows = [row for row in args.rows if row.name in figures]
    unit = "instructions" if args.icount else "nanoseconds"
    if rows:
        print(f"\n{unit.capitalize()} per operation, unless the row says "
              "otherwise; fewer is better.\n")
        print(report.table(rows, figures, targets=args.icount))
    if args.json:
        document = report.document(unit, rows, figures)
        document["programs"] = report.document("microseconds", timed, times)
        args.json.write_text(json.dumps(document, indent=2) + "\n")
    if args.chart and (charted := [row for row in rows if row.floor]):
        chart.draw(charted, figures, unit, args.chart)
    return 0 if succeeded and not any(None in row.values() for row in times.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
