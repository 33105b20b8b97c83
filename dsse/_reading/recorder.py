"""The one writer of a reply's record."""

from __future__ import annotations

from functools import partial

from dsse._errors import BrokenStreamError
from dsse._names import BAD_TOOL_CALL, MESSAGE_GONE_REASONS
from dsse._reading.logs import log, log_unknown
from dsse._reading.review import are_same
from dsse._reading.round import Frame
from dsse._reply.outcome import outcome_of, request_for
from dsse._reply.record import Fault, Record
from dsse._scanner.core import MAX_UNKNOWN_NAMES, Outbox
from dsse._state.changes import Unknown
from dsse._state.events import Failure
from dsse._state.message import Message
from dsse._state.tree import id_in
from dsse._text.calls import Sifted


class Recorder:
    __slots__ = ("_outbox", "record")

    def __init__(self, record: Record, outbox: Outbox) -> None:
        self.record = record
        self._outbox = outbox

    def begin_round(self) -> None:
        record = self.record
        record.ended = record.closed = record.refused = False

    def ready(self, payload: Frame) -> None:
        record = self.record
        record.ready_id = id_in(payload.get("response_message_id"), record.ready_id)
        record.ready_parent_id = id_in(payload.get("request_message_id"), record.ready_parent_id)
        self._outbox.send("ready", payload)

    def adopt(self, message: Message, *, is_snapshot: bool) -> None:
        record = self.record
        record.message = message
        if is_snapshot:
            record.fault = None
            record.closed = record.refused = False
            if record.toasts:
                self.turn_toasts_into_tips()

    def closed(self) -> None:
        self.record.closed = True

    def title(self, title: object) -> None:
        if type(title) is str:
            self.record.title = title
            self._outbox.send("title", title)

    def tip(self, tip: object) -> None:
        if type(tip) is str and tip:
            self.record.hints.append(tip)
            self._outbox.send("tip", tip)

    def toast(self, failure: Failure) -> None:
        self.record.toasts.append(failure)

    def turn_toasts_into_tips(self) -> None:
        toasts, self.record.toasts = self.record.toasts, []
        for toast in toasts:
            self.tip(toast.message)

    def unknown(self, unknown: Unknown) -> None:
        seen = self.record.unknown
        if (unknown.what, unknown.name) not in seen and len(seen) < MAX_UNKNOWN_NAMES:
            seen[unknown.what, unknown.name] = unknown
            self._outbox.defer(partial(log_unknown, unknown))

    def blame(self, fault: Fault) -> None:
        record = self.record
        if record.fault is None or (record.fault.rank <= fault.rank and not record.is_halted):
            record.fault = fault

    def calls(self, sifted: Sifted, *, were_sent: bool) -> None:
        record = self.record
        if not are_same(record.calls, sifted.calls):  # else their ids stand
            if were_sent:
                raise BrokenStreamError("the answer's tool calls changed after DeepSeek had finished it")
            record.calls = sifted.calls
        record.call_problem = Failure(BAD_TOOL_CALL, sifted.problem, sifted.markup) if sifted.problem else None
        if sifted.problem and sifted.calls:
            self._outbox.defer(partial(log, "warning", "a tool call after the others was left out: %s", sifted.problem))

    def refuse(self) -> None:
        self.record.refused = True

    def end_round(self, *, has_patch: bool, is_excused: bool) -> None:
        """A response with no patch changes nothing about what is missing. One that merely dropped is excused."""
        record = self.record
        record.ended = True
        if has_patch or outcome_of(record) not in ("failed", "broken"):
            record.next_request, record.refused = request_for(record), False
            return
        record.refused = not is_excused
        cause = record.fault and record.fault.cause
        if record.is_halted or (isinstance(cause, Failure) and cause.reason in MESSAGE_GONE_REASONS):
            record.next_request = None
