"""Keeps the text that the caller has been sent equal to the text in the tree."""

from __future__ import annotations

from dsse._citations import Library, Resolver
from dsse._errors import BrokenStreamError
from dsse._fragments import ANSWER, THINKING, Outline
from dsse._notices import Notices

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from dsse._fragments import Part
    from dsse._reports import Reporter

_REINDEXING_COST = 256  # what a rewrite counts against max_stream_bytes for each fragment
_FREE_FRAGMENTS = 16


class Delivery:
    """Turns the writes of one frame into deltas, when the frame is over.

    An append at the end of the answer or the reasoning is its own delta. Any other change to text
    first calls `before_rewrite`, and is then found by comparing.
    """

    __slots__ = (
        *("caught_up", "delivered", "fresh", "has_snapshot", "markers", "notices", "outbox", "record", "reporter"),
        *("resolver", "stale", "status", "status_written", "target", "tips_written", "unsettled"),
    )

    def __init__(self, reporter: Reporter, markers: str) -> None:
        self.reporter = reporter
        self.record = reporter.record
        self.outbox = reporter.outbox
        self.notices = Notices(reporter)
        self.markers = markers
        self.resolver: Resolver | None = None
        self.has_snapshot = False
        self.status: str | None = None  # as last sent
        self.delivered: dict[str, str] | None = None  # while stale or lagging: the text that the caller has
        self.caught_up: dict[str, int] | None = None  # while lagging: how much of it the tree has

        # What the current frame has done.
        self.unsettled = self.status_written = self.tips_written = False
        self.stale = False  # the outline no longer matches the tree
        self.fresh: list[tuple[Part, str]] = []  # the parts that it touched, with the text that it added
        self.target: Part | None = None  # where a bare string after it would go

    def grow(self, part: Part, token: str, aim: bool) -> None:
        if not part.is_attached:
            part.attach()
        part.text.append(token)
        self.fresh.append((part, token))
        self.unsettled = True
        if aim:
            self.target = part

    def touch(self, part: Part) -> None:
        self.fresh.append((part, ""))
        self.unsettled = True

    def add_fragments(self, fragments: list[Any]) -> None:
        outline = self.record.outline
        was_withheld, outline.withheld = outline.withheld, False
        for part in outline.extend(fragments):
            self.fresh.append((part, str(part.text) if part.kind is ANSWER or part.kind is THINKING else ""))
        self.unsettled = True
        if was_withheld or outline.withheld:
            outline.withheld = was_withheld  # what the caller has is read from the outline as it was
            self.before_rewrite()
        if outline.malformed:
            self.reporter.lost(outline.malformed)

    def before_rewrite(self) -> None:
        self.stale = self.unsettled = True
        if self.delivered is None:
            self.delivered = delivered = {}
            for kind in (THINKING, ANSWER):
                if text := self.record.shown.text(kind):
                    unsent = sum([len(added) for part, added in self.fresh if part.kind is kind])
                    delivered[kind] = text[: len(text) - unsent]

    def snapshot(self, root: dict[str, Any], real: bool = True) -> None:
        """Replaces the tree. A stream with no snapshot starts from an empty one that is not `real`."""
        record = self.record
        outline = Outline(root["response"])
        if self.delivered is None and record.root:
            self.before_rewrite()
            self.stale = self.unsettled = False
        extends, lags = self._compare(outline) if self.delivered else (True, False)
        if self.has_snapshot and not outline.withheld:
            is_same = extends or (lags and record.status != "FINISHED") or self._fills_holes(outline)
            if record.outline.withheld or not is_same:
                raise BrokenStreamError("a second reply began: a snapshot holds other text; use a Parser for each")
        record.root = root
        if real:
            self.has_snapshot = True
            record.damage = record.failure = None
        self._adopt(outline, extends, lags)
        self._send_status()

    def settle(self) -> None:
        """Sends the deltas of the frame that was just applied."""
        target, self.target = self.target, None
        self.unsettled = False
        if self.delivered is not None:
            if self.stale or not self._still_lagging(self.delivered):
                self._rebuild(self.delivered)
        elif self.fresh:
            fresh, self.fresh = self.fresh, []
            for part, added in fresh:
                if not added:
                    self.notices.announce(part)
                elif self.outbox.collecting:
                    self._send_text(part, added)
            if target is not None:
                self._aim_at(target)
        if self.tips_written:
            self.tips_written = False
            self.notices.announce_flat_tips()
        if self.status_written:
            self._send_status()

    def release_held(self) -> None:
        """What was held back can no longer become a marker."""
        if self.resolver is not None:
            held, self.resolver.held = self.resolver.held, ""
            self.outbox.send_token(ANSWER, held)

    def _still_lagging(self, delivered: dict[str, str]) -> bool:
        caught_up = self.caught_up
        if caught_up is None or self.record.status == "FINISHED":
            return False
        for part, added in self.fresh:
            if added:
                if not delivered.get(part.kind, "").startswith(added, caught_up.get(part.kind)):
                    return False
                caught_up[part.kind] += len(added)
        self.fresh.clear()
        return any(caught_up[kind] < len(text) for kind, text in delivered.items())

    def _rebuild(self, delivered: dict[str, str]) -> None:
        outline = Outline(self.record.root["response"])
        rewritten, self.stale = self.stale, False
        self.status_written = True
        extends, lags = self._compare(outline)
        self._adopt(outline, extends, lags and self.caught_up is not None)
        if rewritten:
            compared = sum(map(len, delivered.values())) + len(self.notices.refusal)
            self.reporter.meter.spend(compared + _REINDEXING_COST * max(len(outline.fragments) - _FREE_FRAGMENTS, 0))

    def _compare(self, outline: Outline) -> tuple[bool, bool]:
        """Returns whether the outline's text extends what was delivered, and whether it lags behind it."""
        extends = lags = True
        for kind in (THINKING, ANSWER):
            if self.delivered and (old := self.delivered.get(kind)):
                new = outline.text(kind)
                extends = extends and new.startswith(old)
                lags = lags and old.startswith(new)
            elif outline.has_text(kind):
                lags = False
        return extends, lags

    def _fills_holes(self, outline: Outline) -> bool:
        """After lost frames, the whole text is what was delivered with more in between."""
        if self.record.damage is None or self.delivered is None:
            return False
        whole = iter(outline.text(THINKING) + outline.text(ANSWER))
        return all(character in whole for text in self.delivered.values() for character in text)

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
            record.withdrawn_text, record.withdrawn_thinking = delivered.get(ANSWER, ""), delivered.get(THINKING, "")
            self.outbox.send("retract")
            self.outbox.last_character = 0
            self.resolver, delivered = None, {}
        if self.resolver is not None:
            self.resolver.library = Library(outline, self.reporter.meter.spend)
        elif self.markers != "keep":
            self.resolver = Resolver(self.markers, outline, self.reporter.meter.spend)
        self._send_all(outline, delivered)

    def _send_all(self, outline: Outline, delivered: dict[str, str]) -> None:
        passed = {THINKING: 0, ANSWER: 0}
        for part in outline.parts():
            kind = part.kind
            if kind is not ANSWER and kind is not THINKING:
                self.notices.announce(part)
            elif self.outbox.collecting and not outline.withheld:
                start = max(len(delivered.get(kind, "")) - passed[kind], 0)
                passed[kind] += len(part.text)
                if start < len(part.text):
                    self._send_text(part, str(part.text)[start:])
        if outline.templates:
            self.notices.announce_refusal()
        if "tips" in outline.response:
            self.notices.announce_flat_tips()

    def _send_text(self, part: Part, added: str) -> None:
        resolver = self.resolver
        if resolver is not None and part.kind is ANSWER:
            if resolver.held or ("[" in added and self.record.shown.has_markers()):
                added = resolver.resolve(added, part, chr(self.outbox.last_character))
        self.outbox.send_token(part.kind, added)

    def _send_status(self) -> None:
        self.status_written = False
        status = self.record.status
        if status == "FINISHED" and self.resolver is not None:
            self.release_held()
        if status != self.status and status is not None:
            self.status = status
            self.outbox.send("status", status)

    def _aim_at(self, part: Part) -> None:
        """Lets the scanner append to `part` by itself, unless the next token needs a closer look."""
        if self.resolver is None or part.kind is not ANSWER:
            self.outbox.aim(part.text, part.kind, False)
        elif not self.resolver.held:
            self.outbox.aim(part.text, ANSWER, self.record.shown.has_markers())
