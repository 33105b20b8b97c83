"""Tells a second reply from another round of the first."""

from __future__ import annotations

from dsse._errors import BrokenStreamError
from dsse._names import FINISHED
from dsse._reading.comparison import Texts, compare, fills_holes
from dsse._reply.record import Record
from dsse._state.fragments import Index
from dsse._state.tree import id_in


def check_same_id(record: Record, message_id: object) -> None:
    old, new = record.message_id, id_in(message_id)
    if old is not None and new is not None and old != new:
        raise _second_reply(f"expected message {old!r:.80}, got {new!r:.80}")


def check_same_text(record: Record, sent: Texts, snapshot: Index) -> None:
    if snapshot.is_withheld:
        return
    if not record.message.index.is_withheld:
        agreement = compare(sent, snapshot)
        if agreement == "extends" or (agreement == "lags" and record.status != FINISHED):
            return
        if record.is_damaged and fills_holes(sent, snapshot):
            return
    raise _second_reply("a snapshot holds other text")


def _second_reply(sign: str) -> BrokenStreamError:
    return BrokenStreamError(f"a second reply began: {sign}; use a Parser for each reply")
