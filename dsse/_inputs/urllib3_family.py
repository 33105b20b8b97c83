"""Reads the responses of urllib3, and of requests, which is built on it."""

import sys
from collections.abc import Iterator
from functools import partial
from typing import Any

from dsse._inputs.aliases import Chunk
from dsse._inputs.files import until_empty

# The errors of urllib3, and those that requests' iter_content wraps them in.
_REQUESTS_ERRORS = {
    "ProtocolError": "ChunkedEncodingError",
    "DecodeError": "ContentDecodingError",
    "ReadTimeoutError": "ConnectionError",
    "SSLError": "SSLError",
}


def read_urllib3(response: Any) -> Iterator[Chunk]:
    return until_empty(partial(getattr(response, "read1", response.read), decode_content=True))


def read_requests(response: Any) -> Iterator[Chunk]:
    raw = response.raw
    is_urllib3 = hasattr(raw, "decode_content") and hasattr(raw, "read1")
    if is_urllib3 and not raw.chunked and not response._content_consumed:
        return _read_under_requests(response)
    chunks: Iterator[Chunk] = response.iter_content(None)
    return chunks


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
