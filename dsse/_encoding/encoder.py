"""The policy that both encoders share: what is sent when, and how a reply ends."""

from __future__ import annotations

import logging
import time
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import orjson

from dsse._errors import LimitError, UpstreamError
from dsse._inputs import AsyncSource, SyncSource, open_async, open_sync
from dsse._parser import new_parser
from dsse._reply.reply import Reply
from dsse._scanner.core import AsyncStream, Budget, Delta, Stream, Template, TokenWriter, dump_line
from dsse._text.markers import Markers

Thinking = Literal["field", "tags", "omit"]
Ending = Literal["answered", "called_tools", "filtered", "incomplete"]
Arguments = str | dict[str, Any]
ToolCall = tuple[str, str, Arguments]

TOKEN = "\0"  # stands for the token in a template; no id or model name can be exactly this
_OPEN_TAG, _CLOSE_TAG = "<think>", "</think>"
_RATE_LIMITS = frozenset(["rate_limit_reached", "parallel_chat_limit", "http_429"])
_BAD_REQUESTS = frozenset(["context_length_exceeded", "input_exceeds_limit", "CONTEXT_LENGTH_EXCEEDED"])


@dataclass(frozen=True)
class Failure:
    message: str
    code: str

    @property
    def type(self) -> str:
        """Both APIs' clients know these names."""
        if self.code in _RATE_LIMITS:
            return "rate_limit_error"
        return "invalid_request_error" if self.code in _BAD_REQUESTS else "api_error"


@dataclass(frozen=True)
class Message:
    """A whole reply, with the policy applied."""

    text: str
    thinking: str
    refusal: str | None
    tool_calls: list[ToolCall]
    ending: Ending


class BaseEncoder(TokenWriter):
    """A format provides the methods from `_start` on."""

    def __init__(self, *, model: str, thinking: Thinking = "field") -> None:
        _check_thinking(thinking)
        self._model = model
        self._id = uuid.uuid4().hex
        self._created = int(time.time())
        self._thinking: Thinking = thinking
        self._started = False
        self._ended = False
        self._channel = ""  # "text" or "thinking" while one is open
        self._template = Template(b"", b"")
        self._in_tags: str | None = None  # the end of the reasoning, while a <think> is open
        self._sent_text = False
        self._retracted = False
        self._tool_calls = 0

    def tool_call(self, id: str, name: str, arguments: Arguments) -> bytes:
        """Returns the bytes of one whole tool call. dsse finds none itself: this is for callers who do."""
        if self._ended or self._retracted:
            return b""
        encoded = arguments_as_text(arguments)
        opening = self._close_tags() + self._switch("")
        self._tool_calls += 1
        return opening + self._tool_call(self._tool_calls - 1, id, name, encoded)

    def end(self, reply: Reply, usage: Mapping[str, Any] | None = None) -> bytes:
        """Returns the ending that fits `reply`, or an error event. `usage` is in the format's own shape."""
        if self._ended:
            return b""
        ending = _ending(reply, self._tool_calls > 0)
        if ending is None:
            return self._fail(_failure(reply))
        if self._retracted and ending != "filtered":
            return self._fail(Failure("DeepSeek rewrote text that was already sent", "retracted"))
        closing = self._close_tags() + self._switch("")
        self._ended = True
        return closing + self._finish(ending, reply.refusal, usage)

    def _encode(self, delta: Delta) -> bytes:
        """Takes every delta but the next token of the open channel."""
        if delta.kind == "retract" and self._started:  # neither format can take anything back
            self._retracted = self._sent_text
            self._thinking = "omit"  # it would be a repeat; an answer that has not begun can still be right
            self._repeat("")
        if self._ended or self._retracted:
            return b""
        if delta.kind == "text" and delta.text:
            self._sent_text = True
            return self._close_tags() + self._write("text", delta.text, repeat=True)
        if delta.kind != "thinking" or not delta.thinking or self._thinking == "omit":
            return b""
        if self._thinking == "field":
            return self._write("thinking", delta.thinking, repeat=True)
        opening, before = ("", self._in_tags) if self._in_tags is not None else (_OPEN_TAG, "")
        tagged = _without_closing_tag(before + delta.thinking)
        self._in_tags = tagged[-len(_CLOSE_TAG) :]
        return self._write("text", opening + tagged[len(before) :], repeat=False)

    def _write(self, channel: str, token: str, repeat: bool) -> bytes:
        opening = self._switch(channel)
        self._repeat(channel if repeat else "", self._template)
        return opening + self._fill(self._template, token)

    def _switch(self, channel: str) -> bytes:
        events = b"" if self._started else self._start()
        self._started = True
        if channel != self._channel:
            events += self._change_channel(self._channel, channel)
            self._channel = channel
            self._repeat("")
            if channel:
                before, _, after = self._token(channel).rpartition(dump_line(TOKEN))
                self._template = Template(before, after)
        return events

    def _close_tags(self) -> bytes:
        if self._in_tags is None:
            return b""
        self._in_tags = None
        return self._write("text", _CLOSE_TAG, repeat=False)

    def _fail(self, failure: Failure) -> bytes:
        self._ended = True
        self._repeat("")
        return self._error(failure)

    def _conclude(self, reply: Reply, error: Exception | None) -> bytes:
        """Ends a stream. Until something is sent, a failure is raised, so that a proxy can still set its status."""
        if not self._started:
            if error is not None:
                raise error
            if _ending(reply, False) is None:
                reply.check()
        if error is None:
            return self.end(reply)
        # The exception's text may hold the upstream's address or token, so only the log gets it.
        logging.getLogger("dsse").warning("the source failed in the middle of a reply: %r", error)
        return self._fail(Failure(f"reading from DeepSeek failed with {type(error).__name__}", "source_error"))

    def _start(self) -> bytes:
        raise NotImplementedError

    def _change_channel(self, old: str, new: str) -> bytes:
        return b""

    def _token(self, channel: str) -> bytes:
        """Returns the event for TOKEN, which must be its last string."""
        raise NotImplementedError

    def _tool_call(self, index: int, call_id: str, name: str, arguments: str) -> bytes:
        raise NotImplementedError

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        raise NotImplementedError

    def _error(self, failure: Failure) -> bytes:
        raise NotImplementedError

    @classmethod
    def _stream(
        cls,
        source: SyncSource,
        *,
        model: str,
        lines: bool = False,
        markers: Markers = "link",
        thinking: Thinking = "field",
    ) -> Stream[bytes]:
        """Returns an iterator of SSE bytes for one DeepSeek response. It has `reply` and `close()`.

        A failure before any text or reasoning is raised by the first `next()`; a later one becomes an
        error event. `thinking` is "field", "tags" or "omit". The rest is as for `dsse.stream`.
        """
        parser = new_parser(Budget(), markers=markers)
        return Stream(parser, open_sync(source, lines=lines), closes=True, writer=cls(model=model, thinking=thinking))

    @classmethod
    def _astream(
        cls,
        source: AsyncSource,
        *,
        model: str,
        lines: bool = False,
        markers: Markers = "link",
        thinking: Thinking = "field",
    ) -> AsyncStream[bytes]:
        """`stream` for an async source."""
        parser = new_parser(Budget(), markers=markers)
        return AsyncStream(
            parser, open_async(source, lines=lines), closes=True, writer=cls(model=model, thinking=thinking)
        )


def whole_message(reply: Reply, markers: Markers, thinking: Thinking, tool_calls: Iterable[ToolCall]) -> Message:
    _check_thinking(thinking)
    calls = list(tool_calls)
    ending = _ending(reply, bool(calls))
    if ending is None:
        raise reply.error  # type: ignore[misc]  # every such outcome has one
    text, reasoning = reply.render(markers), reply.thinking
    if ending == "filtered":
        return Message("", "", reply.refusal, [], ending)
    if thinking == "tags" and reasoning:
        text = _OPEN_TAG + _without_closing_tag(reasoning) + _CLOSE_TAG + text
    return Message(text, reasoning if thinking == "field" else "", None, calls, ending)


def arguments_as_text(arguments: Arguments) -> str:
    return arguments if isinstance(arguments, str) else orjson.dumps(arguments).decode()


def _check_thinking(thinking: str) -> None:
    if thinking not in ("field", "tags", "omit"):
        raise ValueError(f"thinking must be 'field', 'tags' or 'omit', not {thinking!r}")


def _without_closing_tag(reasoning: str) -> str:
    """Only the last character changes, so this also works when the rest of the tag has been sent."""
    return reasoning.replace(_CLOSE_TAG, "</think&gt;")


def _ending(reply: Reply, called_tools: bool) -> Ending | None:
    outcome = reply.outcome
    if outcome == "finished":
        return "called_tools" if called_tools else "answered"
    return outcome if outcome == "filtered" or outcome == "incomplete" else None


def _failure(reply: Reply) -> Failure:
    error = reply.error
    if isinstance(error, UpstreamError):
        return Failure(str(error), error.reason)
    if reply.outcome == "broken":
        return Failure(str(error), "limit" if isinstance(error, LimitError) else "broken")
    return Failure("the stream from DeepSeek stopped before the end of the reply", "truncated")
