"""Decides what each frame is, and hands it on. The scanner calls it for everything that misses the hot path."""

from __future__ import annotations

from contextlib import suppress

from dsse._errors import BrokenStreamError
from dsse._names import EVENTS, FINISHED, EventRole
from dsse._reading.delivery import Delivery
from dsse._reading.identity import check_same_id, check_same_text
from dsse._reading.logs import log
from dsse._reading.recorder import Recorder
from dsse._reading.review import ROOM_FOR_MARKERS, Review
from dsse._reading.round import Frame, Sign
from dsse._reading.trace import Trace
from dsse._reading.trouble import Trouble
from dsse._reply.outcome import FINAL, outcome_of
from dsse._reply.record import NO_MESSAGE, Record
from dsse._reply.reply import Reply
from dsse._scanner.core import Budget, EndOfReply, Outbox
from dsse._state import events
from dsse._state.changes import Finding
from dsse._state.costs import check_size
from dsse._state.events import Failure
from dsse._state.message import Message
from dsse._state.patches import Scope
from dsse._text.tools import Tools


class Reader:
    """With `stops_at_close`, it reads nothing after the `close` of a reply that is final."""

    def __init__(
        self,
        scope: Scope,
        delivery: Delivery,
        outbox: Outbox,
        budget: Budget,
        tools: Tools | None,
        trace: Trace | None,
        stops_at_close: bool,
    ) -> None:
        self._record = record = Record(delivery.shown, tools)
        self.reply = Reply(record)
        self.has_begun = False
        self._recorder = Recorder(record, outbox)
        self._review: Review | None = None
        self._scope = scope
        self._delivery = delivery
        self._outbox = outbox
        self._budget = budget
        self._trace = trace
        self._stops_at_close = stops_at_close
        self._has_snapshot = self._is_closed = False
        # Of the response: a recording may hold several, each from its `ready` on.
        self._signs: set[Sign] = set()
        self._trouble_so_far: Trouble | None = None

    # What the scanner calls.

    def begin(self, http_status: int) -> None:
        if self._is_closed:
            raise RuntimeError("this parser is closed, so it takes no more rounds")
        if self.has_begun:
            self._begin_response()
        self.has_begun, self._trouble_so_far = True, None
        if http_status not in (0, 200):
            self._new_trouble(http_status)

    def frame(self, payload: Frame) -> bool:
        """Takes a payload with no event name. Returns whether it was a token, so that bare ones go the same way."""
        if self._trace is not None:
            self._trace.events.append("message")
        if not (payload.get("p") and "patch" in self._signs) and not self._begins_patch(payload):
            return False
        message = self._record.message
        is_token = self._scope.apply(payload, message)
        if message.changes or message.findings:
            self._settle(message)
        return is_token

    def event(self, name: str, payload: Frame) -> bool:
        """Takes a payload with a name. Returns what `frame` does."""
        role = EVENTS.get(name)
        if role == "patch":
            return self.frame(payload)
        if self._trace is not None:
            self._trace.events.append(name)
        if role is None or ("v" in payload and role != "error"):
            self._trouble.odd_event(name, payload)
            if role is not None:
                self._signs.add("event")
        elif role == "session":
            self._signs.add("session")
        else:
            self._signs.add("event")
            if role == "close" or role == "finish":
                self._recorder.closed()
                if self._stops_at_close and role == "close":
                    self._stop_if_final()
            elif role == "ready":
                self._ready(payload)
            elif role == "title":
                self._recorder.title(payload.get("content"))
            elif role != "aside":
                self._hint(role, payload)
        return False

    def text_payload(self, name: str | None, payload: bytes) -> None:
        """Takes a terminated payload that is no JSON object."""
        self._budget.spend_items(1)
        if payload == b"[DONE]":
            self._recorder.closed()
            self._trouble.round.note_foreign(payload)
        elif name is not None and not payload:
            self.event(name, {})
        elif name is not None and EVENTS.get(name) == "error":
            self._fail(Failure("", payload.decode(errors="replace")))
        else:
            self._take(self._trouble.round.not_a_frame(payload, name))
            if name is not None and EVENTS.get(name) == "session":
                self._signs.add("session")

    def stray(self, line: bytes, *, terminated: bool) -> None:
        self._take(self._trouble.round.stray(line, terminated=terminated))

    def unfinished(self, payload: bytes) -> None:
        """Takes the data of the event that the round stopped in."""
        self._take(self._trouble.round.cut(payload))

    def end(self, *, interrupted: bool, has_heartbeat: bool) -> None:
        record = self._record
        if record.fault is None or not record.is_halted:
            try:
                if self._trouble_so_far is not None or not self._signs:
                    self._take(self._trouble.round.close_document(terminated=False))
                    self._trouble.judge(may_be_empty=interrupted or has_heartbeat)
                self._conclude(is_over=True)
            except BrokenStreamError as error:
                self.halt(error)
        self._recorder.end_round(
            has_patch="patch" in self._signs, is_excused=interrupted and not self._trouble.has_fault
        )
        if record.next_request is None:
            self._delivery.release_held()
        else:
            self._delivery.end_response()

    def halt(self, error: BrokenStreamError | None) -> None:
        self._trouble.halt(error)
        if error is not None and self._record.message is not NO_MESSAGE:
            self._settle(self._record.message)  # the patches of a batch that came before the fault

    def close(self) -> None:
        self._is_closed = True
        self._delivery.release_held()

    def is_healthy(self, *, has_heartbeat: bool) -> bool:
        if self._trouble.has_fault or self._trouble.round.has_error_status() or not (self._signs or has_heartbeat):
            return False
        # Until its first patch, a new round still has the outcome of the one before.
        return "patch" not in self._signs or outcome_of(self._record) not in ("failed", "broken")

    def forgives(self, error: Exception) -> bool:
        is_final = outcome_of(self._record) in FINAL
        if is_final:
            log("warning", "the source failed after the reply was complete: %r", error)
        return is_final

    # Patches.

    def _begins_patch(self, payload: Frame) -> bool:
        """Takes what is no patch, and snapshots. For any other patch it gets a message ready, and returns True."""
        value = payload.get("v")
        if type(value) is dict and type(value.get("response")) is dict and not payload.get("p"):
            self._snapshot(value)
            return False
        if "v" not in payload and "p" not in payload and "o" not in payload:
            self._unnamed(payload)
            return False
        self._signs.add("patch")
        if self._record.message is NO_MESSAGE:
            self._adopt(Message({"response": {}}, self._budget, self._outbox.wants_tools), is_snapshot=False)
        return True

    def _snapshot(self, root: Frame) -> None:
        message = Message(root, self._budget, self._outbox.wants_tools)
        check_size(message.index)
        if self._has_snapshot:
            check_same_id(self._record, message.index.response.get("message_id"))
            check_same_text(self._record, self._delivery.sent_text(), message.index)
        self._has_snapshot = True
        if self._trouble_so_far is not None:
            self._trouble.round.note_start()
        self._signs |= {"snapshot", "patch"}
        self._scope.start_again()
        self._adopt(message, is_snapshot=True)

    def _adopt(self, message: Message, *, is_snapshot: bool) -> None:
        self._recorder.adopt(message, is_snapshot=is_snapshot)
        if self._trace is not None:
            self._trace.message = message
            self._trace.snapshots += is_snapshot
        self._settle(message, is_snapshot=is_snapshot)

    def _settle(self, message: Message, *, is_snapshot: bool = False) -> None:
        """Acts on what the last frame did to the message."""
        delivery = self._delivery
        if message.findings:
            for finding in message.take_findings():
                self._take(finding)
        changes = message.take_changes()
        delivery.deliver(changes, message, is_snapshot=is_snapshot)
        if delivery.notices.unknown:
            for unknown in delivery.notices.take_unknown():
                self._recorder.unknown(unknown)
        status = message.index.status
        if status != delivery.status or (status == FINISHED and "rewrite" in changes):
            if status == FINISHED:
                delivery.release_held()
                self._conclude(is_over=False)
            delivery.send_status(status)

    def _conclude(self, *, is_over: bool) -> None:
        """Looks at the reply as a whole, when DeepSeek has finished it or the response `is_over`."""
        record, has_start = self._record, "snapshot" in self._signs
        if not has_start:
            self._trouble.check_start(follows_snapshot=self._has_snapshot)
        if (record.tools is not None or self._budget.bytes_read > ROOM_FOR_MARKERS) and not record.is_damaged:
            is_finished = record.status == FINISHED and not record.message.index.is_withheld
            self._review = self._review or Review(self._budget)
            sifted = self._review.look_at(record.message.index, record.tools if is_finished else None)
            if sifted is not None:
                self._recorder.calls(sifted, were_sent=self._delivery.has_sent_calls)
        if (record.calls or record.toasts) and outcome_of(record) == "finished":
            self._recorder.turn_toasts_into_tips()
            # Without a snapshot, only the end of the response shows whether its start is missing.
            if record.calls and (has_start or is_over) and not self._trouble.round.has_error_status():
                self._delivery.send_calls(record.calls)

    # Events.

    def _hint(self, role: EventRole, payload: Frame) -> None:
        if role != "error" and not events.is_error_hint(payload):
            self._recorder.tip(payload.get("content"))
        elif role == "toast":
            self._trouble.toast(events.failure_in_hint(payload))
        else:
            self._fail(events.failure_in_hint(payload))

    def _ready(self, payload: Frame) -> None:
        if self._has_snapshot:
            check_same_id(self._record, payload.get("response_message_id"))
        if "patch" in self._signs or self._record.closed or (self._trouble_so_far and self._trouble.has_fault):
            self._next_response()
        if self._trouble_so_far is not None:
            self._trouble.round.note_start()
        self._recorder.ready(payload)

    def _next_response(self) -> None:
        """A recording may hold several responses, which count as if each had been a round."""
        self._conclude(is_over=True)
        self._recorder.end_round(has_patch="patch" in self._signs, is_excused=False)
        self._delivery.end_response()
        self._begin_response()
        self._trouble.next_response()
        self._signs.add("event")

    def _begin_response(self) -> None:
        self._signs.clear()
        self._scope.start_again()
        self._recorder.begin_round()

    def _stop_if_final(self) -> None:
        self._conclude(is_over=True)
        if outcome_of(self._record) in FINAL and not self._trouble.round.has_error_status():
            raise EndOfReply

    def _unnamed(self, payload: Frame) -> None:
        """Knows a payload by its shape, for recordings that have lost the event names."""
        if not payload:
            return
        if name := events.event_by_shape(payload):
            self.event(name, payload)
        elif snapshot := events.ended_reply_in(payload):
            self._snapshot(snapshot)
        elif failure := events.failure_in_body(payload):
            if self._record.closed:
                self._next_response()
            self._fail(failure)
        else:
            self._take(self._trouble.round.unknown_payload(payload))

    # What is odd.

    @property
    def _trouble(self) -> Trouble:
        return self._trouble_so_far or self._new_trouble(200)

    def _new_trouble(self, http_status: int) -> Trouble:
        self._trouble_so_far = Trouble(self._recorder, self._outbox, self._budget, self._signs, http_status)
        return self._trouble_so_far

    def _take(self, found: Frame | Finding | None) -> None:
        if isinstance(found, dict):
            with suppress(EndOfReply):  # only the scanner could stop reading here
                self.frame(found)
        elif found is not None:
            self._trouble.take(found)

    def _fail(self, failure: Failure) -> None:
        self._signs.add("event")
        self._trouble.fail(failure)
