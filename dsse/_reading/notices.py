"""Sends the deltas of fragments that are no text: tools, tips, the template and unknown types, each once."""

from __future__ import annotations

from dsse._names import TIP, TOOL, UNKNOWN, Kind
from dsse._scanner.core import Outbox, plain_copy
from dsse._state.changes import Unknown
from dsse._state.fragments import Fragment, Index, content_of, type_of
from dsse._state.message import Message
from dsse._state.tree import string_in

_State = tuple[Kind, str | None]


class Notices:
    __slots__ = ("_flat_tips", "_outbox", "_sent", "_template", "unknown")

    def __init__(self, outbox: Outbox) -> None:
        self._outbox = outbox
        # By position, which outlives a snapshot: the fragment's kind and state when it was last sent.
        self._sent: dict[int, _State] = {}
        self._template = ""
        self._flat_tips = 0
        self.unknown: list[Unknown] = []  # sent, and not yet taken for the record

    def take_unknown(self) -> list[Unknown]:
        unknown, self.unknown = self.unknown, []
        return unknown

    def announce(self, fragment: Fragment, message: Message) -> None:
        kind = fragment.kind
        if kind == TOOL:
            status = fragment.fields.get("status")
            state: _State = TOOL, status if type(status) is str else string_in(status)
            if self._outbox.wants_tools and self._sent.get(fragment.position) != state:
                self._sent[fragment.position] = state
                self._outbox.send_borrowed("tool", message.lend(fragment))
        elif kind == TIP:
            if self._sent.get(fragment.position) != (TIP, None) and (tip := content_of(fragment.fields)):
                self._sent[fragment.position] = TIP, None
                self._outbox.send("tip", tip)
        elif kind == UNKNOWN and self._sent.get(fragment.position) != (UNKNOWN, type_of(fragment.fields)):
            self._sent[fragment.position] = UNKNOWN, type_of(fragment.fields)
            self.unknown.append(Unknown("fragment", type_of(fragment.fields), plain_copy(fragment.fields)))
            self._outbox.send("unknown", self.unknown[-1])

    def announce_template(self, index: Index) -> None:
        template = index.template() or ""
        if new := template.removeprefix(self._template):
            self._outbox.send("refusal", new, "" if self._outbox.answered else new)
        self._template = template

    def announce_flat_tips(self, index: Index) -> None:
        for tip in index.flat_tips(self._flat_tips):
            self._flat_tips += 1
            if tip:
                self._outbox.send("tip", tip)
