# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""What is measured, and what rxe_like is expected to reach."""

import shlex
from dataclasses import dataclass, replace

ROCE = ("rxe_like", "rdma_rxe")
DRIVERS = ROCE + ("siw",)
PEERS = DRIVERS + ("udp", "udp-gso")
KIB64 = 65536


@dataclass(frozen=True)
class Row:
    name: str
    title: str
    workload: str
    count: int
    peers: tuple[str, ...]
    size: int = 64
    depth: int = 1
    qps: int = 1
    mrs: int = 1
    mtu: int = 4096
    loss: int = 0  # per cent, each way
    one_device: bool = False
    xrc: bool = False
    flows: int = 0  # each on a CPU of its own; such a row needs the clock
    wire: bool = False  # every packet crosses the network stack, as towards another machine
    program: tuple[str, ...] = ()  # a command of programs.sh, which is timed by the clock
    guest: tuple[str, ...] = ()  # its options for "rxe-like run"
    floor: float = 0  # at least this many times cheaper than rdma_rxe, and ahead of siw
    base: str = ""  # the row of rxe_like's own that this one is held to...
    ceiling: float = 0  # ...at no more than this multiple of it

    @property
    def units(self) -> float:
        """Large messages are reported per 64 KiB."""
        return max(1, self.size / KIB64) if self.workload == "write" else 1


def program(name: str, title: str, command: str, count: int, peers: tuple[str, ...] = ROCE,
            guest: str = "", floor: float = 0, base: str = "", ceiling: float = 0) -> Row:
    return Row(name, title, "", count, peers, program=tuple(shlex.split(command)),
               guest=tuple(guest.split()), floor=floor, base=base, ceiling=ceiling)


OURS = ("rxe_like",)
SMALL = DRIVERS + ("udp",)

PROGRAMS = [
    program("sleeping", "ibv_rc_pingpong -s 64 -e, which sleeps", "pingpong 1 COUNT -e", 3000,
            floor=2),
    program("polling", "the same, polling its CQ", "pingpong 1 COUNT", 3000,
            base="sleeping", ceiling=1),
    program("write-lat", "ib_write_lat, there and back", "write_lat 1 COUNT", 3000,
            base="sleeping", ceiling=2),
    program("turns", "a write from a buffer and a spin on memory, there and back",
            "turns WORKLOAD 1 COUNT", 5000, floor=2),
    program("turns-two", "the same with two writes, data and a flag", "turns WORKLOAD 2 COUNT",
            5000, base="turns", ceiling=3),
    program("write-bw", "ib_write_bw, 64 KiB, rl0 to rl1", "write_bw COUNT", 5000, floor=5),
    program("write-bw-local", "the same in one device", "in_one_device write_bw COUNT", 5000),
    program("write-bw-wire", "the same as towards another machine",
            "without_shortcut write_bw COUNT", 1000, OURS),
    program("write-bw-rule", "the same with a fault rule that never fires",
            "with_idle_rule write_bw COUNT", 1000, OURS, base="write-bw"),
    program("write-bw-watch", "the same with a watch on another word",
            "beside 'rxe-like watch rl1 --address 8' write_bw COUNT", 5000, OURS, base="write-bw"),
    program("write-bw-capture", "the same with a capture",
            "beside 'tcpdump -i rl0v -s 128 -w /dev/null' write_bw COUNT", 500, OURS,
            base="write-bw"),
    program("polling-16", "polling, 16 processes", "pingpong 8 COUNT", 1000),
    program("write-lat-16", "ib_write_lat, 16 processes", "write_lat 8 COUNT", 1000),
    program("polling-checked", "polling, under check", "checked pingpong 1 COUNT", 3000, OURS,
            base="polling", ceiling=3),
    program("write-lat-checked", "ib_write_lat, under check", "checked write_lat 1 COUNT", 3000,
            OURS, base="write-lat", ceiling=3),
    program("turns-checked", "a write and a spin, under check", "checked turns WORKLOAD 1 COUNT",
            5000, OURS, base="turns", ceiling=3),
    program("turns-two-checked", "data and a flag, under check", "checked turns WORKLOAD 2 COUNT",
            5000, OURS, base="turns-two", ceiling=3),
    program("polling-one-cpu", "polling, one CPU", "pingpong 1 COUNT", 3000, guest="--cpus 1"),
    program("write-lat-one-cpu", "ib_write_lat, one CPU", "write_lat 1 COUNT", 3000,
            guest="--cpus 1"),
    program("turns-two-one-cpu", "data and a flag, one CPU", "turns WORKLOAD 2 COUNT", 3000,
            guest="--cpus 1", floor=2),
    program("allreduce-4", "4-byte MPI_Allreduce, 4 hosts", "allreduce ALLREDUCE COUNT", 500,
            OURS, guest="--hosts 4"),
    program("allreduce-8", "4-byte MPI_Allreduce, 8 hosts", "allreduce ALLREDUCE COUNT", 500,
            OURS, guest="--hosts 8"),
]

SPEED = [
    Row("round-trip", "64 B send, there and back", "round-trip", 1000, SMALL,
        floor=3),
    Row("fetch-add", "fetch-and-add", "fetch-add", 2000, ROCE + ("udp",),
        size=8, floor=3),
    Row("write-64", "64 B write, 64 in flight", "write", 4000, SMALL,
        depth=64, floor=5),
    Row("write-64k", "64 KiB write", "write", 320, PEERS,
        size=KIB64, depth=16, floor=5),
    Row("read-64k", "64 KiB read", "read", 320, DRIVERS,
        size=KIB64, depth=16, floor=5),
    Row("write-64k-mtu1024", "64 KiB write, MTU 1024", "write", 160, PEERS,
        size=KIB64, depth=16, mtu=1024, floor=4),
    Row("local-round-trip", "one device: round trip", "round-trip", 1000,
        DRIVERS, one_device=True, floor=8),
    Row("local-fetch-add", "one device: fetch-and-add", "fetch-add", 2000,
        ROCE, size=8, one_device=True, floor=8),
    Row("local-write-64k", "one device: 64 KiB write", "write", 320, DRIVERS,
        size=KIB64, depth=16, one_device=True, floor=18),
    Row("local-read-64k", "one device: 64 KiB read", "read", 320, DRIVERS,
        size=KIB64, depth=16, one_device=True, floor=18),
]

WIRE = [replace(row, name=f"wire-{row.name}", title=f"to another machine: {row.title}",
                peers=ROCE, wire=True, floor=2) for row in SPEED if not row.one_device]

OTHER = [
    Row("ud-round-trip", "64 B datagram, there and back", "ud-round-trip",
        1000, ROCE + ("udp",), floor=1),
    Row("ping-pong", "two processes that sleep: round trip", "ping-pong", 1000,
        DRIVERS, floor=1),
    Row("connection", "rdma_cm connection, made and ended", "connection", 50,
        DRIVERS, floor=1),
    Row("qp-cycle", "QP from creation to RTS to destruction", "qp-cycle", 200,
        ROCE, floor=1),
    Row("register-4k", "4 KiB registered and released", "registration", 1000,
        DRIVERS, size=4096, floor=1),
    Row("register-1g", "1 GiB registered and released", "registration", 2,
        DRIVERS, size=1 << 30, floor=1),
    Row("nvme-1", "NVMe: 4 KiB read, one in flight", "disk-read", 500, DRIVERS,
        size=4096, floor=1),
    Row("nvme-32", "NVMe: 4 KiB read, 32 in flight", "disk-read", 1000,
        DRIVERS, size=4096, depth=32, floor=1),
]

FLOWS = [
    Row("one-flow", "round trips of one flow", "round-trip", 10000, SMALL,
        flows=1),
    Row("two-flows", "round trips of two flows on two CPUs", "round-trip",
        10000, SMALL, flows=2, base="one-flow"),
]

LOSS = [
    Row("loss-round-trip", "1% loss: round trip", "round-trip", 5000, DRIVERS,
        loss=1, floor=5),
    Row("loss-write-64k", "1% loss: 64 KiB write", "write", 1600, DRIVERS,
        size=KIB64, depth=16, loss=1, floor=10),
]

GROWTH = [
    Row("masked-fetch-add", "masked fetch-and-add", "masked-fetch-add", 2000,
        OURS, size=8, base="fetch-add", ceiling=1.05),
    Row("xrc-round-trip", "XRC: round trip", "round-trip", 1000,
        OURS, xrc=True, base="round-trip", ceiling=1.1),
    Row("xrc-write-64k", "XRC: 64 KiB write", "write", 320, ("rxe_like",),
        size=KIB64, depth=16, xrc=True, base="write-64k", ceiling=1.1),
    Row("many-fetch-add", "4,096 QPs, 100,000 MRs: fetch-and-add",
        "fetch-add", 8192, ROCE, size=8, qps=4096, mrs=50000,
        base="fetch-add", ceiling=1.2),
    # With many QPs, each has one request in flight and cannot batch. This is their base row.
    Row("write-64-single", "64 B write, one in flight", "write", 2000, ROCE),
    Row("many-write-64", "4,096 QPs, 100,000 MRs: 64 B write", "write", 8192,
        ROCE, depth=64, qps=4096, mrs=50000, base="write-64-single",
        ceiling=1.2),
    Row("write-1m", "1 MiB write, per 64 KiB", "write", 32, ROCE,
        size=1 << 20, depth=4, base="write-64k", ceiling=1.2),
    Row("write-16m", "16 MiB write, per 64 KiB", "write", 2, ROCE,
        size=16 << 20, base="write-64k", ceiling=1.2),
    Row("write-256m", "256 MiB write, per 64 KiB", "write", 1, ROCE,
        size=256 << 20, base="write-64k", ceiling=1.2),
    Row("read-64", "64 B read", "read", 2000, DRIVERS),
    Row("read-beside-bulk", "64 B read beside a bulk flow",
        "read-beside-bulk", 100, DRIVERS, base="read-64"),
    Row("idle-wakeups-1", "wake-ups a second, 2 idle QPs", "idle-wakeups", 1,
        ROCE),
    Row("idle-wakeups", "wake-ups a second, 2,048 idle QPs", "idle-wakeups",
        1, ROCE, qps=1024, base="idle-wakeups-1"),
    Row("idle-memory", "bytes for an idle QP, rings apart", "idle-memory", 1,
        ROCE, qps=1024),
]

GROUPS = {"programs": PROGRAMS, "speed": SPEED, "wire": WIRE, "other": OTHER, "loss": LOSS,
          "growth": GROWTH, "flows": FLOWS}
ROWS = [row for group in GROUPS.values() for row in group]
