"""The replies of one file while they are being read, and what they may cost together."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TypeVar

from dsse._errors import BrokenStreamError, LimitError
from dsse._parser import new_parser
from dsse._reading.recorder import Recorder
from dsse._reply.record import NO_MESSAGE, Fault, Rank
from dsse._reply.reply import record_of
from dsse._saved.turn import Turn
from dsse._scanner.core import MAX_EVENT_BYTES, MAX_STREAM_BYTES, Budget, Delta, Outbox
from dsse._text.markers import Markers
from dsse._text.tools import ToolList, as_tools

MAX_FILE_BYTES = 512 * 1024 * 1024

# Each reply has its own budget, so a file of many needs one too. It is in the parser's items, and grows with the file.
_FREE_ITEMS = 1_000_000
_BYTES_AN_ITEM = 12
_ITEMS_A_ROUND = 16
_REPEATED_CHARACTERS_AN_ITEM = 64

_Item = TypeVar("_Item")


class Draft:
    """One reply of a file. Its parser is let go when it is closed."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._budget = Budget(desk.max_event_bytes, desk.max_stream_bytes)
        self._parser = new_parser(
            self._budget, tools=desk.tools, markers=desk.markers or "keep", wants_deltas=desk.markers is not None
        )
        self.reply = self._parser.reply
        self.rounds: list[list[bytes]] = []  # what it was fed, if the desk keeps that
        self.prompt: str | None = None
        self.conversation: str | None = None
        self.superseded = False
        self.is_stand_in = False  # it is no reply, and only says why the file gave none, or no more

    @property
    def has_message(self) -> bool:
        return record_of(self.reply).message is not NO_MESSAGE

    def begin_round(self) -> None:
        self._desk.spend_items(_ITEMS_A_ROUND)
        if self._desk.keeps_rounds:
            self.rounds.append([])

    def feed(self, piece: bytes) -> list[Delta]:
        if self._desk.keeps_rounds:
            self.rounds[-1].append(piece)
        return self._parser.feed(piece)

    def end_round(self) -> list[Delta]:
        return self._parser.end(check=False)

    def read_round(self, body: bytes) -> None:
        self.begin_round()
        self.feed(body)
        self.end_round()

    def close(self) -> list[Delta]:
        deltas = self._parser.close() if record_of(self.reply).ended else []
        self._desk.spend_items(_items_of_a_reply() - _use_up(self._budget))
        del self._parser
        return deltas

    def blame(self, error: BrokenStreamError) -> None:
        """For what is wrong with the file, which the parser cannot see. A later snapshot mends a missing round."""
        rank = Rank.LIMIT if isinstance(error, LimitError) else Rank.DAMAGE
        self._recorder().blame(Fault(rank, str(error)))

    def label(self, *, prompt: str | None, conversation: str | None, title: str | None) -> None:
        self.prompt, self.conversation = prompt, conversation
        self._recorder().title(title)
        # The file holds these once, and whoever prints the turns writes them for each.
        self._desk.spend_items(
            sum(len(text or "") for text in (prompt, conversation, title)) // _REPEATED_CHARACTERS_AN_ITEM
        )

    def turn(self) -> Turn:
        return Turn(self.reply, self.prompt, self.conversation, self.superseded)

    def _recorder(self) -> Recorder:
        return Recorder(record_of(self.reply), Outbox(False))


class Desk:
    """The options for one file, and how much of its budget is left. With `markers`, drafts return deltas."""

    def __init__(
        self,
        *,
        tools: ToolList = None,
        max_event_bytes: int = MAX_EVENT_BYTES,
        max_stream_bytes: int = MAX_STREAM_BYTES,
        markers: Markers | None = None,
        keeps_rounds: bool = False,
    ) -> None:
        self.max_event_bytes = Budget(max_event_bytes, max_stream_bytes).max_event_bytes  # which checks both
        self.max_stream_bytes = max_stream_bytes
        self.max_file_bytes = max(MAX_FILE_BYTES, max_stream_bytes)
        self.tools = as_tools(tools)
        self.markers = markers
        self.keeps_rounds = keeps_rounds
        self.overrun: LimitError | None = None  # why the rest of the file was not read
        self._bytes = self._items = self._listed = 0

    def check_size(self, size: int) -> None:
        if size > self.max_file_bytes:
            raise self._too_large()

    def measured(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            self._bytes += len(chunk)
            if self._bytes > self.max_file_bytes:
                self.overrun = self._too_large()
                return
            yield chunk

    def spend_items(self, items: int) -> None:
        self._items += items

    def affordable(self, things: Iterable[_Item]) -> Iterator[_Item]:
        """Yields things to read, until the file's budget is spent."""
        for thing in things:
            if self._passes_budget(self._items):
                return
            yield thing

    def listable(self, things: Iterable[_Item]) -> Iterator[_Item]:
        """Yields things to note for later, but no more than could then be read."""
        for thing in things:
            self._listed += 1
            if self._passes_budget(self._listed * _ITEMS_A_ROUND):
                return
            yield thing

    def stand_in(self, error: BrokenStreamError) -> Draft:
        draft = Draft(self)
        draft.blame(error)
        draft.close()
        draft.is_stand_in = True
        return draft

    def _passes_budget(self, items: int) -> bool:
        allowed = max(_FREE_ITEMS, self._bytes // _BYTES_AN_ITEM)
        if items > allowed:
            self.overrun = LimitError(
                f"the file's replies hold more than {allowed:,} items, so the rest was not read; split the file"
            )
        return items > allowed

    def _too_large(self) -> LimitError:
        return LimitError(
            f"the file is larger than {self.max_file_bytes:,} bytes; save less of it, or raise max_stream_bytes"
        )


def _use_up(budget: Budget) -> int:
    """Returns how many items were left, which a budget tells only by refusing more."""
    left = 0
    for power in range(20, -1, -1):
        try:
            budget.spend_items(1 << power)
        except LimitError:
            continue
        left += 1 << power
    return left


@cache
def _items_of_a_reply() -> int:
    return _use_up(Budget())
