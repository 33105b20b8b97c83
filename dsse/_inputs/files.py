"""Reads paths and open files, each chunk as soon as it is there."""

import io
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from inspect import iscoroutinefunction, signature
from typing import Any

from dsse._inputs.aliases import Chunk

READ_BYTES = 64 * 1024

# Wrappers and base classes have a read1 even if the file behind it has none, which only a call shows.
_NO_SUCH_METHOD = (AttributeError, io.UnsupportedOperation)


def is_sync_file(source: Any) -> bool:
    only_iterates_async = isinstance(source, AsyncIterable) and not isinstance(source, Iterable)
    return not iscoroutinefunction(_read_method(source)) and not only_iterates_async and _is_file(source)


def is_async_file(source: Any) -> bool:
    return iscoroutinefunction(_read_method(source)) and _is_file(source)


def read_path(path: os.PathLike[Any]) -> Iterator[Chunk]:
    with open(os.fspath(path), "rb", buffering=0) as file:  # `open` prefers an __index__, as a file descriptor
        yield from until_empty(file.read)


def read_file(file: Any) -> Iterator[Chunk]:
    read = _promptest_method(file)
    try:
        chunk = read(READ_BYTES)
    except _NO_SUCH_METHOD:
        read = getattr(file, "read", read)
        chunk = read(READ_BYTES)
    if chunk:
        yield chunk
        yield from until_empty(read)


async def aread_file(file: Any) -> AsyncIterator[Chunk]:
    read = _promptest_method(file)
    try:
        chunk = await read(READ_BYTES)
    except _NO_SUCH_METHOD:
        read = getattr(file, "read", read)
        chunk = await read(READ_BYTES)
    while chunk:
        yield chunk
        chunk = await read(READ_BYTES)


def until_empty(read: Callable[[int], Chunk]) -> Iterator[Chunk]:
    while chunk := read(READ_BYTES):
        yield chunk


def _is_file(source: Any) -> bool:
    read = _read_method(source)
    return callable(read) and (isinstance(source, io.IOBase) or _takes_a_size(read))  # a signature is slow to get


def _read_method(file: Any) -> Any:
    return getattr(file, "read1", None) or getattr(file, "read", None)


def _promptest_method(file: Any) -> Any:
    """A text file has no read1, and its read(n) waits for n characters."""
    if isinstance(file, io.TextIOBase):
        return file.readline
    buffer = getattr(file, "buffer", None)
    if isinstance(buffer, io.IOBase) and not buffer.seekable() and hasattr(file, "readline"):  # a wrapped text pipe
        return file.readline if _takes_a_size(file.readline) else lambda size: file.readline()
    return _read_method(file)


def _takes_a_size(method: Callable[..., object]) -> bool:
    try:
        signature(method).bind(READ_BYTES)
    except TypeError:
        return False
    except ValueError:  # a built-in with no signature
        pass
    return True
