"""Reads the responses of urllib3, and of requests, which is built on it."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from dsse._inputs.aliases import Chunk
from dsse._inputs.files import READ_BYTES, until_empty

# The errors of urllib3, and those that requests' iter_content wraps them in.
_REQUESTS_ERRORS = {
    "ProtocolError": "ChunkedEncodingError",
    "DecodeError": "ContentDecodingError",
    "ReadTimeoutError": "ConnectionError",
    "SSLError": "SSLError",
}


def is_urllib3(source: Any) -> bool:
    return hasattr(source, "decode_content") and hasattr(source, "read")


def read_urllib3(response: Any) -> Iterator[Chunk]:
    if not hasattr(response, "read1") and hasattr(getattr(response, "_fp", None), "read1"):
        return _read_old_urllib3(response)
    return until_empty(partial(getattr(response, "read1", response.read), decode_content=True))


def read_requests(response: Any) -> Iterator[Chunk]:
    raw = response.raw
    # iter_content gives each HTTP chunk once it is whole, which is how servers send them, in a third of read1's time.
    can_iterate = not is_urllib3(raw) or (hasattr(raw, "read1") and raw.chunked)
    if not can_iterate and not response._content_consumed:
        return _read_under_requests(response)
    chunks: Iterator[Chunk] = response.iter_content(READ_BYTES)
    return chunks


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


def _read_under_requests(response: Any) -> Iterator[Chunk]:
    """Does what iter_content does, which would wait for the end of the body."""
    try:
        yield from read_urllib3(response.raw)
    except Exception as error:
        for inner, outer in _REQUESTS_ERRORS.items():
            if isinstance(error, _loaded_error("urllib3", inner)) and (wrap := _loaded_error("requests", outer)):
                raise wrap(error) from error
        raise
    response._content_consumed = True


def _loaded_error(package: str, name: str) -> Any:
    """Returns the class, or `()`, of which nothing is an instance, if the package is not in use under that name."""
    return getattr(sys.modules.get(f"{package}.exceptions"), name, ())
