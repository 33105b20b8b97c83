"""A response's HTTP status, and how much of its body is read if that is an error."""

from collections.abc import AsyncIterator, Iterator
from typing import Any

from dsse._inputs.aliases import Chunk
from dsse._inputs.bodies import is_body

ERROR_BODY_BYTES = 64 * 1024


def http_status_of(source: object) -> int:
    status = getattr(source, "status_code", None) or getattr(source, "status", None)
    return status if isinstance(status, int) and 100 <= status <= 999 else 0


def read_start(chunks: Iterator[Any]) -> Iterator[Chunk]:
    room = ERROR_BODY_BYTES
    for chunk in chunks:
        yield _cut(chunk, room)
        if (room := room - len(chunk)) <= 0:
            break


async def aread_start(chunks: AsyncIterator[Any]) -> AsyncIterator[Chunk]:
    room = ERROR_BODY_BYTES
    try:
        async for chunk in chunks:
            yield _cut(chunk, room)
            if (room := room - len(chunk)) <= 0:
                break
    finally:
        if hasattr(chunks, "aclose"):  # unlike a sync generator, it is not closed by being dropped
            await chunks.aclose()


def _cut(chunk: Any, size: int) -> Any:
    return chunk[:size] if is_body(chunk) else chunk  # the scanner says what is wrong with anything else
