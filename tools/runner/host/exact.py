# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""A guest that repeats exactly, and any number of copies of it.

Its one CPU has a clock that counts instructions, and skips ahead when it idles. Nothing reaches
it unasked, and what it asks for takes none of its time: files and streams all pass through
guest/relay.c to hostfs.py. It is saved twice, each time at a breakpoint in the relay:

  1. When it has booted. This is kept in the cache.
  2. When it has its devices, just before the command. This is the Checkpoint.

Every run resumes the checkpoint in a new QEMU, which maps the saved memory copy-on-write.
"""

from __future__ import annotations

import fcntl
import hashlib
import io
import mmap
import os
import random
import re
import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from . import cache
from .boot import INIT, SAVED_GUESTS, find_busybox, initramfs
from .channel import GRACE_SECONDS, NAMES, STDERR, STDOUT, Ending
from .guest import Guest
from .hostfs import MAX_TRANSFER, HostFiles, Stream
from .machine import describe_machine
from .process import QUICK_SECONDS, RUNNER, call, require
from .qemu import Qemu, memory_file, start_qemu
from .spec import RUNNER_FAILED, Failure, Result
from .streams import Streams, wait_for_events, write_all
from .verdict import check_console, judge, last_words

RELAY = RUNNER / "guest/relay.c"
# It is later than any file, so that make finds none from the future.
FIRST_DAY = "2035-01-01"
# These are in struct shared and struct request of relay.c, and the length of a FUSE request.
SHARED = struct.Struct("=I4x")
REQUEST = struct.Struct("=QI")
SHARED_SIZE = 2 * MAX_TRANSFER
EXTENT = struct.Struct("=QQ")
STARTUP_SECONDS = 600
# The addresses of the relay's two breakpoints. No other program has code there.
BOOTED, READY = 0x5afe0000, 0x5aff0000
DEVICES = ("-machine", "memory-backend=ram,suppress-vmdesc=on",
           "-global", "migration.send-configuration=off",
           "-rtc", f"base={FIRST_DAY},clock=vm", "-S",
           "-device", "virtio-serial-pci,max_ports=2,ioeventfd=off",
           "-device", "virtserialport,nr=1,chardev=gate",
           "-device", "ivshmem-plain,memdev=answers,master=on")
# The files in the run's directory that are not read from the disk.
STREAMS = "port1", "port2", "port3", "port4", "seed", "plan", "outcome"


def seed_settings(seed: int) -> bytes:
    """Lines of PATH VALUE. They choose the random numbers, and when threads take turns."""
    chance = random.Random(seed)
    slice_ns = int(50_000 * 30 ** chance.random())
    features = ["HRTICK", *(("NO_" if chance.random() < 0.5 else "") + name for name in (
        "WAKEUP_PREEMPTION", "NEXT_BUDDY", "RUN_TO_PARITY", "PLACE_LAG"))]
    lines = [f"/dev/urandom {seed}", *(f"/sys/kernel/debug/{file} {feature}" for feature in features
                                       for file in ("sched/features", "sched_features"))]
    # Many programs make their random numbers from the time and their ID.
    lines += (f"clock {chance.randrange(1, 80000)}",
              f"/proc/sys/kernel/ns_last_pid {chance.randrange(5000, 9000)}")
    # Kernels differ in which of these they have.
    lines += (f"{prefix}{name}_ns {max(slice_ns, least)}"
              for prefix in ("/sys/kernel/debug/sched/", "/proc/sys/kernel/sched_")
              for name, least in (("base_slice", 0), ("min_granularity", 100_000),
                                  ("latency", 100_000), ("wakeup_granularity", 0)))
    return "\n".join((*lines, "")).encode()


class Ports:
    """The streams of one QEMU. channel.py lists what the guest says on the control port."""

    def __init__(self, streams: Streams, inputs: Mapping[str, bytes]) -> None:
        self.streams = streams
        self.ending = Ending(awake=True)
        self.outcome = b""
        self.control = b""
        self.input = b""
        self.read_terminal = False
        self.digests = {"input": hashlib.sha256(), "output": hashlib.sha256()}
        self.files = {
            "port1": Stream(write=lambda data: self.write(STDOUT, streams.stdout, data)),
            "port2": Stream(write=lambda data: self.write(STDERR, streams.stderr, data)),
            "port3": Stream(write=self.listen),
            "port4": Stream(read=self.read),
            "outcome": Stream(write=self.collect),
            **{name: Stream(read=io.BytesIO(data).read) for name, data in inputs.items()},
        }

    def write(self, port: int, fd: int, data: bytes) -> None:
        """The guest gets an error too, so the command then gets SIGPIPE, as it would here."""
        self.digests["output"].update(data)
        try:
            write_all(fd, data)
        except OSError as error:
            if not isinstance(error, ConnectionError):
                self.ending.error = f"cannot write to {NAMES[port]}: {error.strerror}"
            raise

    def read(self, size: int) -> bytes:
        """Each read ends with a line, however the input was cut up on its way here."""
        fd = self.streams.stdin
        self.read_terminal = fd is not None and os.isatty(fd)
        while fd is not None and len(self.input) < size and b"\n" not in self.input:
            if not wait_for_events({fd: 1}, 0 if self.read_terminal else 5) and not self.input:
                write_all(self.streams.stderr, b"" if self.read_terminal else
                          b"rxe-like run: the whole guest waits for input; give it </dev/null?\n")
            wait_for_events({fd: 1})
            if not (more := os.read(fd, MAX_TRANSFER)):
                break
            self.input += more
        end = self.input.find(b"\n", 0, size) + 1 or size
        data, self.input = self.input[:end], self.input[end:]
        self.digests["input"].update(data)
        return data

    def collect(self, data: bytes) -> None:
        self.outcome += data

    def listen(self, data: bytes) -> None:
        *lines, self.control = (self.control + data).split(b"\n")
        for line in lines:
            event, *words = line.decode(errors="replace").split(" ")
            if event == "report":
                self.ending.add_report(*words)
            elif event == "timeout":
                self.ending.timed_out = True
            elif event == "exited":
                self.ending.status = int(words[0])


class Gate(threading.Thread):
    """Answers guest/relay.c until QEMU ends."""

    def __init__(self, files: HostFiles, stack: ExitStack) -> None:
        super().__init__(daemon=True)
        self.files = files
        self.error: BaseException | None = None
        self.pipe, writer = os.pipe()
        self.far_end = stack.enter_context(open(writer, "wb"))
        self.padding = fcntl.fcntl(self.pipe, getattr(fcntl, "F_SETPIPE_SZ", 1031), 1) + 1
        self.memory_file = stack.enter_context(memory_file("answers"))
        self.memory_file.truncate(SHARED_SIZE)
        self.memory = mmap.mmap(self.memory_file.fileno(), 0)
        self.start()

    def backends(self) -> list[str]:
        # QEMU waits for a log file, and for no other output. It cannot resume a guest whose
        # device has shared memory. The guest never writes there, so a private mapping follows ours.
        return ["-chardev", f"file,id=gate,path=/dev/null,logfile=/dev/fd/{self.far_end.fileno()}",
                "-object", (f"memory-backend-file,id=answers,size={SHARED_SIZE},share=off,"
                            f"mem-path=/dev/fd/{self.memory_file.fileno()}")]

    def take(self, size: int) -> bytes:
        data = b""
        while len(data) < size:
            if not (more := os.read(self.pipe, size - len(data))):
                raise EOFError
            data += more
        return data

    def run(self) -> None:
        try:
            while True:
                head = self.take(REQUEST.size)
                now_ns, size = REQUEST.unpack(head)
                answer = self.files.answer(now_ns, head[8:] + self.take(size - 4)) or bytes(4)
                self.memory[SHARED.size:SHARED.size + len(answer)] = answer
                self.take(self.padding)
        except EOFError:
            pass
        except BaseException as error:
            self.error = error
        finally:
            os.close(self.pipe)


@dataclass
class Session:
    """One QEMU, which has not been told to run yet."""

    qemu: Qemu
    gate: Gate
    # QEMU's gdb stub, in a guest that is to be saved.
    stub: socket.socket

    def wait(self, seconds: float, done: Callable[[], object]) -> bool:
        """Returns False if the time is up before QEMU ends or @done is true."""
        deadline = time.monotonic() + seconds
        while self.gate.is_alive() and not done():
            if time.monotonic() > deadline:
                return False
            self.gate.join(0.01)
        if self.gate.error:
            raise self.gate.error
        return True

    def run_to(self, address: int) -> bool:
        """QEMU takes a CPU that has just stopped for an idle one, and skips to the next timer.

        After a breakpoint it always does. With any other way of stopping, two of its threads race.
        """
        packet, reply = b"Z1,%x,1" % address, b""
        self.stub.settimeout(QUICK_SECONDS)
        self.stub.sendall(b"$%s#%02x" % (packet, sum(packet) % 256))
        while b"$OK#" not in reply and (more := self.stub.recv(100)):
            reply += more
        self.qemu.execute("cont")
        return (self.wait(STARTUP_SECONDS, lambda: self.qemu.state() != "running") and
                self.qemu.state() == "debug")

    def save(self) -> Saved:
        """QEMU cannot migrate while it records. Xen's command saves the devices, and no memory."""
        with memory_file("state") as file:
            self.qemu.execute("xen-save-devices-state", filename=path_of(file))
            return Saved(file.read(), self.gate.memory[:])


@dataclass(frozen=True)
class Saved:
    """All of a guest but its memory."""

    state: bytes
    answers: bytes = b""


def path_of(file: IO[bytes]) -> str:
    return f"/proc/{os.getpid()}/fd/{file.fileno()}"


def load(qemu: Qemu, state: bytes) -> None:
    with memory_file("state") as file:
        file.write(state)
        file.seek(0)
        # QEMU 8.2 and later take a descriptor for a socket or a pipe only.
        qemu.execute("migrate-incoming", uri=f"exec:cat {path_of(file)}")
        deadline = time.monotonic() + QUICK_SECONDS
        while (status := qemu.state()) == "inmigrate" and time.monotonic() < deadline:
            time.sleep(0.002)
    if status in ("inmigrate", "gone"):
        raise Failure("QEMU cannot resume the saved guest", qemu.messages())


@contextmanager
def session(guest: Guest, memory: IO[bytes], files: HostFiles, saved: Saved | None,
            more: Sequence[str], will_save: bool) -> Iterator[Session]:
    """Only a guest that @will_save really changes @memory."""
    machine = describe_machine(guest, "tcg")
    with ExitStack() as stack:
        gate = Gate(files, stack)
        stub, far_stub = (stack.enter_context(end) for end in socket.socketpair())
        argv = [*machine.argv, *DEVICES, *gate.backends(), *more,
                *(("-chardev", f"socket,id=stub,fd={far_stub.fileno()}", "-gdb", "chardev:stub")
                  if will_save else ()),
                "-object", (f"memory-backend-file,id=ram,size={guest.spec.memory}M,"
                            f"mem-path=/dev/fd/{memory.fileno()},"
                            f"share={'on' if will_save else 'off'}"),
                *(("-incoming", "defer") if saved else ())]
        fds = memory.fileno(), gate.far_end.fileno(), gate.memory_file.fileno(), far_stub.fileno()
        qemu = stack.enter_context(start_qemu(argv, fds, guest.spec.console))
        gate.far_end.close()
        far_stub.close()
        if saved:
            load(qemu, saved.state)
            gate.memory.write(saved.answers)
        SHARED.pack_into(gate.memory, 0, gate.padding)
        yield Session(qemu, gate, stub)


@contextmanager
def empty_memory(guest: Guest) -> Iterator[IO[bytes]]:
    with memory_file("ram") as memory:
        memory.truncate(guest.spec.memory << 20)
        yield memory


def pack(memory: IO[bytes], path: Path) -> None:
    """Most of the memory was never touched. Whatever copies a cache may not keep holes."""
    fd, end = memory.fileno(), 0
    with path.open("wb") as file:
        while True:
            try:
                start = os.lseek(fd, end, os.SEEK_DATA)
            except OSError:
                return
            end = os.lseek(fd, start, os.SEEK_HOLE)
            file.write(EXTENT.pack(start, end - start) + os.pread(fd, end - start, start))


def unpack(path: Path, memory: IO[bytes]) -> None:
    with path.open("rb") as file:
        while extent := file.read(EXTENT.size):
            start, size = EXTENT.unpack(extent)
            os.pwrite(memory.fileno(), file.read(size), start)


def boot(guest: Guest, path: Path) -> None:
    call([require("cc", "gcc"), "-O2", "-static", "-s", "-o", path / "relay", RELAY,
          f"-Wl,--section-start=.booted={BOOTED:#x},--section-start=.ready={READY:#x}"],
         "cannot build the guest's relay: install libc6-dev (glibc-static on Fedora)",
         QUICK_SECONDS)
    more = "-seed", "0", "-initrd", initramfs(guest, {"relay": (path / "relay").read_bytes()})
    with empty_memory(guest) as memory, \
            session(guest, memory, HostFiles({}, {}, {}), None, more, will_save=True) as first:
        paused = first.run_to(BOOTED)
        check_console(first.qemu.console(), guest.spec)
        if not paused:
            raise Failure("the guest did not boot", last_words(first.qemu))
        (path / "state").write_bytes(first.save().state)
        (path / "console").write_text(first.qemu.console())
        pack(memory, path / "memory")


def host_files(guest: Guest, ports: Ports) -> HostFiles:
    """guest/init looks for these names."""
    outputs = {f"/.output{n}": path for n, path in enumerate(guest.outputs.values())}
    return HostFiles({"/.run": guest.scratch}, outputs,
                     {f"/.run/{name}": ports.files.get(name, Stream()) for name in STREAMS})


@dataclass
class Copy:
    """One run from the checkpoint."""

    session: Session
    ports: Ports
    files: HostFiles


@dataclass(frozen=True)
class Checkpoint:
    guest: Guest
    # Tells the kernel, the module and QEMU from all others.
    key: str
    # The address of the kernel's function that dumps core.
    coredump: int
    memory: IO[bytes]
    saved: Saved
    files: HostFiles = field(repr=False)
    # The signature of each file that any copy has seen.
    seen: dict[str, str] = field(default_factory=dict, repr=False)

    @contextmanager
    def copy(self, seed: int, streams: Streams, plan: bytes = b"",
             more: Sequence[str] = ()) -> Iterator[Copy]:
        """Threads may call this at the same time. The copy has yet to be started."""
        ports = Ports(streams, {"seed": seed_settings(seed), "plan": plan})
        with host_files(self.guest, ports) as files:
            files.continue_from(self.files)
            with session(self.guest, self.memory, files, self.saved, ("-seed", str(seed), *more),
                         will_save=False) as started:
                yield Copy(started, ports, files)


def finish(guest: Guest, copy: Copy) -> Result:
    """The guest keeps to --timeout by its own clock. One that is slower than ours is cut short."""
    qemu, ending = copy.session.qemu, copy.ports.ending
    if not copy.session.wait(guest.spec.timeout + GRACE_SECONDS, lambda: False):
        ending.timed_out = True
        qemu.process.kill()
    return judge(guest.spec, ending, qemu)


@contextmanager
def checkpoint(guest: Guest, streams: Streams) -> Iterator[Checkpoint]:
    """@streams gets what the guest prints if it cannot set itself up."""
    machine = describe_machine(guest, "tcg")
    key = cache.key(machine.banner, machine.argv, DEVICES, guest.kernel.key(), INIT, RELAY,
                    find_busybox(guest), guest.boot_modules)
    for name in STREAMS:
        (guest.scratch / name).touch()
        (guest.scratch / name).chmod(0o666)
    ports = Ports(streams, {})
    with empty_memory(guest) as memory, host_files(guest, ports) as files:
        with cache.entry(f"exact/{key}", "Booting a guest, which later runs will resume",
                         lambda path: boot(guest, path), keep=SAVED_GUESTS) as path:
            unpack(path / "memory", memory)
            booted = Saved((path / "state").read_bytes())
            dumps = re.search(r"(\w+) \w \w+_coredump", (path / "console").read_text())
        with session(guest, memory, files, booted, ("-seed", "0"), will_save=True) as second:
            if not second.run_to(READY):
                with suppress(ProcessLookupError):
                    if second.gate.is_alive():
                        second.qemu.process.kill()
                result = judge(guest.spec, ports.ending, second.qemu)
                raise Failure(result.error or "the guest ended before the command", result.log,
                              result.status if result.error else RUNNER_FAILED)
            saved = second.save()
        yield Checkpoint(guest, key, int(dumps[1], 16) if dumps else 0, memory, saved, files)
