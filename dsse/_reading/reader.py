"""Decides what each frame is, and writes the record. The scanner calls it for everything that misses the hot path."""

from __future__ import annotations

from functools import partial

from dsse._errors import BrokenStreamError, LimitError
from dsse._names import ANSWER, EVENTS, FINISHED, THINKING
from dsse._reading.delivery import Delivery
from dsse._reading.identity import check_same_id, check_same_text
from dsse._reading.logs import log_unknown
from dsse._reading.round import Frame, Round
from dsse._reading.trace import Trace
from dsse._reply.outcome import can_continue
from dsse._reply.record import NO_MESSAGE, Fault, Rank, Record
from dsse._reply.reply import Reply
from dsse._scanner.core import MAX_UNKNOWN_NAMES, Budget, Outbox
from dsse._state import events
from dsse._state.changes import Finding, Lost, Unknown
from dsse._state.events import Failure
from dsse._state.mending import Write
from dsse._state.message import Message
from dsse._state.patches import Scope
from dsse._state.tree import id_in

_NO_START = "the start is missing: patches came with no `ready` or snapshot, as when a response is read from its middle"


class Reader:
    round: Round
    _scope: Scope

    def __init__(self, delivery: Delivery, outbox: Outbox, budget: Budget, trace: Trace | None) -> None:
        self.record = Record(delivery.shown)
        self.reply = Reply(self.record)
        self.has_begun = False
        self._delivery = delivery
        self._outbox = outbox
        self._budget = budget
        self._trace = trace
        self._has_snapshot = False

    # What the scanner calls.

    def begin(self, http_status: int) -> None:
        self.round = Round(self._budget, http_status)
        self._scope = Scope(None, None if self._trace is None else self._trace.paths)
        self.has_begun = True
        self.record.ended = self.record.closed = False

    def frame(self, name: str | None, payload: Frame) -> bool:
        """Returns whether the frame was a token, so that bare tokens after it go the same way."""
        if self._trace is not None:
            self._trace.events.append(name or "message")
        if name is not None and EVENTS.get(name) != "patch":
            self._event(name, payload)
        elif "v" in payload or "p" in payload or "o" in payload:
            if "patch" not in self.round.signs:
                self.round.note("patch")
            value = payload.get("v")
            if type(value) is dict and type(value.get("response")) is dict and not payload.get("p"):
                self._snapshot(value)
                return False
            message = self.record.message
            if message is NO_MESSAGE:
                message = self._adopt(Message({"response": {}}, self._budget))
            is_token = self._scope.apply(payload, message)
            if message.changes or message.findings:
                self._settle()
            return is_token
        elif payload:
            self._unnamed(payload)
        return False

    def inherit(self, shortcut: Write) -> None:
        self._scope.resume(shortcut)
        if "patch" not in self.round.signs:
            self.round.note("patch")

    def text_payload(self, name: str | None, payload: bytes) -> None:
        """Takes a terminated payload that is no JSON object."""
        if payload == b"[DONE]":
            self._budget.spend_items(1)
            self.record.closed = True
            self.round.note_foreign(payload)
        elif payload:
            self._take(self.round.not_a_frame(payload, name))
        else:
            self._budget.spend_items(1)
            self.frame(name, {})

    def stray(self, line: bytes, *, terminated: bool) -> None:
        self._take(self.round.stray(line, terminated=terminated))

    def unfinished(self, name: str | None, payload: bytes) -> None:
        """Takes the data of the event that the round stopped in."""
        self._take(self.round.cut(payload))

    def end(self, *, interrupted: bool, has_heartbeat: bool) -> None:
        record = self.record
        if record.fault is None or record.fault.rank < Rank.FATAL:
            try:
                self._take(self.round.close_document(terminated=False))
            except BrokenStreamError as error:
                self.halt(error)
            fault = self.round.judge(is_damaged=record.is_damaged, may_be_empty=interrupted or has_heartbeat)
            if fault is not None:
                self._blame(fault)
            elif self.round.is_stream():
                self._check_start()
        record.ended = True
        self._delivery.leave_hot_path()
        if not can_continue(record):
            self._delivery.release_held()

    def halt(self, error: BrokenStreamError | None) -> None:
        if error is None:
            self._blame(Fault(Rank.FATAL, "an exception interrupted the parser, so part of the input was not read"))
            return
        rank = Rank.LIMIT if isinstance(error, LimitError) else Rank.FATAL
        self._blame(Fault(rank, f"line {self._budget.line}: {error}"))
        if self.record.message is not NO_MESSAGE:
            self._settle()  # the patches of a batch that came before the fault

    def close(self) -> None:
        self._delivery.release_held()

    def is_healthy(self, *, has_heartbeat: bool) -> bool:
        return False

    def forgives(self, error: Exception) -> bool:
        return False

    # Patches.

    def _snapshot(self, root: Frame) -> None:
        record = self.record
        if self._has_snapshot:
            check_same_id(record, root["response"].get("message_id"))
        message = Message(root, self._budget)
        message.check_size()
        if self._has_snapshot:
            check_same_text(record, self._delivery.sent_text(), message.index)
        self._has_snapshot = True
        record.fault = None
        if self._trace is not None:
            self._trace.snapshots += 1
        self._adopt(message)
        self._start()

    def _adopt(self, message: Message) -> Message:
        self.record.message = message
        if self._trace is not None:
            self._trace.message = message
        self._settle(is_snapshot=True)
        return message

    def _start(self) -> None:
        self._scope = Scope(None, None if self._trace is None else self._trace.paths)
        self.round.note("start")
        self.record.closed = False

    def _settle(self, *, is_snapshot: bool = False) -> None:
        """Acts on what the last frame did to the message."""
        message, delivery = self.record.message, self._delivery
        if message.findings:
            for finding in message.take_findings():
                self._take(finding)
        changes = message.take_changes()
        delivery.deliver(changes, message, is_snapshot=is_snapshot)
        if delivery.notices.unknown:
            for unknown in delivery.notices.take_unknown():
                self._remember(unknown)
        if "status" in changes or "rewrite" in changes:
            status = self.record.status
            if status == FINISHED:
                delivery.release_held()
            delivery.send_status(status)

    def _check_start(self) -> None:
        """Mocks leave the start out, but they have no `update_session`, and no snapshot in an earlier round."""
        signs, index = self.round.signs, self.record.message.index
        if "start" not in signs and ("session" in signs or (self._has_snapshot and "patch" in signs)):
            if not self.record.is_damaged and (index.has_text(ANSWER) or index.has_text(THINKING)):
                self._blame(Fault(Rank.DAMAGE, _NO_START))

    # Events.

    def _event(self, name: str, payload: Frame) -> None:
        role, record = EVENTS.get(name), self.record
        if role is None or role == "patch":
            self.round.note_foreign(payload)
            self._take(Unknown("event", name, payload))
            return
        if role == "close" or role == "finish":
            record.closed = True
        elif role == "ready":
            self._ready(payload)
        elif role == "title":
            if type(title := payload.get("content")) is str:
                record.title = title
                self._outbox.send("title", title)
        elif role == "hint" or role == "toast":
            self._hint(payload)
        self.round.note("session" if role == "session" else "event")

    def _ready(self, payload: Frame) -> None:
        record, message_id = self.record, payload.get("response_message_id")
        if self._has_snapshot:
            check_same_id(record, message_id)
        record.ready_id = id_in(message_id, record.ready_id)
        record.ready_parent_id = id_in(payload.get("request_message_id"), record.ready_parent_id)
        self._start()
        self._outbox.send("ready", payload)

    def _hint(self, payload: Frame) -> None:
        if events.is_error_hint(payload):
            self._fail(events.failure_in_hint(payload))
        elif type(tip := payload.get("content")) is str and tip:
            self.record.hints.append(tip)
            self._outbox.send("tip", tip)

    def _unnamed(self, payload: Frame) -> None:
        """Knows a payload by its shape, for recordings that have lost the event names."""
        if name := events.event_by_shape(payload):
            self._event(name, payload)
        elif snapshot := events.ended_reply_in(payload):
            self._snapshot(snapshot)
        elif failure := events.failure_in_body(payload):
            self._fail(failure)
            self.round.note("event")
        else:
            self.round.note_foreign(payload)
            if "code" in payload:  # the success of some other request, such as an upload
                return
            if "choices" in payload:
                self.round.note("choices")
            self._take(Unknown("payload", "choices" if "choices" in payload else ",".join(payload)[:64], payload))

    # Findings and faults.

    def _take(self, found: Frame | Finding | None) -> None:
        if found is None:
            return
        if isinstance(found, Unknown):
            self._outbox.send("unknown", found)
            self._remember(found)
        elif not isinstance(found, Lost):
            self.frame(None, found)
        elif not self.record.is_damaged:  # the first is the one to look for
            self._blame(Fault(Rank.DAMAGE, f"a frame was lost at line {self._budget.line}: {found.cause}"))

    def _remember(self, unknown: Unknown) -> None:
        seen = self.record.unknown
        if (unknown.what, unknown.name) not in seen and len(seen) < MAX_UNKNOWN_NAMES:
            seen[unknown.what, unknown.name] = unknown
            self._outbox.defer(partial(log_unknown, unknown))

    def _fail(self, failure: Failure) -> None:
        self.round.note_failure(failure)
        self._blame(Fault(Rank.FAILURE, failure))

    def _blame(self, fault: Fault) -> None:
        old = self.record.fault
        if old is None or (old.rank <= fault.rank and old.rank < Rank.FATAL):
            self.record.fault = fault
