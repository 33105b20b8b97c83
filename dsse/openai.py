"""Writes a DeepSeek reply in the format of OpenAI's chat completions."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

from dsse._encoding.encoder import (
    TOKEN,
    BaseEncoder,
    Ending,
    Failure,
    Thinking,
    ToolCall,
    arguments_as_text,
    whole_message,
)
from dsse._reply.reply import Reply
from dsse._scanner.core import dump_line
from dsse._text.markers import Markers

__all__ = ["Encoder", "astream", "body", "stream"]

_FINISH_REASONS = {
    "answered": "stop",
    "called_tools": "tool_calls",
    "filtered": "content_filter",
    "incomplete": "length",
}


class Encoder(BaseEncoder):
    """Turns deltas into chat completion chunks: call `encode` for each, then `end`.

    `thinking` is "field" (`reasoning_content`), "tags" (`<think>` in the content) or "omit".
    """

    def _envelope(self, kind: str, choice: dict[str, Any], usage: Mapping[str, Any] | None) -> dict[str, Any]:
        head = {"id": f"chatcmpl-{self._id}", "object": kind, "created": self._created, "model": self._model}
        return head | {"choices": [{"index": 0, **choice}]} | ({} if usage is None else {"usage": dict(usage)})

    def _chunk(self, delta: dict[str, Any], reason: str | None = None, usage: Mapping[str, Any] | None = None) -> bytes:
        return _event(self._envelope("chat.completion.chunk", {"delta": delta, "finish_reason": reason}, usage))

    def _start(self) -> bytes:
        return self._chunk({"role": "assistant"})  # only once: the SDK concatenates a repeated role

    def _token(self, channel: str) -> bytes:
        return self._chunk({"content" if channel == "text" else "reasoning_content": TOKEN})

    def _tool_call(self, index: int, call_id: str, name: str, arguments: str) -> bytes:
        return self._chunk({"tool_calls": [{"index": index, **_call(call_id, name, arguments)}]})

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        # Usage rides on the last choice: a chunk with no choices breaks clients that read choices[0].
        last = self._chunk({}, _FINISH_REASONS[ending], usage) + b"data: [DONE]\n\n"
        return self._chunk({"refusal": refusal}) + last if refusal else last

    def _error(self, failure: Failure) -> bytes:
        return _event({"error": {"message": failure.message, "type": failure.type, "code": failure.code}})


def _event(payload: dict[str, Any]) -> bytes:
    return b"data: " + dump_line(payload) + b"\n\n"


def _call(call_id: str, name: str, arguments: str) -> dict[str, Any]:
    return {"id": call_id, "type": "function", "function": {"name": name, "arguments": arguments}}


stream = Encoder._stream
astream = Encoder._astream


def body(
    reply: Reply,
    *,
    model: str,
    markers: Markers = "link",
    thinking: Thinking = "field",
    tool_calls: Iterable[ToolCall] = (),
    usage: Mapping[str, Any] | None = None,
) -> dict[str, Any]:
    """Returns a whole chat completion. Each tool call is `(id, name, arguments)`. A failed reply raises."""
    whole = whole_message(reply, markers, thinking, tool_calls)
    content = None if whole.ending == "filtered" else whole.text
    message: dict[str, Any] = {"role": "assistant", "content": content, "refusal": whole.refusal}
    if whole.thinking:
        message["reasoning_content"] = whole.thinking
    if whole.tool_calls:
        message["tool_calls"] = [_call(id_, name, arguments_as_text(given)) for id_, name, given in whole.tool_calls]
    choice = {"message": message, "finish_reason": _FINISH_REASONS[whole.ending]}
    return Encoder(model=model)._envelope("chat.completion", choice, usage)
