"""Reads a body that is at hand, with no I/O to do."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from dsse._inputs.aliases import Chunk
from dsse._inputs.files import READ_BYTES


def is_body(source: Any) -> bool:
    if isinstance(source, str):
        return True
    try:
        memoryview(source).release()
    except TypeError:
        return False
    return True


def read_body(body: Any) -> Iterator[Chunk]:
    """Slices keep the deltas and events that wait to be read few. Each is a copy, so that no buffer stays locked."""
    if not isinstance(body, (bytes, str)):
        with memoryview(body) as view:
            size, is_flat = view.nbytes, view.c_contiguous
        if is_flat:
            for start in range(0, size, READ_BYTES):
                yield memoryview(body).cast("B")[start : start + READ_BYTES].tobytes()
            return
        body = memoryview(body).tobytes()
    for start in range(0, len(body), READ_BYTES):
        yield body[start : start + READ_BYTES]


async def aread_body(body: Any) -> AsyncIterator[Chunk]:
    for chunk in read_body(body):
        yield chunk
