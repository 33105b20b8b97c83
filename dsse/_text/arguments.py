"""Turns the text of a call's values into Python's. Nothing is ever repaired."""

from __future__ import annotations

import json
from typing import Any

from dsse._scanner.core import Budget, spend_json
from dsse._text.definitions import JSON_TYPES


def _without_two_values(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs) and any(fields[key] != value for key, value in pairs):
        raise ValueError("a key has two values")
    return fields


# Not orjson: it rounds long integers, refuses raw line ends, and cannot stop at the end of a value.
_DECODER = json.JSONDecoder(strict=False, object_pairs_hook=_without_two_values)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def as_json(value: object) -> str:
    return _ENCODER.encode(value)


def decode(text: str, budget: Budget) -> Any:
    """Raises ValueError unless the whole text is JSON."""
    if text.lstrip().startswith(("{", "[")):
        spend_json(text.encode(errors="surrogatepass"), 0, budget)
    return _portable(_DECODER.decode(text))


def _portable(value: Any) -> Any:
    """The decoder takes NaN and half a surrogate pair, which no client could be sent."""
    as_json(value).encode()
    return value


class Objects:
    """Decodes the JSON objects that stand in one text, from first to last."""

    def __init__(self, text: str, budget: Budget) -> None:
        self._text = text
        self._budget = budget
        self._encoded = b""
        self._start = self._start_in_bytes = 0
        self.end = 0  # of the last object

    def decode_at(self, start: int) -> dict[str, Any]:
        """`start` is at a "{". Raises ValueError."""
        self._encoded = self._encoded or self._text.encode(errors="surrogatepass")
        self._start_in_bytes += len(self._text[self._start : start].encode(errors="surrogatepass"))
        self._start = start
        spend_json(self._encoded, self._start_in_bytes, self._budget)
        fields, self.end = _DECODER.raw_decode(self._text, start)
        return _portable(fields)  # type: ignore[no-any-return]


def typed(raw: str, allowed: set[str], string: str | None, budget: Budget) -> Any:
    """A value's type is the schema's, else that of `string=`, else JSON if it parses. What does not stays text."""
    may_be_text = not allowed or "string" in allowed
    if (may_be_text and string == "true") or (allowed == {"string"} and (string != "false" or raw[:1] != '"')):
        return raw
    try:
        value = decode(raw, budget)
    except ValueError:
        return raw
    if "string" not in allowed:
        return value
    is_meant = string == "false" if type(value) is str else JSON_TYPES[type(value)] in allowed
    return value if is_meant else raw
