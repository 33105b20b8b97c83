"""Decides what each frame is. The scanner calls it for everything that misses the hot path."""

from __future__ import annotations

from contextlib import suppress

import orjson

from dsse import _endings, _upstream
from dsse._citations import check_markers
from dsse._deltas import Delivery
from dsse._errors import BrokenStreamError, LimitError
from dsse._patches import FRESH_SCOPE, Patcher
from dsse._record import Record, as_id
from dsse._reply import Reply
from dsse._reports import Reporter
from dsse._rounds import Round

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dsse._record import UnknownKind
    from dsse._scanner import Meter, Outbox

_IGNORED_EVENTS = frozenset(["update_file", "update_parent_message", "auto_tts_capability", "check_client_update"])


class Reader:
    __slots__ = (
        *("delivery", "is_last_round", "max_event_bytes", "outbox", "patcher", "record", "reply", "reporter", "round"),
    )
    round: Round

    def __init__(self, outbox: Outbox, meter: Meter, markers: str, max_event_bytes: int) -> None:
        check_markers(markers)
        self.outbox = outbox
        self.max_event_bytes = max_event_bytes
        self.is_last_round = False  # true if nobody holds the parser, so that nothing can be continued
        self.record = record = Record()
        self.reply = Reply(record)
        self.reporter = reporter = Reporter(record, outbox, meter)
        self.delivery = Delivery(reporter, markers)
        self.patcher = Patcher(self.delivery)

    def begin(self, http_status: int) -> None:
        self.round = Round(self.reporter, http_status)
        self.record.ended = self.record.closed = False

    def frame(self, name: str | None, payload: dict[str, Any]) -> None:
        if name is not None and name != "delta":
            self._event(name, payload)
        elif (value := payload.get("v")) is not None or "v" in payload or "p" in payload or "o" in payload:
            self.round.has_patch = True
            if type(value) is dict and type(value.get("response")) is dict and not payload.get("p"):
                self._snapshot(value)
            else:
                self.patcher.apply(payload)
        elif payload:
            self._unnamed(payload)

    def text_payload(self, name: str | None, payload: bytes) -> None:
        """Takes a terminated payload that is no JSON object."""
        if payload == b"[DONE]":
            self.record.closed = True
            self.round.note_foreign(payload)
        elif payload:
            self.round.not_a_frame(payload, b"data" if name is None else name.encode(errors="replace"))
        elif name is not None:
            self.frame(name, {})

    def stray(self, line: bytes, terminated: bool) -> None:
        frame = self.round.stray(line, terminated, self.max_event_bytes)
        if frame is not None:
            self.outbox.aim(None)
            self.frame(None, frame)

    def unfinished(self, payload: bytes) -> None:
        """Takes the data of the event that the round stopped in."""
        self.round.cut(payload)

    def end(self, interrupted: bool) -> None:
        record = self.record
        if record.fatal is None:
            try:
                if self.round.document is not None and (frame := self.round.close_document(False)) is not None:
                    self.frame(None, frame)
            except BrokenStreamError as error:
                self.halt(error)
            self.round.judge(interrupted, self.delivery.has_snapshot)
        record.ended = True
        self.patcher.scope = FRESH_SCOPE
        if self.delivery.resolver is not None and (self.is_last_round or not _endings.can_continue(record)):
            self.delivery.release_held()

    def halt(self, error: BrokenStreamError | None) -> None:
        record = self.record
        if error is None:
            record.fatal = record.fatal or "an exception interrupted the parser, so part of the input was not read"
            return
        record.fatal = f"line {self.reporter.meter.line}: {error}"
        record.over_limit = isinstance(error, LimitError)
        with suppress(LimitError):  # the patches of a batch that came before the fault
            if self.delivery.unsettled:
                self.delivery.settle()

    def _snapshot(self, root: dict[str, Any]) -> None:
        self._check_same_reply(root["response"].get("message_id"))
        self.delivery.snapshot(root)
        self._start()

    def _start(self) -> None:
        self.patcher.scope = FRESH_SCOPE
        self.round.has_start = True
        self.round.in_headers = False
        self.record.closed = False

    def _check_same_reply(self, message_id: object) -> None:
        if self.delivery.has_snapshot:
            old, new = self.record.message_id, as_id(message_id)
            if old is not None and new is not None and old != new:
                raise BrokenStreamError(
                    f"a second reply began: expected message {old!r:.80}, got {new!r:.80}; use a Parser for each reply"
                )

    def _event(self, name: str, payload: dict[str, Any]) -> None:
        record = self.record
        if name == "update_session":
            self.round.has_session_update = True
        elif name == "close" or name == "finish":
            record.closed = True
        elif name == "ready":
            self._ready(payload)
        elif name == "title":
            if type(title := payload.get("content")) is str:
                record.title = title
                self.outbox.send("title", title)
        elif name == "hint" or name == "toast":
            self._hint(payload)
        elif name not in _IGNORED_EVENTS:
            self._unknown_frame("event", name, payload)
            return
        self.round.has_event = True

    def _ready(self, payload: dict[str, Any]) -> None:
        record = self.record
        message_id = payload.get("response_message_id")
        self._check_same_reply(message_id)
        record.ready_id = as_id(message_id, record.ready_id)
        record.ready_parent_id = as_id(payload.get("request_message_id"), record.ready_parent_id)
        self._start()
        self.outbox.send("ready", payload)

    def _hint(self, payload: dict[str, Any]) -> None:
        if payload.get("type") == "error":
            self.record.failure = self.round.failure = _upstream.failure_in_hint(payload)
        elif type(tip := payload.get("content")) is str and tip:
            self.record.hints.append(tip)
            self.outbox.send("tip", tip)

    def _unnamed(self, payload: dict[str, Any]) -> None:
        """Knows a payload by its shape, for recordings that have lost the event names."""
        if name := _event_by_shape(payload):
            self._event(name, payload)
        elif snapshot := _upstream.ended_reply_in(payload):
            self._snapshot(snapshot)
        elif failure := _upstream.failure_in_body(payload):
            self.record.failure = self.round.failure = failure
            self.round.has_event = True
        elif "code" in payload:  # the success of some other request, such as an upload
            self.round.note_foreign(orjson.dumps(payload))
        else:
            self.round.has_choices |= "choices" in payload
            self._unknown_frame("payload", "choices" if "choices" in payload else ",".join(payload)[:64], payload)

    def _unknown_frame(self, what: UnknownKind, name: str, payload: dict[str, Any]) -> None:
        if self.round.wants_sample():
            self.round.note_foreign(orjson.dumps(payload))
        self.reporter.unknown(what, name, payload)


def _event_by_shape(payload: dict[str, Any]) -> str | None:
    if "response_message_id" in payload or "request_message_id" in payload:
        return "ready"
    if "click_behavior" in payload or "auto_resume" in payload:
        return "close"
    if payload.get("type") == "error":
        return "hint"
    if len(payload) == 1:
        ((key, value),) = payload.items()
        if key == "event" and type(value) is str:
            return value
        return {"content": "title", "updated_at": "update_session"}.get(key)
    return None
