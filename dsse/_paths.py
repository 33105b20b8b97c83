"""What a patch's path points at."""

from __future__ import annotations

from functools import lru_cache

from dsse._errors import LimitError
from dsse._scanner import MAX_DEPTH

MAX_PATH_CHARACTERS = 1024

# The roles that a path can have. They are compared by identity.
ROOT = "root"
STRUCTURE = "structure"  # replacing it can change any text: the response, a fragment, a fragment's type or id
FRAGMENTS = "fragments"
CONTENT = "content"  # of a fragment, or of the flat dialect
STATUS = "status"
FRAGMENT_STATUS = "fragment status"
RESULTS = "results"
FLAT_TIPS = "flat tips"
DETAIL = "detail"  # known, with no bearing on the deltas
UNKNOWN = "unknown"

FLAT = -1  # the position of the fields that the flat dialect keeps on `response` itself

_RESPONSE_DETAILS = """
    message_id parent_id model role thinking_enabled search_enabled search_triggered conversation_mode ban_edit
    ban_regenerate incomplete_message auto_continue has_pending_fragment accumulated_token_usage files feedback
    inserted_at extra_search_providers thinking_elapsed_secs search_status
"""
RESPONSE_FIELDS = dict.fromkeys(_RESPONSE_DETAILS.split(), DETAIL) | {
    "fragments": FRAGMENTS,
    "status": STATUS,
    "quasi_status": STATUS,
    "content": CONTENT,
    "thinking_content": CONTENT,
    "search_results": RESULTS,
    "tips": FLAT_TIPS,
}

_FRAGMENT_DETAILS = "references stage_id queries reference elapsed_secs style hide_on_wip"
FRAGMENT_FIELDS = dict.fromkeys(_FRAGMENT_DETAILS.split(), DETAIL) | {
    "id": STRUCTURE,
    "type": STRUCTURE,
    "content": CONTENT,
    "status": FRAGMENT_STATUS,
    "results": RESULTS,
    "result": RESULTS,
}


class Route:
    """A parsed path. Routes are shared between parsers, and never change."""

    __slots__ = ("index", "is_field", "key", "name", "parents", "path", "role", "segments", "steps", "vital")

    def __init__(self, segments: list[str]) -> None:
        self.segments = segments
        self.path = "/".join(segments)
        self.steps = steps = [_step(segment) for segment in segments]
        self.parents = tuple(steps[:-1])
        self.key = steps[-1] if steps else ""
        self.name = "/".join([step if isinstance(step, str) else "*" for step in steps])
        # Which fragment the path goes through, if any.
        index = steps[2] if len(steps) > 2 and steps[:2] == ["response", "fragments"] else None
        self.index = index if isinstance(index, int) else None
        self.role, depth = _role(steps, self.index)
        self.is_field = len(steps) == depth  # as opposed to something inside the field
        # Whether a patch that fails here leaves the text or the ending in doubt.
        self.vital = self.role in (STRUCTURE, FRAGMENTS, CONTENT, STATUS)


def _step(segment: str) -> str | int:
    digits = segment.removeprefix("-")
    return int(segment) if digits.isascii() and digits.isdigit() and len(digits) < 19 else segment


def _role(steps: list[str | int], index: int | None) -> tuple[str, int]:
    """Returns the role, and the length of the path to the field that gives it."""
    if not steps:
        return ROOT, 0
    if steps[0] != "response":
        return UNKNOWN, 1
    if len(steps) == 1:
        return STRUCTURE, 1
    if index is None:
        return RESPONSE_FIELDS.get(str(steps[1]), UNKNOWN), 2
    if len(steps) == 3:
        return STRUCTURE, 3
    return FRAGMENT_FIELDS.get(str(steps[3]), UNKNOWN), 4


@lru_cache(maxsize=512)
def route_to(base: str, path: str) -> Route:
    """Parses `path`, which is relative to `base`."""
    if len(base) + len(path) > MAX_PATH_CHARACTERS:
        raise LimitError(f"a path is longer than {MAX_PATH_CHARACTERS} characters")
    segments = [segment for segment in f"{base}/{path}".split("/") if segment]
    if segments and segments[0] in RESPONSE_FIELDS:
        segments.insert(0, "response")
    elif segments[:2] == ["response", "response"]:  # a full path in a batch whose base was implied
        del segments[0]
    if len(segments) > MAX_DEPTH:
        raise LimitError(f"a path has more than {MAX_DEPTH} segments")
    return Route(segments)


AT_ROOT = route_to("", "")
AT_RESPONSE = route_to("", "response")
AT_FRAGMENTS = route_to("", "response/fragments")
AT_LAST_CONTENT = route_to("", "response/fragments/-1/content")
