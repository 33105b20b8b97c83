"""Reads the responses of urllib3 and its fork urllib3-future, and of requests and niquests, which are built on them."""

import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager
from functools import partial
from typing import Any

from dsse._inputs.aliases import Chunk
from dsse._inputs.files import READ_BYTES, until_empty
from dsse._inputs.refusals import unreadable

_WHATEVER_HAS_ARRIVED = -1  # as a size for niquests and urllib3-future

# The errors of urllib3, and those that iter_content wraps them in.
_WRAPPED_IN = {
    "ProtocolError": "ChunkedEncodingError",
    "DecodeError": "ContentDecodingError",
    "ReadTimeoutError": "ConnectionError",
    "SSLError": "SSLError",
}


def is_urllib3(source: Any) -> bool:
    return hasattr(source, "decode_content") and hasattr(source, "read")


def is_fork(source: Any) -> bool:
    return is_urllib3(source) and hasattr(source, "is_from_promise")


def read_urllib3(response: Any) -> Iterator[Chunk]:
    if is_fork(response):
        chunks: Iterator[Chunk] = read_fork(response)
        return chunks
    if not hasattr(response, "read1") and hasattr(getattr(response, "_fp", None), "read1"):
        return _read_old_urllib3(response)
    return until_empty(partial(getattr(response, "read1", response.read), decode_content=True))


def read_fork(response: Any) -> Any:
    """Sync or async. Its read1 returns nothing for a packet that decompresses to nothing, which looks like the end."""
    return response.stream(_WHATEVER_HAS_ARRIVED, decode_content=True)


def _read_old_urllib3(response: Any) -> Iterator[Chunk]:
    """Before 2.2 there is no read1, and every public method waits for a set amount, or for a whole HTTP chunk.

    So this takes the steps of their `read`, around the read1 of http.client. Their private names no longer change.
    """
    response._init_decoder()
    while not response.isclosed():
        with response._error_catcher():
            data = response._fp.read1(READ_BYTES)
        if not data:
            break
        response._fp_bytes_read += len(data)
        if response.length_remaining is not None:
            response.length_remaining -= len(data)
        yield response._decode(data, decode_content=True, flush_decoder=False)
    response.read(1, decode_content=True)  # finds the end: it checks the length and gives the connection back
    yield response._decode(b"", decode_content=True, flush_decoder=True)


def read_requests(response: Any) -> Iterator[Chunk]:
    raw = response.raw
    if raw is None:  # it was never sent
        raise unreadable(response)
    # iter_content gives each HTTP chunk once it is whole, which is how servers send them, in a third of read1's time.
    can_iterate = not is_urllib3(raw) or (hasattr(raw, "read1") and raw.chunked)
    if not can_iterate and not response._content_consumed:
        return _read_under_requests(response)
    chunks: Iterator[Chunk] = response.iter_content(READ_BYTES)
    return chunks


def _read_under_requests(response: Any) -> Iterator[Chunk]:
    with _in_place_of_iter_content(response, package="requests"):
        yield from read_urllib3(response.raw)


def read_niquests(response: Any) -> Iterator[Chunk]:
    chunks: Iterator[Chunk] = response.iter_content(_WHATEVER_HAS_ARRIVED)
    return chunks


async def aread_niquests(response: Any) -> AsyncIterator[Chunk]:
    # The async iter_content holds back a packet that is smaller once it is decompressed, as a single token is.
    can_iterate = "content-encoding" not in response.headers or response._content_consumed
    opened = await response.iter_content(_WHATEVER_HAS_ARRIVED) if can_iterate else read_fork(response.raw)
    async with aclosing(opened) as chunks:
        with _in_place_of_iter_content(response, package="niquests"):
            async for chunk in chunks:
                yield chunk


@contextmanager
def _in_place_of_iter_content(response: Any, *, package: str) -> Iterator[None]:
    """Does what iter_content does besides reading: it raises the package's own errors, and marks the body as read."""
    try:
        yield
    except Exception as error:
        exceptions = sys.modules.get(f"{package}.exceptions")
        for kind in type(error).__mro__:
            if exceptions and kind.__module__.startswith("urllib3") and kind.__name__ in _WRAPPED_IN:
                raise getattr(exceptions, _WRAPPED_IN[kind.__name__])(error) from error
        raise
    response._content_consumed = True
