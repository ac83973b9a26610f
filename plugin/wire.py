"""The worker's end of a pipe to the shim. shim/wire.h describes the messages."""

import mmap
import os
import struct
import sys
from typing import Any

Value = int | float | str
_SIZE, _INT, _REAL = struct.Struct("=I"), struct.Struct("=q"), struct.Struct("=d")
_READ_BYTES = 2**16


class Closed(Exception):
    """The shim has closed the pipe: the host has quit, or has given up on the action."""


def encode(*values: Value) -> bytes:
    parts = []
    for value in values:
        if isinstance(value, str):
            text = value.encode(errors="surrogateescape")
            parts.append(b"s" + _SIZE.pack(len(text)) + text + b"\0")
        else:
            parts.append(b"d" + _REAL.pack(value) if isinstance(value, float) else b"i" + _INT.pack(value))
    body = b"".join(parts)
    return _SIZE.pack(len(body)) + body


def decode(body: bytes) -> list[Any]:
    values: list[Any] = []
    at = 0
    while at < len(body):
        kind, at = body[at : at + 1], at + 1
        if kind == b"s":
            start = at + _SIZE.size
            end = start + _SIZE.unpack_from(body, at)[0]
            values.append(body[start:end].decode(errors="surrogateescape"))
            at = end + 1
        else:
            values.append((_REAL if kind == b"d" else _INT).unpack_from(body, at)[0])
            at += 8
    return values


class Pipe:
    """Calls wait in `outgoing` until an answer is needed, so most cost no switch of process."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._incoming = descriptor, bytearray()
        self.outgoing = bytearray()
        self._memory = memoryview(b"")

    def close(self) -> None:
        os.close(self._descriptor)

    def send(self, *values: Value) -> None:
        self.outgoing += encode(*values)

    def flush(self) -> None:
        try:
            while self.outgoing:
                del self.outgoing[: os.write(self._descriptor, self.outgoing)]
        except OSError as error:
            raise Closed from error

    def receive(self) -> list[Any]:
        self.flush()
        return decode(self._take(_SIZE.unpack(self._take(_SIZE.size))[0]))

    def _take(self, size: int) -> bytes:
        while len(self._incoming) < size:
            try:
                more = os.read(self._descriptor, _READ_BYTES)
            except OSError as error:
                raise Closed from error
            if not more:
                raise Closed
            self._incoming += more
        taken = bytes(self._incoming[:size])
        del self._incoming[:size]
        return taken

    def accept(self) -> "Pipe":
        """The next pipe that the shim lends through this one."""
        handle = self._borrow()
        if sys.platform == "win32":
            import msvcrt

            handle = msvcrt.open_osfhandle(handle, os.O_BINARY)
        return Pipe(handle)

    def memory(self, size: int) -> memoryview:
        """Memory shared with the shim. It is kept, since touching new pages costs more than a frame does.

        When it has to grow, earlier views stay valid but the shim no longer sees them.
        """
        if len(self._memory) < size:
            self._memory = memoryview(b"")
            self.send("share", size)
            self.flush()
            if (handle := self._borrow()) < 0:
                raise MemoryError
            self._memory = _map(handle, size)
        return self._memory

    def _borrow(self) -> int:
        if sys.platform == "win32":
            return int(_INT.unpack(self._take(_INT.size))[0])
        import socket

        pipe = socket.socket(fileno=self._descriptor)
        try:
            token, descriptors, _, _ = socket.recv_fds(pipe, _INT.size, 1)
        except OSError as error:
            raise Closed from error
        finally:
            pipe.detach()
        if not token:
            raise Closed
        return descriptors[0] if descriptors else -1


def _map(handle: int, size: int) -> memoryview:
    if sys.platform == "win32":  # There, mmap opens shared memory only by name.
        import _winapi
        import ctypes
        import weakref

        address = _winapi.MapViewOfFile(handle, _winapi.FILE_MAP_WRITE, 0, 0, size)
        _winapi.CloseHandle(handle)
        memory = (ctypes.c_char * size).from_address(address)
        weakref.finalize(memory, ctypes.windll.kernel32.UnmapViewOfFile, ctypes.c_void_p(address))
        return memoryview(memory)
    try:
        return memoryview(mmap.mmap(handle, size))
    finally:
        os.close(handle)
