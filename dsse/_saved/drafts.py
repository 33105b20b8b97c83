"""The replies of one file while they are being read, and what they may cost together."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

from dsse._errors import BrokenStreamError, LimitError
from dsse._parser import new_parser
from dsse._reading.recorder import Recorder
from dsse._reply.record import NO_MESSAGE, Fault, Rank
from dsse._reply.reply import Reply, record_of
from dsse._saved.costs import REPEATED_CHARACTERS_AN_ITEM, items_cited
from dsse._saved.turn import Turn
from dsse._scanner.core import MAX_EVENT_BYTES, MAX_STREAM_BYTES, Budget, Delta, Outbox
from dsse._text.tools import ToolList, Tools, as_tools

MAX_FILE_BYTES = 512 * 1024 * 1024

# Each reply has its own budget, so a file of many needs one too. It grows with the file, and real ones stay far below.
_FREE_ITEMS, _BYTES_AN_ITEM = 750_000, 16
_FREE_ROUNDS, _BYTES_A_ROUND = 20_000, 640

_Item = TypeVar("_Item")


class Feeder(Protocol):
    """A parser, or something that watches one."""

    @property
    def reply(self) -> Reply: ...
    def feed(self, chunk: bytes) -> list[Delta]: ...
    def end(self, *, check: bool) -> list[Delta]: ...
    def close(self) -> list[Delta]: ...


def _quiet_parser(budget: Budget, tools: Tools | None) -> Feeder:
    return new_parser(budget, tools=tools, wants_deltas=False)


class Draft:
    """One reply of a file. A trial is only looked at, and gives no turn."""

    def __init__(self, desk: Desk, *, is_trial: bool = False) -> None:
        self._desk = desk
        self._budget = Budget(desk.max_event_bytes, desk.max_stream_bytes)
        self.parser: Feeder = (
            _quiet_parser(self._budget, None) if is_trial else desk.make_parser(self._budget, desk.tools)
        )
        self.reply = self.parser.reply
        self.rounds: list[list[bytes]] = []  # what it was fed, if the desk keeps that
        self.prompt: str | None = None
        self.conversation: str | None = None
        self.superseded = False
        self.is_stand_in = False  # it is no reply, and only says why the file gave none, or no more

    @property
    def has_message(self) -> bool:
        return record_of(self.reply).message is not NO_MESSAGE

    def begin_round(self) -> None:
        if self._desk.keeps_rounds:
            self.rounds.append([])

    def feed(self, piece: bytes) -> list[Delta]:
        if self._desk.keeps_rounds:
            self.rounds[-1].append(piece)
        return self.parser.feed(piece)

    def end_round(self) -> list[Delta]:
        return self.parser.end(check=False)

    def read_round(self, body: bytes) -> None:
        self.begin_round()
        self.feed(body)
        self.end_round()

    def close(self) -> list[Delta]:
        deltas = self.parser.close() if record_of(self.reply).ended else []
        self._desk.spend_items(self._budget.items + items_cited(self.reply))
        if not self._desk.keeps_parsers:
            del self.parser
        return deltas

    def blame(self, error: BrokenStreamError) -> None:
        """For what is wrong with the file, which the parser cannot see. A later snapshot mends a missing round."""
        rank = Rank.LIMIT if isinstance(error, LimitError) else Rank.DAMAGE
        self._recorder().blame(Fault(rank, str(error)))

    def label(self, *, prompt: str | None, conversation: str | None, title: str | None, superseded: bool) -> None:
        self.prompt, self.conversation, self.superseded = prompt, conversation, superseded
        self._recorder().title(title)
        # The file holds these once, and whoever prints the turns writes them for each.
        self._desk.spend_items(
            sum(len(text or "") for text in (prompt, conversation, title)) // REPEATED_CHARACTERS_AN_ITEM
        )

    def mark_as_stand_in(self) -> None:
        self.is_stand_in = True

    def turn(self) -> Turn:
        return Turn(self.reply, self.prompt, self.conversation, self.superseded)

    def _recorder(self) -> Recorder:
        return Recorder(record_of(self.reply), Outbox(collecting=False, wants_tools=False))


class Desk:
    """The options for one file, and how much of its budget is left."""

    def __init__(
        self,
        *,
        tools: ToolList = None,
        max_event_bytes: int = MAX_EVENT_BYTES,
        max_stream_bytes: int = MAX_STREAM_BYTES,
        make_parser: Callable[[Budget, Tools | None], Feeder] = _quiet_parser,
        keeps_parsers: bool = False,
        keeps_rounds: bool = False,
    ) -> None:
        self.max_event_bytes = Budget(max_event_bytes, max_stream_bytes).max_event_bytes  # which checks both
        self.max_stream_bytes = max_stream_bytes
        self.max_file_bytes = max(MAX_FILE_BYTES, max_stream_bytes)
        self.tools = as_tools(tools)
        self.make_parser = make_parser
        self.keeps_parsers = keeps_parsers
        self.keeps_rounds = keeps_rounds
        self.overrun: LimitError | None = None  # why the rest of the file was not read
        self._bytes = self._items = self._read = self._listed = 0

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

    def is_out_of_items(self) -> bool:
        return self._passes(self._items, max(_FREE_ITEMS, self._bytes // _BYTES_AN_ITEM), "items")

    def affordable(self, things: Iterable[_Item]) -> Iterator[_Item]:
        """Yields responses or replies to read, until the file's budget is spent."""
        for thing in things:
            self._read += 1
            if self._passes(self._read, self._most_rounds(), "responses") or self.is_out_of_items():
                return
            yield thing

    def listable(self, things: Iterable[_Item]) -> Iterator[_Item]:
        """Yields messages to note for later, but no more than could then be read. Each reply has its prompt."""
        for thing in things:
            self._listed += 1
            if self._passes(self._listed, 2 * self._most_rounds(), "messages"):
                return
            yield thing

    def stand_in(self, error: BrokenStreamError) -> Draft:
        draft = Draft(self)
        draft.blame(error)
        draft.close()
        draft.mark_as_stand_in()
        return draft

    def _most_rounds(self) -> int:
        return max(_FREE_ROUNDS, self._bytes // _BYTES_A_ROUND)

    def _passes(self, count: int, most: int, what: str) -> bool:
        if count > most:
            self.overrun = LimitError(f"the file holds more than {most:,} {what}, so the rest was not read; split it")
        return count > most

    def _too_large(self) -> LimitError:
        return LimitError(
            f"the file is larger than {self.max_file_bytes:,} bytes; save less of it, or raise max_stream_bytes"
        )
