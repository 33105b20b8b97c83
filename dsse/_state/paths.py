"""What a patch's path points at."""

from __future__ import annotations

from functools import lru_cache

from dsse._errors import LimitError
from dsse._names import (
    APPEND,
    BATCH,
    CONTENT,
    DETAIL,
    FRAGMENT_FIELDS,
    FRAGMENTS,
    NAME_FIELDS,
    PROGRESS,
    RESPONSE_FIELDS,
    RESULTS,
    ROOT,
    SET,
    STATUS,
    STRUCTURE,
    UNKNOWN,
    Role,
)
from dsse._scanner.core import MAX_DEPTH, MAX_PATH_CHARACTERS

Step = str | int

# The op that the wire has for a path's role and a value's type. A patch that names such a path needs no mending.
_USUAL_OPS: dict[Role, dict[type, str]] = {
    DETAIL: {str: SET, int: SET, float: SET, bool: SET, list: SET},
    STATUS: {str: SET},
    PROGRESS: {str: SET},
    RESULTS: {list: SET, dict: SET},
    FRAGMENTS: {list: APPEND},
    STRUCTURE: {list: BATCH},
}


class Path:
    """A parsed path. Paths are shared between parsers, and never change."""

    def __init__(self, segments: list[str]) -> None:
        self.segments = segments
        self.text = "/".join(segments)
        self.steps = steps = [_step(segment) for segment in segments]
        self.parents = tuple(steps[:-1])
        self.key = steps[-1] if steps else ""
        self.field = segments[-1] if segments else ""  # the key, in an object
        self.name = "/".join([step if isinstance(step, str) else "*" for step in steps])
        position = steps[2] if len(steps) > 2 and steps[:2] == ["response", "fragments"] else None
        self.position = position if isinstance(position, int) else None  # of the fragment that it goes through
        self.role = _role(steps, self.position)
        self.is_field = len(steps) <= (2 if self.position is None else 4)  # and not something inside the field
        self.is_beside_text = self.is_field and self.role in (DETAIL, PROGRESS, RESULTS)
        self.usual_ops = _USUAL_OPS.get(self.role, {}) if self.is_field else {}
        self.is_name = self.key in NAME_FIELDS
        self.may_be_alias = self.text == "response/content"  # for the last fragment's, where there are fragments
        # Whether a patch that fails here leaves the text or the ending in doubt.
        self.is_vital = self.role in (STRUCTURE, FRAGMENTS, CONTENT, STATUS)


def _step(segment: str) -> Step:
    digits = segment.removeprefix("-")
    return int(segment) if digits.isascii() and digits.isdigit() and len(digits) < 19 else segment


def _role(steps: list[Step], position: int | None) -> Role:
    if not steps:
        return ROOT
    if steps[0] != "response":
        return UNKNOWN
    if len(steps) == (1 if position is None else 3):
        return STRUCTURE
    if position is None:
        return RESPONSE_FIELDS.get(str(steps[1]), UNKNOWN)
    return FRAGMENT_FIELDS.get(str(steps[3]), UNKNOWN)


@lru_cache(maxsize=512)
def path_to(text: str, base: str = "") -> Path:
    """Parses a path that is relative to `base`. A known field of the response may be named by itself."""
    if len(base) + len(text) > MAX_PATH_CHARACTERS:
        raise LimitError(f"a path is longer than {MAX_PATH_CHARACTERS} characters")
    segments = [segment for segment in f"{base}/{text}".split("/") if segment]
    if segments and segments[0] in RESPONSE_FIELDS:
        segments.insert(0, "response")
    elif segments[:2] == ["response", "response"]:  # a full path in a batch whose base was implied
        del segments[0]
    if len(segments) > MAX_DEPTH:
        raise LimitError(f"a path has more than {MAX_DEPTH} segments")
    return Path(segments)


AT_ROOT = path_to("")
AT_RESPONSE = path_to("response")
AT_FRAGMENTS = path_to("response/fragments")
AT_LAST_FRAGMENT = path_to("response/fragments/-1")
AT_LAST_CONTENT = path_to("response/fragments/-1/content")
