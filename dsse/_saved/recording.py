"""A recording: responses one after another. Each is a new reply, or another round of the one before."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import chain, groupby
from operator import attrgetter

from dsse._names import ANSWER, THINKING
from dsse._reading.comparison import Agreement, Texts, compare, fills_holes
from dsse._reply.reply import Reply, record_of
from dsse._saved.drafts import Desk, Draft
from dsse._saved.lines import whole_lines
from dsse._saved.responses import pieces_in
from dsse._scanner.core import Delta


def status_line(http_status: int) -> bytes:
    """Puts a status before a body as `curl -i` does, which is how the parser takes one from bytes."""
    return b"HTTP/1.1 %d\n" % http_status if 200 < http_status <= 999 else b""


def follow(chunks: Iterable[bytes], desk: Desk) -> Iterator[tuple[Draft, list[Delta]]]:
    """Yields the reply that is being read with its new deltas, as the chunks arrive. There is at least one."""
    draft = Draft(desk)
    blocks = chain([b""], whole_lines(chunks, desk.max_event_bytes))
    for number, response in desk.affordable(groupby(pieces_in(blocks), attrgetter("response"))):
        pieces: Iterator[bytes] = (piece.data for piece in response)
        if number:
            looked_at, goes_on = _look_ahead(draft.reply, pieces, desk)
            pieces = chain(looked_at, pieces)
            if not goes_on:
                yield draft, draft.close()
                if desk.is_out_of_items():  # a reply is counted as it closes
                    return
                draft = Draft(desk)
        draft.begin_round()
        for piece in pieces:
            yield draft, draft.feed(piece)
            if record_of(draft.reply).is_halted and not number and not draft.has_message:  # it may have no end
                yield draft, draft.end_round() + draft.close()
                return
        yield draft, draft.end_round()
    yield draft, draft.close()


def _look_ahead(before: Reply, pieces: Iterator[bytes], desk: Desk) -> tuple[list[bytes], bool]:
    """Reads a response until it shows whether it goes on with the reply `before`. Returns what it read, and that."""
    record = record_of(before)
    is_open = before.next_request is not None or before.outcome in ("truncated", "incomplete")  # a mock has no id
    if not is_open and (record.is_halted or not record.is_damaged):
        return [], False
    trial, looked_at, agreement = Draft(desk, is_trial=True), [], None
    for piece in pieces:
        looked_at.append(piece)
        trial.parser.feed(piece)
        agreement = _agreement(before, trial)
        if agreement == "extends" or agreement == "differs":
            break
    trial.close()
    return looked_at, agreement == "extends" or (is_open and agreement != "differs")


def _agreement(before: Reply, trial: Draft) -> Agreement | None:
    """Returns None while the response has no text to compare.

    Every chat's first reply has the same id, and a new reply's first word may be that of the old one. So a
    snapshot that lags settles nothing, until the response has caught up with the old text or left it.
    """
    if None not in (before.message_id, trial.reply.message_id) and before.message_id != trial.reply.message_id:
        return "differs"
    if not trial.has_message:
        return None
    record, index = record_of(before), record_of(trial.reply).message.index
    if before.next_request and "message_id" in record.message.index.response and "message_id" not in index.response:
        return "extends"  # with no snapshot, which the parser will report
    texts: Texts = {THINKING: before.thinking, ANSWER: before.text}
    if record.is_damaged:  # a snapshot may bring what was lost
        return "extends" if any(texts.values()) and fills_holes(texts, index) else "differs"
    return compare(texts, index)
