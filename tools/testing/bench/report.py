# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Write the figures as a table of ratios and as JSON."""

from typing import Optional

from rows import PEERS, Row

# Indexed by row and then by peer. None stands for a run that failed.
Figures = dict[str, dict[str, Optional[float]]]


def ratios(row: Row, figures: Figures) -> dict[str, float]:
    """Divide each peer's cost by ours, and ours by that of our base row."""
    ours = figures[row.name].get("rxe_like")
    if not ours:
        return {}
    found = {peer: theirs / ours for peer in ("rdma_rxe", "siw")
             if (theirs := figures[row.name].get(peer))}
    if base := figures.get(row.base, {}).get("rxe_like"):
        found["base"] = ours / base
    return found


def verdict(row: Row, found: dict[str, float], targets: bool) -> str:
    if "base" in found:
        text = f"{found['base']:.2f}x {row.base}"
        if not targets or not row.ceiling:
            return text
        met = found["base"] <= row.ceiling
        return f"{text}, at most {row.ceiling}: {'ok' if met else 'MISSED'}"
    if targets and row.floor and "rdma_rxe" in found:
        met = found["rdma_rxe"] >= row.floor and found.get("siw", 1) >= 1
        ahead = ", ahead of siw" if "siw" in found else ""
        return f"at least {row.floor}x{ahead}: {'ok' if met else 'MISSED'}"
    return ""


def cell(figures: dict[str, Optional[float]], peer: str) -> str:
    if peer not in figures:
        return ""
    figure = figures[peer]
    return "failed" if figure is None else f"{figure:,.0f}"


def table(rows: list[Row], figures: Figures, targets: bool) -> str:
    """Return a Markdown table, aligned so that it also reads as plain text."""
    peers = [p for p in PEERS if any(p in f for f in figures.values())]
    rivals = [p for p in ("rdma_rxe", "siw") if {p, "rxe_like"} <= {*peers}]
    lines = [["Operation", *peers, *(f"vs {p}" for p in rivals), "Target"]]
    for row in rows:
        found = ratios(row, figures)
        lines.append([row.title, *(cell(figures[row.name], p) for p in peers),
                      *(f"{found[p]:.1f}x" if p in found else ""
                        for p in rivals), verdict(row, found, targets)])

    widths = [max(map(len, column)) for column in zip(*lines)]
    lines.insert(1, ["-" * width for width in widths])
    aligns = "<" + ">" * (len(widths) - 2) + "<"
    return "\n".join(
        "| " + " | ".join(f"{text:{align}{width}}" for text, align, width
                          in zip(line, aligns, widths)) + " |"
        for line in lines)


def document(unit: str, rows: list[Row], figures: Figures) -> dict[str, object]:
    return {"unit": unit, "rows": [
        {"name": row.name, "title": row.title, "figures": figures[row.name],
         "ratios": ratios(row, figures)} for row in rows]}
