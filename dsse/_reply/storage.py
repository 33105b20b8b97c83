"""The stored form of a reply. Users keep pickles, so it is plain data under these names, and not our objects."""

from __future__ import annotations

from typing import Any

from dsse._reply.record import Fault, Rank, Record, Shown
from dsse._scanner.core import Budget, plain_copy
from dsse._state.changes import Unknown
from dsse._state.events import Failure
from dsse._state.fragments import Index
from dsse._state.message import Message

VERSION = 1
_PLAIN_FIELDS = ("ready_id", "ready_parent_id", "title", "hints", "ended", "closed")


def store(record: Record) -> dict[str, Any]:
    message, shown, fault = record.message, record.shown, record.fault
    rank, cause = (fault.rank, fault.cause) if fault else (0, None)
    stored = {name: getattr(record, name) for name in _PLAIN_FIELDS} | {
        "version": VERSION,
        "state": message.root,
        "shown": None if shown.index is message.index else shown.index.response,
        "withdrawn_text": shown.withdrawn_text,
        "withdrawn_thinking": shown.withdrawn_thinking,
        "unknown": [(each.what, each.name, each.payload) for each in list(record.unknown.values())],
        "fatal": cause if rank >= Rank.FATAL else None,
        "over_limit": rank == Rank.LIMIT,
        "damage": cause if rank == Rank.DAMAGE else None,
        "failure": (cause.reason, cause.message, cause.payload) if isinstance(cause, Failure) else None,
    }
    return plain_copy(stored)


def restore(stored: dict[str, Any]) -> Record:
    if stored["version"] > VERSION:
        raise ValueError("this reply was pickled by a newer dsse")
    message = Message(stored["state"], Budget())
    shown = message.index if stored["shown"] is None else Index(stored["shown"])
    return Record(
        Shown(shown, stored["withdrawn_text"], stored["withdrawn_thinking"]),
        message,
        unknown={(what, name): Unknown(what, name, payload) for what, name, payload in stored["unknown"]},
        fault=_fault(stored),
        **{name: stored[name] for name in _PLAIN_FIELDS},
    )


def _fault(stored: dict[str, Any]) -> Fault | None:
    if stored["fatal"]:
        return Fault(Rank.LIMIT if stored["over_limit"] else Rank.FATAL, stored["fatal"])
    if stored["damage"]:
        return Fault(Rank.DAMAGE, stored["damage"])
    return Fault(Rank.FAILURE, Failure(*stored["failure"])) if stored["failure"] else None
