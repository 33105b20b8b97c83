"""The order in which every format writes a reply. A format only says what each step looks like."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any, ClassVar, Literal

from dsse._encoding.policy import (
    CLOSE_TAG,
    OPEN_TAG,
    Arguments,
    Ending,
    Thinking,
    Usage,
    Whole,
    as_arguments,
    check_thinking,
    ending_of,
    error_of,
    usage_of,
    without_closing_tag,
)
from dsse._encoding.problems import RETRACTED, Problem, problem_of
from dsse._reading.logs import log
from dsse._reply.reply import Reply
from dsse._scanner.core import Delta, Template, TokenWriter, dump_line
from dsse._text.calls import ToolCall

Channel = Literal["text", "thinking"]
TOKEN = "\0"  # stands for the token in a template
_NO_TEMPLATE = Template(b"", b"")


def template_of(event: bytes) -> Template:
    """TOKEN must be the event's last string, so that a model's name cannot be taken for it."""
    before, _, after = event.rpartition(dump_line(TOKEN))
    return Template(before, after)


def typed_event(payload: dict[str, Any]) -> bytes:
    """The SDKs skip an event that has no `event:` line."""
    return b"event: %s\ndata: %s\n\n" % (payload["type"].encode(), dump_line(payload))


def named_event(name: str, /, **fields: Any) -> bytes:
    return typed_event({"type": name, **fields})


class BaseEncoder(TokenWriter):
    _refusal_is_failure: ClassVar[bool] = False  # then what was open is never completed

    def __init__(self, *, model: str, thinking: Thinking = "field", usage: Usage = None) -> None:
        check_thinking(thinking)
        self._model = model
        self._id = os.urandom(16).hex()
        self._created = int(time.time())
        self._thinking: Thinking = thinking
        self._usage = usage
        self._started = self._ended = self._retracted = False
        self._sent: set[Channel] = set()  # of the reply's, wherever they were written
        self._channel: Channel | None = None  # the open one
        self._template = _NO_TEMPLATE
        self._in_tags: str | None = None  # the end of the reasoning, while a <think> is open
        self._found_calls: list[ToolCall] = []
        self._calls_sent = 0

    def tool_call(
        self, id: str, name: str, arguments: Arguments, *, namespace: str | None = None, is_custom: bool = False
    ) -> bytes:
        """Returns the bytes of a call that you found yourself. `arguments` is a dict, or a JSON object as text."""
        call = ToolCall(id, name, as_arguments(arguments, name), namespace, is_custom)
        return b"" if self._ended or self._retracted else self._send_call(call)

    def ping(self) -> bytes:
        """Returns a keep-alive, after the format's opening if that is still due."""
        return b"" if self._ended else self._opening() + self._ping()

    def end(
        self, reply: Reply, usage: Usage = None, *, error: BaseException | None = None, stopped: bool = False
    ) -> bytes:
        """Returns the reply's tool calls and the ending that fits it, or an error event.

        `usage` is in the format's own shape. `error` is an exception to end with. `stopped` says that you wanted no
        more of the reply, so that it ends cleanly although DeepSeek had not finished it.
        """
        if self._ended:
            return b""
        # Agents run a call as soon as they see it, so these have waited until nothing more can go wrong.
        calls = self._found_calls if reply.outcome == "finished" else []
        ending = ending_of(reply, has_calls=bool(calls or self._calls_sent), stopped=stopped)
        if error is not None:
            return self._fail(problem_of(error))
        if ending is None:
            return self._fail(problem_of(error_of(reply)))
        if self._retracted and ending != "filtered":
            return self._fail(RETRACTED)
        counts = usage_of(self._usage if usage is None else usage, reply)
        if ending == "filtered" and self._refusal_is_failure:
            closing = self._opening()
        else:
            closing = b"".join(map(self._send_call, calls)) + self._close_tags()
            closing += self._switch(None, is_whole=ending != "paused")
        closing += self._finish(ending, reply.refusal, counts)  # if this raises, an error event can still follow
        self._stop()
        return closing

    def _encode(self, delta: Delta) -> bytes:
        """Takes every delta but the next token of the open channel."""
        kind = delta.kind
        if self._ended or self._retracted:
            return b""
        if kind == "text" and delta.text:
            self._sent.add("text")
            events = self._close_tags() + self._write("text", delta.text)
            self._repeat("text", self._template)
            return events
        if kind == "thinking" and delta.thinking:
            return self._send_thinking(delta.thinking)
        if kind == "tool_call":
            self._found_calls.append(delta.value)
        elif kind == "retract" and self._sent:  # no format can take anything back
            self._retracted = "text" in self._sent
            self._thinking = "omit"  # it would be a repeat; an answer that has not begun can still be right
            self._repeat("")
        return b""

    def _send_thinking(self, token: str) -> bytes:
        if self._thinking == "omit":
            self._repeat("thinking", None)
            return b""
        self._sent.add("thinking")
        if self._thinking == "field":
            events = self._write("thinking", token)
            self._repeat("thinking", self._template)
            return events
        opening, before = ("", self._in_tags) if self._in_tags is not None else (OPEN_TAG, "")
        tagged = without_closing_tag(before + token)
        self._in_tags = tagged[-len(CLOSE_TAG) :]
        events = self._write("text", opening + tagged[len(before) :])
        self._repeat("" if "<" in self._in_tags else "thinking", self._template, minds_tags=True)
        return events

    def _send_call(self, call: ToolCall) -> bytes:
        opening = self._close_tags() + self._switch(None)
        self._calls_sent += 1
        return opening + self._call(self._calls_sent - 1, call)

    def _write(self, channel: Channel, token: str) -> bytes:
        return self._switch(channel) + self._fill(self._template, token)

    def _opening(self) -> bytes:
        if self._started:
            return b""
        self._started = True
        return self._start()

    def _switch(self, channel: Channel | None, *, is_whole: bool = True) -> bytes:
        events = self._opening()
        if channel != self._channel:
            self._repeat("")
            if self._channel is not None:
                events += self._close(self._channel, self._template, is_whole=is_whole)
            self._channel = channel
            if channel is not None:
                events += self._open(channel)
                self._template = self._token_template(channel)
        return events

    def _close_tags(self) -> bytes:
        if self._in_tags is None:
            return b""
        self._in_tags = None
        return self._write("text", CLOSE_TAG)

    def _fail(self, problem: Problem) -> bytes:
        self._stop()
        return self._error(problem)

    def _stop(self) -> None:
        self._ended = True
        self._repeat("")

    def _conclude(self, reply: Reply, error: Exception | None, drop: Exception | None = None) -> bytes:
        """Ends a stream. Until something is sent, a failure is raised, so that a proxy can still set its status.

        `error` is the source's. `drop` is the last of its errors that another round was meant to make up for.
        """
        if error is not None or ending_of(reply) is None:
            if not self._started:
                raise error_of(reply) if error is None else error
            if (cause := drop if error is None else error) is not None:  # the client is not told what it says
                log("warning", "the source failed in the middle of a reply: %r", cause)
        return self.end(reply, error=error)

    # What a format provides.

    def _start(self) -> bytes:
        raise NotImplementedError

    def _ping(self) -> bytes:
        raise NotImplementedError

    def _open(self, channel: Channel) -> bytes:
        return b""

    def _token_template(self, channel: Channel) -> Template:
        raise NotImplementedError

    def _close(self, channel: Channel, template: Template, *, is_whole: bool) -> bytes:
        return b""

    def _call(self, index: int, call: ToolCall) -> bytes:
        raise NotImplementedError

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        raise NotImplementedError

    def _error(self, problem: Problem) -> bytes:
        raise NotImplementedError

    def _body(self, whole: Whole, usage: Mapping[str, Any] | None) -> dict[str, Any]:
        raise NotImplementedError

    @staticmethod
    def _error_body(problem: Problem) -> dict[str, Any]:
        raise NotImplementedError
