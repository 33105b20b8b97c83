"""The functions that every format's module has, with their options."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dsse._encoding.encoder import BaseEncoder
from dsse._encoding.policy import GivenCall, Thinking, Usage, usage_of, whole_of
from dsse._encoding.problems import ErrorResponse, problem_of
from dsse._inputs import AsyncSource, SyncSource
from dsse._parser import Parser, async_stream, new_parser, sync_stream
from dsse._reply.reply import Reply
from dsse._rounds import Rounds
from dsse._scanner.core import MAX_EVENT_BYTES, MAX_STREAM_BYTES, AsyncStream, Budget, Stream
from dsse._text.markers import Markers, check_markers
from dsse._text.tools import ToolList

KEEPALIVE = 10.0


@dataclass
class Options:
    """Of one reply's way from DeepSeek's format into another."""

    encoder_class: type[BaseEncoder]
    model: str
    lines: bool = False
    markers: Markers = "link"
    thinking: Thinking = "field"
    tools: ToolList = None
    usage: Usage = None
    keepalive: float | None = KEEPALIVE
    max_event_bytes: int = MAX_EVENT_BYTES
    max_stream_bytes: int = MAX_STREAM_BYTES

    def __post_init__(self) -> None:
        check_markers(self.markers)
        if self.keepalive is not None and not self.keepalive >= 0:
            raise ValueError(f"keepalive must be a number of seconds or None, not {self.keepalive!r}")
        self.budget = Budget(self.max_event_bytes, self.max_stream_bytes)
        self.encoder = self.encoder_class(model=self.model, thinking=self.thinking, usage=self.usage)

    def parser(self, *, wants_deltas: bool = True) -> Parser:
        return new_parser(
            self.budget,
            markers=self.markers,
            tools=self.tools,
            wants_deltas=wants_deltas,
            wants_tool_deltas=False,
            stops_at_close=True,
        )

    def of_stream(self) -> dict[str, Any]:
        return {"lines": self.lines, "closes": True, "writer": self.encoder, "keepalive": self.keepalive}

    def body(self, reply: Reply, tool_calls: Iterable[GivenCall] = (), text: str | None = None) -> dict[str, Any]:
        whole = whole_of(reply, self.markers, self.thinking, tool_calls, text)
        return self.encoder._body(whole, usage_of(self.usage, reply))


class Functions:
    def __init__(self, encoder_class: type[BaseEncoder]) -> None:
        self._format = encoder_class

    def stream(
        self,
        source: SyncSource | Rounds,
        *,
        model: str,
        lines: bool = False,
        markers: Markers = "link",
        thinking: Thinking = "field",
        tools: ToolList = None,
        usage: Usage = None,
        keepalive: float | None = KEEPALIVE,
        max_event_bytes: int = MAX_EVENT_BYTES,
        max_stream_bytes: int = MAX_STREAM_BYTES,
    ) -> Stream[bytes]:
        """Returns an iterator of SSE bytes for one reply. It has `reply` and `close()`.

        A failure before the first bytes is raised by the first `next()`; a later one becomes an error event.
        `thinking` is "field", "tags" or "omit". `usage` is in the format's shape, or a function of the reply.
        Input that comes after `keepalive` seconds of no output gives a ping. The rest is as for `dsse.stream`.
        """
        options = Options(
            self._format, model, lines, markers, thinking, tools, usage, keepalive, max_event_bytes, max_stream_bytes
        )
        return sync_stream(options.parser(), source, **options.of_stream())

    def astream(
        self,
        source: AsyncSource | Rounds,
        *,
        model: str,
        lines: bool = False,
        markers: Markers = "link",
        thinking: Thinking = "field",
        tools: ToolList = None,
        usage: Usage = None,
        keepalive: float | None = KEEPALIVE,
        max_event_bytes: int = MAX_EVENT_BYTES,
        max_stream_bytes: int = MAX_STREAM_BYTES,
    ) -> AsyncStream[bytes]:
        """`stream` for an async source."""
        options = Options(
            self._format, model, lines, markers, thinking, tools, usage, keepalive, max_event_bytes, max_stream_bytes
        )
        return async_stream(options.parser(), source, **options.of_stream())

    def body(
        self,
        reply: Reply,
        *,
        model: str,
        markers: Markers = "link",
        thinking: Thinking = "field",
        tool_calls: Iterable[GivenCall] = (),
        usage: Usage = None,
        text: str | None = None,
    ) -> dict[str, Any]:
        """Returns the body of a response that is not streamed. A reply that failed raises.

        `tool_calls` and `text` take the place of the reply's own. A call is a `ToolCall`, or `(id, name, arguments)`.
        """
        options = Options(self._format, model=model, markers=markers, thinking=thinking, usage=usage)
        return options.body(reply, tool_calls, text)

    def error(self, exception: BaseException) -> ErrorResponse:
        """Returns `(status, headers, body)` for an exception. The text of one that is not dsse's is left out."""
        problem = problem_of(exception)
        return ErrorResponse(problem.status, problem.headers, self._format._error_body(problem))
