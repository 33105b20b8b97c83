"""What every format sends for a reply: how it ends, its calls, and where its reasoning goes."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal, cast

from dsse._errors import Error
from dsse._reply.outcome import is_paused
from dsse._reply.reply import Reply, record_of
from dsse._text.arguments import as_json
from dsse._text.calls import ToolCall
from dsse._text.definitions import CUSTOM_INPUT
from dsse._text.markers import Markers
from dsse._text.visible import visible_thinking

Thinking = Literal["field", "tags", "omit"]
Ending = Literal["answered", "called_tools", "filtered", "paused"]
Arguments = str | dict[str, Any]
GivenCall = ToolCall | tuple[str, str, Arguments]
Usage = Mapping[str, Any] | Callable[[Reply], Mapping[str, Any] | None] | None

OPEN_TAG, CLOSE_TAG = "<think>", "</think>"


@dataclass(frozen=True, slots=True)
class Whole:
    """A whole reply, with the policy applied."""

    ending: Ending
    text: str = ""
    thinking: str = ""
    refusal: str | None = None
    calls: tuple[ToolCall, ...] = ()


def check_thinking(thinking: str) -> None:
    if thinking not in ("field", "tags", "omit"):
        raise ValueError(f"thinking must be 'field', 'tags' or 'omit', not {thinking!r}")


def without_closing_tag(reasoning: str) -> str:
    """Only the last character changes, so this also works when the rest of the tag has been sent."""
    return reasoning.replace(CLOSE_TAG, "</think&gt;")


def ending_of(reply: Reply, *, has_calls: bool = False, stopped: bool = False) -> Ending | None:
    """Returns None if the client is to get an error. `stopped` says that the caller wanted no more of the reply."""
    outcome = reply.outcome
    if outcome == "finished" or (stopped and outcome in ("streaming", "truncated", "incomplete")):
        return "called_tools" if has_calls else "answered"
    if outcome == "filtered":
        return "filtered"
    return "paused" if outcome == "incomplete" and is_paused(record_of(reply)) else None


def error_of(reply: Reply) -> Error:
    """Every reply that has no ending has an error."""
    return cast(Error, reply.error)


def usage_of(usage: Usage, reply: Reply) -> Mapping[str, Any] | None:
    return usage(reply) if callable(usage) else usage


def as_call(given: GivenCall) -> ToolCall:
    if isinstance(given, ToolCall):
        return replace(given, arguments=as_arguments(given.arguments, given.name))
    call_id, name, arguments = given
    return ToolCall(call_id, name, as_arguments(arguments, name))


def as_arguments(given: Arguments, name: str) -> dict[str, Any]:
    try:
        arguments = json.loads(given or "{}") if isinstance(given, str) else given
        as_json(arguments).encode()  # no client could be sent NaN, or half a surrogate pair
    except (TypeError, ValueError, RecursionError) as error:
        raise ValueError(f"the arguments of {name!r:.80} are not valid JSON: {error}") from None
    if not isinstance(arguments, dict):
        raise ValueError(f"the arguments of {name!r:.80} must be a JSON object, not {given!r:.80}")
    return arguments


def free_text(call: ToolCall) -> str:
    """Anything but the one parameter that a custom tool has goes out as JSON, for the client to complain of."""
    text = call.arguments.get(CUSTOM_INPUT)
    return text if isinstance(text, str) and len(call.arguments) == 1 else as_json(call.arguments)


def whole_of(reply: Reply, markers: Markers, thinking: Thinking, given: Iterable[GivenCall], text: str | None) -> Whole:
    calls = tuple(map(as_call, given)) or tuple(reply.tool_calls)
    ending = ending_of(reply, has_calls=bool(calls))
    if ending is None:
        raise error_of(reply)
    if text is None:
        text = reply.render(markers)
    if ending == "filtered":
        return Whole(ending, refusal=reply.refusal)
    reasoning = "" if thinking == "omit" else visible_thinking(record_of(reply).shown.index, markers)
    if thinking == "tags" and reasoning:
        text, reasoning = OPEN_TAG + without_closing_tag(reasoning) + CLOSE_TAG + text, ""
    return Whole(ending, text, reasoning, calls=calls)
