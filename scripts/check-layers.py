#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Hold the code's includes and imports to the order that the manual's tables give.

Prints each one that goes the wrong way, and each file that its table leaves out.
"""

import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Callable, Iterator, NamedTuple

TOP = Path(__file__).resolve().parent.parent


class Order(NamedTuple):
    """A table whose rows name units of code, each of which uses only those in rows below."""

    manual: str
    heading: str
    column: int
    files: str
    unit_of: Callable[[Path], str]
    uses: str  # finds the units that a file includes


def folder(file: Path) -> str:
    return file.parent.name


def stem(file: Path) -> str:
    return file.stem


ARCHITECTURE = "docs/architecture.md"
ORDERS = [
    Order(ARCHITECTURE, "The module's folders", 1, "rxe_like/*/*.[ch]", folder, r"(\w+)/"),
    Order(ARCHITECTURE, "The transport's layers", 2, "rxe_like/transport/*.[ch]", stem,
          r"transport/(\w+)"),
    Order(ARCHITECTURE, "The command's folders", 1, "tools/rxe-like/*/*.[ch]", folder, r"(\w+)/"),
    Order("docs/developing/checker.md", "The parts", 2, "tools/checker/*.[ch]", stem,
          r"checker/(\w+)"),
]
# For the files of each part, the only headers of the checker and of explore's hooks that it has.
DOORS = {
    "tools/provider/*.[ch]": {"checker/checker.h", "faults/faults.h"},
    "tools/provider/faults/*.[ch]": {"checker/checker.h", "checker/interceptors.h"},
    "tools/rxe-like/*/*.[ch]": {"checker/log_format.h", "checker/kinds.def",
                                "faults/trial_format.h"},
}


def includes(file: Path, pattern: str) -> list[str]:
    return re.findall(f'^#include "{pattern}', file.read_text(), re.M)


def rows(order: Order) -> dict[str, int]:
    """Map each quoted name in the table's column to its row."""
    section = (TOP / order.manual).read_text().split(f"\n## {order.heading}\n")[1]
    lines = section.split("\n## ")[0].splitlines()
    cells = [line.split("|")[order.column] for line in lines if line.startswith("|")]
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)/?`", cell)}


def out_of_order(order: Order) -> Iterator[str]:
    row = rows(order)
    for file in sorted(TOP.glob(order.files)):
        name, unit = file.relative_to(TOP), order.unit_of(file)
        if unit not in row:
            yield f"{name}: is missing from {order.manual}"
            continue
        for used in includes(file, order.uses):
            if used != unit and used in row and row[used] <= row[unit]:
                yield f"{name}: uses {used}, which is not in a lower row of {order.manual}"


def past_the_doors() -> Iterator[str]:
    for files, doors in DOORS.items():
        for file in sorted(TOP.glob(files)):
            for header in includes(file, r'((?:checker|faults)/[\w.]+)'):
                if header not in doors and not header.startswith(f"{folder(file)}/"):
                    yield f"{file.relative_to(TOP)}: includes {header}, which is another part's own"


def import_cycles() -> Iterator[str]:
    imports = {file.stem: re.findall(r"^from \.(\w+) import", file.read_text(), re.M)
               for file in TOP.glob("tools/runner/host/*.py")}
    try:
        TopologicalSorter(imports).prepare()
    except CycleError as error:
        yield f"tools/runner/host: these import each other: {' '.join(error.args[1])}"


def main() -> int:
    found = [finding for order in ORDERS for finding in out_of_order(order)]
    found += [*past_the_doors(), *import_cycles()]
    sys.stdout.writelines(f"{line}\n" for line in found)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
