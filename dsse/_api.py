"""The entry functions."""

from __future__ import annotations

from dsse._errors import is_error_status
from dsse._inputs import AsyncSource, Intake, SyncSource, open_async, open_sync
from dsse._parser import async_stream, new_parser, sync_stream
from dsse._reply.reply import Reply
from dsse._rounds import Rounds
from dsse._scanner.core import (
    MAX_EVENT_BYTES,
    MAX_STREAM_BYTES,
    AsyncEventStream,
    AsyncStream,
    Budget,
    Delta,
    EventParser,
    EventStream,
    LineScanner,
    Stream,
)
from dsse._text.markers import Markers
from dsse._text.tools import ToolList


def parse(
    source: SyncSource | Rounds,
    *,
    lines: bool = False,
    check: bool = True,
    tools: ToolList = None,
    max_event_bytes: int = MAX_EVENT_BYTES,
    max_stream_bytes: int = MAX_STREAM_BYTES,
) -> Reply:
    """Reads all of `source` and returns the reply.

    `source` is a body (str or any buffer), a `pathlib.Path`, an open file, an HTTP response, `Rounds`,
    or an iterable of chunks; of lines, with `lines=True`. With `check`, a reply that is neither finished
    nor filtered raises a `dsse.Error`, whose `reply` holds what did arrive. `tools` are those that the
    model may call, as a request lists them, or a `Tools`.
    """
    parser = new_parser(Budget(max_event_bytes, max_stream_bytes), tools=tools, wants_deltas=False)
    if type(source) is bytes:
        parser.feed(source)
        parser.end(check=check)
    else:
        next(parser.stream(source, lines=lines, check=check), None)  # with no deltas, one step reads it all
    return parser.reply


async def aparse(
    source: AsyncSource | Rounds,
    *,
    lines: bool = False,
    check: bool = True,
    tools: ToolList = None,
    max_event_bytes: int = MAX_EVENT_BYTES,
    max_stream_bytes: int = MAX_STREAM_BYTES,
) -> Reply:
    """`parse` for an async source."""
    parser = new_parser(Budget(max_event_bytes, max_stream_bytes), tools=tools, wants_deltas=False)
    async for _ in parser.astream(source, lines=lines, check=check):
        pass
    return parser.reply


def stream(
    source: SyncSource | Rounds,
    *,
    lines: bool = False,
    check: bool = True,
    markers: Markers = "keep",
    tools: ToolList = None,
    max_event_bytes: int = MAX_EVENT_BYTES,
    max_stream_bytes: int = MAX_STREAM_BYTES,
) -> Stream[Delta]:
    """Returns an iterator of the deltas in `source`, each as soon as its bytes arrive.

    `source`, `lines`, `check` and `tools` are as for `parse`; a failure is raised after the last delta.
    `markers` says what becomes of citation markers in the text: "keep", "strip" or "link".
    """
    parser = new_parser(Budget(max_event_bytes, max_stream_bytes), tools=tools, markers=markers)
    return sync_stream(parser, source, lines=lines, check=check, closes=True)


def astream(
    source: AsyncSource | Rounds,
    *,
    lines: bool = False,
    check: bool = True,
    markers: Markers = "keep",
    tools: ToolList = None,
    max_event_bytes: int = MAX_EVENT_BYTES,
    max_stream_bytes: int = MAX_STREAM_BYTES,
) -> AsyncStream[Delta]:
    """`stream` for an async source."""
    parser = new_parser(Budget(max_event_bytes, max_stream_bytes), tools=tools, markers=markers)
    return async_stream(parser, source, lines=lines, check=check, closes=True)


def events(source: SyncSource, *, lines: bool = False, max_event_bytes: int = MAX_EVENT_BYTES) -> EventStream:
    """Returns an iterator of the raw events of any Server-Sent Events stream, by the WHATWG standard.

    `source` and `lines` are as for `parse`. A response whose status is not 2xx raises `UpstreamError`.
    """
    intake = open_sync(source, lines=lines)
    return EventStream(_event_scanner(intake, max_event_bytes), intake)


def aevents(source: AsyncSource, *, lines: bool = False, max_event_bytes: int = MAX_EVENT_BYTES) -> AsyncEventStream:
    """`events` for an async source."""
    intake = open_async(source, lines=lines)
    return AsyncEventStream(_event_scanner(intake, max_event_bytes), intake)


def _event_scanner(intake: Intake, max_event_bytes: int) -> LineScanner:
    if is_error_status(intake.http_status):  # this yields nothing, and raises what the body says
        return new_parser(Budget(), wants_deltas=False)
    return EventParser(max_event_bytes=max_event_bytes)
