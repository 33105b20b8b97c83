"""Gathers what a HAR or a history holds of each reply, then reads each reply once."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field

from dsse._errors import BrokenStreamError
from dsse._reply.outcome import FINAL
from dsse._reply.reply import record_of
from dsse._saved.drafts import Desk, Draft
from dsse._saved.tree import Tree

Id = int | str | None
Body = bytes | BrokenStreamError  # of a response, or why the file lacks it


@dataclass(slots=True)
class Slot:
    """The place of one reply. A file may hold it more than once, and each copy may have several rounds."""

    chat: str | None
    message_id: Id
    prompt: str | None
    copies: list[list[Body]] = field(default_factory=list)
    replaces: Id = None  # the reply that it was regenerated from


class Chats:
    def __init__(self) -> None:
        self.trees: defaultdict[str | None, Tree] = defaultdict(Tree)
        self.titles: dict[str | None, str | None] = {}
        self._slots: list[Slot] = []
        self._by_id: dict[tuple[str | None, Id], Slot] = {}

    def add_copy(
        self, chat: str | None, message_id: Id, body: Body, prompt: str | None = None, replaces: Id = None
    ) -> None:
        """Without a chat an id means little. With another prompt, it is that of a refused request, used again."""
        slot = self._by_id.get((chat, message_id)) if chat is not None else None
        if slot is None or (None not in (prompt, slot.prompt) and prompt != slot.prompt):
            slot = Slot(chat, message_id, prompt, replaces=replaces)
            self._slots.append(slot)
            if message_id is not None:
                self._by_id[chat, message_id] = slot
        slot.prompt = prompt if slot.prompt is None else slot.prompt
        slot.copies.append([body])

    def add_round(self, chat: str | None, message_id: Id, body: Body) -> None:
        if slot := self._by_id.get((chat, message_id)):
            slot.copies[-1].append(body)
        else:
            self.add_copy(chat, message_id, body)

    def read(self, desk: Desk, what: str) -> list[Draft]:
        """Raises BrokenStreamError if there is no reply. `what` names the file."""
        superseded = {chat: tree.superseded() for chat, tree in self.trees.items()}
        drafts = []
        for slot in desk.affordable(self._slots):
            draft = _best_copy(slot.copies, desk)
            draft.label(
                prompt=self._prompt_of(slot),
                conversation=slot.chat,
                title=self.titles.get(slot.chat),
                superseded=slot.message_id in superseded.get(slot.chat, ()),
            )
            drafts.append(draft)
        if drafts:
            return drafts
        raise BrokenStreamError(
            f"{what} holds no reply; if the browser had the chat cached, open it in a private window"
        )

    def _prompt_of(self, slot: Slot) -> str | None:
        if slot.prompt is not None:
            return slot.prompt
        tree = self.trees[slot.chat]
        return tree.prompt_of(slot.message_id) or tree.prompt_of(slot.replaces)


def _best_copy(copies: list[list[Body]], desk: Desk) -> Draft:
    """Returns the last that is final, or else the one that got furthest."""
    best = _read_rounds(copies[-1], desk)
    earlier = desk.affordable(reversed(copies[:-1]))
    while best.reply.outcome not in FINAL and (rounds := next(earlier, None)):
        best = max(best, _read_rounds(rounds, desk), key=_progress)
    return best


def _progress(draft: Draft) -> tuple[bool, int, bool]:
    reply = draft.reply
    return reply.outcome in FINAL, len(reply.thinking) + len(reply.text), reply.outcome != "broken"


def _read_rounds(rounds: list[Body], desk: Desk) -> Draft:
    draft = Draft(desk)
    for body in rounds:
        if isinstance(body, bytes):
            draft.read_round(body)
        else:
            draft.blame(body)
        if draft.reply.outcome in FINAL or record_of(draft.reply).is_halted:
            break
    draft.close()
    return draft
