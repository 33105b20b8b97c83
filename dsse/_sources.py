"""Turns whatever a user holds into chunks. No HTTP client is imported: each is known by its attributes."""

from __future__ import annotations

import io
import os
from collections.abc import AsyncIterable, Iterable
from functools import partial
from inspect import iscoroutinefunction
from types import AsyncGeneratorType, GeneratorType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import AsyncIterator, Callable, Iterator
    from typing import Any

    # The chunks, whether they are lines, whether we must close them, and an HTTP status outside 2xx or else 0.
    Intake = tuple[Any, bool, bool, int]

READ_BYTES = 64 * 1024
ERROR_BODY_BYTES = 64 * 1024

# Ruling out every client takes longer than parsing a short reply, so the commonest sources skip that.
_PLAIN_ITERABLES = frozenset([GeneratorType, list, type(iter([]))])


def open_sync(source: Any, lines: bool) -> Intake:
    if type(source) in _PLAIN_ITERABLES:
        return iter(source), lines, False, 0
    body = _body(source)
    chunks = _sliced(body) if body is not None else _read(source)
    if chunks is None:
        if not isinstance(source, Iterable) and not hasattr(source, "__getitem__"):
            raise _wrong_source(source, is_async=isinstance(source, AsyncIterable))
        return iter(source), lines, False, 0
    if isinstance(chunks, AsyncIterable):
        raise _wrong_source(source, is_async=True)
    chunks, status = iter(chunks), _bad_status(source)
    return _start_of(chunks) if status else chunks, False, hasattr(chunks, "close") or bool(status), status


def open_async(source: Any, lines: bool) -> Intake:
    if type(source) is AsyncGeneratorType:
        return source, lines, False, 0
    body = _body(source)
    chunks = _at_once(_sliced(body)) if body is not None else _read(source, prefer_async=True)
    if chunks is None and isinstance(source, AsyncIterable):
        return aiter(source), lines, False, 0
    if not isinstance(chunks, AsyncIterable):
        raise _wrong_source(source, is_sync=chunks is not None or isinstance(source, Iterable))
    chunks, status = aiter(chunks), _bad_status(source)
    return _async_start_of(chunks) if status else chunks, False, hasattr(chunks, "aclose") or bool(status), status


def _wrong_source(source: object, is_sync: bool = False, is_async: bool = False) -> TypeError:
    name = type(source).__name__
    if hasattr(source, "__await__"):
        return TypeError(f"this {name} is no response yet: await it, or enter it with `async with`, first")
    if is_async:
        return TypeError(f"this {name} is an async source: use aparse, astream or aevents")
    if is_sync:
        return TypeError(f"this {name} is a sync source: use parse, stream or events")
    hint = "; enter it with `with` first" if hasattr(source, "__enter__") or hasattr(source, "__aenter__") else ""
    return TypeError(f"expected a body, a path, a file, an iterable of chunks or an HTTP response, got {name}{hint}")


def _bad_status(source: object) -> int:
    status = getattr(source, "status_code", None) or getattr(source, "status", None)
    return status if isinstance(status, int) and status >= 100 and not 200 <= status < 300 else 0


def _body(source: Any) -> Any:
    """Returns the whole body if it is at hand, with no I/O to do."""
    if isinstance(source, (bytes, str)):
        return source
    if isinstance(source, dict):
        raise TypeError("expected the bytes of a response, got a dict; pass the response itself, not its json()")
    # httpx and requests keep it in the first; urllib3 in the second, as does aiohttp, whose read() fails after `with`.
    for name in ("_content", "_body"):
        if isinstance(body := getattr(source, name, None), bytes):
            return body
    if hasattr(source, "curl") and _curl_stream(source) is None:  # curl_cffi
        return source.content
    try:
        memoryview(source).release()
    except TypeError:
        return None
    return source


def _curl_stream(response: Any) -> Any:
    """curl_cffi has no public way to ask whether a response is streamed. Older versions have `queue`."""
    return getattr(response, "_stream", None) or getattr(response, "queue", None)


def _read(source: Any, prefer_async: bool = False) -> Any:
    """Returns a sync or async iterator that gives bytes as soon as they arrive, or None for a plain iterable."""
    if isinstance(source, os.PathLike):
        return _read_path(source)
    if hasattr(source, "iter_bytes") or hasattr(source, "aiter_bytes"):  # httpx
        stream = getattr(source, "stream", None)
        can_sync, can_async = isinstance(stream, Iterable), isinstance(stream, AsyncIterable)
        is_async = prefer_async if can_sync == can_async else can_async
        return source.aiter_bytes() if is_async else source.iter_bytes()
    if hasattr(source, "curl"):  # curl_cffi
        stream = _curl_stream(source)
        is_async = iscoroutinefunction(getattr(stream, "read", None) or stream.get)
        return source.aiter_content() if is_async else source.iter_content()
    if hasattr(source, "raw") and hasattr(source, "iter_content"):  # requests
        return _read_requests(source)
    for holder in (source, getattr(source, "content", None)):  # aiohttp
        if hasattr(holder, "iter_any"):
            return holder.iter_any()  # type: ignore[union-attr]
    if hasattr(source, "iter_content"):  # wrappers around curl_cffi, sync or async
        return source.iter_content()
    if hasattr(source, "aiter_content"):
        return source.aiter_content()
    if callable(getattr(source, "body", None)):  # Playwright
        return _read_playwright(source)
    return _read_file(source)


def _read_playwright(response: Any) -> Any:
    content_type = getattr(response, "headers", {}).get("content-type", "").lower()
    if content_type.startswith("text/event-stream") and "utf-8" not in content_type:
        raise ValueError(
            "this stream does not declare charset=utf-8, so Chromium garbles the body that it gives Playwright; "
            "copy the stream inside the page and feed it to a Parser instead"
        )
    return _awaited(response.body) if iscoroutinefunction(response.body) else _called(response.body)


def _read_requests(response: Any) -> Iterator[bytes]:
    raw = response.raw
    is_urllib3 = hasattr(raw, "decode_content") and hasattr(raw, "read1")
    if is_urllib3 and not raw.chunked and not response._content_consumed:
        return _read_file(raw)  # type: ignore[no-any-return]  # iter_content would wait for the end of the body
    return response.iter_content(None)  # type: ignore[no-any-return]


def _read_file(file: Any) -> Any:
    if isinstance(file, io.TextIOBase):
        return _until_empty(file.readline)  # its read(n) waits for n characters
    read = getattr(file, "read1", None) or getattr(file, "read", None)
    if read is None:
        return None
    if iscoroutinefunction(read):
        return _async_until_empty(read)
    if isinstance(file, AsyncIterable) and not isinstance(file, Iterable):
        return None
    return _until_empty(partial(read, decode_content=True) if hasattr(file, "decode_content") else read)


def _read_path(path: os.PathLike[Any]) -> Iterator[bytes]:
    with open(path, "rb", buffering=0) as file:
        yield from _until_empty(file.read)


def _until_empty(read: Callable[[int], Any]) -> Iterator[Any]:
    while chunk := read(READ_BYTES):
        yield chunk


async def _async_until_empty(read: Callable[[int], Any]) -> AsyncIterator[Any]:
    while chunk := await read(READ_BYTES):
        yield chunk


def _called(get_body: Callable[[], Any]) -> Iterator[Any]:
    yield get_body()


async def _awaited(get_body: Callable[[], Any]) -> AsyncIterator[Any]:
    yield await get_body()


def _sliced(body: Any) -> Iterator[Any]:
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


async def _at_once(chunks: Iterator[Any]) -> AsyncIterator[Any]:
    for chunk in chunks:
        yield chunk


def _start_of(chunks: Iterator[Any]) -> Iterator[Any]:
    room = ERROR_BODY_BYTES
    for chunk in chunks:
        yield chunk[:room]
        if (room := room - len(chunk)) <= 0:
            break


async def _async_start_of(chunks: Any) -> AsyncIterator[Any]:
    room = ERROR_BODY_BYTES
    try:
        async for chunk in chunks:
            yield chunk[:room]
            if (room := room - len(chunk)) <= 0:
                break
    finally:
        if hasattr(chunks, "aclose"):  # unlike a sync generator, it is not closed by being dropped
            await chunks.aclose()
