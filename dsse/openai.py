"""Writes a DeepSeek reply in the format of OpenAI's chat completions."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dsse._encoding.encoder import TOKEN, BaseEncoder, Channel, template_of
from dsse._encoding.functions import Functions
from dsse._encoding.openai_errors import error_object
from dsse._encoding.policy import Ending, Whole, free_text
from dsse._encoding.problems import Problem
from dsse._scanner.core import Template, dump_line
from dsse._text.arguments import as_json
from dsse._text.calls import ToolCall

__all__ = ["Encoder", "astream", "body", "error", "stream"]

_FINISH_REASONS = {"answered": "stop", "called_tools": "tool_calls", "filtered": "content_filter", "paused": "length"}


class Encoder(BaseEncoder):
    """Turns deltas into chat completion chunks: call `encode` for each, then `end`.

    `thinking` is "field" (`reasoning_content`), "tags" (`<think>` in the content) or "omit".
    """

    def _envelope(self, kind: str, choice: dict[str, Any], usage: Mapping[str, Any] | None) -> dict[str, Any]:
        envelope: dict[str, Any] = {
            "id": f"chatcmpl-{self._id}",
            "object": kind,
            "created": self._created,
            "model": self._model,
            "choices": [{"index": 0, **choice, "logprobs": None}],
        }
        if usage is not None:
            envelope["usage"] = dict(usage)
        return envelope

    def _chunk(self, delta: dict[str, Any], reason: str | None = None, usage: Mapping[str, Any] | None = None) -> bytes:
        return _event(self._envelope("chat.completion.chunk", {"delta": delta, "finish_reason": reason}, usage))

    def _start(self) -> bytes:
        return self._chunk({"role": "assistant"})  # only once: the SDK concatenates a repeated role

    def _ping(self) -> bytes:
        return b": ping\n\n"

    def _token_template(self, channel: Channel) -> Template:
        return template_of(self._chunk({"content" if channel == "text" else "reasoning_content": TOKEN}))

    def _call(self, index: int, call: ToolCall) -> bytes:
        return self._chunk({"tool_calls": [{"index": index, **_function_call(call)}]})

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        # Usage rides on the last choice: a chunk with no choices breaks clients that read choices[0].
        last = self._chunk({}, _FINISH_REASONS[ending], usage) + b"data: [DONE]\n\n"
        return self._chunk({"refusal": refusal}) + last if refusal else last

    def _error(self, problem: Problem) -> bytes:
        return _event(self._error_body(problem))

    def _body(self, whole: Whole, usage: Mapping[str, Any] | None) -> dict[str, Any]:
        content = None if whole.ending == "filtered" else whole.text
        message: dict[str, Any] = {"role": "assistant", "content": content, "refusal": whole.refusal}
        if whole.thinking:
            message["reasoning_content"] = whole.thinking
        if whole.calls:
            message["tool_calls"] = [_custom_call(c) if c.is_custom else _function_call(c) for c in whole.calls]
        choice = {"message": message, "finish_reason": _FINISH_REASONS[whole.ending]}
        return self._envelope("chat.completion", choice, usage)

    @staticmethod
    def _error_body(problem: Problem) -> dict[str, Any]:
        return {"error": error_object(problem)}


def _event(payload: dict[str, Any]) -> bytes:
    return b"data: %s\n\n" % dump_line(payload)


def _function_call(call: ToolCall) -> dict[str, Any]:
    return {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": as_json(call.arguments)}}


def _custom_call(call: ToolCall) -> dict[str, Any]:
    """Only a whole body can hold one: the calls in a chunk are all functions."""
    return {"id": call.id, "type": "custom", "custom": {"name": call.name, "input": free_text(call)}}


_functions = Functions(Encoder)
stream = _functions.stream
astream = _functions.astream
body = _functions.body
error = _functions.error
