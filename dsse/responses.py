"""Writes a DeepSeek reply in the format of OpenAI's Responses API."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any, NamedTuple

from dsse._encoding.encoder import TOKEN, BaseEncoder, Channel, named_event, typed_event
from dsse._encoding.functions import Functions
from dsse._encoding.openai_errors import error_object
from dsse._encoding.policy import Ending, Whole, free_text
from dsse._encoding.problems import Problem
from dsse._scanner.core import Template, dump_line
from dsse._text.arguments import as_json
from dsse._text.calls import ToolCall

__all__ = ["Encoder", "astream", "body", "error", "stream"]

Item = dict[str, Any]


class _Names(NamedTuple):
    """Of a channel's events, and the fields that they have."""

    part_event: str
    text_event: str
    part_fields: dict[str, Any]
    text_fields: dict[str, Any]


# Reasoning goes out as a summary, since Codex and Vercel's AI SDK show nothing for `reasoning_text`.
_NAMES = {
    "thinking": _Names("reasoning_summary_part", "reasoning_summary_text", {"summary_index": 0}, {"summary_index": 0}),
    "text": _Names("content_part", "output_text", {"content_index": 0}, {"content_index": 0, "logprobs": []}),
}
# Codex sends the request again after `rate_limit_exceeded` and `server_error`.
_CODES = {"rate_limit": "rate_limit_exceeded", "too_long": "context_length_exceeded", "bad_request": "invalid_prompt"}
_OTHER_CODE = "server_error"


class Encoder(BaseEncoder):
    """Turns deltas into response events: call `encode` for each, then `end`.

    `thinking` is "field" (a reasoning item), "tags" (`<think>` in the text) or "omit".
    """

    # Codex shows nothing of a refusal part, and repeats a request that is incomplete for `content_filter`.
    _refusal_is_failure = True

    @cached_property
    def _output(self) -> list[Item]:
        """The items that are done."""
        return []

    def _event(self, name: str, /, **fields: Any) -> bytes:
        return typed_event({"type": f"response.{name}", **fields, "sequence_number": self._next_number()})

    def _response(self, status: str, output: list[Item], **fields: Any) -> dict[str, Any]:
        return {
            "id": f"resp_{self._id}",
            "object": "response",
            "created_at": self._created,
            "model": self._model,
            "tools": [],
            "tool_choice": "auto",
            "parallel_tool_calls": True,
            "error": None,
            "incomplete_details": None,
            "usage": None,
            "status": status,
            "output": output,
            **fields,
        }

    def _item_id(self, prefix: str) -> str:
        return f"{prefix}_{self._id}{len(self._output):04x}"

    def _place(self, item: Item) -> dict[str, Any]:
        return {"item_id": item["id"], "output_index": len(self._output)}

    def _text_item(self, channel: Channel, text: str | None, status: str) -> Item:
        parts = [] if text is None else [_part(channel, text)]
        if channel == "thinking":
            return {"id": self._item_id("rs"), "type": "reasoning", "summary": parts}
        return {"id": self._item_id("msg"), "type": "message", "status": status, "role": "assistant", "content": parts}

    def _call_item(self, call: ToolCall) -> Item:
        item = {"call_id": call.id, "name": call.name, "status": "completed"}
        item |= {} if call.namespace is None else {"namespace": call.namespace}
        if call.is_custom:
            return {"id": self._item_id("ctc"), "type": "custom_tool_call", **item, "input": free_text(call)}
        return {"id": self._item_id("fc"), "type": "function_call", **item, "arguments": as_json(call.arguments)}

    def _added(self, item: Item) -> bytes:
        return self._event("output_item.added", output_index=len(self._output), item=item)

    def _done(self, item: Item) -> bytes:
        self._output.append(item)
        return self._event("output_item.done", output_index=len(self._output) - 1, item=item)

    def _start(self) -> bytes:
        return self._event("created", response=self._response("in_progress", [])) + self._ping()

    def _ping(self) -> bytes:
        return self._event("in_progress", response=self._response("in_progress", []))  # Codex does not count a comment

    def _open(self, channel: Channel) -> bytes:
        names, item = _NAMES[channel], self._text_item(channel, None, "in_progress")
        fields = self._place(item) | names.part_fields
        return self._added(item) + self._event(f"{names.part_event}.added", **fields, part=_part(channel, ""))

    def _token_template(self, channel: Channel) -> Template:
        names, place = _NAMES[channel], self._place(self._text_item(channel, None, "in_progress"))
        event = named_event(f"response.{names.text_event}.delta", **place, **names.text_fields, delta=TOKEN)
        before, _, after = event.rpartition(dump_line(TOKEN))
        return Template(before, b',"sequence_number":', after)

    def _close(self, channel: Channel, template: Template, *, is_whole: bool) -> bytes:
        names, text = _NAMES[channel], str(template.text)
        item = self._text_item(channel, text, "completed" if is_whole else "incomplete")
        place = self._place(item)
        events = self._event(f"{names.text_event}.done", **place, **names.text_fields, text=text)
        events += self._event(f"{names.part_event}.done", **place, **names.part_fields, part=_part(channel, text))
        return events + self._done(item)

    def _call(self, index: int, call: ToolCall) -> bytes:
        item = self._call_item(call)
        key, name = ("input", "custom_tool_call_input") if call.is_custom else ("arguments", "function_call_arguments")
        events = self._added(item | {key: "", "status": "in_progress"})
        events += self._event(f"{name}.delta", **self._place(item), delta=item[key])
        named = {} if call.is_custom else {"name": call.name}  # version 2 of the SDK requires it
        events += self._event(f"{name}.done", **self._place(item), **named, **{key: item[key]})
        return events + self._done(item)

    def _finish(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> bytes:
        response = self._last_response(ending, refusal, usage)
        return self._failed(response) if ending == "filtered" else self._event(response["status"], response=response)

    def _last_response(self, ending: Ending, refusal: str | None, usage: Mapping[str, Any] | None) -> dict[str, Any]:
        if ending == "filtered":
            error = {"code": "invalid_prompt", "message": refusal or "DeepSeek's content filter withdrew the answer"}
            return self._response("failed", [], error=error | {"type": "invalid_request_error", "param": None})
        if ending == "paused":
            details = {"reason": "max_output_tokens"}
            return self._response("incomplete", self._output, incomplete_details=details, usage=_usage(usage))
        return self._response("completed", self._output, usage=_usage(usage))

    def _error(self, problem: Problem) -> bytes:
        error = self._error_body(problem)["error"]
        return self._opening() + self._failed(self._response("failed", self._output, error=error))

    def _failed(self, response: dict[str, Any]) -> bytes:
        """Each client finds the message in another of these three places."""
        error = response["error"]
        flat = {"code": error["code"], "message": error["message"], "param": None}
        event = named_event("error", **flat, error=error, sequence_number=self._next_number())
        return event + self._event("failed", response=response)

    def _body(self, whole: Whole, usage: Mapping[str, Any] | None) -> dict[str, Any]:
        status = "incomplete" if whole.ending == "paused" else "completed"
        if whole.thinking:
            self._output.append(self._text_item("thinking", whole.thinking, status))
        if whole.text:
            self._output.append(self._text_item("text", whole.text, status))
        for call in whole.calls:
            self._output.append(self._call_item(call))
        return self._last_response(whole.ending, whole.refusal, usage)

    @staticmethod
    def _error_body(problem: Problem) -> dict[str, Any]:
        return {"error": error_object(problem) | {"code": _CODES.get(problem.kind, _OTHER_CODE)}}


def _part(channel: Channel, text: str) -> dict[str, Any]:
    if channel == "thinking":
        return {"type": "summary_text", "text": text}
    return {"type": "output_text", "text": text, "annotations": [], "logprobs": []}


def _usage(usage: Mapping[str, Any] | None) -> dict[str, Any]:
    """The clients need every one of these fields."""
    counts: dict[str, Any] = {"input_tokens": 0, "output_tokens": 0, **(usage or {})}
    counts.setdefault("total_tokens", counts["input_tokens"] + counts["output_tokens"])
    input_details = {"cached_tokens": 0, "cache_write_tokens": 0, **(counts.get("input_tokens_details") or {})}
    output_details = {"reasoning_tokens": 0, **(counts.get("output_tokens_details") or {})}
    return counts | {"input_tokens_details": input_details, "output_tokens_details": output_details}


_functions = Functions(Encoder)
stream = _functions.stream
astream = _functions.astream
body = _functions.body
error = _functions.error
