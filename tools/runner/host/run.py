# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""run(): from a Spec to its Result. Threads may call it at the same time."""

from __future__ import annotations

import os
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial

from . import cache
from .boot import choose_boot, qemu_arguments
from .channel import Channel, live_channel
from .guest import Guest, prepare
from .machine import describe_machine, why_no_kvm
from .qemu import start_qemu
from .repeat import run_exactly
from .settings import write_settings
from .spec import RUNNER_FAILED, Failure, Result, Spec
from .streams import Streams, write_all
from .verdict import has_trouble, judge

# A guest that KVM has not booted by then, or that QEMU has not resumed, never will be.
START_SECONDS = 120

MakeChannel = Callable[[Guest, Streams], AbstractContextManager[Channel]]


class NotStarted(Failure):
    """KVM or a saved guest has failed before the run began, so another way can be tried."""


def wait_for_peer(spec: Spec) -> None:
    deadline = time.monotonic() + spec.timeout
    while spec.connect and not os.path.exists(spec.connect):
        if time.monotonic() > deadline:
            raise Failure(f"no guest listens on {spec.connect}")
        time.sleep(0.1)


def attempt(guest: Guest, accel: str, streams: Streams, make_channel: MakeChannel) -> Result:
    """Start QEMU once."""
    spec, machine = guest.spec, describe_machine(guest, accel)
    open_channel = partial(make_channel, guest, streams)
    with open_channel() as channel, choose_boot(guest, machine, channel, open_channel) as boot:
        may_not_start = accel == "kvm" or boot.saved
        with start_qemu(qemu_arguments(machine, channel, boot), channel.fds + boot.fds,
                        spec.console) as qemu:
            ending = channel.converse(qemu, START_SECONDS if may_not_start else float("inf"))
            result = judge(spec, ending, qemu)
            # A guest that has died may have been damaged in the cache.
            if boot.saved and ending.status is None and not ending.timed_out:
                cache.discard(boot.saved)
            # A kernel's bug must not be hidden by emulating it.
            if not (ending.awake or ending.timed_out) and (
                    boot.saved or accel == "kvm" and not has_trouble(qemu.console())):
                raise NotStarted(result.error, result.log)
    return replace(result, accel=accel)


def run_guest(guest: Guest, streams: Streams, make_channel: MakeChannel) -> Result:
    """Use KVM if it works, and emulate otherwise."""
    spec = guest.spec
    start = partial(attempt, guest, streams=streams, make_channel=make_channel)
    if spec.accel != "tcg" and not spec.icount:
        reason, log = why_no_kvm(guest), ""
        try:
            if not reason:
                return start("kvm")
        except NotStarted as failure:
            reason, log = "KVM did not start", failure.log or str(failure)
        if spec.accel == "kvm":
            raise Failure(f"--accel kvm: {reason}", log)
        if spec.devices:
            write_all(streams.stderr,
                      f"rxe-like run: the guest is emulated, and slow: {reason}\n".encode())
    try:
        return start("tcg")
    except NotStarted:
        # The saved guest was damaged, and is now made afresh.
        return start("tcg")


@contextmanager
def saving_capture(guest: Guest) -> Iterator[None]:
    """The capture is wanted most after a timeout or an interrupt."""
    try:
        yield
    finally:
        if guest.pcap and guest.pcap.exists():
            try:
                with open(guest.pcap, "rb") as source, open(guest.spec.capture, "wb") as target:
                    shutil.copyfileobj(source, target)
            except OSError as error:
                raise Failure(f"--capture: cannot write to '{guest.spec.capture}': "
                              f"{error.strerror}") from None


def run(spec: Spec, streams: Streams = Streams(),
        make_channel: MakeChannel = live_channel) -> Result:
    """A failure of the runner is a Result too."""
    start = time.monotonic()
    try:
        with prepare(spec) as guest, saving_capture(guest):
            if spec.deterministic:
                streams = replace(streams, terminal=False)
            write_settings(guest, streams)
            wait_for_peer(spec)
            result = (run_exactly(guest, streams) if spec.deterministic else
                      run_guest(guest, streams, make_channel))
    except Failure as failure:
        result = Result(failure.status, error=str(failure), log=failure.log)
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        result = Result(RUNNER_FAILED, error=f"{where}{error.strerror or error}")
    return replace(result, seconds=round(time.monotonic() - start, 3))
