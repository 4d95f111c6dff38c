# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""Turn rows into the steps that testbed.sh runs."""

from pathlib import Path
from typing import Iterator, Optional

from rows import DRIVERS, ROCE, Row

Step = list[object]

ADDRESSES = ("192.0.2.1", "192.0.2.2")
NETDEV_MTU = {4096: 4200, 1024: 1500}
UDP_WORKLOADS = {
    ("udp", "round-trip"): "udp-round-trip",
    ("udp", "ud-round-trip"): "udp-round-trip",
    ("udp", "fetch-add"): "udp-round-trip",
    ("udp", "write"): "udp-stream",
    ("udp-gso", "write"): "udp-segmented-stream",
}
PERFTEST_SECONDS = 4
PERFTEST = {
    "round-trip": ["ib_send_lat", "--output=latency"],
    "fetch-add": ["ib_atomic_lat", "--output=latency"],
    "write": ["ib_write_bw", "--noPeak", "--output=bandwidth"],
    "read": ["ib_read_bw", "--noPeak", "--output=bandwidth"],
}


class Workloads:
    """Measure with the project's own program."""

    def __init__(self, program: Path, samples: Optional[Path],
                 by_clock: bool) -> None:
        self.program = program
        self.samples = samples
        self.by_clock = by_clock

    def covers(self, peer: str, row: Row) -> bool:
        return peer in row.peers and (self.by_clock or not row.flows)

    def command(self, peer: str, row: Row) -> Step:
        step: Step = ["on_nvme"] if row.workload == "disk-read" else []
        step += ["without_shortcut"] if row.wire and peer == "rxe_like" else []
        step += [self.program, "-s", row.size, "-d", row.depth,
                 "-n", row.count, "-m", row.mtu, "-q", row.qps,
                 "-r", row.mrs, "-x", int(row.xrc), "-f", row.flows]
        if self.samples:
            step += ["-p", self.samples / f"{peer}.{row.name}"]
        return step + [UDP_WORKLOADS.get((peer, row.workload), row.workload),
                       ADDRESSES[0], ADDRESSES[not row.one_device]]

    def figure(self, row: Row, printed: float) -> Optional[float]:
        return printed / row.units


class Perftest(Workloads):
    """Measure with stock perftest."""

    def covers(self, peer: str, row: Row) -> bool:
        return peer in ROCE and row.floor > 0 and row.workload in PERFTEST and not row.wire

    def command(self, peer: str, row: Row) -> Step:
        step: Step = ["perftest", "bench0" if row.one_device else "bench1",
                      *PERFTEST[row.workload], "-m", row.mtu,
                      "--duration", PERFTEST_SECONDS * (3 if row.loss else 1)]
        if row.workload != "fetch-add":
            step += ["-s", row.size]
        if row.depth > 1:
            step += ["-t", row.depth]
        return step

    def figure(self, row: Row, printed: float) -> Optional[float]:
        """Convert perftest's MiB/s, or its microseconds (one way for sends)."""
        if "--output=bandwidth" in PERFTEST[row.workload]:
            return 1e9 * row.size / (printed * 2**20) if printed else None
        return printed * (2000 if row.workload == "round-trip" else 1000)


def steps(method: Workloads, peers: list[str], rows: list[Row],
          modules: dict[str, Path]) -> Iterator[Step]:
    link = None
    for peer in peers:
        chosen = [row for row in rows if method.covers(peer, row)]
        if not chosen:
            continue
        if peer in modules:
            yield ["load", peer, modules[peer]]
        else:
            yield ["load", peer] if peer in DRIVERS else ["unload"]
        for row in chosen:
            if link != (row.mtu, row.loss):
                link = (row.mtu, row.loss)
                yield ["shape", NETDEV_MTU[row.mtu], row.loss]
            yield ["record", peer, row.name, *method.command(peer, row)]
        if method.samples:
            yield ["save_symbols", method.samples / f"{peer}.kallsyms"]
