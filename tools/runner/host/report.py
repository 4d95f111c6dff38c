# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What the user is told after the command's own output, from the reports of guest/report.sh."""

from __future__ import annotations

import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

# A correct program causes these too: while QPs are connected or destroyed, when packets are lost,
# and when it probes what the device can do. They matter only if something worse has followed.
OFTEN_HARMLESS = {"no_qp", "qp_not_ready", "psn_ahead", "psn_behind", "no_receive",
                  "stray_response", "backlog_full", "flushed", "unsupported"}
MOST_EXPLAINED = 12

Record = dict[str, Any]


def of_kind(reports: Mapping[str, str], kind: str) -> dict[str, str]:
    """The reports named KIND.NAME, by NAME."""
    return {name.partition(".")[2]: text for name, text in reports.items()
            if name.partition(".")[0] == kind}


def records(text: str) -> list[Record]:
    """A device that has gone leaves no JSON."""
    try:
        return list(json.loads(text))
    except ValueError:
        return []


def note(text: str) -> str:
    return f"rxe-like run: {text}"


def describe(group: list[Record]) -> Iterator[str]:
    """One record stands for all of its group. The first is nearest to the cause."""
    record, times = group[0], sum(record["times"] for record in group)
    details = [f" {key} {record[key]}" for key in
               ("device", "vendor_err", "qp", "pid", "comm", "peer", "peer_qp") if key in record]
    yield f"{record['reason']}:{''.join(details)}" + (f" ({times} like it)" if times > 1 else "")
    hit = "".join(f" {key} {value}" for key, value in record.get("hit", {}).items())
    for paragraph in record["message"], hit and f"It hit:{hit}", record["remedy"]:
        yield from textwrap.wrap(paragraph, 100, initial_indent="    ", subsequent_indent="    ",
                                 break_on_hyphens=False)


def explanations(reports: Mapping[str, str]) -> Iterator[str]:
    """Each kind is told once: the grave ones, latest first, then the injected, then the rest."""
    groups: dict[tuple[str, str, object], list[Record]] = {}
    for device, text in of_kind(reports, "why").items():
        for record in records(text):
            reason, values = record["reason"], record["values"]
            about = values.get("rule") or values.get("argument")
            where = "" if reason in OFTEN_HARMLESS else device
            groups.setdefault((where, reason, about), []).append(record)

    ranked = sorted(groups, key=lambda key: (not key[0], key[1] == "injected",
                                             -int(groups[key][-1]["time_ns"])))
    shown = ranked[:MOST_EXPLAINED]
    for where in dict.fromkeys(key[0] for key in shown):
        yield note(f"the failures that {where} recorded:" if where else
                   "recorded too, but often harmless:" if ranked[0][0] else
                   "the devices recorded only failures that are often harmless:")
        for key in shown:
            if key[0] == where:
                yield from describe(groups[key])
    if rest := ranked[MOST_EXPLAINED:]:
        yield note(f"and more of: {' '.join(dict.fromkeys(key[1] for key in rest))}; "
                   "--json FILE keeps every record")


def unfired(reports: Mapping[str, str]) -> Iterator[str]:
    """A rule that the command has cleared is left out."""
    for line in reports.get("rules", "").splitlines():
        number, device, words = line.split(" ", 2)
        for rule in records(reports.get(f"faults.{device}", "")):
            if rule["id"] == int(number) and not rule["fired"]:
                yield note(f"warning: --fault '{device} {words}' never fired; "
                           f"it selected {rule['seen']} events")


def epilogue(reports: Mapping[str, str]) -> str:
    told_by_guest = (reports.get("stacks", ""), reports.get("devices", ""),
                     *of_kind(reports, "crash").values(), reports.get("files", ""),
                     reports.get("repeat", ""))
    lines = (*explanations(reports), *unfired(reports), *"".join(told_by_guest).splitlines())
    # A process chooses its own name, which must not steer the terminal.
    return "".join(re.sub(r"[\0-\b\n-\x1f\x7f-\x9f]", "?", line) + "\n" for line in lines)
