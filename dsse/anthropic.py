"""Writes a DeepSeek reply in the format of Anthropic's messages."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import orjson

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

_STOP_REASONS = {"answered": "end_turn", "called_tools": "tool_use", "filtered": "refusal", "incomplete": "max_tokens"}


class Encoder(BaseEncoder):
    """Turns deltas into message events: call `encode` for each, then `end`.

    `thinking` is "field" (a thinking block), "tags" (`<think>` in the text) or "omit".
    """

    _index = -1  # of the last content block

    def _message(self, content: list[Any], stop: dict[str, Any], usage: Mapping[str, Any] | None) -> dict[str, Any]:
        head = {"id": f"msg_{self._id}", "type": "message", "role": "assistant", "model": self._model}
        return head | {"content": content, **stop, "usage": _usage(usage)}

    def _start(self) -> bytes:
        return _event("message_start", message=self._message([], {"stop_reason": None, "stop_sequence": None}, None))

    def _open(self, block: dict[str, Any]) -> bytes:
        self._index += 1
        return _event("content_block_start", index=self._index, content_block=block)

    def _delta(self, **delta: str) -> bytes:
        return _event("content_block_delta", index=self._index, delta=delta)

    def _close(self) -> bytes:
        return _event("content_block_stop", index=self._index)

    def _change_channel(self, old: str, new: str) -> bytes:
        return (self._close() if old else b"") + (self._open(_block(new, "")) if new else b"")

    def _token(self, channel: str) -> bytes:
        return self._delta(type=f"{channel}_delta", **{channel: TOKEN})

    def _tool_call(self, index: int, call_id: str, name: str, arguments: str) -> bytes:
        opening = self._open(_tool_use(call_id, name, {}))
        return opening + self._delta(type="input_json_delta", partial_json=arguments) + self._close()

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        return _event("message_delta", delta=_stop(ending, refusal), usage=_usage(usage)) + _event("message_stop")

    def _error(self, failure: Failure) -> bytes:
        return _event("error", error={"type": failure.type, "message": failure.message})


def _event(name: str, **fields: Any) -> bytes:
    """The SDK skips an event that has no `event:` line."""
    return b"event: %s\ndata: %s\n\n" % (name.encode(), dump_line({"type": name, **fields}))


def _block(channel: str, content: str) -> dict[str, Any]:
    return {"type": channel, channel: content} | ({"signature": ""} if channel == "thinking" else {})


def _tool_use(call_id: str, name: str, arguments: Any) -> dict[str, Any]:
    return {"type": "tool_use", "id": call_id, "name": name, "input": arguments}


def _stop(ending: Ending, refusal: str | None) -> dict[str, Any]:
    details = {"stop_details": {"type": "refusal", "explanation": refusal}} if ending == "filtered" else {}
    return {"stop_reason": _STOP_REASONS[ending], "stop_sequence": None, **details}


def _usage(usage: Mapping[str, Any] | None) -> dict[str, Any]:
    return {"input_tokens": 0, "output_tokens": 0, **(usage or {})}  # the SDK needs both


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
    """Returns a whole message. Each tool call is `(id, name, arguments)`. A failed reply raises."""
    whole = whole_message(reply, markers, thinking, tool_calls)
    content = [_block(channel, text) for channel, text in (("thinking", whole.thinking), ("text", whole.text)) if text]
    for call_id, name, arguments in whole.tool_calls:
        content.append(_tool_use(call_id, name, orjson.loads(arguments_as_text(arguments) or "{}")))
    return Encoder(model=model)._message(content, _stop(whole.ending, whole.refusal), usage)
