"""The parser that users hold."""

from __future__ import annotations

from dsse._inputs import AsyncSource, SyncSource, open_async, open_sync
from dsse._reading.delivery import Delivery
from dsse._reading.reader import Reader
from dsse._reading.trace import Trace
from dsse._reply.reply import Reply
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
from dsse._state.shortcuts import SHORTCUTS
from dsse._text.markers import Markers, check_markers
from dsse._text.visible import Sieves


class Parser(FrameScanner):
    """Parses one reply, which may take several HTTP responses (rounds). It does no I/O of its own.

    `markers` says what becomes of citation markers in the text deltas: "keep", "strip" or "link".
    Input past either limit makes the reply broken. Use a parser from one thread or task at a time.
    """

    __module__ = "dsse"

    def __init__(
        self,
        *,
        markers: Markers = "keep",
        max_event_bytes: int = MAX_EVENT_BYTES,
        max_stream_bytes: int = MAX_STREAM_BYTES,
    ) -> None:
        new_parser(Budget(max_event_bytes, max_stream_bytes), markers=markers, parser=self)

    @property
    def reply(self) -> Reply:
        """The reply so far. It is the same live object every time."""
        if self._reader is None:
            raise RuntimeError("this parser's __init__ was not called")
        return self._reader.reply

    def stream(self, source: SyncSource, *, lines: bool = False, check: bool = True) -> Stream[Delta]:
        """Reads one round from `source`, then ends it. The arguments are those of `dsse.stream`."""
        return Stream(self, open_sync(source, lines=lines), check=check)

    def astream(self, source: AsyncSource, *, lines: bool = False, check: bool = True) -> AsyncStream[Delta]:
        """`stream` for an async source."""
        return AsyncStream(self, open_async(source, lines=lines), check=check)


def new_parser(
    budget: Budget,
    *,
    markers: Markers = "keep",
    wants_deltas: bool = True,
    trace: Trace | None = None,
    parser: Parser | None = None,
) -> Parser:
    """Puts the stages together, in `parser` or a new one. It has the options that `Parser` keeps from users."""
    check_markers(markers)
    outbox = Outbox(collecting=wants_deltas)
    hot_path = HotPath(outbox, SHORTCUTS)
    sieves = Sieves(markers) if markers != "keep" else None
    delivery = Delivery(outbox, hot_path if trace is None else None, sieves)
    if parser is None:
        parser = Parser.__new__(Parser)
    parser._attach(Reader(delivery, outbox, budget, trace), budget, hot_path)
    return parser
