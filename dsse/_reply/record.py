"""Everything that is known about a reply, as data."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import IntEnum

from dsse._names import NextRequest
from dsse._scanner.core import Budget
from dsse._state.changes import Unknown
from dsse._state.events import Failure
from dsse._state.fragments import Index
from dsse._state.message import Message
from dsse._state.tree import id_in
from dsse._text.calls import ToolCall
from dsse._text.tools import Tools

NO_MESSAGE: Message = Message({}, Budget())  # before the first snapshot or patch; never written to


class Rank(IntEnum):
    """Of a fault. A higher one hides a lower one."""

    FAILURE = 1  # DeepSeek reported it; a snapshot clears it
    DAMAGE = 2  # text may be missing; a snapshot clears it
    FATAL = 3  # all further input is ignored
    LIMIT = 4  # as FATAL, but with a LimitError


@dataclass(frozen=True, slots=True)
class Fault:
    rank: Rank
    cause: str | Failure


@dataclass(slots=True)
class Shown:
    """What the caller has been sent. The delivery is its one writer."""

    index: Index = NO_MESSAGE.index  # the message's, or an older one while a snapshot lags behind it
    withdrawn_text: str = ""
    withdrawn_thinking: str = ""


@dataclass(slots=True)
class Record:
    """The recorder is its one writer, and `Reply` reads it."""

    shown: Shown
    tools: Tools | None = None
    message: Message = NO_MESSAGE
    ready_id: int | str | None = None
    ready_parent_id: int | str | None = None
    title: str | None = None
    hints: list[str] = field(default_factory=list)
    unknown: dict[tuple[str, str], Unknown] = field(default_factory=dict)  # by `what` and `name`
    fault: Fault | None = None
    toasts: list[Failure] = field(default_factory=list)  # errors that count only if the reply does not finish
    # What the text held when the status was last FINISHED: calls, and markup that gave none.
    calls: list[ToolCall] = field(default_factory=list)
    call_problem: Failure | None = None
    next_request: NextRequest | None = None
    refused: bool = False  # the last round brought nothing but a fault
    ended: bool = False  # the round is over
    closed: bool = False  # `finish`, `close` or `[DONE]` came in it

    @property
    def status(self) -> str | None:
        return self.message.index.status

    @property
    def message_id(self) -> int | str | None:
        return id_in(self.message.index.response.get("message_id"), self.ready_id)

    @property
    def parent_id(self) -> int | str | None:
        return id_in(self.message.index.response.get("parent_id"), self.ready_parent_id)

    @property
    def is_damaged(self) -> bool:
        return self.fault is not None and self.fault.rank >= Rank.DAMAGE

    @property
    def is_halted(self) -> bool:
        return self.fault is not None and self.fault.rank >= Rank.FATAL
