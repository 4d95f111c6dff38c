# SPDX-License-Identifier: GPL-2.0 OR BSD-2-Clause
"""The host's files as a deterministic guest sees them: a FUSE server behind guest/relay.c.

An answer holds only what belongs to the files themselves. Inode numbers count up in the order in
which the guest asks, directories are sorted and have no times, and what the guest writes bears
the guest's time. The server notes what it has shown, so that a later run can name what changed.
"""

from __future__ import annotations

import contextlib
import dataclasses
import errno
import os
import stat
import struct
import zlib
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

NS = 10**9
FOREVER = 10**9
MAX_TRANSFER = 128 << 10
ROOT = 1

# These are from <linux/fuse.h>, at version 7.31.
IN_HEADER = struct.Struct("=IIQQ16x")
OUT_HEADER = struct.Struct("=IiQ")
ATTR = struct.Struct("=6Q10I")
SETATTR = struct.Struct("=I12xQ16xQ12xI4xI4xII4x")
INIT_FLAGS = 1 << 5 | 1 << 23   # BIG_WRITES, CACHE_SYMLINKS
SET_MODE, SET_UID, SET_GID, SET_SIZE, SET_MTIME, SET_MTIME_NOW = 1, 2, 4, 8, 1 << 5, 1 << 8
KEEP_CACHE = 1 << 1
STREAM = 1 | 1 << 2 | 1 << 4    # DIRECT_IO, NONSEEKABLE, STREAM
UNANSWERED = {2, 36, 42}        # FORGET, INTERRUPT, BATCH_FORGET


@dataclasses.dataclass(frozen=True)
class Node:
    """A file that the guest knows by its number."""
    path: bytes                     # in the guest
    mtime_ns: int | None = None     # by the guest's clock, once the guest has changed it


@dataclasses.dataclass(frozen=True)
class Stream:
    """A file without a position, like a pipe."""
    read: Callable[[int], bytes] = lambda size: b""
    write: Callable[[bytes], None] = lambda data: None


def is_under(path: bytes, directories: Sequence[bytes]) -> bool:
    return any((path + b"/").startswith(directory + b"/") for directory in directories)


def listing(path: bytes) -> list[bytes]:
    return sorted(os.listdir(path))


def signature(path: str) -> str:
    """What must stay the same for a run to repeat. A final slash asks for a directory's names."""
    try:
        if path.endswith("/"):
            return str(zlib.crc32(b"/".join(listing(os.fsencode(path)))))
        info = os.lstat(path)
    except OSError as error:
        return errno.errorcode[error.errno or errno.EIO]
    contents = "" if stat.S_ISDIR(info.st_mode) else f" {info.st_size} {info.st_mtime_ns}"
    return f"{info.st_mode:o} {info.st_uid}:{info.st_gid}{contents}"


class HostFiles:
    """Answers FUSE requests, with the host's root as its own.

    The keys of the arguments are further paths in that root. @private directories hide the host's
    names and times. Only those in @outputs can be changed.
    """

    def __init__(self, private: Mapping[str, Path], outputs: Mapping[str, Path],
                 streams: Mapping[str, Stream]) -> None:
        self.private = [os.fsencode(path) for path in private]
        self.outputs = [os.fsencode(path) for path in outputs]
        self.aliases = {os.fsencode(k): bytes(v) for k, v in {**private, **outputs}.items()}
        self.streams = {os.fsencode(path): stream for path, stream in streams.items()}
        self.nodes = [Node(b""), Node(b"")]
        self.numbers = {b"": ROOT}
        self.handles: dict[int, tuple[int, int]] = {}   # the node, and the host's descriptor
        self.names: dict[int, list[bytes]] = {}
        self.shown: dict[str, str] = {}                 # the signature of each of the host's paths
        self.now_ns = 0
        self.operations: dict[int, Callable[[int, bytes], bytes]] = {
            1: self.lookup, 3: self.getattr, 4: self.setattr, 5: self.readlink, 6: self.symlink,
            8: self.mknod, 9: self.mkdir, 10: self.remove, 11: self.remove, 12: self.rename,
            13: self.link, 14: self.open, 15: self.read, 16: self.write, 17: self.statfs,
            18: self.release, 26: self.init, 28: self.readdir, 35: self.create,
        }

    def continue_from(self, other: HostFiles) -> None:
        """Serve a copy of the guest that `other` has served so far."""
        self.nodes, self.numbers = list(other.nodes), dict(other.numbers)
        self.names, self.shown = dict(other.names), dict(other.shown)
        self.handles = {handle: (node, os.dup(fd)) for handle, (node, fd) in other.handles.items()}

    def changed(self) -> list[str]:
        """The files that somebody else has changed since the guest saw them."""
        outputs = [self.aliases[path] for path in self.outputs]
        return [path for path, seen in self.shown.items()
                if not is_under(os.fsencode(path), outputs) and signature(path) != seen]

    def __enter__(self) -> HostFiles:
        return self

    def __exit__(self, *exception: object) -> None:
        while self.handles:
            os.close(self.handles.popitem()[1][1])

    def answer(self, now_ns: int, request: bytes) -> bytes:
        _, opcode, unique, node = IN_HEADER.unpack_from(request)
        if opcode in UNANSWERED:
            return b""
        self.now_ns = now_ns
        body, error = b"", errno.ENOSYS
        if opcode in self.operations:
            try:
                body, error = self.operations[opcode](node, request[IN_HEADER.size:]), 0
            except OSError as failure:
                error = failure.errno or errno.EIO
        return OUT_HEADER.pack(OUT_HEADER.size + len(body), -error, unique) + body

    # Names

    def on_host(self, path: bytes) -> bytes:
        for alias, host in self.aliases.items():
            if is_under(path, [alias]):
                return host + path[len(alias):]
        return path or b"/"

    def to_change(self, path: bytes) -> bytes:
        if not is_under(path, self.outputs):
            raise OSError(errno.EROFS, "")
        return self.on_host(path)

    def child(self, parent: int, name: bytes) -> bytes:
        return self.nodes[parent].path + b"/" + name.split(b"\0")[0]

    def number(self, path: bytes) -> int:
        if path not in self.numbers:
            self.numbers[path] = len(self.nodes)
            self.nodes.append(Node(path))
        return self.numbers[path]

    def note(self, path: bytes) -> None:
        host = os.fsdecode(self.on_host(path))
        is_private = is_under(self.on_host(path), [self.aliases[name] for name in self.private])
        if host not in self.shown and not is_private:
            self.shown[host] = signature(host)

    def touch(self, node: int, mtime_ns: int) -> None:
        self.nodes[node] = Node(self.nodes[node].path, mtime_ns)

    def descriptor(self, node: int) -> int | None:
        """A file that is open may have lost its name."""
        return next((fd for owner, fd in self.handles.values() if owner == node), None)

    # Reading

    def attributes(self, node: int) -> bytes:
        path, fd = self.nodes[node].path, self.descriptor(node)
        info = os.lstat(self.on_host(path)) if fd is None else os.fstat(fd)
        size, mtime_ns = info.st_size, info.st_mtime_ns
        if stat.S_ISDIR(info.st_mode):
            size, mtime_ns = 4096, NS
        elif is_under(path, self.private):
            mtime_ns = NS
        seconds, nanoseconds = divmod(max(self.nodes[node].mtime_ns or mtime_ns, 0), NS)
        return ATTR.pack(node, size, -(-size // 512), *[seconds] * 3, *[nanoseconds] * 3,
                         info.st_mode, 1, info.st_uid, info.st_gid, 0, 4096, 0)

    def entry(self, path: bytes) -> bytes:
        node = self.number(path)
        return struct.pack("=4Q8x", node, 0, FOREVER, FOREVER) + self.attributes(node)

    def init(self, node: int, data: bytes) -> bytes:
        flags, = struct.unpack_from("=12xI", data)
        return struct.pack("=4I2H2I36x", 7, 31, MAX_TRANSFER, flags & INIT_FLAGS, 0, 0,
                           MAX_TRANSFER, 1)

    def statfs(self, node: int, data: bytes) -> bytes:
        return struct.pack("=5Q3I28x", *[1 << 28] * 5, 4096, 255, 4096)

    def lookup(self, parent: int, name: bytes) -> bytes:
        path = self.child(parent, name)
        self.note(path)
        try:
            return self.entry(path)
        except FileNotFoundError:
            return struct.pack("=4Q8x", 0, 0, FOREVER, 0) + bytes(ATTR.size)

    def getattr(self, node: int, data: bytes) -> bytes:
        return struct.pack("=Q8x", FOREVER) + self.attributes(node)

    def readlink(self, node: int, data: bytes) -> bytes:
        return os.readlink(self.on_host(self.nodes[node].path))

    def readdir(self, node: int, data: bytes) -> bytes:
        offset, room = struct.unpack_from("=8xQI", data)
        directory = self.nodes[node].path
        if offset == 0:
            self.note(directory + b"/")
            self.names[node] = [b".", b".."] + listing(self.on_host(directory))
        entries = b""
        for index, name in enumerate(self.names[node][offset:], offset + 1):
            path, kind = directory + b"/" + name, 0
            with contextlib.suppress(OSError):
                kind = stat.S_IFMT(os.lstat(self.on_host(path)).st_mode) >> 12
            entry = struct.pack("=QQII", self.number(path), index, len(name), kind) + name
            entry += bytes(-len(entry) % 8)
            if len(entries) + len(entry) > room:
                break
            entries += entry
        return entries

    def opened(self, node: int, fd: int) -> bytes:
        handle = max(self.handles, default=0) + 1
        self.handles[handle] = node, fd
        return struct.pack("=QI4x", handle, KEEP_CACHE)

    def open(self, node: int, data: bytes) -> bytes:
        path = self.nodes[node].path
        writes = struct.unpack_from("=I", data)[0] & os.O_ACCMODE != os.O_RDONLY
        if path in self.streams:
            return struct.pack("=QI4x", 0, STREAM)
        if writes:
            return self.opened(node, os.open(self.to_change(path), os.O_RDWR | os.O_NOFOLLOW))
        if is_under(path, self.outputs):
            return self.opened(node, os.open(self.on_host(path), os.O_RDONLY))
        if not os.access(self.on_host(path), os.R_OK):
            raise OSError(errno.EACCES, "")
        return struct.pack("=QI4x", 0, KEEP_CACHE)

    def read(self, node: int, data: bytes) -> bytes:
        handle, offset, size = struct.unpack_from("=QQI", data)
        path = self.nodes[node].path
        if path in self.streams:
            return self.streams[path].read(size)
        if handle:
            return os.pread(self.handles[handle][1], size, offset)
        with open(self.on_host(path), "rb", buffering=0) as file:
            return os.pread(file.fileno(), size, offset)

    def release(self, node: int, data: bytes) -> bytes:
        handle, = struct.unpack_from("=Q", data)
        if handle:
            os.close(self.handles.pop(handle)[1])
        return b""

    # Writing

    def made(self, path: bytes) -> bytes:
        self.touch(self.number(path), self.now_ns)
        return self.entry(path)

    def write(self, node: int, data: bytes) -> bytes:
        handle, offset = struct.unpack_from("=QQ", data)
        if stream := self.streams.get(self.nodes[node].path):
            stream.write(data[40:])
            return struct.pack("=I4x", len(data) - 40)
        self.touch(node, self.now_ns)
        return struct.pack("=I4x", os.pwrite(self.handles[handle][1], data[40:], offset))

    def create(self, parent: int, data: bytes) -> bytes:
        mode, = struct.unpack_from("=4xI", data)
        path = self.child(parent, data[16:])
        fd = os.open(self.to_change(path), os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, mode)
        return self.made(path) + self.opened(self.number(path), fd)

    def mknod(self, parent: int, data: bytes) -> bytes:
        path = self.child(parent, data[16:])
        os.mknod(self.to_change(path), struct.unpack_from("=I", data)[0])
        return self.made(path)

    def mkdir(self, parent: int, data: bytes) -> bytes:
        path = self.child(parent, data[8:])
        os.mkdir(self.to_change(path), struct.unpack_from("=I", data)[0])
        return self.made(path)

    def symlink(self, parent: int, data: bytes) -> bytes:
        path = self.child(parent, data)
        os.symlink(data.split(b"\0")[1], self.to_change(path))
        return self.made(path)

    def link(self, parent: int, data: bytes) -> bytes:
        old, path = self.nodes[struct.unpack_from("=Q", data)[0]], self.child(parent, data[8:])
        os.link(self.to_change(old.path), self.to_change(path), follow_symlinks=False)
        return self.made(path)

    def remove(self, parent: int, name: bytes) -> bytes:
        path = self.child(parent, name)
        host = self.to_change(path)
        (os.rmdir if stat.S_ISDIR(os.lstat(host).st_mode) else os.unlink)(host)
        self.numbers.pop(path, None)
        return b""

    def rename(self, parent: int, data: bytes) -> bytes:
        old_name, new_name = data[8:].split(b"\0")[:2]
        old = self.child(parent, old_name)
        new = self.child(struct.unpack_from("=Q", data)[0], new_name)
        os.rename(self.to_change(old), self.to_change(new))
        for path in [path for path in self.numbers if is_under(path, [old])]:
            node, moved = self.numbers.pop(path), new + path[len(old):]
            self.numbers[moved] = node
            self.nodes[node] = Node(moved, self.nodes[node].mtime_ns)
        return b""

    def setattr(self, node: int, data: bytes) -> bytes:
        valid, size, seconds, nanoseconds, mode, uid, gid = SETATTR.unpack_from(data)
        if self.nodes[node].path in self.streams:
            return self.getattr(node, b"")
        fd = self.descriptor(node)
        host = self.to_change(self.nodes[node].path) if fd is None else b"/dev/fd/%d" % fd
        if valid & SET_MODE:
            os.chmod(host, stat.S_IMODE(mode))
        if valid & (SET_UID | SET_GID):
            # The files belong to the host's user, who may not be able to give them away.
            with contextlib.suppress(PermissionError):
                os.chown(host, uid if valid & SET_UID else -1, gid if valid & SET_GID else -1,
                         follow_symlinks=fd is not None)
        if valid & SET_SIZE:
            os.truncate(host, size)
        if valid & (SET_SIZE | SET_MTIME):
            given = valid & (SET_MTIME | SET_MTIME_NOW) == SET_MTIME
            self.touch(node, seconds * NS + nanoseconds if given else self.now_ns)
        if valid & SET_MTIME:
            os.utime(host, follow_symlinks=fd is not None)
        return self.getattr(node, b"")
