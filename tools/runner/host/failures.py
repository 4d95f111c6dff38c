# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The ways in which each call can fail on a NIC, and the order in which explore tries them."""

from __future__ import annotations

import errno
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from .stacks import Stack, where


@dataclass(frozen=True)
class Way:
    name: str
    # The rest of a sentence that begins with the call.
    does: str
    # The call returns this error. Or else it goes on, after "rxe-like fault" with these words.
    error: int = 0
    fault: str = ""
    # The peers are told nothing, so they may rightly keep what they hold for the connection.
    is_silent: bool = False
    # It has little to do with the place, so one occurrence is enough.
    is_once: bool = False


def refused(error: int) -> Way:
    return Way("refused", f"fails with {errno.errorcode[error]}", error)


COMPLETE = "add DEVICE complete --status retry_exc_err --qp QPN --count 1"
NOT_EXECUTED = Way("not_executed", "completes with IBV_WC_RETRY_EXC_ERR", fault=COMPLETE)
EXECUTED = Way("executed", "takes effect, but completes with IBV_WC_RETRY_EXC_ERR",
               fault=f"{COMPLETE} --executed")
QP_FATAL = Way("qp_fatal", "meets a QP that has just failed",
               fault="raise DEVICE qp_fatal --qp QPN")
DEAD_PEER = Way("dead_peer", "meets a dead peer", fault="add DEVICE drop", is_silent=True)
PORT_DOWN = Way("port_down", "meets a port that has just gone down",
                fault="raise DEVICE port_down", is_silent=True, is_once=True)
REMOVAL = Way("device_removal", "meets a device that has just been removed",
              fault="raise DEVICE device_removal", is_silent=True, is_once=True)
REJECTED = Way("rejected", "leads to RDMA_CM_EVENT_REJECTED",
               fault="add DEVICE fail --verb cm_rejected --pid PID --count 1")
UNREACHABLE = Way("unreachable", "leads to RDMA_CM_EVENT_UNREACHABLE", is_silent=True,
                  fault="add DEVICE fail --verb cm_unreachable --pid PID --count 1")

# Any other call is refused with ENOMEM. tools/provider/faults has the names.
WAYS = {
    "ibv_post_send": (NOT_EXECUTED, refused(errno.ENOMEM), EXECUTED, DEAD_PEER, PORT_DOWN, REMOVAL),
    "ibv_post_send unreliable": (refused(errno.ENOMEM), QP_FATAL, PORT_DOWN, REMOVAL),
    "ibv_post_recv": (refused(errno.ENOMEM), QP_FATAL),
    "ibv_modify_qp": (refused(errno.ETIMEDOUT),),
    **dict.fromkeys(("ibv_poll_cq", "ibv_req_notify_cq", "ibv_get_cq_event", "ibv_query_device",
                     "ibv_query_port", "ibv_query_gid", "ibv_query_qp", "ibv_query_srq"),
                    (refused(errno.EIO),)),
    **dict.fromkeys(("ibv_create_comp_channel", "rdma_create_event_channel"),
                    (refused(errno.EMFILE),)),
    **dict.fromkeys(("rdma_bind_addr", "rdma_listen"), (refused(errno.EADDRINUSE),)),
    "rdma_resolve_addr": (refused(errno.ENODEV),),
    "rdma_connect": (REJECTED, refused(errno.ENOMEM), UNREACHABLE, REMOVAL),
    "rdma_accept": (refused(errno.ENOMEM), UNREACHABLE, REMOVAL),
    "RDMA_CM_EVENT_ADDR_RESOLVED": (
        Way("addr_error", "becomes RDMA_CM_EVENT_ADDR_ERROR", errno.ETIMEDOUT),),
    "RDMA_CM_EVENT_ROUTE_RESOLVED": (
        Way("route_error", "becomes RDMA_CM_EVENT_ROUTE_ERROR", errno.ETIMEDOUT),),
}


@dataclass(frozen=True)
class Place:
    """A call and its stack."""

    id: int
    call: str
    # How often the clean run reached it.
    count: int
    stack: Stack

    @property
    def name(self) -> str:
        return self.call.split()[0]


@dataclass(frozen=True)
class Injection:
    place: Place
    # From 1.
    occurrence: int
    way: Way

    @property
    def id(self) -> str:
        return f"{self.place.name}:{self.place.id >> 16:012x}:{self.occurrence}:{self.way.name}"

    def __str__(self) -> str:
        which = f" (call {self.occurrence} of {self.place.count})" if self.place.count > 1 else ""
        return f"{self.place.name}{which} {self.way.does}"


def ways_of(place: Place) -> Sequence[Way]:
    return WAYS.get(place.call, (refused(errno.ENOMEM),))


def ranked(place: Place) -> Iterator[tuple[int, Injection]]:
    middle = (place.count + 1) // 2
    for rank, way in enumerate(ways_of(place)):
        occurrences = (middle,) if way.is_once else dict.fromkeys((1, place.count, middle))
        for later, occurrence in enumerate(occurrences):
            yield rank + 2 * later, Injection(place, occurrence, way)


def injections(places: Sequence[Place]) -> list[Injection]:
    """The most different first: each place before any again, and each line of code before that."""
    lines: Counter[tuple[str, str]] = Counter()
    calls: Counter[str] = Counter()
    keyed = []
    for place in places:
        line = place.call, where(place.stack)
        keyed += [((rank, lines[line], calls[place.call]), injection)
                  for rank, injection in ranked(place)]
        lines[line] += 1
        calls[place.call] += 1
    return [injection for _, injection in sorted(keyed, key=lambda pair: pair[0])]
