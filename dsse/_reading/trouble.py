"""Takes all that is odd in one round to the record. A healthy round needs none of this."""

from __future__ import annotations

from collections.abc import Set

from dsse._errors import BrokenStreamError, LimitError
from dsse._names import ANSWER, EVENTS, THINKING
from dsse._reading.recorder import Recorder
from dsse._reading.round import Frame, Round, Sign
from dsse._reply.outcome import outcome_of
from dsse._reply.record import Fault, Rank
from dsse._scanner.core import Budget, Outbox
from dsse._state.changes import Finding, Lost, Unknown
from dsse._state.events import Failure

_NO_START = "the start is missing: text came with no snapshot, as when a response is read from its middle"
_INTERRUPTED = "an exception interrupted the parser, so part of the input was not read"


class Trouble:
    """`signs` are the reader's, which keeps them up to date."""

    def __init__(self, recorder: Recorder, outbox: Outbox, budget: Budget, signs: Set[Sign], http_status: int) -> None:
        self.round = Round(signs, budget, http_status)
        self.has_fault = False  # this response brought one
        self._recorder = recorder
        self._record = recorder.record
        self._outbox = outbox
        self._budget = budget
        self._signs = signs

    def next_response(self) -> None:
        self.has_fault = False

    def take(self, finding: Finding) -> None:
        if isinstance(finding, Unknown):
            self._outbox.send("unknown", finding)
            self._recorder.unknown(finding)
        elif not self._record.is_damaged:  # the first is the one to look for
            self._blame(Fault(Rank.DAMAGE, f"a frame was lost at line {self._budget.line}: {finding.cause}"))

    def odd_event(self, name: str, payload: Frame) -> None:
        """Takes an event that we do not know, or one that holds a patch."""
        if name in EVENTS:
            self.take(Lost(f"a patch came under the event name {name!r}"))
        else:
            self.round.note_foreign(payload)
            self.take(Unknown("event", name, payload))

    def fail(self, failure: Failure) -> None:
        self.round.note_failure(failure)
        self._blame(Fault(Rank.FAILURE, failure))

    def toast(self, failure: Failure) -> None:
        self.round.note_failure(failure)
        self._recorder.toast(failure)
        if outcome_of(self._record) == "finished":
            self._recorder.turn_toasts_into_tips()
        elif "patch" not in self._signs:
            self.has_fault = True

    def check_start(self, *, follows_snapshot: bool) -> None:
        """The response has no snapshot. Nor have mocks, but they have no `update_session`, and no earlier snapshot."""
        index = self._record.message.index
        if "patch" in self._signs and ("session" in self._signs or follows_snapshot) and not self._record.is_damaged:
            if index.has_text(ANSWER) or index.has_text(THINKING):
                self._blame(Fault(Rank.DAMAGE, _NO_START))

    def judge(self, *, may_be_empty: bool) -> None:
        if fault := self.round.judge(is_damaged=self._record.is_damaged, may_be_empty=may_be_empty):
            self._blame(fault)

    def halt(self, error: BrokenStreamError | None) -> None:
        """`error` is None if some other exception is on its way to the caller."""
        if error is None:
            fault = Fault(Rank.FATAL, _INTERRUPTED)
        elif isinstance(error, LimitError):
            fault = Fault(Rank.LIMIT, f"line {self._budget.line}: {error}{self.round.explain_limit()}")
        else:
            fault = Fault(Rank.FATAL, f"line {self._budget.line}: {error}")
        self._blame(fault)

    def _blame(self, fault: Fault) -> None:
        self.has_fault = True
        self._recorder.blame(fault)
        if "patch" not in self._signs:
            self._recorder.refuse()
