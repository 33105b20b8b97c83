"""Reads the payloads that are no patches: error hints, the JSON bodies that come instead of a stream, and events
that have lost their names."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import orjson

from dsse._names import ALREADY_ENDED_CODE, EVENTS_BY_KEY, EVENTS_BY_ONLY_KEY


@dataclass(frozen=True, slots=True)
class Failure:
    """What DeepSeek said: a stable name, its own wording, and the JSON that they came in. Any may be missing."""

    reason: str = ""
    message: str = ""
    payload: Any = None
    http_status: int | None = None


def event_by_shape(payload: dict[str, Any]) -> str | None:
    for key, name in EVENTS_BY_KEY.items():
        if key in payload:
            return name
    if is_error_hint(payload):
        return "hint"
    if len(payload) != 1:
        return None
    ((key, value),) = payload.items()
    return value if key == "event" and type(value) is str else EVENTS_BY_ONLY_KEY.get(key)


def is_error_hint(hint: dict[str, Any]) -> bool:
    kind = hint.get("type")
    return kind == "error" or (kind is None and bool(hint.get("finish_reason")))


def failure_in_hint(hint: dict[str, Any]) -> Failure:
    body = failure_in_body(hint) or Failure()
    message = _words(hint.get("content")) or body.message or _words(hint.get("message"))
    return Failure(_words(hint.get("finish_reason")) or body.reason, message, hint)


def failure_in_body(body: dict[str, Any]) -> Failure | None:
    """Returns None unless this is one of the JSON error bodies."""
    data, error = body.get("data"), body.get("error")
    if body.get("code") not in (None, 0, "0"):
        return Failure(_words(body["code"]), _words(body.get("msg") or body.get("message")), body)
    if type(data) is dict and data.get("biz_code") not in (None, 0, "0"):
        return Failure(_words(data["biz_code"]), _words(data.get("biz_msg")), body)
    if type(error) is dict:
        return Failure(_words(error.get("code")), _words(error.get("message")), body)
    if error or "detail" in body:
        return Failure("", _words(error or body["detail"]), body)
    return None


def ended_reply_in(body: dict[str, Any]) -> dict[str, Any] | None:
    """A resume of a reply that has already ended gets a snapshot, and no stream."""
    data = body.get("data")
    if type(data) is dict and data.get("biz_code") == ALREADY_ENDED_CODE:
        snapshot = data.get("biz_data")
        if type(snapshot) is dict and type(snapshot.get("response")) is dict:
            return snapshot
    return None


def _words(value: object) -> str:
    return "" if value is None else value if type(value) is str else orjson.dumps(value).decode()
