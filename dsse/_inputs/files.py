"""Reads paths and open files, each chunk as soon as it is there."""

import io
import os
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator
from inspect import iscoroutinefunction
from typing import Any

from dsse._inputs.aliases import Chunk

READ_BYTES = 64 * 1024


def is_sync_file(source: Any) -> bool:
    only_iterates_async = isinstance(source, AsyncIterable) and not isinstance(source, Iterable)
    return _read_method(source) is not None and not is_async_file(source) and not only_iterates_async


def is_async_file(source: Any) -> bool:
    return iscoroutinefunction(_read_method(source))


def read_path(path: os.PathLike[Any]) -> Iterator[Chunk]:
    with open(path, "rb", buffering=0) as file:
        yield from until_empty(file.read)


def read_file(file: Any) -> Iterator[Chunk]:
    return until_empty(_read_method(file))


async def aread_file(file: Any) -> AsyncIterator[Chunk]:
    read = _read_method(file)
    while chunk := await read(READ_BYTES):
        yield chunk


def until_empty(read: Callable[[int], Chunk]) -> Iterator[Chunk]:
    while chunk := read(READ_BYTES):
        yield chunk


def _read_method(file: Any) -> Any:
    if isinstance(file, io.TextIOBase):
        return file.readline  # its read(n) waits for n characters
    return getattr(file, "read1", None) or getattr(file, "read", None)
