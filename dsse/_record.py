"""Everything that is known about a reply, as data. The parser writes it and `Reply` reads it."""

from __future__ import annotations

from dataclasses import dataclass

from dsse._fragments import NO_OUTLINE, Outline
from dsse._scanner import plain_copy
from dsse._tree import string_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Literal

    UnknownKind = Literal["event", "path", "op", "fragment", "payload"]


@dataclass(frozen=True, slots=True)
class Unknown:
    """Something in a stream that dsse does not know. In a path's `name`, each index is `*`."""

    __module__ = "dsse"
    what: UnknownKind
    name: str
    payload: Any = None


class Record:
    __slots__ = (
        *("closed", "damage", "ended", "failure", "fatal", "hints", "outline", "over_limit", "ready_id"),
        *("ready_parent_id", "root", "shown", "title", "unknown", "withdrawn_text", "withdrawn_thinking"),
    )

    def __init__(self) -> None:
        self.root: dict[str, Any] = {}
        self.outline = NO_OUTLINE  # of the tree
        self.shown = NO_OUTLINE  # of the text that was delivered; an older one only while a snapshot lags behind it

        self.ready_id: int | str | None = None
        self.ready_parent_id: int | str | None = None
        self.title: str | None = None
        self.hints: list[str] = []
        self.unknown: dict[tuple[str, str], Unknown] = {}
        self.withdrawn_text = self.withdrawn_thinking = ""

        self.ended = False  # the round is over
        self.closed = False  # `finish`, `close` or `[DONE]` came in it
        self.fatal: str | None = None  # why all further input is ignored
        self.over_limit = False
        self.damage: str | None = None  # why the reply is broken until a snapshot comes
        self.failure: tuple[str, str, Any] | None = None  # DeepSeek's reason, message and payload

    @property
    def status(self) -> str | None:
        status = self.outline.response.get("status")
        return status if type(status) is str else None

    @property
    def message_id(self) -> int | str | None:
        return as_id(self.outline.response.get("message_id"), self.ready_id)

    @property
    def parent_id(self) -> int | str | None:
        return as_id(self.outline.response.get("parent_id"), self.ready_parent_id)


def as_id(value: object, default: int | str | None = None) -> int | str | None:
    return value if type(value) is int else string_in(value) or default


# Users keep pickles, so a reply is stored as plain data under these names and not as our objects.
STORED_VERSION = 1
_STORED_FIELDS = """
    ready_id ready_parent_id title withdrawn_text withdrawn_thinking ended closed fatal over_limit damage failure hints
""".split()  # noqa: SIM905


def store(record: Record) -> dict[str, Any]:
    return {name: plain_copy(getattr(record, name)) for name in _STORED_FIELDS} | {
        "version": STORED_VERSION,
        "state": plain_copy(record.root),
        "shown": None if record.shown is record.outline else plain_copy(record.shown.response),
        "unknown": [(unknown.what, unknown.name, unknown.payload) for unknown in record.unknown.values()],
    }


def restore(stored: dict[str, Any]) -> Record:
    if stored["version"] > STORED_VERSION:
        raise ValueError("this reply was pickled by a newer dsse")
    record = Record()
    for name in _STORED_FIELDS:
        setattr(record, name, stored[name])
    record.root = stored["state"]
    record.outline = Outline(record.root.get("response", {}))
    record.shown = record.outline if stored["shown"] is None else Outline(stored["shown"])
    record.unknown = {(what, name): Unknown(what, name, payload) for what, name, payload in stored["unknown"]}
    return record
