"""The types of a source."""

import os
from collections.abc import AsyncIterable, Iterable
from typing import Any, Protocol, TypeAlias


class Buffer(Protocol):
    def __buffer__(self, flags: int, /) -> memoryview: ...


class File(Protocol):
    def read(self, size: int, /) -> Any: ...


class ResponseWithStatusCode(Protocol):
    """Of httpx, requests, niquests or curl_cffi."""

    @property
    def status_code(self) -> Any: ...


class ResponseWithStatus(Protocol):
    """Of aiohttp, urllib, urllib3 or Playwright."""

    @property
    def status(self) -> Any: ...


class Request(Protocol):
    """Of Starlette."""

    def stream(self) -> AsyncIterable[bytes]: ...


Chunk: TypeAlias = str | bytes | bytearray | memoryview | Buffer
Response: TypeAlias = ResponseWithStatusCode | ResponseWithStatus
SyncSource: TypeAlias = Chunk | os.PathLike[str] | os.PathLike[bytes] | File | Iterable[Chunk] | Response
AsyncSource: TypeAlias = Chunk | File | AsyncIterable[Chunk] | Response | Request
