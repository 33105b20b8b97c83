"""The parser that users hold, and how it is put together."""

from __future__ import annotations

from typing import Any

from dsse._inputs import AsyncSource, SyncSource, open_async, open_sync
from dsse._reading.delivery import Delivery
from dsse._reading.reader import Reader
from dsse._reading.trace import Trace
from dsse._reply.reply import Reply
from dsse._rounds import Rounds, async_intakes, sync_intakes
from dsse._scanner.core import (
    MAX_EVENT_BYTES,
    MAX_STREAM_BYTES,
    AsyncStream,
    Budget,
    Delta,
    FrameScanner,
    HotPath,
    Outbox,
    Stream,
)
from dsse._state.patches import Scope
from dsse._state.shortcuts import SHORTCUTS
from dsse._text.markers import Markers, check_markers
from dsse._text.tools import ToolList, as_tools
from dsse._text.visible import Sieves


class Parser(FrameScanner):
    """Parses one reply, which may take several HTTP responses (rounds). It does no I/O of its own.

    `markers` says what becomes of citation markers in the text deltas: "keep", "strip" or "link".
    `tools` are those that the model may call, as a request lists them, or a `Tools`.
    Input past a limit makes the reply broken. Use a parser from one thread or task at a time.
    """

    __module__ = "dsse"

    def __init__(
        self,
        *,
        markers: Markers = "keep",
        tools: ToolList = None,
        max_event_bytes: int = MAX_EVENT_BYTES,
        max_stream_bytes: int = MAX_STREAM_BYTES,
    ) -> None:
        new_parser(Budget(max_event_bytes, max_stream_bytes), markers=markers, tools=tools, parser=self)

    @property
    def reply(self) -> Reply:
        """The reply so far. It is the same live object every time."""
        if self._reader is None:
            raise RuntimeError("this parser's __init__ was not called")
        return self._reader.reply

    def stream(self, source: SyncSource | Rounds, *, lines: bool = False, check: bool = True) -> Stream[Delta]:
        """Reads one round from `source`, or several from `Rounds`. The arguments are those of `dsse.stream`."""
        return sync_stream(self, source, lines=lines, check=check)

    def astream(self, source: AsyncSource | Rounds, *, lines: bool = False, check: bool = True) -> AsyncStream[Delta]:
        """`stream` for an async source."""
        return async_stream(self, source, lines=lines, check=check)


def new_parser(
    budget: Budget,
    *,
    markers: Markers = "keep",
    tools: ToolList = None,
    wants_deltas: bool = True,
    wants_tool_deltas: bool = True,
    stops_at_close: bool = False,
    has_hot_path: bool = True,
    trace: Trace | None = None,
    parser: Parser | None = None,
) -> Parser:
    """Puts the stages together, in `parser` or a new one. It has the options that `Parser` keeps from users."""
    sieves = None
    if markers != "keep" or tools is not None:
        check_markers(markers)
        tools = as_tools(tools)
        sieves = Sieves(markers, tools) if wants_deltas and (markers != "keep" or tools) else None
    outbox = Outbox(wants_deltas, wants_tool_deltas)
    scope = Scope(None, None if trace is None else trace.paths)
    hot_path = HotPath(outbox, SHORTCUTS if trace is None else (), scope, has_hot_path)
    reader = Reader(scope, Delivery(outbox, hot_path, sieves), outbox, budget, tools, trace, stops_at_close)
    if parser is None:
        parser = Parser.__new__(Parser)
    parser._attach(reader, budget, hot_path)
    return parser


def sync_stream(parser: Parser, source: SyncSource | Rounds, *, lines: bool, **options: Any) -> Stream[Any]:
    if isinstance(source, Rounds):
        return Stream(parser, None, rounds=sync_intakes(source, parser.reply, lines=lines), **options)
    return Stream(parser, open_sync(source, lines=lines), **options)


def async_stream(parser: Parser, source: AsyncSource | Rounds, *, lines: bool, **options: Any) -> AsyncStream[Any]:
    if isinstance(source, Rounds):
        return AsyncStream(parser, None, rounds=async_intakes(source, parser.reply, lines=lines), **options)
    return AsyncStream(parser, open_async(source, lines=lines), **options)
