"""A parser that also reports what the normal one hides: each token's fragment, and each event and path."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from dsse._deltas import Delivery
from dsse._fragments import type_of
from dsse._parser import Parser
from dsse._patches import Patcher
from dsse._reader import Reader
from dsse._scanner import MAX_EVENT_BYTES, MAX_STREAM_BYTES, Meter, Outbox

if TYPE_CHECKING:
    from dsse._fragments import Part
    from dsse._patches import Scope


class _TracingDelivery(Delivery):
    def snapshot(self, root: dict[str, Any], real: bool = True) -> None:
        if real:
            self.outbox.send("snapshot")
        super().snapshot(root, real)

    def _send_text(self, part: Part, added: str) -> None:
        self.outbox.send("token", part, added)


class _TracingPatcher(Patcher):
    paths: Counter[str]

    def _apply_each(self, patches: Iterable[Any], base: str, scope: Scope) -> Scope:
        for patch in patches:
            route, op, _ = scope = super()._apply_each((patch,), base, scope)
            if op != "BATCH":
                self.paths[route.name or "(root)"] += 1
        return scope


class TracingReader(Reader):
    def __init__(self, outbox: Outbox, meter: Meter, markers: str, max_event_bytes: int) -> None:
        super().__init__(outbox, meter, markers, max_event_bytes)
        outbox.hot = False
        self.events: Counter[str] = Counter()
        self.paths: Counter[str] = Counter()
        self.fragments: set[tuple[int, str]] = set()  # by position and type, those that a filter removed too
        self.delivery = _TracingDelivery(self.reporter, markers)
        self.patcher = patcher = _TracingPatcher(self.delivery)
        patcher.paths = self.paths

    def frame(self, name: str | None, payload: dict[str, Any]) -> None:
        self.events[name or "message"] += 1
        outline = self.record.outline
        known = len(outline.fragments)
        super().frame(name, payload)
        new = self.record.outline.fragments[known if self.record.outline is outline else 0 :]
        self.fragments.update((part.position, type_of(part.fields)) for part in new)


class TracingParser(Parser):
    """Instead of `text` and `thinking` it gives `token` deltas, whose value is the part. It adds `snapshot`."""

    _reader: TracingReader

    def __init__(self) -> None:
        self._attach(TracingReader, "keep", MAX_EVENT_BYTES, MAX_STREAM_BYTES)
