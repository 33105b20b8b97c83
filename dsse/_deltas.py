"""Turns the writes of one frame into deltas."""

from __future__ import annotations

import orjson

from dsse._citations import Library, Resolver
from dsse._errors import BrokenStreamError
from dsse._fragments import ANSWER, REFUSAL, THINKING, TIP, TOOL, Outline, content_of, type_of
from dsse._scanner import plain_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dsse._fragments import Part
    from dsse._reports import Reporter

_REINDEXING_COST = 256  # what a rewrite counts against max_stream_bytes for each fragment
_FREE_REPORTS = 4  # a tool that is sent more often than this counts too


class Delivery:
    """Keeps what the caller has been sent equal to what the tree says.

    An append at the end of the answer or the reasoning is its own delta, and goes in `fresh`. Any
    other change to text first calls `before_rewrite`, and is found by comparing when the frame ends.
    """

    stale = False  # the outline does not match the tree
    delivered: dict[str, str] | None = None  # while stale or lagging: the text that the caller has
    caught_up: dict[str, int] | None = None  # while lagging: how much of it the tree has
    resolver: Resolver | None = None
    status: str | None = None
    refusal = ""
    flat_tips = 0

    def __init__(self, reporter: Reporter, markers: str) -> None:
        self.reporter = reporter
        self.record = reporter.record
        self.outbox = reporter.outbox
        self.markers = markers
        self.fresh: list[tuple[Part, str]] = []  # what this frame touched, with the text that it added
        self.reported: dict[int, tuple[object, int]] = {}  # by position: how a fragment was last sent, and how often
        self._reset_resolver()

    def before_rewrite(self) -> None:
        self.stale = True
        if self.delivered is None:
            shown = self.record.shown
            self.delivered = delivered = {THINKING: shown.text(THINKING), ANSWER: shown.text(ANSWER)}
            for kind, text in delivered.items() if self.fresh else ():
                unsent = sum([len(added) for part, added in self.fresh if part.kind is kind])
                delivered[kind] = text[: max(len(text) - unsent, 0)]

    def snapshot(self, root: dict[str, Any], trusted: bool) -> None:
        """Replaces the tree. If the text so far is `trusted`, the snapshot has to be more or less of that."""
        record = self.record
        outline = Outline(root["response"])
        self.before_rewrite()
        self.stale = False
        extends, lags = self._compare(outline)
        if trusted and not outline.withheld:
            is_final = record.outline.withheld or record.status == "FINISHED"
            if record.outline.withheld or not (extends or (lags and not is_final)):
                raise BrokenStreamError("a second reply began: a snapshot holds other text; use a Parser for each reply")
        record.root = root
        record.damage = record.failure = None
        self._adopt(outline, extends, lags)
        self.send_status()

    def settle(self) -> None:
        """Sends the text, tools and tips of the frame that was just applied."""
        if self.delivered is None:
            fresh, self.fresh = self.fresh, []
            for part, added in fresh:
                self._send(part, added)
        elif self.stale or not self._still_lagging():
            self._rebuild()

    def _still_lagging(self) -> bool:
        delivered, caught_up = self.delivered, self.caught_up
        if delivered is None or caught_up is None or self.record.status == "FINISHED":
            return False
        for part, added in self.fresh:
            if added:
                if not delivered[part.kind].startswith(added, caught_up[part.kind]):
                    return False
                caught_up[part.kind] += len(added)
        self.fresh.clear()
        return caught_up[THINKING] < len(delivered[THINKING]) or caught_up[ANSWER] < len(delivered[ANSWER])

    def _rebuild(self) -> None:
        outline = Outline(self.record.root.get("response", {}))
        rewritten, self.stale = self.stale, False
        cost = sum(map(len, (self.delivered or {}).values())) + len(self.refusal)
        extends, lags = self._compare(outline)
        self._adopt(outline, extends, lags and self.caught_up is not None)
        if rewritten:
            self.reporter.meter.spend(cost + _REINDEXING_COST * max(len(outline.fragments) - 16, 0))

    def _compare(self, outline: Outline) -> tuple[bool, bool]:
        """Returns whether the outline's text extends what was delivered, and whether it lags behind it."""
        extends = lags = True
        for kind, old in (self.delivered or {}).items():
            if old:
                new = outline.text(kind)
                extends = extends and new.startswith(old)
                lags = lags and old.startswith(new)
            elif lags:
                lags = not outline.has_text(kind)
        return extends, lags

    def _adopt(self, outline: Outline, extends: bool, may_wait: bool) -> None:
        record = self.record
        record.outline = outline
        self.fresh.clear()
        if outline.malformed:
            self.reporter.lost(outline.malformed)
        if may_wait and not extends and not outline.withheld and record.status != "FINISHED":
            self.caught_up = {kind: len(outline.text(kind)) for kind in (THINKING, ANSWER)}
            return
        delivered = self.delivered or {}
        self.delivered = self.caught_up = None
        record.shown = outline
        if not extends:
            record.withdrawn_text, record.withdrawn_thinking = delivered[ANSWER], delivered[THINKING]
            self.outbox.send("retract")
            self.outbox.last_character = 0
            self._reset_resolver()
            delivered = {}
        elif self.resolver:
            self.resolver.library = Library(outline, self.reporter.meter.spend)
        self._send_all(outline, delivered)

    def _send_all(self, outline: Outline, delivered: dict[str, str]) -> None:
        skip = {kind: len(text) for kind, text in delivered.items()}
        for part in outline.parts():
            kind = part.kind
            if kind is not ANSWER and kind is not THINKING:
                self._send(part, "")
            elif self.outbox.collecting and not outline.withheld:
                start = skip.get(kind, 0)
                skip[kind] = max(start - len(part.text), 0)
                if start < len(part.text):
                    self._send(part, str(part.text)[start:])
        if outline.templates:
            self._send_refusal(outline.refusal() or "")
        if "tips" in outline.response:
            self.send_flat_tips()

    def _send(self, part: Part, added: str) -> None:
        kind = part.kind
        if added:
            resolver = self.resolver
            if resolver and kind is ANSWER and (resolver.held or ("[" in added and self.record.shown.has_markers())):
                added = resolver.resolve(added, part, chr(self.outbox.last_character))
            self.outbox.send_token(kind, added)
        elif kind is TOOL:
            if self.outbox.collecting and (count := self._count_if_new(part, part.fields.get("status"))):
                tool = plain_copy(part.fields)
                self.outbox.send("tool", tool)
                if count > _FREE_REPORTS:
                    self.reporter.meter.spend(len(orjson.dumps(tool)))
        elif kind is TIP:
            if part.position not in self.reported or self.reported[part.position][0] != (TIP, None):
                self._send_tip(part)
        elif kind not in (ANSWER, THINKING, REFUSAL) and self._count_if_new(part, type_of(part.fields)):
            self.reporter.unknown("fragment", type_of(part.fields), part.fields)

    def _send_tip(self, part: Part) -> None:
        if tip := content_of(part.fields):
            self._count_if_new(part, None)
            self.outbox.send("tip", tip)

    def _count_if_new(self, part: Part, state: object) -> int:
        """Returns 0 if the fragment was last sent in this state, else how often it has now been sent."""
        new = part.kind, state if type(state) is str else plain_copy(state)
        old, count = self.reported.get(part.position, (None, 0))
        if new == old:
            return 0
        self.reported[part.position] = new, count + 1
        return count + 1

    def _send_refusal(self, refusal: str) -> None:
        if new := refusal.removeprefix(self.refusal):
            self.outbox.send("refusal", new, "" if self.outbox.answered else new)
        self.refusal = refusal

    def send_flat_tips(self) -> None:
        for tip in self.record.outline.flat_tips(self.flat_tips):
            self.flat_tips += 1
            if tip:
                self.outbox.send("tip", tip)

    def send_status(self) -> None:
        status = self.record.status
        if status == "FINISHED":
            self.release_held()
        if status != self.status and status is not None:
            self.status = status
            self.outbox.send("status", status)

    def release_held(self) -> None:
        """What was held back can no longer become a marker."""
        if self.resolver:
            held, self.resolver.held = self.resolver.held, ""
            self.outbox.send_token(ANSWER, held)

    def aim_at(self, part: Part) -> None:
        """Lets the scanner append to `part` by itself, unless the next token needs a closer look."""
        if not self.resolver or part.kind is not ANSWER:
            self.outbox.aim(part.text, part.kind)
        elif not self.resolver.held:
            self.outbox.aim(part.text, ANSWER, self.record.shown.has_markers())

    def _reset_resolver(self) -> None:
        if self.markers != "keep":
            self.resolver = Resolver(self.markers, self.record.shown, self.reporter.meter.spend)
