"""Opens a source: finds its row in the table, and hands on its chunks and its status."""

from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterable, Iterator, Mapping
from types import AsyncGeneratorType, GeneratorType
from typing import Any, NamedTuple

from dsse._errors import is_error_status
from dsse._inputs.aliases import Chunk
from dsse._inputs.bodies import aread_body, read_body
from dsse._inputs.clients import client_of
from dsse._inputs.refusals import has_every_attribute, needs_async, needs_sync, refuse_impostor, unreadable
from dsse._inputs.statuses import aread_start, http_status_of, read_start

# Ruling out every client takes a good part of the time of a short reply, so the commonest sources skip that.
_PLAIN_ITERABLES = frozenset([GeneratorType, list, type(iter([]))])
_PLAIN_BODIES = frozenset([bytes, str])


class Intake(NamedTuple):
    """An open source. The compiled streams unpack it, so the order of the fields matters."""

    chunks: Iterator[Chunk] | AsyncIterator[Chunk]
    are_lines: bool
    must_close: bool  # dsse made `chunks`, and so calls its `close` or `aclose`
    http_status: int  # the response's, or 0 if there is none


def open_sync(source: Any, *, lines: bool) -> Intake:
    if type(source) in _PLAIN_ITERABLES:
        return Intake(chunks=iter(source), are_lines=lines, must_close=False, http_status=0)
    if type(source) in _PLAIN_BODIES:
        return Intake(chunks=read_body(source), are_lines=False, must_close=True, http_status=0)
    refuse_impostor(source)
    client = client_of(source)
    if client is None:
        if _is_iterable(source):
            return Intake(chunks=iter(source), are_lines=lines, must_close=False, http_status=0)
        raise needs_async(source) if isinstance(source, AsyncIterable) else unreadable(source)
    if client.read_sync is None or isinstance(body := _read(source, client.read_sync), AsyncIterable):
        raise needs_async(source)
    status = http_status_of(source)
    chunks = read_start(iter(body)) if is_error_status(status) else iter(body)
    return Intake(chunks=chunks, are_lines=False, must_close=hasattr(chunks, "close"), http_status=status)


def open_async(source: Any, *, lines: bool) -> Intake:
    if type(source) is AsyncGeneratorType:
        return Intake(chunks=source, are_lines=lines, must_close=False, http_status=0)
    if type(source) in _PLAIN_BODIES:
        return Intake(chunks=aread_body(source), are_lines=False, must_close=True, http_status=0)
    refuse_impostor(source)
    client = client_of(source)
    if client is None:
        if isinstance(source, AsyncIterable):
            return Intake(chunks=aiter(source), are_lines=lines, must_close=False, http_status=0)
        raise needs_sync(source) if _is_iterable(source) else unreadable(source)
    if client.read_async is None or not isinstance(body := _read(source, client.read_async), AsyncIterable):
        raise needs_sync(source)
    status = http_status_of(source)
    chunks = aread_start(aiter(body)) if is_error_status(status) else aiter(body)
    return Intake(chunks=chunks, are_lines=False, must_close=hasattr(chunks, "aclose"), http_status=status)


def _read(source: object, reader: Callable[[Any], Any]) -> Any:
    """Returns a sync or an async iterable. A source that only looks like a client may give anything."""
    body = reader(source)
    if has_every_attribute(body) or not (_is_iterable(body) or isinstance(body, AsyncIterable)):
        raise unreadable(source)
    return body


def _is_iterable(candidate: object) -> bool:
    """Stricter than `iter`, which takes a mapping for its keys, and asks anything with an index for items forever."""
    if hasattr(candidate, "__getitem__") and not isinstance(candidate, Iterable):
        return hasattr(candidate, "__len__") and not hasattr(candidate, "keys")
    return isinstance(candidate, Iterable) and not isinstance(candidate, Mapping)
