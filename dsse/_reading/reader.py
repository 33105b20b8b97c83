"""Decides what each frame is, and hands it on. The scanner calls it for everything that misses the hot path."""

from __future__ import annotations

from contextlib import suppress

from dsse._errors import BrokenStreamError, LimitError
from dsse._names import ANSWER, EVENTS, FINISHED, THINKING
from dsse._reading.delivery import Delivery
from dsse._reading.identity import check_same_id, check_same_text
from dsse._reading.logs import log
from dsse._reading.recorder import Recorder
from dsse._reading.review import Review
from dsse._reading.round import Frame, Round
from dsse._reading.trace import Trace
from dsse._reply.outcome import FINAL, outcome_of
from dsse._reply.record import NO_MESSAGE, Fault, Rank, Record
from dsse._reply.reply import Reply
from dsse._scanner.core import Budget, EndOfReply, Outbox
from dsse._state import events
from dsse._state.changes import Finding, Lost, Unknown
from dsse._state.events import Failure
from dsse._state.mending import Write
from dsse._state.message import Message
from dsse._state.patches import Scope
from dsse._text.tools import Tools

_NO_START = "the start is missing: text came with no snapshot, as when a response is read from its middle"
_INTERRUPTED = "an exception interrupted the parser, so part of the input was not read"


class Reader:
    """With `stops_at_close`, it reads nothing after the `close` of a reply that is final."""

    _round: Round
    _scope: Scope

    def __init__(
        self,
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
        self._delivery = delivery
        self._outbox = outbox
        self._budget = budget
        self._trace = trace
        self._stops_at_close = stops_at_close
        self._has_snapshot = self._is_closed = False

    # What the scanner calls.

    def begin(self, http_status: int) -> None:
        if self._is_closed:
            raise RuntimeError("this parser is closed, so it takes no more rounds")
        self._round = Round(self._budget, http_status)
        self._scope = Scope(None, None if self._trace is None else self._trace.paths)
        self.has_begun = True
        self._recorder.begin_round()

    def frame(self, name: str | None, payload: Frame) -> bool:
        """Returns whether the frame was a token, so that bare tokens after it go the same way."""
        if self._trace is not None:
            self._trace.events.append(name or "message")
        if name is not None and EVENTS.get(name) != "patch":
            self._event(name, payload)
        elif "v" in payload or "p" in payload or "o" in payload:
            if "patch" not in self._round.signs:
                self._round.note("patch")
            value = payload.get("v")
            if type(value) is dict and type(value.get("response")) is dict and not payload.get("p"):
                self._snapshot(value)
                return False
            message = self._record.message
            if message is NO_MESSAGE:
                message = self._adopt(Message({"response": {}}, self._budget), is_snapshot=False)
            is_token = self._scope.apply(payload, message)
            if message.changes or message.findings:
                self._settle(message)
            return is_token
        elif payload:
            self._unnamed(payload)
        return False

    def inherit(self, shortcut: Write) -> None:
        self._scope.resume(shortcut)

    def text_payload(self, name: str | None, payload: bytes) -> None:
        """Takes a terminated payload that is no JSON object."""
        self._budget.spend_items(1)
        if payload == b"[DONE]":
            self._recorder.close()
            self._round.note_foreign(payload)
        elif not payload:
            self.frame(name, {})
        elif name is not None and EVENTS.get(name) == "error":
            self._fail(Failure("", payload.decode(errors="replace")))
        else:
            self._take(self._round.not_a_frame(payload, name))

    def stray(self, line: bytes, *, terminated: bool) -> None:
        self._take(self._round.stray(line, terminated=terminated))

    def unfinished(self, payload: bytes) -> None:
        """Takes the data of the event that the round stopped in."""
        self._take(self._round.cut(payload))

    def end(self, *, interrupted: bool, has_heartbeat: bool) -> None:
        record, round_ = self._record, self._round
        if not record.is_halted:
            try:
                self._take(round_.close_document(terminated=False))
                if fault := round_.judge(is_damaged=record.is_damaged, may_be_empty=interrupted or has_heartbeat):
                    self._blame(fault)
                self._conclude(is_over=True)
            except BrokenStreamError as error:
                self.halt(error)
        self._recorder.end_round()
        self._plan_next_request(interrupted=interrupted)
        self._delivery.leave_hot_path()
        if record.next_request is None:
            self._delivery.release_held()

    def halt(self, error: BrokenStreamError | None) -> None:
        if error is None:
            self._recorder.blame(Fault(Rank.FATAL, _INTERRUPTED))
            return
        rank = Rank.LIMIT if isinstance(error, LimitError) else Rank.FATAL
        self._recorder.blame(Fault(rank, f"line {self._budget.line}: {error}"))
        if self._record.message is not NO_MESSAGE:
            self._settle(self._record.message)  # the patches of a batch that came before the fault

    def close(self) -> None:
        self._is_closed = True
        self._delivery.release_held()

    def is_healthy(self, *, has_heartbeat: bool) -> bool:
        round_ = self._round
        if "fault" in round_.signs or round_.has_error_status() or not (round_.is_stream() or has_heartbeat):
            return False
        # Until its first patch, a new round still has the outcome of the one before.
        return "patch" not in round_.signs or outcome_of(self._record) not in ("failed", "broken")

    def forgives(self, error: Exception) -> bool:
        is_final = outcome_of(self._record) in FINAL
        if is_final:
            log("warning", "the source failed after the reply was complete: %r", error)
        return is_final

    # Patches.

    def _snapshot(self, root: Frame) -> None:
        message = Message(root, self._budget)
        message.check_size()
        if self._has_snapshot:
            check_same_id(self._record, message.index.response.get("message_id"))
            check_same_text(self._record, self._delivery.sent_text(), message.index)
        self._has_snapshot = True
        self._round.note("snapshot")
        self._scope.start_again()
        self._adopt(message, is_snapshot=True)

    def _adopt(self, message: Message, *, is_snapshot: bool) -> Message:
        self._recorder.adopt(message, is_snapshot=is_snapshot)
        if self._trace is not None:
            self._trace.message = message
            self._trace.snapshots += is_snapshot
        self._settle(message, is_snapshot=True)
        return message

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
        if "status" in changes or "rewrite" in changes:
            status = self._record.status
            if status == FINISHED:
                self._conclude(is_over=False)
            delivery.send_status(status)

    def _conclude(self, *, is_over: bool) -> None:
        """Looks at the reply as a whole, when DeepSeek has finished it or the response `is_over`."""
        record, round_ = self._record, self._round
        has_start = "snapshot" in round_.signs
        if not has_start:
            self._check_start()
        if record.is_damaged:
            return
        if self._review is None:
            self._review = Review(self._budget)
        is_finished = record.status == FINISHED
        sifted = self._review.look_at(record.message.index, record.tools if is_finished else None)
        if sifted is not None:
            self._recorder.calls(sifted, were_sent=self._delivery.has_sent_calls)
        if is_finished:
            self._delivery.release_held()
        if (record.calls or record.toasts) and outcome_of(record) == "finished":
            self._recorder.turn_toasts_into_tips()
            # Without a snapshot, only the end of the response shows whether its start is missing.
            if record.calls and (has_start or is_over) and not round_.has_error_status():
                self._delivery.send_calls(record.calls)

    def _check_start(self) -> None:
        """Mocks leave the snapshot out, but they have no `update_session`, and no snapshot in an earlier round."""
        signs, index = self._round.signs, self._record.message.index
        if "patch" in signs and ("session" in signs or self._has_snapshot) and not self._record.is_damaged:
            if index.has_text(ANSWER) or index.has_text(THINKING):
                self._blame(Fault(Rank.DAMAGE, _NO_START))

    def _plan_next_request(self, *, interrupted: bool) -> None:
        signs = self._round.signs
        has_patch = "patch" in signs or "snapshot" in signs
        self._recorder.plan_next_request(has_patch=has_patch, is_excused=interrupted and "fault" not in signs)

    # Events.

    def _event(self, name: str, payload: Frame) -> None:
        role = EVENTS.get(name)
        if role is None or role == "patch":
            self._round.note_foreign(payload)
            self._take(Unknown("event", name, payload))
            return
        if "v" in payload and role != "error":
            self._round.note("event")
            self._take(Lost(f"a patch came under the event name {name!r}"))
            return
        self._round.note("session" if role == "session" else "event")
        if role == "close" or role == "finish":
            self._recorder.close()
            if role == "close" and self._stops_at_close:
                self._stop_if_final()
        elif role == "ready":
            self._ready(payload)
        elif role == "title":
            self._recorder.title(payload.get("content"))
        elif role == "error" or (role == "hint" and events.is_error_hint(payload)):
            self._fail(events.failure_in_hint(payload))
        elif role == "toast" and events.is_error_hint(payload):
            self._toast(events.failure_in_hint(payload))
        elif role == "hint" or role == "toast":
            self._recorder.tip(payload.get("content"))

    def _ready(self, payload: Frame) -> None:
        if self._record.message is not NO_MESSAGE:
            self._delivery.leave_hot_path()
            if self._has_snapshot:
                check_same_id(self._record, payload.get("response_message_id"))
            if "patch" in self._round.signs:  # a recording of several responses
                self._conclude(is_over=True)
                self._plan_next_request(interrupted=False)
            self._scope.start_again()
        self._round.note_ready()
        self._recorder.ready(payload)

    def _stop_if_final(self) -> None:
        self._conclude(is_over=True)
        if outcome_of(self._record) in FINAL and not self._round.has_error_status():
            raise EndOfReply

    def _toast(self, failure: Failure) -> None:
        self._round.note_failure(failure)
        self._recorder.toast(failure)
        if outcome_of(self._record) == "finished":
            self._recorder.turn_toasts_into_tips()
        elif "patch" not in self._round.signs:
            self._round.note("fault")

    def _unnamed(self, payload: Frame) -> None:
        """Knows a payload by its shape, for recordings that have lost the event names."""
        if name := events.event_by_shape(payload):
            self._event(name, payload)
        elif snapshot := events.ended_reply_in(payload):
            self._snapshot(snapshot)
        elif failure := events.failure_in_body(payload):
            self._fail(failure)
        else:
            self._take(self._round.unknown_payload(payload))

    # Findings and faults.

    def _take(self, found: Frame | Finding | None) -> None:
        if found is None:
            return
        if isinstance(found, Unknown):
            self._outbox.send("unknown", found)
            self._recorder.unknown(found)
        elif not isinstance(found, Lost):
            with suppress(EndOfReply):  # only the scanner could stop reading here
                self.frame(None, found)
        elif not self._record.is_damaged:  # the first is the one to look for
            self._blame(Fault(Rank.DAMAGE, f"a frame was lost at line {self._budget.line}: {found.cause}"))

    def _fail(self, failure: Failure) -> None:
        self._round.note("event")
        self._round.note_failure(failure)
        self._blame(Fault(Rank.FAILURE, failure))

    def _blame(self, fault: Fault) -> None:
        self._round.note("fault")
        self._recorder.blame(fault)
        if "patch" not in self._round.signs and "snapshot" not in self._round.signs:
            self._recorder.refuse()
