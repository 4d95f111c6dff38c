#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Hold the module's includes to the two tables that open docs/architecture.md.

Prints each include that goes the wrong way, and each file that the tables leave out.
"""

import re
import sys
from pathlib import Path
from typing import Iterator

TOP = Path(__file__).resolve().parent.parent
MODULE = TOP / "rxe_like"
MANUAL = TOP / "docs" / "architecture.md"
CHECKER = TOP / "tools" / "checker"
CHECKER_MANUAL = TOP / "docs" / "developing" / "checker.md"


def rows(heading: str, column: int, manual: Path = MANUAL) -> dict[str, int]:
    """Map each quoted name in a column of the table under the heading to its row."""
    section = manual.read_text().split(f"\n## {heading}\n")[1].split("\n## ")[0]
    cells = [line.split("|")[column] for line in section.splitlines() if line.startswith("|")]
    return {name: row for row, cell in enumerate(cells) for name in re.findall(r"`(\w+)/?`", cell)}


def findings(file: Path, folders: dict[str, int], layers: dict[str, int]) -> Iterator[str]:
    folder = file.parent.name
    if folder not in folders or (folder == "transport" and file.stem not in layers):
        yield f"is missing from {MANUAL.name}"
        return
    for other, name in re.findall(r'^#include "(\w+)/(\w+)\.h"', file.read_text(), re.M):
        if folders.get(other, len(folders) + 2) > folders[folder]:
            yield f"includes {other}/{name}.h, from a folder that builds on its own"
        elif folder == other == "transport" and name != file.stem:
            if layers.get(name, 0) <= layers[file.stem]:
                yield f"includes {other}/{name}.h, which is not in a lower layer"


def checker_findings() -> Iterator[str]:
    layers = rows("The parts", 2, CHECKER_MANUAL)
    for file in sorted(CHECKER.glob("*.[ch]")):
        if file.stem not in layers:
            yield f"{file.relative_to(TOP)}: is missing from {CHECKER_MANUAL.name}"
            continue
        for name in re.findall(r'^#include "(\w+)\.h"', file.read_text(), re.M):
            if name != file.stem and layers.get(name, len(layers) + 2) <= layers[file.stem]:
                yield f"{file.relative_to(TOP)}: includes {name}.h, which is not in a lower layer"


def main() -> int:
    folders, layers = rows("Folders", 1), rows("The transport's layers", 2)
    found = [f"{file.relative_to(TOP)}: {finding}"
             for file in sorted(MODULE.glob("*/*.[ch]"))
             for finding in findings(file, folders, layers)]
    found += checker_findings()
    sys.stdout.writelines(f"{line}\n" for line in found)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
