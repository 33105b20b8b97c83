"""The table of what dsse can read. No HTTP client is imported: each is known by its attributes."""

import io
import os
from collections.abc import AsyncIterable, Callable, Iterable
from inspect import iscoroutinefunction
from operator import attrgetter, methodcaller
from typing import Any, NamedTuple

from dsse._inputs.aliases import Chunk
from dsse._inputs.bodies import aread_body, is_body, read_body
from dsse._inputs.browser import aread_whole, read_whole, ungarbled
from dsse._inputs.files import aread_file, is_async_file, is_sync_file, read_file, read_path
from dsse._inputs.urllib3_family import (
    aread_niquests,
    is_fork,
    is_urllib3,
    read_fork,
    read_niquests,
    read_requests,
    read_urllib3,
)


class Client(NamedTuple):
    """One kind of source. Its readers give bytes as they arrive, decompressed, and raise the client's own errors.

    A kind that is only sync or only async leaves the other reader out.
    """

    name: str
    recognises: Callable[[Any], bool]
    read_sync: Callable[[Any], Iterable[Chunk]] | None = None
    read_async: Callable[[Any], AsyncIterable[Chunk]] | None = None


def _has_method(source: object, name: str) -> bool:
    return callable(getattr(source, name, None))


def _already_read(name: str, recognises: Callable[[Any], bool], *, body_in: str) -> Client:
    body_of = attrgetter(body_in)
    return Client(
        name,
        recognises,
        read_sync=lambda response: read_body(body_of(response)),
        read_async=lambda response: aread_body(body_of(response)),
    )


def _wrapper(method: str) -> Client:
    """Only what the method returns tells whether such a source is sync or async."""
    return Client(
        f"a wrapper with {method}()",
        lambda source: _has_method(source, method),
        read_sync=methodcaller(method),
        read_async=methodcaller(method),
    )


def _is_httpx(source: Any) -> bool:
    return _has_method(source, "iter_bytes") and _has_method(source, "aiter_bytes")


def _streams_only(response: Any, kind: type, *, unlike: type) -> bool:
    stream = getattr(response, "stream", None)
    return isinstance(stream, kind) and not isinstance(stream, unlike)


def _is_curl(source: Any) -> bool:
    return hasattr(source, "curl") and _has_method(source, "iter_content")


def _curl_stream(response: Any) -> Any:
    """curl_cffi has no public way to ask whether a response is streamed. Older versions have `queue`."""
    return getattr(response, "_stream", None) or getattr(response, "queue", None)


def _curl_is_async(response: Any) -> bool:
    stream = _curl_stream(response)
    return iscoroutinefunction(getattr(stream, "read", None) or stream.get)


def _is_like_requests(source: Any) -> bool:
    return hasattr(source, "raw") and _has_method(source, "iter_content")


def _is_niquests(source: Any) -> bool:
    return _is_like_requests(source) and hasattr(source, "lazy")


# The last rows would read these too, but getting there takes a good part of the time of a short reply.
_PLAIN_FILES = frozenset([io.BytesIO, io.StringIO, io.FileIO, io.BufferedReader, io.TextIOWrapper])

# The first row that recognises a source reads it, so the particular stands before the general.
CLIENTS = (
    Client("a plain file", lambda source: type(source) in _PLAIN_FILES, read_sync=read_file),
    Client("a whole body", is_body, read_sync=read_body, read_async=aread_body),
    Client("a path", lambda source: isinstance(source, os.PathLike), read_sync=read_path),
    _already_read(
        "httpx, requests or niquests, already read",
        lambda source: isinstance(getattr(source, "_content", None), bytes),
        body_in="_content",
    ),
    _already_read(
        "urllib3 or aiohttp, already read",  # aiohttp's own read() fails after `with`
        lambda source: isinstance(getattr(source, "_body", None), bytes),
        body_in="_body",
    ),
    _already_read(
        "curl_cffi, already read",
        lambda source: _is_curl(source) and _curl_stream(source) is None,
        body_in="content",
    ),
    Client(
        "sync httpx",
        lambda source: _is_httpx(source) and _streams_only(source, Iterable, unlike=AsyncIterable),
        read_sync=methodcaller("iter_bytes"),
    ),
    Client(
        "async httpx",
        lambda source: _is_httpx(source) and _streams_only(source, AsyncIterable, unlike=Iterable),
        read_async=methodcaller("aiter_bytes"),
    ),
    Client(
        "httpx, with a stream of both kinds",
        _is_httpx,
        read_sync=methodcaller("iter_bytes"),
        read_async=methodcaller("aiter_bytes"),
    ),
    Client(
        "async curl_cffi",
        lambda source: _is_curl(source) and _curl_is_async(source),
        read_async=methodcaller("aiter_content"),
    ),
    Client("sync curl_cffi", _is_curl, read_sync=methodcaller("iter_content")),
    Client(
        "async niquests",
        lambda source: _is_niquests(source) and iscoroutinefunction(source.iter_content),
        read_async=aread_niquests,
    ),
    Client("sync niquests", _is_niquests, read_sync=read_niquests),
    Client("requests", _is_like_requests, read_sync=read_requests),
    Client("aiohttp's content", lambda source: _has_method(source, "iter_any"), read_async=methodcaller("iter_any")),
    Client(
        "aiohttp",
        lambda source: _has_method(getattr(source, "content", None), "iter_any"),
        read_async=lambda response: response.content.iter_any(),
    ),
    Client(
        "a Starlette request",
        lambda source: hasattr(source, "receive") and _has_method(source, "stream"),
        read_async=methodcaller("stream"),
    ),
    _wrapper("iter_bytes"),
    _wrapper("aiter_bytes"),
    _wrapper("iter_content"),
    _wrapper("aiter_content"),
    Client(
        "async Playwright",
        lambda source: _has_method(source, "body") and iscoroutinefunction(source.body),
        read_async=lambda response: aread_whole(ungarbled(response)),
    ),
    Client(
        "sync Playwright",
        lambda source: _has_method(source, "body"),
        read_sync=lambda response: read_whole(ungarbled(response)),
    ),
    Client("urllib3", lambda source: is_urllib3(source) and is_sync_file(source), read_sync=read_urllib3),
    Client("async urllib3-future", lambda source: is_fork(source) and is_async_file(source), read_async=read_fork),
    Client("a file, or urllib", is_sync_file, read_sync=read_file),
    Client("an async file", is_async_file, read_async=aread_file),
)


def client_of(source: object) -> Client | None:
    for client in CLIENTS:
        if client.recognises(source):
            return client
    return None
