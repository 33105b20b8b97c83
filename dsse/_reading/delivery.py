"""The one object that knows what the caller has. It turns a message's changes into deltas."""

from __future__ import annotations

from typing import Literal

from dsse._names import ANSWER, FINISHED, THINKING
from dsse._reading.comparison import Lag, Texts, compare, text_before
from dsse._reading.notices import Notices
from dsse._reply.record import NO_MESSAGE, Shown
from dsse._scanner.core import HotPath, Outbox
from dsse._state.changes import Change, Growth
from dsse._state.fragments import Fragment, Index
from dsse._state.message import Message
from dsse._text.calls import ToolCall
from dsse._text.visible import Sieves

DeltaKind = Literal[
    "text", "thinking", "retract", "refusal", "tip", "tool", "tool_call", "unknown", "ready", "status", "title"
]

_NOTHING: Texts = {THINKING: "", ANSWER: ""}


class Delivery:
    """With no `sieves`, the text is sent as it is."""

    __slots__ = ("_hot_path", "_lag", "_outbox", "_sieves", "has_sent_calls", "notices", "shown", "status")

    def __init__(self, outbox: Outbox, hot_path: HotPath, sieves: Sieves | None) -> None:
        self.shown = Shown()
        self.notices = Notices(outbox)
        self.has_sent_calls = False
        self._outbox = outbox
        self._hot_path = hot_path
        self._sieves = sieves
        self._lag: Lag | None = None
        self.status: str | None = None

    def sent_text(self) -> Texts:
        return text_before([], self.shown.index) if self._lag is None else self._lag.sent

    def deliver(self, changes: list[Change], message: Message, *, is_snapshot: bool) -> None:
        """Sends the deltas of one frame, but for its status."""
        index = message.index
        if index is not self.shown.index:
            if self.shown.index is NO_MESSAGE.index:
                self.shown.index = index
                self._send_rest(_NOTHING, message)
            else:
                self._reconcile(changes, message, is_snapshot=is_snapshot)
            return
        for change in changes:
            if type(change) is Growth:
                self._send_text(change.fragment, change.text)
                continue
            self._hot_path.lower()
            if type(change) is Fragment:
                self.notices.announce(change, message)
            elif change == "notice":
                self.notices.announce_flat_tips(index)

    def _reconcile(self, changes: list[Change], message: Message, *, is_snapshot: bool) -> None:
        """The message's text is not simply what the caller has and more. Sends the rest, waits, or retracts."""
        index, shown = message.index, self.shown
        may_wait = (is_snapshot or self._lag is not None) and not index.is_withheld and index.status != FINISHED
        if may_wait and self._lag is not None and self._lag.lasts(changes):
            return
        self._hot_path.lower()
        sent = text_before(changes, shown.index) if self._lag is None else self._lag.sent
        agreement = compare(sent, index)
        if agreement == "lags" and may_wait:
            self._lag = Lag(sent, index)
            return
        self._lag, shown.index = None, index
        if agreement != "extends":
            shown.withdrawn_text, shown.withdrawn_thinking = sent[ANSWER], sent[THINKING]
        if agreement != "extends" or (is_snapshot and self._goes_on_after_a_guess(sent, index)):
            sent = _NOTHING
            self._outbox.send("retract")
            if self._sieves is not None:
                self._sieves.start_again()
        self._send_rest(sent, message)
        self._hot_path.lower()  # it may not be aimed at where this frame's token went

    def _goes_on_after_a_guess(self, sent: Texts, index: Index) -> bool:
        """A snapshot may mend a reply that we had given up, whose half marker or tag has gone out as text."""
        if self._sieves is None or not self._sieves.has_guessed:
            return False
        return index.status != FINISHED or len(index.text(ANSWER)) > len(sent[ANSWER])

    def _send_rest(self, sent: Texts, message: Message) -> None:
        index = message.index
        to_skip = {THINKING: len(sent[THINKING]), ANSWER: len(sent[ANSWER])}
        for fragment in index.in_order():
            if fragment.kind not in to_skip:
                self.notices.announce(fragment, message)
            elif not index.is_withheld:
                skipped = to_skip[fragment.kind]
                to_skip[fragment.kind] = max(skipped - len(fragment.text), 0)
                if skipped < len(fragment.text) or 0 <= fragment.position == len(index.fragments) - 1:
                    self._send_text(fragment, str(fragment.text)[skipped:])
        if index.templates:
            self.notices.announce_template(index)
        if "tips" in index.response:
            self.notices.announce_flat_tips(index)

    def _send_text(self, fragment: Fragment, text: str) -> None:
        """Also aims the hot path there, for the tokens that follow."""
        index = self.shown.index
        sieve = None
        if self._sieves is not None:
            if self._sieves.thinking is not None:
                self._outbox.send_token(THINKING, self._sieves.flush_thinking(fragment))
            sieve = self._sieves.of(fragment, index)
        self._outbox.send_token(fragment.kind, text if sieve is None else sieve.feed(text))
        fields = fragment.fields
        is_last = fragment.position == len(index.fragments) - 1 >= 0 and fields.get("content") is fragment.text
        self._hot_path.aim(fragment.text, fragment.kind, sieve, fields if is_last else None)

    def end_response(self) -> None:
        self._hot_path.lower()

    def release_held(self) -> None:
        """No more text will come, so what waits can no longer become a marker or a call."""
        self._hot_path.lower()
        if self._sieves is not None:
            self._outbox.send_token(THINKING, self._sieves.flush_thinking())
            self._outbox.send_token(ANSWER, self._sieves.flush_answer())

    def send_calls(self, calls: list[ToolCall]) -> None:
        if not self.has_sent_calls:
            self.has_sent_calls = True
            for call in calls:
                self._outbox.send("tool_call", call)

    def send_status(self, status: str | None) -> None:
        if status != self.status and status is not None:
            self.status = status
            self._outbox.send("status", status)
