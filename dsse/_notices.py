"""Sends the deltas of fragments that are no text: tools, tips, the refusal and unknown types, each once."""

from __future__ import annotations

import orjson

from dsse._fragments import TIP, TOOL, UNKNOWN, content_of, type_of
from dsse._scanner import plain_copy
from dsse._tree import string_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dsse._fragments import Part
    from dsse._reports import Reporter

_FREE_COPIES = 4  # a fragment that is sent more often than this counts against max_stream_bytes


class Notices:
    __slots__ = ("flat_tips", "outbox", "refusal", "reporter", "sent")

    def __init__(self, reporter: Reporter) -> None:
        self.reporter = reporter
        self.outbox = reporter.outbox
        # By position, which outlives a snapshot: the fragment's kind and state when it was last sent, and how often.
        self.sent: dict[int, tuple[str, str | None, int]] = {}
        self.refusal = ""
        self.flat_tips = 0

    def announce(self, part: Part) -> None:
        kind = part.kind
        if kind is TOOL:
            if self.outbox.collecting and self._is_news(part, string_in(part.fields.get("status"))):
                self.outbox.send("tool", plain_copy(part.fields))
        elif kind is TIP:
            if self.sent.get(part.position, ("",))[0] is not TIP and (tip := content_of(part.fields)):
                self._is_news(part, None)
                self.outbox.send("tip", tip)
        elif kind is UNKNOWN and self._is_news(part, type_of(part.fields)):
            self.reporter.unknown("fragment", type_of(part.fields), part.fields)

    def _is_news(self, part: Part, state: str | None) -> bool:
        kind, old_state, count = self.sent.get(part.position, ("", None, 0))
        if kind is part.kind and old_state == state:
            return False
        self.sent[part.position] = part.kind, state, count + 1
        if count >= _FREE_COPIES:
            self.reporter.meter.spend(len(orjson.dumps(part.fields, default=str)))
        return True

    def announce_refusal(self) -> None:
        refusal = self.reporter.record.outline.refusal() or ""
        if new := refusal.removeprefix(self.refusal):
            self.outbox.send("refusal", new, "" if self.outbox.answered else new)
        self.refusal = refusal

    def announce_flat_tips(self) -> None:
        for tip in self.reporter.record.outline.flat_tips(self.flat_tips):
            self.flat_tips += 1
            if tip:
                self.outbox.send("tip", tip)
