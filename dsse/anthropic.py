"""Writes a DeepSeek reply in the format of Anthropic's messages."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from dsse._encoding.encoder import TOKEN, BaseEncoder, Channel, named_event, template_of
from dsse._encoding.functions import Functions
from dsse._encoding.policy import Ending, Whole
from dsse._encoding.problems import Problem
from dsse._scanner.core import Template, plain_copy
from dsse._text.arguments import as_json
from dsse._text.calls import ToolCall

__all__ = ["Encoder", "astream", "body", "error", "stream"]

_STOP_REASONS = {"answered": "end_turn", "called_tools": "tool_use", "filtered": "refusal", "paused": "max_tokens"}
_SIGNATURE = "unsigned"  # a placeholder: with none, LiteLLM drops the block, and LangChain sends back an invalid one


class Encoder(BaseEncoder):
    """Turns deltas into message events: call `encode` for each, then `end`.

    `thinking` is "field" (a thinking block), "tags" (`<think>` in the text) or "omit".
    """

    _index = -1  # of the last content block

    def _message(self, content: list[Any], stop: dict[str, Any], usage: Mapping[str, Any] | None) -> dict[str, Any]:
        head = {"id": f"msg_{self._id}", "type": "message", "role": "assistant", "model": self._model}
        return head | {"content": content, **stop, "usage": _usage(usage)}

    def _start_block(self, block: dict[str, Any]) -> bytes:
        self._index += 1
        return named_event("content_block_start", index=self._index, content_block=block)

    def _delta(self, **delta: str) -> bytes:
        return named_event("content_block_delta", index=self._index, delta=delta)

    def _stop_block(self) -> bytes:
        return named_event("content_block_stop", index=self._index)

    def _start(self) -> bytes:
        message = self._message([], {"stop_reason": None, "stop_sequence": None}, None)
        return named_event("message_start", message=message)

    def _ping(self) -> bytes:
        return named_event("ping")

    def _open(self, channel: Channel) -> bytes:
        return self._start_block(_block(channel, "", signature=""))

    def _token_template(self, channel: Channel) -> Template:
        return template_of(self._delta(type=f"{channel}_delta", **{channel: TOKEN}))

    def _close(self, channel: Channel, template: Template, *, is_whole: bool) -> bytes:
        signature = self._delta(type="signature_delta", signature=_SIGNATURE) if channel == "thinking" else b""
        return signature + self._stop_block()

    def _call(self, index: int, call: ToolCall) -> bytes:
        opening = self._start_block(_tool_use(call, {}))
        return opening + self._delta(type="input_json_delta", partial_json=as_json(call.arguments)) + self._stop_block()

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        last = named_event("message_delta", delta=_stop(ending, refusal), usage=_usage(usage))
        return last + named_event("message_stop")

    def _error(self, problem: Problem) -> bytes:
        return named_event("error", error=self._error_body(problem)["error"])

    def _body(self, whole: Whole, usage: Mapping[str, Any] | None) -> dict[str, Any]:
        content = [_block("thinking", whole.thinking)] if whole.thinking else []
        content += [_block("text", whole.text)] if whole.text else []
        content += [_tool_use(call, plain_copy(call.arguments)) for call in whole.calls]
        return self._message(content, _stop(whole.ending, whole.refusal), usage)

    @staticmethod
    def _error_body(problem: Problem) -> dict[str, Any]:
        # By these words, clients know to shorten their context.
        message = f"prompt is too long: {problem.message}" if problem.kind == "too_long" else problem.message
        return {"type": "error", "error": {"type": problem.type, "message": message}}


def _block(channel: Channel, content: str, signature: str = _SIGNATURE) -> dict[str, Any]:
    return {"type": channel, channel: content} | ({"signature": signature} if channel == "thinking" else {})


def _tool_use(call: ToolCall, arguments: dict[str, Any]) -> dict[str, Any]:
    return {"type": "tool_use", "id": call.id, "name": call.name, "input": arguments}


def _stop(ending: Ending, refusal: str | None) -> dict[str, Any]:
    details = {"stop_details": {"type": "refusal", "explanation": refusal}} if ending == "filtered" else {}
    return {"stop_reason": _STOP_REASONS[ending], "stop_sequence": None, **details}


def _usage(usage: Mapping[str, Any] | None) -> dict[str, Any]:
    return {"input_tokens": 0, "output_tokens": 0, **(usage or {})}  # the SDK needs both


_functions = Functions(Encoder)
stream = _functions.stream
astream = _functions.astream
body = _functions.body
error = _functions.error
