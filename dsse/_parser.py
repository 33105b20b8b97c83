"""The parser that users hold."""

from __future__ import annotations

from dsse._inputs import open_async, open_sync
from dsse._reader import Reader
from dsse._scanner import MAX_EVENT_BYTES, MAX_STREAM_BYTES, AsyncStream, FrameScanner, Stream

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dsse._citations import Markers
    from dsse._inputs import AsyncSource, SyncSource
    from dsse._reply import Reply
    from dsse._scanner import Delta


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
        self._attach(Reader, markers, max_event_bytes, max_stream_bytes)

    @property
    def reply(self) -> Reply:
        """The reply so far. It is the same live object every time."""
        if self._reader is None:
            raise RuntimeError("Parser.__init__ was not called")
        return self._reader.reply

    def stream(self, source: SyncSource, *, lines: bool = False, check: bool = True) -> Stream[Delta]:
        """Reads one round from `source`, then ends it. The arguments are those of `dsse.stream`."""
        return Stream(self, open_sync(source, lines=lines), check)

    def astream(self, source: AsyncSource, *, lines: bool = False, check: bool = True) -> AsyncStream[Delta]:
        """`stream` for an async source."""
        return AsyncStream(self, open_async(source, lines=lines), check)


def one_round_parser(
    markers: Markers, max_event_bytes: int, max_stream_bytes: int, *, wants_deltas: bool = True
) -> Parser:
    parser = Parser(markers=markers, max_event_bytes=max_event_bytes, max_stream_bytes=max_stream_bytes)
    reader: Reader = parser._reader  # type: ignore[assignment]
    reader.is_last_round = True
    reader.outbox.collecting = wants_deltas
    return parser
