"""Reads the responses of urllib3, and of requests, which is built on it."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from dsse._inputs.aliases import Chunk
from dsse._inputs.files import until_empty


def read_urllib3(response: Any) -> Iterator[Chunk]:
    return until_empty(partial(getattr(response, "read1", response.read), decode_content=True))


def read_requests(response: Any) -> Iterator[Chunk]:
    raw = response.raw
    is_urllib3 = hasattr(raw, "decode_content") and hasattr(raw, "read1")
    if is_urllib3 and not raw.chunked and not response._content_consumed:
        return read_urllib3(raw)  # iter_content would wait for the end of the body
    chunks: Iterator[Chunk] = response.iter_content(None)
    return chunks
