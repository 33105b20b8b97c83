"""Reports what is unknown and what is lost."""

from __future__ import annotations

from functools import partial

from dsse._record import Unknown
from dsse._scanner import plain_copy

TYPE_CHECKING = False
if TYPE_CHECKING:
    from dsse._record import Record, UnknownKind
    from dsse._scanner import Meter, Outbox

MAX_UNKNOWN = 1000


class Reporter:
    __slots__ = ("meter", "outbox", "record", "unlogged")

    def __init__(self, record: Record, outbox: Outbox, meter: Meter) -> None:
        self.record = record
        self.outbox = outbox
        self.meter = meter
        self.unlogged: list[Unknown] = []

    def unknown(self, what: UnknownKind, name: str, payload: object) -> None:
        seen = self.record.unknown
        is_new = (what, name) not in seen and len(seen) < MAX_UNKNOWN
        if is_new or self.outbox.collecting:
            unknown = Unknown(what, name, plain_copy(payload))
            self.outbox.send("unknown", unknown)
            if is_new:
                seen[what, name] = unknown
                self.unlogged.append(unknown)
                self.outbox.deferred = partial(_log, self.unlogged)  # a handler is user code

    def lost(self, cause: str) -> None:
        if self.record.damage is None:
            self.record.damage = f"a frame was lost at line {self.meter.line}: {cause}"


def _log(unlogged: list[Unknown]) -> None:
    import logging  # noqa: PLC0415 (slower to import than all of dsse)

    logger = logging.getLogger("dsse")
    while unlogged:
        unknown = unlogged.pop(0)
        if unknown.what == "fragment":
            logger.warning("unknown fragment type %.80r: its content is not part of the answer", unknown.name)
        else:
            logger.debug("unknown %s %.200r", unknown.what, unknown.name)
