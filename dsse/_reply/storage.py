"""The stored form of a reply. Users keep pickles, so it is plain data under these names, and not our objects."""

from __future__ import annotations

from typing import Any

from dsse._reply.outcome import request_for
from dsse._reply.record import Fault, Rank, Record, Shown
from dsse._scanner.core import Budget, plain_copy
from dsse._state.changes import Unknown
from dsse._state.events import Failure
from dsse._state.fragments import Index
from dsse._state.message import Message
from dsse._text.calls import ToolCall
from dsse._text.tools import restored_tools, stored_tools

VERSION = 2
_PLAIN_FIELDS = ("ready_id", "ready_parent_id", "title", "hints", "ended", "closed", "next_request", "refused")
_FAILURE_FIELDS = ("reason", "message", "payload", "http_status")
_CALL_FIELDS = ("id", "name", "arguments", "namespace", "is_custom")


def store(record: Record) -> dict[str, Any]:
    """Another thread may be parsing, so Python walks nothing that grows: `list` and `plain_copy` hold the GIL."""
    message, shown, fault = record.message, record.shown, record.fault
    stored = _fields(record, _PLAIN_FIELDS) | {
        "version": VERSION,
        "state": message.root,
        "shown": None if shown.index is message.index else shown.index.response,
        "withdrawn_text": shown.withdrawn_text,
        "withdrawn_thinking": shown.withdrawn_thinking,
        "unknown": [(each.what, each.name, each.payload) for each in list(record.unknown.values())],
        "fault": fault and {"rank": fault.rank.name, "cause": _stored_cause(fault.cause)},
        "toasts": [_stored_cause(toast) for toast in list(record.toasts)],
        "tools": record.tools and stored_tools(record.tools),
        "calls": [_fields(call, _CALL_FIELDS) for call in record.calls],
        "call_problem": _stored_cause(record.call_problem),
    }
    return plain_copy(stored)


def restore(stored: dict[str, Any]) -> Record:
    version = stored["version"]
    if version > VERSION:
        raise ValueError("this reply was pickled by a newer dsse")
    if version == 1:
        stored = _from_version_1(stored)
    message, fault = Message(stored["state"], Budget()), stored["fault"]
    shown = message.index if stored["shown"] is None else Index(stored["shown"])
    record = Record(
        Shown(shown, stored["withdrawn_text"], stored["withdrawn_thinking"]),
        tools=stored["tools"] and restored_tools(stored["tools"]),
        message=message,
        unknown={(what, name): Unknown(what, name, payload) for what, name, payload in stored["unknown"]},
        fault=fault and Fault(Rank[fault["rank"]], _restored_cause(fault["cause"])),
        toasts=[Failure(**toast) for toast in stored["toasts"]],
        calls=[ToolCall(**call) for call in stored["calls"]],
        call_problem=stored["call_problem"] and Failure(**stored["call_problem"]),
        **{name: stored[name] for name in _PLAIN_FIELDS},
    )
    if version == 1:
        record.next_request = request_for(record)
    return record


def _from_version_1(stored: dict[str, Any]) -> dict[str, Any]:
    fault = None
    if stored["fatal"]:
        fault = {"rank": "LIMIT" if stored["over_limit"] else "FATAL", "cause": stored["fatal"]}
    elif stored["damage"]:
        fault = {"rank": "DAMAGE", "cause": stored["damage"]}
    elif stored["failure"]:
        fault = {"rank": "FAILURE", "cause": dict(zip(_FAILURE_FIELDS, stored["failure"], strict=False))}
    unset = dict.fromkeys(["next_request", "tools", "call_problem"])
    return stored | unset | {"fault": fault, "refused": False, "toasts": [], "calls": []}


def _fields(holder: object, names: tuple[str, ...]) -> dict[str, Any]:
    return {name: getattr(holder, name) for name in names}


def _stored_cause(cause: str | Failure | None) -> Any:
    return _fields(cause, _FAILURE_FIELDS) if isinstance(cause, Failure) else cause


def _restored_cause(cause: str | dict[str, Any]) -> str | Failure:
    return cause if isinstance(cause, str) else Failure(**cause)
