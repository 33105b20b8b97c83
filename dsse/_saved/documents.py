"""Decodes a saved JSON document, and reads its fields without trusting their types."""

from __future__ import annotations

import json
from typing import Any

from dsse._errors import BrokenStreamError, LimitError
from dsse._state.tree import id_in

# A list or an object takes a hundred times the memory of its brackets. Real files have one in 40 bytes or more.
_FREE_CONTAINERS = 300_000
_BYTES_A_CONTAINER = 24
_ALL_BUT_QUOTES_AND_OPENINGS = bytes(set(range(256)) - set(b'"[{'))


def decode(data: bytes, what: str) -> Any:
    """Unlike orjson, `json` takes a BOM, and the lone surrogates that browsers write for other traffic."""
    allowed = _FREE_CONTAINERS + len(data) // _BYTES_A_CONTAINER
    if len(data) > allowed and data.count(b"{") + data.count(b"[") > allowed and _count_containers(data) > allowed:
        raise LimitError(f"{what} holds more than {allowed:,} lists and objects")
    try:
        return json.loads(data)
    except UnicodeDecodeError as error:
        cause = f"is not UTF-8 at byte {error.start:,}; save it as UTF-8"
    except ValueError as error:
        cause = f"is not valid JSON ({error}); it was cut short or edited, so save it again"
    except RecursionError:
        cause = "is nested too deeply"
    raise BrokenStreamError(f"{what} {cause}")  # out here, since those errors hold the whole document


def _count_containers(data: bytes) -> int:
    marks = data.replace(b"\\\\", b"").replace(b'\\"', b"").translate(None, _ALL_BUT_QUOTES_AND_OPENINGS)
    return sum(map(len, marks.replace(b'""', b"").split(b'"')[::2]))


def object_at(node: object, key: str) -> dict[str, Any]:
    value = node.get(key) if type(node) is dict else None
    return value if type(value) is dict else {}


def list_at(node: dict[str, Any], key: str) -> list[Any]:
    value = node.get(key)
    return value if type(value) is list else []


def id_at(node: dict[str, Any], key: str) -> int | str | None:
    """A tool that keeps a column with nulls as floats writes 2 as 2.0."""
    value = node.get(key)
    return int(value) if type(value) is float and value.is_integer() else id_in(value)


def text_at(node: dict[str, Any], key: str) -> str | None:
    """A lone surrogate is replaced, as no one could write it out."""
    value = node.get(key)
    return value.encode(errors="replace").decode() if type(value) is str else None
