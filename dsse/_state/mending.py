"""Works out what a loose patch means. Proxies, mocks and edited recordings leave things out that the wire has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from dsse._names import (
    ANSWER,
    ANSWER_TYPE,
    APPEND,
    BATCH,
    CONTENT,
    KNOWN_STATUSES,
    OPS,
    PROGRESS,
    SET,
    STATUS,
    THINKING,
)
from dsse._scanner.core import Text
from dsse._state.changes import Lost, Unknown
from dsse._state.message import Message
from dsse._state.paths import AT_FRAGMENTS, AT_LAST_CONTENT, AT_RESPONSE, Path
from dsse._state.tree import MisfitError, describe, find

_PATCH_KEYS = frozenset("pov")
_HOLDS_A_STRING = (str, Text, type(None))


@dataclass(slots=True)
class Write:
    """Where a patch's value goes, and how."""

    path: Path
    op: str


def mend(patch: dict[str, Any], path: Path, op: Any, message: Message, *, follows_batch: bool) -> Write | None:
    """`path` and `op` are what the patch has or inherits. Returns None if there is nothing to write."""
    value, has_path, has_op = patch.get("v"), patch.get("p") is not None, patch.get("o") is not None
    if has_path and type(patch["p"]) is not str:
        message.report(Lost(f"expected a string as the path, got {describe(patch['p'])}"))
        return None
    if type(value) is list and ((op == BATCH and (has_op or not has_path)) or are_patches(value)):
        return Write(path if has_path or follows_batch else AT_RESPONSE, BATCH)
    meant = AT_LAST_CONTENT if path.may_be_alias and message.index.fragments else path
    if type(value) is str and not has_path and (op == BATCH or type(find(message.root, meant)) not in _HOLDS_A_STRING):
        return _stray_token(message)
    if op not in OPS:
        message.report(Unknown("op", op if type(op) is str else describe(op), {"p": path.text, "o": op, "v": value}))
        raise MisfitError("its op is unknown")
    if "v" not in patch:
        if path.is_vital:
            raise MisfitError("it has no value")
        return None
    if path.role in (STATUS, PROGRESS) and type(value) is str and not has_path and value not in KNOWN_STATUSES:
        message.report(Lost(f"{value!r:.60} is no status, so the frame that named its path is missing"))
        return None
    if op != SET and _can_only_be_set(path, op, value, has_op=has_op):
        op = SET
    if op == BATCH:
        raise MisfitError(f"a BATCH holds {describe(value)}, not a list of patches")
    if path.role == CONTENT and path.position == -1 and (value is not None or op == SET):
        _ensure_fragment(message)
    return Write(meant, op)


def are_patches(items: list[Any]) -> bool:
    """The first item decides, so that a damaged one further on is reported as lost."""
    first = items[0] if items else None
    return type(first) is dict and "v" in first and first.keys() <= _PATCH_KEYS


def _can_only_be_set(path: Path, op: str, value: Any, *, has_op: bool) -> bool:
    if type(value) is list and op == APPEND:
        return False
    if path.role == STATUS or path.role == PROGRESS:
        return True
    return not has_op and not path.is_vital and (op == BATCH or type(value) in (int, float, bool))


def _stray_token(message: Message) -> Write | None:
    """A bare string that its path cannot hold is for the last fragment."""
    fragments = message.index.fragments
    if fragments and fragments[-1].kind not in (ANSWER, THINKING):
        message.report(Lost("a token has no path, and the last fragment is neither answer nor reasoning"))
        return None
    _ensure_fragment(message)
    return Write(AT_LAST_CONTENT, APPEND)


def _ensure_fragment(message: Message) -> None:
    if not message.index.fragments:
        message.write(AT_FRAGMENTS, APPEND, [{"type": ANSWER_TYPE, "content": ""}])
