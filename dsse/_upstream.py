"""Reads DeepSeek's error hints, and the JSON bodies that it sends instead of a stream."""

from __future__ import annotations

import orjson

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def failure_in_hint(hint: dict[str, Any]) -> tuple[str, str, Any]:
    code, message, _ = failure_in_body(hint) or ("", "", None)
    return _words(hint.get("finish_reason")) or code, _words(hint.get("content")) or message, hint


def failure_in_body(body: dict[str, Any]) -> tuple[str, str, Any] | None:
    """Returns the reason, the message and the payload, if this is one of the JSON error bodies."""
    data, error = body.get("data"), body.get("error")
    if body.get("code") not in (None, 0, "0"):
        return _words(body["code"]), _words(body.get("msg") or body.get("message")), body
    if type(data) is dict and data.get("biz_code") not in (None, 0, "0"):
        return _words(data["biz_code"]), _words(data.get("biz_msg")), body
    if type(error) is dict:
        return _words(error.get("code")), _words(error.get("message")), body
    if error or "detail" in body:
        return "", _words(error or body["detail"]), body
    return None


def ended_reply_in(body: dict[str, Any]) -> dict[str, Any] | None:
    """A resume of a reply that has already ended gets biz_code 22 and a snapshot, and no stream."""
    data = body.get("data")
    if type(data) is dict and data.get("biz_code") == 22:
        snapshot = data.get("biz_data")
        if type(snapshot) is dict and type(snapshot.get("response")) is dict:
            return snapshot
    return None


def _words(value: object) -> str:
    return "" if value is None else value if type(value) is str else orjson.dumps(value).decode()
